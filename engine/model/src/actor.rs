//! Who did something.

use serde::{Deserialize, Serialize};

/// One AI client: a bridge process, or a client name over HTTP.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller {
    /// Tells apart two clients that share a name.
    pub id: String,
    pub name: String,
}

impl Caller {
    const NAME_CHARS: usize = 48;

    /// The name comes from the client and is shown on approval cards, so it is kept to one short line.
    pub fn new(id: &str, name: &str) -> Self {
        let printable = |text: &str, most| text.chars().filter(|c| !is_invisible(*c)).take(most).collect::<String>();
        let name = printable(name.trim(), Self::NAME_CHARS);
        Self { id: printable(id, 2 * Self::NAME_CHARS), name: if name.is_empty() { "AI".into() } else { name } }
    }
}

/// Whether a character could hide or reorder the text around it.
pub fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    /// The person at a window. Everything else counts as AI.
    Person,
    Ai(Caller),
}

impl Actor {
    pub fn is_ai(&self) -> bool {
        matches!(self, Self::Ai(_))
    }

    /// A name for tool results, in which no client can pass for the person.
    pub fn label(&self) -> String {
        match self {
            Self::Person => "person".into(),
            Self::Ai(caller) => format!("AI {}", caller.name),
        }
    }
}
