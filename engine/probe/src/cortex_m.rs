//! A Cortex-M's debug registers. They are driven directly because probe-rs's calls clear the reason for a halt, hide
//! a reset, and step before they run, which would pass over a fault.

use crate::failure::Fallible;
use benchside_model::{Code, Error};
use probe_rs::architecture::arm::FullyQualifiedApAddress;
use probe_rs::architecture::arm::dp::DpAddress;
use probe_rs::{Core, CoreType, MemoryInterface, RegisterId};
use probe_rs_target::{ApAddress, CoreAccessOptions};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

pub const DHCSR: u64 = 0xE000_EDF0;
pub const DFSR: u64 = 0xE000_ED30;
pub const VTOR: u64 = 0xE000_ED08;
const ICSR: u64 = 0xE000_ED04;
const DEMCR: u64 = 0xE000_EDFC;
const FP_CTRL: u64 = 0xE000_2000;

/// The key, and C_DEBUGEN.
pub const RUN: u32 = 0xA05F_0001;
const C_HALT: u32 = 1 << 1;
const C_STEP: u32 = 1 << 2;
const C_MASKINTS: u32 = 1 << 3;
pub const S_HALT: u32 = 1 << 17;
pub const S_LOCKUP: u32 = 1 << 19;
pub const S_RESET_ST: u32 = 1 << 25;

pub const HIT_BREAKPOINT: u32 = 1 << 1;
pub const HIT_WATCHPOINT: u32 = 1 << 2;
pub const CAUGHT_VECTOR: u32 = 1 << 3;

const CATCH_HARD_FAULT: u32 = 1 << 10;
/// MemManage, BusFault and UsageFault. Not VC_NOCPERR: some kernels switch the FPU's state by that fault.
const CATCH_OTHER_FAULTS: u32 = 0b11_1101 << 4;
const CATCH_SECURE_FAULT: u32 = 1 << 11;
const TRCENA: u32 = 1 << 24;

/// The exception numbers from HardFault to SecureFault.
pub const FAULTS: RangeInclusive<u64> = 3..=7;

/// DWARF numbers the first sixteen alike.
pub const SP: u16 = 13;
pub const LR: u16 = 14;
pub const PC: u16 = 15;
pub const XPSR: u16 = 16;
pub const MSP: u16 = 17;
pub const PSP: u16 = 18;
/// CONTROL, FAULTMASK, BASEPRI and PRIMASK, a byte each.
pub const MASKS: u16 = 20;
pub const FPSCR: u16 = 33;
pub const S0: u16 = 64;

const PATIENCE: Duration = Duration::from_millis(500);
/// A step into WFI ends only by a halt.
const STEP_PATIENCE: Duration = Duration::from_millis(20);

pub fn access_port(core: &probe_rs::config::Core) -> Option<FullyQualifiedApAddress> {
    let CoreAccessOptions::Arm(options) = &core.core_access_options else { return None };
    let ApAddress::V1(port) = options.ap else { return None };
    let debug_port = options.targetsel.map_or(DpAddress::Default, DpAddress::Multidrop);
    core.core_type.is_cortex_m().then(|| FullyQualifiedApAddress::v1_with_dp(debug_port, port))
}

pub fn register(core: &mut Core, number: u16) -> Fallible<u64> {
    Ok(core.read_core_reg(RegisterId(number))?)
}

pub fn active_exception(core: &mut Core) -> Fallible<u64> {
    Ok(u64::from(core.read_word_32(ICSR)? & 0x1FF))
}

/// ARMv6-M and ARMv8-M Baseline have only HardFault, and no register that says why.
pub fn has_fault_status(core: &mut Core) -> Fallible<bool> {
    const CPUID: u64 = 0xE000_ED00;
    const MAINLINE: u32 = 0xF;
    Ok(core.read_word_32(CPUID)? >> 16 & 0xF == MAINLINE)
}

fn command(core: &mut Core, bits: u32) -> Fallible<()> {
    core.write_word_32(DHCSR, RUN | bits)?;
    Ok(core.flush()?)
}

fn halts_within(core: &mut Core, patience: Duration) -> Fallible<bool> {
    let deadline = Instant::now() + patience;
    while core.read_word_32(DHCSR)? & S_HALT == 0 {
        if Instant::now() > deadline {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn halt(core: &mut Core) -> Fallible<()> {
    command(core, C_HALT)?;
    let stuck = || Error::new(Code::Failed, "the core does not halt").hint("it may be held in reset or powered down");
    Ok(halts_within(core, PATIENCE)?.then_some(()).ok_or_else(stuck)?)
}

/// One instruction, with interrupts held off. C_MASKINTS may change only while the core is halted.
pub fn step(core: &mut Core) -> Fallible<()> {
    command(core, C_HALT | C_MASKINTS)?;
    command(core, C_STEP | C_MASKINTS)?;
    if !halts_within(core, STEP_PATIENCE)? {
        command(core, C_HALT | C_MASKINTS)?;
    }
    halt(core)
}

pub fn resume(core: &mut Core) -> Fallible<()> {
    command(core, C_HALT)?;
    command(core, 0)
}

/// Turns on what a power cycle turns off.
pub fn arm(core: &mut Core, catches_faults: bool) -> Fallible<()> {
    if core.read_word_32(DHCSR)? & 1 == 0 {
        command(core, 0)?;
    }
    let catches = match has_fault_status(core)? {
        false => CATCH_HARD_FAULT,
        true if core.core_type() == CoreType::Armv8m => CATCH_HARD_FAULT | CATCH_OTHER_FAULTS | CATCH_SECURE_FAULT,
        true => CATCH_HARD_FAULT | CATCH_OTHER_FAULTS,
    };
    let others = core.read_word_32(DEMCR)? & !catches;
    core.write_word_32(DEMCR, others | TRCENA | if catches_faults { catches } else { 0 })?;
    core.write_word_32(FP_CTRL, 0b11)?;
    Ok(core.flush()?)
}
