//! A JTAG debug port in front of the board's own, served over OpenOCD's `remote_bitbang`, which has no SWD in 0.12.

use benchside_board::{DebugPort, Register};
use std::io::{Read, Write};
use std::net::TcpStream;

pub const IDCODE: u32 = 0x4BA0_0477;

const SELECT_ABORT: u64 = 0x8;
const SELECT_DPACC: u64 = 0xA;
const SELECT_APACC: u64 = 0xB;
const SELECT_IDCODE: u64 = 0xE;
const ACKNOWLEDGED: u64 = 0b010;

const ABORT: Register = Register::Debug(0);
const CTRL_STAT: u8 = 4;
const STICKYERR: u32 = 1 << 5;
const STKERRCLR: u32 = 1 << 2;

#[derive(Clone, Copy, PartialEq)]
enum Scan {
    Data,
    Instruction,
}

#[derive(Clone, Copy)]
enum State {
    Reset,
    Idle,
    Select(Scan),
    Capture(Scan),
    Shift(Scan),
    Exit1(Scan),
    Pause(Scan),
    Exit2(Scan),
    Update(Scan),
}

impl State {
    fn next(self, mode: bool) -> Self {
        let (low, high) = match self {
            Self::Reset => (Self::Idle, Self::Reset),
            Self::Idle | Self::Update(_) => (Self::Idle, Self::Select(Scan::Data)),
            Self::Select(Scan::Data) => (Self::Capture(Scan::Data), Self::Select(Scan::Instruction)),
            Self::Select(scan) => (Self::Capture(scan), Self::Reset),
            Self::Capture(scan) | Self::Shift(scan) => (Self::Shift(scan), Self::Exit1(scan)),
            Self::Exit1(scan) => (Self::Pause(scan), Self::Update(scan)),
            Self::Pause(scan) => (Self::Pause(scan), Self::Exit2(scan)),
            Self::Exit2(scan) => (Self::Shift(scan), Self::Update(scan)),
        };
        if mode { high } else { low }
    }
}

struct Tap {
    port: DebugPort,
    state: State,
    instruction: u64,
    shifter: u64,
    length: u32,
    /// Each scan brings out the result of the one before.
    result: u32,
}

impl Tap {
    fn clock(&mut self, mode: bool, input: bool) {
        match self.state {
            State::Capture(scan) => (self.shifter, self.length) = self.capture(scan),
            State::Shift(_) => self.shifter = self.shifter >> 1 | u64::from(input) << (self.length - 1),
            _ => {}
        }
        self.state = self.state.next(mode);
        match self.state {
            State::Reset => self.instruction = SELECT_IDCODE,
            State::Update(Scan::Instruction) => self.instruction = self.shifter,
            State::Update(Scan::Data) => self.transfer(),
            _ => {}
        }
    }

    fn capture(&self, scan: Scan) -> (u64, u32) {
        match self.instruction {
            _ if scan == Scan::Instruction => (1, 4),
            SELECT_IDCODE => (IDCODE.into(), 32),
            SELECT_ABORT | SELECT_DPACC | SELECT_APACC => (u64::from(self.result) << 3 | ACKNOWLEDGED, 35),
            _ => (0, 1),
        }
    }

    /// JTAG has no FAULT answer: the debugger looks at the sticky error, and clears it through CTRL/STAT.
    fn transfer(&mut self) {
        let (reads, address, value) =
            (self.shifter & 1 != 0, (self.shifter as u8 & 6) << 1, (self.shifter >> 3) as u32);
        let register = match self.instruction {
            SELECT_DPACC => Register::Debug(address),
            SELECT_APACC => Register::Access(address),
            _ => return,
        };
        if reads {
            self.result = self.port.read(register).unwrap_or(0);
            return;
        }
        if matches!(register, Register::Debug(CTRL_STAT)) && value & STICKYERR != 0 {
            self.port.write(ABORT, STKERRCLR).unwrap();
        }
        _ = self.port.write(register, value);
    }
}

/// Returns when the debugger disconnects.
pub fn serve(mut stream: TcpStream, port: DebugPort) {
    stream.set_nodelay(true).unwrap();
    let mut tap = Tap { port, state: State::Reset, instruction: SELECT_IDCODE, shifter: 0, length: 1, result: 0 };
    let mut clock_was_high = false;
    let mut requests = [0; 4096];
    while let Ok(count @ 1..) = stream.read(&mut requests) {
        let mut answers = Vec::new();
        for request in &requests[..count] {
            match request {
                b'0'..=b'7' => {
                    let clock_is_high = request & 4 != 0;
                    if clock_is_high && !clock_was_high {
                        tap.clock(request & 2 != 0, request & 1 != 0);
                    }
                    clock_was_high = clock_is_high;
                }
                b'R' => answers.push(b'0' + (tap.shifter & 1) as u8),
                _ => {}
            }
        }
        _ = stream.write_all(&answers);
    }
}
