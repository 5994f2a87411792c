//! Looks for a caller's pattern in lines as they come.

use benchside_model::{Error, Result, limits};
use regex::{Regex, RegexBuilder};

/// How far back a match may reach, for a pattern that spans lines or a line that came in pieces.
const REACH: usize = 16 << 10;

#[derive(Clone)]
pub struct Matcher {
    pattern: std::sync::Arc<Regex>,
    spans_lines: bool,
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
        let rendered = pattern.replace(r"\r\n", r"\n").replace("\r\n", "\n");
        let regex = RegexBuilder::new(&rendered).multi_line(true).build();
        let regex = regex.map_err(|cause| Error::invalid(format!("the pattern is not a valid regex: {cause}")))?;
        let spans_lines = [r"\n", "\n", "(?s", r"\s\S"].iter().any(|sign| rendered.contains(sign));
        Ok(Self { pattern: regex.into(), spans_lines, before: String::new() })
    }

    /// Looks in a line that may still grow.
    pub(crate) fn peek(&self, line: &str) -> Option<Match> {
        if self.before.is_empty() {
            return self.pattern.find(line).map(|found| Match { text: found.as_str().into(), end: found.end() });
        }
        let text = self.before.clone() + line;
        let found = self.pattern.find_iter(&text).find(|found| found.end() > self.before.len())?;
        Some(Match { text: found.as_str().into(), end: found.end() - self.before.len() })
    }

    /// Looks in a finished line, or in a piece of one that `continues`.
    pub(crate) fn take(&mut self, line: &str, continues: bool) -> Option<Match> {
        let with_line_feed = (self.spans_lines && !continues).then(|| format!("{line}\n"));
        let line = with_line_feed.as_deref().unwrap_or(line);
        let found = self.peek(line);
        if self.spans_lines || continues {
            self.before.push_str(line);
            if self.before.len() > REACH {
                self.before.drain(..self.before.floor_char_boundary(self.before.len() - REACH / 2));
            }
        } else {
            self.before.clear();
        }
        found
    }
}
