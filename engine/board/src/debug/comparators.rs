//! The four breakpoint and two watchpoint comparators.

use crate::bus::Width;

const DWT_CTRL: u32 = 0xE000_1000;
const DWT_COMP0: u32 = 0xE000_1020;
const DWT_FUNCTION1: u32 = 0xE000_1038;
const BP_CTRL: u32 = 0xE000_2000;
const BP_COMP0: u32 = 0xE000_2008;
const BP_COMP3: u32 = 0xE000_2014;

const BREAKPOINTS: usize = 4;
const WATCHPOINTS: usize = 2;

const ENABLE: u32 = 1;
const KEY: u32 = 2;
/// Breakpoints reach the code region only.
const BREAKPOINT_ADDRESS: u32 = 0x1FFF_FFFC;
const LOWER_HALFWORD: u32 = 1 << 30;
const UPPER_HALFWORD: u32 = 1 << 31;
const ANY_ACCESS: u32 = 7;

/// Numbered as in DWT_FUNCTION.
#[derive(Clone, Copy)]
pub enum Access {
    Read = 5,
    Write = 6,
}

#[derive(Clone, Copy, Default)]
struct Watchpoint {
    address: u32,
    ignored_bits: u32,
    function: u32,
    matched: bool,
}

#[derive(Default)]
pub struct Comparators {
    /// DEMCR's DWTENA.
    pub watching: bool,
    /// A watchpoint matched, and the core has yet to halt for it.
    pub tripped: bool,
    breaking: bool,
    breakpoints: [u32; BREAKPOINTS],
    watchpoints: [Watchpoint; WATCHPOINTS],
}

impl Comparators {
    pub fn breaks_at(&self, address: u32) -> bool {
        let halfword = if address & 2 == 0 { LOWER_HALFWORD } else { UPPER_HALFWORD };
        let wanted = halfword | ENABLE;
        let matches =
            |comparator: &u32| comparator & wanted == wanted && comparator & BREAKPOINT_ADDRESS == address & !3;
        self.breaking && self.breakpoints.iter().any(matches)
    }

    pub fn observe(&mut self, address: u32, width: Width, access: Access) {
        if !self.watching {
            return;
        }
        for watchpoint in &mut self.watchpoints {
            let compared = (u32::MAX << watchpoint.ignored_bits) & !(width.bytes() - 1);
            if [access as u32, ANY_ACCESS].contains(&watchpoint.function)
                && (address ^ watchpoint.address) & compared == 0
            {
                watchpoint.matched = true;
                self.tripped = true;
            }
        }
    }

    /// `None` if the address is not a comparator's.
    pub fn read(&mut self, address: u32) -> Option<u32> {
        Some(match address {
            DWT_CTRL => (WATCHPOINTS as u32) << 28,
            DWT_COMP0..=DWT_FUNCTION1 => {
                let watchpoint = self.watchpoint(address);
                match address & 0xF {
                    0 => watchpoint.address,
                    4 => watchpoint.ignored_bits,
                    8 => watchpoint.function | u32::from(std::mem::take(&mut watchpoint.matched)) << 24,
                    _ => 0,
                }
            }
            BP_CTRL => (BREAKPOINTS as u32) << 4 | u32::from(self.breaking),
            BP_COMP0..=BP_COMP3 => *self.breakpoint(address),
            _ => return None,
        })
    }

    pub fn write(&mut self, address: u32, value: u32) {
        match address {
            DWT_COMP0..=DWT_FUNCTION1 => {
                let watchpoint = self.watchpoint(address);
                match address & 0xF {
                    0 => watchpoint.address = value,
                    4 => watchpoint.ignored_bits = value & 0x1F,
                    8 => watchpoint.function = value & 0xF,
                    _ => {}
                }
            }
            BP_CTRL if value & KEY != 0 => self.breaking = value & ENABLE != 0,
            BP_COMP0..=BP_COMP3 => {
                *self.breakpoint(address) = value & (UPPER_HALFWORD | LOWER_HALFWORD | BREAKPOINT_ADDRESS | ENABLE);
            }
            _ => {}
        }
    }

    fn watchpoint(&mut self, address: u32) -> &mut Watchpoint {
        &mut self.watchpoints[(address - DWT_COMP0) as usize / 16]
    }

    fn breakpoint(&mut self, address: u32) -> &mut u32 {
        &mut self.breakpoints[(address - BP_COMP0) as usize / 4]
    }
}
