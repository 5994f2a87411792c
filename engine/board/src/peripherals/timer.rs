//! A timer with four compare registers. It goes from match to match, so a long sleep costs no more than a short one.

use super::block::Block;

const START: u32 = 0x000;
const STOP: u32 = 0x004;
const COUNT: u32 = 0x008;
const CLEAR: u32 = 0x00C;
const SHUTDOWN: u32 = 0x010;
const CAPTURE0: u32 = 0x040;
const CAPTURE3: u32 = 0x04C;
const COMPARE0: u32 = 0x140;
const SHORTS: u32 = 0x200;
const MODE: u32 = 0x504;
const BITMODE: u32 = 0x508;
const PRESCALER: u32 = 0x510;
const CC0: u32 = 0x540;

const CHANNELS: std::ops::Range<u32> = 0..4;
const SHORT_TO_CLEAR: u32 = 1;
const SHORT_TO_STOP: u32 = 1 << 8;

pub struct Timer {
    pub block: Block,
    started: bool,
    counter: u64,
    /// Cycles that do not yet add up to a tick.
    spare_cycles: u64,
}

impl Timer {
    pub fn new() -> Self {
        Self { block: Block::new().with(PRESCALER, 4), started: false, counter: 0, spare_cycles: 0 }
    }

    pub fn write(&mut self, offset: u32, value: u32) {
        match (offset, value & 1 != 0) {
            (START, true) => self.started = true,
            (STOP, true) => self.started = false,
            (COUNT, true) if self.counts_tasks() => self.count(1),
            (CLEAR, true) => self.counter = 0,
            (SHUTDOWN, true) => (self.started, self.counter) = (false, 0),
            (CAPTURE0..=CAPTURE3, true) => self.block.write(CC0 + offset - CAPTURE0, self.counter as u32),
            _ => self.block.write(offset, value),
        }
    }

    pub fn pass_time(&mut self, cycles: u64) {
        if self.follows_clock() {
            let (cycles, per_tick) = (self.spare_cycles + cycles, self.cycles_per_tick());
            self.spare_cycles = cycles % per_tick;
            self.count(cycles / per_tick);
        }
    }

    pub fn cycles_to_interrupt(&self) -> Option<u64> {
        let awaited = |&channel: &u32| self.block.awaits(COMPARE0 + 4 * channel);
        if !self.follows_clock() || !CHANNELS.clone().any(|channel| awaited(&channel)) {
            return None;
        }
        // A clear can bring a match nearer, so it is a time to look again.
        let channels = CHANNELS.filter(|channel| awaited(channel) || self.shorted(*channel, SHORT_TO_CLEAR));
        let ticks = channels.map(|channel| self.ticks_to_match(channel, self.counter)).min()?;
        Some((ticks * self.cycles_per_tick()).saturating_sub(self.spare_cycles).max(1))
    }

    fn count(&mut self, mut ticks: u64) {
        while ticks > 0 && self.started {
            let distances = [0, 1, 2, 3].map(|channel| self.ticks_to_match(channel, self.counter));
            let stride = distances.into_iter().fold(ticks, u64::min);
            self.counter = (self.counter + stride) % self.modulus();
            ticks -= stride;
            for (channel, _) in CHANNELS.zip(distances).filter(|&(_, distance)| distance == stride) {
                self.block.raise(COMPARE0 + 4 * channel);
                self.started &= !self.shorted(channel, SHORT_TO_STOP);
                if self.shorted(channel, SHORT_TO_CLEAR) {
                    self.counter = 0;
                }
                // After one whole lap, further laps change nothing.
                let lap = self.lap();
                if self.counter < lap && ticks > lap {
                    ticks = lap + ticks % lap;
                }
            }
        }
    }

    fn lap(&self) -> u64 {
        let clearing = CHANNELS.filter(|&channel| self.shorted(channel, SHORT_TO_CLEAR));
        clearing.map(|channel| self.ticks_to_match(channel, 0)).fold(self.modulus(), u64::min)
    }

    /// At least 1: a match happens on counting up to a value, not on resting there.
    fn ticks_to_match(&self, channel: u32, from: u64) -> u64 {
        u64::from(self.block.read(CC0 + 4 * channel)).wrapping_sub(from + 1) % self.modulus() + 1
    }

    fn shorted(&self, channel: u32, short: u32) -> bool {
        self.block.read(SHORTS) & short << channel != 0
    }

    fn counts_tasks(&self) -> bool {
        self.block.read(MODE) & 1 != 0
    }

    fn follows_clock(&self) -> bool {
        self.started && !self.counts_tasks()
    }

    fn cycles_per_tick(&self) -> u64 {
        1 << (self.block.read(PRESCALER) & 0xF).min(9)
    }

    fn modulus(&self) -> u64 {
        1 << [16, 8, 24, 32][self.block.read(BITMODE) as usize & 3]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_timer(seed: u64) -> Timer {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut timer = Timer::new();
        timer.counter = random.u64(..256);
        timer.write(BITMODE, 1);
        timer.write(PRESCALER, random.u32(..3));
        timer.write(SHORTS, random.u32(..16) | if random.u8(..4) == 0 { random.u32(..16) << 8 } else { 0 });
        for channel in CHANNELS {
            timer.write(CC0 + 4 * channel, random.u32(..256));
        }
        timer.write(START, 1);
        timer
    }

    #[test]
    fn one_long_sleep_equals_many_short_ones() {
        let state = |timer: &Timer| {
            (timer.counter, timer.started, [0, 4, 8, 12].map(|offset| timer.block.read(COMPARE0 + offset)))
        };
        for seed in 0..200 {
            let cycles = seed * 25;
            let (mut leaping, mut crawling) = (random_timer(seed), random_timer(seed));
            leaping.pass_time(cycles);
            (0..cycles).for_each(|_| crawling.pass_time(1));
            assert_eq!(state(&leaping), state(&crawling), "seed {seed}");
        }
    }
}
