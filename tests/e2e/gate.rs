//! What an AI may do with no person there to ask.

use crate::support::*;
use serde_json::json;

#[test]
fn with_no_grant_nothing_opens() {
    let (bench, device) = (Bench::serving(""), Device::recording());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut ai = bench.ai("test");
    let opens = [
        (json!({ "kind": "shell", "command": ["touch", "ran"] }), "--allow host"),
        (json!({ "kind": "serial", "port": device.port }), "--allow connect"),
        (json!({ "kind": "tcp", "host": listener.local_addr().unwrap().to_string() }), "--allow connect"),
    ];
    for (arguments, mend) in opens {
        let error = ai.call("session_open", arguments)["error"].clone();
        assert!(error["code"] == "approval_required" && error["hint"].as_str().unwrap().contains(mend), "{error}");
    }
    listener.set_nonblocking(true).unwrap();
    assert!(ai.sessions().is_empty() && !bench.path("work/ran").exists() && listener.accept().is_err());
}

#[test]
fn what_is_the_persons_stays_theirs_whatever_is_allowed() {
    let (bench, device) = (Bench::serving("connect,program,host"), Device::recording());
    let mut ai = bench.ai("person");
    let session = ai.open_port(&device.port);
    let calls = [
        ("approve", json!({ "approval": "any", "decision": "always" })),
        ("policy", json!({ "mode": "automatic" })),
        ("privacy", json!({ "session": session, "private": false })),
        ("session_open", json!({ "kind": "shell", "private": true })),
        ("session_open", json!({ "kind": "shell", "launched_from": ["/", {}] })),
        ("hand_over", json!({ "session": session })),
        ("activity", json!({ "action": "delete" })),
    ];
    for (tool, arguments) in calls {
        assert_eq!(ai.refused(tool, arguments), "denied", "{tool}");
    }
}

#[test]
fn lines_that_erase_need_their_own_grant() {
    let (mut bench, device) = (Bench::new(), Device::shouting());
    std::fs::create_dir(bench.path("home")).unwrap();
    std::fs::write(bench.path("home/settings.toml"), "guarded_commands = ['blow key']").unwrap();
    bench.serve("connect");
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    for command in ["sf erase 0 1000", "version\nsaveenv", "blow key 1"] {
        assert_eq!(ai.refused("session_run", json!({ "session": session, "command": command })), "approval_required");
    }
    ai.ok("session_send", json!({ "session": session, "text": "save" }));
    ai.refused("session_run", json!({ "session": session, "command": "", "until": "(" }));
    assert_eq!(
        ai.refused("session_send", json!({ "session": session, "hex": hex::encode("env\r") })),
        "approval_required"
    );
    device.expect("save");

    bench.serve("connect,program");
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    assert_eq!(ai.run(&session, "env")[1], "prompt");
    assert_eq!(ai.run(&session, "erase"), ["ERASE", "prompt"]);
}
