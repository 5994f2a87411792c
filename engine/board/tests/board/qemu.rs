//! The CPU beside QEMU's: both run the same random programs, and must print the same states.

use crate::support::{Incoming, Peer, Terminal, attach, flash};
use benchside_board::Board;
use fastrand::Rng;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

const HARNESS: &str = include_str!("harness.s");
const CASES: usize = 1500;
const STEPS_PER_CASE: usize = 12;
const REPORT_BYTES: usize = 64;

/// Mostly values at which carries, overflows and shifts change their behaviour.
fn value(random: &mut Rng) -> u32 {
    match random.u8(..5) {
        0 => random.u32(..40),
        1 => (1u32 << random.u32(..32)).wrapping_sub(random.u32(..2)),
        2 => 0x8000_0000u32.wrapping_mul(random.u32(..2)).wrapping_add_signed(random.i32(-2..=2)),
        _ => random.u32(..),
    }
}

/// A little assembly whose result the architecture defines.
fn step(random: &mut Rng) -> String {
    let raw = |encoding: u16| format!(".inst.n {encoding:#06x}");
    let (low, base) = (random.u16(..8), random.u16(..8));
    let index = (base + random.u16(1..8)) % 8;
    let (any, high) = (random.u16(..13), random.u16(8..13));
    let list = random.u16(1..256);
    match random.u8(..30) {
        0..=3 => raw(random.u16(..0x4000)),
        4..=11 => raw(random.u16(0x4000..0x4400)),
        // ADD or MOV from any register, then CMP.
        12 => raw(0x4400 | random.u16(..2) << 9 | (any & 8) << 4 | random.u16(..16) << 3 | any & 7),
        13 => format!("cmp r{any}, r{high}"),
        // The extends and the reversals.
        14 => raw([0xB200, 0xB240, 0xB280, 0xB2C0, 0xBA00, 0xBA40, 0xBAC0][random.usize(..7)] | random.u16(..64)),
        // ADR and ADD from SP, then a literal load.
        15 => raw(random.u16(0xA000..0xB000)),
        16 => raw(random.u16(0x4800..0x5000)),
        // Loads and stores by immediate, by register (which faults when unaligned), and on the stack.
        17 | 18 => format!("mov r{base}, sp; {}", raw(random.u16(0x6000..0x9000) & !0x38 | base << 3)),
        19 | 20 => {
            let transfer = raw(0x5000 | random.u16(..8) << 9 | index << 6 | base << 3 | low);
            format!("mov r{base}, sp; movs r{index}, #{}; {transfer}", random.u8(..))
        }
        21 => raw(random.u16(0x9000..0xA000)),
        // LDM or STM, PUSH or POP, and moving SP.
        22 if random.bool() => format!("mov r{base}, sp; {}", raw(0xC800 | base << 8 | list)),
        22 => format!("mov r{base}, sp; {}", raw(0xC000 | base << 8 | list & !(1 << base) | 1 << index)),
        23 => raw([0xB400, 0xB500, 0xBC00][random.usize(..3)] | list),
        24 => raw(0xB000 | random.u16(..2) << 7 | random.u16(..16)),
        // A conditional branch over one instruction.
        25 | 26 => format!("{}; adds r{low}, #1", raw(0xD000 | random.u16(..14) << 8)),
        // QEMU keeps a Q flag that ARMv6-M lacks, so it is never set.
        27 => match random.u8(..3) {
            0 => format!("lsls r{low}, #28; msr apsr_nzcvq, r{low}"),
            1 => format!("mrs r{any}, {}", ["apsr", "xpsr", "msp", "psp", "primask", "control"][random.usize(..6)]),
            _ => format!("msr primask, r{any}; isb"),
        },
        28 => match random.u8(..4) {
            0 => "bl leaf".into(),
            1 => format!("ldr r{low}, =leaf - vectors + 1; blx r{low}; b 1f; .ltorg; 1:"),
            2 => format!("movs r{low}, #2; add pc, r{low}; udf #0; udf #0"),
            _ => "bl interrupt".into(),
        },
        // A masked SVC becomes a fault, whose handler skips the NOP.
        _ => ["svc #0; nop", "udf #0", "cpsid i", "cpsie i; isb", "bl interrupt", "dmb"][random.usize(..6)].into(),
    }
}

fn case(random: &mut Rng) -> String {
    let mut state: [u32; 15] = std::array::from_fn(|_| value(random));
    state[0] = random.u32(..2) << 1;
    state[6] = random.u32(..16) << 28;
    let words = state.map(|word| format!("{word:#x}")).join(", ");
    let steps: String = (0..STEPS_PER_CASE).map(|_| step(random) + "\n").collect();
    format!(".balign 4\nbl begin\n.word {words}\n{steps}bl report\n")
}

fn assemble(folder: &Path, cases: &[String]) -> Vec<u8> {
    // The padding is what the last literal loads read.
    fs::write(folder.join("program.s"), format!("{HARNESS}{}1: wfi\nb 1b\n.space 1024\n", cases.concat())).unwrap();
    for line in ["arm-none-eabi-as program.s -o program.o", "arm-none-eabi-objcopy -O binary program.o program.bin"] {
        let words: Vec<_> = line.split(' ').collect();
        let mut tool = Peer::start(Command::new(words[0]).args(&words[1..]).current_dir(folder));
        assert!(tool.0.wait().unwrap().success(), "{line}");
    }
    fs::read(folder.join("program.bin")).unwrap()
}

fn agrees_with_qemu(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let cases: Vec<_> = (0..CASES).map(|_| case(&mut random)).collect();
    let folder = tempfile::tempdir().unwrap();
    let image = assemble(folder.path(), &cases);

    let arguments = "-M microbit -display none -monitor none -serial stdio -kernel program.bin".split(' ');
    let mut command = Command::new("qemu-system-arm");
    let mut qemu =
        Peer::start(command.args(arguments).current_dir(&folder).stdin(Stdio::null()).stdout(Stdio::piped()));
    let mut stdout = qemu.0.stdout.take().unwrap();
    let mut theirs = Incoming::from(move |buffer| stdout.read(buffer));

    let board = Board::new().unwrap();
    let mut ours = Terminal::on(&board);
    flash(&mut attach(&board), &image);

    let state = |output: &mut Incoming| -> Vec<_> {
        let bytes = output.exactly(REPORT_BYTES);
        bytes.as_chunks().0.iter().map(|&word| format!("{:08x}", u32::from_le_bytes(word))).collect()
    };
    for (number, case) in cases.iter().enumerate() {
        assert_eq!(state(&mut ours.output), state(&mut theirs), "seed {seed}, case {number}:\n{case}");
    }
}

#[test]
fn random_programs_end_in_the_same_states() {
    for seed in 1..=3 {
        agrees_with_qemu(seed);
    }
}
