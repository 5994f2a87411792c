//! Bytes arrive unchanged, stay readable, and last as long as promised and no longer.

use crate::support::*;
use serde_json::json;
use std::os::unix::fs::PermissionsExt;

#[test]
fn two_hundred_megabytes_of_random_bytes_arrive_unchanged() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let mut sent = vec![0; 200_000_000];
    fastrand::Rng::with_seed(7).fill(&mut sent);
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    device.send(&sent);
    until("all of it arrived", || ai.status(&session)["cursor"] == sent.len());
    let segments =
        bench.stored_files().into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "bytes"));
    assert!(segments.flat_map(|file| std::fs::read(file).unwrap()).eq(sent.iter().copied()));
    // This range crosses from one segment into the next.
    let page = ai.ok(
        "session_read",
        json!({ "session": session, "format": "hex", "cursor": 33_000_000, "max_bytes": 2_000_000 }),
    );
    assert!(page["text"] == hex::encode(&sent[33_000_000..34_000_000]) && page["more"] == true);
}

#[test]
fn every_byte_value_passes_both_ways_in_raw_mode() {
    let (bench, device, all) = (Bench::serving("connect"), Device::recording(), Vec::from_iter(0..=255));
    let mut ai = bench.ai("test");
    let session = ai.open(json!({ "kind": "serial", "port": device.port, "mode": "raw" }));
    assert_eq!(ai.ok("session_send", json!({ "session": session, "hex": hex::encode_upper(&all) }))["cursor"], 0);
    device.expect(&all);
    device.send(&all);
    until("it was received", || ai.read(&session, "hex") == hex::encode(&all));
}

#[test]
fn noise_split_characters_and_odd_line_endings_leave_the_log_readable() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    device.send(b"\xff\xe6\xb8");
    until("the first half arrived", || ai.status(&session)["cursor"] == 3);
    let first = ai.ok("session_read", json!({ "session": session, "cursor": 0 }));
    device.send(b"\xa9\n\x0e\x1b(0\x1bPboot\n\rlog\r\r\n\x1b]ready\r\n");
    ai.wait_for(&session, "ready\n");
    let rest = ai.ok("session_read", json!({ "session": session, "cursor": first["cursor"] }));
    assert_eq!([&first["text"], &rest["text"]], ["\u{fffd}", "温\nboot\nlog\nready\n"]);
    assert_eq!(ai.read(&session, "screen"), "\u{fffd}温\nboot\nlog\nready");
}

#[test]
fn a_wait_looks_from_the_callers_own_cursor() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let (mut ai, mut other) = (bench.ai("one"), bench.ai("other"));
    let session = ai.open_port(&device.port);
    device.send("boot 1\r\nboot 2\r\n");
    let boots =
        [ai.wait_for(&session, r"boot \d"), other.wait_for(&session, r"boot \d"), ai.wait_for(&session, r"boot \d")];
    assert_eq!(boots.map(|waited| waited["match"].clone()), ["boot 1", "boot 1", "boot 2"]);
    assert_eq!(
        ai.ok("session_wait", json!({ "session": session, "pattern": "boot", "timeout_ms": 50 }))["ended"],
        "timeout"
    );
    ai.ok("session_control", json!({ "session": session, "action": "clear" }));
    assert_eq!((ai.read(&session, "screen"), ai.read(&session, "text")), (String::new(), "boot 1\nboot 2\n".into()));
    let found = ai.ok("session_search", json!({ "session": session, "pattern": "2$" }));
    assert_eq!(
        (&found["total"], &found["matches"]),
        (&json!(1), &json!([{ "text": "boot 2", "line": 2, "cursor": 8 }]))
    );
}

#[test]
fn endless_lines_strings_and_marks_leave_the_session_working() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    for (opening, filler) in [("", "x"), ("\x1b]0;", "y"), ("e", "\u{301}")] {
        device.send(opening.to_owned() + &filler.repeat(3_000_000));
    }
    device.send("the end");
    ai.wait_for(&session, "the end");
    until("the screen caught up", || ai.read(&session, "screen").replace('\n', "").ends_with("the end"));
    assert!(ai.ok("session_read", json!({ "session": session })).to_string().len() <= 8000);
}

#[test]
fn a_kill_keeps_a_ports_transcript_and_no_shells() {
    let (mut bench, device) = (Bench::serving("connect,host"), Device::recording());
    let mut ai = bench.ai("test");
    let port = ai.open_port(&device.port);
    let shell = ai.open(json!({ "kind": "shell", "command": ["sh", "-c", "echo $((6*7))-private; exec cat"] }));
    device.send("last words\r\n");
    ai.wait_for(&port, "last words");
    ai.wait_for(&shell, "42-private");
    bench.serve("connect");
    until("the bridge found the new owner", || ai.call("bench_status", json!({}))["ok"] == true);
    assert_eq!((ai.status(&port)["state"].as_str(), ai.read(&port, "text").as_str()), (Some("closed"), "last words\n"));
    assert_eq!(ai.refused("session_read", json!({ "session": shell })), "not_found");
    assert!(!bench.has_stored("42-private"));
    ai.ok("session_close", json!({ "session": port }));
    assert_eq!((ai.sessions().len(), ai.read(&port, "text").as_str()), (0, "last words\n"));
    assert_eq!(bench.path("home").metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(std::fs::read_dir(bench.path("work")).unwrap().count(), 0);
}

#[test]
fn a_shell_that_has_exited_stays_readable_until_closed() {
    let bench = Bench::serving("host");
    let mut ai = bench.ai("test");
    let session = ai.open(json!({ "kind": "shell", "command": ["sh", "-c", "seq 20000; exit 3"] }));
    until("it exited", || ai.status(&session)["state"] == "closed");
    assert!(ai.status(&session)["exit_code"] == 3 && ai.read(&session, "text").ends_with("\n20000\n"));
    assert_eq!(ai.refused("session_send", json!({ "session": session, "text": "x" })), "offline");
    ai.ok("session_close", json!({ "session": session }));
    assert_eq!(ai.refused("session_read", json!({ "session": session })), "not_found");
}

#[test]
fn closing_a_shell_runs_no_half_typed_line_and_leaves_no_process() {
    let bench = Bench::serving("host");
    let mut ai = bench.ai("test");
    let session = ai.open(json!({ "kind": "shell", "command": ["bash", "--norc"] }));
    let [pid, _] = ai.run(&session, "trap '' HUP; echo $$");
    ai.ok("session_send", json!({ "session": session, "text": "touch ran" }));
    ai.wait_for(&session, "touch ran");
    ai.ok("session_close", json!({ "session": session }));
    until("the shell ended", || !std::path::Path::new("/proc").join(&pid).exists());
    assert!(!bench.path("work/ran").exists());
}
