//! Flash, the factory's and the user's information pages, and the controller that writes and erases them.

use crate::bus::BusFault;

const PAGE_BYTES: u32 = 1024;
const PAGES: u32 = 256;
pub const FLASH_BYTES: u32 = PAGE_BYTES * PAGES;
const PAGE_WORDS: usize = PAGE_BYTES as usize / 4;
const ERASED: u32 = u32::MAX;

const FICR: u32 = 0x1000_0000;
const FICR_END: u32 = FICR + PAGE_BYTES;
const UICR: u32 = 0x1000_1000;
const UICR_END: u32 = UICR + PAGE_BYTES;

pub const CONTROLLER: u32 = 0x4001_E000;
pub const CONTROLLER_END: u32 = CONTROLLER + 0x1000;
const READY: u32 = 0x400;
const CONFIG: u32 = 0x504;
const ERASEPAGE: u32 = 0x508;
const ERASEALL: u32 = 0x50C;
const ERASEPCR0: u32 = 0x510;
const ERASEUICR: u32 = 0x514;

const WRITE_ENABLED: u32 = 1;
const ERASE_ENABLED: u32 = 2;

pub struct Flash {
    code: Vec<u32>,
    user_page: [u32; PAGE_WORDS],
    config: u32,
}

impl Flash {
    /// Flash that holds `image` from address 0, and is erased beyond it.
    pub fn holding(image: &[u8]) -> Self {
        let mut code = vec![ERASED; FLASH_BYTES as usize / 4];
        for (word, chunk) in code.iter_mut().zip(image.chunks(4)) {
            let mut bytes = ERASED.to_le_bytes();
            bytes[..chunk.len()].copy_from_slice(chunk);
            *word = u32::from_le_bytes(bytes);
        }
        Self { code, user_page: [ERASED; PAGE_WORDS], config: 0 }
    }

    pub fn reset(&mut self) {
        self.config = 0;
    }

    pub fn word(&self, address: u32) -> Option<u32> {
        match address {
            0..FLASH_BYTES => Some(self.code[address as usize / 4]),
            FICR..FICR_END => Some(factory_word((address - FICR) & !3)),
            UICR..UICR_END => Some(self.user_page[(address - UICR) as usize / 4]),
            _ => None,
        }
    }

    /// Programming only clears bits.
    pub fn program(&mut self, address: u32, value: u32) -> Result<(), BusFault> {
        let word = match address {
            0..FLASH_BYTES => &mut self.code[address as usize / 4],
            FICR..FICR_END => return Ok(()),
            UICR..UICR_END => &mut self.user_page[(address - UICR) as usize / 4],
            _ => return Err(BusFault),
        };
        if self.config == WRITE_ENABLED {
            *word &= value;
        }
        Ok(())
    }

    pub fn read_controller(&self, address: u32) -> u32 {
        match address - CONTROLLER {
            READY => 1,
            CONFIG => self.config,
            _ => 0,
        }
    }

    pub fn write_controller(&mut self, address: u32, value: u32) {
        match address - CONTROLLER {
            CONFIG => self.config = value & 3,
            _ if self.config != ERASE_ENABLED => {}
            ERASEPAGE | ERASEPCR0 => {
                if let Some(page) = self.code.chunks_mut(PAGE_WORDS).nth((value / PAGE_BYTES) as usize) {
                    page.fill(ERASED);
                }
            }
            ERASEALL if value & 1 != 0 => {
                self.code.fill(ERASED);
                self.user_page.fill(ERASED);
            }
            ERASEUICR if value & 1 != 0 => self.user_page.fill(ERASED),
            _ => {}
        }
    }
}

fn factory_word(offset: u32) -> u32 {
    match offset {
        0x10 => PAGE_BYTES,
        0x14 => PAGES,
        // Two blocks of RAM, and the size of each.
        0x34 => 2,
        0x38 | 0x3C => 8 * 1024,
        // The hardware id by which debuggers know an nRF51822-QFAA.
        0x5C => 0xFFFF_001D,
        _ => ERASED,
    }
}
