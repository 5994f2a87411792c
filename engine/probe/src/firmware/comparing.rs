//! Comparing ELF files with what is in flash.

use crate::Elf;
use crate::debugger::Debugger;
use crate::failure::Fallible;
use crate::image::Image;
use benchside_model::{Agreement, ElfInfo};
use probe_rs::MemoryInterface;
use std::sync::Arc;

const SAMPLES: usize = 8;
const SAMPLE_BYTES: usize = 32;
const CHUNK_BYTES: usize = 4096;

impl Debugger {
    pub fn use_elves(&mut self, elves: Vec<Arc<Elf>>) -> Fallible<()> {
        self.use_elves_after(elves, &Image::default(), |_| true)
    }

    /// `written` has just been verified, and is not read again. An ELF that differs stays only if it `is_wanted`.
    pub(crate) fn use_elves_after(
        &mut self,
        elves: Vec<Arc<Elf>>,
        written: &Image,
        is_wanted: impl Fn(&Arc<Elf>) -> bool,
    ) -> Fallible<()> {
        let mut compared = Vec::<(Arc<Elf>, _)>::new();
        for elf in elves {
            if compared.iter().all(|(known, _)| known.file.bytes != elf.file.bytes) {
                let agreement = self.compare(&elf, written)?;
                let is_there = [Agreement::Same, Agreement::DataDiffers].contains(&agreement);
                compared.extend((is_there || is_wanted(&elf)).then_some((elf, agreement)));
            }
        }
        compared.sort_by_key(|(elf, _)| std::cmp::Reverse(elf.loaded().map(|(address, _)| address).min()));
        self.info.elf =
            compared.iter().map(|(elf, chip)| ElfInfo { file: elf.file.name.clone(), chip: *chip }).collect();
        self.firmware.elves = compared;
        self.firmware.trusted().for_each(Elf::prepare);
        self.info.revision += 1;
        self.relocate_breakpoints()?;
        if self.info.at.is_some() {
            let pc = self.pc()?;
            self.info.at = Some(self.firmware.describe(pc));
        }
        Ok(())
    }

    fn compare(&mut self, elf: &Elf, written: &Image) -> Fallible<Agreement> {
        let is_unmapped = self.is_halted() && self.is_flash_unmapped()?;
        let (mut core, mut agreement) = (self.wire.core()?, Agreement::Unchecked);
        let has_functions = elf.symbols().iter().any(|symbol| symbol.is_code);
        let chunks =
            elf.loaded().flat_map(|(start, bytes)| (start..).step_by(CHUNK_BYTES).zip(bytes.chunks(CHUNK_BYTES)));
        for (start, expected) in chunks {
            let (range, mut actual) = (start..start + expected.len() as u64, vec![0; expected.len()]);
            if written.bytes_in(&range) == expected.len() as u64 && !self.layout.is_espressif {
                written.lay_over(start, &mut actual);
            } else if is_unmapped || !self.layout.is_readable_flash(&range) || core.read(start, &mut actual).is_err() {
                continue;
            }
            if agreement == Agreement::Unchecked {
                agreement = Agreement::Same;
            }
            for (address, _) in (start..).zip(expected.iter().zip(&actual)).filter(|(_, (one, other))| one != other) {
                if !has_functions || elf.function_at(address).is_some() {
                    return Ok(Agreement::Differs);
                }
                agreement = Agreement::DataDiffers;
            }
        }
        Ok(agreement)
    }

    /// Another flasher, or the firmware's own updater, may have been at work. A few samples tell whether to compare.
    pub(crate) fn recheck_firmware(&mut self) -> Fallible<()> {
        let (mut core, mut has_changed) = (self.wire.core()?, false);
        for (elf, agreement) in self.firmware.elves.iter().filter(|(_, agreement)| *agreement != Agreement::Unchecked) {
            let code: Vec<_> =
                elf.symbols().iter().filter(|symbol| symbol.is_code && !symbol.range.is_empty()).collect();
            let mut agrees = true;
            for function in code.iter().rev().step_by(code.len().div_ceil(SAMPLES).max(1)) {
                let length = SAMPLE_BYTES.min((function.range.end - function.range.start) as usize);
                let (start, mut actual) = (function.range.start, vec![0; length]);
                let expected =
                    elf.loaded().find_map(|(at, bytes)| bytes.get(start.checked_sub(at)? as usize..)?.get(..length));
                if let Some(expected) = expected.filter(|_| self.layout.is_readable_flash(&function.range)) {
                    agrees &= core.read(start, &mut actual).is_err() || actual == expected;
                }
            }
            has_changed |= agrees == (*agreement == Agreement::Differs);
        }
        drop(core);
        if has_changed { self.use_elves(self.firmware.all().collect()) } else { Ok(()) }
    }
}
