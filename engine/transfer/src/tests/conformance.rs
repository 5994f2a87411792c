//! What the protocols allow a peer to do, and our own other end never does.

use super::*;
use crate::wire::{CAN, CRC16, cancelled_by_peer, failed};

const ZRINIT: u8 = 1;
const ZFILE: u8 = 4;
const ZNAK: u8 = 6;
const ZABORT: u8 = 7;
const ZFIN: u8 = 8;
const ZRPOS: u8 = 9;
const ZDATA: u8 = 10;
const ZEOF: u8 = 11;
const ZFERR: u8 = 12;

fn header(kind: u8, position: u8) -> Vec<u8> {
    let fields = [kind, position, 0, 0, 0];
    format!("**\x18B{}{:04x}\r\n", hex::encode(fields), CRC16.checksum(&fields)).into()
}

fn packet(data: &[u8], end: u8) -> Vec<u8> {
    let escaped = |byte: u8| if byte & 0x60 == 0 { vec![CAN, byte ^ 0x40] } else { vec![byte] };
    let crc = CRC16.checksum(&[data, &[end]].concat()).to_be_bytes();
    [data, &[CAN, end], &crc.map(escaped).concat()].concat()
}

fn block(number: u8, data: &[u8], padding: u8) -> Vec<u8> {
    let mut data = data.to_vec();
    data.resize(128, padding);
    [&[1, number, !number][..], &data, &CRC16.checksum(&data).to_be_bytes()].concat()
}

/// Says each of these, and gives what it then heard before a second of quiet.
fn play(end: &mut End, script: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let say = |words: &Vec<u8>| {
        end.write(words).unwrap();
        let (mut heard, mut all) = (vec![0], Vec::new());
        while !heard.is_empty() {
            end.read(&mut heard, end.now() + Duration::from_secs(1)).unwrap();
            all.extend(&heard);
        }
        all
    };
    script.iter().map(say).collect()
}

fn send_by_zmodem(script: &[Vec<u8>]) -> (Result<Summary>, Vec<Vec<u8>>) {
    let file = File { name: "a".into(), bytes: b"content"[..].into() };
    converse(&mut line(0), |end| send(end, Zmodem, &[file], PATIENCE), |end| play(end, script))
}

/// Gives the content of the file `a`.
fn receive_from(protocol: Protocol, script: &[Vec<u8>]) -> Result<Vec<u8>> {
    let temporary = tempfile::tempdir().unwrap();
    let mut folder = Folder::new(temporary.path().into());
    let (received, _) =
        converse(&mut line(0), |end| receive(end, protocol, &mut folder, "a", PATIENCE), |end| play(end, script));
    assert_eq!(temporary.path().read_dir().unwrap().count(), usize::from(received.is_ok()));
    received.map(|_| std::fs::read(temporary.path().join("a")).unwrap())
}

#[test]
fn a_zmodem_receiver_that_gives_up_gets_its_farewell() {
    for (kind, error) in [(ZABORT, cancelled_by_peer()), (ZFERR, failed("the receiver could not write the file"))] {
        let (sent, heard) = send_by_zmodem(&[ZRINIT, ZRPOS, kind, ZFIN].map(|kind| header(kind, 0)));
        assert_eq!(sent, Err(error));
        assert!(heard[2].starts_with(b"**\x18B08") && heard[3].starts_with(b"OO"), "{heard:?}");
    }
}

#[test]
fn a_zmodem_end_of_file_that_is_refused_is_repeated() {
    let (sent, heard) = send_by_zmodem(&[ZRINIT, ZRPOS, ZNAK, ZRINIT, ZFIN].map(|kind| header(kind, 0)));
    assert_eq!(sent.unwrap().retries, 1);
    assert!(!heard[2].is_empty() && heard[1].ends_with(&heard[2]), "{heard:?}");
}

#[test]
fn a_hex_header_may_have_parity() {
    let even = |byte: u8| byte | (byte.count_ones() as u8 & 1) << 7;
    let script = [ZRINIT, ZRPOS, ZRINIT, ZFIN].map(|kind| header(kind, 0).into_iter().map(even).collect());
    assert_eq!(send_by_zmodem(&script).0, Ok(Summary::default()));
}

#[test]
fn a_zmodem_sender_may_idle_but_not_for_ever() {
    let after_idling = |seconds| {
        let start = [[header(ZFILE, 0), packet(b"a\0\0", b'k')].concat(), header(ZDATA, 0)];
        let end = [packet(b"late", b'h'), header(ZEOF, 4), header(ZFIN, 0)];
        receive_from(Zmodem, &[&start[..], &vec![packet(b"", b'i'); seconds], &end].concat())
    };
    assert_eq!(after_idling(30), Ok(b"late".into()));
    assert_eq!(after_idling(100), Err(failed("the other side stopped answering")));
}

#[test]
fn ymodem_drops_a_block_of_padding_but_not_one_of_data() {
    let announced_empty = |data| {
        let script = [block(0, b"a\x000 0", 0), block(1, data, 0x1a), vec![4], vec![4], block(0, b"", 0)];
        receive_from(Ymodem, &script).map_err(|error| error.message)
    };
    assert_eq!(announced_empty(b""), Ok(Vec::new()));
    assert_eq!(announced_empty(b"processor: 0"), Err("a is longer than the 0 bytes announced".into()));
}

#[test]
fn an_xmodem_sender_that_ignores_requests_for_crcs_is_explained() {
    assert!(receive_from(Xmodem, &[]).unwrap_err().hint.unwrap().contains("xmodem_checksum"));
}

#[test]
fn a_repeat_outwaits_a_receiver_that_empties_its_input_after_asking() {
    let file = File { name: "a".into(), bytes: b"content"[..].into() };
    let receiver = |end: &mut End| {
        let first = play(end, &[b"C".into()]);
        end.write(b"\x15").unwrap();
        let mut emptied = Vec::new();
        end.read(&mut emptied, end.now() + Duration::from_millis(20)).unwrap();
        assert_eq!(emptied, b"");
        assert_eq!(play(end, &[vec![], vec![6], vec![6]])[0], first[0]);
    };
    let (sent, ()) = converse(&mut line(0), |end| send(end, Xmodem, &[file], PATIENCE), receiver);
    assert_eq!(sent, Ok(Summary { retries: 1, ..Summary::default() }));
}
