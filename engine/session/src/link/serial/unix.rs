//! Opening a serial port on Linux and macOS.

use super::{busy, missing};
use crate::link::holders;
use benchside_model::{Code, Error, Result};
use rustix::termios::{ControlModes, OptionalActions, ioctl_tiocnxcl, tcgetattr, tcsetattr};
use serialport::{ErrorKind, SerialPortBuilder};
use std::fs;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::time::Duration;

pub use crate::link::descriptor::Descriptor as Wire;
pub use serialport::TTYPort as Port;

/// An adapter with no latency timer is still polled once a millisecond, and its firmware batches.
const ADAPTER_LATENCY: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 3 } else { 17 });

pub fn open(name: &str, builder: SerialPortBuilder) -> Result<(Port, Wire, Option<Duration>)> {
    let device = fs::canonicalize(name).map_err(|_| missing(name))?;
    let metadata = fs::metadata(&device).map_err(|_| missing(name))?;
    if !metadata.file_type().is_char_device() {
        return Err(Error::invalid(format!("{name} is not a serial port")));
    }
    let is_pty = device.starts_with("/dev/pts") || device.to_string_lossy().starts_with("/dev/ttys");
    // Locks bind neither root nor a program that opened first and took none, and two readers split the bytes.
    if is_taken(&device, is_pty) {
        return Err(busy(name, &device));
    }
    let port = builder.open_native().map_err(|cause| match cause.kind() {
        ErrorKind::NoDevice => busy(name, &device),
        ErrorKind::Io(io::ErrorKind::NotFound) => missing(name),
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => {
            forbidden(name, metadata.gid(), &fs::read_to_string("/etc/group").unwrap_or_default())
        }
        _ => Error::new(Code::Failed, format!("could not open {name}: {cause}")),
    })?;
    let failed = |cause: io::Error| Error::new(Code::Failed, format!("could not set up {name}: {cause}"));
    #[expect(unsafe_code, reason = "serialport gives out only a raw descriptor")]
    // SAFETY: `port` owns the descriptor and outlives the call.
    let wire = unsafe { Wire::duplicate(port.as_raw_fd()) }.map_err(failed)?;
    keep_lines_on_close(&wire).map_err(|errno| failed(errno.into()))?;
    Ok((port, wire, (!is_pty).then(|| latency(&device))))
}

/// A pty's other side often keeps the port open too, so there only an exclusive holder or a login counts.
fn is_taken(device: &Path, is_pty: bool) -> bool {
    let holders = holders::of(device);
    let has_rival = holders.iter().any(|holder| !is_pty || !holder.runs_a_pty);
    has_rival && (!is_pty || holders::is_someones_terminal(device) || is_marked_exclusive(device))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "rustix has no wrapper for TIOCGEXCL")]
fn is_marked_exclusive(device: &Path) -> bool {
    use rustix::fs::{Mode, OFlags};
    use rustix::ioctl::{Getter, Opcode, ioctl, opcode};
    const TIOCGEXCL: Opcode = opcode::read::<std::ffi::c_int>(b'T', 0x40);
    let opened =
        rustix::fs::open(device, OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    // SAFETY: this request writes one `int`, as ioctl_tty(2) says.
    opened.and_then(|file| unsafe { ioctl(file, Getter::<TIOCGEXCL, std::ffi::c_int>::new()) }).is_ok_and(|on| on != 0)
}

#[cfg(not(target_os = "linux"))]
fn is_marked_exclusive(_: &Path) -> bool {
    false
}

/// With HUPCL set, closing drops DTR and RTS, which resets many boards.
fn keep_lines_on_close(wire: &Wire) -> rustix::io::Result<()> {
    let mut settings = tcgetattr(&wire.file)?;
    if !settings.control_modes.contains(ControlModes::HUPCL) {
        return Ok(());
    }
    settings.control_modes.remove(ControlModes::HUPCL);
    tcsetattr(&wire.file, OptionalActions::Now, &settings)
}

fn latency(device: &Path) -> Duration {
    let timer = Path::new("/sys/class/tty").join(device.file_name().unwrap_or_default()).join("device/latency_timer");
    let milliseconds = fs::read_to_string(timer).ok().and_then(|text| text.trim().parse::<u64>().ok());
    milliseconds.map_or(ADAPTER_LATENCY, |milliseconds| Duration::from_millis(milliseconds + 2))
}

fn forbidden(name: &str, group_id: u32, groups: &str) -> Error {
    let id = group_id.to_string();
    let group = groups.lines().find(|line| line.split(':').nth(2) == Some(&id));
    let group = group.and_then(|line| line.split(':').next()).unwrap_or(&id);
    let mend = match group_id {
        0 => "add a udev rule that gives it to a group of yours, such as dialout".into(),
        _ => format!("run `sudo usermod -aG {group} $USER`, then log in again"),
    };
    Error::new(Code::Permission, format!("{name} belongs to the group {group}, and this user may not open it"))
        .hint(mend)
}

/// The exclusive flag would outlive us if the other side of a pty keeps it open.
pub fn release(port: &mut Port) {
    #[expect(unsafe_code, reason = "serialport gives out only a raw descriptor")]
    // SAFETY: `port` owns the descriptor and outlives the call.
    let _ = ioctl_tiocnxcl(unsafe { std::os::fd::BorrowedFd::borrow_raw(port.as_raw_fd()) });
}

#[cfg(test)]
mod tests {
    #[test]
    fn missing_permission_names_the_group_to_join() {
        let hint = |group| super::forbidden("/dev/ttyUSB0", group, "root:x:0:\nuucp:x:14:me\n").hint.unwrap();
        assert!(hint(14).contains("usermod -aG uucp ") && !hint(0).contains("usermod"));
    }
}
