//! `benchside lend`.

use crate::support::*;
use serde_json::json;
use std::process::Stdio;

#[test]
fn a_port_is_another_programs_for_its_run_and_keeps_its_history() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    device.send("before\r\n");
    ai.wait_for(&session, "before");
    let picocom = format!("picocom -q --exit-after 1 --initstring flashed {} && exit 7", device.port);
    let status = |arguments: &[&str]| bench.command(arguments).stdin(Stdio::null()).output().unwrap().status.code();
    assert_ne!(status(&["lend", "--", "no-such-flasher"]), Some(0));
    assert_eq!(status(&["lend", "--", "sh", "-c", &picocom]), Some(7));
    device.expect("flashed");

    assert_eq!(ai.status(&session)["state"], "open");
    device.send("after\r\n");
    assert_has(&ai.wait_for(&session, "after")["meanwhile"], "lent the port");
    assert_eq!(ai.read(&session, "text"), "before\nafter\n");
}

#[test]
fn it_comes_back_when_the_last_borrower_ends_even_by_a_kill() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    let borrow = || {
        let mut command = bench.command(&["lend", "--", "sh", "-c", "echo has it; exec cat"]);
        let mut borrower = Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        borrower.first_line();
        borrower
    };
    let (mut first, second) = (borrow(), borrow());
    drop(first.0.stdin.take());
    assert!(first.0.wait().unwrap().success());
    assert_has(&ai.status(&session)["trouble"], "lent to another program");
    assert_eq!(ai.refused("session_send", json!({ "session": session, "text": "x" })), "offline");
    drop(second);
    until("it is back", || ai.status(&session)["state"] == "open");
}
