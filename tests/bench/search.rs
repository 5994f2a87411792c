//! Times search, wait and digest on a gigabyte of log, beside ripgrep on the transcript's own files.

use crate::support::*;
use serde_json::json;
use std::process::Command;
use std::time::Instant;

const BYTES: usize = 1_000_000_000;
const ROUNDS: usize = 5;
/// What takes longer is timed only once.
const SLOW_MILLISECONDS: f64 = 5000.0;
/// What comes before and after the text of each line.
const LOGS: [(&str, &str, &str); 3] = [
    ("plain", "", ""),
    ("coloured", "\x1b[0;32m", "\x1b[0m"),
    ("behind a prompt", "\x1b[1;32muart:~$ \x1b[m\x1b[8D\x1b[J", "\x1b[0m"),
];
/// With ripgrep's nearest option: it lists a few matches with their line numbers, and only counts many.
const PATTERNS: [(&str, &str); 4] =
    [("panic", "-n"), (r"(?i)panic|assert\w+", "-n"), (r"\d{7} [a-z]", "-n"), (r"reads 0x\w+", "-c")];

fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: [f64; ROUNDS]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}

pub fn run() {
    for (name, before, after) in LOGS {
        let (bench, device) = (Bench::serving("connect"), Device::recording());
        let mut ai = bench.ai("benchmark");
        let (session, mut rng) = (ai.open_port(&device.port), fastrand::Rng::with_seed(1));
        let line = |n| {
            let tag = ["sensor", "wifi", "battery_monitor"][rng.usize(..3)];
            format!("{before}I ({n}) {tag}: channel {} reads {:#x}{after}\r\n", rng.u8(..), rng.u32(..))
        };
        let block: String = (0..200_000).map(line).collect();
        (0..BYTES.div_ceil(block.len())).for_each(|_| device.send(&block));
        device.send("panic: 1234567 the end\r\n");
        until("the screen caught up", || ai.read(&session, "screen").contains("the end"));
        let mut files = bench.stored_files();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "bytes"));
        files.iter().for_each(|file| std::fs::File::open(file).unwrap().sync_all().unwrap());
        let stored: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
        println!("{} MB, {name}", stored / 1_000_000);

        for (pattern, option) in PATTERNS {
            let ripgrep = |threads: &str| {
                let mut command = Command::new("rg");
                command.args(["--no-config", "--mmap", threads, option, pattern]).args(&files);
                milliseconds(|| assert!(command.output().expect("install ripgrep").status.success()))
            };
            let arguments = json!({ "session": session, "pattern": pattern });
            let mut search = || milliseconds(|| assert!(ai.ok("session_search", arguments.clone())["total"] != 0));
            // In turns, so that other load on the machine falls on all alike.
            let rounds = [(); ROUNDS].map(|()| [search(), ripgrep("-j1"), ripgrep("-j0")]);
            let [ours, one, all] = [0, 1, 2].map(|column| median(rounds.map(|round| round[column])));
            println!(
                "  session_search {pattern:24}{ours:7.0} ms; ripgrep on one core{one:6.0} ms ({:.2}), on all{all:6.0} ms ({:.2})",
                ours / one,
                ours / all
            );
        }
        let wait = json!({ "session": session, "pattern": "panic: .*\n", "cursor": 0 });
        for (what, tool, arguments) in [
            ("session_wait from the start", "session_wait", wait),
            ("session_read, digest", "session_read", json!({ "session": session, "format": "digest" })),
        ] {
            let mut time = || milliseconds(|| drop(ai.ok(tool, arguments.clone())));
            let first = time();
            let typical = if first > SLOW_MILLISECONDS { first } else { median([(); ROUNDS].map(|()| time())) };
            println!("  {what:39}{typical:7.0} ms");
        }
    }
}
