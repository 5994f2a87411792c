//! The board as its users meet it: through its UART, through probe-rs, and beside other people's tools.

mod shell;
mod support;
