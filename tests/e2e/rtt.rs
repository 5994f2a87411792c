//! RTT channels as sessions.

use crate::support::*;
use serde_json::json;

#[test]
fn a_channel_is_a_console_that_outlasts_resets_and_the_probe() {
    let mut board = Board::connected("");
    let rtt = board.open(json!({ "kind": "rtt", "blocking": true }));
    board.wait_for(&rtt, "demo> ");
    assert_eq!(board.run(&rtt, "version"), ["Benchside demo firmware 1.0.0", "prompt"]);
    assert_eq!(board.open(json!({ "kind": "rtt", "channel": 0 })), rtt);
    let before = board.run(&rtt, "help");
    board.control("reset");
    let banner = board.wait_for(&rtt, "Benchside demo board");
    board.ok("session_run", json!({ "session": rtt, "command": "reset", "until": "main: ready" }));
    let page = board.ok("session_read", json!({ "session": rtt, "cursor": 0 }));
    assert!(
        page["resets"].as_array().unwrap().len() == 2 && page["resets"][0].as_u64() < banner["cursor"].as_u64(),
        "{page}"
    );
    assert_eq!(page["text"].as_str().unwrap().matches("Type help").count(), 3);

    board.control("disconnect");
    until("it is away", || board.status(&rtt)["state"] == "reconnecting");
    assert_eq!(board.refused("session_send", json!({ "session": rtt, "text": "x" })), "offline");
    board.ok("probe_connect", json!({ "probe": "demo" }));
    until("it is back", || board.status(&rtt)["state"] == "open");
    assert_eq!(board.run(&rtt, "help"), before);

    assert_eq!(board.variable("_SEGGER_RTT.up.flags"), 2);
    board.ok("session_close", json!({ "session": rtt }));
    until("its mode is back", || board.variable("_SEGGER_RTT.up.flags") == 0);
}

#[test]
fn a_silent_channel_says_why() {
    let mut board = Board::connected("program");
    let (first, second) = (board.open(json!({ "kind": "rtt" })), board.open(json!({ "kind": "rtt", "channel": 1 })));
    let says = |board: &mut Board, session: &str, why: &str| {
        until(why, || board.ok("session_read", json!({ "session": session }))["diagnosis"].to_string().contains(why));
    };
    says(&mut board, &second, "there is no channel 1: the firmware has 0 (Terminal)");
    board.control("halt");
    says(&mut board, &first, "the core is halted");
    board.compile("cases.c", "demo.ld", "cases.elf");
    board.flash("cases.elf");
    says(&mut board, &first, "its ELF has no _SEGGER_RTT");
    assert_has(board.refusal("session_run", json!({ "session": first, "command": "x" })), "no RTT");
}

#[test]
fn a_signed_application_and_its_bootloader_are_one_plan_and_rtt_follows_the_jump() {
    let mut board = Board::connected("program");
    let rtt = board.open(json!({ "kind": "rtt" }));
    board.shell("sed 's/ORIGIN = 0x00000000/ORIGIN = 0x8200/' demo.ld > slot.ld");
    board.compile("boot.c", "demo.ld", "boot.elf");
    board.compile_demo("slot.ld", "app.elf");
    let sign =
        "sign --header-size 0x200 --pad-header --align 4 --slot-size 0x20000 --version 1.0.0 plain.bin signed.bin";
    board.shell("arm-none-eabi-objcopy -O binary app.elf plain.bin; arm-none-eabi-objcopy -O ihex boot.elf loader.hex");
    board.shell(&format!("'{}' {sign}", project("target/python/bin/imgtool").display()));
    board.write("data.bin", b"calibration");
    assert_has(board.refusal("flash", json!({ "file": "signed.bin" })), "would replace the bootloader");
    assert_has(board.refusal("flash", json!({ "files": ["loader.hex", "demo.elf"] })), "two different bytes");

    let files = ["loader.hex", "signed.bin@0x8000", "data.bin@0x3fc00"];
    board.ok("flash", json!({ "files": files }));
    board.wait_for(&rtt, "boot\n+Benchside demo board");
    board.wait_for(&rtt, "demo> ");
    assert_eq!(board.run(&rtt, "version")[1], "prompt");

    assert_eq!(board.ok("flash", json!({ "files": files, "elf": ["boot.elf", "app.elf"] }))["sectors_written"], 0);
    board.wait_for(&rtt, "boot\n+Benchside demo board");
    board.ok("session_send", json!({ "session": rtt, "text": "crash\r" }));
    let report = board.crash();
    let files: Vec<_> =
        report["frames"].as_array().unwrap().iter().map(|frame| frame["file"].as_str().unwrap()).collect();
    assert!(files[0] == "fault.c" && files.ends_with(&["startup.c", "boot.c"]), "{report}");

    // This ELF's first segment starts with its own header, in the bootloader's place.
    let bootloader = board.memory(0, 0x8200);
    board.flash("app.elf");
    // Long enough that its reset vector would lie inside it at address 0 too.
    board.write("long.bin", [board.file("plain.bin"), vec![0; 40 << 10]].concat());
    assert_has(board.refusal("flash", json!({ "file": "long.bin" })), "meant for the slot at 0x00008200");
    assert!(board.memory(0, 0x8200) == bootloader && board.memory(0x3fc00, 11) == b"calibration");
}

#[test]
fn defmt_is_decoded_only_with_the_elf_that_is_on_the_chip() {
    let mut board = Board::connected("program");
    let rtt = board.open(json!({ "kind": "rtt" }));
    board.flash("logger.elf");
    board.wait_for(&rtt, r"INFO  link is Up \{ rssi: -60 \} \(src/main.rs:18\)\nWARN  tick 0 .*\nWARN  tick 1 ");
    assert_eq!(board.variable("logger::LINKS"), json!([{ "Up": { "rssi": -60 } }, "Down"]));
    assert_eq!(board.variable("LAST"), json!({ "Some": { "0": { "0": 7, "1": "ready" } } }));
    board.ok("probe_connect", json!({ "elf": ["demo.elf"] }));
    board.wait_for(&rtt, r"defmt\? [0-9a-f]+\n");
    until("it says why", || board.status(&rtt)["trouble"].to_string().contains("demo.elf is not what is on the chip"));
}
