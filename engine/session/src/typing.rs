//! Whether the person has a line half typed, judged from their keys alone.

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Pending {
    #[default]
    Nothing,
    Characters(usize),
    /// After history, completion or a cursor move, only the device knows what the line holds.
    Unknown,
}

#[derive(Debug, Default)]
pub struct Typing {
    pending: Pending,
    /// The last visible character typed, and the transcript cursor at the last key.
    pub last_visible: Option<char>,
    pub cursor: u64,
}

impl Typing {
    pub fn holds(&self) -> bool {
        self.pending != Pending::Nothing
    }

    pub fn release(&mut self) {
        *self = Self::default();
    }

    /// `keys` is one key or one paste.
    pub fn note(&mut self, keys: &[u8], cursor: u64) {
        self.cursor = cursor;
        match keys {
            // Bracketed paste, Up, Down and Alt+. bring text with them.
            [0x1b, b'[', b'2', b'0', b'0', ..] | [0x1b, b'[' | b'O', b'A' | b'B'] | [0x1b, b'.'] => {
                self.pending = Pending::Unknown;
            }
            [0x1b, ..] if self.holds() => self.pending = Pending::Unknown,
            [0x1b, ..] => {}
            _ => String::from_utf8_lossy(keys).chars().for_each(|key| self.note_key(key)),
        }
    }

    fn note_key(&mut self, key: char) {
        self.pending = match (key, self.pending) {
            // Enter, Ctrl+C and Ctrl+U.
            ('\r' | '\n' | '\x03' | '\x15', _) => Pending::Nothing,
            ('\x08' | '\x7f', Pending::Nothing | Pending::Characters(1)) => Pending::Nothing,
            ('\x08' | '\x7f', Pending::Characters(count)) => Pending::Characters(count - 1),
            // Ctrl+P, Ctrl+R and Ctrl+Y bring text with them.
            ('\x10' | '\x12' | '\x19', _) | (_, Pending::Unknown) => Pending::Unknown,
            (..' ', Pending::Nothing) => Pending::Nothing,
            (..' ', _) => Pending::Unknown,
            (_, Pending::Nothing) => Pending::Characters(1),
            (_, Pending::Characters(count)) => Pending::Characters(count + 1),
        };
        if !key.is_whitespace() {
            self.last_visible = (!key.is_control()).then_some(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(keys: &[&str]) -> bool {
        let mut typing = Typing::default();
        keys.iter().for_each(|key| typing.note(key.as_bytes(), 0));
        typing.holds()
    }

    #[test]
    fn the_hold_lasts_exactly_while_text_may_be_on_the_line() {
        for keys in [&["rm -rf * "][..], &["ab", "\x7f"], &["\x1b[A"], &["a", "\x1b[H", "\x7f"], &["a\t", "\x7f"]] {
            assert!(holds(keys), "{keys:?}");
        }
        for keys in [&["ls\r"][..], &["ls", "\x03"], &["ls", "\x15"], &["温", "\x7f"], &["\x1b[D"], &["\x0c"]] {
            assert!(!holds(keys), "{keys:?}");
        }
    }
}
