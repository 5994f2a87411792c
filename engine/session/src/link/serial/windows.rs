//! Opening a serial port on Windows, where a port has one user at a time without our asking.

use super::{busy, missing};
use benchside_model::{Code, Error, Result};
use parking_lot::Mutex;
use serialport::{ClearBuffer, ErrorKind, SerialPort, SerialPortBuilder};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use serialport::COMPort as Port;

/// A pending read blocks writes on the same handle, so reads wait no longer than this.
const TURN: Duration = Duration::from_millis(5);
/// The default of the FTDI driver, whose setting cannot be read from here.
const ADAPTER_LATENCY: Duration = Duration::from_millis(18);

pub struct Wire {
    port: Mutex<Port>,
    hung_up: AtomicBool,
}

pub fn open(name: &str, builder: SerialPortBuilder) -> Result<(Port, Wire, Option<Duration>)> {
    let failed = |cause: serialport::Error| match cause.kind() {
        ErrorKind::NoDevice if crate::list_ports().iter().any(|port| port.port.eq_ignore_ascii_case(name)) => {
            busy(name, Path::new(name))
        }
        ErrorKind::NoDevice => missing(name),
        _ => Error::new(Code::Failed, format!("could not open {name}: {cause}")),
    };
    let port = builder.timeout(TURN).open_native().map_err(failed)?;
    let wire = Wire { port: port.try_clone_native().map_err(failed)?.into(), hung_up: false.into() };
    Ok((port, wire, Some(ADAPTER_LATENCY)))
}

pub fn release(_: &mut Port) {}

fn timed(result: io::Result<usize>) -> io::Result<usize> {
    result.or_else(|error| if error.kind() == io::ErrorKind::TimedOut { Ok(0) } else { Err(error) })
}

impl Wire {
    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.hung_up.load(Ordering::Acquire) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut port = self.port.lock();
        let result = timed(port.read(buffer));
        parking_lot::MutexGuard::unlock_fair(port);
        result
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        timed(self.port.lock().write(bytes))
    }

    pub fn hang_up(&self) {
        self.hung_up.store(true, Ordering::Release);
    }

    pub fn discard_output(&self) {
        // This fails only if the device is gone, and its output with it.
        let _ = self.port.lock().clear(ClearBuffer::Output);
    }
}
