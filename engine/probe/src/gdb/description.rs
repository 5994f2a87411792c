//! The chip's registers and memory as GDB is told of them.

use crate::debugger::Debugger;
use crate::failure::Fallible;
use crate::registers::Register;
use benchside_model::{Code, Error};
use probe_rs::Architecture;
use std::fmt::Write;

const ADDRESSES: u64 = 1 << 32;
const RISCV_PC: usize = 32;

pub struct Description {
    /// Each takes four bytes, in this order.
    pub registers: Vec<Register>,
    pub target_xml: String,
    pub memory_xml: String,
}

fn feature(name: &str, registers: impl IntoIterator<Item = String>) -> String {
    let register = |name: String| {
        let (bits, kind) = match name.as_str() {
            "pc" => (32, "code_ptr"),
            "sp" | "msp" | "psp" => (32, "data_ptr"),
            _ if name.starts_with('d') => (64, "ieee_double"),
            _ => (32, "uint32"),
        };
        format!(r#"<reg name="{name}" bitsize="{bits}" type="{kind}"/>"#)
    };
    format!(
        r#"<feature name="org.gnu.gdb.{name}">{}</feature>"#,
        registers.into_iter().map(register).collect::<String>()
    )
}

impl Debugger {
    pub(super) fn describe_for_gdb(&mut self) -> Fallible<Description> {
        let mut registers = self.core_registers()?;
        let (architecture, features) = match self.layout.architecture() {
            _ if self.layout.is_cortex_m() => {
                let names =
                    || registers.iter().filter(|register| !register.is_floating).map(|register| register.name.clone());
                // GDB takes the FPU's registers in pairs.
                let doubles = (0..16).map(|index| format!("d{index}")).chain(["fpscr".into()]);
                let floating =
                    registers.iter().any(|register| register.is_floating).then(|| feature("arm.vfp", doubles));
                let system = feature("arm.m-system", names().skip(17));
                ("arm", feature("arm.m-profile", names().take(17)) + &system + &floating.unwrap_or_default())
            }
            Architecture::Riscv if !self.wire.core()?.is_64_bit() => {
                // x0 to x31 have ids from 0x1000, and pc has a lower one.
                let pc = self.wire.core()?.program_counter().id().0;
                registers.retain(|register| register.id == pc || (0x1000..0x1020).contains(&register.id));
                registers.sort_by_key(|register| (register.id == pc, register.id));
                (
                    "riscv:rv32",
                    feature("riscv.cpu", (0..RISCV_PC).map(|index| format!("x{index}")).chain(["pc".into()])),
                )
            }
            _ => {
                return Err(
                    Error::new(Code::Unsupported, "the GDB server knows Cortex-M and 32-bit RISC-V cores").into()
                );
            }
        };
        let target_xml =
            format!(r#"<?xml version="1.0"?><target><architecture>{architecture}</architecture>{features}</target>"#);
        Ok(Description { registers, target_xml, memory_xml: self.memory_map() })
    }

    /// All that is not flash is called RAM, or GDB would refuse to read peripherals.
    fn memory_map(&self) -> String {
        let (mut map, mut next) = (String::from(r#"<?xml version="1.0"?><memory-map>"#), 0);
        let flash = self.layout.flash().into_iter().filter(|range| range.end <= ADDRESSES && !self.layout.is_espressif);
        for range in flash.chain(std::iter::once(ADDRESSES..ADDRESSES)) {
            if next < range.start {
                _ = write!(map, r#"<memory type="ram" start="{next:#x}" length="{:#x}"/>"#, range.start - next);
            }
            if !range.is_empty() {
                // With blocks of one byte, GDB erases only what it writes, and the flash plan keeps the rest.
                let block = r#"<property name="blocksize">0x1</property>"#;
                _ = write!(
                    map,
                    r#"<memory type="flash" start="{:#x}" length="{:#x}">{block}</memory>"#,
                    range.start,
                    range.end - range.start
                );
            }
            next = range.end;
        }
        map + "</memory-map>"
    }
}
