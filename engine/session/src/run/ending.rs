//! Judges from the unfinished last line whether a command has ended, and how long a silence would confirm it.
//! The surer the sign, the shorter the wait: a wrong end loses part of a reply, and a long wait only time.

use super::Ended;
use super::prompt::{self, Console};
use super::sorter::{Echo, Sorter};
use std::time::Duration;

const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A prompt that is familiar, or that its line editor announced.
const LIKELY: Duration = millis(40);
/// A prompt that may have been left over, or that has words in it.
const PLAUSIBLE: Duration = millis(250);
/// Longer than a pause of a second in the middle of a reply.
const DOUBTFUL: Duration = millis(1400);
const QUIET: Duration = millis(500);
const QUESTION: Duration = millis(80);
/// A prompt may be erased again this soon, on a device that does so.
const MAY_REDRAW: Duration = millis(30);
const AFTER_REDRAW: Duration = millis(700);
/// Replies often have lines that start like a prompt of this many characters, such as `# `.
const SHORT_PROMPT: usize = 3;

#[derive(Debug, PartialEq)]
pub struct Verdict {
    pub ended: Ended,
    /// The silence that confirms it, on top of what the link needs.
    pub silence: Duration,
    /// The time that must pass since the prompt was first redrawn. More logs do not put this off.
    pub since_redraw: Duration,
    /// Bytes at the end of the line that are the prompt.
    pub prompt_length: usize,
}

pub struct Signs<'a> {
    /// The last line up to the cursor, less what was there before the command.
    pub tail: &'a str,
    /// The same, with what follows the cursor.
    pub whole_line: &'a str,
    /// The end of `tail` that a line editor announced as its prompt by turning on bracketed paste.
    pub announced: Option<&'a str>,
    /// The last finished line of the reply, if nothing has followed it.
    pub last_output: Option<&'a str>,
    pub on_first_line: bool,
    pub full_screen: bool,
    /// The reply is coming in many reads, so it may be cut anywhere.
    pub trickles: bool,
    /// Only a pattern or a question may end the command.
    pub awaits_pattern: bool,
}

fn verdict(ended: Ended, silence: Duration, prompt_length: usize) -> Option<Verdict> {
    Some(Verdict { ended, silence, since_redraw: Duration::ZERO, prompt_length })
}

pub fn judge(signs: &Signs, sorter: &Sorter, console: &Console) -> Option<Verdict> {
    let Signs { tail, .. } = *signs;
    if signs.full_screen {
        return verdict(Ended::Input, PLAUSIBLE, 0);
    }
    let is_known = console.knows(tail);
    // A pager may leave the cursor at the start of its line, ready to erase it.
    let asked = if tail.is_empty() { signs.whole_line } else { tail };
    if !is_known && !sorter.may_be_echo(asked, console) && prompt::is_question(asked) {
        // A sentence that ends in a question mark may be only that.
        let is_sure = !asked.ends_with('?') || prompt::is_choice(asked);
        return verdict(Ended::Input, if is_sure { QUESTION } else { DOUBTFUL }, 0);
    }
    if tail.is_empty() && signs.last_output.is_some_and(prompt::is_choice) {
        return verdict(Ended::Input, DOUBTFUL, 0);
    }
    if signs.awaits_pattern {
        return None;
    }
    if sorter.prompt_is_buried && tail.is_empty() {
        return Some(Verdict { since_redraw: AFTER_REDRAW, ..verdict(Ended::Prompt, Duration::ZERO, 0)? });
    }
    let Some((mut silence, prompt_length)) = find_prompt(signs, sorter, console) else {
        let silence = if sorter.has_output || !tail.is_empty() && !signs.on_first_line { QUIET } else { DOUBTFUL };
        return verdict(Ended::Quiet, silence, 0).filter(|_| !console.has_prompt());
    };
    let lacks_echo = matches!(sorter.echo, Echo::Awaited(_)) && console.echoes != Some(false);
    if lacks_echo || signs.on_first_line {
        // It may be left over from before the command.
        silence = silence.max(PLAUSIBLE);
    }
    if console.redraws && !sorter.after_log {
        silence = silence.max(MAY_REDRAW);
    }
    let since_redraw = match sorter.after_log {
        false => Duration::ZERO,
        true if sorter.prompted && sorter.has_output => AFTER_REDRAW,
        true => DOUBTFUL,
    };
    let silence = if sorter.after_log { Duration::ZERO } else { silence };
    Some(Verdict { ended: Ended::Prompt, silence, since_redraw, prompt_length })
}

fn find_prompt(signs: &Signs, sorter: &Sorter, console: &Console) -> Option<(Duration, usize)> {
    let Signs { tail, .. } = *signs;
    let whole = |silence| Some((silence, tail.len()));
    if console.is_current(tail) {
        let is_weak = signs.trickles && tail.chars().count() <= SHORT_PROMPT && signs.announced.is_none();
        return whole(if is_weak { LIKELY } else { Duration::ZERO });
    }
    if tail.is_empty() || signs.on_first_line && sorter.may_be_echo(tail, console) {
        return None;
    }
    if let Some(announced) = signs.announced.filter(|text| text.ends_with(' ') || prompt::is_likely(text)) {
        return Some((if console.is_current(announced) { Duration::ZERO } else { LIKELY }, announced.len()));
    }
    if console.after_prompt(tail) == Some("") || console.is_candidate(tail) && sorter.has_output {
        return whole(LIKELY);
    }
    // Either the reply had no final newline, or it only mentions the prompt, as a sentence with a space before it does.
    if let Some(before) = console.before_prompt(tail) {
        let mentions = before.ends_with(' ') && before.split_whitespace().count() > 1;
        return (!mentions).then_some((DOUBTFUL, tail.len() - before.len()));
    }
    let is_word_and_space = tail.strip_suffix(' ').is_some_and(|word| !word.contains(' ') && !word.ends_with(':'));
    match console.has_prompt() {
        true if console.resembles(tail) => whole(if prompt::is_terse(tail) { 2 * LIKELY } else { PLAUSIBLE }),
        true if prompt::is_terse(tail) => whole(DOUBTFUL),
        false if prompt::is_terse(tail) => whole(2 * LIKELY),
        false if prompt::is_likely(tail) || prompt::is_possible(tail) && is_word_and_space => whole(QUIET),
        _ => None,
    }
}
