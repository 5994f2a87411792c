use super::*;
use crate::Format;
use crate::session::tests::Detached;
use benchside_model::Error;

fn digest(device: &Detached, cursor: Option<u64>, room: usize) -> Digest {
    device.session.digest(cursor, room, &device.session.stopper()).unwrap()
}

/// A different word for each number, which cannot be taken for hex.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'q')).collect()
}

#[test]
fn errors_come_first_then_rare_lines_then_repeats() {
    let device = Detached::new();
    device.receive(b"I (1) tick 7\r\nboot\r\nW (2) slow\r\nI (30) tick ff\r\n\x1b[31mE (31) tick 1\x1b[m\r\nprompt> ");
    let digest = digest(&device, None, 8000);
    let expected = [
        "[line 5, cursor 48] E (31) tick 1",
        "[line 3, cursor 20] W (2) slow",
        "[line 2, cursor 14] boot",
        "[line 6, cursor 71] prompt>",
        "[2 times, lines 1-4, cursors 0-32] I (1) tick 7",
    ];
    assert_eq!(digest.page.text.lines().collect::<Vec<_>>(), expected);
    assert_eq!((digest.lines, digest.errors, digest.warnings, digest.page.omitted), (6, 1, 1, Some(0)));
    assert!(device.session.read(Some(48), Format::Text, 99).unwrap().text.starts_with("E (31)"));
}

#[test]
fn from_a_cursor_lines_keep_their_numbers() {
    let device = Detached::new();
    device.receive("early\n".repeat(1000).as_bytes());
    device.receive(b"late\n");
    let text = "[line 1001, cursor 6000] late\n[2 times, lines 999-1000, cursors 5988-5994] early\n";
    assert_eq!(digest(&device, Some(5988), 8000).page.text, text);
    assert_eq!(digest(&device, Some(6005), 8000).lines, 0);
    assert!(device.session.digest(Some(6006), 8000, &device.session.stopper()).is_err());
    device.session.transcript.drop_oldest();
    device.receive(b"last\n");
    let page = digest(&device, None, 8000).page;
    assert_eq!((page.text.as_str(), page.gap), ("[line 1002, cursor 6005] last\n", Some(6005)));
}

#[test]
fn at_any_budget_every_line_is_either_shown_or_counted_as_omitted() {
    let (device, mut rng) = (Detached::new(), fastrand::Rng::with_seed(1));
    let line = |n| format!("{} ({n}) \"{}\"\n", rng.choice(['E', 'W', 'I']).unwrap(), word(rng.usize(..200)));
    let log: String = (0..900).map(line).collect();
    device.receive(log.as_bytes());
    for room in [1, 40, 100, 1000, 10_000, 100_000] {
        let digest = digest(&device, None, room);
        let count = |entry: &str| entry[1..].split_once(" times").map_or(1, |(count, _)| count.parse().unwrap());
        let shown = |sign| digest.page.text.lines().filter(|entry| entry.contains(sign)).map(count).sum::<u64>();
        assert!(budget::cost(&digest.page.text) <= room);
        assert_eq!(shown("] ") + digest.page.omitted.unwrap(), 900);
        assert_eq!(shown("] E (") + digest.omitted_errors, log.matches("E (").count() as u64);
    }
}

#[test]
fn endless_variety_hides_no_error_and_falsifies_no_count() {
    let device = Detached::new();
    let log: String = (0..20_000).map(|n| format!("tick {n}\n{}\n", word(n))).collect();
    device.session.transcript.append((log + "Kernel panic\n").as_bytes());
    let few = digest(&device, None, 2000).page.text;
    assert!(few.starts_with("[line 40001, ") && few.contains("[20000 times, lines 1-39999, "), "{few}");
    let all = digest(&device, None, usize::MAX).page;
    assert_eq!((all.text.lines().count(), all.omitted), (16_385, Some(20_000 - 16_383)));
}

#[test]
fn it_can_be_stopped() {
    let device = Detached::new();
    device.session.transcript.append("tick\n".repeat(1 << 20).as_bytes());
    let stop = device.session.stopper();
    stop.raise(Error::invalid("enough"));
    assert_eq!(device.session.digest(None, 8000, &stop), Err(Error::invalid("enough")));
}
