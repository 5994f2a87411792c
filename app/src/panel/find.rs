//! The find bar.

use benchside_widgets::controls::{SMALL, field, icon, icon_button, label, toned};
use benchside_widgets::fonts::Icon;
use benchside_widgets::keyboard::Press;
use benchside_widgets::style;
use iced::keyboard::Key;
use iced::keyboard::key::Named;
use iced::widget::{container, row};
use iced::{Center, Element};

pub const FIELD: &str = "find";

#[derive(Default)]
pub struct Find {
    pub text: String,
    pub is_stepping: bool,
    pub is_missing: bool,
}

#[derive(Debug, Clone)]
pub enum Message {
    Typed(String),
    Step { backwards: bool },
    Close,
}

pub enum Action {
    Restart,
    Step { backwards: bool },
    Close,
}

pub fn key(press: &Press) -> Option<Message> {
    match press.key {
        Key::Named(Named::Enter) => Some(Message::Step { backwards: !press.modifiers.shift() }),
        Key::Named(key @ (Named::ArrowUp | Named::ArrowDown)) => {
            Some(Message::Step { backwards: *key == Named::ArrowUp })
        }
        Key::Named(Named::Escape) => Some(Message::Close),
        _ => None,
    }
}

impl Find {
    pub fn update(&mut self, message: Message) -> Action {
        match message {
            Message::Typed(text) => {
                *self = Self { text, ..Self::default() };
                Action::Restart
            }
            Message::Step { backwards } => {
                self.is_stepping = true;
                Action::Step { backwards }
            }
            Message::Close => Action::Close,
        }
    }

    pub fn view(&self, hides_text: bool) -> Element<'_, Message> {
        let missing = if self.is_stepping { t!("find-no-more") } else { t!("find-nothing") };
        let bar = row![
            container(icon(Icon::Search, |tokens| tokens.muted)).padding([0, 4]),
            field(FIELD, &t!("find-placeholder"), &self.text, Message::Typed).secure(hides_text).width(200),
            (self.is_missing && !hides_text).then(|| toned(label(missing).size(SMALL), |tokens| tokens.warning)),
            icon_button(Icon::Up, t!("find-older"), Message::Step { backwards: true }),
            icon_button(Icon::Down, t!("find-newer"), Message::Step { backwards: false }),
            icon_button(Icon::Close, t!("dismiss"), Message::Close),
        ];
        container(bar.spacing(4).align_y(Center)).padding(6).style(style::card(|tokens| tokens.divider)).into()
    }
}
