//! Semihosting's console and exit. Firmware is never given this computer's files.

use crate::Pipe;
use crate::debugger::{Debugger, Notice};
use crate::failure::Fallible;
use crate::memory::PlainMemory;
use crate::symbols::Memory;
use probe_rs::semihosting::SemihostingCommand;
use std::num::NonZeroU32;
use std::sync::Arc;

const CONSOLE: &str = ":tt";
const SYS_ISTTY: u32 = 0x09;
/// The rest of a longer write is reported as not done, and the firmware sends it again.
const MAX_WRITE_BYTES: u64 = 64 << 10;

impl Debugger {
    pub fn open_semihosting(&mut self) -> Fallible<Arc<Pipe>> {
        self.wire.session()?;
        Ok(self.console_pipe().0)
    }

    /// And whether it is new.
    fn console_pipe(&mut self) -> (Arc<Pipe>, bool) {
        let open = self.console.take().filter(|pipe| !pipe.is_closed());
        let is_new = open.is_none();
        let pipe = open.unwrap_or_else(|| Pipe::new(self.shared.clone()));
        pipe.refuse_writes(Some("semihosting takes no input".into()));
        (self.console.insert(pipe).clone(), is_new)
    }

    fn print(&mut self, bytes: &[u8]) {
        let (pipe, is_new) = self.console_pipe();
        pipe.deliver(bytes);
        if is_new {
            self.notify(Notice::Semihosting);
        }
    }

    /// Gives the exit code, if the firmware has ended. probe-rs has already set the answer to "failed".
    pub(crate) fn serve_semihosting(&mut self, call: SemihostingCommand) -> Fallible<Option<u32>> {
        let mut memory = PlainMemory { core: self.wire.core()?, layout: &self.layout };
        let argument = memory.core.registers().argument_register(1).id();
        let block: u64 = memory.core.read_core_reg(argument)?;
        let (mut output, mut exit_code) = (Vec::new(), None);
        match call {
            SemihostingCommand::ExitSuccess => exit_code = Some(0),
            SemihostingCommand::ExitError(details) => exit_code = Some(details.exit_status.unwrap_or(1)),
            // The length is checked first, since probe-rs would allocate whatever the firmware says.
            SemihostingCommand::Open(request)
                if memory.number(block + 8, 4) == Some(CONSOLE.len() as u64)
                    && request.path(&mut memory.core).is_ok_and(|path| path == CONSOLE) =>
            {
                request.respond_with_handle(&mut memory.core, NonZeroU32::MIN)?;
            }
            SemihostingCommand::Close(request) => request.success(&mut memory.core)?,
            SemihostingCommand::WriteConsole(request) => {
                output = request.read(&mut memory.core).unwrap_or_default().into()
            }
            SemihostingCommand::Write(request) => {
                let [start, length] = [4, 8].map(|offset| memory.number(block + offset, 4).unwrap_or(0));
                output = vec![0; length.min(MAX_WRITE_BYTES) as usize];
                if memory.fill(start, &mut output).is_err() {
                    output.clear();
                }
                request.write_status(&mut memory.core, (length - output.len() as u64) as i32)?;
            }
            SemihostingCommand::Time(request) => request.write_current_time(&mut memory.core)?,
            SemihostingCommand::Unknown(call) => {
                call.write_status(&mut memory.core, if call.operation == SYS_ISTTY { 1 } else { -1 })?;
            }
            _ => {}
        }
        drop(memory);
        output.extend(exit_code.map(|code| format!("\n[exited with code {code}]\n")).unwrap_or_default().bytes());
        if !output.is_empty() {
            self.print(&output);
        }
        Ok(exit_code)
    }
}
