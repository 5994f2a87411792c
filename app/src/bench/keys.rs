//! Who gets a key: a dialog, a command, the panel in focus, or else the terminal.

use super::{Bench, Dialog, Focus, Message};
use crate::command::Command;
use crate::dialog::{confirm, connect, palette};
use crate::panel::{activity, find, send_bar};
use benchside_widgets::keyboard::Press;
use iced::advanced::widget::Id;
use iced::keyboard::Key;
use iced::keyboard::key::Named;

impl Bench {
    pub(super) fn key(&self, press: &Press) -> Option<Message> {
        let (command, escapes) = (Command::pressed(press), *press.key == Key::Named(Named::Escape));
        match &self.dialog {
            _ if command == Some(Command::Pause) => command.map(Message::Command),
            Some(_) if escapes => Some(Message::CloseDialog),
            Some(Dialog::Palette(..)) => palette::key(press).map(Message::Palette),
            Some(Dialog::Connect(dialog, _)) => dialog.key(press).map(Message::Connect),
            Some(Dialog::Confirm(_)) => confirm::key(press).map(Message::Confirm),
            // A text field does its own pasting.
            None if command == Some(Command::Paste) && self.field().is_some() => None,
            None if command.is_some() => command.map(Message::Command),
            None => match &self.focus {
                Focus::Terminal => None,
                Focus::Find => find::key(press).map(Message::Find),
                _ if escapes => Some(Message::Focus(Focus::Terminal)),
                Focus::SendBar => send_bar::key(press).map(Message::SendBar),
                Focus::Activity => activity::key(press).map(Message::Activity),
                Focus::Approval(id) => self.approval.key(id, press).map(Message::Approval),
            },
        }
    }

    /// The text field that has the focus.
    pub(super) fn field(&self) -> Option<&'static str> {
        match (&self.dialog, &self.focus) {
            (Some(Dialog::Palette(..)), _) => Some(palette::FIELD),
            (Some(Dialog::Connect(dialog, _)), _) => dialog.field(),
            (Some(Dialog::Confirm(_)), _) | (None, Focus::Terminal | Focus::Approval(_)) => None,
            (None, Focus::SendBar) => Some(send_bar::FIELD),
            (None, Focus::Find) => Some(find::FIELD),
            (None, Focus::Activity) => Some(activity::FIELD),
        }
    }
}

pub fn field_clicked(id: Id) -> Message {
    let fields = [(send_bar::FIELD, Focus::SendBar), (find::FIELD, Focus::Find), (activity::FIELD, Focus::Activity)];
    let focus = fields.into_iter().find(|(name, _)| id == Id::new(name));
    focus.map_or_else(|| Message::Connect(connect::field_clicked(&id)), |(_, focus)| Message::Focus(focus))
}
