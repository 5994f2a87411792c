//! One window's view of a session: where it has scrolled to, and the frame that shows it.

mod hex;
mod select;
mod text;

use crate::Session;
use crate::lines::{COVERED, Line};
use crate::transcript::Event;
use benchside_model::{
    Caret, Error, Frame, Gutter, Modes, Place, Reading, Result, Row, Scroll, Selection, Size, Span, limits,
};
use std::sync::Arc;
use text::Pages;

/// A row before it is cut into spans.
struct Strip {
    place: Place,
    line: Line,
    gutter: Option<Gutter>,
}

impl Strip {
    fn new(place: Place, line: Line) -> Self {
        Self { place, line, gutter: None }
    }
}

/// All of a session's output as rows, in the order of their places.
trait Document {
    /// What a view that follows the output shows.
    fn live(&mut self, rows: usize) -> Vec<Strip>;
    /// Starts with the row that holds `place`.
    fn rows_from(&mut self, place: Place, count: usize) -> Vec<Strip>;
    /// Ends with the last row that starts before `place`.
    fn rows_before(&mut self, place: Place, count: usize) -> Vec<Strip>;
}

pub struct View {
    pub session: Arc<Session>,
    pub size: Size,
    /// The top row, unless the view follows the output.
    anchor: Option<Place>,
    pages: Pages,
}

impl View {
    pub fn new(session: Arc<Session>, size: Size) -> Self {
        Self { session, size, anchor: None, pages: Pages::default() }
    }

    /// Also gives the screen's caret and modes, if the session is a terminal.
    fn document(&mut self) -> (Box<dyn Document + '_>, Option<(Caret, Modes)>) {
        let session = &*self.session;
        if session.reading() == Reading::Raw {
            return (Box::new(hex::Hex::new(&session.transcript, self.size.columns.into())), None);
        }
        let screen = session.screen.lock().snapshot();
        let (terminal, columns) = (Some((screen.caret, screen.modes)), session.size().columns.into());
        (Box::new(text::Text { session, screen, pages: &mut self.pages, columns }), terminal)
    }

    pub fn is_scrolled(&self) -> bool {
        self.anchor.is_some()
    }

    pub fn scroll(&mut self, scroll: Scroll) {
        let (height, anchor) = (usize::from(self.size.rows), self.anchor);
        let (oldest, newest) = (self.session.transcript.start(), self.session.transcript.end());
        let (mut document, _) = self.document();
        let Some(live) = document.live(height).first().map(|strip| strip.place) else { return };
        let top = anchor.unwrap_or(live);
        let (from, rows) = match scroll {
            Scroll::Live => (live, 0),
            Scroll::To(place) => (place, 0),
            Scroll::Rows(rows) => (top, rows),
            Scroll::Pages(pages) => (top, pages.saturating_mul(height.saturating_sub(1).max(1) as i32)),
            Scroll::Fraction(fraction) if fraction >= 1.0 => (live, 0),
            Scroll::Fraction(fraction) => {
                let span = live.line.min(newest).saturating_sub(oldest) as f64;
                (Place { line: oldest + (span * f64::from(fraction)) as u64, offset: 0 }, 0)
            }
            Scroll::Reveal(place) => {
                let below = document.rows_from(top, height + 1).get(height).map(|strip| strip.place);
                let in_view = top <= place && below.is_none_or(|below| place < below);
                if in_view { (top, 0) } else { (place, -(height as i32 / 2) - 1) }
            }
        };
        let steps = rows.unsigned_abs().min(10_000) as usize;
        let target = match rows {
            ..0 => document.rows_before(from, steps).into_iter().next(),
            _ => document.rows_from(from, steps + 1).pop(),
        };
        let target = target.map_or(from, |strip| strip.place);
        drop(document);
        self.anchor = (target < live).then_some(target);
        if self.anchor.is_none() {
            self.pages = Pages::default();
        }
    }

    pub fn frame(&mut self) -> Frame {
        let (session, height, anchor) = (self.session.clone(), usize::from(self.size.rows), self.anchor);
        let (mut document, terminal) = self.document();
        let (caret, modes) = terminal.unzip();
        let modes = modes.unwrap_or_default();
        let anchor = anchor.filter(|_| !modes.alternate_screen);
        let mut strips = match anchor {
            Some(anchor) => document.rows_from(anchor, height),
            None => document.live(height),
        };
        let (oldest, received) = (session.transcript.start(), session.transcript.end());
        if !modes.alternate_screen {
            mark_gutters(&session, &mut strips, document.as_mut(), terminal.is_some());
        }
        let scrolled = anchor.map(|top| top.line.saturating_sub(oldest) as f32 / (received - oldest).max(1) as f32);
        let (rows, caret) = (strips.into_iter().map(row).collect(), caret.filter(|_| anchor.is_none()));
        Frame { session: session.id.clone(), rows, caret, modes, scrolled, received }
    }

    pub fn copy(&mut self, selection: Selection) -> Result<String> {
        select::copy(self.document().0.as_mut(), selection)
    }

    /// Finds literal text, ignoring case unless it has a capital. With no `from`, starts at the newest output.
    pub fn find(
        &mut self,
        text: &str,
        from: Option<Place>,
        backwards: bool,
        wanted: impl Fn() -> bool,
    ) -> Result<Option<Selection>> {
        if text.len() > limits::PATTERN_BYTES {
            return Err(Error::too_large("the text to find", limits::PATTERN_BYTES));
        }
        let mut pattern = regex::RegexBuilder::new(&regex::escape(text));
        let pattern = pattern.case_insensitive(!text.chars().any(char::is_uppercase)).build();
        let pattern = pattern.map_err(|cause| Error::invalid(cause.to_string()))?;
        let end = Place { line: u64::MAX, offset: u64::MAX };
        let from = from.unwrap_or(if backwards { end } else { Place::default() });
        Ok(select::find(self.document().0.as_mut(), &pattern, from, backwards, wanted))
    }
}

/// A mark belongs to the line that was being received when it was made.
fn mark_gutters(session: &Session, strips: &mut [Strip], document: &mut dyn Document, with_sends: bool) {
    let (Some(first), Some(last)) = (strips.first().map(|s| s.place), strips.last().map(|s| s.place)) else { return };
    let marks = session.transcript.marks(first.line, u64::MAX, false);
    let after_view = || document.rows_from(last, 2).get(1).map(|strip| strip.place.line).filter(|at| *at > last.line);
    let limit = (!marks.is_empty()).then(after_view).flatten().unwrap_or(u64::MAX);
    for mark in marks.iter().take_while(|mark| mark.cursor < limit) {
        let gutter = match &mark.event {
            Event::Sent { by, .. } if by.is_ai() && with_sends => Gutter::Ai,
            Event::Disconnected => Gutter::Gap,
            Event::Reset => Gutter::Reset,
            _ => continue,
        };
        let line = strips[strips.partition_point(|strip| strip.place.line <= mark.cursor).max(1) - 1].place.line;
        let rows = strips.iter_mut().skip_while(|strip| strip.place.line < line);
        let mut goes_on = true;
        for strip in rows.take_while(|strip| std::mem::replace(&mut goes_on, strip.line.continues)) {
            // The person's own bytes keep their mark, which is what hides them from screenshots.
            strip.gutter = strip.gutter.filter(|kept| *kept == Gutter::Person).or(strip.gutter.max(Some(gutter)));
        }
    }
}

fn row(Strip { place, line, gutter }: Strip) -> Row {
    let mut spans: Vec<Span> = Vec::new();
    let mut extendable = false;
    for (column, cell) in line.cells.iter().enumerate() {
        if cell.character == COVERED && column > 0 && line.is_wide(column - 1) {
            continue;
        }
        let character = if matches!(cell.character, COVERED | '\t') { ' ' } else { cell.character };
        let mut combining = line.combining_at(column).peekable();
        let is_ascii = character.is_ascii() && combining.peek().is_none();
        match spans.last_mut().filter(|span| extendable && is_ascii && span.style == cell.style) {
            Some(span) => {
                span.text.push(character);
                span.width += 1;
            }
            None => spans.push(Span {
                column: column as u16,
                width: 1 + u16::from(line.is_wide(column)),
                text: std::iter::once(character).chain(combining).collect(),
                style: cell.style,
            }),
        }
        extendable = is_ascii;
    }
    Row { place, spans, wraps: line.continues, gutter }
}

#[cfg(test)]
mod tests;
