//! Firmware files, read into bytes at addresses.

mod espressif;
mod intel_hex;
mod uf2;

use crate::address::{hex, hex_range, little_endian, overlap, span};
use crate::layout::Layout;
use crate::symbols::Elf;
use benchside_model::{Error, Result};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

const ELF_MAGIC: &[u8] = b"\x7fELF";
const MCUBOOT_MAGIC: u64 = 0x96F3_B83D;

/// Runs of bytes by their first address. None overlaps another.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Image(BTreeMap<u64, Vec<u8>>);

impl Image {
    /// The same bytes may be given twice, but not other bytes for the same address.
    pub fn add(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let range = span(address, bytes.len() as u64)?;
        let (mut next, mut fresh) = (address, Vec::new());
        for (start, known) in self.within(&range) {
            let given = &bytes[(start - address) as usize..];
            if let Some(index) = known.iter().zip(given).position(|(known, given)| known != given) {
                return Err(Error::invalid(format!("two different bytes are given for {}", hex(start + index as u64))));
            }
            fresh.push(next..start);
            next = start + known.len() as u64;
        }
        fresh.push(next..range.end);
        for part in fresh.into_iter().filter(|part| !part.is_empty()) {
            let bytes = &bytes[(part.start - address) as usize..(part.end - address) as usize];
            match self.0.range_mut(..part.start).next_back() {
                Some((start, run)) if start + run.len() as u64 == part.start => run.extend_from_slice(bytes),
                _ => drop(self.0.insert(part.start, bytes.to_vec())),
            }
        }
        Ok(())
    }

    pub(crate) fn run(start: u64, bytes: Vec<u8>) -> Self {
        Self([(start, bytes)].into())
    }

    pub(crate) fn part(&self, range: &Range<u64>) -> Self {
        Self(self.within(range).map(|(start, bytes)| (start, bytes.into())).collect())
    }

    /// Among the addresses that both have.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<u64> {
        self.runs().zip(self.ranges()).find_map(|((start, own), range)| {
            other.within(&range).find_map(|(address, theirs)| {
                let own = &own[(address - start) as usize..][..theirs.len()];
                let index =
                    (own != theirs).then(|| own.iter().zip(theirs).position(|(own, theirs)| own != theirs))??;
                Some(address + index as u64)
            })
        })
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.0.iter().map(|(start, bytes)| (*start, bytes.as_slice()))
    }

    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.runs().map(|(start, bytes)| start..start + bytes.len() as u64)
    }

    /// The parts that lie in a range.
    pub(crate) fn within<'a>(&'a self, range: &Range<u64>) -> impl Iterator<Item = (u64, &'a [u8])> + use<'a> {
        let first = self.0.range(..=range.start).next_back().map_or(range.start, |(start, _)| *start);
        let range = range.clone();
        self.0.range(first..range.end).filter_map(move |(start, bytes)| {
            let shared = overlap(&(*start..start + bytes.len() as u64), &range)?;
            Some((shared.start, &bytes[(shared.start - start) as usize..(shared.end - start) as usize]))
        })
    }

    pub(crate) fn bytes_in(&self, range: &Range<u64>) -> u64 {
        self.within(range).map(|(_, bytes)| bytes.len() as u64).sum()
    }

    pub(crate) fn word(&self, address: u64) -> Option<u64> {
        let range = span(address, 4).ok()?;
        let bytes: Vec<u8> = self.within(&range).flat_map(|(_, bytes)| bytes).copied().collect();
        (bytes.len() == 4).then(|| little_endian(&bytes))
    }

    /// Writes its bytes over `content`, which starts at `start`.
    pub(crate) fn lay_over(&self, start: u64, content: &mut [u8]) {
        for (address, bytes) in self.within(&(start..start + content.len() as u64)) {
            content[(address - start) as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}

/// A file as it was when it was read.
#[derive(Clone)]
pub struct File {
    /// Relative to the workspace, if it is in there.
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl File {
    pub fn is_elf(&self) -> bool {
        self.bytes.starts_with(ELF_MAGIC)
    }

    /// Without what Windows editors put first.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).trim_start_matches('\u{feff}').into()
    }
}

/// One file of a flash.
pub struct Part {
    pub(crate) name: String,
    pub(crate) image: Image,
    pub(crate) elf: Option<Arc<Elf>>,
    /// It says nothing of where it belongs.
    pub(crate) is_raw: bool,
    pub(crate) assumes_base: bool,
}

impl Part {
    pub fn read(file: &File, base: Option<u64>, layout: &Layout) -> Result<Self> {
        let named = |error: Error| Error { message: format!("{}: {}", file.name, error.message), ..error };
        let part = Self::parse(file, base, layout).map_err(named)?;
        part.image.0.first_key_value().ok_or_else(|| named(Error::invalid("it holds nothing to flash")))?;
        Ok(part)
    }

    fn parse(file: &File, base: Option<u64>, layout: &Layout) -> Result<Self> {
        let mut part =
            Self { name: file.name.clone(), image: Image::default(), elf: None, is_raw: false, assumes_base: false };
        let extension = file.name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
        let refuse = |why: &str| Err(Error::invalid(why));
        match extension.as_str() {
            _ if file.bytes.is_empty() => return refuse("the file is empty"),
            _ if file.is_elf() => {
                let elf = Elf::parse(file)?;
                elf.check_built_for(layout)?;
                match layout.is_espressif {
                    true => espressif::read(&file.bytes, &layout.chip, base, &mut part.image)?,
                    false => elf.loaded().try_for_each(|(address, bytes)| part.image.add(address, bytes))?,
                }
                part.elf = Some(elf);
            }
            _ if uf2::is_uf2(&file.bytes) => uf2::read(&file.bytes, layout, &mut part.image)?,
            "hex" | "ihex" | "ihx" => intel_hex::read(&file.text(), &mut part.image)?,
            _ if intel_hex::starts_like_one(&file.bytes) => intel_hex::read(&file.text(), &mut part.image)?,
            "elf" | "axf" => return refuse("it is not an ELF file"),
            "uf2" => return refuse("it is not a UF2 file"),
            // Anything else would be taken for raw bytes, and a source file or an archive flashed.
            _ if extension != "bin" && base.is_none() => {
                return Err(Error::invalid("it is not ELF, Intel HEX or UF2").hint("give `base` to flash it as it is"));
            }
            _ => {
                part.image.add(base.map_or_else(|| raw_base(&file.bytes, layout), Ok)?, &file.bytes)?;
                return Ok(Self { is_raw: true, assumes_base: base.is_none(), ..part });
            }
        }
        if base.is_some() && !(layout.is_espressif && part.elf.is_some()) {
            let start = part.image.ranges().next().map(|first| hex_range(&first)).unwrap_or_default();
            return refuse(&format!("it has its own addresses ({start}), so it takes no `base`"));
        }
        Ok(part)
    }
}

/// The start of flash, unless that is sure to be a bootloader's place.
fn raw_base(bytes: &[u8], layout: &Layout) -> Result<u64> {
    let needs_base = |what| Error::invalid(format!("{what}, so it needs `base`, the address of its slot"));
    if little_endian(bytes.get(..4).unwrap_or_default()) == MCUBOOT_MAGIC {
        return Err(needs_base("it is an MCUboot image, and at the start of flash would replace the bootloader"));
    } else if layout.is_espressif {
        return Err(needs_base("an ESP32 has its bootloader and partition table at the start of flash"));
    }
    layout.boot_address().ok_or_else(|| Error::invalid(format!("{} has no flash that can be written", layout.chip)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_in_any_order_and_overlap_make_the_same_bytes() {
        for seed in 0..200 {
            let (mut rng, mut image, mut expected) = (fastrand::Rng::with_seed(seed), Image::default(), [0; 80]);
            let truth: Vec<u8> = (0..80).map(|_| rng.u8(1..)).collect();
            for _ in 0..12 {
                let start = rng.usize(..70);
                let piece = start..start + rng.usize(..10);
                image.add(start as u64, &truth[piece.clone()]).unwrap();
                expected[piece.clone()].copy_from_slice(&truth[piece]);
            }
            let mut content = [0; 80];
            image.lay_over(0, &mut content);
            assert_eq!(content, expected, "seed {seed}");
            assert_eq!(image.bytes_in(&(0..80)), expected.iter().filter(|byte| **byte != 0).count() as u64);
            let known = image.ranges().next().unwrap().start;
            assert!(image.add(known, &[0]).unwrap_err().message.contains(&hex(known)));
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_read_and_never_panics() {
        let layout = Layout::named(benchside_board::CHIP);
        let hex = b":020000040000FA\n:0400100001020304E2\n:00000001FF\n";
        let samples = [benchside_board::FIRMWARE_ELF.to_vec(), hex.to_vec(), uf2::tests::block(0, 1, 0, &[1; 256])];
        let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..600 {
            let mut bytes = samples[round % 3].clone();
            (0..3).for_each(|_| *rng.choice(bytes.iter_mut().take(160)).unwrap() = rng.u8(..));
            let file = File { name: "image".into(), bytes: bytes.into() };
            refused += usize::from(Part::read(&file, None, &layout).is_err());
        }
        assert!((200..600).contains(&refused), "{refused}");
    }
}
