//! Waiting for a pattern, and searching for one. Neither consumes anything.

use crate::lines::{Checkpoint, Line, Reader};
use crate::matcher::{Match, Matcher};
use crate::{Ended, Session, Stop, budget};
use benchside_model::{Result, SessionState};
use serde::Serialize;
use std::time::{Duration, Instant};

/// How long a match that reaches the end of an unfinished line waits for more, such as the rest of a number.
pub(crate) const MATCH_SETTLES: Duration = Duration::from_millis(30);
/// Small enough that a line keeps every draft made in one step.
const WAIT_STEP: usize = 1024;
const MATCH_BYTES: usize = 2048;
const LINE_BYTES: usize = 400;

#[derive(Debug, PartialEq, Serialize)]
pub struct Waited {
    pub ended: Ended,
    #[serde(rename = "match")]
    pub matched: Option<String>,
    pub cursor: u64,
    /// Bytes that the transcript no longer has.
    pub gap: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Found {
    pub total: u64,
    pub matches: Vec<FoundLine>,
    /// Matching lines that are not listed.
    pub omitted: u64,
    pub gap: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct FoundLine {
    pub text: String,
    /// From 1, counted from the session's start.
    pub line: u64,
    /// Of the line's start.
    pub cursor: u64,
}

/// The match and the cursor after it. What a line said before it was overwritten counts too.
fn look_in(line: &Line, matcher: &Matcher, now: Option<Match>, text: &str) -> Option<(String, u64)> {
    let earlier = line.drafts.iter().find_map(|draft| Some((matcher.peek(&draft.text)?.text, draft.end)));
    let cursor_after = |found: &Match| if found.end > text.len() { line.end } else { line.cursor_after(found.end) };
    earlier.or_else(|| now.map(|found| (cursor_after(&found), found)).map(|(cursor, found)| (found.text, cursor)))
}

impl Session {
    pub fn wait(&self, mut matcher: Matcher, from: u64, timeout: Duration, stop: &Stop) -> Result<Waited> {
        let deadline = Instant::now() + timeout;
        let present = self.transcript.end();
        let mut reader = Reader::from_cursor(self, from);
        reader.lines.keep_alternate_screen();
        let mut last_data = Instant::now();
        let (ended, found) = 'waiting: loop {
            let (tick, closed) = (self.pulse.tick(), self.state() == SessionState::Closed);
            stop.check()?;
            let advanced = reader.advance_by(WAIT_STEP, u64::MAX);
            while let Some(line) = reader.lines.pop_ended() {
                let text = line.text();
                let before = (!line.drafts.is_empty()).then(|| matcher.clone());
                let now = matcher.take(&text, line.continues);
                if let Some(found) = look_in(&line, before.as_ref().unwrap_or(&matcher), now, &text) {
                    break 'waiting (Ended::Pattern, Some(found));
                }
            }
            let (line, _) = reader.lines.current();
            let text = line.text();
            let now = matcher.peek(&text).filter(|_| !text.is_empty());
            let may_grow = now.as_ref().is_some_and(|found| found.end == text.len());
            let found = look_in(line, &matcher, now, &text);
            if found.is_none() {
                reader.lines.forget_drafts();
            }
            if advanced {
                last_data = Instant::now();
            }
            let settles = last_data + if may_grow { MATCH_SETTLES.max(self.settle()) } else { Duration::ZERO };
            // What had arrived before the wait began is looked through, however short the time-out.
            let expired = Instant::now() >= deadline && reader.lines.position() >= present;
            if found.is_some() && (Instant::now() >= settles || expired) {
                break (Ended::Pattern, found);
            } else if expired {
                break (Ended::Timeout, None);
            } else if closed && !advanced {
                break if found.is_some() { (Ended::Pattern, found) } else { (Ended::Disconnect, None) };
            } else if !advanced {
                self.pulse.wait(tick, Some(if found.is_some() { settles.min(deadline) } else { deadline }));
            }
        };
        let (matched, cursor) = found.unzip();
        let matched = matched.map(|text| budget::head(&text, MATCH_BYTES).to_owned());
        // With no match the cursor stays, so that a wait for something else still sees what came.
        let cursor = cursor.unwrap_or(from).max(from);
        Ok(Waited { ended, matched, cursor, gap: (reader.lost > 0).then_some(reader.lost) })
    }

    /// Counts every matching line, and lists the first ones that fit.
    pub fn search(&self, matcher: Matcher, limit: usize, mut room: usize, stop: &Stop) -> Result<Found> {
        const FIELDS: usize = 48;
        let (from, end) = (Checkpoint { size: self.size(), ..Checkpoint::default() }, self.transcript.end());
        let mut reader = Reader::new(&self.transcript, from, self.is_device());
        let (mut matcher, mut found, mut last_counted) = (matcher.within_lines(), Found::default(), None);
        let mut look = |line: &Line, unfinished: bool| {
            let text = line.text();
            let Some(hit) = matcher.take(&text, line.continues || unfinished) else { return };
            if last_counted.replace((line.number, line.continues)) == Some((line.number, true)) {
                return;
            }
            found.total += 1;
            let around = text.floor_char_boundary(hit.end.saturating_sub(hit.text.len() + LINE_BYTES / 4));
            let text = budget::head(if text.len() > LINE_BYTES { &text[around..] } else { &text }, LINE_BYTES);
            match room.checked_sub(budget::cost(text) + FIELDS).filter(|_| found.matches.len() < limit) {
                Some(left) if found.omitted == 0 => {
                    room = left;
                    let (text, number) = (text.trim_end().into(), line.number + 1);
                    found.matches.push(FoundLine { text, line: number, cursor: line.start });
                }
                _ => found.omitted += 1,
            }
        };
        while reader.advance(end) {
            stop.check()?;
            std::iter::from_fn(|| reader.lines.pop_ended()).for_each(|line| look(&line, false));
        }
        let lost = reader.lost;
        reader.lines.finish().iter().filter(|line| !line.cells.is_empty()).for_each(|line| look(line, true));
        Ok(Found { gap: (lost > 0).then_some(lost), ..found })
    }
}
