//! `job`: the rest of a call that could not answer in time.

use crate::calls::Call;
use crate::gate::Need;
use crate::operation::{Effect, Operation};
use crate::state::State;
use benchside_model::{Class, Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;

/// Short enough that waiting for a job never becomes a job.
const WAIT: Duration = Duration::from_secs(35);

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Wait,
    Cancel,
}

/// A call that takes more than 40 s returns a `job`. `wait` gives that call's result, or `job` and `state` again
/// if it is still going. `cancel` stops it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Job {
    job: String,
    action: Action,
}

impl Operation for Job {
    const NAME: &str = "job";
    const EFFECT: Effect = Effect::Arranges;

    fn need(&self, _: &Call, _: &State) -> Result<Need> {
        Ok(Need { despite_pause: true, ..Need::new(Class::Observe, "") })
    }

    async fn run(&self, call: &Call) -> Result<Value> {
        let (job, actor) = (self.job.clone(), call.actor.clone());
        let own = move |state: &mut State| {
            state.tracked(&job).filter(|job| job.actor == actor).map(|job| job.progress.clone())
        };
        let missing = || Error::new(Code::NotFound, "you have no such job").hint("bench_status lists your jobs");
        let progress = call.engine.ask(own).await?.ok_or_else(missing)?;
        if self.action == Action::Cancel {
            progress.cancel(Error::new(Code::Interrupted, "the job was cancelled"));
        }
        let outcome = tokio::select! {
            outcome = tokio::time::timeout(WAIT, progress.end()) => outcome,
            reason = call.progress.cancellation() => return Err(reason),
        };
        let job = self.job.clone();
        match outcome {
            Ok(Err(error)) if self.action == Action::Cancel && error.code == Code::Interrupted => {
                Ok(Value::from_iter([("state".into(), "cancelled".into())].into_iter().chain(*error.progress)))
            }
            Ok(outcome) => outcome.map(Value::Object),
            Err(_) => call.engine.ask(move |state| state.job_status(&job).into()).await,
        }
    }
}
