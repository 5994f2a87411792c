//! Tabs and their splits. Every session is in exactly one pane.

use benchside_model::SessionId;
use iced::widget::pane_grid::{self, Axis, Direction, Pane};

pub struct Tab {
    pub panes: pane_grid::State<SessionId>,
    pub focus: Pane,
}

impl Tab {
    fn new(session: SessionId) -> Self {
        let (panes, focus) = pane_grid::State::new(session);
        Self { panes, focus }
    }

    pub fn focused(&self) -> Option<&SessionId> {
        self.panes.get(self.focus)
    }

    pub fn sessions(&self) -> impl Iterator<Item = &SessionId> {
        self.panes.iter().map(|(_, session)| session)
    }
}

#[derive(Default)]
pub struct Layout {
    pub tabs: Vec<Tab>,
    pub active: usize,
}

impl Layout {
    pub fn tab(&self) -> Option<&Tab> {
        self.tabs.get(self.active)
    }

    pub fn focused(&self) -> Option<&SessionId> {
        self.tab()?.focused()
    }

    fn locate(&self, session: &SessionId) -> Option<(usize, Pane)> {
        let pane_in = |tab: &Tab| tab.panes.iter().find(|(_, shown)| *shown == session).map(|(pane, _)| *pane);
        self.tabs.iter().enumerate().find_map(|(index, tab)| Some((index, pane_in(tab)?)))
    }

    /// In a tab of its own at the end, which does not take the focus.
    pub fn add(&mut self, session: &SessionId) {
        if self.locate(session).is_none() {
            self.tabs.push(Tab::new(session.clone()));
        }
    }

    pub fn remove(&mut self, session: &SessionId) {
        let Some((index, pane)) = self.locate(session) else { return };
        let tab = &mut self.tabs[index];
        match tab.panes.close(pane) {
            Some((_, sibling)) if tab.focus == pane => tab.focus = sibling,
            Some(_) => {}
            None => {
                self.tabs.remove(index);
                self.active = (self.active - usize::from(index < self.active)).min(self.tabs.len().saturating_sub(1));
            }
        }
    }

    pub fn focus(&mut self, session: &SessionId) {
        self.add(session);
        if let Some((index, pane)) = self.locate(session) {
            (self.active, self.tabs[index].focus) = (index, pane);
        }
    }

    /// Moves a session beside the one in focus, which keeps the focus.
    pub fn split(&mut self, session: &SessionId, axis: Axis) {
        if self.focused().is_some_and(|focused| focused != session) {
            self.remove(session);
            let tab = &mut self.tabs[self.active];
            tab.panes.split(axis, tab.focus, session.clone());
        }
        self.add(session);
    }

    /// The session in focus stays in focus, wherever it ends up.
    pub fn unsplit(&mut self, session: &SessionId) {
        if self.locate(session).is_some_and(|(index, _)| self.tabs[index].panes.len() > 1) {
            let focused = self.focused().cloned();
            self.remove(session);
            self.add(session);
            focused.iter().for_each(|focused| self.focus(focused));
        }
    }

    pub fn cycle(&mut self, forwards: bool) {
        let count = self.tabs.len().max(1);
        self.active = (self.active + if forwards { 1 } else { count - 1 }) % count;
    }

    pub fn move_focus(&mut self, direction: Direction) {
        if let Some(tab) = self.tabs.get_mut(self.active) {
            tab.focus = tab.panes.adjacent(tab.focus, direction).unwrap_or(tab.focus);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn every_session_stays_in_one_pane_and_only_the_person_moves_the_focus() {
        for seed in 0..200 {
            let (mut rng, mut layout, mut open) = (fastrand::Rng::with_seed(seed), Layout::default(), BTreeSet::new());
            for _ in 0..40 {
                let (session, before, step) =
                    (SessionId(rng.u8(..5).to_string()), layout.focused().cloned(), rng.u8(..6));
                match step {
                    0 => layout.add(&session),
                    1 => layout.split(&session, Axis::Vertical),
                    2 => layout.focus(&session),
                    3 => layout.remove(&session),
                    4 => layout.unsplit(&session),
                    _ => layout.cycle(rng.bool()),
                }
                let focus_may_move =
                    before.is_none() || matches!(step, 2 | 5) || step == 3 && before == Some(session.clone());
                assert!(focus_may_move || layout.focused() == before.as_ref(), "seed {seed}");
                match step {
                    0..3 => _ = open.insert(session),
                    3 => _ = open.remove(&session),
                    _ => {}
                }
                let mut shown: Vec<_> = layout.tabs.iter().flat_map(Tab::sessions).collect();
                shown.sort();
                assert!(shown.into_iter().eq(&open) && layout.focused().is_some() != open.is_empty(), "seed {seed}");
            }
        }
    }
}
