//! Knowing that a command is done, where that depends on time.

use crate::support::*;
use serde_json::json;

fn on(device: &Device) -> (Bench, Ai, String) {
    let bench = Bench::serving("connect");
    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    (bench, ai, session)
}

#[test]
fn the_prompt_is_learned_from_the_first_reply_and_nothing_extra_is_sent() {
    let device = Device::shouting();
    let (_bench, mut ai, session) = on(&device);
    assert_eq!([ai.run(&session, "one"), ai.run(&session, "two")], [["ONE", "prompt"], ["TWO", "prompt"]]);
    assert_eq!(ai.run(&session, "a\nb\n"), ["A\nB", "prompt"]);
    device.expect("one\rtwo\ra\rb\r");
}

#[test]
fn with_echo_off_the_reply_is_whole() {
    let device =
        Device::console(false, |line, wire| _ = wire.send(if line == "version" { "v1.2\r\n> " } else { "ping\r\n> " }));
    let (_bench, mut ai, session) = on(&device);
    assert_eq!([ai.run(&session, "version"), ai.run(&session, "ping")], [["v1.2", "prompt"], ["ping", "prompt"]]);
}

#[test]
fn logs_are_set_apart_and_a_redrawn_prompt_is_not_the_end() {
    const LOG: &str = "\x1b[8D\x1b[J[00:00:01.000,000] <inf> app: tick\r\n\x1b[1;32muart:~$ \x1b[m";
    let device = Device::console(true, |line, wire| {
        match line {
            "during" => wire.send(format!("\r\nfirst\r\n{LOG}")).pause(300).send("\x1b[8D\x1b[Jsecond\r\nuart:~$ "),
            "busy" => (0..200).fold(wire.send("\r\ndone\r\nuart:~$ "), |wire, _| wire.send(LOG).pause(25)),
            _ => wire.send("\r\nuart:~$ "),
        };
    });
    let (_bench, mut ai, session) = on(&device);
    ai.run(&session, "hello");
    let result = ai.ok("session_run", json!({ "session": session, "command": "during" }));
    assert_eq!(
        (&result["output"], &result["logs"]),
        (&json!("first\nsecond"), &json!(["[00:00:01.000,000] <inf> app: tick"]))
    );
    // Logs that never stop do not put the end off.
    let result = ai.ok("session_run", json!({ "session": session, "command": "busy" }));
    assert_eq!([&result["output"], &result["ended"]], ["done", "prompt"]);
    assert!(result["logs"].as_array().unwrap().len() < 200);
}

#[test]
fn a_pause_is_not_an_end_even_right_after_the_prompts_text() {
    let device = Device::console(true, |line, wire| {
        match line {
            "slow" => wire.send("\r\nslow\r\n").pause(1000).send("type at dut> ").pause(400).send("now\r\ndut> "),
            "hang" => wire.send("\r\npartial"),
            _ => wire.send("\r\ndut> "),
        };
    });
    let (_bench, mut ai, session) = on(&device);
    assert_eq!(
        [ai.run(&session, "hello"), ai.run(&session, "slow")],
        [["", "prompt"], ["slow\ntype at dut> now", "prompt"]]
    );
    let result = ai.ok("session_run", json!({ "session": session, "command": "hang", "timeout_ms": 2000 }));
    assert_eq!([&result["output"], &result["ended"]], ["partial", "timeout"]);
}

#[test]
fn a_reply_that_comes_a_byte_at_a_time_is_the_same() {
    let device = Device::console(true, |_, wire| {
        _ = "\r\nthe first line of the reply\r\n# 温度\r\n\x1b[1mok\x1b[m\r\n# "
            .bytes()
            .fold(wire, |wire, byte| wire.send([byte]).pause(1))
    });
    let (_bench, mut ai, session) = on(&device);
    assert_eq!(
        [ai.run(&session, "a"), ai.run(&session, "b")],
        [["the first line of the reply\n# 温度\nok", "prompt"]; 2]
    );
}

#[test]
fn an_unusual_prompt_is_learned_when_it_comes_again() {
    let device = Device::console(true, |_, wire| _ = wire.send("\r\n42\r\nYour wish*"));
    let (_bench, mut ai, session) = on(&device);
    assert_eq!([ai.run(&session, "a"), ai.run(&session, "b")], [["42\nYour wish*", "quiet"], ["42", "prompt"]]);
}

#[test]
fn with_no_prompt_a_pattern_or_silence_ends_it() {
    let device = Device::console(true, |_, wire| _ = wire.send("\r\r\nOK\r\n"));
    let (_bench, mut ai, session) = on(&device);
    let result = ai.ok("session_run", json!({ "session": session, "command": "AT+OK", "until": "OK" }));
    assert_eq!([&result["output"], &result["ended"]], ["OK", "pattern"]);
    assert_eq!(ai.run(&session, "AT"), ["OK", "quiet"]);
}

#[test]
fn a_modems_one_prompt_is_not_waited_for_ever_after() {
    let device =
        Device::console(true, |line, wire| _ = wire.send(if line == "AT+CMGS" { "\r\n> " } else { "\r\nOK\r\n" }));
    let (_bench, mut ai, session) = on(&device);
    let mut ended = |command| {
        ai.ok("session_run", json!({ "session": session, "command": command, "timeout_ms": 1500 }))["ended"].clone()
    };
    assert_eq!(["AT+CMGS", "text", "AT", "AT"].map(&mut ended), ["prompt", "timeout", "timeout", "quiet"]);
}

#[test]
fn a_password_is_asked_for_and_never_stored() {
    let device = Device::console(false, |line, wire| {
        _ = wire.send(if line == "su" { "Password: " } else { "\r\nwelcome\r\n# " })
    });
    let (bench, mut ai, session) = on(&device);
    assert_eq!([ai.run(&session, "su"), ai.run(&session, "hunter2")], [["Password:", "input"], ["welcome", "prompt"]]);
    ai.run(&session, "an ordinary line");
    assert!(bench.has_stored("an ordinary line") && !bench.has_stored("hunter2"));
}

#[test]
fn a_long_reply_keeps_both_ends_within_the_budget() {
    let reply: String = (0..50_000).map(|n| format!("\r\n\"line {n}\"")).collect();
    let device = Device::console(true, move |_, wire| _ = wire.send(&reply).send("\r\ndut> "));
    let (_bench, mut ai, session) = on(&device);
    let result = ai.ok("session_run", json!({ "session": session, "command": "dump" }));
    let output = result["output"].as_str().unwrap();
    assert!(
        output.starts_with("\"line 0\"\n") && output.ends_with("\n\"line 49999\"") && result.to_string().len() <= 8000
    );
    assert!(result["omitted"].as_u64().unwrap() > 600_000);
    let whole = ai.ok("session_run", json!({ "session": session, "command": "dump", "max_bytes": 1 << 20 }));
    assert_eq!((whole["output"].as_str().unwrap().lines().count(), &whole["omitted"]), (50_000, &json!(0)));
}

#[test]
fn a_cursor_query_is_answered_once_with_no_window_and_never_in_raw_mode() {
    let device = Device::recording();
    let (_bench, mut ai, session) = on(&device);
    device.send("ab\x1b[6n");
    device.expect("\x1b[1;3R");
    ai.ok("session_control", json!({ "session": session, "action": "configure", "mode": "raw" }));
    device.send("\x1b[6nend");
    ai.wait_for(&session, "end");
    ai.ok("session_send", json!({ "session": session, "text": "." }));
    device.expect("\x1b[1;3R.");
}

#[test]
fn two_clients_each_get_their_own_replies() {
    let device = Device::shouting();
    let (bench, mut first, session) = on(&device);
    first.run(&session, "hello");
    std::thread::scope(|scope| {
        for name in ["a", "b"] {
            let (mut ai, session) = (bench.ai(name), &session);
            scope.spawn(move || {
                for n in 0..50 {
                    assert_eq!(
                        ai.run(session, &format!("{name}{n}")),
                        [&format!("{name}{n}").to_uppercase(), "prompt"]
                    );
                }
            });
        }
    });
    let told = first.ok("session_read", json!({ "session": session, "max_bytes": 10 }));
    let meanwhile = told["meanwhile"].as_array().unwrap();
    assert_eq!(
        (meanwhile[0]["count"].as_u64().unwrap() + meanwhile.len() as u64 - 1, &meanwhile[1]["did"]),
        (100, &json!("ran"))
    );
    assert!(first.ok("session_read", json!({ "session": session }))["meanwhile"].is_null());
}
