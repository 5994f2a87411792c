"""Makes the calls that a test writes to stdin through the official MCP SDK, and prints their results.

relay.py MODE NAME URL TOKEN_FILE
relay.py MODE NAME PROGRAM [ARGUMENT ...]
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation


def connect(mode: str, name: str, target: str, *rest: str) -> Client:
    info = Implementation(name=name, version="1")
    if target.startswith("http"):
        bearer = {"Authorization": f"Bearer {Path(rest[0]).read_text()}"}
        http = httpx2.AsyncClient(headers=bearer, timeout=60)
        return Client(streamable_http_client(target, http_client=http), mode=mode, client_info=info)
    bridge = StdioServerParameters(command=target, args=list(rest), env=dict(os.environ))
    return Client(bridge, mode=mode, client_info=info)


async def answer(client: Client, method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        return {"protocolVersion": client.protocol_version, "instructions": client.instructions}
    result = await (client.list_tools() if method == "tools/list" else client.call_tool(**params))
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main() -> None:
    async with connect(*sys.argv[1:]) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            if "id" in request:
                result = await answer(client, request["method"], request["params"])
                print(json.dumps({"id": request["id"], "result": result}), flush=True)


asyncio.run(main())
