//! Ports that are busy, stall, or go and come back; and TCP.

use crate::support::*;
use rustix::termios::{ControlModes, InputModes, OptionalActions, tcgetattr, tcsetattr};
use serde_json::json;
use std::process::{Command, Stdio};

#[test]
fn line_settings_reach_the_port_and_closing_drops_no_line() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let mut settings = tcgetattr(&device.slave).unwrap();
    settings.control_modes.insert(ControlModes::HUPCL);
    tcsetattr(&device.slave, OptionalActions::Now, &settings).unwrap();
    let mut ai = bench.ai("test");
    let session =
        ai.open(json!({ "kind": "serial", "port": device.port, "baud": 250_000, "stop_bits": 2, "flow": "hardware" }));
    let settings = tcgetattr(&device.slave).unwrap();
    assert!(
        settings.output_speed() == 250_000
            && settings.control_modes.contains(ControlModes::CSTOPB | ControlModes::CRTSCTS)
    );
    assert_eq!([&ai.status(&session)["dtr"], &ai.status(&session)["rts"]], [true, true]);

    assert_eq!(ai.open_port(&device.port), session);
    assert_eq!(ai.refused("session_open", json!({ "kind": "serial", "port": device.port, "baud": 9600 })), "port_busy");
    let configure = |baud: u32| json!({ "session": session, "action": "configure", "baud": baud, "flow": "software" });
    assert_eq!(ai.ok("session_control", configure(9600))["line"], "9600 8N2 XON/XOFF");
    assert_eq!(ai.refused("session_control", configure(0)), "invalid_argument");
    assert_eq!(
        ai.refused("session_control", json!({ "session": session, "action": "configure", "dtr": false })),
        "unsupported"
    );
    ai.ok("session_close", json!({ "session": session }));
    let settings = tcgetattr(&device.slave).unwrap();
    assert!(settings.output_speed() == 9600 && settings.input_modes.contains(InputModes::IXON));
    assert!(!settings.control_modes.contains(ControlModes::HUPCL));
    assert_eq!(device.received(), b"");
}

#[test]
fn a_port_has_one_user_and_the_error_names_the_holder() {
    let (bench, device) = (Bench::serving("connect"), Device::recording());
    let picocom = || {
        let mut command = Command::new("picocom");
        command.arg(&device.port).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Process::start(&mut command)
    };
    let holder = picocom();
    until("picocom set the port up", || tcgetattr(&device.slave).unwrap().output_speed() == 9600);
    let mut ai = bench.ai("test");
    let error = &ai.call("session_open", json!({ "kind": "serial", "port": device.port }))["error"];
    assert_eq!(
        [&error["code"], &error["message"]],
        ["port_busy", &format!("{} is held by picocom (pid {})", device.port, holder.0.id())]
    );
    drop(holder);
    let session = ai.open_port(&device.port);
    assert!(!picocom().0.wait().unwrap().success());
    ai.ok("session_close", json!({ "session": session }));
    assert_ne!(ai.open_port(&device.port), session);
}

#[test]
fn what_is_not_a_port_is_not_opened() {
    let bench = Bench::serving("connect,host");
    std::fs::write(bench.path("work/notes"), "text").unwrap();
    let mut ai = bench.ai("test");
    assert_eq!(ai.refused("session_open", json!({ "kind": "serial", "port": "notes" })), "invalid_argument");
    assert_eq!(ai.refused("session_open", json!({ "kind": "serial", "port": "missing" })), "not_found");
    let shell = ai.open(json!({ "kind": "shell" }));
    let [terminal, _] = ai.run(&shell, "tty");
    assert_eq!(ai.refused("session_open", json!({ "kind": "serial", "port": terminal })), "port_busy");
}

#[test]
fn a_device_that_comes_back_keeps_its_session_and_cursor() {
    let bench = Bench::serving("connect");
    let (link, first, second) = (bench.path("board"), Device::deaf(), Device::recording());
    std::os::unix::fs::symlink(&first.port, &link).unwrap();
    let mut ai = bench.ai("test");
    let session = ai.open_port(link.to_str().unwrap());
    first.send("before\r\n");
    ai.wait_for(&session, "before\n");
    ai.start("session_run", json!({ "session": session, "command": "reboot" }));
    until("the command was recorded", || bench.has_stored("reboot"));
    std::fs::remove_file(&link).unwrap();
    drop(first);
    assert_eq!(ai.finish()["ended"], "disconnect");
    assert_eq!(ai.status(&session)["state"], "reconnecting");
    assert_eq!(ai.refused("session_send", json!({ "session": session, "text": "lost" })), "offline");

    std::os::unix::fs::symlink(&second.port, &link).unwrap();
    until("it reconnected", || ai.status(&session)["state"] == "open");
    second.send("after\r\n");
    assert_eq!(ai.wait_for(&session, "after")["cursor"], 13);
    let page = ai.ok("session_read", json!({ "session": session, "cursor": 0 }));
    assert_eq!((&page["text"], &page["disconnects"]), (&json!("before\nafter\n"), &json!([8])));
    ai.ok("session_send", json!({ "session": session, "text": "new" }));
    second.expect("new");
}

#[test]
fn a_device_that_stops_reading_blocks_nothing() {
    let (bench, stalled, healthy) = (Bench::serving("connect"), Device::deaf(), Device::shouting());
    let mut ai = bench.ai("test");
    let (session, other) = (ai.open_port(&stalled.port), ai.open_port(&healthy.port));
    let flood = json!({ "session": session, "text": "x".repeat(1 << 20) });
    let queued = ai.ok("session_send", flood.clone())["queued"].clone();
    assert!(queued.as_u64().unwrap() > 900_000 && ai.status(&session)["queued"] == queued);
    assert_eq!(ai.ok("session_send", json!({ "session": session, "text": "" }))["sent"], 0);
    assert_eq!(ai.run(&other, "alive"), ["ALIVE", "prompt"]);
    ai.ok("session_control", json!({ "session": session, "action": "break" }));
    assert_eq!(ai.ok("session_control", json!({ "session": session, "action": "cancel_send" }))["cancelled"], queued);
    assert_eq!(ai.status(&session)["queued"], 0);
    ai.ok("session_send", flood);
    ai.ok("session_close", json!({ "session": session }));
    assert!(ai.status(&session).is_null());
}

#[test]
fn a_tcp_console_answers_and_reconnects() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let listen = format!("TCP-LISTEN:{port},bind=127.0.0.1,reuseaddr");
    let server = || {
        Process::start(Command::new("socat").args([&listen, "EXEC:dash -i,pty,stderr,setsid,ctty"]).env("PS1", "lab> "))
    };
    let bench = Bench::serving("connect");
    let (mut ai, open) = (bench.ai("test"), json!({ "kind": "tcp", "host": format!("127.0.0.1:{port}") }));
    assert_eq!(ai.refused("session_open", open.clone()), "offline");
    assert_eq!(ai.refused("session_open", json!({ "kind": "tcp", "host": "127.0.0.1" })), "invalid_argument");
    let first = server();
    let session =
        eventually("socat listened", || ai.call("session_open", open.clone())["session"].as_str().map(String::from));
    ai.wait_for(&session, "lab> ");
    assert_eq!(ai.run(&session, "echo one"), ["one", "prompt"]);
    drop(first);
    until("the loss was seen", || ai.status(&session)["state"] == "reconnecting");
    let _second = server();
    ai.wait_for(&session, "lab> ");
    assert_eq!(ai.run(&session, "echo two"), ["two", "prompt"]);
}
