//! What the tests share: a terminal on the UART, probe-rs set up as a user would, and child processes.

use benchside_board::{Board, CHIP, FIRMWARE_ELF, Uart};
use object::{Object, ObjectSymbol};
use probe_rs::config::Registry;
use probe_rs::flashing::DownloadOptions;
use probe_rs::{Permissions, Session};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// Only there to end a test that has already failed.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const PROMPT: &str = "demo> ";
pub const BANNER: &str = "Benchside demo board";

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::from_builtin_families);

/// Bytes from a source that blocks, read on a thread so that a test can give up.
pub struct Incoming {
    chunks: Receiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Incoming {
    pub fn from(mut read: impl FnMut(&mut [u8]) -> std::io::Result<usize> + Send + 'static) -> Self {
        let (sender, chunks) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = read(&mut buffer) {
                _ = sender.send(buffer[..count].to_vec());
            }
        });
        Self { chunks, unread: Vec::new() }
    }

    /// Everything up to and including `end`.
    pub fn until(&mut self, end: &str) -> String {
        let find = |unread: &[u8]| unread.windows(end.len()).position(|window| window == end.as_bytes());
        String::from_utf8_lossy(&self.take(end, |unread| Some(find(unread)? + end.len()))).into_owned()
    }

    pub fn exactly(&mut self, count: usize) -> Vec<u8> {
        self.take(&format!("{count} bytes"), |unread| (unread.len() >= count).then_some(count))
    }

    fn take(&mut self, wanted: &str, length: impl Fn(&[u8]) -> Option<usize>) -> Vec<u8> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(length) = length(&self.unread) {
                return self.unread.drain(..length).collect();
            }
            let Ok(chunk) = self.chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())) else {
                let tail = String::from_utf8_lossy(&self.unread[self.unread.len().saturating_sub(500)..]);
                panic!("wanted {wanted:?}, but got {} bytes that end in {tail:?}", self.unread.len());
            };
            self.unread.extend(chunk);
        }
    }
}

pub struct Terminal {
    uart: Arc<Uart>,
    pub output: Incoming,
}

impl Terminal {
    /// Has read the bundled firmware's banner and first prompt.
    pub fn on(board: &Board) -> Self {
        let uart = Arc::new(board.uart());
        let reader = uart.clone();
        let mut output = Incoming::from(move |buffer| reader.read(buffer));
        assert!(output.until(PROMPT).contains(BANNER));
        Self { uart, output }
    }

    pub fn send(&self, text: &str) {
        let mut rest = text.as_bytes();
        eventually("the UART takes everything", || {
            rest = &rest[self.uart.write(rest)..];
            rest.is_empty()
        });
    }

    pub fn run(&mut self, command: &str) -> String {
        self.send(&format!("{command}\r"));
        self.output.until(PROMPT)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.uart.hang_up();
    }
}

pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn attach(board: &Board) -> Session {
    board.probe().attach_with_registry(CHIP, Permissions::new().allow_erase_all(), &REGISTRY).unwrap()
}

/// Writes an image at address 0, verifies it and starts it.
pub fn flash(session: &mut Session, image: &[u8]) {
    let mut loader = session.target().flash_loader();
    loader.add_data(0, image).unwrap();
    loader.commit(session, verifying()).unwrap();
    session.core(0).unwrap().reset().unwrap();
}

pub fn verifying() -> DownloadOptions<'static> {
    let mut options = DownloadOptions::new();
    options.verify = true;
    options
}

/// The addresses that a function or a variable of the bundled firmware takes up.
pub fn symbol(name: &str) -> std::ops::Range<u64> {
    let elf = object::File::parse(FIRMWARE_ELF).unwrap();
    let symbol = elf.symbol_by_name(name).unwrap();
    let start = symbol.address() & !u64::from(symbol.kind() == object::SymbolKind::Text);
    start..start + symbol.size()
}

/// A child that ends with the test.
pub struct Peer(pub Child);

impl Peer {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program())))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
