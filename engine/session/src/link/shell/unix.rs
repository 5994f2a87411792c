//! The master side of a Unix pty.

use portable_pty::MasterPty;
use rustix::process::{Pid, Signal, kill_process_group};
use std::io;

pub use crate::link::descriptor::Descriptor as Wire;

/// portable-pty's own writer sends a newline when dropped, which would run a half-typed line.
pub fn wire(master: &dyn MasterPty) -> io::Result<Wire> {
    let descriptor = master.as_raw_fd().ok_or(io::ErrorKind::Unsupported)?;
    #[expect(unsafe_code, reason = "portable-pty gives out only a raw descriptor")]
    // SAFETY: `master` owns the descriptor and outlives the call.
    unsafe {
        Wire::duplicate(descriptor)
    }
}

pub fn kill(pid: u32) {
    // The program leads its own group. This fails only if it has just gone.
    let _ = Pid::from_raw(pid as i32).map(|pid| kill_process_group(pid, Signal::KILL));
}
