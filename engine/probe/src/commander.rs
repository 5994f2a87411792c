//! SEGGER's J-Link Commander, for what only SEGGER's own software can do.

use benchside_model::{Code, Error, ProbeInfo, Result};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const SEGGER_VENDOR: &str = "1366:";
const PATIENCE: Duration = Duration::from_secs(300);
const OUTPUT_BYTES: u64 = 4000;
/// `jlink` alone is also the name of a Java tool.
const PROGRAM: &str = if cfg!(windows) { "JLink.exe" } else { "JLinkExe" };
const USUAL_FOLDERS: [&str; 4] = [
    "/opt/SEGGER/JLink",
    "/Applications/SEGGER/JLink",
    r"C:\Program Files\SEGGER\JLink",
    r"C:\Program Files (x86)\SEGGER\JLink",
];

pub fn find() -> Result<PathBuf> {
    let on_path = which::which_all(PROGRAM).into_iter().flatten();
    let mut on_path = on_path.filter(|path| !cfg!(windows) || path.with_file_name("JLinkARM.dll").exists());
    let usual = || {
        USUAL_FOLDERS
            .iter()
            .map(|folder| Path::new(folder).join(PROGRAM))
            .find(|path| path.is_absolute() && path.is_file())
    };
    on_path.next().or_else(usual).ok_or_else(|| {
        Error::new(Code::NotFound, format!("this needs SEGGER's J-Link Commander ({PROGRAM}), which is not installed"))
            .hint("install the J-Link Software Pack from segger.com; flashing and debugging work without it")
    })
}

/// The arguments that name the probe, and the chip if it has been connected.
pub fn selection(serial: Option<&str>, connected: Option<&ProbeInfo>) -> Vec<String> {
    let serial = serial.filter(|serial| serial.bytes().all(|byte| byte.is_ascii_digit()));
    let mut arguments: Vec<String> =
        serial.iter().flat_map(|serial| ["-USB", serial.trim_start_matches('0')]).map(Into::into).collect();
    if let Some(info) = connected {
        let protocol = info.protocol.as_deref().unwrap_or("SWD");
        arguments
            .extend(["-Device", &info.chip, "-If", protocol, "-Speed", &info.speed_khz.to_string()].map(Into::into));
    }
    arguments
}

/// Gives the end of what it printed. `check` gives an error to stop it.
pub fn run(
    program: &Path,
    selection: &[String],
    script: &str,
    folder: &Path,
    check: impl Fn() -> Result<()>,
) -> Result<String> {
    let failed = |cause: std::io::Error| Error::new(Code::Failed, format!("could not run J-Link Commander: {cause}"));
    let scratch = tempfile::tempdir().map_err(failed)?;
    let commands = scratch.path().join("commands.jlink");
    std::fs::write(&commands, format!("{}\nexit\n", script.trim_end())).map_err(failed)?;
    let mut log = tempfile::tempfile().map_err(failed)?;
    let mut command = Command::new(program);
    command
        .args(["-NoGui", "1", "-ExitOnError", "1"])
        .args(selection)
        .arg("-CommandFile")
        .arg(&commands)
        .current_dir(folder);
    command.stdin(Stdio::null()).stdout(log.try_clone().map_err(failed)?).stderr(log.try_clone().map_err(failed)?);
    let (mut child, deadline) = (command.spawn().map_err(failed)?, Instant::now() + PATIENCE);
    let status = loop {
        if let Some(status) = child.try_wait().map_err(failed)? {
            break status;
        }
        let late =
            (Instant::now() > deadline).then(|| Error::new(Code::Failed, "J-Link Commander ran for five minutes"));
        if let Some(error) = check().err().or(late) {
            drop(child.kill().and_then(|()| child.wait()));
            return Err(error.with("stopped", true));
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    let (length, mut output) = (log.metadata().map_err(failed)?.len(), Vec::new());
    log.seek(std::io::SeekFrom::Start(length.saturating_sub(OUTPUT_BYTES)))
        .and_then(|_| log.read_to_end(&mut output))
        .map_err(failed)?;
    let output = String::from_utf8_lossy(&output).trim().to_owned();
    match status.success() {
        true => Ok(output),
        false => Err(Error::new(Code::Failed, format!("J-Link Commander failed ({status})")).with("output", output)),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// SEGGER's program may not be passed on, so a script stands in for it.
    #[test]
    fn it_is_given_the_probe_and_the_script_and_its_failure_is_told() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join(PROGRAM);
        let stand_in = "#!/bin/sh\necho \"$1 $2 $3 $4 $5 $6 $7\"; cat \"$8\"; ! grep -q fail \"$8\"\n";
        std::fs::write(&program, stand_in).unwrap();
        std::fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
        let run = |script| run(&program, &selection(Some("000683001"), None), script, folder.path(), || Ok(()));
        assert_eq!(run("VCOM enable").unwrap(), "-NoGui 1 -ExitOnError 1 -USB 683001 -CommandFile\nVCOM enable\nexit");
        assert!(run("fail").unwrap_err().progress["output"].as_str().unwrap().contains("fail"));
    }
}
