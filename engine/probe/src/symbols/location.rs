//! Where a variable's bytes are at one moment: in memory, in registers, or nowhere.

use super::Debug;
use super::dwarf::{Die, Reader};
use crate::address::little_endian;
use crate::failure::Fallible;
use gimli::{AttributeValue, EvaluationResult, Expression, Location, Reader as _, Value};
use std::collections::BTreeMap;

/// A damaged expression may loop.
const MAX_OPERATIONS: u32 = 1000;

/// Those that are known, by their DWARF numbers.
pub type Registers = BTreeMap<u16, u64>;

pub trait Memory {
    fn fill(&mut self, address: u64, bytes: &mut [u8]) -> Fallible<()>;

    fn number(&mut self, address: u64, size: usize) -> Option<u64> {
        let bytes = &mut [0; 8][..size.min(8)];
        self.fill(address, bytes).ok().map(|()| little_endian(bytes))
    }
}

/// One stack frame's view of the core.
#[derive(Debug, Clone, Default)]
pub struct Context {
    pub pc: u64,
    /// `pc` is where a call will return to, which may be in the next line or function.
    pub is_return: bool,
    /// An exception was taken here.
    pub interrupted: bool,
    pub registers: Registers,
    /// The canonical frame address.
    pub frame: Option<u64>,
}

impl Context {
    /// An address inside the instruction that is being run.
    pub fn within(&self) -> u64 {
        self.pc.saturating_sub(self.is_return.into())
    }
}

#[derive(Debug, Clone)]
pub enum Storage {
    Memory(u64),
    Bytes(Vec<u8>),
    OptimisedOut,
}

impl Debug {
    pub(super) fn storage(
        &self,
        variable: Die,
        function: Option<Die>,
        context: &Context,
        memory: &mut dyn Memory,
    ) -> Storage {
        let constant = || self.dwarf.number(variable, gimli::DW_AT_const_value);
        let located = self.expression(variable, gimli::DW_AT_location, context);
        let located = located.and_then(|(unit, expression)| self.evaluate(unit, expression, function, context, memory));
        located.or_else(|| Some(Storage::Bytes(constant()?.to_le_bytes().into()))).unwrap_or(Storage::OptimisedOut)
    }

    fn expression(&self, die: Die, name: gimli::DwAt, context: &Context) -> Option<(usize, Expression<Reader>)> {
        let (unit, value) = self.dwarf.attribute(die, name)?;
        if let AttributeValue::Exprloc(expression) = value {
            return Some((unit, expression));
        }
        let mut list = self.dwarf.unit(unit).attr_locations(value).ok()??;
        let mut entries = std::iter::from_fn(|| list.next().ok()?);
        entries.find(|entry| (entry.range.begin..entry.range.end).contains(&context.within())).map(|at| (unit, at.data))
    }

    fn evaluate(
        &self,
        unit: usize,
        expression: Expression<Reader>,
        function: Option<Die>,
        context: &Context,
        memory: &mut dyn Memory,
    ) -> Option<Storage> {
        let register = |register: gimli::Register| context.registers.get(&register.0).copied();
        let mut evaluation = expression.evaluation(self.dwarf.unit(unit).encoding());
        evaluation.set_max_iterations(MAX_OPERATIONS);
        let mut step = evaluation.evaluate();
        loop {
            step = match step.ok()? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address)
                }
                EvaluationResult::RequiresIndexedAddress { index, .. } => {
                    evaluation.resume_with_indexed_address(self.dwarf.unit(unit).address(index).ok()?)
                }
                EvaluationResult::RequiresRegister { register: number, base_type } if base_type.0 == 0 => {
                    evaluation.resume_with_register(Value::Generic(register(number)?))
                }
                EvaluationResult::RequiresMemory { address, size, base_type, .. } if base_type.0 == 0 => {
                    evaluation.resume_with_memory(Value::Generic(memory.number(address, size.into())?))
                }
                EvaluationResult::RequiresCallFrameCfa => evaluation.resume_with_call_frame_cfa(context.frame?),
                EvaluationResult::RequiresFrameBase => {
                    let (unit, base) = self.expression(function?, gimli::DW_AT_frame_base, context)?;
                    evaluation.resume_with_frame_base(match self.evaluate(unit, base, None, context, memory)? {
                        Storage::Memory(address) => address,
                        Storage::Bytes(bytes) => little_endian(&bytes),
                        Storage::OptimisedOut => return None,
                    })
                }
                _ => return None,
            };
        }
        let (pieces, mut bytes) = (evaluation.result(), Vec::new());
        for piece in &pieces {
            let size = piece.size_in_bits.map(|bits| (bits / 8).min(4096) as usize);
            let mut part = match &piece.location {
                _ if piece.size_in_bits.is_some_and(|bits| bits % 8 != 0) => return None,
                Location::Address { address } if size.is_none() => return Some(Storage::Memory(*address)),
                Location::Address { address } => {
                    let mut part = vec![0; size?];
                    memory.fill(*address, &mut part).ok().map(|()| part)?
                }
                Location::Register { register: number } => register(*number)?.to_le_bytes().into(),
                Location::Value { value } => value.to_u64(u64::MAX).ok()?.to_le_bytes().into(),
                Location::Bytes { value } => value.to_slice().ok()?.into(),
                _ => return None,
            };
            part.resize(size.unwrap_or(part.len()), 0);
            bytes.extend(part);
        }
        (!bytes.is_empty()).then_some(Storage::Bytes(bytes))
    }
}
