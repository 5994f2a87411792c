mod conformance;
mod line;

use crate::Protocol::*;
use crate::*;
use benchside_model::Code;
use line::{End, line};

const ALL: [Protocol; 5] = [Xmodem, XmodemChecksum, Xmodem1k, Ymodem, Zmodem];
const PATIENCE: Patience = Patience { start: Duration::from_secs(60), reply: Duration::from_secs(10) };

/// Runs both ends at once.
fn converse<A: Send, B>(
    [near, far]: &mut [End; 2],
    one: impl FnOnce(&mut End) -> A + Send,
    other: impl FnOnce(&mut End) -> B,
) -> (A, B) {
    struct Leaving<'a>(&'a mut End);
    impl Drop for Leaving<'_> {
        fn drop(&mut self) {
            self.0.leave();
        }
    }
    std::thread::scope(|scope| {
        let first = scope.spawn(|| one(Leaving(near).0));
        let second = other(Leaving(far).0);
        (first.join().unwrap(), second)
    })
}

fn random_file(rng: &mut fastrand::Rng, name: &str, size: usize) -> File {
    let tricky = b"\x18\x18\x11\x13\x04\x01*C\r\x7f\xff\x1a";
    let mut byte = || if rng.u8(..4) == 0 { tricky[rng.usize(..tricky.len())] } else { rng.u8(..) };
    File { name: name.into(), bytes: (0..size).map(|_| byte()).collect::<Vec<_>>().into() }
}

fn random_batch(protocol: Protocol, seed: u64) -> Vec<File> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let count = if protocol.is_batch() { rng.usize(1..4) } else { 1 };
    let file = |index| {
        let size = [0, 1, 128, 897, 1024, 1025, rng.usize(..5000), rng.usize(..45_000)][rng.usize(..8)];
        random_file(&mut rng, &format!("file{index}"), size)
    };
    (0..count).map(file).collect()
}

/// Whatever the outcome, the folder must hold only whole and faithful files. Gives both outcomes and their number.
fn transfer(ends: &mut [End; 2], protocol: Protocol, files: &[File]) -> (Result<Summary>, Result<Summary>, usize) {
    let temporary = tempfile::tempdir().unwrap();
    let mut folder = Folder::new(temporary.path().into());
    let (sent, received) = converse(
        ends,
        |end| send(end, protocol, files, PATIENCE),
        |end| receive(end, protocol, &mut folder, "file0", PATIENCE),
    );
    for (saved, file) in folder.saved().iter().zip(files) {
        let mut expected = file.bytes.to_vec();
        if !protocol.is_batch() {
            expected.resize(expected.len().next_multiple_of(128), 0x1a);
        }
        assert!(std::fs::read(&saved.path).unwrap() == expected, "{protocol:?}: {saved:?} differs");
        assert_eq!(saved.path, temporary.path().join(&file.name));
    }
    assert_eq!(temporary.path().read_dir().unwrap().count(), folder.saved().len());
    (sent, received, folder.saved().len())
}

#[test]
fn files_arrive_however_the_bytes_are_cut_into_reads() {
    for (protocol, seed) in ALL.into_iter().flat_map(|protocol| (0..20).map(move |seed| (protocol, seed))) {
        let files = random_batch(protocol, seed);
        let clean = Ok(Summary::default());
        assert_eq!(transfer(&mut line(seed), protocol, &files), (clean.clone(), clean, files.len()), "{protocol:?}");
    }
}

/// An 8-bit sum lets one damaged block in 256 through, so it is left out.
fn over_noise(damage_every: [usize; 2], check: impl Fn(String, &[File], (Result<Summary>, Result<Summary>, usize))) {
    for protocol in [Xmodem, Xmodem1k, Ymodem, Zmodem] {
        for seed in 0..50 {
            let (files, mut ends) = (random_batch(protocol, seed), line(seed));
            ends.iter_mut().zip(damage_every).for_each(|(end, every)| end.damage_every = Some(every));
            let outcome = transfer(&mut ends, protocol, &files);
            check(format!("{protocol:?}, seed {seed}: {outcome:?}"), &files, outcome);
        }
    }
}

#[test]
fn damaged_dropped_and_added_bytes_are_mended() {
    let retries = std::cell::Cell::new(0);
    over_noise([4000, 100], |case, files, (sent, _, saved)| {
        assert!(sent.is_ok() && saved == files.len(), "{case}");
        retries.set(retries.get() + sent.unwrap().retries);
    });
    assert!(retries.get() > 200);
}

#[test]
fn a_hopeless_line_ends_without_a_wrong_file_or_a_false_success() {
    over_noise([150, 20], |case, files, (sent, received, saved)| {
        let claims_success = sent.is_ok_and(|summary| !summary.unconfirmed) || received.is_ok();
        assert!(!claims_success || saved == files.len(), "{case}");
    });
}

#[test]
fn a_cancel_on_either_side_stops_the_other_and_leaves_no_file() {
    for (protocol, side) in ALL.into_iter().flat_map(|protocol| [(protocol, 0), (protocol, 1)]) {
        let (mut ends, file) = (line(1), random_file(&mut fastrand::Rng::with_seed(1), "file0", 100_000));
        ends[side].cancel_at = Some(5000);
        let (sent, received, saved) = transfer(&mut ends, protocol, &[file]);
        let errors = [sent.unwrap_err(), received.unwrap_err()];
        assert_eq!((errors[side].code, saved), (Code::Interrupted, 0));
        assert_eq!(errors[1 - side], wire::cancelled_by_peer(), "{protocol:?}");
    }
}

#[test]
fn noise_alone_is_neither_a_sender_nor_a_receiver() {
    for (protocol, seed) in ALL.into_iter().flat_map(|protocol| (0..10).map(move |seed| (protocol, seed))) {
        let (temporary, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let (mut folder, noise) = (Folder::new(temporary.path().into()), random_file(&mut rng, "noise", 20_000));
        let babble = |end: &mut End| end.write(&noise.bytes);
        let received = converse(&mut line(seed), babble, |end| receive(end, protocol, &mut folder, "a", PATIENCE));
        let sent = converse(&mut line(seed), babble, |end| send(end, protocol, std::slice::from_ref(&noise), PATIENCE));
        assert!(received.1.is_err() && sent.1.is_err());
        assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
    }
}

/// Plays a receiver that says each of these once it has heard nothing for a second.
fn send_to_script(script: &[&[u8]]) -> (Result<Summary>, End) {
    let (mut ends, file) = (line(0), File { name: "a".into(), bytes: vec![7; 100].into() });
    let play = |end: &mut End| {
        for words in script {
            let mut heard = vec![0];
            while !heard.is_empty() {
                end.read(&mut heard, end.now() + Duration::from_secs(1)).unwrap();
            }
            end.write(words).unwrap();
        }
    };
    let (sent, ()) = converse(&mut ends, |end| send(end, Xmodem, &[file], PATIENCE), play);
    let [sender, _] = ends;
    (sent, sender)
}

#[test]
fn a_capital_c_in_text_is_not_a_request() {
    let (sent, sender) = send_to_script(&[b"Checking CRC", b"Clock: 48 MHz\r\n"]);
    assert_eq!(sent, Err(wire::never_began("receiver")));
    assert!(sender.written.starts_with(&[wire::CAN]));
}

#[test]
fn a_shell_that_is_back_gets_no_second_ctrl_d_and_keeps_its_prompt() {
    let (sent, sender) = send_to_script(&[b"Ready\r\nCC", b"\x06", b"root@CPU:~# "]);
    assert!(sent.unwrap().unconfirmed);
    assert_eq!((sender.written.len(), sender.unread), (133 + 1, 12));
}

#[test]
fn a_zmodem_receiver_with_a_small_buffer_is_waited_for_and_may_resume() {
    // ZRINIT for a buffer of 256 bytes and 16-bit CRCs, and ZRPOS for byte 100.
    let header = |fields: [u8; 5]| {
        format!("**\x18B{}{:04x}\r\n", hex::encode(fields), wire::CRC16.checksum(&fields)).into_bytes()
    };
    let (mut ends, file) = (line(0), File { name: "a".into(), bytes: vec![b'x'; 1000].into() });
    let play = |end: &mut End| {
        [header([1, 0, 1, 0, 0]), header([9, 100, 0, 0, 0]), header([3, 100, 1, 0, 0])].map(|words| {
            end.write(&words).unwrap();
            let (mut heard, mut all) = (vec![0], Vec::<u8>::new());
            while !heard.is_empty() {
                end.read(&mut heard, end.now() + Duration::from_secs(1)).unwrap();
                all.extend(&heard);
            }
            all.iter().filter(|byte| **byte == b'x').count()
        })
    };
    let (sent, heard) = converse(&mut ends, |end| send(end, Zmodem, &[file], PATIENCE), play);
    assert_eq!((heard, sent), ([0, 256, 256], Err(wire::failed("the other side stopped answering"))));
}

#[test]
fn a_zmodem_sender_that_has_left_is_not_answered() {
    let (mut ends, temporary) = (line(0), tempfile::tempdir().unwrap());
    let (mut folder, patience) =
        (Folder::new(temporary.path().into()), Patience { start: PATIENCE.reply / 4, ..PATIENCE });
    let greet = |end: &mut End| end.write(b"rz\r**\x18B00000000000000\r\x8a\x11$ ");
    let (_, received) = converse(&mut ends, greet, |end| receive(end, Zmodem, &mut folder, "", patience));
    assert_eq!(received, Err(wire::never_began("sender")));
    assert!(ends[1].written.starts_with(&[wire::CAN]));
}
