//! What a debugger talks to, from the wire inwards.

mod access_port;
pub mod comparators;
pub mod control;
pub mod port;
pub mod rom_tables;
