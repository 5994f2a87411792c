//! A workspace's own demo board, and its UART as a session's link.

use benchside_board::{Board, Uart};
use benchside_model::{Code, Error, LineSettings, Result};
use benchside_session::Link;
use parking_lot::Mutex;
use std::io;
use std::sync::Arc;
use std::time::Duration;

/// The board runs in slices of real time, and a reply can span two.
const SETTLE: Duration = Duration::from_millis(5);

/// It is powered on when first used, and runs until the workspace closes.
#[derive(Default)]
pub struct Demo(Mutex<Option<Board>>);

impl Demo {
    pub fn uart(&self) -> Result<Arc<dyn Link>> {
        let mut slot = self.0.lock();
        let failed = |cause| Error::new(Code::Failed, format!("could not start the demo board: {cause}"));
        let board = slot.take().map_or_else(Board::new, Ok).map_err(failed)?;
        Ok(Arc::new(UartLink(slot.insert(board).uart())))
    }
}

struct UartLink(Uart);

impl Link for UartLink {
    fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }

    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.0.write(bytes))
    }

    fn hang_up(&self) {
        self.0.hang_up();
    }

    fn settle(&self) -> Duration {
        SETTLE
    }

    /// As with a USB device that only poses as a UART, every setting works and none matters.
    fn set_line(&self, _: &LineSettings, _: &LineSettings) -> Result<()> {
        Ok(())
    }

    fn set_break(&self, _: bool) -> Result<()> {
        Ok(())
    }
}
