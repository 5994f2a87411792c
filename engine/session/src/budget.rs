//! Keeps text within a size budget, measured as it will stand in JSON.

use std::collections::VecDeque;

fn weight(character: char) -> usize {
    character.len_utf8() + usize::from(matches!(character, '"' | '\\' | '\t' | '\n'))
}

pub fn cost(text: &str) -> usize {
    text.chars().map(weight).sum()
}

/// The longest start of `text` that fits.
pub fn head(text: &str, budget: usize) -> &str {
    let mut spent = 0;
    let over = text.char_indices().find(|(_, character)| {
        spent += weight(*character);
        spent > budget
    });
    &text[..over.map_or(text.len(), |(index, _)| index)]
}

/// The longest end of `text` that fits.
pub fn tail(text: &str, budget: usize) -> &str {
    let mut spent = 0;
    let over = text.char_indices().rfind(|(_, character)| {
        spent += weight(*character);
        spent > budget
    });
    &text[over.map_or(0, |(index, character)| index + character.len_utf8())..]
}

/// Text of any length, of which the start and the end are kept.
pub struct Ends {
    budget: usize,
    start: String,
    end: VecDeque<u8>,
    length: usize,
}

impl Ends {
    /// Room for the line that says what was cut.
    const NOTICE: usize = 40;

    pub fn new(budget: usize) -> Self {
        Self { budget, start: String::new(), end: VecDeque::new(), length: 0 }
    }

    pub fn push(&mut self, text: &str) {
        let room = if self.end.is_empty() { self.budget - self.start.len() } else { 0 };
        let (start, end) = text.split_at(text.floor_char_boundary(room));
        self.start.push_str(start);
        self.end.extend(end.as_bytes());
        self.end.drain(..self.end.len().saturating_sub(self.budget));
        self.length += text.len();
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// The text within a budget no larger than the first, and the number of bytes cut from its middle.
    pub fn finish(mut self, budget: usize) -> (String, usize) {
        let end = self.end.make_contiguous();
        let kept = self.start + &end.utf8_chunks().map(|chunk| chunk.valid()).collect::<String>();
        if kept.len() == self.length && cost(&kept) <= budget {
            return (kept, 0);
        }
        let half = budget.saturating_sub(Self::NOTICE) / 2;
        let (start, end) = (head(&kept, half), tail(&kept, half));
        // Whole lines read better, unless that would waste most of the room.
        let start = start.rsplit_once('\n').map(|(lines, _)| lines).filter(|s| s.len() > half / 2).unwrap_or(start);
        let end = end.split_once('\n').map(|(_, lines)| lines).filter(|s| s.len() > half / 2).unwrap_or(end);
        let omitted = self.length - start.len() - end.len();
        match half {
            0 => (head(&kept, budget).into(), self.length - head(&kept, budget).len()),
            _ => (format!("{start}\n[{omitted} bytes omitted]\n{end}"), omitted),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_fits_and_what_is_cut_is_counted() {
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let pieces: Vec<_> =
                (0..rng.usize(..200)).map(|_| rng.choice(["温", "\"", "\n", "text"]).unwrap()).collect();
            let (whole, budget) = (pieces.concat(), rng.usize(50..400));
            let mut ends = Ends::new(budget);
            pieces.iter().for_each(|piece| ends.push(piece));
            let (text, omitted) = ends.finish(budget);
            assert!(serde_json::to_string(&text).unwrap().len() - 2 <= budget, "seed {seed}");
            match text.split_once(&format!("\n[{omitted} bytes omitted]\n")) {
                Some((start, end)) => {
                    assert!(whole.starts_with(start) && whole.ends_with(end), "seed {seed}");
                    assert_eq!(start.len() + omitted + end.len(), whole.len());
                }
                None => assert_eq!((text, omitted), (whole, 0)),
            }
        }
    }
}
