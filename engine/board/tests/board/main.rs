//! The board as its users meet it: through its UART, through probe-rs, and beside other people's tools.

mod debugging;
mod jtag;
mod micropython;
mod openocd;
mod qemu;
mod shell;
mod support;
