//! What the demo board cannot do by itself, played by a tap on its wire.

use benchside_board::{Board, CHIP, FIRMWARE_ELF, Fault, Register, Tap};
use benchside_model::{Code, CoreState, Error, Phase, Result, Work};
use benchside_probe::{Connection, Elf, File, Part, Plan, Probe, Rules, Setup, Sources};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

fn connect(
    board: &Board,
    folder: &Path,
    connection: Connection,
    tap: impl Fn() -> Tap + Send + Sync + 'static,
) -> Result<Probe> {
    let (board, sources) = (board.clone(), Sources { root: folder.into(), hidden: None });
    let open = Arc::new(move || Ok(board.tapped_probe(tap())));
    Probe::connect(Setup {
        probe: "tapped".into(),
        open,
        connection,
        sources,
        history: folder.into(),
        protected: Vec::new(),
        notify: Box::new(drop),
    })
}

/// The cable comes out when the count of transfers reaches 0.
fn on_loose_cable(board: &Board, folder: &Path) -> (Probe, Arc<AtomicU64>) {
    let left = Arc::new(AtomicU64::new(u64::MAX));
    let counted = left.clone();
    let tap = move || -> Tap {
        let left = counted.clone();
        Box::new(move |_, _| left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).err().map(|_| Err(Fault)))
    };
    (connect(board, folder, Connection { chip: Some(CHIP.into()), ..Connection::default() }, tap).unwrap(), left)
}

fn becomes(probe: &Probe, state: CoreState) {
    assert_eq!(probe.wait(Duration::from_secs(60), |info| info.state == state).info.state, state);
}

fn flash(probe: &Probe, base: u64, bytes: &[u8], report: fn(Work) -> Result<()>) -> Result<()> {
    let (file, known) = (File { name: "data.bin".into(), bytes: bytes.into() }, probe.known());
    let plan = Plan::write(vec![Part::read(&file, Some(base), &known.layout)?], &known.layout, &Rules::default())?;
    probe.with(move |debugger| debugger.flash(&plan, true, &report).map(drop))
}

fn read(probe: &Probe, address: u64, length: usize) -> Vec<u8> {
    probe.with(move |debugger| debugger.read_memory(address, length)).unwrap()
}

#[test]
fn an_unplugged_probe_comes_back_with_its_breakpoints() {
    let (board, folder) = (Board::new().unwrap(), tempfile::tempdir().unwrap());
    let (probe, cable) = on_loose_cable(&board, folder.path());
    let elf = Elf::parse(&File { name: "demo.elf".into(), bytes: FIRMWARE_ELF.into() }).unwrap();
    probe.with(|debugger| debugger.use_elves(vec![elf]).and_then(|()| debugger.add_breakpoint("run_version"))).unwrap();
    cable.store(0, Relaxed);
    becomes(&probe, CoreState::Reconnecting);
    assert_eq!(probe.with(|debugger| debugger.halt()).unwrap_err().code, Code::Offline);
    cable.store(u64::MAX, Relaxed);
    becomes(&probe, CoreState::Running);
    board.uart().write(b"version\r");
    becomes(&probe, CoreState::Halted);
    assert_eq!(probe.known().info.at.clone().unwrap().function.unwrap(), "run_version");
}

#[test]
fn a_flash_that_is_cut_off_anywhere_loses_no_neighbouring_bytes() {
    let (board, folder) = (Board::new().unwrap(), tempfile::tempdir().unwrap());
    let (probe, cable) = on_loose_cable(&board, folder.path());
    flash(&probe, 0x1_0000, &[7; 1024], |_| Ok(())).unwrap();
    cable.store(u64::MAX, Relaxed);
    flash(&probe, 0x1_0000, &[0; 16], |_| Ok(())).unwrap();
    let (transfers, mut was_erased) = (u64::MAX - cable.load(Relaxed), false);
    for part in 1..12 {
        cable.store(transfers * u64::from(part) / 12, Relaxed);
        drop(flash(&probe, 0x1_0000, &[part; 16], |_| Ok(())));
        cable.store(0, Relaxed);
        becomes(&probe, CoreState::Reconnecting);
        cable.store(u64::MAX, Relaxed);
        probe.wait(Duration::from_secs(60), |info| info.state != CoreState::Reconnecting);
        was_erased |= read(&probe, 0x1_03FF, 1) == [0xFF];
        flash(&probe, 0x1_0000, &[part; 16], |_| Ok(())).unwrap();
        assert_eq!(read(&probe, 0x1_0000, 1024), [vec![part; 16], vec![7; 1008]].concat());
    }
    assert!(was_erased);
}

#[test]
fn a_cancelled_flash_is_undone_by_the_next_connection() {
    let (board, folder) = (Board::new().unwrap(), tempfile::tempdir().unwrap());
    let (probe, _) = on_loose_cable(&board, folder.path());
    let cancel = |work: Work| match work.phase == Phase::Writing && work.percent > 0 {
        true => Err(Error::new(Code::Interrupted, "stop")),
        false => Ok(()),
    };
    assert_eq!(flash(&probe, 0x1_0000, &[0; 80 << 10], cancel).unwrap_err().code, Code::Interrupted);
    assert_eq!((probe.known().info.state, read(&probe, 0x1_3FFF, 2)), (CoreState::Halted, vec![0, 0xFF]));
    probe.disconnect().unwrap();

    let (probe, _) = on_loose_cable(&board, folder.path());
    assert!(!probe.known().info.flashed.as_ref().unwrap().complete);
    probe.with(|debugger| debugger.flash(&debugger.plan_undo(false)?, true, &|_| Ok(()))).unwrap();
    assert_eq!(read(&probe, 0x1_0000, 80 << 10), vec![0xFF; 80 << 10]);
}

/// An nRF52's CTRL-AP, which is access port 1, as its product specification describes it.
#[test]
fn a_read_protected_chip_is_erased_only_when_that_is_asked() {
    const ERASEALL: u32 = 0x4;
    const APPROTECTSTATUS: u32 = 0xC;
    const IDR: u32 = 0xFC;
    let (board, folder, was_erased) =
        (Board::new().unwrap(), tempfile::tempdir().unwrap(), Arc::new(AtomicBool::new(false)));
    let attempt = |unlock| {
        let was_erased = was_erased.clone();
        let tap = move || -> Tap {
            let (mut select, was_erased) = (0, was_erased.clone());
            Box::new(move |register, written| match register {
                Register::Debug(8) => {
                    select = written.unwrap_or(select);
                    None
                }
                Register::Access(address) if select >> 24 == 1 => {
                    Some(Ok(match (select & 0xF0 | u32::from(address), written) {
                        (ERASEALL, Some(1)) => was_erased.swap(true, Relaxed).into(),
                        (APPROTECTSTATUS, None) => was_erased.load(Relaxed).into(),
                        (IDR, None) => 0x0288_0000,
                        _ => 0,
                    }))
                }
                _ => None,
            })
        };
        connect(
            &board,
            folder.path(),
            Connection { chip: Some("nRF52832_xxAA".into()), unlock, ..Connection::default() },
            tap,
        )
    };
    assert_eq!((attempt(false).err().unwrap().code, was_erased.load(Relaxed)), (Code::Locked, false));
    assert!(!attempt(true).unwrap().known().connection.unlock && was_erased.load(Relaxed));
}
