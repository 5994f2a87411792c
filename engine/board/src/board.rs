//! A powered board: the chip, the thread that runs it, and the handles that keep both alive.

use crate::chip::Chip;
use crate::pacing::Pacer;
use crate::probe::{Driver, Tap};
use crate::{DebugPort, FIRMWARE_ELF, Uart, image};
use parking_lot::{Condvar, Mutex, MutexGuard};
use probe_rs::probe::Probe;
use std::io;
use std::sync::Arc;
use std::time::Instant;

/// A clone is the same board. It runs until the last clone, UART and probe are dropped.
#[derive(Clone)]
pub struct Board {
    power: Arc<Power>,
}

struct Power(Arc<Shared>);

pub(crate) struct Shared {
    pub state: Mutex<State>,
    pub has_output: Condvar,
    pub has_room: Condvar,
    has_work: Condvar,
}

pub(crate) struct State {
    pub chip: Chip,
    pacer: Pacer,
    /// The cycle at which the thread means to wake.
    alarm: Option<u64>,
    powered: bool,
}

impl Board {
    /// Powers on a board that has the bundled firmware in its flash.
    pub fn new() -> io::Result<Self> {
        let image = image::flash_image(FIRMWARE_ELF).ok_or(io::ErrorKind::InvalidData)?;
        let shared = Arc::new(Shared {
            state: Mutex::new(State { chip: Chip::new(&image), pacer: Pacer::start(), alarm: None, powered: true }),
            has_output: Condvar::new(),
            has_room: Condvar::new(),
            has_work: Condvar::new(),
        });
        let power = Arc::new(Power(shared.clone()));
        std::thread::Builder::new().name("demo board".into()).spawn(move || shared.run())?;
        Ok(Self { power })
    }

    pub fn uart(&self) -> Uart {
        Uart::new(self.clone())
    }

    /// A probe wired to this board, which probe-rs uses like any other.
    pub fn probe(&self) -> Probe {
        self.tapped_probe(Box::new(|_, _| None))
    }

    /// The same with something on the wire, to play a loose cable or a part that the chip lacks.
    pub fn tapped_probe(&self, tap: Tap) -> Probe {
        Probe::new(Driver::new(self.debug_port(), tap))
    }

    /// The bare SWD port, for a debugger other than probe-rs.
    pub fn debug_port(&self) -> DebugPort {
        DebugPort::new(self.clone())
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.power.0
    }

    pub(crate) fn with_chip<T>(&self, act: impl FnOnce(&mut Chip) -> T) -> T {
        self.shared().change(&mut self.shared().state.lock(), act)
    }
}

impl Drop for Power {
    fn drop(&mut self) {
        self.0.state.lock().powered = false;
        self.0.has_work.notify_one();
    }
}

impl Shared {
    /// Acts on the chip as it is now, and wakes whoever that concerns.
    pub fn change<T>(&self, state: &mut State, act: impl FnOnce(&mut Chip) -> T) -> T {
        state.pacer.catch_up(&mut state.chip);
        let result = act(&mut state.chip);
        self.wake_uart_users(&mut state.chip);
        if let Some(work) = state.chip.next_work()
            && state.alarm.is_none_or(|alarm| work < alarm)
        {
            state.alarm = Some(work);
            self.has_work.notify_one();
        }
        result
    }

    fn run(&self) {
        let mut guard = self.state.lock();
        while guard.powered {
            let state = &mut *guard;
            state.pacer.run(&mut state.chip);
            self.wake_uart_users(&mut state.chip);
            state.alarm = state.chip.next_work();
            match state.alarm.map(|alarm| state.pacer.instant_of(alarm)) {
                None => self.has_work.wait(&mut guard),
                Some(due) if due > Instant::now() => _ = self.has_work.wait_until(&mut guard, due),
                Some(_) => MutexGuard::bump(&mut guard),
            }
        }
    }

    fn wake_uart_users(&self, chip: &mut Chip) {
        if chip.wires().has_output() {
            self.has_output.notify_all();
        }
        if chip.wires().room_for_input() > 0 {
            self.has_room.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn the_thread_ends_with_the_last_handle() {
        let board = Board::new().unwrap();
        let (shared, uart) = (Arc::downgrade(&board.power.0), board.uart());
        drop(board);
        assert!(uart.read(&mut [0]).is_ok());
        drop(uart);
        let deadline = Instant::now() + Duration::from_secs(60);
        while shared.strong_count() > 0 {
            assert!(Instant::now() < deadline);
            std::thread::yield_now();
        }
    }
}
