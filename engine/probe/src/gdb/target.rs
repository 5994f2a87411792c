//! GDB's requests, as work for the probe's thread.

use super::description::Description;
use crate::address::little_endian;
use crate::image::{Image, Part};
use crate::watchpoints::Watchpoint;
use crate::{Debugger, Fallible, Plan, Probe, Rules, Stride};
use benchside_model::{Access, CoreState, Error, HaltReason, Result};
use gdbstub::arch::{Arch, Registers};
use gdbstub::common::Signal;
use gdbstub::stub::SingleThreadStopReason;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::singlethread as base;
use gdbstub::target::ext::breakpoints::{self, WatchKind};
use gdbstub::target::ext::{flash, memory_map, monitor_cmd, target_description_xml_override as xml};
use gdbstub::target::{Target, TargetError, TargetResult};
use std::sync::Arc;

pub struct Chip {
    pub probe: Probe,
    description: Arc<Description>,
    /// What `load` has sent so far.
    loading: Image,
}

/// Any core with 32-bit addresses. Its registers are described when GDB connects.
pub enum Described {}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Words(Vec<u8>);

impl Arch for Described {
    type Usize = u32;
    type Registers = Words;
    type BreakpointKind = usize;
    type RegId = ();
}

impl Registers for Words {
    type ProgramCounter = u32;

    /// gdbstub asks this only for extensions that are not offered here.
    fn pc(&self) -> u32 {
        0
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.0.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.0 = bytes.into();
        Ok(())
    }
}

impl Chip {
    pub fn attach(probe: &Probe) -> Result<Self> {
        let description = probe.with(|debugger| debugger.halt().and_then(|()| debugger.describe_for_gdb()))?.into();
        Ok(Self { probe: probe.clone(), description, loading: Image::default() })
    }

    pub fn detach(&self) -> Result<()> {
        self.probe.with(|debugger| {
            debugger.watchpoints.retain(|watchpoint| watchpoint.location.is_some());
            debugger.breakpoints.of_gdb.clear();
            debugger.arm().and_then(|()| debugger.run())
        })
    }

    pub fn stop_reason(&self) -> Result<SingleThreadStopReason<u32>> {
        self.probe.with(|debugger| {
            let is_locked_up = debugger.info.state == CoreState::LockedUp;
            debugger.halt()?;
            let tripped = if debugger.info.reason == Some(HaltReason::Watchpoint) {
                debugger.tripped_watchpoint()?
            } else {
                None
            };
            Ok(match (debugger.info.reason, tripped) {
                (_, Some(Watchpoint { location: None, range: Some(range), access, .. })) => {
                    let kind = [WatchKind::Write, WatchKind::Read, WatchKind::ReadWrite][access as usize];
                    SingleThreadStopReason::Watch { tid: (), kind, addr: range.start as u32 }
                }
                (Some(HaltReason::Exit), _) => {
                    SingleThreadStopReason::Exited(debugger.info.exit_code.unwrap_or(0) as u8)
                }
                (reason, _) if reason == Some(HaltReason::Fault) || is_locked_up => {
                    SingleThreadStopReason::Signal(Signal::SIGSEGV)
                }
                (Some(HaltReason::Request), _) => SingleThreadStopReason::Signal(Signal::SIGINT),
                _ => SingleThreadStopReason::Signal(Signal::SIGTRAP),
            })
        })
    }

    /// A failure is GDB's to report, and does not end the connection.
    fn attempt<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Debugger) -> Fallible<T> + Send + 'static,
    ) -> TargetResult<T, Self> {
        self.probe.with(work).map_err(|_| TargetError::NonFatal)
    }

    fn set_breakpoint(&self, address: u32, is_set: bool) -> TargetResult<bool, Self> {
        self.attempt(move |debugger| {
            debugger.change_breakpoints(|breakpoints| {
                breakpoints.of_gdb.retain(|known| *known != u64::from(address));
                breakpoints.of_gdb.extend(is_set.then_some(u64::from(address)));
            })?;
            Ok(true)
        })
    }
}

fn copy_part(text: &str, offset: u64, length: usize, buffer: &mut [u8]) -> usize {
    let rest = text.as_bytes().get(offset as usize..).unwrap_or_default();
    let count = rest.len().min(length).min(buffer.len());
    buffer[..count].copy_from_slice(&rest[..count]);
    count
}

macro_rules! offers {
    ($($method:ident: $operations:ty),*) => {$(
        fn $method(&mut self) -> Option<$operations> {
            Some(self)
        }
    )*};
}

impl Target for Chip {
    type Arch = Described;
    type Error = Error;

    fn base_ops(&mut self) -> BaseOps<'_, Described, Error> {
        BaseOps::SingleThread(self)
    }

    offers!(
        support_breakpoints: breakpoints::BreakpointsOps<'_, Self>,
        support_flash_operations: flash::FlashOps<'_, Self>,
        support_memory_map: memory_map::MemoryMapOps<'_, Self>,
        support_monitor_cmd: monitor_cmd::MonitorCmdOps<'_, Self>,
        support_target_description_xml_override: xml::TargetDescriptionXmlOverrideOps<'_, Self>
    );
}

impl base::SingleThreadBase for Chip {
    fn read_registers(&mut self, words: &mut Words) -> TargetResult<(), Self> {
        let description = self.description.clone();
        let read = move |debugger: &mut Debugger| {
            // Someone else may have let it run, and GDB believes it halted.
            debugger.halt()?;
            description
                .registers
                .iter()
                .map(|register| Ok((debugger.register_value(register)? as u32).to_le_bytes()))
                .collect()
        };
        self.attempt::<Vec<_>>(read).map(|values| words.0 = values.concat())
    }

    fn write_registers(&mut self, words: &Words) -> TargetResult<(), Self> {
        let (description, words) = (self.description.clone(), words.clone());
        self.attempt(move |debugger| {
            // Only those that differ from before any is written: sp is also msp or psp.
            let mut changed = Vec::new();
            for (register, value) in description.registers.iter().zip(words.0.chunks(4).map(little_endian)) {
                changed.extend((debugger.register_value(register)? != value).then_some((register, value)));
            }
            changed.into_iter().try_for_each(|(register, value)| debugger.set_register(register, value))
        })
    }

    fn read_addrs(&mut self, address: u32, bytes: &mut [u8]) -> TargetResult<usize, Self> {
        let length = bytes.len();
        bytes.copy_from_slice(&self.attempt(move |debugger| debugger.read_memory(address.into(), length))?);
        Ok(length)
    }

    fn write_addrs(&mut self, address: u32, bytes: &[u8]) -> TargetResult<(), Self> {
        let bytes = bytes.to_vec();
        self.attempt(move |debugger| debugger.write_memory(address.into(), &bytes))
    }

    offers!(support_resume: base::SingleThreadResumeOps<'_, Self>);
}

impl base::SingleThreadResume for Chip {
    fn resume(&mut self, _: Option<Signal>) -> Result<()> {
        self.probe.with(Debugger::run)
    }

    offers!(support_single_step: base::SingleThreadSingleStepOps<'_, Self>);
}

impl base::SingleThreadSingleStep for Chip {
    fn step(&mut self, _: Option<Signal>) -> Result<()> {
        self.probe.with(|debugger| debugger.halt().and_then(|()| debugger.step(Stride::Instruction)))
    }
}

impl breakpoints::Breakpoints for Chip {
    offers!(
        support_sw_breakpoint: breakpoints::SwBreakpointOps<'_, Self>,
        support_hw_breakpoint: breakpoints::HwBreakpointOps<'_, Self>,
        support_hw_watchpoint: breakpoints::HwWatchpointOps<'_, Self>
    );
}

impl breakpoints::SwBreakpoint for Chip {
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(address, true)
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(address, false)
    }
}

impl breakpoints::HwBreakpoint for Chip {
    fn add_hw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(address, true)
    }

    fn remove_hw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(address, false)
    }
}

fn watchpoint(address: u32, length: u32, kind: WatchKind) -> Watchpoint {
    let access = match kind {
        WatchKind::Write => Access::Write,
        WatchKind::Read => Access::Read,
        WatchKind::ReadWrite => Access::Any,
    };
    Watchpoint {
        location: None,
        length: None,
        range: Some(address.into()..u64::from(address) + u64::from(length)),
        access,
    }
}

impl breakpoints::HwWatchpoint for Chip {
    fn add_hw_watchpoint(&mut self, address: u32, length: u32, kind: WatchKind) -> TargetResult<bool, Self> {
        self.attempt(move |debugger| debugger.watch(watchpoint(address, length, kind)).map(|()| true))
    }

    fn remove_hw_watchpoint(&mut self, address: u32, length: u32, kind: WatchKind) -> TargetResult<bool, Self> {
        self.attempt(move |debugger| {
            debugger.watchpoints.retain(|known| *known != watchpoint(address, length, kind));
            debugger.set_watchpoints(true).map(|()| true)
        })
    }
}

impl flash::Flash for Chip {
    /// The plan erases what it must, once it has the whole image.
    fn flash_erase(&mut self, _: u32, _: u32) -> TargetResult<(), Self> {
        Ok(())
    }

    fn flash_write(&mut self, address: u32, bytes: &[u8]) -> TargetResult<(), Self> {
        self.loading.add(address.into(), bytes).map_err(|_| TargetError::NonFatal)
    }

    fn flash_done(&mut self) -> TargetResult<(), Self> {
        let part = Part {
            name: "GDB's load".into(),
            image: std::mem::take(&mut self.loading),
            elf: None,
            is_raw: false,
            assumes_base: false,
        };
        self.attempt(|debugger| {
            let rules = Rules { protected: debugger.protected.clone(), ..Rules::default() };
            debugger.flash(&Plan::write(vec![part], &debugger.layout, &rules)?, false, &|_| Ok(())).map(drop)
        })
    }
}

impl memory_map::MemoryMap for Chip {
    fn memory_map_xml(&self, offset: u64, length: usize, buffer: &mut [u8]) -> TargetResult<usize, Self> {
        Ok(copy_part(&self.description.memory_xml, offset, length, buffer))
    }
}

impl xml::TargetDescriptionXmlOverride for Chip {
    fn target_description_xml(
        &self,
        _: &[u8],
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        Ok(copy_part(&self.description.target_xml, offset, length, buffer))
    }
}

impl monitor_cmd::MonitorCmd for Chip {
    fn handle_monitor_cmd(&mut self, command: &[u8], mut out: monitor_cmd::ConsoleOutput<'_>) -> Result<()> {
        let outcome = match command.trim_ascii() {
            b"reset" | b"reset halt" | b"reset init" => self.probe.with(|debugger| debugger.reset(true)),
            b"halt" => self.probe.with(Debugger::halt),
            _ => Err(Error::invalid("the monitor commands are `reset`, which leaves the core halted, and `halt`")),
        };
        outcome.unwrap_or_else(|error| gdbstub::outputln!(out, "{error}"));
        Ok(())
    }
}
