//! Headers and data packets as they are on the wire.

use super::{ZACK, ZFIN};
use crate::wire::{CAN, CRC16, CRC32, Setback, Wire, cancelled_by_peer};
use benchside_model::Result;
use std::time::Instant;

const PAD: u8 = b'*';
const ESCAPE: u8 = CAN;
const BINARY_16: u8 = b'A';
const HEX: u8 = b'B';
const BINARY_32: u8 = b'C';
const XON: u8 = 0x11;
/// Means nothing in a hex header.
const PARITY: u8 = 0x80;
const CANCELS: usize = 5;
/// The protocol says 1024, and lrzsz can be told to send this much.
const MAX_PACKET: usize = 8192;

/// What follows a data packet.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Then {
    Header = b'h',
    More = b'i',
    MoreAndAnswer = b'j',
    AnswerAndHeader = b'k',
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Header {
    pub kind: u8,
    /// A position, or flags.
    pub value: u32,
    /// Whether it, and so its data, came with 32-bit CRCs.
    pub wide: bool,
}

pub enum Heard {
    Header(Header),
    Lost(Setback),
}

impl Header {
    pub fn new(kind: u8, value: u32) -> Self {
        Self { kind, value, wide: false }
    }

    fn fields(self) -> Vec<u8> {
        [&[self.kind][..], &self.value.to_le_bytes()].concat()
    }

    pub fn hex(self) -> Vec<u8> {
        let digits = hex::encode([self.fields(), crc(false, &self.fields(), &[])].concat());
        let resume: &[u8] = if matches!(self.kind, ZACK | ZFIN) { &[] } else { &[XON] };
        [&[PAD, PAD, ESCAPE, HEX], digits.as_bytes(), b"\r\x8a", resume].concat()
    }
}

fn crc(wide: bool, bytes: &[u8], last: &[u8]) -> Vec<u8> {
    if wide {
        let mut digest = CRC32.digest();
        [bytes, last].iter().for_each(|part| digest.update(part));
        digest.finalize().to_le_bytes().into()
    } else {
        let mut digest = CRC16.digest();
        [bytes, last].iter().for_each(|part| digest.update(part));
        digest.finalize().to_be_bytes().into()
    }
}

/// Writes binary frames in the form that the receiver asked for.
#[derive(Clone, Copy)]
pub struct Encoder {
    pub wide: bool,
    pub escapes_controls: bool,
}

impl Encoder {
    pub fn header(self, kind: u8, value: u32, out: &mut Vec<u8>) {
        let fields = Header::new(kind, value).fields();
        out.extend([PAD, ESCAPE, if self.wide { BINARY_32 } else { BINARY_16 }]);
        self.escape(&fields, out);
        self.escape(&crc(self.wide, &fields, &[]), out);
    }

    pub fn packet(self, data: &[u8], then: Then, out: &mut Vec<u8>) {
        self.escape(data, out);
        out.extend([ESCAPE, then as u8]);
        self.escape(&crc(self.wide, data, &[then as u8]), out);
        if then == Then::AnswerAndHeader {
            out.push(XON);
        }
    }

    fn escape(self, bytes: &[u8], out: &mut Vec<u8>) {
        for &byte in bytes {
            // With the line ends, so that `ssh` on the way never sees a tilde at the start of a line.
            let is_special = matches!(byte & 0x7f, ESCAPE | 0x10 | XON | 0x13 | b'\r' | b'\n');
            if is_special || self.escapes_controls && byte & 0x60 == 0 {
                out.extend([ESCAPE, byte ^ 0x40]);
            } else {
                out.push(byte);
            }
        }
    }
}

fn is_flow_control(byte: u8) -> bool {
    matches!(byte & 0x7f, XON | 0x13)
}

enum Symbol {
    Byte(u8),
    End(Then),
    Broken,
}

fn read_symbol(wire: &mut Wire, deadline: Instant) -> Result<Symbol> {
    let mut escapes = 0;
    while let Some(byte) = wire.byte(deadline)? {
        return Ok(match (escapes, byte) {
            _ if is_flow_control(byte) => continue,
            (_, ESCAPE) if escapes + 1 == CANCELS => return Err(cancelled_by_peer()),
            (_, ESCAPE) => {
                escapes += 1;
                continue;
            }
            (0, _) => Symbol::Byte(byte),
            (1, b'h') => Symbol::End(Then::Header),
            (1, b'i') => Symbol::End(Then::More),
            (1, b'j') => Symbol::End(Then::MoreAndAnswer),
            (1, b'k') => Symbol::End(Then::AnswerAndHeader),
            (1, b'l') => Symbol::Byte(0x7f),
            (1, b'm') => Symbol::Byte(0xff),
            (1, _) if byte & 0x60 == 0x40 => Symbol::Byte(byte ^ 0x40),
            _ => Symbol::Broken,
        });
    }
    Ok(Symbol::Broken)
}

fn read_exactly(wire: &mut Wire, count: usize) -> Result<Option<Vec<u8>>> {
    let (deadline, mut bytes) = (wire.after(wire.pause() * 2), Vec::new());
    while bytes.len() < count {
        let Symbol::Byte(byte) = read_symbol(wire, deadline)? else { return Ok(None) };
        bytes.push(byte);
    }
    Ok(Some(bytes))
}

/// Passes over all else until a header begins, which it must by the deadline.
pub fn read_header(wire: &mut Wire, deadline: Instant) -> Result<Heard> {
    while let Some(byte) = wire.byte(deadline)? {
        let has_pad = byte & 0x7f == PAD;
        let mut escapes = usize::from(byte == ESCAPE);
        while (has_pad || escapes > 0) && wire.accept(&[ESCAPE], wire.pause() / 4)? {
            escapes += 1;
            if escapes == CANCELS {
                return Err(cancelled_by_peer());
            }
        }
        if has_pad
            && escapes == 1
            && let Some(format @ (BINARY_16 | HEX | BINARY_32)) =
                wire.peek(wire.after(wire.pause()))?.map(|byte| byte & !PARITY)
        {
            wire.take(1);
            return Ok(read_fields(wire, format)?.map_or(Heard::Lost(Setback::Damage), Heard::Header));
        }
    }
    Ok(Heard::Lost(Setback::Silence))
}

/// After a greeting, that is the prompt: `sz` greets even when it has no file, and leaves at once.
pub fn text_follows(wire: &mut Wire) -> Result<bool> {
    let moment = wire.pause() / 50;
    wire.accept(&[XON], moment)?;
    Ok(wire.peek(wire.after(moment))?.is_some_and(|byte| byte != PAD))
}

fn read_fields(wire: &mut Wire, format: u8) -> Result<Option<Header>> {
    let wide = format == BINARY_32;
    let bytes = match format {
        HEX => read_exactly(wire, 14)?.and_then(|mut digits| {
            digits.iter_mut().for_each(|digit| *digit &= !PARITY);
            hex::decode(digits).ok()
        }),
        _ => read_exactly(wire, if wide { 9 } else { 7 })?,
    };
    let Some((fields, sum)) = bytes.as_deref().and_then(<[u8]>::split_first_chunk::<5>) else { return Ok(None) };
    if crc(wide, fields, &[]) != sum {
        return Ok(None);
    }
    if format == HEX && wire.accept(b"\r\x8d", wire.pause() / 4)? {
        wire.accept(b"\n\x8a", wire.pause() / 4)?;
    }
    wire.note_understood();
    let [kind, value @ ..] = *fields;
    Ok(Some(Header { kind, value: u32::from_le_bytes(value), wide }))
}

/// Reads one packet into `data`. Gives none if it was damaged or cut short.
pub fn read_packet(wire: &mut Wire, wide: bool, data: &mut Vec<u8>) -> Result<Option<Then>> {
    let deadline = wire.reply_deadline();
    data.clear();
    while data.len() <= MAX_PACKET {
        let available = wire.available(deadline)?;
        let plain = available.iter().take(MAX_PACKET).take_while(|byte| **byte != ESCAPE && !is_flow_control(**byte));
        let count = plain.count();
        data.extend_from_slice(&available[..count]);
        wire.take(count);
        match read_symbol(wire, deadline)? {
            Symbol::Byte(byte) => data.push(byte),
            Symbol::Broken => break,
            Symbol::End(then) => {
                let sum = read_exactly(wire, if wide { 4 } else { 2 })?;
                return Ok((sum == Some(crc(wide, data, &[then as u8]))).then_some(then));
            }
        }
    }
    Ok(None)
}
