//! Keeps the chip's time level with the wall clock.

use crate::chip::Chip;
use crate::peripherals::CYCLES_PER_SECOND;
use std::time::{Duration, Instant};

/// The most that the chip runs ahead, and so about the longest that it keeps others waiting.
const SLICE: u64 = CYCLES_PER_SECOND / 1000;
/// A chip further behind than this, on a slow or suspended host, loses the time and does not race to make it up.
const MOST_LAG: u64 = CYCLES_PER_SECOND / 4;

const NANOS_PER_SECOND: u128 = 1_000_000_000;

pub struct Pacer {
    powered_on: Instant,
    lost_cycles: u64,
}

impl Pacer {
    pub fn start() -> Self {
        Self { powered_on: Instant::now(), lost_cycles: 0 }
    }

    /// Tells an idle chip how much time has passed.
    pub fn catch_up(&self, chip: &mut Chip) {
        chip.idle_until(self.now());
    }

    /// Runs what is due, up to one slice of it.
    pub fn run(&mut self, chip: &mut Chip) {
        let now = self.now();
        chip.idle_until(now);
        self.lost_cycles += now.saturating_sub(chip.now + MOST_LAG);
        chip.run_until(chip.now.min(now) + SLICE);
    }

    pub fn instant_of(&self, cycle: u64) -> Instant {
        let nanos = (u128::from(cycle + self.lost_cycles) * NANOS_PER_SECOND).div_ceil(CYCLES_PER_SECOND.into());
        self.powered_on + Duration::from_nanos(nanos as u64)
    }

    fn now(&self) -> u64 {
        let cycles = self.powered_on.elapsed().as_nanos() * u128::from(CYCLES_PER_SECOND) / NANOS_PER_SECOND;
        (cycles as u64).saturating_sub(self.lost_cycles)
    }
}
