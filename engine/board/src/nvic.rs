//! The interrupt controller and the system control block: which exception comes next.

pub const RESET: u32 = 1;
const NMI: u32 = 2;
pub const HARD_FAULT: u32 = 3;
pub const SV_CALL: u32 = 11;
const PEND_SV: u32 = 14;
const FIRST_INTERRUPT: u32 = 16;

const ISER: u32 = 0x100;
const ICER: u32 = 0x180;
const ISPR: u32 = 0x200;
const ICPR: u32 = 0x280;
const IPR0: u32 = 0x400;
const IPR7: u32 = 0x41C;
const CPUID: u32 = 0xD00;
const ICSR: u32 = 0xD04;
const AIRCR: u32 = 0xD0C;
const SCR: u32 = 0xD10;
const CCR: u32 = 0xD14;
const SHPR2: u32 = 0xD1C;
const SHPR3: u32 = 0xD20;

const NMIPENDSET: u32 = 1 << 31;
const PENDSVSET: u32 = 1 << 28;
const PENDSVCLR: u32 = 1 << 27;
const SYSRESETREQ: u32 = 1 << 2;
const SLEEPONEXIT: u32 = 1 << 1;

/// Only the top two bits of each priority byte exist.
const PRIORITY_BITS: u32 = 0xC0C0_C0C0;
const THREAD_PRIORITY: i32 = 256;

/// Sets of exceptions have one bit for each exception number.
#[derive(Default)]
pub struct Nvic {
    /// The exception being handled, or 0 in thread mode.
    pub current: u32,
    pub reset_requested: bool,
    /// A debugger's C_MASKINTS.
    pub held_by_debugger: bool,
    enabled_interrupts: u32,
    lines: u32,
    pending: u64,
    active: u64,
    /// A byte for each exception number, packed as the registers are.
    priorities: [u32; 12],
    sleep_control: u32,
}

impl Nvic {
    /// The pending exception that outranks what is running, if one does.
    pub fn preempting(&self, masked: bool) -> Option<u32> {
        if self.pending == 0 {
            return None;
        }
        self.most_urgent().filter(|&exception| self.would_preempt(exception, masked))
    }

    pub fn would_preempt(&self, exception: u32, masked: bool) -> bool {
        let floor = if masked { 0 } else { THREAD_PRIORITY };
        self.priority(exception) < members(self.active).map(|active| self.priority(active)).fold(floor, i32::min)
    }

    pub fn pend(&mut self, exception: u32) {
        self.pending |= 1 << exception;
    }

    pub fn activate(&mut self, exception: u32) {
        self.pending &= !(1 << exception);
        self.active |= 1 << exception;
        self.current = exception;
    }

    pub fn deactivate(&mut self) {
        self.active &= !(1 << self.current);
        self.set_lines(self.lines);
    }

    /// An interrupt pends when its line rises, and again if the line is still high once it has been handled.
    pub fn set_lines(&mut self, lines: u32) {
        self.pending |= interrupts(lines) & !(self.active & interrupts(self.lines));
        self.lines = lines;
    }

    pub fn sleeps_on_exit(&self) -> bool {
        self.sleep_control & SLEEPONEXIT != 0
    }

    pub fn read(&self, offset: u32) -> u32 {
        match offset {
            ISER | ICER => self.enabled_interrupts,
            ISPR | ICPR => (self.pending >> FIRST_INTERRUPT) as u32,
            CPUID => 0x410C_C200,
            ICSR => {
                let if_pending = |exception: u32, bit| if self.pending & 1 << exception != 0 { bit } else { 0 };
                if_pending(NMI, NMIPENDSET)
                    | if_pending(PEND_SV, PENDSVSET)
                    | u32::from(self.pending >> FIRST_INTERRUPT != 0) << 22
                    | self.most_urgent().unwrap_or(0) << 12
                    | self.current
            }
            AIRCR => 0xFA05_0000,
            SCR => self.sleep_control,
            // Frames are 8-byte aligned and unaligned accesses fault; neither can be changed.
            CCR => 0x208,
            _ => priority_word(offset).map_or(0, |word| self.priorities[word]),
        }
    }

    pub fn write(&mut self, offset: u32, value: u32) {
        match offset {
            ISER => self.enabled_interrupts |= value,
            ICER => self.enabled_interrupts &= !value,
            ISPR => self.pending |= interrupts(value),
            ICPR => {
                self.pending &= !interrupts(value);
                self.set_lines(self.lines);
            }
            ICSR => {
                if value & NMIPENDSET != 0 {
                    self.pend(NMI);
                }
                if value & PENDSVSET != 0 {
                    self.pend(PEND_SV);
                } else if value & PENDSVCLR != 0 {
                    self.pending &= !(1 << PEND_SV);
                }
            }
            AIRCR => self.reset_requested |= value >> 16 == 0x05FA && value & SYSRESETREQ != 0,
            SCR => self.sleep_control = value & 0x16,
            _ => {
                if let Some(word) = priority_word(offset) {
                    self.priorities[word] = value & PRIORITY_BITS;
                }
            }
        }
    }

    fn most_urgent(&self) -> Option<u32> {
        let maskable = if self.held_by_debugger { 0 } else { interrupts(self.enabled_interrupts) | 1 << PEND_SV };
        members(self.pending & (maskable | 1 << NMI | 1 << SV_CALL)).min_by_key(|&exception| self.priority(exception))
    }

    fn priority(&self, exception: u32) -> i32 {
        match exception {
            NMI => -2,
            HARD_FAULT => -1,
            _ => self.priorities[exception as usize / 4].to_le_bytes()[exception as usize % 4].into(),
        }
    }
}

fn priority_word(offset: u32) -> Option<usize> {
    match offset {
        SHPR2 => Some(2),
        SHPR3 => Some(3),
        IPR0..=IPR7 => Some(((FIRST_INTERRUPT + offset - IPR0) / 4) as usize),
        _ => None,
    }
}

fn interrupts(lines: u32) -> u64 {
    u64::from(lines) << FIRST_INTERRUPT
}

fn members(mut set: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros())?;
        set &= set - 1;
        Some(lowest)
    })
}
