//! Firmware that was not written for this board: Debian's MicroPython for the micro:bit.

use crate::support::{Terminal, attach, verifying};
use benchside_board::Board;
use probe_rs::flashing::HexLoader;
use std::io::Cursor;

const FIRMWARE: &str = "/usr/share/firmware-microbit-micropython/firmware.hex";
const PROMPT: &str = ">>> ";

/// probe-rs knows no flash there, so the records for the UICR page are left out.
fn without_uicr(hex: &str) -> String {
    let mut in_uicr = false;
    let keep = |record: &&str| {
        if record.starts_with(":02000004") {
            in_uicr = record.starts_with(":020000041000");
        }
        !in_uicr || record.starts_with(":00000001")
    };
    hex.lines().filter(keep).flat_map(|record| [record, "\n"]).collect()
}

#[test]
fn micropython_gives_a_repl() {
    let hex = std::fs::read_to_string(FIRMWARE).expect("the package firmware-microbit-micropython is needed");
    let board = Board::new().unwrap();
    let mut terminal = Terminal::on(&board);
    let mut session = attach(&board);
    let mut loader = session.target().flash_loader();
    loader.load_image(&mut session, &mut Cursor::new(without_uicr(&hex)), HexLoader, None).unwrap();
    loader.commit(&mut session, verifying()).unwrap();
    session.core(0).unwrap().reset().unwrap();
    assert!(terminal.output.until(PROMPT).contains("MicroPython"));

    for (line, answer) in [
        ("3 ** 80", 3u128.pow(80).to_string().as_str()),
        ("sum(n * n for n in range(10)) / 8", "35.625"),
        ("import microbit; microbit.sleep(30); microbit.running_time() > 0", "True"),
    ] {
        terminal.send(&format!("{line}\r"));
        assert_eq!(terminal.output.until(PROMPT), format!("{line}\r\n{answer}\r\n{PROMPT}"));
    }
}
