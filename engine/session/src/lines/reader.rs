//! Feeds `Lines` from a transcript, starting at any cursor and stepping over gaps.

use super::{Checkpoint, Lines};
use crate::Session;
use crate::transcript::{Event, Transcript};

/// Enough to hold the sequence or character that a cursor falls in, and the prompt before it.
const LOOK_BACK: usize = 1024;
const LOOK_BACK_LINES: usize = 3;

pub struct Reader<'a> {
    transcript: &'a Transcript,
    buffer: Vec<u8>,
    pub lines: Lines,
    /// Bytes stepped over because the transcript no longer has them.
    pub lost: u64,
}

impl<'a> Reader<'a> {
    /// Lines take twenty times the memory of their bytes, so they are made a little at a time.
    pub const STEP: usize = 16 << 10;

    pub fn new(transcript: &'a Transcript, from: Checkpoint, device: bool) -> Self {
        Self { transcript, buffer: Vec::new(), lines: Lines::new(from, device), lost: 0 }
    }

    /// A reader that stands at `cursor` with the last few lines before it in hand.
    pub fn with_context(session: &'a Session, cursor: u64) -> Self {
        let mut before = Vec::new();
        let from = cursor.saturating_sub(LOOK_BACK as u64);
        let mut start = session.transcript.read(from, (cursor - from) as usize, &mut before).min(cursor);
        let enough = memchr::memrchr_iter(b'\n', &before).nth(LOOK_BACK_LINES);
        if let Some(line_feed) = enough.or_else(|| memchr::memchr(b'\n', &before).filter(|_| from > 0)) {
            start = cursor.min(start + line_feed as u64 + 1);
        }
        let checkpoint = Checkpoint { size: session.size(), ..session.screen.lock().state_at(start) };
        let mut reader = Self::new(&session.transcript, checkpoint, session.is_device());
        reader.lines.keep_drafts();
        while reader.advance(cursor) {}
        reader.lost = 0;
        reader
    }

    /// A reader whose first line is the rest of the one that `cursor` falls in.
    pub fn from_cursor(session: &'a Session, cursor: u64) -> Self {
        let mut reader = Self::with_context(session, cursor);
        reader.lines.forget();
        reader
    }

    /// As `from_cursor`, with lines numbered from the session's start.
    pub fn numbering_from(session: &'a Session, cursor: u64) -> Self {
        let mut reader = Self::with_context(session, cursor);
        reader.lines.count_from(session.transcript.line_feeds_before(cursor));
        reader.lines.forget();
        reader
    }

    /// Where the reader stands, or the end of the gap that it stands in.
    pub fn first_readable(&self) -> u64 {
        self.transcript.first_kept(self.lines.position())
    }

    /// Reads one step towards `limit`. Returns false once there, or at the transcript's end.
    pub fn advance(&mut self, limit: u64) -> bool {
        self.advance_by(Self::STEP, limit)
    }

    pub fn advance_by(&mut self, step: usize, limit: u64) -> bool {
        let (position, limit) = (self.lines.position(), limit.min(self.transcript.end()));
        if position >= limit {
            return false;
        }
        let start = self.transcript.read(position, (limit - position).min(step as u64) as usize, &mut self.buffer);
        if start > position {
            let resume = start.min(limit);
            self.lost += resume - position;
            self.transcript.stamp_at(resume).inspect(|stamp| self.lines.count_from(stamp.lines));
            self.lines.restart_at(resume);
            return true;
        }
        let end = start + self.buffer.len() as u64;
        let marks = self.transcript.marks(start, end.saturating_sub(1), false);
        let mut rest = self.buffer.as_slice();
        for reset in marks.iter().filter(|mark| matches!(mark.event, Event::TerminalReset | Event::TransferEnded)) {
            self.lines.feed(rest.split_off(..(reset.cursor - self.lines.position()) as usize).unwrap_or_default());
            if self.lines.is_on_alternate_screen() || reset.event == Event::TransferEnded {
                self.lines.restart_at(reset.cursor);
            }
        }
        self.lines.feed(rest);
        true
    }
}
