//! The reply to one command line as it builds up. It knows nothing of time or threads.

use super::Ended;
use super::ending::{Signs, Verdict, judge};
use super::prompt::{self, Console};
use super::sorter::{Echo, Sorted, Sorter};
use crate::Matcher;
use crate::budget::Ends;
use crate::lines::{Line, Lines};

/// The lines above its last that a prompt may have.
const UPPER_PROMPT_LINES: usize = 2;

/// The output and logs of a whole run.
pub struct Collected {
    pub output: Ends,
    pub logs: Ends,
    /// Line feeds owed to the output. Blank lines count only between two others.
    owed: usize,
}

impl Collected {
    pub fn new(budget: usize) -> Self {
        Self { output: Ends::new(budget), logs: Ends::new(budget), owed: 0 }
    }

    pub fn add(&mut self, sorted: Sorted, continues: bool) {
        match sorted {
            Sorted::Dropped => {}
            Sorted::Log(text) => {
                self.logs.push(if self.logs.len() == 0 { "" } else { "\n" });
                self.logs.push(&text);
            }
            Sorted::Output(text) => {
                let text = if continues { &text } else { text.trim_end() };
                if !text.is_empty() {
                    (0..std::mem::take(&mut self.owed)).for_each(|_| self.output.push("\n"));
                    self.output.push(text);
                }
                self.owed += usize::from(!continues && self.output.len() > 0);
            }
        }
    }
}

#[derive(Clone)]
pub struct Reply {
    pub sorter: Sorter,
    until: Option<Matcher>,
}

/// How things stand if nothing more comes.
pub struct Outlook {
    pub verdict: Option<Verdict>,
    /// Lines that a cursor move could still change, each with whether it continues.
    pub lines: Vec<(Sorted, bool)>,
    /// The unfinished last line, less any prompt.
    pub rest: String,
    pub prompt: String,
    pub sorter: Sorter,
    /// The end of the finished line that matched the pattern.
    pub matched_at: Option<u64>,
    pub tail_matches: bool,
}

impl Reply {
    pub fn new(sorter: Sorter, until: Option<Matcher>) -> Self {
        Self { sorter, until }
    }

    /// Also says whether the line matches the pattern.
    fn sort(&mut self, line: &Line, console: &Console) -> (Sorted, bool) {
        let sorted = self.sorter.sort(line, console);
        match (sorted, &mut self.until) {
            (Sorted::Output(text), Some(until)) => {
                let matches = until.take(&text, line.continues).is_some();
                (Sorted::Output(text), matches)
            }
            (Sorted::Log(text), Some(until)) if until.peek(&text).is_some() => (Sorted::Output(text), true),
            (sorted, _) => (sorted, false),
        }
    }

    /// Collects the lines that can no longer change. Returns the end of one that matches the pattern.
    pub fn collect(&mut self, lines: &mut Lines, console: &Console, collected: &mut Collected) -> Option<u64> {
        std::iter::from_fn(|| lines.pop_settled()).find_map(|line| {
            let (sorted, matches) = self.sort(&line, console);
            collected.add(sorted, line.continues);
            matches.then_some(line.end)
        })
    }

    pub fn outlook(&self, lines: &Lines, console: &Console, sent_at: u64, trickles: bool) -> Outlook {
        let (mut reply, mut sorted, mut matched_at) = (self.clone(), Vec::new(), None);
        for line in lines.ended() {
            let (kind, matches) = reply.sort(line, console);
            sorted.push((kind, line.continues));
            if matches {
                matched_at = Some(line.end);
                break;
            }
        }
        let Self { sorter, until } = reply;
        let (line, at) = lines.current();
        let (whole, up_to_cursor) = (line.text(), line.text_of(0..at));
        let (rest, tail) = (sorter.news(line, &whole), sorter.news(line, &up_to_cursor));
        let editing = lines.editing_from().filter(|(start, _)| *start > sent_at);
        let upper_lines = editing.map_or(0, |(start, _)| lines.ended().filter(|line| line.start >= start).count());
        let announced = editing.filter(|_| upper_lines <= UPPER_PROMPT_LINES).map(|(start, cell)| {
            // bash announces its prompt before printing it, and zsh after.
            let after = if start == line.start { line.text_of(cell..at) } else { String::new() };
            if after.is_empty() { tail } else { &tail[tail.len().saturating_sub(after.len())..] }
        });
        let last_output = match sorted.last() {
            Some((Sorted::Output(text), _)) => Some(text.as_str()),
            _ => None,
        };
        let (on_first_line, full_screen) = (sorter.is_first(line), lines.is_on_alternate_screen());
        let awaits_pattern = until.is_some();
        let signs = Signs {
            tail,
            whole_line: rest,
            announced,
            last_output,
            on_first_line,
            full_screen,
            trickles,
            awaits_pattern,
        };
        let verdict = judge(&signs, &sorter, console);

        let is_echo = sorter.may_be_echo(rest, console) && (on_first_line || console.echoes == Some(true));
        let tail_matches = !rest.is_empty() && !is_echo && until.is_some_and(|until| until.peek(rest).is_some());
        let (rest, prompt) = match &verdict {
            Some(Verdict { ended: Ended::Prompt, prompt_length, .. }) => {
                sorted.truncate(sorted.len() - if announced.is_some() { upper_lines } else { 0 });
                let (rest, prompt) = tail.split_at(tail.len() - prompt_length);
                (if on_first_line && sorter.may_be_echo(rest, console) { "" } else { rest }, prompt)
            }
            _ if matched_at.is_some() || !tail_matches && (is_echo || console.knows(tail)) => ("", ""),
            _ => (rest, ""),
        };
        Outlook { verdict, lines: sorted, rest: rest.into(), prompt: prompt.into(), sorter, matched_at, tail_matches }
    }
}

impl Outlook {
    /// Adds what is left to the result, and what the console showed of itself to what is known of it.
    pub fn conclude(mut self, ended: Ended, command: &str, console: &mut Console, collected: &mut Collected) {
        // With echo known to be off, a lone line that repeats the command is the reply.
        let was_reply = console.echoes == Some(false) && self.sorter.echo == Echo::Seen && !self.sorter.has_output;
        if was_reply && ended != Ended::Timeout && self.rest.is_empty() {
            (self.rest, self.sorter.echo) = (command.into(), Echo::Absent);
        }
        self.lines.into_iter().for_each(|(sorted, continues)| collected.add(sorted, continues));
        let is_doubled = console.after_prompt(&self.prompt) == Some("") && !console.knows(&self.prompt);
        if ended == Ended::Prompt && !is_doubled {
            console.learn(&self.prompt);
        }
        let rests = matches!(ended, Ended::Quiet | Ended::Timeout) && prompt::is_possible(&self.rest);
        console.candidate = rests.then(|| self.rest.clone());
        console.has_lapsed |= ended == Ended::Timeout && self.sorter.typed_ahead && self.sorter.has_output;
        collected.add(Sorted::Output(self.rest), false);
        collected.owed = collected.owed.min(1);
        if matches!(ended, Ended::Prompt | Ended::Quiet) && !command.trim().is_empty() {
            // One missing echo may have been a password, or a character lost on the line.
            let (seen, is_unclear) =
                (self.sorter.echo == Echo::Seen, self.sorter.command_recurred && console.echoes.is_none());
            console.echoes = Some(seen).filter(|_| seen || console.echoes != Some(true) && !is_unclear);
        }
        console.redraws |= self.sorter.saw_redraw;
        console.unfinished = matches!(ended, Ended::Pattern | Ended::Timeout);
    }
}
