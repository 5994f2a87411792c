//! Watching a chip start after a flash, until it prints a pattern or crashes.

use super::{fit, need_to_read};
use crate::calls::Call;
use crate::engine::off_task;
use crate::gate::Ruling;
use benchside_model::{Error, Result};
use benchside_probe::Probe;
use benchside_session::{Ended, Format, Matcher, Session};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Map, Value, json};
use std::sync::Arc;
use std::time::Duration;

const LOG_BYTES: usize = 3000;
const FRAME_BYTES: usize = 3000;

/// The sessions that may show the boot, and that the caller may read.
pub async fn sessions(call: &Call, probe: &Probe) -> Result<Vec<Arc<Session>>> {
    let (near, actor) = (call.engine.sessions_near(probe.name()).await?, call.actor.clone());
    let readable = call.engine.ask(move |state| {
        let sessions = near.into_iter().map(|(session, _)| session);
        sessions.filter(|session| state.judge(&actor, &need_to_read(session)) == Ruling::Allow).collect::<Vec<_>>()
    });
    let none = || Error::invalid("`until` needs a session to watch").hint("open the board's serial port or RTT first");
    Some(readable.await?).filter(|sessions| !sessions.is_empty()).ok_or_else(none)
}

pub async fn boot(call: &Call, probe: &Probe, until: &str, patience: Duration) -> Result<Map<String, Value>> {
    let watched = sessions(call, probe).await?.into_iter();
    let watched = watched.filter_map(|session| {
        Some((call.engine.probes.cursor_before_reset(probe, &session.id)?, session.stopper(), session))
    });
    let watched: Vec<_> = watched.collect();
    let mut waits = FuturesUnordered::new();
    for (from, stop, session) in watched.iter().cloned() {
        let matcher = Matcher::new(until)?;
        waits.push(off_task(move || Ok((session.wait(matcher, from, patience, &stop)?, session))));
    }
    let matched = async {
        while let Some(waited) = waits.next().await {
            if let Some(found) = waited.ok().filter(|(waited, _)| waited.ended == Ended::Pattern) {
                return Some(found);
            }
        }
        None
    };
    let over = watched.first().map(|(_, stop, _)| stop.clone());
    let chip = probe.clone();
    let is_over = move || over.as_ref().is_none_or(|over| over.check().is_err());
    let crashed = off_task(move || Ok(chip.wait(patience, |info| info.crash.is_some() || is_over())));
    let outcome = tokio::select! {
        found = matched => Ok(found),
        _ = crashed => Ok(None),
        reason = call.progress.cancellation() => Err(reason),
    };
    watched.iter().for_each(|(_, stop, _)| stop.raise(Error::invalid("the watch is over")));
    let (found, crash) = (outcome?, probe.known().info.crash.clone());

    let ended = if crash.is_some() {
        "crash"
    } else if found.is_some() {
        "pattern"
    } else {
        "timeout"
    };
    let mut fields = Map::from_iter([("ended".into(), ended.into())]);
    if let Some((waited, session)) = found {
        fields.extend([("session".into(), json!(session.id)), ("match".into(), json!(waited.matched))]);
    }
    if let Some(crash) = crash {
        let mut frames = crash.frames.clone();
        fit(&mut frames, &mut { FRAME_BYTES });
        fields.extend([("fault".into(), json!(crash.fault)), ("frames".into(), json!(frames))]);
    }
    let (room, readable) = (LOG_BYTES / watched.len().max(1), sessions(call, probe).await.unwrap_or_default());
    let log = move |(from, _, session): &(u64, _, Arc<Session>)| {
        let is_long = session.cursor() - from > room as u64;
        let page = session.read((!is_long).then_some(*from), Format::Text, room)?;
        Ok((
            session.id.0.clone(),
            json!({ "text": page.text, "cursor": from, "omitted": page.omitted.unwrap_or(0).saturating_sub(*from) }),
        ))
    };
    let is_readable =
        move |(_, _, session): &&(u64, _, Arc<Session>)| readable.iter().any(|readable| readable.id == session.id);
    let logs: Map<_, _> = off_task(move || watched.iter().filter(is_readable).map(log).collect()).await?;
    fields.insert("logs".into(), logs.into());
    Ok(fields)
}
