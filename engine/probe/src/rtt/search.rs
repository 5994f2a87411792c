//! Looking through RAM for RTT blocks, a slice at a time, so that the probe stays free for other work.

use super::block::ID;
use probe_rs::rtt::ScanRegion;
use probe_rs::{Core, MemoryInterface};
use std::ops::Range;
use std::time::{Duration, Instant};

const SLICE_BYTES: u64 = 4096;
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A block that has been silent for this long may have been left behind by a bootloader.
const SILENCE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Search {
    /// Of this pass, the next last.
    left: Vec<Range<u64>>,
    passes: u32,
    next_pass: Option<Instant>,
}

impl Search {
    /// Only while the chip has lately started, when a block is likely to come.
    pub fn is_urgent(&self) -> bool {
        !self.left.is_empty() && self.passes < 4
    }

    pub fn put_off(&mut self) {
        self.left.clear();
        self.next_pass = Some(Instant::now() + SILENCE);
    }

    /// The addresses in the next slice that hold the id.
    pub fn advance(&mut self, core: &mut Core) -> Vec<u64> {
        if self.left.is_empty() && self.next_pass.is_none_or(|due| due <= Instant::now()) {
            self.left = match &core.target().rtt_scan_regions {
                ScanRegion::Ranges(ranges) => ranges.clone(),
                _ => {
                    let ram = core.memory_regions().filter_map(|region| region.as_ram_region());
                    ram.filter(|ram| !ram.is_alias).map(|ram| ram.range.clone()).collect()
                }
            };
            self.left.reverse();
        }
        let Some(region) = self.left.pop() else { return Vec::new() };
        let mut bytes = vec![0; region.end.saturating_sub(region.start).min(SLICE_BYTES + ID.len() as u64) as usize];
        // A bank that is switched off cannot be read, and is passed over.
        let is_read = core.read(region.start, &mut bytes).is_ok();
        self.left.extend(Some(region.start + SLICE_BYTES..region.end).filter(|rest| is_read && !rest.is_empty()));
        if self.left.is_empty() {
            self.passes = self.passes.saturating_add(1);
            self.next_pass = Some(Instant::now() + LONGEST_PAUSE.min(FIRST_PAUSE * (1 << self.passes.min(10))));
        }
        let places = (region.start..region.start + SLICE_BYTES).zip(bytes.windows(ID.len())).step_by(4);
        places.filter(|(_, window)| window == ID).map(|(address, _)| address).collect()
    }
}
