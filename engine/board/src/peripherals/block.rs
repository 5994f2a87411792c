//! The register layout that nRF51 peripherals share: tasks, events, interrupt enables, then settings.

use std::collections::BTreeMap;

const FIRST_EVENT: u32 = 0x100;
const EVENTS_END: u32 = 0x180;
const INTEN: u32 = 0x300;
const INTENSET: u32 = 0x304;
const INTENCLR: u32 = 0x308;

pub struct Block {
    /// A bit for each event, placed as in INTENSET.
    events: u32,
    enabled: u32,
    settings: BTreeMap<u32, u32>,
}

impl Block {
    pub fn new() -> Self {
        Self { events: 0, enabled: 0, settings: BTreeMap::new() }
    }

    pub fn with(mut self, offset: u32, value: u32) -> Self {
        self.write(offset, value);
        self
    }

    pub fn raise(&mut self, event: u32) {
        self.events |= event_bit(event);
    }

    pub fn interrupts(&self) -> bool {
        self.events & self.enabled != 0
    }

    /// Whether raising this event would be news to the interrupt controller.
    pub fn awaits(&self, event: u32) -> bool {
        self.enabled & !self.events & event_bit(event) != 0
    }

    pub fn read(&self, offset: u32) -> u32 {
        match offset {
            FIRST_EVENT..EVENTS_END => u32::from(self.events & event_bit(offset) != 0),
            INTEN | INTENSET | INTENCLR => self.enabled,
            _ => self.settings.get(&offset).copied().unwrap_or(0),
        }
    }

    pub fn write(&mut self, offset: u32, value: u32) {
        match offset {
            0..FIRST_EVENT => {}
            FIRST_EVENT..EVENTS_END if value & 1 != 0 => self.raise(offset),
            FIRST_EVENT..EVENTS_END => self.events &= !event_bit(offset),
            INTEN => self.enabled = value,
            INTENSET => self.enabled |= value,
            INTENCLR => self.enabled &= !value,
            _ => _ = self.settings.insert(offset, value),
        }
    }
}

fn event_bit(offset: u32) -> u32 {
    1 << ((offset - FIRST_EVENT) / 4)
}
