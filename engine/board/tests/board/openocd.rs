//! A second debugger, with its own flash driver, so that the board is not tuned to probe-rs.

use crate::jtag;
use crate::support::{BANNER, PROMPT, Peer, Terminal, attach, eventually};
use benchside_board::{Board, FIRMWARE_ELF};
use probe_rs::flashing::{FlashProgress, erase_all};
use std::fs;
use std::net::TcpListener;
use std::process::Command;

#[test]
fn openocd_flashes_an_erased_chip() {
    let board = Board::new().unwrap();
    let mut terminal = Terminal::on(&board);
    erase_all(&mut attach(&board), &mut FlashProgress::empty(), false).unwrap();

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!(
        "gdb_port disabled; tcl_port disabled; telnet_port disabled
        adapter driver remote_bitbang; remote_bitbang host 127.0.0.1; remote_bitbang port {port}
        transport select jtag
        jtag newtap chip tap -irlen 4 -expected-id {id}
        dap create chip.dap -chain-position chip.tap
        target create chip.cpu cortex_m -dap chip.dap -work-area-phys 0x20000000 -work-area-size 0x4000
        cortex_m reset_config sysresetreq
        flash bank chip.flash nrf51 0 0 1 1 chip.cpu
        program demo.elf verify reset exit",
        port = listener.local_addr().unwrap().port(),
        id = jtag::IDCODE,
    );
    let port = board.debug_port();
    std::thread::spawn(move || jtag::serve(listener.accept().unwrap().0, port));

    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    fs::write(folder.path().join("demo.elf"), FIRMWARE_ELF).unwrap();
    let mut command = Command::new("openocd");
    let mut openocd =
        Peer::start(command.current_dir(&folder).args(["-c", &script]).stderr(fs::File::create(&log).unwrap()));
    eventually("OpenOCD exits", || openocd.0.try_wait().unwrap().is_some());
    let log = fs::read_to_string(log).unwrap();
    assert!(openocd.0.wait().unwrap().success() && log.contains("Verified OK"), "{log}");
    assert!(terminal.output.until(PROMPT).contains(BANNER));
    assert!(terminal.run("led on").contains("led is on"));
}
