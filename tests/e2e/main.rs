//! End-to-end tests of the built program, against real peers. `tests/run` installs those.

#![cfg(target_os = "linux")]

#[path = "../support.rs"]
mod support;

mod command_line;
mod completion;
mod consoles;
mod crashes;
mod debugging;
mod demo;
mod flashing;
mod gate;
mod lending;
mod logs;
mod mcp;
mod ports;
mod probe_panel;
mod rtt;
mod sharing;
mod terminal;
mod transcripts;
mod transfer_window;
mod transfers;
mod window;
