//! UF2, the format of drag-and-drop bootloaders.

use super::Image;
use crate::address::little_endian;
use crate::layout::Layout;
use benchside_model::{Error, Result};
use std::collections::BTreeMap;

const BLOCK_BYTES: usize = 512;
const HEADER_BYTES: usize = 32;
const START: &[u8] = b"UF2\n\x57\x51\x5D\x9E";
const END: &[u8] = b"\x30\x6F\xB1\x0A";
const NOT_MAIN_FLASH: u64 = 1;
const FILE_CONTAINER: u64 = 0x1000;
const HAS_FAMILY: u64 = 0x2000;
const HAS_EXTENSIONS: u64 = 0x8000;
/// picotool starts RP2350 files with a block that only works round a fault of the boot ROM, and tags it so.
const IGNORE_BLOCK: u64 = 0x9957_E304;

pub fn is_uf2(bytes: &[u8]) -> bool {
    bytes.starts_with(START)
}

pub fn read(bytes: &[u8], layout: &Layout, image: &mut Image) -> Result<()> {
    // The blocks seen and those promised, for each family of chips.
    let mut families = BTreeMap::<u64, (u64, u64)>::new();
    for (index, block) in bytes.chunks(BLOCK_BYTES).enumerate() {
        let damaged = || Error::invalid(format!("UF2 block {index} is damaged"));
        if block.len() != BLOCK_BYTES || !is_uf2(block) || !block.ends_with(END) {
            return Err(damaged());
        }
        let [flags, address, size, total, family] = [8, 12, 16, 24, 28].map(|at| little_endian(&block[at..at + 4]));
        let room = &block[HEADER_BYTES..BLOCK_BYTES - END.len()];
        let (data, tags) = room.split_at_checked(size as usize).ok_or_else(damaged)?;
        if flags & HAS_EXTENSIONS != 0 && tags.get(..4).map(little_endian) == Some(IGNORE_BLOCK) {
            continue;
        }
        families.entry(if flags & HAS_FAMILY != 0 { family } else { 0 }).or_insert((0, total)).0 += 1;
        if flags & (NOT_MAIN_FLASH | FILE_CONTAINER) == 0 {
            image.add(address, data)?;
        }
    }
    match families.values().collect::<Vec<_>>()[..] {
        // Its addresses count from the start of a slot that the file does not name.
        _ if layout.is_espressif => Err(Error::invalid("an ESP32's UF2 is for its USB bootloader; use the ELF or BIN")),
        [(seen, total)] if seen < total => Err(Error::invalid(format!("it has only {seen} of its {total} blocks"))),
        [] | [_] => Ok(()),
        _ => Err(Error::invalid("it holds images for several families of chips")),
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn block(flags: u64, total: u64, address: u64, data: &[u8]) -> Vec<u8> {
        let header = [flags, address, data.len() as u64, 0, total, 0].map(|field| (field as u32).to_le_bytes());
        [START, header.as_flattened(), data, &vec![0; 476 - data.len()], END].concat()
    }

    #[test]
    fn comments_are_passed_over_and_a_short_file_is_refused() {
        let (layout, mut image) = (Layout::named(benchside_board::CHIP), Image::default());
        let blocks = [block(0, 3, 0x400, b"ab"), block(NOT_MAIN_FLASH, 3, 0, b"note"), block(0, 3, 0x402, b"c")];
        read(&blocks.concat(), &layout, &mut image).unwrap();
        assert_eq!(image.runs().collect::<Vec<_>>(), [(0x400, &b"abc"[..])]);
        let refusal = read(&blocks[..2].concat(), &layout, &mut image).unwrap_err();
        assert_eq!(refusal.message, "it has only 2 of its 3 blocks");
    }
}
