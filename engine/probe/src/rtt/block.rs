//! An RTT control block as it is at one moment. Each poll reads it whole, so nothing that a reset outdates is kept.

use crate::Layout;
use crate::address::little_endian;
use crate::failure::Fallible;
use probe_rs::{Core, MemoryInterface};

pub const ID: &[u8; 16] = b"SEGGER RTT\0\0\0\0\0\0";
/// The id, then the numbers of up and down channels.
const HEADER_BYTES: usize = 24;
/// Name, buffer, size, write offset, read offset and flags.
const RING_FIELDS: usize = 6;
const MAX_CHANNELS: u64 = 32;
const NAME_BYTES: usize = 32;
const MODE_BITS: u32 = 3;
const BLOCK_IF_FULL: u32 = 2;

pub struct Ring {
    pub name: String,
    /// Of its fields, and the size of each.
    address: u64,
    word: u64,
    name_at: u64,
    buffer: u64,
    size: u64,
    write: u64,
    read: u64,
    flags: u32,
}

pub struct Block {
    pub address: u64,
    /// None for a channel that has not been set up.
    up: Vec<Option<Ring>>,
    down: Vec<Option<Ring>>,
}

impl Block {
    /// None unless there is a valid one. `before` saves reading its size and names again.
    pub fn read(core: &mut Core, address: u64, before: Option<&Self>, layout: &Layout) -> Fallible<Option<Self>> {
        let word = if core.is_64_bit() { 8 } else { 4 };
        let length = |rings: usize| HEADER_BYTES + rings * RING_FIELDS * word;
        let is_memory = |start: u64, length: u64| {
            start.checked_add(length).is_some_and(|end| layout.is_plain_memory(&(start..end)))
        };
        let mut bytes = vec![0; length(before.map_or(0, |before| before.up.len() + before.down.len()))];
        // An ELF may name any address. A probe that has gone is found out by other reads.
        if !is_memory(address, bytes.len() as u64) || core.read(address, &mut bytes).is_err() {
            return Ok(None);
        }
        let (ups, downs) = (little_endian(&bytes[16..20]), little_endian(&bytes[20..24]));
        if !bytes.starts_with(ID) || ups > MAX_CHANNELS || downs > MAX_CHANNELS {
            return Ok(None);
        }
        if bytes.len() != length((ups + downs) as usize) {
            bytes.resize(length((ups + downs) as usize), 0);
            if core.read(address, &mut bytes).is_err() {
                return Ok(None);
            }
        }
        let rings = (address + HEADER_BYTES as u64..)
            .step_by(RING_FIELDS * word)
            .zip(bytes[HEADER_BYTES..].chunks(RING_FIELDS * word));
        let mut up: Vec<_> = rings
            .enumerate()
            .map(|(index, (address, fields))| {
                let [name_at, buffer, size, write, read, flags] =
                    std::array::from_fn(|field| little_endian(&fields[field * word..][..word]));
                if buffer == 0 || write >= size || read >= size || !is_memory(buffer, size) {
                    return None;
                }
                let known = before.and_then(|before| before.up.iter().chain(&before.down).nth(index)?.as_ref());
                let name = known
                    .filter(|known| known.name_at == name_at)
                    .map(|known| known.name.clone())
                    .unwrap_or_else(|| {
                        let mut name = [0; NAME_BYTES];
                        let is_read = name_at != 0
                            && is_memory(name_at, NAME_BYTES as u64)
                            && core.read(name_at, &mut name).is_ok();
                        name.iter()
                            .take_while(|byte| is_read && (b' '..=b'~').contains(byte))
                            .map(|byte| char::from(*byte))
                            .collect()
                    });
                Some(Ring { name, address, word: word as u64, name_at, buffer, size, write, read, flags: flags as u32 })
            })
            .collect();
        let down = up.split_off(ups as usize);
        Ok(Some(Self { address, up, down }))
    }

    pub fn up(&self, number: u8) -> Option<&Ring> {
        self.up.get(usize::from(number))?.as_ref()
    }

    pub fn down(&self, number: u8) -> Option<&Ring> {
        self.down.get(usize::from(number))?.as_ref()
    }

    pub fn shares_a_buffer_with(&self, other: &Self) -> bool {
        // Views of one RAM differ only in their upper address bits.
        let is_alias = (self.address ^ other.address) & 0xFFFF == 0;
        is_alias
            && self.up.iter().flatten().any(|own| other.up.iter().flatten().any(|theirs| own.buffer == theirs.buffer))
    }

    pub fn channels(&self) -> String {
        let named =
            self.up.iter().enumerate().filter_map(|(number, ring)| Some(format!("{number} ({})", ring.as_ref()?.name)));
        format!("the firmware has {}", named.reduce(|all, one| format!("{all}, {one}")).unwrap_or("none".into()))
    }
}

impl Ring {
    pub fn flags_address(&self) -> u64 {
        self.address + 5 * self.word
    }

    /// Gives the flags that it replaced.
    pub fn make_blocking(&self, core: &mut Core) -> Fallible<Option<u32>> {
        if self.flags & MODE_BITS == BLOCK_IF_FULL {
            return Ok(None);
        }
        core.write_word_32(self.flags_address(), self.flags & !MODE_BITS | BLOCK_IF_FULL)?;
        Ok(Some(self.flags))
    }

    /// The one or two stretches of the buffer that hold `count` bytes from an offset on.
    fn stretches(&self, from: u64, count: u64) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
        let first = count.min(self.size - from) as usize;
        [(self.buffer + from, 0..first), (self.buffer, first..count as usize)]
            .into_iter()
            .filter(|(_, part)| !part.is_empty())
    }

    pub fn take(&self, core: &mut Core) -> Fallible<Vec<u8>> {
        let count = (self.write + self.size - self.read) % self.size;
        let mut bytes = vec![0; count as usize];
        if count > 0 {
            self.stretches(self.read, count).try_for_each(|(address, part)| core.read(address, &mut bytes[part]))?;
            core.write_word_32(self.address + 4 * self.word, self.write as u32)?;
            core.flush()?;
        }
        Ok(bytes)
    }

    /// Gives how many there was room for.
    pub fn give(&self, core: &mut Core, bytes: &[u8]) -> Fallible<usize> {
        let count = ((self.read + self.size - self.write - 1) % self.size).min(bytes.len() as u64);
        if count > 0 {
            self.stretches(self.write, count).try_for_each(|(address, part)| core.write_8(address, &bytes[part]))?;
            core.write_word_32(self.address + 3 * self.word, ((self.write + count) % self.size) as u32)?;
            core.flush()?;
        }
        Ok(count as usize)
    }
}
