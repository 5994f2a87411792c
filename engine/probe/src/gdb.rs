//! A GDB server on loopback. It is one more caller of the probe's thread, so RTT and other callers go on.

mod description;
mod target;

use crate::Probe;
use benchside_model::{Code, CoreState, Error, Result};
use gdbstub::common::Signal;
use gdbstub::conn::{Connection, ConnectionExt};
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{GdbStub, SingleThreadStopReason};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use target::Chip;

const PACKET_BYTES: usize = 16 << 10;
/// How often a running chip's server looks for Ctrl+C.
const GLANCE: Duration = Duration::from_millis(10);
const GREETING_PATIENCE: Duration = Duration::from_secs(5);

/// Stops when it is dropped.
pub struct GdbServer {
    pub port: u16,
    is_stopped: Arc<AtomicBool>,
    client: Arc<parking_lot::Mutex<Option<TcpStream>>>,
}

impl GdbServer {
    /// Port 0 takes any that is free.
    pub fn start(probe: &Probe, port: u16) -> Result<Self> {
        probe.with(|debugger| debugger.describe_for_gdb().map(drop))?;
        let failed = |cause| {
            Error::new(Code::PortBusy, format!("could not listen on port {port}: {cause}"))
                .hint("port 0 takes a free one")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
        let server = Self {
            port: listener.local_addr().map_err(failed)?.port(),
            is_stopped: Arc::default(),
            client: Arc::default(),
        };
        let (probe, is_stopped, client) = (probe.clone(), server.is_stopped.clone(), server.client.clone());
        let accept = move || {
            for stream in listener.incoming().flatten() {
                *client.lock() = stream.try_clone().ok();
                if is_stopped.load(Ordering::Acquire) {
                    break;
                }
                serve(&probe, stream);
                client.lock().take();
            }
        };
        std::thread::Builder::new().name("gdb".into()).spawn(accept).map_err(failed)?;
        Ok(server)
    }
}

impl Drop for GdbServer {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Release);
        self.client.lock().take().inspect(|client| drop(client.shutdown(Shutdown::Both)));
        // Only a connection ends the wait for one.
        drop(TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, self.port).into(), Duration::from_secs(1)));
    }
}

fn serve(probe: &Probe, stream: TcpStream) -> Option<()> {
    // A port scanner, or a web page's request to localhost, must not halt the chip.
    let mut first = [0];
    stream.set_read_timeout(Some(GREETING_PATIENCE)).and_then(|()| stream.peek(&mut first)).ok()?;
    b"+$\x03".contains(&first[0]).then_some(())?;
    stream.set_read_timeout(None).and(stream.set_nodelay(true)).ok()?;
    let wire = Wire { stream: io::BufReader::new(stream), unsent: Vec::new() };
    let stub = GdbStub::builder(wire).packet_buffer_size(PACKET_BYTES).build().ok()?;
    let mut chip = Chip::attach(probe).ok()?;
    drop(stub.run_blocking::<Chip>(&mut chip));
    chip.detach().ok()
}

/// gdbstub reads and writes a byte at a time.
pub struct Wire {
    stream: io::BufReader<TcpStream>,
    unsent: Vec<u8>,
}

impl Connection for Wire {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.unsent.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Write::write_all(self.stream.get_mut(), &std::mem::take(&mut self.unsent))
    }
}

impl ConnectionExt for Wire {
    fn read(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        Connection::flush(self)?;
        self.stream.read_exact(&mut byte).map(|()| byte[0])
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Connection::flush(self)?;
        self.stream.get_ref().set_nonblocking(true)?;
        let first = io::BufRead::fill_buf(&mut self.stream).map(|bytes| bytes.first().copied());
        self.stream.get_ref().set_nonblocking(false)?;
        match first {
            Ok(None) => Err(io::ErrorKind::UnexpectedEof.into()),
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => Ok(None),
            first => first,
        }
    }
}

impl BlockingEventLoop for Chip {
    type Target = Self;
    type Connection = Wire;
    type StopReason = SingleThreadStopReason<u32>;

    fn wait_for_stop_reason(
        chip: &mut Self,
        wire: &mut Wire,
    ) -> Result<Event<Self::StopReason>, WaitForStopReasonError<Error, io::Error>> {
        loop {
            if wire.peek().map_err(WaitForStopReasonError::Connection)?.is_some() {
                return ConnectionExt::read(wire).map(Event::IncomingData).map_err(WaitForStopReasonError::Connection);
            }
            if chip.probe.wait(GLANCE, |info| info.state != CoreState::Running).info.state != CoreState::Running {
                return chip.stop_reason().map(Event::TargetStopped).map_err(WaitForStopReasonError::Target);
            }
        }
    }

    fn on_interrupt(chip: &mut Self) -> Result<Option<Self::StopReason>> {
        chip.probe.with(|debugger| debugger.halt()).map(|()| Some(SingleThreadStopReason::Signal(Signal::SIGINT)))
    }
}
