//! The commands, their exit codes, and who owns a workspace.

use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;

fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// An owner that Benchside started by itself, stopped when this is dropped.
struct Lasting(rustix::process::Pid);

impl Lasting {
    fn of(bench: &Bench) -> Self {
        let socket =
            bench.stored_files().into_iter().find(|file| file.ends_with("token")).unwrap().with_file_name("socket");
        let stream = std::os::unix::net::UnixStream::connect(socket).unwrap();
        Self(rustix::net::sockopt::socket_peercred(stream).unwrap().pid)
    }
}

impl Drop for Lasting {
    fn drop(&mut self) {
        rustix::process::kill_process(self.0, rustix::process::Signal::TERM).unwrap();
    }
}

#[test]
fn call_finds_the_open_workspace_above_it_and_exits_by_the_cause() {
    let (bench, device) = (Bench::serving("connect"), Device::shouting());
    std::fs::create_dir(bench.path("work/src")).unwrap();
    let call = |tool: &str, arguments: Value| {
        outcome(bench.command(&["call", tool, &arguments.to_string()]).current_dir(bench.path("work/src")))
    };
    let session = bench.ai("test").open_port(&device.port);
    let (code, printed) = call("session_run", json!({ "session": session, "command": "hi" }));
    assert_eq!((code, &serde_json::from_str::<Value>(&printed).unwrap()["output"]), (0, &json!("HI")));
    let codes = [
        call("session_open", json!({ "kind": "shell" })),
        call("session_open", json!({ "kind": "toaster" })),
        call("no_such_tool", json!({})),
        call("bench_status", json!("not an object")),
        call("session_open", json!({ "kind": "serial", "port": "missing" })),
    ];
    assert_eq!(codes.map(|(code, _)| code), [1, 2, 2, 2, 3]);
}

#[test]
fn call_and_the_bridge_start_an_owner_that_lasts() {
    let bench = Bench::new();
    assert_eq!(outcome(&mut bench.command(&["call", "bench_status"])).0, 0);
    let _owner = Lasting::of(&bench);
    assert!(outcome(&mut bench.command(&["serve"])).1.contains("already open"));

    let bench = Bench::new();
    let mut ai = bench.ai("test");
    ai.request("tools/list", json!({}));
    assert!(!bench.path("home/workspaces").exists());
    assert_eq!(ai.ok("bench_status", json!({}))["window"], false);
    drop(ai);
    drop(Lasting::of(&bench));
}

#[test]
fn the_bridge_starts_a_window_where_there_is_a_display() {
    let (screen, bench) = (Screen::new(), Bench::new());
    let mut ai = Ai::over_stdio(bench.command(&["mcp"]).env("DISPLAY", &screen.display), "test");
    let status = ai.ok("bench_status", json!({}));
    let _owner = Lasting::of(&bench);
    assert_eq!(status["window"], true);
    screen.focus("work");
}

#[test]
fn a_workspace_has_one_owner_and_only_it_grants() {
    let (screen, bench) = (Screen::new(), Bench::serving(""));
    for arguments in [["serve", "--allow", "host"], [".", "--allow", "host"]] {
        let (code, said) = outcome(bench.command(&arguments).env("DISPLAY", &screen.display));
        assert!(code == 1 && said.contains("already open"), "{said}");
    }
    assert_eq!(bench.ai("test").refused("session_open", json!({ "kind": "shell" })), "approval_required");
}

#[test]
fn a_program_handed_to_a_running_benchside_keeps_its_folder_and_environment() {
    let (screen, bench) = (Screen::new(), Bench::new());
    let _window = screen.open(&bench, &["--allow", "host"]);
    std::fs::create_dir(bench.path("work/src")).unwrap();
    let mut launch = bench.command(&["-e", "sh", "-c", "echo $SDK in ${PWD##*/}"]);
    assert_eq!(
        outcome(launch.env("DISPLAY", &screen.display).env("SDK", "v5").current_dir(bench.path("work/src"))).0,
        0
    );
    let mut ai = bench.ai("test");
    let session = ai.sessions()[0]["session"].as_str().unwrap().to_owned();
    ai.wait_for(&session, "^v5 in src$");
}

#[test]
fn mistakes_are_named_before_any_window_opens() {
    let (screen, bench) = (Screen::new(), Bench::new());
    let cases: [(&[&str], i32, &str); 5] = [
        (&["no-such-folder"], 2, "no-such-folder"),
        (&[".", "--baud", "9600"], 2, "needs a serial port"),
        (&["serve", "--allow", "everything"], 2, "connect, program, host"),
        (&["/dev/ttyNotPluggedIn"], 3, "there is no port"),
        (&["-e", "no-such-program"], 1, "no-such-program"),
    ];
    for (arguments, expected, named) in cases {
        let (code, said) = outcome(bench.command(arguments).env("DISPLAY", &screen.display));
        assert!(code == expected && said.contains(named), "{arguments:?}: {code} {said}");
    }
    assert!(outcome(&mut bench.command(&[])).1.contains("no display"));
}

#[test]
fn a_home_too_deep_for_a_socket_path_works() {
    let bench = Bench::new();
    let home = bench.path(&"深い folder ".repeat(12));
    let mut owner =
        Process::start(bench.command(&["serve"]).env("BENCHSIDE_HOME", &home).stdout(std::process::Stdio::piped()));
    owner.first_line();
    assert_eq!(outcome(bench.command(&["call", "bench_status"]).env("BENCHSIDE_HOME", &home)).0, 0);
}

#[test]
fn each_client_gets_a_bridge_that_works() {
    let bench = Bench::serving("");
    let files = [
        ("claude", "work/.mcp.json"),
        ("cursor", "work/.cursor/mcp.json"),
        ("gemini", "work/.gemini/settings.json"),
        ("vscode", "work/.vscode/mcp.json"),
        ("codex", "user/.codex/config.toml"),
    ];
    for (client, file) in files {
        assert_eq!(outcome(&mut bench.command(&["mcp", "install", client])).0, 0);
        assert!(std::fs::read_to_string(bench.path(file)).unwrap().contains(PROGRAM), "{client}");
    }
    let file: Value = serde_json::from_slice(&std::fs::read(bench.path(files[0].1)).unwrap()).unwrap();
    let entry = &file["mcpServers"]["benchside"];
    let mut registered = Command::new(entry["command"].as_str().unwrap());
    bench.isolate(&mut registered).args(entry["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    assert!(Ai::over_stdio(&mut registered, "test").sessions().is_empty());

    std::fs::write(bench.path(files[0].1), "{ broken").unwrap();
    assert_eq!(outcome(&mut bench.command(&["mcp", "install", "claude"])).0, 1);
    assert_eq!(std::fs::read_to_string(bench.path(files[0].1)).unwrap(), "{ broken");
}
