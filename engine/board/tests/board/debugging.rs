//! Stock probe-rs against the board.

use crate::support::{BANNER, PATIENCE, PROMPT, REGISTRY, Terminal, attach, eventually, flash, symbol, verifying};
use benchside_board::{Board, CHIP, FIRMWARE_ELF};
use probe_rs::config::TargetSelector;
use probe_rs::flashing::{ElfLoader, FlashProgress, erase_all};
use probe_rs::rtt::Rtt;
use probe_rs::{Core, CoreStatus, HaltReason, MemoryInterface, Permissions, VectorCatchCondition};
use std::io::Cursor;

fn program_counter(core: &mut Core) -> u64 {
    core.read_core_reg(core.program_counter().id()).unwrap()
}

fn await_halt(core: &mut Core) -> HaltReason {
    let mut status = CoreStatus::Unknown;
    eventually("the core halts", || {
        status = core.status().unwrap();
        status.is_halted()
    });
    let CoreStatus::Halted(reason) = status else { unreachable!() };
    reason
}

#[test]
fn the_chip_is_detected() {
    let board = Board::new().unwrap();
    let session = board.probe().attach_with_registry(TargetSelector::Auto, Permissions::new(), &REGISTRY).unwrap();
    assert!(session.target().name.starts_with("nRF51"), "{}", session.target().name);
}

#[test]
fn an_erased_chip_locks_up_and_can_be_flashed_again() {
    let board = Board::new().unwrap();
    let mut terminal = Terminal::on(&board);
    let mut session = attach(&board);
    erase_all(&mut session, &mut FlashProgress::empty(), false).unwrap();
    assert_eq!(session.core(0).unwrap().read_word_32(0).unwrap(), u32::MAX);
    _ = session.core(0).unwrap().reset();
    eventually("the core locks up", || session.core(0).unwrap().status().unwrap() == CoreStatus::LockedUp);
    drop(session);

    let mut session = attach(&board);
    let mut loader = session.target().flash_loader();
    loader.load_image(&mut session, &mut Cursor::new(FIRMWARE_ELF), ElfLoader(Default::default()), None).unwrap();
    assert!(loader.verify(&mut session, &mut FlashProgress::empty()).is_err());
    loader.commit(&mut session, verifying()).unwrap();
    session.core(0).unwrap().reset().unwrap();
    assert!(terminal.output.until(PROMPT).contains(BANNER));
}

#[test]
fn all_of_flash_reads_back_and_other_boards_are_untouched() {
    let (board, neighbour) = (Board::new().unwrap(), Board::new().unwrap());
    let mut image = vec![0; 256 * 1024];
    fastrand::Rng::with_seed(1).fill(&mut image);
    // No stack and no code, so that the image is not run.
    image[..16].fill(0xFF);
    let mut session = attach(&board);
    flash(&mut session, &image);
    let mut read = vec![0; image.len()];
    session.core(0).unwrap().read(0, &mut read).unwrap();
    assert!(read == image);
    assert!(Terminal::on(&neighbour).run("led on").contains("led is on"));
}

#[test]
fn a_breakpoint_is_hit_and_stepped_from() {
    let board = Board::new().unwrap();
    let mut terminal = Terminal::on(&board);
    let mut session = attach(&board);
    let mut core = session.core(0).unwrap();
    let function = symbol("run_led");
    core.halt(PATIENCE).unwrap();
    core.set_hw_breakpoint(function.start).unwrap();
    core.run().unwrap();

    terminal.send("led on\r");
    assert!(matches!(await_halt(&mut core), HaltReason::Breakpoint(_)));
    assert_eq!(program_counter(&mut core), function.start);
    assert_eq!(
        core.read_core_reg::<u64>(core.registers().core_register(0).id()).unwrap(),
        symbol("uart_console").start
    );
    assert_eq!(core.step().unwrap().pc, function.start + 2);
    assert_eq!(core.read_word_8(symbol("led_on").start).unwrap(), 0);

    core.run().unwrap();
    assert!(terminal.output.until(PROMPT).contains("led is on"));
    assert_eq!(core.read_word_8(symbol("led_on").start).unwrap(), 1);
    assert_eq!(core.read_word_32(0x5000_0504).unwrap(), 1 << 21);
}

#[test]
fn a_watchpoint_halts_after_the_write() {
    let board = Board::new().unwrap();
    let terminal = Terminal::on(&board);
    let mut session = attach(&board);
    let mut core = session.core(0).unwrap();
    let (demcr, first_comparator, on_write) = (0xE000_EDFC, 0xE000_1020, 6);
    let variable = symbol("command_count").start;
    core.write_word_32(demcr, 1 << 24).unwrap();
    core.write_32(first_comparator, &[variable as u32, 2, on_write]).unwrap();

    terminal.send("version\r");
    assert_eq!(await_halt(&mut core), HaltReason::Watchpoint);
    assert!(symbol("shell_run").contains(&program_counter(&mut core)));
    assert_eq!(core.read_word_32(variable).unwrap(), 1);
}

#[test]
fn a_hard_fault_is_caught_with_its_frame() {
    let board = Board::new().unwrap();
    let mut terminal = Terminal::on(&board);
    let mut session = attach(&board);
    let mut core = session.core(0).unwrap();
    core.enable_vector_catch(VectorCatchCondition::HardFault).unwrap();

    terminal.send("crash\r");
    assert_eq!(await_halt(&mut core), HaltReason::Exception);
    assert_eq!(program_counter(&mut core), symbol("hard_fault_handler").start);
    let mut frame = [0; 8];
    let stack = core.read_core_reg(core.stack_pointer().id()).unwrap();
    core.read_32(stack, &mut frame).unwrap();
    assert!(symbol("apply_calibration").contains(&frame[5].into()));
    assert!(symbol("read_gain").contains(&frame[6].into()));

    core.run().unwrap();
    assert!(terminal.output.until(PROMPT).contains(&format!("HardFault at pc {:#010x}", frame[6])));
}

#[test]
fn memory_takes_every_width_and_a_bad_address_is_only_an_error() {
    let board = Board::new().unwrap();
    let mut session = attach(&board);
    let mut core = session.core(0).unwrap();
    let unused = 0x2000_2000;
    core.write_word_32(unused, 0x1111_1111).unwrap();
    core.write_word_8(unused + 1, 0x22).unwrap();
    core.write_word_16(unused + 2, 0x4433).unwrap();
    assert!(core.read_word_32(0x3000_0000).is_err());
    assert!(core.write_word_32(0x2000_4000, 0).is_err());
    assert_eq!(core.read_word_32(unused).unwrap(), 0x4433_2211);
    assert_eq!(core.read_word_8(unused + 3).unwrap(), 0x44);
}

#[test]
fn the_reset_pin_stops_the_core_at_its_first_instruction() {
    let board = Board::new().unwrap();
    // probe-rs enables debug only after releasing the pin, which is too late for a chip fresh from power-on.
    let mut earlier = attach(&board);
    earlier.core(0).unwrap().halt(PATIENCE).unwrap();
    let mut session = board.probe().attach_under_reset_with_registry(CHIP, Permissions::new(), &REGISTRY).unwrap();
    assert_eq!(program_counter(&mut session.core(0).unwrap()), symbol("reset_handler").start);
}

#[test]
fn rtt_carries_logs_and_the_shell() {
    let board = Board::new().unwrap();
    let mut terminal = Terminal::on(&board);
    terminal.run("led on");
    let mut session = attach(&board);
    let mut core = session.core(0).unwrap();
    let mut rtt = Rtt::attach(&mut core).unwrap();
    assert_eq!(rtt.ptr(), symbol("_SEGGER_RTT").start);

    rtt.down_channel(0).unwrap().write(&mut core, b"version\n").unwrap();
    let mut text = String::new();
    eventually("the shell answers", || {
        let mut buffer = [0; 256];
        let count = rtt.up_channel(0).unwrap().read(&mut core, &mut buffer).unwrap();
        text += &String::from_utf8_lossy(&buffer[..count]);
        text.contains("firmware 1.")
    });
    assert!(text.contains(BANNER) && text.contains("] <inf> led: on"), "{text}");
}
