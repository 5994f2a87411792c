//! Takes files as they stream, and names the position to go back to when a packet is damaged.

use super::frame::{Then, read_header, read_packet};
use super::*;
use crate::MAX_BYTES;
use crate::folder::{Arrival, Folder};
use crate::offer::Offer;
use crate::wire::{Setback, cancelled_by_peer, failed};
use benchside_model::Code;
use std::time::Instant;

const ABILITIES: u32 = FULL_DUPLEX | READS_WHILE_WRITING | KNOWS_CRC32;

fn say(wire: &mut Wire, kind: u8, value: u64) -> Result<()> {
    wire.write(&Header::new(kind, value as u32).hex())
}

pub fn receive(wire: &mut Wire, folder: &mut Folder) -> Result<()> {
    let (ready, mut data) = (Header::new(ZRINIT, ABILITIES), Vec::new());
    let mut heard = Heard::Header(meet(wire, &[ZRQINIT, ZSINIT, ZFILE, ZFIN], ready, "sender")?);
    let mut is_first = true;
    wire.advance("", 0, None);
    loop {
        // Whatever does not lead to a file counts as a setback, so that a sender cannot keep this going for ever.
        let (answer, setback) = match heard {
            Heard::Header(Header { kind: ZFILE, wide, .. }) => match read_packet(wire, wide, &mut data)? {
                Some(_) => {
                    let mut arrival = folder.begin(&Offer::parse(&data))?;
                    receive_content(wire, &mut arrival)?;
                    folder.keep(arrival)?;
                    (ready, None)
                }
                None => (Header::new(ZNAK, 0), Some(Setback::Damage)),
            },
            Heard::Header(Header { kind: ZSINIT, wide, .. }) => {
                let kind = if read_packet(wire, wide, &mut data)?.is_some() { ZACK } else { ZNAK };
                (Header::new(kind, 0), Some(Setback::Damage))
            }
            Heard::Header(Header { kind: ZFREECNT, .. }) => {
                (Header::new(ZACK, MAX_BYTES as u32), Some(Setback::Damage))
            }
            Heard::Header(Header { kind: ZCOMMAND, .. }) => {
                return Err(failed("the sender asked to run a command on this computer, which is never done"));
            }
            Heard::Header(Header { kind: ZFIN, .. }) => {
                return part(wire).or_else(|error| if error.code == Code::Offline { Ok(()) } else { Err(error) });
            }
            Heard::Header(_) => (ready, (!is_first).then_some(Setback::Damage)),
            Heard::Lost(setback) => (ready, Some(setback)),
        };
        setback.map_or(Ok(()), |setback| wire.retry(setback))?;
        wire.write(&answer.hex())?;
        (heard, is_first) = (read_header(wire, wire.reply_deadline())?, false);
    }
}

fn part(wire: &mut Wire) -> Result<()> {
    say(wire, ZFIN, 0)?;
    for _ in 0..2 {
        wire.accept(b"O", wire.pause())?;
        wire.note_understood();
    }
    Ok(())
}

fn receive_content(wire: &mut Wire, arrival: &mut Arrival) -> Result<()> {
    wire.advance(&arrival.name, 0, arrival.size);
    say(wire, ZRPOS, 0)?;
    let [mut deadline, mut data_due] = [wire.reply_deadline(); 2];
    loop {
        let is_here = |value| u64::from(value) == arrival.received;
        let setback = match read_header(wire, deadline)? {
            Heard::Header(Header { kind: ZDATA, value, wide }) if is_here(value) => {
                (!receive_frame(wire, arrival, wide, &mut data_due)?).then_some(Setback::Damage)
            }
            Heard::Header(Header { kind: ZEOF, value, .. }) if is_here(value) => return Ok(()),
            // It left before the sender heard where to go back to.
            Heard::Header(Header { kind: ZEOF, .. }) => continue,
            Heard::Header(Header { kind: ZFIN | ZABORT | ZSKIP | ZFERR, .. }) => return Err(cancelled_by_peer()),
            Heard::Header(_) => Some(Setback::Damage),
            Heard::Lost(setback) => Some(setback),
        };
        if let Some(setback) = setback {
            wire.retry(setback)?;
            say(wire, ZRPOS, arrival.received)?;
        }
        deadline = wire.reply_deadline();
    }
}

/// Returns whether the frame ended as it should.
fn receive_frame(wire: &mut Wire, arrival: &mut Arrival, wide: bool, data_due: &mut Instant) -> Result<bool> {
    let mut data = Vec::new();
    while let Some(then) = read_packet(wire, wide, &mut data)? {
        // A sender may idle with empty packets, but for no longer than it may be silent.
        if !data.is_empty() {
            arrival.append(&data)?;
            wire.advance(&arrival.name, arrival.received, arrival.size);
            *data_due = wire.reply_deadline();
        } else if wire.has_passed(*data_due) {
            wire.retry(Setback::Silence)?;
            *data_due = wire.reply_deadline();
        }
        if matches!(then, Then::MoreAndAnswer | Then::AnswerAndHeader) {
            say(wire, ZACK, arrival.received)?;
        }
        if matches!(then, Then::Header | Then::AnswerAndHeader) {
            return Ok(true);
        }
    }
    Ok(false)
}
