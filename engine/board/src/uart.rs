//! The host's end of the board's UART.

use crate::board::Board;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Short, so that a writer can notice that it has been cancelled.
const LONGEST_WAIT_FOR_ROOM: Duration = Duration::from_millis(20);

/// Handles of one board share one line, as on a real port: each byte goes to whichever reads first.
pub struct Uart {
    board: Board,
    hung_up: AtomicBool,
}

impl Uart {
    pub(crate) fn new(board: Board) -> Self {
        Self { board, hung_up: AtomicBool::new(false) }
    }

    /// Blocks until there are bytes. Fails once this handle has hung up.
    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let shared = self.board.shared();
        let mut state = shared.state.lock();
        shared.has_output.wait_while(&mut state, |state| !self.is_hung_up() && !state.chip.wires().has_output());
        if self.is_hung_up() {
            return Err(io::ErrorKind::NotConnected.into());
        }
        Ok(state.chip.wires().take_output(buffer))
    }

    /// Says how many bytes it took. They wait until the firmware reads them, even across a reset.
    pub fn write(&self, bytes: &[u8]) -> usize {
        let shared = self.board.shared();
        let mut state = shared.state.lock();
        shared.has_room.wait_while_for(
            &mut state,
            |state| !self.is_hung_up() && state.chip.wires().room_for_input() == 0,
            LONGEST_WAIT_FOR_ROOM,
        );
        if self.is_hung_up() {
            return 0;
        }
        shared.change(&mut state, |chip| chip.wires().offer_input(bytes))
    }

    /// Ends this handle's reads and writes, those under way included. The board runs on.
    pub fn hang_up(&self) {
        let shared = self.board.shared();
        // Under the lock, or a reader could look, miss this and then sleep.
        let _state = shared.state.lock();
        self.hung_up.store(true, Ordering::Relaxed);
        shared.has_output.notify_all();
        shared.has_room.notify_all();
    }

    fn is_hung_up(&self) -> bool {
        self.hung_up.load(Ordering::Relaxed)
    }
}
