//! The demo board: a virtual nRF51822 with a UART and a debug probe. It knows nothing of the rest of Benchside, and
//! nothing that its firmware does can harm the host.

mod board;
mod bus;
mod chip;
mod cpu;
mod debug;
mod flash;
mod image;
mod nvic;
mod pacing;
mod peripherals;
mod probe;
mod uart;

pub use board::Board;
pub use debug::port::{DebugPort, Fault, Register};
pub use probe::Tap;
pub use uart::Uart;

/// The chip's name in probe-rs's catalogue.
pub const CHIP: &str = "nRF51822_xxAA";

/// What a new board has in its flash, with debug information.
pub const FIRMWARE_ELF: &[u8] = include_bytes!("../../../assets/firmware/demo.elf");

/// The registers that the board models.
pub const SVD: &str = include_str!("../../../assets/firmware/demo.svd");

macro_rules! firmware_files {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../../assets/firmware/", $name)))),*]
    };
}

/// The firmware's source and what was built from it, by file name.
pub const PROJECT: &[(&str, &[u8])] = firmware_files!(
    "Makefile",
    "clock.c",
    "console.c",
    "demo.h",
    "demo.ld",
    "fault.c",
    "main.c",
    "nrf51.h",
    "rtt.c",
    "sensor.c",
    "shell.c",
    "startup.c",
    "uart.c",
    "demo.svd",
    "demo.elf"
);
