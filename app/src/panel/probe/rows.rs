//! Every tab is a list of rows. This is a row, and how a value unfolds into rows.

use super::{Message, ProbePanel};
use benchside_model::StackFrame;
use benchside_widgets::theme::Tone;
use serde_json::Value;

/// Every row is built again for each frame of a terminal.
const MOST_MEMBERS: usize = 128;
/// A watched value with more members than this starts folded.
const FEW_MEMBERS: usize = 12;
const SUMMARY_MEMBERS: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Look {
    Heading,
    Prose,
    Link,
    Suggestion,
    /// A function, its place and its source.
    Frame,
    #[default]
    Value,
    /// Cells of one width, side by side.
    Table,
}

#[derive(Default)]
pub struct Row {
    pub look: Look,
    pub depth: u8,
    pub name: String,
    pub value: String,
    pub detail: Option<String>,
    pub tone: Option<Tone>,
    /// Whether it is unfolded, and what changes that.
    pub fold: Option<(bool, Message)>,
    pub on_enter: Option<Message>,
    pub on_delete: Option<Message>,
}

impl Row {
    pub fn new(look: Look, name: impl Into<String>) -> Self {
        Self { look, name: name.into(), ..Self::default() }
    }

    pub fn prose(text: String, tone: Tone) -> Self {
        Self { tone: Some(tone), ..Self::new(Look::Prose, text) }
    }

    pub fn hint(text: String) -> Self {
        Self::prose(text, |tokens| tokens.muted)
    }

    pub fn link(text: String, key: String, message: Message) -> Self {
        Self { value: key, on_enter: Some(message), ..Self::new(Look::Link, text) }
    }

    pub fn value(name: &str, value: &Value, on_enter: Option<Message>) -> Self {
        Self { value: summary(value), on_enter, ..Self::new(Look::Value, name) }
    }

    pub fn frame(frame: &StackFrame) -> Self {
        Self {
            value: crate::wording::probe::short_place(frame)
                .or(frame.function.as_ref().map(|_| frame.address.clone()))
                .unwrap_or_default(),
            detail: frame.source.as_ref().map(|source| source.trim().into()),
            on_enter: frame.place().map(Message::Open),
            ..Self::new(Look::Frame, frame.function.as_ref().unwrap_or(&frame.address))
        }
    }

    pub fn is_selectable(&self) -> bool {
        !matches!(self.look, Look::Heading | Look::Prose)
    }
}

/// A value on one line.
fn summary(value: &Value) -> String {
    let listed = |items: &mut dyn ExactSizeIterator<Item = String>| {
        let more = (items.len() > SUMMARY_MEMBERS).then(|| "…".to_owned());
        items.take(SUMMARY_MEMBERS).chain(more).collect::<Vec<_>>().join(", ")
    };
    match value {
        Value::String(text) => text.chars().take(200).map(|c| if c.is_control() { '·' } else { c }).collect(),
        Value::Array(items) => format!("[{}]", listed(&mut items.iter().map(summary))),
        Value::Object(members) => format!("{{{}}}", listed(&mut members.values().map(summary))),
        other => other.to_string(),
    }
}

/// Puts `name = value` in the field, for the value to be changed.
pub fn edit(name: &str, value: &Value) -> Option<Message> {
    Some(Message::Edit(format!("{name} = {}", summary(value).split(" (").next().unwrap_or_default())))
}

impl ProbePanel {
    /// Adds a variable and, if it is unfolded, its members. `path` is its name to the engine.
    pub(super) fn unfold(&self, rows: &mut Vec<Row>, name: &str, path: &str, value: &Value, depth: u8) {
        let members: Vec<(String, String, &Value)> = match value {
            Value::Object(members) if members.len() == 1 && value["error"].is_string() => {
                let detail = value["error"].as_str().map(String::from);
                return rows.push(Row {
                    depth,
                    detail,
                    tone: Some(|tokens| tokens.warning),
                    ..Row::new(Look::Value, name)
                });
            }
            Value::Object(members) => {
                members.iter().map(|(name, value)| (name.clone(), format!("{path}.{name}"), value)).collect()
            }
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(index, value)| (format!("[{index}]"), format!("{path}[{index}]"), value))
                .collect(),
            _ => {
                return rows.push(Row {
                    depth,
                    ..Row::value(name, value, edit(path, value).filter(|_| self.tab == super::Tab::Watch))
                });
            }
        };
        let is_open = (depth == 0 && members.len() <= FEW_MEMBERS) != self.toggled.contains(path);
        let (value, fold) =
            (if is_open { String::new() } else { summary(value) }, Some((is_open, Message::Fold(path.into()))));
        rows.push(Row { depth, value, fold, ..Row::new(Look::Value, name) });
        if is_open {
            members
                .iter()
                .take(MOST_MEMBERS)
                .for_each(|(name, path, value)| self.unfold(rows, name, path, value, depth + 1));
            let more = members.len().checked_sub(MOST_MEMBERS).filter(|more| *more > 0);
            rows.extend(more.map(|count| Row { depth: depth + 1, ..Row::hint(t!("palette-more", count = count)) }));
        }
    }
}
