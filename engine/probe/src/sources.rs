//! Finding, in this workspace, the source files that an ELF names.

use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 8 << 20;
const LINE_CHARS: usize = 100;

#[derive(Debug, Clone)]
pub struct Sources {
    /// Canonical.
    pub root: PathBuf,
    /// A folder whose files are never read for an AI.
    pub hidden: Option<PathBuf>,
}

impl Sources {
    /// For a canonical path.
    pub fn exposes(&self, path: &Path) -> bool {
        let has_detour = path.components().any(|part| part == std::path::Component::ParentDir);
        path.starts_with(&self.root)
            && !has_detour
            && self.hidden.as_ref().is_none_or(|hidden| !path.starts_with(hidden))
    }

    /// A build in a container or on another computer has other folders above the project's own.
    pub fn find(&self, file: &str, elf: &str) -> Option<PathBuf> {
        let elf = self.root.join(elf);
        let beside_elf = elf.ancestors().skip(1).take(2).map(|folder| folder.join(file));
        // A bare name alone could be any library's `mod.rs` or `main.c`.
        let endings = file.match_indices('/').map(|(at, _)| &file[at + 1..]).filter(|ending| ending.contains('/'));
        let is_toolchain = ["/rustc/", "/.cargo/", "/.rustup/"].iter().any(|folder| file.contains(folder));
        let moved = endings.filter(|_| !is_toolchain).map(|ending| self.root.join(ending));
        // On Windows, even asking whether `//host/share` exists sends the user's credentials there.
        let mut candidates = [self.root.join(file)].into_iter().chain(beside_elf).chain(moved);
        candidates
            .find(|path| !file.starts_with("//") && path.is_file())
            .and_then(|path| dunce::canonicalize(path).ok())
    }

    /// The name to show, and the text of a line. An ELF can name any file, so only the workspace's are read.
    pub(crate) fn quote(&self, file: &str, line: u32, elf: &str) -> (String, Option<String>) {
        let found = self.find(file, elf);
        let Some((path, inside)) = found.as_ref().and_then(|path| Some((path, path.strip_prefix(&self.root).ok()?)))
        else {
            return (file.into(), None);
        };
        (inside.to_string_lossy().replace('\\', "/"), self.exposes(path).then(|| line_of(path, line)).flatten())
    }
}

fn line_of(path: &Path, line: u32) -> Option<String> {
    path.metadata().ok().filter(|metadata| metadata.len() <= MAX_FILE_BYTES)?;
    let bytes = std::fs::read(path).ok()?;
    let text = String::from_utf8_lossy(bytes.split(|byte| *byte == b'\n').nth(line.checked_sub(1)? as usize)?);
    Some(text.trim_start_matches('\u{feff}').trim().replace('\t', " ").chars().take(LINE_CHARS).collect())
}
