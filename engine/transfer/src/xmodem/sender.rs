//! Sends blocks as a receiver asks for them. Once it has left, its console must get no more of them.

use super::*;
use crate::File;
use crate::wire::{Setback, never_began};
use benchside_model::Code;

/// This many stray bytes are not a damaged answer but a console that is talking.
const TEXT_BYTES: usize = 2;

#[derive(PartialEq)]
enum Answer {
    Taken,
    Again(Setback),
    Text,
}

pub fn send_one(wire: &mut Wire, file: &File, long_blocks: bool) -> Result<()> {
    let check = first_request(wire)?;
    send_content(wire, file, check, long_blocks)?;
    wire.summary.unconfirmed = !deliver_last(wire, &[EOT], patience(wire))?;
    Ok(())
}

pub fn send_batch(wire: &mut Wire, files: &[File]) -> Result<()> {
    let mut check = first_request(wire)?;
    for file in files {
        wire.advance(&file.name, 0, Some(file.size()));
        deliver(wire, &block(0, &file.announcement(), 0, check))?;
        check = next_request(wire)?;
        send_content(wire, file, check, true)?;
        deliver(wire, &[EOT])?;
        check = next_request(wire)?;
    }
    // Every file has been acknowledged, so nothing hangs on the answer to the empty name that ends the batch.
    deliver_last(wire, &block(0, &[], 0, check), wire.pause() * 3).map(drop)
}

fn send_content(wire: &mut Wire, file: &File, check: Check, long_blocks: bool) -> Result<()> {
    let (mut rest, mut number, size) = (&file.bytes[..], 1, file.size());
    wire.advance(&file.name, 0, Some(size));
    while !rest.is_empty() {
        // A receiver that knows only sums predates long blocks. Short ones at the end keep the padding short.
        let length = if long_blocks && check == Check::Crc && rest.len() > LONG - SHORT { LONG } else { SHORT };
        let (data, after) = rest.split_at(length.min(rest.len()));
        deliver(wire, &block(number, data, PADDING, check))?;
        (rest, number) = (after, number.wrapping_add(1));
        wire.advance(&file.name, size - rest.len() as u64, Some(size));
    }
    Ok(())
}

fn block(number: u8, data: &[u8], padding: u8, check: Check) -> Vec<u8> {
    let (start, length) = if data.len() > SHORT { (STX, LONG) } else { (SOH, SHORT) };
    let mut block = [&[start, number, !number], data].concat();
    block.resize(3 + length, padding);
    block.extend(check.of(&block[3..]));
    block
}

/// The receiver's request comes after an echo and a banner, which have their own capital Cs.
fn first_request(wire: &mut Wire) -> Result<Check> {
    let (deadline, mut in_word) = (wire.after(wire.patience.start), false);
    while let Some(byte) = wire.byte(deadline)? {
        check_cancel(wire, byte)?;
        let is_last = wire.is_quiet_for(moment(wire))?;
        if is_last && (byte == NAK || byte == WANT_CRC && !in_word) {
            return Ok(if byte == NAK { Check::Sum } else { Check::Crc });
        }
        in_word = !is_last && (byte.is_ascii_alphanumeric() && byte != WANT_CRC || byte == WANT_CRC && in_word);
    }
    Err(never_began("receiver"))
}

fn next_request(wire: &mut Wire) -> Result<Check> {
    loop {
        let deadline = wire.after(patience(wire));
        while let Some(byte) = wire.byte(deadline)? {
            check_cancel(wire, byte)?;
            if byte == WANT_CRC || byte == NAK {
                wire.note_understood();
                return Ok(if byte == NAK { Check::Sum } else { Check::Crc });
            }
        }
        wire.retry(Setback::Silence)?;
    }
}

/// Longer than the receiver's own, so that the two do not both try again at once.
fn patience(wire: &Wire) -> Duration {
    wire.patience.reply * 3 / 2
}

/// Some receivers empty their input just after they answer, and so lose a block that comes at once.
fn turnaround(wire: &Wire) -> Duration {
    if wire.summary.retries > 0 { moment(wire) / 10 } else { Duration::ZERO }
}

fn deliver(wire: &mut Wire, block: &[u8]) -> Result<()> {
    let mut repeated = false;
    // Answers carry no number, so one that is left over would be taken for this block's.
    skip_answers(wire, turnaround(wire))?;
    wire.write(block)?;
    loop {
        match answer(wire, patience(wire), None)? {
            Answer::Taken if repeated && block != [EOT] && block[1] != 0 => {
                return skip_answers(wire, wire.pause() / 4);
            }
            Answer::Taken => return Ok(()),
            Answer::Text => wire.retry(Setback::Silence)?,
            Answer::Again(setback) => {
                retry(wire, block, setback, &mut repeated)?;
                wire.write(block)?;
            }
        }
    }
}

/// Returns whether it was acknowledged. A receiver that exits can lose its last byte, and a second EOT would be
/// Ctrl+D to the shell that started it.
fn deliver_last(wire: &mut Wire, block: &[u8], wait: Duration) -> Result<bool> {
    let mut repeated = false;
    skip_answers(wire, Duration::ZERO)?;
    loop {
        wire.write(block)?;
        match answer(wire, wait, Some(wire.pause() * 2)) {
            Ok(Answer::Taken) => return Ok(true),
            Ok(Answer::Again(Setback::Damage)) => retry(wire, block, Setback::Damage, &mut repeated)?,
            Err(error) if error.code != Code::Offline => return Err(error),
            _ => return Ok(false),
        }
    }
}

fn retry(wire: &mut Wire, block: &[u8], setback: Setback, repeated: &mut bool) -> Result<()> {
    // Careful receivers refuse the first EOT as a matter of course.
    let is_routine = !std::mem::replace(repeated, true) && block == [EOT] && setback == Setback::Damage;
    if !is_routine {
        wire.retry(setback)?;
    }
    // A receiver that emptied its input of the block would do the same to a repeat that came at once.
    skip_answers(wire, moment(wire))
}

fn answer(wire: &mut Wire, wait: Duration, wait_after_text: Option<Duration>) -> Result<Answer> {
    let (mut deadline, mut stray, mut asked) = (wire.after(wait), 0, false);
    while let Some(byte) = wire.byte(deadline)? {
        check_cancel(wire, byte)?;
        match byte {
            ACK | NAK => {
                wire.note_understood();
                return Ok(if byte == ACK { Answer::Taken } else { Answer::Again(Setback::Damage) });
            }
            // U-Boot asks again with a C. It may also be a request that crossed the block, whose answer will follow.
            WANT_CRC if stray < TEXT_BYTES => (asked, deadline) = (true, deadline.min(wire.after(wire.pause() * 2))),
            _ => stray += 1,
        }
        if let Some(wait) = wait_after_text.filter(|_| stray == TEXT_BYTES) {
            deadline = deadline.min(wire.after(wait));
        }
    }
    Ok(match stray {
        TEXT_BYTES.. => Answer::Text,
        _ => Answer::Again(if asked { Setback::Damage } else { Setback::Silence }),
    })
}

fn skip_answers(wire: &mut Wire, wait: Duration) -> Result<()> {
    let deadline = wire.after(wait);
    while let Some(byte) = wire.byte(deadline)? {
        check_cancel(wire, byte)?;
    }
    Ok(())
}
