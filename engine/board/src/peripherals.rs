//! The peripherals, by the number that gives each its address and its interrupt.

mod block;
mod gpio;
mod timer;
mod uart;

use crate::bus::BusFault;
use block::Block;
use gpio::Gpio;
use timer::Timer;
use uart::Transceiver;
pub use uart::Wires;

pub const CYCLES_PER_SECOND: u64 = 16_000_000;

const BLOCKS_START: u32 = 0x4000_0000;
const BLOCKS_END: u32 = 0x4002_0000;
const BLOCK_COUNT: usize = 32;
const GPIO_START: u32 = 0x5000_0000;
const GPIO_END: u32 = 0x5000_1000;

const CLOCK: usize = 0;
const UART0: usize = 2;
const TWI0: usize = 3;
const TIMER0: usize = 8;
const TIMER2: usize = 10;
const RNG: usize = 13;

const CLOCK_HFCLKSTART: u32 = 0x000;
const CLOCK_LFCLKSTART: u32 = 0x008;
const CLOCK_HFCLKSTARTED: u32 = 0x100;
const CLOCK_LFCLKSTARTED: u32 = 0x104;
const TWI_STOPPED: u32 = 0x104;
const TWI_RXDREADY: u32 = 0x108;
const TWI_TXDSENT: u32 = 0x11C;
const TWI_RXD: u32 = 0x518;
const TWI_TXD: u32 = 0x51C;
const RNG_VALRDY: u32 = 0x100;
const RNG_VALUE: u32 = 0x508;

pub struct Peripherals {
    pub wires: Wires,
    uart: Transceiver,
    timers: [Timer; 3],
    gpio: Gpio,
    /// For every peripheral that has no state beyond its registers.
    plain: [Block; BLOCK_COUNT],
    random: fastrand::Rng,
}

impl Peripherals {
    pub fn new() -> Self {
        Self {
            wires: Wires::default(),
            uart: Transceiver::new(),
            timers: std::array::from_fn(|_| Timer::new()),
            gpio: Gpio::new(),
            plain: std::array::from_fn(|_| Block::new()),
            random: fastrand::Rng::new(),
        }
    }

    /// Bytes on their way to or from the chip are outside it, and stay.
    pub fn reset(&mut self) {
        *self = Self { wires: std::mem::take(&mut self.wires), ..Self::new() };
    }

    pub fn pass_time(&mut self, cycles: u64) {
        self.uart.pass_time(cycles, &self.wires);
        for timer in &mut self.timers {
            timer.pass_time(cycles);
        }
    }

    /// How long until a peripheral may interrupt unprompted.
    pub fn cycles_to_interrupt(&self) -> Option<u64> {
        self.timers.iter().filter_map(Timer::cycles_to_interrupt).chain(self.uart.cycles_to_byte(&self.wires)).min()
    }

    pub fn interrupt_lines(&self) -> u32 {
        let line = |block: &Block, number: usize| u32::from(block.interrupts()) << number;
        let others = line(&self.plain[CLOCK], CLOCK) | line(&self.uart.block, UART0);
        self.timers.iter().zip(TIMER0..).fold(others, |lines, (timer, number)| lines | line(&timer.block, number))
    }

    pub fn read(&mut self, address: u32) -> Result<u32, BusFault> {
        if let GPIO_START..GPIO_END = address {
            return Ok(self.gpio.read(address - GPIO_START));
        }
        Ok(match locate(address)? {
            (UART0, offset) => self.uart.read(offset, &mut self.wires),
            (number @ TIMER0..=TIMER2, offset) => self.timers[number - TIMER0].block.read(offset),
            (TWI0, TWI_STOPPED | TWI_RXDREADY | TWI_TXDSENT) | (RNG, RNG_VALRDY) => 1,
            (TWI0, TWI_RXD) => sensor_register(self.plain[TWI0].read(TWI_TXD)),
            (RNG, RNG_VALUE) => self.random.u8(..).into(),
            (number, offset) => self.plain[number].read(offset),
        })
    }

    pub fn write(&mut self, address: u32, value: u32) -> Result<(), BusFault> {
        if let GPIO_START..GPIO_END = address {
            self.gpio.write(address - GPIO_START, value);
            return Ok(());
        }
        match locate(address)? {
            (UART0, offset) => self.uart.write(offset, value, &mut self.wires),
            (number @ TIMER0..=TIMER2, offset) => self.timers[number - TIMER0].write(offset, value),
            (CLOCK, CLOCK_HFCLKSTART) if value != 0 => self.plain[CLOCK].raise(CLOCK_HFCLKSTARTED),
            (CLOCK, CLOCK_LFCLKSTART) if value != 0 => self.plain[CLOCK].raise(CLOCK_LFCLKSTARTED),
            (number, offset) => self.plain[number].write(offset, value),
        }
        Ok(())
    }
}

fn locate(address: u32) -> Result<(usize, u32), BusFault> {
    match address {
        BLOCKS_START..BLOCKS_END => Ok(((address - BLOCKS_START) as usize >> 12, address & 0xFFF)),
        _ => Err(BusFault),
    }
}

/// Firmware for the micro:bit will not start until its accelerometer and its compass have said who they are.
fn sensor_register(register: u32) -> u32 {
    match register {
        0x0D => 0x5A,
        0x07 => 0x40,
        _ => 0,
    }
}
