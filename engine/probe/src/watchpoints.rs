//! Data watchpoints, in a Cortex-M's DWT.

use crate::address::{hex, hex_range};
use crate::debugger::Debugger;
use crate::failure::Fallible;
use benchside_model::{Access, Breakpoint, Code, Error, StackFrame};
use probe_rs::{CoreType, MemoryInterface};
use std::ops::Range;

const DWT_CTRL: u64 = 0xE000_1000;
const DWT_COMP0: u64 = 0xE000_1020;
const COMPARATOR_BYTES: u64 = 16;
const MASK: u64 = 4;
const FUNCTION: u64 = 8;
const MATCHED: u32 = 1 << 24;

#[derive(Clone, PartialEq)]
pub(crate) struct Watchpoint {
    /// None for one of GDB's.
    pub location: Option<String>,
    pub length: Option<u64>,
    /// None while the firmware has no such variable.
    pub range: Option<Range<u64>>,
    pub access: Access,
}

impl Watchpoint {
    pub fn describe(&self) -> Option<Breakpoint> {
        let at = self.range.as_ref().map(|range| StackFrame { address: hex(range.start), ..StackFrame::default() });
        Some(Breakpoint { location: self.location.clone()?, access: Some(self.access), at })
    }
}

/// DWT_MASK and DWT_FUNCTION. ARMv8-M has no mask, and watches at most a word.
fn encode(range: &Range<u64>, access: Access, core: CoreType) -> Fallible<(u32, u32)> {
    let (size, is_v8) = (range.end - range.start, core == CoreType::Armv8m);
    if !size.is_power_of_two() || !range.start.is_multiple_of(size) || size > if is_v8 { 4 } else { 1 << 15 } {
        let message = format!("the chip cannot watch {}: it takes a small, aligned power of two", hex_range(range));
        return Err(Error::invalid(message).hint("watch one member or element").into());
    }
    const HALTS: u32 = 1 << 4;
    let function = match (is_v8, access) {
        (false, Access::Read) => 5,
        (false, Access::Write) => 6,
        (false, Access::Any) => 7,
        (true, Access::Any) => 4,
        (true, Access::Write) => 5,
        (true, Access::Read) => 6,
    };
    Ok(if is_v8 { (0, function | HALTS | size.ilog2() << 10) } else { (size.ilog2(), function) })
}

impl Debugger {
    /// `location` is a variable or an address.
    pub fn add_watchpoint(&mut self, location: &str, length: Option<u64>, access: Access) -> Fallible<()> {
        let (range, location) = (Some(self.data_range(location, length)?), Some(location.trim().to_owned()));
        self.watch(Watchpoint { location, length, range, access })
    }

    pub(crate) fn watch(&mut self, added: Watchpoint) -> Fallible<()> {
        if !self.layout.is_cortex_m() {
            return Err(Error::new(Code::Unsupported, "watchpoints work only on Cortex-M").into());
        }
        let before = self.watchpoints.clone();
        self.watchpoints.retain(|known| known.location.is_none() || known.location != added.location);
        self.watchpoints.push(added);
        let outcome = self.set_watchpoints(true);
        if outcome.is_err() {
            self.watchpoints = before;
            self.set_watchpoints(true)?;
        }
        self.list_breakpoints();
        outcome
    }

    pub(crate) fn relocate_watchpoints(&mut self) {
        for mut watchpoint in std::mem::take(&mut self.watchpoints) {
            if let Some(location) = &watchpoint.location {
                watchpoint.range = self.data_range(location, watchpoint.length).ok();
            }
            if self.watch(watchpoint.clone()).is_err() {
                self.watchpoints.push(Watchpoint { range: None, ..watchpoint });
            }
        }
        self.list_breakpoints();
    }

    pub(crate) fn set_watchpoints(&mut self, are_on: bool) -> Fallible<()> {
        let placed = self.watchpoints.iter().filter(|_| are_on).filter_map(|at| Some((at.range.as_ref()?, at.access)));
        let (placed, mut core) = (placed.collect::<Vec<_>>(), self.wire.core()?);
        let units = (core.read_word_32(DWT_CTRL)? >> 28) as usize;
        if placed.len() > units {
            return Err(Error::new(Code::TooLarge, format!("the chip has {units} watchpoints"))
                .hint("remove one")
                .into());
        }
        for unit in 0..units {
            let comparator = DWT_COMP0 + unit as u64 * COMPARATOR_BYTES;
            core.write_word_32(comparator + FUNCTION, 0)?;
            if let Some((range, access)) = placed.get(unit) {
                let (mask, function) = encode(range, *access, self.layout.core_type)?;
                core.write_32(comparator, &[range.start as u32, mask, function])?;
                if core.read_word_32(comparator + MASK)? != mask {
                    return Err(Error::invalid(format!("{} is more than the chip can watch", hex_range(range))).into());
                }
            }
        }
        Ok(core.flush()?)
    }

    /// The one that has matched since this was last asked.
    pub(crate) fn tripped_watchpoint(&mut self) -> Fallible<Option<Watchpoint>> {
        let mut core = self.wire.core()?;
        for (unit, watchpoint) in (0..).zip(self.watchpoints.iter().filter(|watchpoint| watchpoint.range.is_some())) {
            if core.read_word_32(DWT_COMP0 + unit * COMPARATOR_BYTES + FUNCTION)? & MATCHED != 0 {
                return Ok(Some(watchpoint.clone()));
            }
        }
        Ok(None)
    }
}
