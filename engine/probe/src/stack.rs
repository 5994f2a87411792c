//! The call stack of a halted core, through exception frames too.

use crate::Firmware;
use crate::cortex_m::{self, LR, PC, PSP, S0, SP, XPSR};
use crate::debugger::Debugger;
use crate::failure::Fallible;
use crate::memory::PlainMemory;
use crate::symbols::{Context, Memory, Registers};
use benchside_model::StackFrame;
use probe_rs_debug::{DebugInfo, DebugRegisters, exception_handler_for_core};

pub(crate) const MAX_FRAMES: usize = 32;
/// What an exception pushes, in order.
const STACKED: [u16; 8] = [0, 1, 2, 3, 12, LR, PC, XPSR];
/// What a call may change, and so is not known in the caller.
const SCRATCH: [u16; 6] = [0, 1, 2, 3, 12, LR];

const HANDLER_IS_SECURE: u64 = 1;
const ON_PROCESS_STACK: u64 = 1 << 2;
const NO_FPU_STATE: u64 = 1 << 4;
const NO_SECURE_STATE: u64 = 1 << 5;
const ON_SECURE_STACK: u64 = 1 << 6;
const FPU_STATE_BYTES: u64 = 18 * 4;
const SECURE_STATE_BYTES: u64 = 10 * 4;
const PADDED: u64 = 1 << 9;

/// lr is all ones after a reset.
pub(crate) fn is_exception_return(address: u64) -> bool {
    (0xFFFF_FF80..0xFFFF_FFFE).contains(&address)
}

/// The code that an exception interrupted. `registers` are those at the handler's first instruction.
fn before_exception(mut registers: Registers, returns: u64, memory: &mut dyn Memory) -> Option<Context> {
    // With TrustZone the frame may be on the other side's stack, and no frame is better than a wrong one.
    if (returns & ON_SECURE_STACK != 0) != (returns & HANDLER_IS_SECURE != 0) {
        return None;
    }
    let mut bottom = *registers.get(if returns & ON_PROCESS_STACK != 0 { &PSP } else { &SP })?;
    if returns & (NO_SECURE_STATE | ON_SECURE_STACK) == ON_SECURE_STACK {
        bottom += SECURE_STATE_BYTES;
    }
    for (index, register) in (0..).zip(STACKED) {
        registers.insert(register, memory.number(bottom + 4 * index, 4)?);
    }
    let fpu_state = if returns & NO_FPU_STATE == 0 { FPU_STATE_BYTES } else { 0 };
    let padding = if registers[&XPSR] & PADDED != 0 { 4 } else { 0 };
    registers.insert(SP, bottom + 4 * STACKED.len() as u64 + fpu_state + padding);
    Some(Context { pc: registers[&PC] & !1, is_return: false, interrupted: true, registers, frame: None })
}

/// Notes the callee's frame address on the way.
fn caller_of(callee: &mut Context, firmware: &Firmware, memory: &mut dyn Memory) -> Option<Context> {
    let described = firmware.at(callee.within()).and_then(|elf| elf.debug().unwinder.caller(callee, memory));
    let (mut registers, back) = match described {
        Some(mut caller) => {
            callee.frame = Some(caller.frame);
            caller.registers.insert(SP, caller.frame);
            (caller.registers, caller.return_address?)
        }
        // A handler in assembly, or a jump through a bad pointer: nothing has been pushed.
        None if !callee.is_return => (callee.registers.clone(), *callee.registers.get(&LR)?),
        None => return None,
    };
    if is_exception_return(back) {
        return before_exception(registers, back, memory);
    }
    registers.retain(|number, _| !SCRATCH.contains(number) && !(S0..S0 + 16).contains(number));
    let caller = Context { pc: back & !1, is_return: true, interrupted: false, registers, frame: None };
    // Without symbols, lr is still worth showing.
    let is_code =
        firmware.at(caller.within()).is_some() || firmware.at(callee.within()).is_none() && back < 0xF000_0000;
    (back & 1 == 1 && is_code && (caller.pc, caller.registers.get(&SP)) != (callee.pc, callee.registers.get(&SP)))
        .then_some(caller)
}

impl Debugger {
    /// The innermost first.
    pub(crate) fn unwind(&mut self) -> Fallible<Vec<Context>> {
        if !self.layout.is_cortex_m() {
            return self.unwind_by_probe_rs();
        }
        let mut core = self.wire.core()?;
        let read = (0..=PSP).map(|number| Ok((number, cortex_m::register(&mut core, number)?)));
        let mut registers = read.collect::<Fallible<Registers>>()?;
        if cortex_m::has_fault_status(&mut core)? && core.fpu_support().unwrap_or(false) {
            // DWARF and the debug port number these alike too.
            registers
                .extend((S0..S0 + 32).filter_map(|number| Some((number, cortex_m::register(&mut core, number).ok()?))));
        }
        let mut next = Some(Context { pc: registers[&PC], registers, ..Context::default() });
        let (mut memory, mut stack) = (PlainMemory { core, layout: &self.layout }, Vec::new());
        while let Some(mut context) = next.take().filter(|_| stack.len() < MAX_FRAMES) {
            next = caller_of(&mut context, &self.firmware, &mut memory);
            stack.push(context);
        }
        Ok(stack)
    }

    /// It knows Xtensa's register windows and RISC-V's traps.
    fn unwind_by_probe_rs(&mut self) -> Fallible<Vec<Context>> {
        let (pc, mut core) = (self.pc()?, self.wire.core()?);
        let known = |registers: &DebugRegisters| {
            registers.0.iter().filter_map(|known| Some((known.dwarf_id?, known.value?.try_into().ok()?))).collect()
        };
        let (registers, set) = (DebugRegisters::from_core(&mut core), core.instruction_set().ok());
        let top = Context { pc, registers: known(&registers), ..Context::default() };
        let Some(debug) = self.firmware.at(pc).and_then(|elf| DebugInfo::from_raw(&elf.file.bytes).ok()) else {
            return Ok(vec![top]);
        };
        let exceptions = exception_handler_for_core(core.core_type());
        let frames = debug.unwind(&mut core, registers, exceptions.as_ref(), set, MAX_FRAMES)?;
        let contexts = frames.iter().filter(|frame| !frame.is_inlined).filter_map(|frame| {
            let (pc, registers) = (frame.pc.try_into().ok()?, known(&frame.registers));
            Some(Context { pc, registers, frame: frame.canonical_frame_address, ..Context::default() })
        });
        Ok(Some(contexts.collect::<Vec<_>>()).filter(|contexts| !contexts.is_empty()).unwrap_or(vec![top]))
    }

    /// Other cores have no such sure number for it, so there a return is taken at its first sight.
    pub(crate) fn stack_pointer_of(&self, context: &Context) -> Option<u64> {
        context.registers.get(&SP).copied().filter(|_| self.layout.is_cortex_m())
    }

    pub fn backtrace(&mut self) -> Fallible<Vec<StackFrame>> {
        self.need_halted()?;
        let stack = self.unwind()?;
        Ok(self.firmware.frames(&stack))
    }
}
