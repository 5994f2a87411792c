//! How to open a line of a file in the person's editor.
//! A device may have named the file, so it is only ever one whole argument, and is never run.

use std::path::Path;

/// Tried in this order when the person has named no editor.
const KNOWN: [&str; 11] = ["code", "codium", "zed", "subl", "kate", "gedit", "nvim", "vim", "hx", "micro", "nano"];
/// What a desktop opens to be read, where it would run a script.
const PLAIN_SOURCE: [&str; 12] = ["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "rs", "s", "asm", "ld", "zig"];

#[derive(Debug, Clone, PartialEq)]
pub enum Opening {
    /// A program and its arguments, to be run in a shell tab.
    InTerminal(Vec<String>),
    InOwnWindow(Vec<String>),
    /// The desktop picks the program, and cannot be told the line.
    ByDesktop,
}

/// The person's editor, with its own arguments.
pub fn find() -> Option<Vec<String>> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    // A bare path may have spaces or backslashes in it.
    let words =
        |text: String| if Path::new(&text).is_file() { Some(vec![text]) } else { shell_words::split(&text).ok() };
    named.filter_map(words).find(|words| !words.is_empty()).or_else(|| KNOWN.into_iter().find_map(installed))
}

fn installed(name: &str) -> Option<Vec<String>> {
    let endings: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
    let path = std::env::var_os("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut files =
        folders.flat_map(|folder| endings.iter().map(move |ending| folder.join(name).with_extension(ending)));
    Some(vec![files.find(|file| file.is_file())?.to_str()?.into()])
}

pub fn opening(editor: Option<Vec<String>>, path: &str, line: u64) -> Option<Opening> {
    // An absolute path cannot be taken for an option.
    if !Path::new(path).is_absolute() || path.contains(char::is_control) {
        return None;
    }
    let Some(mut command) = editor else {
        let extension = Path::new(path).extension()?.to_str()?.to_lowercase();
        return PLAIN_SOURCE.contains(&extension.as_str()).then_some(Opening::ByDesktop);
    };
    let name = Path::new(command.first()?).file_stem()?.to_str()?.to_lowercase();
    let (joined, plus) = (format!("{path}:{line}"), vec![format!("+{line}"), path.into()]);
    let (has_window, arguments) = match name.as_str() {
        "code" | "code-insiders" | "codium" | "cursor" | "windsurf" => (true, vec!["--goto".into(), joined]),
        "zed" | "zeditor" | "subl" | "sublime_text" => (true, vec![joined]),
        "kate" | "kwrite" | "clion" | "idea" | "rustrover" | "xed" | "mate" => {
            (true, vec!["--line".into(), line.to_string(), path.into()])
        }
        "gedit" | "gnome-text-editor" | "geany" | "gvim" | "mvim" => (true, plus),
        "notepad++" => (true, vec![format!("-n{line}"), path.into()]),
        "notepad" => (true, vec![path.into()]),
        "hx" | "helix" => (false, vec![joined]),
        _ => (false, plus),
    };
    command.extend(arguments);
    Some(if has_window { Opening::InOwnWindow(command) } else { Opening::InTerminal(command) })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        shell_words::split(text).unwrap()
    }

    #[test]
    fn each_editor_is_told_the_line_in_its_own_way() {
        for (editor, expected) in [
            ("/usr/bin/code -w", Opening::InOwnWindow(words("/usr/bin/code -w --goto '/a b/$(x).c:7'"))),
            ("clion.sh", Opening::InOwnWindow(words("clion.sh --line 7 '/a b/$(x).c'"))),
            ("hx", Opening::InTerminal(words("hx '/a b/$(x).c:7'"))),
            ("emacs -nw", Opening::InTerminal(words("emacs -nw +7 '/a b/$(x).c'"))),
        ] {
            assert_eq!(opening(Some(words(editor)), "/a b/$(x).c", 7), Some(expected));
        }
    }

    #[test]
    fn a_name_from_a_device_is_never_an_option_or_a_program() {
        for path in ["-c!reboot", "+!reboot", "/a\n.c"] {
            assert_eq!(opening(Some(words("vim")), path, 1), None);
        }
        for path in ["/a/run.sh", "/a/run.py", "/a/run.c.desktop", "/a/run"] {
            assert_eq!(opening(None, path, 1), None);
        }
        assert_eq!(opening(None, "/a/start.S", 1), Some(Opening::ByDesktop));
    }
}
