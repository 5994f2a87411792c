//! `diagnose`.

use super::{fit, need_on_probe, need_to_read, room};
use crate::calls::Call;
use crate::engine::off_task;
use crate::gate::{Need, Ruling};
use crate::operation::{Effect, Operation};
use crate::state::State;
use benchside_model::{Class, CoreState, Crash, Result};
use benchside_probe::Probe;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

/// The last crash since the firmware was flashed: the `fault` in words, the stack `frames` with source lines, the
/// registers and the last log lines. With no crash there is no `fault`, and a halted core gives its stack.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diagnose {
    /// Instead, turns the code addresses in this piece of log into `frames`
    text: Option<String>,
    max_bytes: Option<usize>,
    probe: Option<String>,
}

async fn report(call: &Call, probe: &Probe, crash: &Crash) -> Result<Value> {
    let kept = call.engine.probes.with(probe.name(), |connected| connected.crash_logs.clone());
    let logs = match kept.filter(|(number, _)| *number == crash.number) {
        Some((_, logs)) => logs,
        None => call.engine.last_lines(probe.name()).await?,
    };
    let actor = call.actor.clone();
    let readable = call.engine.ask(move |state| {
        let may_read =
            |id| state.session(id).is_some_and(|session| state.judge(&actor, &need_to_read(&session)) == Ruling::Allow);
        Value::from_iter(logs.iter().filter(|(id, _)| may_read(id)).map(|(id, lines)| (id.0.clone(), lines.clone())))
    });
    Ok(json!({
        "fault": crash.fault,
        "frames": null,
        "stack_overflow": crash.stack_overflow,
        "registers": Value::from_iter(crash.registers.clone()),
        "logs": readable.await?,
        "ms_ago": crate::ledger::now() - crash.at,
        "crashes": crash.number,
        "warning": crash.warning,
    }))
}

impl Operation for Diagnose {
    const NAME: &str = "diagnose";
    const EFFECT: Effect = Effect::Reads;

    fn need(&self, call: &Call, _: &State) -> Result<Need> {
        room(self.max_bytes)?;
        Ok(need_on_probe(&call.engine.probes.get(&self.probe)?, Class::Observe))
    }

    async fn run(&self, call: &Call) -> Result<Value> {
        let probe = call.engine.probes.get(&self.probe)?;
        let stack = call.on_probe(&probe, |debugger| {
            debugger.look()?;
            if debugger.info().state == CoreState::Halted { debugger.backtrace() } else { Ok(Vec::new()) }
        });
        let (stack, known) = (stack.await, probe.known());
        let doubt = known.firmware.doubt().map(|doubt| doubt.message);
        let (mut fields, mut frames) = match (self.text.clone(), &known.info.crash) {
            (Some(text), _) => {
                let firmware = known.firmware.clone();
                (json!({ "warning": doubt }), off_task(move || Ok(firmware.resolve(&text))).await?)
            }
            // A crash stays worth telling when the probe has gone since.
            (None, Some(crash)) => (report(call, &probe, crash).await?, crash.frames.clone()),
            (None, None) => (json!({ "hint": "no crash has been seen", "warning": doubt }), stack?),
        };
        let omitted = fit(&mut frames, &mut room(self.max_bytes)?.saturating_sub(fields.to_string().len()));
        (fields["frames"], fields["omitted"], fields["state"]) =
            (json!(frames), omitted.into(), json!(known.info.state));
        Ok(fields)
    }
}
