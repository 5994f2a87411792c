//! One step up the stack, by the call frame information.

use super::dwarf::{Dwarf, Reader, is_kept};
use super::{Context, Memory, Registers};
use gimli::{BaseAddresses, CfaRule, CieOrFde, DebugFrame, FrameDescriptionEntry, RegisterRule, UnwindSection};

pub struct Unwinder {
    section: DebugFrame<Reader>,
    /// In order of address.
    functions: Vec<FrameDescriptionEntry<Reader>>,
    word_bytes: usize,
}

pub struct Caller {
    /// The callee's canonical frame address, which is the caller's stack pointer.
    pub frame: u64,
    pub registers: Registers,
    pub return_address: Option<u64>,
}

impl Unwinder {
    pub(super) fn of(dwarf: &Dwarf) -> Self {
        let (mut section, bases) = (DebugFrame::from(dwarf.call_frames.clone()), BaseAddresses::default());
        section.set_address_size(dwarf.address_bytes);
        let mut entries = section.entries(&bases);
        let functions = std::iter::from_fn(|| entries.next().ok()?).filter_map(|entry| match entry {
            CieOrFde::Fde(function) => function.parse(DebugFrame::cie_from_offset).ok(),
            CieOrFde::Cie(_) => None,
        });
        let mut functions: Vec<_> = functions.filter(|function| is_kept(function.initial_address())).collect();
        functions.sort_by_key(|function| function.initial_address());
        Self { section, functions, word_bytes: dwarf.address_bytes.into() }
    }

    /// None where the ELF does not describe the code.
    pub fn caller(&self, context: &Context, memory: &mut dyn Memory) -> Option<Caller> {
        let address = context.within();
        let before =
            &self.functions[..self.functions.partition_point(|function| function.initial_address() <= address)];
        let (function, mut scratch) = (before.last()?, gimli::UnwindContext::new());
        let row =
            function.unwind_info_for_address(&self.section, &BaseAddresses::default(), &mut scratch, address).ok()?;
        let CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
        let frame = context.registers.get(&register.0)?.checked_add_signed(*offset)?;
        let mut registers = context.registers.clone();
        for (register, rule) in row.registers() {
            let value = match rule {
                RegisterRule::SameValue => continue,
                RegisterRule::Offset(offset) => memory.number(frame.wrapping_add_signed(*offset), self.word_bytes),
                RegisterRule::ValOffset(offset) => frame.checked_add_signed(*offset),
                RegisterRule::Register(other) => context.registers.get(&other.0).copied(),
                _ => None,
            };
            registers.remove(&register.0);
            registers.extend(value.map(|value| (register.0, value)));
        }
        let return_address = registers.get(&function.cie().return_address_register().0).copied();
        Some(Caller { frame, registers, return_address })
    }
}
