//! The panel's cursor, and what keys do where it is.

use super::{Cursor, Message, ProbePanel, TABS, Tab, header};
use crate::dialog::neighbour;
use benchside_model::ProbeInfo;
use benchside_widgets::keyboard::Press;
use iced::keyboard::Key;
use iced::keyboard::key::Named;

const PAGE: isize = 8;

impl ProbePanel {
    /// How far down the rows the keyboard is, from 0 to 1.
    pub fn depth(&self, info: &ProbeInfo) -> f32 {
        let Cursor::Row(index) = self.cursor else { return 0.0 };
        let rows = self.rows(info);
        let is_first = rows.iter().take(index).all(|row| !row.is_selectable());
        if is_first { 0.0 } else { index as f32 / rows.len().saturating_sub(1).max(1) as f32 }
    }

    pub fn key(&self, press: &Press) -> Option<Message> {
        let is_typing = self.field().is_some();
        Some(match press.key.as_ref() {
            Key::Named(Named::Tab) => Message::Show(neighbour(&TABS, self.tab, !press.modifiers.shift())),
            Key::Named(Named::ArrowUp) => Message::Move(-1),
            Key::Named(Named::ArrowDown) => Message::Move(1),
            Key::Named(Named::PageUp) => Message::Move(-PAGE),
            Key::Named(Named::PageDown) => Message::Move(PAGE),
            Key::Named(Named::Enter) => Message::Accept,
            _ if is_typing => return None,
            Key::Named(Named::ArrowLeft) => Message::Sideways { forwards: false },
            Key::Named(Named::ArrowRight) => Message::Sideways { forwards: true },
            Key::Named(Named::Space) => Message::Accept,
            Key::Named(Named::Delete | Named::Backspace) => Message::Delete,
            Key::Character(_) if self.tab != Tab::Stack && !press.modifiers.command() => {
                Message::Edit(format!("{}{}", self.text(), press.text?))
            }
            _ => return None,
        })
    }

    /// What a key does where the cursor is.
    pub(super) fn meaning(&mut self, key: Message, info: &ProbeInfo) -> Option<Message> {
        match (self.cursor, key) {
            (Cursor::Button(index), Message::Sideways { forwards }) => {
                let last = header::buttons(info).len() - 1;
                self.cursor = Cursor::Button(if forwards { index + 1 } else { index.saturating_sub(1) }.min(last));
                None
            }
            (Cursor::Button(index), Message::Accept) => header::buttons(info)
                .get(index)
                .filter(|button| button.is_enabled)
                .map(|button| Message::Perform(button.command)),
            (Cursor::Field, Message::Sideways { forwards }) => {
                Some(Message::Show(neighbour(&TABS, self.tab, forwards)))
            }
            (Cursor::Field, Message::Accept) => Some(Message::Enter(self.text().into())),
            (Cursor::Row(index), key) => {
                let row = self.rows(info).into_iter().nth(index)?;
                match key {
                    Message::Sideways { forwards: false } if self.tab == Tab::Peripherals => {
                        (!self.peripheral.is_empty()).then(|| Message::Browse(self.parent()))
                    }
                    Message::Sideways { forwards } => {
                        row.fold.filter(|(is_open, _)| *is_open != forwards).map(|(_, fold)| fold)
                    }
                    Message::Accept => row.on_enter.or(row.fold.map(|(_, fold)| fold)),
                    _ => row.on_delete,
                }
            }
            _ => None,
        }
    }

    pub(super) fn move_cursor(&mut self, by: isize, info: &ProbeInfo) {
        let rows = self.rows(info).into_iter().enumerate().filter(|(_, row)| row.is_selectable());
        let stops: Vec<_> =
            [Cursor::Button(0), Cursor::Field].into_iter().chain(rows.map(|(index, _)| Cursor::Row(index))).collect();
        let at = match self.cursor {
            Cursor::Button(_) => 0,
            cursor => stops.iter().position(|stop| *stop == cursor).unwrap_or(1),
        };
        self.cursor = stops[at.saturating_add_signed(by).min(stops.len() - 1)];
    }

    /// Rows come and go under the cursor, which must stay on one that can be seen.
    pub fn settle_cursor(&mut self, info: &ProbeInfo) {
        if let Cursor::Row(index) = self.cursor {
            let nearest = self.rows(info).iter().take(index + 1).rposition(|row| row.is_selectable());
            self.cursor = nearest.map_or(Cursor::Field, Cursor::Row);
        }
    }
}
