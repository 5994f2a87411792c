//! Which other programs have a port open. Only Linux tells; elsewhere none are found.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Holder {
    pub pid: u32,
    pub name: String,
    /// It has the master side of some pty, so it is more likely the device than a rival for it.
    pub runs_a_pty: bool,
}

fn processes() -> impl Iterator<Item = (u32, PathBuf)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
}

/// The likeliest rival first. Other users' processes cannot be seen.
pub fn of(device: &Path) -> Vec<Holder> {
    let holder = |(pid, folder): (u32, PathBuf)| {
        let descriptors = fs::read_dir(folder.join("fd")).ok()?.flatten();
        let open: Vec<PathBuf> = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok()).collect();
        open.iter().any(|path| path == device).then(|| Holder {
            pid,
            name: fs::read_to_string(folder.join("comm")).unwrap_or_default().trim().into(),
            runs_a_pty: open.iter().any(|path| path.ends_with("ptmx")),
        })
    };
    let mut holders: Vec<Holder> = processes().filter_map(holder).collect();
    holders.sort_by_key(|holder| (holder.runs_a_pty, std::cmp::Reverse(holder.pid)));
    holders
}

/// Whether the device is some process's controlling terminal.
#[cfg(unix)]
pub fn is_someones_terminal(device: &Path) -> bool {
    let Ok(number) = fs::metadata(device).map(|metadata| std::os::unix::fs::MetadataExt::rdev(&metadata)) else {
        return false;
    };
    // In proc_pid_stat(5), `tty_nr` is the fifth field after the name in brackets.
    let terminal = |stat: String| stat.rsplit(')').next()?.split_whitespace().nth(4)?.parse::<u64>().ok();
    processes().any(|(_, folder)| fs::read_to_string(folder.join("stat")).ok().and_then(terminal) == Some(number))
}
