//! Leaving a session's port to another program for a while.

use crate::Session;
use benchside_model::SessionState;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(2);

impl Session {
    /// Returns once the port is free.
    pub fn lend(&self) {
        self.is_lent.store(true, Ordering::Release);
        let link = self.link().inspect(|link| link.hang_up()).as_ref().map(std::sync::Arc::downgrade);
        self.wait_for(|| {
            link.as_ref().is_none_or(|link| link.strong_count() == 0) && self.state() != SessionState::Open
        });
        self.changed();
    }

    /// Returns once the port is open again. If that takes long, it goes on being tried.
    pub fn take_back(&self) {
        self.is_lent.store(false, Ordering::Release);
        self.changed();
        self.wait_for(|| self.state() != SessionState::Reconnecting);
    }

    pub fn is_lent(&self) -> bool {
        self.is_lent.load(Ordering::Acquire)
    }

    /// Says whether there was one.
    pub(crate) fn wait_out_loan(&self) -> bool {
        let was_lent = self.is_lent();
        loop {
            let tick = self.pulse.tick();
            if !self.is_lent() || self.closing.load(Ordering::Acquire) {
                return was_lent;
            }
            self.pulse.wait(tick, None);
        }
    }

    fn wait_for(&self, condition: impl Fn() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !condition() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}
