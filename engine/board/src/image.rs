//! Turns an ELF file into the bytes that it puts in flash.

use crate::flash::FLASH_BYTES;

const PT_LOAD: usize = 1;

/// `None` unless the file is a 32-bit little-endian ELF that fits.
pub fn flash_image(elf: &[u8]) -> Option<Vec<u8>> {
    if !elf.starts_with(b"\x7FELF\x01\x01") {
        return None;
    }
    let half = |at: usize| Some(usize::from(u16::from_le_bytes(*elf.get(at..)?.first_chunk()?)));
    let word = |at: usize| Some(u32::from_le_bytes(*elf.get(at..)?.first_chunk()?) as usize);
    let (headers, header_size, header_count) = (word(0x1C)?, half(0x2A)?, half(0x2C)?);

    let mut image = vec![0xFF; FLASH_BYTES as usize];
    for header in (0..header_count).map(|index| headers + index * header_size) {
        let (offset, load_address, size) = (word(header + 4)?, word(header + 12)?, word(header + 16)?);
        if word(header)? == PT_LOAD && size > 0 {
            image.get_mut(load_address..)?.get_mut(..size)?.copy_from_slice(elf.get(offset..)?.get(..size)?);
        }
    }
    Some(image)
}
