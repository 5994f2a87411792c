//! Where a chip's memory and flash sectors are, from its description alone.

use crate::address::{joined, overlap};
use probe_rs::config::{MemoryRegion, NvmRegion, RawFlashAlgorithm};
use probe_rs::{Architecture, CoreType, Target};
use std::ops::Range;

/// What ARM's default map gives to code and RAM. Chip descriptions often leave out some of a chip's RAM.
const CORTEX_M_MEMORY: [Range<u64>; 2] = [0..0x4000_0000, 0x6000_0000..0xA000_0000];

/// Its description says 128 MiB, which takes in mirrors and registers.
const RP2040_FLASH_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Sector {
    pub range: Range<u64>,
    pub page_bytes: usize,
    pub blank: u8,
    /// Its content is at its address, for a debugger to read.
    pub readable: bool,
}

struct Bank {
    range: Range<u64>,
    /// Where each run of equal sectors starts, and their size.
    runs: Vec<(u64, u64)>,
    page_bytes: u64,
    blank: u8,
    readable: bool,
    boots: bool,
}

pub struct Layout {
    pub chip: String,
    pub(crate) core_type: CoreType,
    /// Takes ESP-IDF application images rather than an ELF's segments.
    pub(crate) is_espressif: bool,
    /// Its flash is a chip of its own, which is at its address only once the boot ROM has put it there.
    pub(crate) is_raspberry_pi: bool,
    /// The core that runs the flash algorithm, if that is not the one that is connected.
    pub(crate) flashing_core: Option<String>,
    pub(crate) ram: Vec<Range<u64>>,
    /// With aliases, and with what cannot be programmed.
    pub(crate) rom: Vec<Range<u64>>,
    pub(crate) aliases: Vec<Range<u64>>,
    banks: Vec<Bank>,
}

/// The one that probe-rs will choose.
fn algorithm_for<'a>(target: &'a Target, region: &NvmRegion) -> Option<&'a RawFlashAlgorithm> {
    let fits = |algorithm: &&RawFlashAlgorithm| {
        overlap(&algorithm.flash_properties.address_range, &region.range).as_ref() == Some(&region.range)
            && (algorithm.cores.is_empty() || region.cores.first().is_some_and(|core| algorithm.cores.contains(core)))
    };
    target.flash_algorithms.iter().filter(fits).max_by_key(|algorithm| algorithm.default)
}

impl Layout {
    pub(crate) fn of(target: &Target, core: usize) -> Self {
        let is_espressif = target.default_format.as_deref() == Some("idf");
        let (is_raspberry_pi, name) = (target.name.starts_with("RP2"), &target.cores[core].name);
        let regions = || {
            target.memory_map.iter().filter_map(MemoryRegion::as_nvm_region).filter(|region| region.accessible_by(name))
        };
        let largest = if target.name.starts_with("RP2040") { RP2040_FLASH_BYTES } else { u64::MAX };
        let bank = |region: &NvmRegion| {
            let algorithm = algorithm_for(target, region)?;
            let flash = &algorithm.flash_properties;
            let runs = flash.sectors.iter().filter(|run| run.size > 0);
            Some(Bank {
                range: region.range.start..region.range.end.min(region.range.start.saturating_add(largest)),
                runs: runs.map(|run| (flash.address_range.start + run.address, run.size)).collect(),
                page_bytes: flash.page_size.max(1).into(),
                blank: flash.erased_byte_value,
                readable: algorithm.pc_read.is_none() && region.is_readable() && !is_espressif,
                boots: region.is_boot_memory(),
            })
        };
        let mut banks: Vec<_> = regions().filter_map(bank).collect();
        banks.sort_by_key(|bank| bank.range.start);
        let mut ram: Vec<_> = target.memory_map.iter().filter(|r| r.is_ram()).map(|r| r.address_range()).collect();
        ram.sort_by_key(|range| range.start);
        Self {
            chip: target.name.clone(),
            core_type: target.cores[core].core_type,
            is_espressif,
            is_raspberry_pi,
            flashing_core: regions().filter_map(|region| region.cores.first()).find(|first| *first != name).cloned(),
            ram: joined(ram),
            rom: regions().map(|region| region.range.clone()).collect(),
            aliases: regions().filter(|region| region.is_alias).map(|region| region.range.clone()).collect(),
            banks,
        }
    }

    pub(crate) fn is_cortex_m(&self) -> bool {
        self.core_type.is_cortex_m()
    }

    pub(crate) fn architecture(&self) -> Architecture {
        self.core_type.architecture()
    }

    pub fn flash(&self) -> Vec<Range<u64>> {
        joined(self.banks.iter().map(|bank| bank.range.clone()))
    }

    /// Where the chip starts from.
    pub(crate) fn boot_address(&self) -> Option<u64> {
        self.banks.iter().find(|bank| bank.boots).or(self.banks.first()).map(|bank| bank.range.start)
    }

    /// The flash that programs go in, without option bytes, one-time memory or external chips. None where only
    /// the board knows its size.
    pub fn main_flash(&self) -> Option<Range<u64>> {
        let boot = self.boot_address().filter(|_| !self.is_espressif && !self.is_raspberry_pi)?;
        self.flash().into_iter().find(|range| range.contains(&boot))
    }

    pub(crate) fn sector_at(&self, address: u64) -> Option<Sector> {
        let bank = self.banks.iter().find(|bank| bank.range.contains(&address))?;
        let (start, size) = *bank.runs.iter().rfind(|(start, _)| *start <= address)?;
        // Where a page spans several sectors, probe-rs erases them together.
        let size = size.max(bank.page_bytes);
        let first = address - (address - start) % size;
        let range = overlap(&(first..first + size), &bank.range)?;
        Some(Sector { range, page_bytes: bank.page_bytes as usize, blank: bank.blank, readable: bank.readable })
    }

    pub(crate) fn is_readable_flash(&self, range: &Range<u64>) -> bool {
        holds(&joined(self.banks.iter().filter(|bank| bank.readable).map(|bank| bank.range.clone())), range)
    }

    pub(crate) fn is_ram(&self, range: &Range<u64>) -> bool {
        holds(&self.ram, range)
    }

    pub(crate) fn touches_rom(&self, range: &Range<u64>) -> bool {
        self.rom.iter().any(|rom| overlap(rom, range).is_some())
    }

    /// Reading it has no side effect.
    pub fn is_plain_memory(&self, range: &Range<u64>) -> bool {
        self.is_ram(range) || holds(&self.rom, range) || self.is_cortex_m() && holds(&CORTEX_M_MEMORY, range)
    }
}

pub(crate) fn holds(ranges: &[Range<u64>], inner: &Range<u64>) -> bool {
    ranges.iter().any(|outer| outer.start <= inner.start && inner.end <= outer.end)
}

#[cfg(test)]
impl Layout {
    pub(crate) fn named(chip: &str) -> Self {
        Self::of(&crate::catalogue::chips().get_target_by_name(chip).unwrap(), 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sectors_of_unequal_size_follow_the_reference_manual() {
        let layout = Layout::named("STM32F407VGTx");
        let sector = |address| layout.sector_at(address).map(|sector| sector.range);
        assert_eq!(sector(0x0800_4001), Some(0x0800_4000..0x0800_8000));
        assert_eq!(sector(0x0801_FFFF), Some(0x0801_0000..0x0802_0000));
        assert_eq!(sector(0x080F_0000), Some(0x080E_0000..0x0810_0000));
        assert_eq!((sector(0x0810_0000), layout.main_flash()), (None, Some(0x0800_0000..0x0810_0000)));
    }

    #[test]
    fn an_esp32s_flash_is_not_at_its_address() {
        let layout = Layout::named("esp32c3");
        assert!(layout.is_espressif && !layout.sector_at(0x1_0000).unwrap().readable);
    }
}
