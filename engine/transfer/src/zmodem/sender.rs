//! Streams files, and goes back to wherever the receiver says.

use super::frame::{Encoder, Then, read_header};
use super::*;
use crate::File;
use crate::wire::{CRC32, Setback, cancelled_by_peer, failed};
use benchside_model::Code;
use std::time::{Duration, Instant};

const PACKET: usize = 1024;
const SMALLEST_PACKET: usize = 64;
/// The sender stays at most a second of the link's pace ahead, within these bounds. That limits what an error wastes
/// and how long a cancel takes, whatever buffers lie on the way.
const SMALLEST_WINDOW: usize = 8 << 10;
const LARGEST_WINDOW: usize = 128 << 10;
/// In ZFILE: the receiver must not convert line ends.
const BINARY: u32 = 1 << 24;

#[derive(Clone, Copy)]
struct Receiver {
    encoder: Encoder,
    /// How much it can take before it must be waited for, if it cannot take a stream.
    buffer: Option<usize>,
}

pub fn send(wire: &mut Wire, files: &[File]) -> Result<()> {
    let flags = meet(wire, &[ZRINIT], Header::new(ZRQINIT, 0), "receiver")?.value;
    let has = |flag| flags & flag != 0;
    let buffer = match (flags & 0xffff) as usize {
        0 if has(FULL_DUPLEX) && has(READS_WHILE_WRITING) => None,
        0 => Some(PACKET),
        size => Some(size.min(SMALLEST_WINDOW)),
    };
    let encoder = Encoder { wide: has(KNOWS_CRC32), escapes_controls: has(WANTS_CONTROLS_ESCAPED) };
    for (index, file) in files.iter().enumerate() {
        wire.advance(&file.name, 0, Some(file.size()));
        let was_taken = match offer(wire, encoder, file)? {
            Some(start) => Stream::new(file, Receiver { encoder, buffer }, start, wire.now()).run(wire)?,
            None => false,
        };
        wire.summary.skipped.extend((!was_taken).then_some(index));
    }
    part(wire).or_else(|error| if error.code == Code::Offline { Ok(()) } else { Err(error) })
}

fn hear(wire: &mut Wire, wait: Duration) -> Result<Heard> {
    match read_header(wire, wire.after(wait))? {
        Heard::Header(Header { kind: ZFIN, .. }) => Err(cancelled_by_peer()),
        Heard::Header(Header { kind: kind @ (ZABORT | ZFERR), .. }) => {
            // The receiver stays until it has had the farewell. Its reason matters more than how that goes.
            let _ = part(wire);
            Err(if kind == ZABORT { cancelled_by_peer() } else { failed("the receiver could not write the file") })
        }
        heard => Ok(heard),
    }
}

fn position_in(file: &File, value: u32) -> Result<usize> {
    let beyond = || failed(format!("the receiver asked for byte {value} of {}, which has {}", file.name, file.size()));
    Some(value as usize).filter(|position| *position <= file.bytes.len()).ok_or_else(beyond)
}

/// Gives where the receiver wants the file from, or none if it declines.
fn offer(wire: &mut Wire, encoder: Encoder, file: &File) -> Result<Option<usize>> {
    let mut frame = Vec::new();
    encoder.header(ZFILE, BINARY, &mut frame);
    encoder.packet(&file.announcement(), Then::AnswerAndHeader, &mut frame);
    wire.write(&frame)?;
    let mut wait = wire.patience.reply;
    loop {
        let setback = match hear(wire, wait)? {
            Heard::Header(Header { kind: ZRPOS, value, .. }) => return position_in(file, value).map(Some),
            Heard::Header(Header { kind: ZSKIP, .. }) => return Ok(None),
            Heard::Header(Header { kind: ZCRC, value, .. }) => {
                let start = file.bytes.get(..value as usize).filter(|_| value > 0).unwrap_or(&file.bytes);
                wire.write(&Header::new(ZCRC, CRC32.checksum(start)).hex())?;
                wire.retry(Setback::Damage)?;
                continue;
            }
            // A greeting may have crossed the offer, whose own answer then follows.
            Heard::Header(Header { kind: ZRINIT, .. }) if wait == wire.patience.reply => {
                wait = wire.pause() * 2;
                continue;
            }
            Heard::Lost(Setback::Silence) if wait == wire.patience.reply => Setback::Silence,
            _ => Setback::Damage,
        };
        wire.retry(setback)?;
        wire.write(&frame)?;
        wait = wire.patience.reply;
    }
}

/// The outcome is settled by now, so a farewell that is lost is no failure.
fn part(wire: &mut Wire) -> Result<()> {
    for _ in 0..3 {
        wire.write(&Header::new(ZFIN, 0).hex())?;
        match read_header(wire, wire.after(wire.pause() * 3))? {
            Heard::Header(Header { kind: ZFIN, .. }) => return wire.write(b"OO"),
            Heard::Lost(Setback::Silence) => break,
            _ => {}
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The next packet needs a header.
    Between,
    InFrame,
    AwaitingAnswer,
    Ended,
}

struct Stream<'a> {
    file: &'a File,
    receiver: Receiver,
    phase: Phase,
    sent: usize,
    acknowledged: usize,
    /// The most that was ever acknowledged. Only beating it counts as moving on.
    furthest: usize,
    last_asked: usize,
    packet: usize,
    window: usize,
    /// When and where the present run without a setback began.
    run: (Instant, usize),
    /// After a setback one packet goes alone, so that stale requests are gone before the stream resumes.
    is_wary: bool,
}

impl<'a> Stream<'a> {
    fn new(file: &'a File, receiver: Receiver, start: usize, now: Instant) -> Self {
        let [sent, acknowledged, furthest, last_asked] = [start; 4];
        let (phase, packet, window, run) = (Phase::Between, PACKET, SMALLEST_WINDOW, (now, start));
        Self { file, receiver, phase, sent, acknowledged, furthest, last_asked, packet, window, run, is_wary: false }
    }

    /// Returns false if the receiver declined the file part of the way.
    fn run(mut self, wire: &mut Wire) -> Result<bool> {
        let mut waits_until = None;
        loop {
            let must_wait = matches!(self.phase, Phase::AwaitingAnswer | Phase::Ended)
                || self.sent - self.acknowledged >= self.window;
            let (now, before) = (wire.now(), (self.sent, self.acknowledged, self.phase));
            let deadline = *waits_until.get_or_insert(wire.after(wire.patience.reply * 3 / 2));
            let heard = match must_wait {
                _ if now >= deadline => Heard::Lost(Setback::Silence),
                true => hear(wire, deadline - now)?,
                false => hear(wire, Duration::ZERO)?,
            };
            match heard {
                Heard::Header(Header { kind: ZACK, value, .. }) => self.note_answer(wire, value as usize),
                Heard::Header(Header { kind: ZRPOS, value, .. }) => {
                    self.go_back(wire, position_in(self.file, value)?, Setback::Damage)?;
                }
                Heard::Header(Header { kind: ZSKIP, .. }) => return self.close_frame(wire).map(|()| false),
                Heard::Header(Header { kind: ZRINIT, .. }) if self.phase == Phase::Ended => break,
                Heard::Header(Header { kind: ZRINIT, .. }) => return Err(failed("the receiver gave up on the file")),
                Heard::Header(Header { kind: ZNAK, .. }) if self.phase == Phase::Ended => {
                    wire.retry(Setback::Damage)?;
                    self.phase = Phase::Between;
                }
                Heard::Header(Header { kind: ZNAK, .. }) => self.go_back(wire, self.acknowledged, Setback::Damage)?,
                Heard::Lost(Setback::Silence) if !must_wait => self.send_next(wire)?,
                Heard::Lost(Setback::Silence) if self.phase == Phase::Ended => {
                    wire.retry(Setback::Silence)?;
                    self.phase = Phase::Between;
                }
                Heard::Lost(Setback::Silence) => self.go_back(wire, self.acknowledged, Setback::Silence)?,
                _ => {}
            }
            if before != (self.sent, self.acknowledged, self.phase) {
                waits_until = None;
            }
        }
        wire.advance(&self.file.name, self.file.size(), Some(self.file.size()));
        Ok(true)
    }

    fn acknowledge(&mut self, wire: &mut Wire, position: usize) {
        self.acknowledged = position;
        if position > self.furthest {
            self.furthest = position;
            wire.advance(&self.file.name, position as u64, Some(self.file.size()));
        }
    }

    fn note_answer(&mut self, wire: &mut Wire, position: usize) {
        if (self.acknowledged..=self.sent).contains(&position) {
            self.acknowledge(wire, position);
            let (bytes, time) = (position - self.run.1, wire.now() - self.run.0);
            let pace = (bytes as f64 / time.as_secs_f64()) as usize;
            self.window = pace.min(SMALLEST_WINDOW + bytes).clamp(SMALLEST_WINDOW, LARGEST_WINDOW);
            match self.phase {
                Phase::AwaitingAnswer if position == self.sent => (self.phase, self.is_wary) = (Phase::Between, false),
                Phase::InFrame => self.packet = PACKET.min(self.packet * 2),
                _ => {}
            }
        }
    }

    fn go_back(&mut self, wire: &mut Wire, position: usize, setback: Setback) -> Result<()> {
        wire.retry(setback)?;
        self.close_frame(wire)?;
        self.acknowledge(wire, position);
        (self.sent, self.last_asked, self.is_wary) = (position, position, true);
        (self.window, self.run) = (SMALLEST_WINDOW, (wire.now(), position));
        self.packet = SMALLEST_PACKET.max(self.packet / 2);
        Ok(())
    }

    fn close_frame(&mut self, wire: &mut Wire) -> Result<()> {
        let mut out = Vec::new();
        if std::mem::replace(&mut self.phase, Phase::Between) == Phase::InFrame {
            self.receiver.encoder.packet(&[], Then::Header, &mut out);
        }
        wire.write(&out)
    }

    /// Packets go out together as far as the next that asks for an answer.
    fn send_next(&mut self, wire: &mut Wire) -> Result<()> {
        let mut out = Vec::new();
        self.encode_next(&mut out);
        while self.phase == Phase::InFrame && self.last_asked != self.sent {
            self.encode_next(&mut out);
        }
        wire.write(&out)
    }

    fn encode_next(&mut self, out: &mut Vec<u8>) {
        let (Receiver { encoder, buffer }, size) = (self.receiver, self.file.bytes.len());
        if self.sent == size {
            encoder.header(ZEOF, size as u32, out);
            self.phase = Phase::Ended;
            return;
        }
        if self.phase == Phase::Between {
            encoder.header(ZDATA, self.sent as u32, out);
        }
        let full_at = buffer.map_or(usize::MAX, |buffer| self.acknowledged + buffer);
        let end = (self.sent + self.packet).min(size).min(full_at);
        let then;
        (then, self.phase) = match end {
            _ if self.is_wary || end == full_at => (Then::AnswerAndHeader, Phase::AwaitingAnswer),
            _ if end == size => (Then::Header, Phase::Between),
            _ if buffer.is_none() && end - self.last_asked >= self.window / 4 => (Then::MoreAndAnswer, Phase::InFrame),
            _ => (Then::More, Phase::InFrame),
        };
        if then != Then::More {
            self.last_asked = end;
        }
        encoder.packet(&self.file.bytes[self.sent..end], then, out);
        self.sent = end;
    }
}
