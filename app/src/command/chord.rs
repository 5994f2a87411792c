//! A key with its modifiers.

use benchside_widgets::keyboard::Press;
use iced::keyboard::key::Named;
use iced::keyboard::{Key, Modifiers};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cap {
    Letter(char),
    Named(Named),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Chord(pub Modifiers, pub Cap);

const IS_MAC: bool = cfg!(target_os = "macos");
pub const CTRL_SHIFT: Modifiers = Modifiers::CTRL.union(Modifiers::SHIFT);
/// Plain Ctrl belongs to the terminal.
pub const OURS: Modifiers = if IS_MAC { Modifiers::LOGO } else { CTRL_SHIFT };

pub const fn letter(letter: char) -> Chord {
    Chord(OURS, Cap::Letter(letter))
}

pub const fn named(key: Named) -> Chord {
    Chord(OURS, Cap::Named(key))
}

pub const fn with(modifiers: Modifiers, key: Named) -> Chord {
    Chord(modifiers, Cap::Named(key))
}

pub const fn zoom(key: char) -> Chord {
    Chord(Modifiers::COMMAND, Cap::Letter(key))
}

impl Chord {
    pub fn matches(self, press: &Press) -> bool {
        press.modifiers == self.0
            && match self.1 {
                Cap::Letter(letter) => press.latin.is_some_and(|latin| latin.eq_ignore_ascii_case(&letter)),
                Cap::Named(named) => *press.key == Key::Named(named),
            }
    }
}

impl std::fmt::Display for Chord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (modifier, name) in [(Modifiers::CTRL, "Ctrl+"), (Modifiers::LOGO, "Cmd+"), (Modifiers::SHIFT, "Shift+")] {
            f.write_str(if self.0.contains(modifier) { name } else { "" })?;
        }
        match self.1 {
            Cap::Letter(letter) => write!(f, "{}", letter.to_ascii_uppercase()),
            Cap::Named(named) => f.write_str(format!("{named:?}").trim_start_matches("Arrow")),
        }
    }
}
