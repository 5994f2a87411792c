//! The parts of the window that keep a draft of their own.

pub mod activity;
pub mod find;
pub mod probe;
pub mod send_bar;
