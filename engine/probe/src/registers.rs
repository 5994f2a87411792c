//! The core's own registers, by the names that engineers use.

use crate::address::hex;
use crate::cortex_m::{self, FPSCR, LR, MASKS, MSP, PC, PSP, S0, SP, XPSR};
use crate::debugger::Debugger;
use crate::failure::Fallible;
use benchside_model::{Code, Error, HaltReason};
use probe_rs::RegisterId;

#[derive(Debug, Clone)]
pub(crate) struct Register {
    pub name: String,
    pub id: u16,
    /// The lowest bit of its byte, where several share a word.
    byte: Option<u32>,
    pub is_floating: bool,
}

impl Register {
    pub fn is_whole(&self) -> bool {
        self.byte.is_none()
    }
}

impl Debugger {
    pub(crate) fn core_registers(&mut self) -> Fallible<Vec<Register>> {
        let register = |name: &str, id| Register { name: name.to_lowercase(), id, byte: None, is_floating: false };
        let mut core = self.wire.core()?;
        if !self.layout.is_cortex_m() {
            return Ok(core.registers().core_registers().map(|known| register(known.name(), known.id().0)).collect());
        }
        let mut all: Vec<_> = (0..SP).map(|id| register(&format!("r{id}"), id)).collect();
        let special = [("sp", SP), ("lr", LR), ("pc", PC), ("xpsr", XPSR), ("msp", MSP), ("psp", PSP)];
        all.extend(special.map(|(name, id)| register(name, id)));
        let is_mainline = cortex_m::has_fault_status(&mut core)?;
        let masks =
            [("primask", 0, true), ("basepri", 8, is_mainline), ("faultmask", 16, is_mainline), ("control", 24, true)];
        let masks = masks.into_iter().filter(|(_, _, exists)| *exists);
        all.extend(masks.map(|(name, bit, _)| Register { byte: Some(bit), ..register(name, MASKS) }));
        if is_mainline && core.fpu_support().unwrap_or(false) {
            let floating =
                (0..32).map(|index| register(&format!("s{index}"), S0 + index)).chain([register("fpscr", FPSCR)]);
            all.extend(floating.map(|register| Register { is_floating: true, ..register }));
        }
        Ok(all)
    }

    fn core_register(&mut self, name: &str) -> Fallible<Register> {
        let name = name.trim().trim_start_matches('$').to_lowercase();
        let name = match name.as_str() {
            "r13" if self.layout.is_cortex_m() => "sp",
            "r14" if self.layout.is_cortex_m() => "lr",
            "r15" if self.layout.is_cortex_m() => "pc",
            name => name,
        };
        let all = self.core_registers()?;
        let core = self.wire.core()?;
        let by_role = [("pc", core.program_counter()), ("sp", core.stack_pointer()), ("ra", core.return_address())];
        let by_role = by_role.iter().find(|(role, _)| *role == name).map(|(_, register)| register.id().0);
        let hint = match self.svd {
            Some(_) => "`core` lists the core's registers, and `peripherals` the peripherals",
            None => "`core` lists the core's registers; for peripherals, give probe_connect an `svd`",
        };
        let found = all.into_iter().find(|register| register.name == name || Some(register.id) == by_role);
        Ok(found.ok_or_else(|| Error::new(Code::NotFound, format!("there is no register {name}")).hint(hint))?)
    }

    pub(crate) fn register_value(&mut self, register: &Register) -> Fallible<u64> {
        let value = cortex_m::register(&mut self.wire.core()?, register.id)?;
        Ok(register.byte.map_or(value, |bit| value >> bit & 0xFF))
    }

    pub(crate) fn set_register(&mut self, register: &Register, value: u64) -> Fallible<()> {
        let mut core = self.wire.core()?;
        let value = match register.byte {
            Some(bit) if value <= 0xFF => cortex_m::register(&mut core, register.id)? & !(0xFF << bit) | value << bit,
            None if core.is_64_bit() || value <= u32::MAX.into() => value,
            _ => return Err(Error::invalid(format!("{} does not fit in {}", hex(value), register.name)).into()),
        };
        match core.is_64_bit() {
            true => core.write_core_reg(RegisterId(register.id), value)?,
            false => core.write_core_reg(RegisterId(register.id), value as u32)?,
        }
        drop(core);
        self.stay_halted(self.info.reason.unwrap_or(HaltReason::Request))
    }

    /// A running core is halted for a moment.
    pub fn read_registers(&mut self) -> Fallible<Vec<(String, String)>> {
        let all = self.core_registers()?.into_iter().filter(|register| !register.is_floating);
        self.briefly_halted(|debugger| {
            all.map(|at| Ok((at.name.clone(), hex(debugger.register_value(&at)?)))).collect()
        })
    }

    pub fn read_register(&mut self, name: &str) -> Fallible<u64> {
        let register = self.core_register(name)?;
        self.briefly_halted(|debugger| debugger.register_value(&register))
    }

    pub fn write_register(&mut self, name: &str, value: u64) -> Fallible<()> {
        let register = self.core_register(name)?;
        self.need_halted()?;
        self.set_register(&register, value)
    }
}
