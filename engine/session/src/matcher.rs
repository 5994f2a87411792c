//! Looks for a caller's pattern in lines as they come.

mod sieve;

pub(crate) use sieve::{Sieve, line_before};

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

/// The first and last lines of flat text in which nothing matches, for a match that reaches across its edge.
#[derive(Default)]
pub(crate) struct Edges {
    first: Vec<u8>,
    last: String,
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
        }
        self.forget_beyond_reach();
        found
    }

    /// What is kept depends on the last lines alone, so skipping earlier ones changes nothing.
    fn forget_beyond_reach(&mut self) {
        if let Some(cut) = self.before.len().checked_sub(self.reach + 1) {
            let line_feed = memchr::memchr(b'\n', &self.before.as_bytes()[cut..]);
            self.before.drain(..line_feed.map_or(self.before.floor_char_boundary(cut), |at| cut + at + 1));
        }
    }

    pub(crate) fn spans_lines(&self) -> bool {
        self.spans_lines
    }

    /// None if the recast pattern is too large.
    pub(crate) fn sieve(&self) -> Option<Sieve> {
        Sieve::new(self.pattern.as_str(), self.spans_lines)
    }

    /// What `pass_over` needs of flat text, unless something in it may match.
    pub(crate) fn edges(&self, sieve: &Sieve, text: &[u8]) -> Option<Edges> {
        if !self.spans_lines {
            return sieve.line_ends(text).next().is_none().then(Edges::default);
        }
        // Up to half of the bytes may be carriage returns.
        let reach = text.len().min(2 * self.reach + 2);
        let first = memchr::memchr(b'\n', &text[reach..]).map_or(text, |at| &text[..=reach + at]);
        let last = memchr::memrchr(b'\n', &text[..text.len() - reach]).map_or(text, |at| &text[at + 1..]);
        let edges = || Edges { first: first.into(), last: String::from_utf8_lossy(last).replace('\r', "") };
        (!sieve.is_match(text)).then(edges)
    }

    /// Goes on as if it had taken each line. Returns false, and does not, if a match may reach into them.
    pub(crate) fn pass_over(&mut self, sieve: &Sieve, edges: &Edges) -> bool {
        let passes = self.before.is_empty()
            || self.spans_lines && !sieve.is_match(&[self.before.as_bytes(), &edges.first].concat());
        if passes {
            self.before.push_str(&edges.last);
            self.forget_beyond_reach();
        }
        passes
    }
}
