//! The 32 pins. Nothing drives them from outside, so an input reads high, like a button that is not pressed.

const OUT: u32 = 0x504;
const OUTSET: u32 = 0x508;
const OUTCLR: u32 = 0x50C;
const IN: u32 = 0x510;
const DIR: u32 = 0x514;
const DIRSET: u32 = 0x518;
const DIRCLR: u32 = 0x51C;
const PIN_CNF: u32 = 0x700;
const PIN_CNF_END: u32 = 0x780;

const INPUT_DISCONNECTED: u32 = 2;

pub struct Gpio {
    levels: u32,
    outputs: u32,
    /// Without bit 0, which is the pin's bit of `outputs`.
    configurations: [u32; 32],
}

impl Gpio {
    pub fn new() -> Self {
        Self { levels: 0, outputs: 0, configurations: [INPUT_DISCONNECTED; 32] }
    }

    pub fn read(&self, offset: u32) -> u32 {
        match offset {
            OUT | OUTSET | OUTCLR => self.levels,
            IN => self.levels | !self.outputs,
            DIR | DIRSET | DIRCLR => self.outputs,
            PIN_CNF..PIN_CNF_END => self.configurations[pin(offset)] | self.outputs >> pin(offset) & 1,
            _ => 0,
        }
    }

    pub fn write(&mut self, offset: u32, value: u32) {
        match offset {
            OUT => self.levels = value,
            OUTSET => self.levels |= value,
            OUTCLR => self.levels &= !value,
            DIR => self.outputs = value,
            DIRSET => self.outputs |= value,
            DIRCLR => self.outputs &= !value,
            PIN_CNF..PIN_CNF_END => {
                let pin = pin(offset);
                self.configurations[pin] = value & !1;
                self.outputs = self.outputs & !(1 << pin) | (value & 1) << pin;
            }
            _ => {}
        }
    }
}

fn pin(offset: u32) -> usize {
    (offset - PIN_CNF) as usize / 4
}
