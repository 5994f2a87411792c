//! The demo board's console.

use crate::support::*;
use serde_json::json;

#[test]
fn an_ai_needs_no_grant_and_gets_clean_replies_between_logs() {
    let bench = Bench::serving("");
    let mut ai = bench.ai("test");
    let session = ai.open_port("demo");
    ai.wait_for(&session, "demo> ");
    let version = ai.run(&session, "version");
    assert!(version[0].lines().count() == 1 && version[1] == "prompt", "{version:?}");
    ai.run(&session, "sensor on");
    for _ in 0..3 {
        ai.wait_for(&session, r"^\[\d\d:.*=");
        assert_eq!(ai.run(&session, "version"), version);
    }
    assert_eq!(ai.open_port("demo"), session);

    // The board outlives its session.
    ai.ok("session_close", json!({ "session": session }));
    let again = ai.open_port("demo");
    ai.wait_for(&again, r"^\[\d\d:.*=");
}

#[test]
fn the_demo_flag_opens_a_window_on_a_running_board_of_its_own() {
    let (screen, bench) = (Screen::new(), Bench::serving(""));
    let _window = Process::start(bench.command(&["--demo"]).env("DISPLAY", &screen.display));
    screen.focus("demo");
    let (mut ai, mut other) = (Ai::over_stdio(&mut bench.command(&["mcp", "../home/demo"]), "test"), bench.ai("test"));
    let (session, others) = (ai.open_port("demo"), other.open_port("demo"));
    assert_eq!(ai.status(&session)["opened_by"], "person");
    screen.enter("crash");
    until("it crashed and came back", || {
        ai.read(&session, "text").split_once("crash\n").is_some_and(|(_, after)| after.ends_with("demo> "))
    });
    assert!(
        ai.read(&session, "text").to_lowercase().contains("fault") && !other.read(&others, "text").contains("crash\n")
    );
}
