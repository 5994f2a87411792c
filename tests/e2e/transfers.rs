//! File transfers with lrzsz and U-Boot.

use crate::support::*;
use serde_json::{Value, json};
use std::process::{Command, Stdio};

/// A shell in the folder `far`, which stands for a device's file system.
struct Console {
    ai: Ai,
    session: String,
    bench: Bench,
}

impl Console {
    fn new() -> Self {
        let bench = Bench::serving("host");
        std::fs::create_dir(bench.path("far")).unwrap();
        let mut ai = bench.ai("test");
        let session = ai.open(json!({ "kind": "shell", "command": ["env", "PS1=CPU$ ", "bash", "--norc"] }));
        ai.run(&session, "cd ../far");
        Self { ai, session, bench }
    }

    fn arguments(&self, action: &str, protocol: &str, command: &str, mut rest: Value) -> Value {
        (rest["session"], rest["action"], rest["protocol"]) = (json!(self.session), json!(action), json!(protocol));
        rest["command"] = json!(Some(command).filter(|command| !command.is_empty()));
        rest
    }

    #[track_caller]
    fn transfer(&mut self, action: &str, protocol: &str, command: &str, rest: Value) -> Value {
        let mut result = self.ai.ok("session_transfer", self.arguments(action, protocol, command, rest));
        while result["job"].is_string() {
            result = self.ai.ok("job", json!({ "job": result["job"], "action": "wait" }));
        }
        self.check_usable();
        result
    }

    #[track_caller]
    fn check_usable(&mut self) {
        until("the prompt came back", || self.ai.read(&self.session, "screen").ends_with("CPU$"));
        assert_eq!(self.ai.run(&self.session, "echo usable"), ["usable", "prompt"]);
        assert!(self.ai.read(&self.session, "screen").ends_with("CPU$ echo usable\nusable\nCPU$"));
    }

    #[track_caller]
    fn check_file(&self, name: &str, expected: &[u8]) {
        assert!(std::fs::read(self.bench.path(name)).unwrap() == expected, "{name} differs");
    }

    fn downloads(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.bench.path("work/downloads")).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

/// Random bytes, after sequences that would make a terminal answer, change screens and swallow what follows.
fn make_file(bench: &Bench, name: &str, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(size as u64).fill(&mut bytes);
    let hostile = b"\x1b[6n\x1b[c\x1b[?1049h\x1b(0\x1b]0;";
    for at in [0, size.saturating_sub(hostile.len())] {
        bytes[at..].iter_mut().zip(hostile).for_each(|(byte, hostile)| *byte = *hostile);
    }
    std::fs::write(bench.path(name), &bytes).unwrap();
    bytes
}

fn padded(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(bytes.len().next_multiple_of(128), 0x1a);
    bytes
}

/// In XMODEM and YMODEM, lrzsz flushes its terminal after each answer and as it exits. A pty is fast enough to lose
/// the next block or the last answer to that, which costs a timeout. A socket cannot be flushed.
fn unflushed(command: &str) -> String {
    format!("socat -,rawer exec:'{command}' 2>/dev/null")
}

#[test]
fn xmodem_to_and_from_lrzsz() {
    let mut console = Console::new();
    // More than 256 short blocks, so that their numbers wrap.
    let bytes = padded(make_file(&console.bench, "work/app.bin", 40_001));
    let cases = [("xmodem", "rx -c", "sx"), ("xmodem_checksum", "rx", "sx"), ("xmodem_1k", "rx -c", "sx -k")];
    for (protocol, receiver, sender) in cases {
        let [receiver, sender] = [receiver, sender].map(|program| unflushed(&format!("{program} {protocol}")));
        console.transfer("send", protocol, &receiver, json!({ "files": ["app.bin"] }));
        console.check_file(&format!("far/{protocol}"), &bytes);
        console.transfer("receive", protocol, &sender, json!({ "name": protocol }));
        console.check_file(&format!("work/downloads/{protocol}"), &bytes);
    }
}

fn batch_there_and_back(protocol: &str, receiver: &str, sender: &str) {
    let mut console = Console::new();
    let files = [("app.bin", 300_001), ("empty", 0), ("tiny.txt", 5)];
    let contents = files.map(|(name, size)| (name, make_file(&console.bench, &format!("work/{name}"), size)));
    let sent = console.transfer("send", protocol, receiver, json!({ "files": files.map(|(name, _)| name) }));
    let received = console.transfer("receive", protocol, sender, json!({}));
    for (index, (name, bytes)) in contents.iter().enumerate() {
        console.check_file(&format!("far/{name}"), bytes);
        console.check_file(&format!("work/downloads/{name}"), bytes);
        let (there, back) = (&sent["files"][index], &received["files"][index]);
        assert_eq!((&back["file"], &back["size"]), (&json!(format!("downloads/{name}")), &json!(bytes.len())));
        assert_eq!(there["crc32"], back["crc32"]);
    }
}

#[test]
fn ymodem_to_and_from_lrzsz() {
    batch_there_and_back("ymodem", &unflushed("rb"), &unflushed("sb -k app.bin empty tiny.txt"));
}

#[test]
fn zmodem_to_and_from_lrzsz() {
    batch_there_and_back("zmodem", "rz", "sz app.bin empty tiny.txt");
}

#[test]
fn zmodem_with_escaped_controls_short_crcs_and_a_window() {
    batch_there_and_back("zmodem", "rz -e", "sz -e -o -w 4096 app.bin empty tiny.txt");
}

#[test]
fn zmodem_goes_back_when_lrzsz_finds_errors_and_says_what_it_declined() {
    let mut console = Console::new();
    let bytes = make_file(&console.bench, "work/app.bin", 200_000);
    let result = console.transfer("send", "zmodem", "rz --errors 30000", json!({ "files": ["app.bin"] }));
    console.check_file("far/app.bin", &bytes);
    assert!(result["retries"].as_u64() > Some(0), "{result}");
    let again =
        console.ai.call("session_transfer", console.arguments("send", "zmodem", "rz", json!({ "files": ["app.bin"] })));
    assert_eq!(again["error"]["message"], "the receiver declined app.bin");
}

#[test]
fn a_flood_is_received_under_a_safe_and_unused_name() {
    let mut console = Console::new();
    // More than a shell may run ahead of its screen.
    let bytes = make_file(&console.bench, "user/.profile", 6 << 20);
    for command in ["sz -f ../user/.profile", "sz -f -8 ~/.profile"] {
        console.transfer("receive", "zmodem", command, json!({}));
    }
    assert_eq!(console.downloads(), ["_-1.profile", "_.profile"]);
    console.check_file("work/downloads/_-1.profile", &bytes);
}

#[test]
fn a_sender_that_is_already_waiting_is_heard_and_cannot_run_a_command() {
    let mut console = Console::new();
    let bytes = make_file(&console.bench, "far/log", 2000);
    console.ai.ok("session_send", json!({ "session": console.session, "text": "sz log\r" }));
    console.ai.wait_for(&console.session, "B00000000000000");
    // Before either side would greet again.
    console.transfer("receive", "zmodem", "", json!({ "timeout_ms": 4000 }));
    console.check_file("work/downloads/log", &bytes);
    let refusal =
        console.ai.call("session_transfer", console.arguments("receive", "zmodem", "sz -c 'touch ran'", json!({})));
    assert!(refusal["error"]["message"].as_str().unwrap().contains("run a command"), "{refusal}");
    console.check_usable();
}

#[test]
fn a_command_that_fails_says_why() {
    let mut console = Console::new();
    make_file(&console.bench, "work/app.bin", 10);
    let arguments = console.arguments("send", "ymodem", "lOADC", json!({ "files": ["app.bin"] }));
    let result = console.ai.call("session_transfer", arguments);
    assert!(result["output"].as_str().unwrap().contains("command not found"), "{result}");
    assert_eq!(result["error"]["message"], "the command ended without starting a transfer");
    console.check_usable();
    let result = console.ai.call("session_transfer", console.arguments("receive", "ymodem", "sb missing", json!({})));
    assert_eq!(result["error"]["code"], "failed");
    console.check_usable();
}

#[test]
fn a_cancel_stops_lrzsz_and_leaves_no_file() {
    for (protocol, sender) in [("zmodem", "sz huge"), ("ymodem", &unflushed("sb huge"))] {
        let mut console = Console::new();
        let mut other = console.bench.ai("other");
        std::fs::File::create(console.bench.path("far/huge")).unwrap().set_len(500 << 20).unwrap();
        let arguments = console.arguments("receive", protocol, sender, json!({}));
        console.ai.start("session_transfer", arguments);
        until("the file began to arrive", || !console.downloads().is_empty());
        assert_eq!(other.refused("session_send", json!({ "session": console.session, "hex": "03" })), "busy");
        other.ok("session_control", json!({ "session": console.session, "action": "cancel_send" }));
        assert_eq!(console.ai.finish()["error"]["code"], "interrupted");
        assert_eq!(console.downloads(), [""; 0]);
        console.check_usable();
    }
}

#[test]
fn a_cancelled_send_stops_lrzsz() {
    for (protocol, receiver) in [("zmodem", "rz"), ("ymodem", &unflushed("rb"))] {
        let mut console = Console::new();
        let mut other = console.bench.ai("other");
        std::fs::File::create(console.bench.path("work/huge")).unwrap().set_len(200 << 20).unwrap();
        console
            .ai
            .start("session_transfer", console.arguments("send", protocol, receiver, json!({ "files": ["huge"] })));
        until("the file began to arrive", || console.bench.path("far/huge").metadata().is_ok_and(|far| far.len() > 0));
        other.ok("session_control", json!({ "session": console.session, "action": "cancel_send" }));
        assert_eq!(console.ai.finish()["error"]["code"], "interrupted");
        console.check_usable();
    }
}

#[test]
fn the_persons_keys_stay_out_and_their_ctrl_c_cancels() {
    let (screen, bench, device) = (Screen::new(), Bench::new(), Device::recording());
    make_file(&bench, "work/app.bin", 1000);
    let _window = screen.open(&bench, &[&device.port, "--allow", "program"]);
    let mut ai = bench.ai("test");
    let session = ai.sessions()[0]["session"].clone();
    device.send("C");
    ai.wait_for(session.as_str().unwrap(), "C");
    ai.start(
        "session_transfer",
        json!({ "session": session, "action": "send", "protocol": "xmodem", "files": ["app.bin"] }),
    );
    until("the first block came", || device.received().len() >= 133);
    device.send("\x1b[6n");
    screen.types("abc");
    screen.keys("ctrl+c");
    assert_eq!(ai.finish()["error"]["code"], "interrupted");
    device.expect([&device.received()[..133], &[0x18; 10], &[0x08; 10]].concat());
}

#[test]
fn u_boot_loads_an_image_that_is_stored_nowhere() {
    let machine = "-M virt -display none -monitor none -nic none -bios /usr/lib/u-boot/qemu_arm/u-boot.bin -serial pty";
    let mut qemu = Process::start(Command::new("qemu-system-arm").args(machine.split(' ')).stdout(Stdio::piped()));
    let port = qemu.first_line().split(' ').find(|word| word.starts_with("/dev/")).unwrap().to_owned();
    let bench = Bench::serving("connect,program");
    let bytes = [&b"the image's own secret"[..], &make_file(&bench, "work/app.bin", 50_001)].concat();
    std::fs::write(bench.path("work/app.bin"), &bytes).unwrap();
    let mut ai = bench.ai("test");
    let session = ai.open_port(&port);
    until("U-Boot came to its prompt", || {
        ai.ok("session_send", json!({ "session": session, "hex": "03" }));
        ai.read(&session, "text").ends_with("=> ")
    });
    ai.ok("session_wait", json!({ "session": session, "pattern": "never", "timeout_ms": 1000 }));
    for (protocol, command, address) in [("ymodem", "loady", "41000000"), ("xmodem_1k", "loadx", "42000000")] {
        let command = format!("{command} {address}");
        let result = ai.ok(
            "session_transfer",
            json!({ "session": session, "action": "send", "protocol": protocol, "files": ["app.bin"], "command": command }),
        );
        ai.wait_for(&session, "=> $");
        let [output, _] = ai.run(&session, &format!("crc32 {address} {:x}", bytes.len()));
        assert!(output.ends_with(result["files"][0]["crc32"].as_str().unwrap()), "{output} {result}");
    }
    assert!(!bench.has_stored("the image's own secret"));
}

#[test]
fn the_gate_asks_for_what_a_transfer_reaches() {
    let (mut bench, device) = (Bench::new(), Device::recording());
    ["work/app.bin", "user/key"].iter().for_each(|name| _ = make_file(&bench, name, 10));
    std::os::unix::fs::symlink(bench.path("user/key"), bench.path("work/link")).unwrap();
    let cases = [
        ("connect", json!({ "action": "send", "files": ["app.bin"] }), "--allow program"),
        ("connect,program", json!({ "action": "send", "files": ["../user/key"] }), "--allow host"),
        ("connect,program", json!({ "action": "send", "files": ["app.bin", "link"] }), "--allow host"),
        ("connect,program", json!({ "action": "receive" }), "--allow host"),
        ("connect,host", json!({ "action": "send", "files": ["link"] }), "--allow program"),
        ("connect,host", json!({ "action": "receive", "command": "flash erase; sz log" }), "--allow program"),
    ];
    for (allowed, mut arguments, mend) in cases {
        bench.serve(allowed);
        let mut ai = bench.ai("test");
        (arguments["session"], arguments["protocol"]) = (json!(ai.open_port(&device.port)), json!("zmodem"));
        let error = ai.call("session_transfer", arguments.clone())["error"].take();
        let asks = error["code"] == "approval_required" && error["hint"].as_str().unwrap().contains(mend);
        assert!(asks, "{arguments}: {error}");
    }
    assert_eq!(device.received(), b"");

    let mut ai = bench.ai("test");
    let session = ai.open_port(&device.port);
    let cases = [
        (json!({ "action": "send", "files": ["app.bin", "old/app.bin"] }), "same name"),
        (json!({ "action": "receive", "folder": "none/../link" }), "does not exist"),
    ];
    for (mut arguments, cause) in cases {
        (arguments["session"], arguments["protocol"]) = (json!(session), json!("zmodem"));
        assert_has(&ai.call("session_transfer", arguments)["error"]["message"], cause);
    }
    ai.ok("session_send", json!({ "session": session, "text": "flash erase; " }));
    let receive = json!({ "session": session, "protocol": "zmodem", "action": "receive" });
    assert_eq!(ai.refused("session_transfer", receive), "approval_required");
}

#[test]
fn a_request_id_binds_the_files_bytes() {
    let mut console = Console::new();
    let bytes = make_file(&console.bench, "work/app.bin", 100);
    let rest = json!({ "files": ["app.bin"], "request_id": "once" });
    let first = console.transfer("send", "zmodem", "rz -y", rest.clone());
    assert_eq!(console.transfer("send", "zmodem", "rz -y", rest.clone())["op"], first["op"]);
    make_file(&console.bench, "work/app.bin", 101);
    let changed = console.arguments("send", "zmodem", "rz -y", rest);
    assert_eq!(console.ai.refused("session_transfer", changed), "invalid_argument");
    console.check_file("far/app.bin", &bytes);
}
