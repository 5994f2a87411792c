//! Two ends of a line that damages bytes and cuts them into reads. Its clock moves only while both ends wait, and
//! they take turns, so a seed always gives the same run.

use crate::{Channel, Progress};
use benchside_model::{Code, Error, Result};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

struct State {
    now: Instant,
    turn: usize,
    inboxes: [VecDeque<u8>; 2],
    /// When each end wants to run again if nothing comes. None once it has left.
    wakes: [Option<Instant>; 2],
}

pub struct End {
    side: usize,
    shared: Arc<(Mutex<State>, Condvar)>,
    rng: fastrand::Rng,
    /// One byte in about this many is changed, dropped or doubled.
    pub damage_every: Option<usize>,
    /// Reads and writes fail once this much of a file has been reported.
    pub cancel_at: Option<u64>,
    pub reported: u64,
    pub written: Vec<u8>,
    pub unread: u64,
}

pub fn line(seed: u64) -> [End; 2] {
    let now = Instant::now();
    let state = State { now, turn: 0, inboxes: Default::default(), wakes: [Some(now); 2] };
    let shared = Arc::new((Mutex::new(state), Condvar::new()));
    [0, 1].map(|side| End {
        side,
        shared: shared.clone(),
        rng: fastrand::Rng::with_seed(2 * seed + side as u64),
        damage_every: None,
        cancel_at: None,
        reported: 0,
        written: Vec::new(),
        unread: 0,
    })
}

impl End {
    fn await_turn(&self) -> MutexGuard<'_, State> {
        let mut state = self.shared.0.lock();
        self.shared.1.wait_while(&mut state, |state| state.turn != self.side);
        state
    }

    fn pass_turn(&self, wake: Option<Instant>) {
        let mut state = self.await_turn();
        state.wakes[self.side] = wake;
        let due = |side: usize| state.wakes[side].map(|at| if state.inboxes[side].is_empty() { at } else { state.now });
        if let Some((at, side)) = [0, 1].into_iter().filter_map(|side| Some((due(side)?, side))).min() {
            (state.now, state.turn) = (at.max(state.now), side);
            self.shared.1.notify_all();
        }
    }

    /// Lets the other end run on alone.
    pub fn leave(&self) {
        self.pass_turn(None);
    }

    fn check(&self) -> Result<()> {
        let is_cancelled = self.cancel_at.is_some_and(|at| self.reported >= at);
        if is_cancelled { Err(Error::new(Code::Interrupted, "cancelled")) } else { Ok(()) }
    }

    fn carry(&mut self, bytes: &[u8]) {
        self.written.extend(bytes);
        let mut carried = Vec::new();
        for &byte in bytes {
            match self.damage_every.map(|every| self.rng.usize(..3 * every)) {
                Some(0) => carried.push(byte ^ self.rng.u8(1..)),
                Some(1) => {}
                Some(2) => carried.extend([byte, self.rng.u8(..)]),
                _ => carried.push(byte),
            }
        }
        self.await_turn().inboxes[1 - self.side].extend(carried);
    }
}

impl Channel for End {
    fn read(&mut self, buffer: &mut Vec<u8>, deadline: Instant) -> Result<()> {
        self.check()?;
        if self.await_turn().inboxes[self.side].is_empty() && (deadline > self.now() || self.rng.u8(..4) == 0) {
            self.pass_turn(Some(deadline));
        }
        let most = [1, 7, 200, 5000][self.rng.usize(..4)];
        let inbox = &mut self.await_turn().inboxes[self.side];
        *buffer = inbox.drain(..inbox.len().min(most)).collect();
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.check().map(|()| self.carry(bytes))
    }

    fn abort(&mut self, bytes: &[u8], _: bool) {
        self.carry(bytes);
    }

    fn unread(&mut self, count: u64) {
        self.unread = count;
    }

    fn report(&mut self, progress: Progress) {
        self.reported = progress.bytes;
    }

    fn now(&self) -> Instant {
        self.await_turn().now
    }
}
