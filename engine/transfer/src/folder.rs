//! Where received files go. The sender chooses only a name, and is not trusted with that.

use crate::offer::Offer;
use crate::wire::CRC32;
use crate::{MAX_BYTES, MAX_FILES};
use benchside_model::{Code, Error, Result};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use tempfile::NamedTempFile;

/// Leaves room for a number within the 255 bytes that file systems allow.
const NAME_BYTES: usize = 200;
const MAX_NAMESAKES: usize = 10_000;

pub fn too_large() -> Error {
    Error::too_large("the transfer", MAX_BYTES)
}

pub fn too_many_files() -> Error {
    Error::new(Code::TooLarge, format!("the transfer has more than the limit of {MAX_FILES} files"))
}

#[derive(Debug, Clone, PartialEq)]
pub struct Saved {
    pub path: PathBuf,
    pub size: u64,
    pub crc32: u32,
}

/// It is made when the first file is announced.
pub struct Folder {
    path: PathBuf,
    saved: Vec<Saved>,
}

/// A file on its way in, under a hidden name. Dropping it deletes it.
pub struct Arrival {
    pub name: String,
    pub size: Option<u64>,
    pub received: u64,
    room: u64,
    crc: crc::Digest<'static, u32, crc::Table<16>>,
    file: BufWriter<NamedTempFile>,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, saved: Vec::new() }
    }

    pub fn saved(&self) -> &[Saved] {
        &self.saved
    }

    pub(crate) fn begin(&self, offer: &Offer) -> Result<Arrival> {
        let room = MAX_BYTES as u64 - self.saved.iter().map(|saved| saved.size).sum::<u64>();
        if self.saved.len() == MAX_FILES {
            return Err(too_many_files());
        } else if offer.size.is_some_and(|size| size > room) {
            return Err(too_large());
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".receiving-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let file = std::fs::create_dir_all(&self.path).and_then(|()| builder.tempfile_in(&self.path));
        let file = file.map_err(|cause| Error::storage("make a file in the download folder", cause))?;
        let (name, file) = (safe_name(&offer.name), BufWriter::with_capacity(64 << 10, file));
        Ok(Arrival { name, size: offer.size, received: 0, room, crc: CRC32.digest(), file })
    }

    /// Gives the file its name, or that name with a number if it is taken.
    pub(crate) fn keep(&mut self, arrival: Arrival) -> Result<()> {
        let Arrival { name, received, crc, file, .. } = arrival;
        let unsaved = |cause: &dyn std::fmt::Display| Error::storage(format!("save {name}"), cause);
        let mut file = file.into_inner().map_err(|cause| unsaved(&cause))?;
        file.as_file().sync_data().map_err(|cause| unsaved(&cause))?;
        let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
        for number in 0..MAX_NAMESAKES {
            let path = self.path.join(if number == 0 { name.clone() } else { format!("{stem}-{number}{extension}") });
            match file.persist_noclobber(&path) {
                Ok(_) => {
                    self.saved.push(Saved { path, size: received, crc32: crc.finalize() });
                    return Ok(());
                }
                Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => file = refusal.file,
                Err(refusal) => return Err(unsaved(&refusal.error)),
            }
        }
        Err(unsaved(&"too many files have that name"))
    }
}

impl Arrival {
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.received += bytes.len() as u64;
        if self.received > self.room {
            return Err(too_large());
        }
        self.crc.update(bytes);
        self.file.write_all(bytes).map_err(|cause| Error::storage(format!("write {}", self.name), cause))
    }
}

/// One visible file name that means the same on every system.
fn safe_name(offered: &str) -> String {
    let last = offered.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_plain = |c: char| c.is_alphanumeric() || " ._-+=,@#()[]".contains(c);
    let mut name: String = last.chars().map(|c| if is_plain(c) { c } else { '_' }).collect();
    name.truncate(name.floor_char_boundary(NAME_BYTES));
    let name = name.trim_start().trim_end_matches(['.', ' ']);
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT")).is_some_and(|n| n.chars().count() == 1);
    let is_windows_device = is_port || ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str());
    match name {
        "" => "received".into(),
        _ if is_windows_device || name.starts_with(['.', '-']) => format!("_{name}"),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_the_folder_hide_or_be_a_device() {
        let cases = [
            ("../../.ssh/authorized_keys", "authorized_keys"),
            ("/etc/passwd", "passwd"),
            (r"C:\Windows\a.dll", "a.dll"),
            ("C:a.txt:stream", "C_a.txt_stream"),
            ("..", "received"),
            ("logs/", "received"),
            (".bashrc", "_.bashrc"),
            ("-rf", "_-rf"),
            ("com1.txt", "_com1.txt"),
            ("nul", "_nul"),
            ("a\x1b[2J\n\u{202e}$(b)", "a_[2J___(b)"),
            ("温度 log.tar.gz", "温度 log.tar.gz"),
        ];
        cases.iter().for_each(|(offered, name)| assert_eq!(safe_name(offered), *name));
        assert!(safe_name(&"温".repeat(400)).len() <= NAME_BYTES);
    }

    #[test]
    fn nothing_is_overwritten_and_nothing_unfinished_stays() {
        let temporary = tempfile::tempdir().unwrap();
        let (mut folder, offer) = (Folder::new(temporary.path().into()), Offer::parse(b"log.tar.gz\0"));
        for content in ["first", "second"] {
            let mut arrival = folder.begin(&offer).unwrap();
            arrival.append(content.as_bytes()).unwrap();
            folder.keep(arrival).unwrap();
        }
        folder.begin(&offer).unwrap().append(b"half").unwrap();
        let read = |name| std::fs::read_to_string(temporary.path().join(name)).unwrap();
        assert_eq!([read("log.tar.gz"), read("log-1.tar.gz")], ["first", "second"]);
        assert_eq!(temporary.path().read_dir().unwrap().count(), 2);
    }

    #[test]
    fn the_limit_holds_whether_or_not_the_size_was_announced() {
        let temporary = tempfile::tempdir().unwrap();
        let mut folder = Folder::new(temporary.path().into());
        folder.saved.push(Saved { path: PathBuf::new(), size: MAX_BYTES as u64 - 4, crc32: 0 });
        assert_eq!(folder.begin(&Offer::parse(b"a\x005 0")).err(), Some(too_large()));
        assert_eq!(folder.begin(&Offer::parse(b"a\x001 0")).unwrap().append(b"12345"), Err(too_large()));
    }
}
