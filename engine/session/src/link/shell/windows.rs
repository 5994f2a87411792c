//! The pipes of a Windows pseudo-console. Reading them cannot time out, so a thread does it.

use parking_lot::Mutex;
use portable_pty::MasterPty;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

/// The console goes on writing for a moment after its program has gone.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

pub struct Wire {
    input: Mutex<(Receiver<Vec<u8>>, VecDeque<u8>)>,
    wake: SyncSender<Vec<u8>>,
    writer: Mutex<Box<dyn Write + Send>>,
    hung_up: AtomicBool,
}

pub fn wire(master: &dyn MasterPty) -> io::Result<Wire> {
    let mut reader = master.try_clone_reader().map_err(io::Error::other)?;
    let writer = master.take_writer().map_err(io::Error::other)?;
    let (wake, chunks) = sync_channel(16);
    let sender = wake.clone();
    std::thread::Builder::new().name("console".into()).spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            // Closing the console blocks until its output is read, so this goes on after the session has gone.
            let _ = sender.send(buffer[..count].to_vec());
        }
    })?;
    Ok(Wire { input: Mutex::new((chunks, VecDeque::new())), wake, writer: writer.into(), hung_up: false.into() })
}

/// The first kill was already final.
pub fn kill(_: u32) {}

impl Wire {
    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let (chunks, pending) = &mut *self.input.lock();
        let hung_up = self.hung_up.load(Ordering::Acquire);
        if pending.is_empty() {
            match chunks.recv_timeout(if hung_up { LAST_OUTPUT } else { Duration::MAX }) {
                Ok(chunk) => pending.extend(chunk),
                Err(RecvTimeoutError::Timeout) if !hung_up => {}
                Err(_) => return Err(io::ErrorKind::UnexpectedEof.into()),
            }
        }
        pending.read(buffer)
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.lock().write(bytes)
    }

    pub fn hang_up(&self) {
        self.hung_up.store(true, Ordering::Release);
        // If the channel is full, the reader is awake already.
        let _ = self.wake.try_send(Vec::new());
    }

    pub fn discard_output(&self) {}
}
