//! `probe_script`.

use super::{fit, room};
use crate::calls::Call;
use crate::gate::Need;
use crate::operation::{self, Effect, Operation};
use crate::state::State;
use benchside_model::{Class, Code, Error, Reply, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

const MAX_STEPS: usize = 64;
const TOOLS: [&str; 10] = [
    "probe_connect",
    "probe_control",
    "target_read",
    "target_write",
    "flash",
    "diagnose",
    "session_send",
    "session_run",
    "session_wait",
    "session_read",
];

/// Runs probe and session tools in order, in one call, and stops at the first that fails. Returns their `results`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// Each is a tool's arguments and its name, such as {"tool":"probe_control","action":"halt"}
    steps: Vec<Map<String, Value>>,
    max_bytes: Option<usize>,
}

impl Script {
    /// All are checked before the first runs.
    fn calls(&self) -> Result<Vec<(&'static str, Value)>> {
        if self.steps.len() > MAX_STEPS {
            return Err(Error::new(Code::TooLarge, format!("a script may have at most {MAX_STEPS} steps")));
        }
        let call = |(index, step): (usize, &Map<String, Value>)| {
            let (mut arguments, invalid) =
                (step.clone(), |why: &str| Error::invalid(format!("step {}: {why}", index + 1)));
            let named = arguments.shift_remove("tool");
            let tool = TOOLS.into_iter().find(|tool| named.as_ref().is_some_and(|named| named == tool));
            let tool = tool.ok_or_else(|| invalid(&format!("`tool` must be one of {}", TOOLS.join(", "))))?;
            let arguments = Value::Object(arguments);
            (operation::find(tool)?.prepare)(&arguments).map_err(|error| invalid(&error.message))?;
            Ok((tool, arguments))
        };
        self.steps.iter().enumerate().map(call).collect()
    }
}

/// As the same caller, and so through the gate.
async fn run_to_end(call: &Call, tool: &str, arguments: Value) -> Result<Reply> {
    let step = |tool, arguments| call.engine.call(call.actor.clone(), tool, arguments);
    let (mut next, mut job) = (Box::pin(step(tool, arguments)), None);
    loop {
        let reply = tokio::select! {
            reply = &mut next => reply,
            reason = call.progress.cancellation() => {
                futures::future::OptionFuture::from(job.map(|job: Value| step("job", json!({ "job": job, "action": "cancel" })))).await;
                return Err(reason);
            }
        };
        job = reply.body.get("job").cloned();
        match &job {
            Some(job) => next = Box::pin(step("job", json!({ "job": job, "action": "wait" }))),
            None => return Ok(reply),
        }
    }
}

impl Operation for Script {
    const NAME: &str = "probe_script";
    const EFFECT: Effect = Effect::Acts;

    fn need(&self, _: &Call, _: &State) -> Result<Need> {
        self.calls().and(room(self.max_bytes)).map(|_| Need::new(Class::Observe, ""))
    }

    async fn run(&self, call: &Call) -> Result<Value> {
        let (mut results, mut failure) = (Vec::new(), None);
        for (index, (tool, arguments)) in self.calls()?.into_iter().enumerate() {
            call.progress.report(json!({ "step": index + 1, "steps": self.steps.len() }));
            let mut reply = run_to_end(call, tool, arguments).await.unwrap_or_else(Reply::from);
            if let Some(error) = reply.error() {
                failure = Some(Error { message: format!("step {}: {}", index + 1, error.message), ..error });
                break;
            }
            reply.body.retain(|field, _| field != "ok" && field != "op");
            results.push(reply.body);
        }
        let (done, omitted) = (results.len(), fit(&mut results, &mut room(self.max_bytes)?));
        match failure {
            Some(error) if done == 0 => Err(error),
            Some(error) => Err(error.with("results", results).with("omitted", omitted)),
            None => Ok(json!({ "results": results, "omitted": omitted })),
        }
    }
}
