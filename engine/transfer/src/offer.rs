//! A file to be sent, and the words in which YMODEM and ZMODEM announce one.

use crate::wire::CRC32;
use std::sync::Arc;

/// Leaves room for the numbers in a block of 1024 bytes.
const NAME_BYTES: usize = 255;

#[derive(Debug, Clone)]
pub struct File {
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl File {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn crc32(&self) -> u32 {
        CRC32.checksum(&self.bytes)
    }

    pub(crate) fn announcement(&self) -> Vec<u8> {
        let name = self.name[..self.name.floor_char_boundary(NAME_BYTES)].replace('\0', "_");
        // Some boot loaders read digits until they meet a space. The 0 is a time that is not known.
        format!("{name}\0{} 0\0", self.size()).into()
    }
}

/// What a sender announced. Its time and mode are ignored, so that nothing received is executable.
#[derive(Debug, PartialEq)]
pub struct Offer {
    pub name: String,
    pub size: Option<u64>,
}

impl Offer {
    pub fn parse(announcement: &[u8]) -> Self {
        let mut parts = announcement.split(|byte| *byte == 0).map(String::from_utf8_lossy);
        let name = parts.next().unwrap_or_default().into();
        let size = parts.next().and_then(|numbers| numbers.split_whitespace().next()?.parse().ok());
        Self { name, size }
    }
}
