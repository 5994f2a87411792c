//! Looks for a caller's pattern in lines as they come.

use benchside_model::{Error, Result, limits};
use regex::{Regex, RegexBuilder};

/// How far back a match may reach, for a pattern that spans lines or a line that came in pieces.
const REACH: usize = 4 << 10;
/// The same for a pattern whose white space may happen to be a line feed.
const SHORT_REACH: usize = 512;

#[derive(Clone)]
pub struct Matcher {
    pattern: std::sync::Arc<Regex>,
    spans_lines: bool,
    reach: usize,
    before: String,
}

pub struct Match {
    pub text: String,
    /// Bytes of the line that the match takes in. It is one more than the line has if it takes in the line feed.
    pub end: usize,
}

impl Matcher {
    pub fn new(pattern: &str) -> Result<Self> {
        if pattern.len() > limits::PATTERN_BYTES {
            return Err(Error::too_large("the pattern", limits::PATTERN_BYTES));
        }
        // Lines end in a bare LF here, whatever the device sent.
        let rendered = pattern.replace(r"\r?\n", r"\n").replace(r"\r\n", r"\n").replace("\r\n", "\n");
        let rendered = if rendered.contains(r"\r?") || rendered.contains(r"\\") {
            rendered
        } else {
            rendered.replace(r"\r", r"\n")
        };
        let regex = RegexBuilder::new(&rendered).multi_line(true).build();
        let regex = regex.map_err(|cause| Error::invalid(format!("the pattern is not a valid regex: {cause}")))?;
        let means_to_span = [r"\n", "\n", "(?s", r"\s\S"].iter().any(|sign| rendered.contains(sign));
        let (spans_lines, reach) =
            (means_to_span || rendered.contains(r"\s"), if means_to_span { REACH } else { SHORT_REACH });
        Ok(Self { pattern: regex.into(), spans_lines, reach, before: String::new() })
    }

    /// As grep does.
    pub(crate) fn within_lines(self) -> Self {
        Self { spans_lines: self.reach == REACH, ..self }
    }

    /// Looks in a line that may still grow.
    pub(crate) fn peek(&self, line: &str) -> Option<Match> {
        match self.before.len() {
            0 => self.first_past(line, 0),
            known => self.first_past(&(self.before.clone() + line), known),
        }
    }

    /// The first match that does not lie wholly in the `known` bytes at the start.
    fn first_past(&self, text: &str, known: usize) -> Option<Match> {
        let found = self.pattern.find_iter(text).find(|found| found.end() > known || known == 0)?;
        Some(Match { text: found.as_str().into(), end: found.end() - known })
    }

    /// Looks in a finished line, or in a piece of one that `continues`.
    pub(crate) fn take(&mut self, line: &str, continues: bool) -> Option<Match> {
        let known = self.before.len();
        if known == 0 && !self.spans_lines && !continues {
            return self.peek(line);
        }
        self.before.push_str(line);
        self.before.extend((self.spans_lines && !continues).then_some('\n'));
        let found = self.first_past(&self.before, known);
        if !self.spans_lines && !continues {
            self.before.clear();
        } else if self.before.len() > self.reach {
            let cut = self.before.floor_char_boundary(self.before.len() - self.reach / 2);
            let line_start = self.before[cut..].find('\n').map_or(cut, |line_feed| cut + line_feed + 1);
            self.before.drain(..line_start);
        }
        found
    }
}
