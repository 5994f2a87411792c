//! Command completion on consoles that others wrote.

use crate::support::*;
use serde_json::json;

/// Each step is a command, its output, and why it ended.
#[track_caller]
fn converse(command: &[&str], steps: &[(&str, &str, &str)]) {
    let bench = Bench::serving("host");
    let mut ai = bench.ai("test");
    let session = ai.open(json!({ "kind": "shell", "command": command }));
    ai.wait_for(&session, r"\S $");
    for (line, output, ended) in steps {
        assert_eq!(ai.run(&session, line), [*output, *ended], "{line}\n{:?}", ai.read(&session, "text"));
    }
}

fn converse_with_shell(command: &[&str]) {
    let words = (0..60).map(|n| format!("word{n}")).collect::<Vec<_>>().join(" ");
    let steps = [
        ("echo hello", "hello", "prompt"),
        (&format!("echo {words}"), &words, "prompt"),
        ("cd /usr/share", "", "prompt"),
        ("echo 温度; sleep 1; echo 'echo x'", "温度\necho x", "prompt"),
        ("for i in 1 2; do\necho $i\ndone", "1\n2", "prompt"),
        ("printf 'Erase? [y/N] '; read answer; echo got $answer", "Erase? [y/N]", "input"),
        ("y", "got y", "prompt"),
        ("printf '10%%\\r100%%\\n'", "100%", "prompt"),
    ];
    converse(command, &steps);
}

#[test]
fn bash() {
    converse_with_shell(&["env", r"PS1=\[\e[32m\]\u@lab\[\e[m\]:\w \#\$ ", "bash", "--norc"]);
}

#[test]
fn bash_on_a_dumb_terminal() {
    converse_with_shell(&["env", "TERM=dumb", r"PS1=\w\$ ", "bash", "--norc"]);
}

#[test]
fn zsh() {
    converse_with_shell(&["env", "PS1=%n %~ %# ", "zsh", "-f"]);
}

#[test]
fn busybox() {
    converse_with_shell(&["busybox", "sh"]);
}

#[test]
fn dash() {
    converse_with_shell(&["dash"]);
}

#[test]
fn a_line_editor_that_is_wrong_about_the_width() {
    let words = (0..60).map(|n| format!("word{n}")).collect::<Vec<_>>().join(" ");
    let long = format!("echo {words}");
    let steps = [
        ("stty cols 50", "", "prompt"),
        (&long, &words, "prompt"),
        ("stty cols 130", "", "prompt"),
        (&long, &words, "prompt"),
    ];
    converse(&["bash", "--norc"], &steps);
}

#[test]
fn programs_inside_a_shell() {
    let steps = [
        ("printf 'no newline'", "no newline", "prompt"),
        ("/usr/bin/python3 -q", "", "prompt"),
        ("def twice(x):", "", "prompt"),
        ("    return 2 * x", "", "prompt"),
        ("", "", "prompt"),
        ("twice(21)", "42", "prompt"),
        ("exit()", "", "prompt"),
        ("gdb -q -nx", "", "prompt"),
        ("p/x 255", "$1 = 0xff", "prompt"),
        ("quit", "", "prompt"),
        ("exit 3", "exit", "disconnect"),
    ];
    converse(&["bash", "--norc"], &steps);
}

#[test]
fn pagers_ask_for_input() {
    let bench = Bench::serving("host");
    let mut ai = bench.ai("test");
    let session = ai.open(json!({ "kind": "shell", "command": ["bash", "--norc"] }));
    for (pager, last_line) in [("more", "--More--"), ("less", ":")] {
        let [output, ended] = ai.run(&session, &format!("seq 100 | {pager}"));
        assert!(ended == "input" && output.starts_with("1\n2\n") && output.ends_with(last_line), "{ended}: {output}");
        ai.ok("session_send", json!({ "session": session, "text": "q" }));
        ai.wait_for(&session, r"[$#] $");
    }
    assert_eq!(ai.run(&session, "echo back"), ["back", "prompt"]);
}
