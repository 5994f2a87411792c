//! Crash reports, and symbols that are not the chip's.

use crate::support::*;
use serde_json::json;

#[test]
fn a_fault_is_reported_unasked_and_the_firmwares_handler_still_runs() {
    let mut board = Board::connected("");
    let (uart, rtt) = (board.open_port("demo"), board.open(json!({ "kind": "rtt" })));
    assert!(board.ok("diagnose", json!({}))["fault"].is_null());
    let ran = board.ok("session_run", json!({ "session": uart, "command": "crash", "until": "main: ready" }));
    assert_has(&ran["crash"], "HardFault: a 4-byte read from 0x30000000, where there is no memory at fault.c:22");
    assert!(board.ok("target_read", json!({}))["crash"].is_null());

    let report = board.crash();
    assert_eq!(functions(&report)[..5], ["read_gain", "apply_calibration", "crash", "run_crash", "shell_run"]);
    assert_eq!(functions(&report).last(), Some(&"reset_handler"));
    let top = &report["frames"][0];
    assert_eq!(json!([top["file"], top["line"], top["source"]]), json!(["fault.c", 22, "return calibration->gain;"]));
    assert!(report["registers"]["r0"] == "0x30000000" && report["stack_overflow"] == false, "{report}");
    assert_has(&report["logs"][&rtt], "crashing on request");

    let resolved = board.ok("diagnose", json!({ "text": format!("{}{}", ran["output"], ran["logs"]) }));
    assert_eq!(functions(&resolved), ["read_gain", "apply_calibration"]);
    assert_eq!(resolved["frames"][1]["line"], report["frames"][1]["line"]);
}

#[test]
fn each_kind_of_fault_is_named_and_unwound() {
    let mut board = Board::with_cases();
    let cases: [(&str, &str, &[&str]); 5] = [
        ("NULL_CALL", "null or damaged function pointer", &["?", "main", "reset_handler"]),
        ("UNALIGNED", "(samples+1), which is not aligned", &["main", "reset_handler"]),
        ("TRAP", "an undefined instruction", &["main", "reset_handler"]),
        ("IN_THREAD", "write to 0x30000004", &["poke", "write_nowhere", "thread", "start_thread"]),
        ("IN_HANDLER", "write to 0x30000004", &["poke", "write_nowhere", "service_handler", "main", "reset_handler"]),
    ];
    for (scenario, cause, stack) in cases {
        board.set("scenario", scenario);
        let report = board.crash();
        assert_has(&report["fault"], cause);
        assert!(functions(&report).starts_with(stack) && report["stack_overflow"] == false, "{scenario}: {report}");
        until("the handler ran", || board.variable("handled") != 0);
        board.flash("cases.elf");
        until("it started", || board.variable("handled") == 0 && board.variable("beats") != 0);
    }
    board.set("scenario", "RECURSION");
    let report = board.crash();
    assert!(report["stack_overflow"] == true && functions(&report)[0] == "descend", "{report}");
}

#[test]
fn a_fault_can_hold_the_core_and_one_from_before_connecting_is_found() {
    let mut board = Board::with_cases();
    board.ok("probe_connect", json!({ "on_fault": "halt" }));
    board.set("scenario", "TRAP");
    assert_eq!(board.control("wait")["reason"], "fault");
    assert_eq!(board.variable("handled"), 0);
    board.control("disconnect");

    board.ok("probe_connect", json!({ "probe": "demo" }));
    let report = board.crash();
    assert!(report["state"] == "running" && board.variable("handled") != 0, "{report}");
    assert_eq!(report["frames"][0]["line"], board.line_of("cases.c", "__builtin_trap"));
}

#[test]
fn an_elf_that_is_not_on_the_chip_names_nothing() {
    let mut board = Board::connected("");
    let uart = board.open_port("demo");
    board.shell("sed -i 's/return raw \\*/return 3 + raw */' fault.c");
    board.compile_demo("demo.ld", "other.elf");
    assert_has(&board.ok("probe_connect", json!({ "elf": ["other.elf"] }))["warning"], "other.elf is not what is on");
    assert_eq!(board.refused("target_read", json!({ "variable": "uptime_ms" })), "mismatch");
    assert_eq!(board.refused("probe_control", json!({ "action": "break", "location": "main" })), "mismatch");
    board.ok("session_send", json!({ "session": uart, "text": "crash\r" }));
    let report = board.crash();
    assert_has(&report["fault"], "0x30000000");
    assert_has(&report["warning"], "other.elf");
    assert!(functions(&report).iter().all(|name| *name == "?"), "{report}");
}

#[test]
fn semihosting_prints_and_exits_and_opens_no_file() {
    let mut board = Board::with_cases();
    board.set("scenario", "FAREWELL");
    let ended = board.control("wait");
    assert!(ended["reason"] == "exit" && ended["exit_code"] == 3, "{ended}");
    let console = eventually("a session", || board.sessions().pop())["session"].as_str().unwrap().to_owned();
    board.wait_for(&console, "exited");
    assert_eq!(board.read(&console, "text"), "hello\nno file\n\n[exited with code 3]\n");
}
