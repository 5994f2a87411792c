//! Asks for blocks, checks them, and stores them.

use super::*;
use crate::folder::{Arrival, Folder};
use crate::offer::Offer;
use crate::wire::{Setback, failed, never_began};
use std::time::Instant;

enum Packet {
    Block(u8, Vec<u8>),
    End,
    Lost(Setback),
}

pub fn receive_one(wire: &mut Wire, folder: &mut Folder, name: &str, wants_sum: bool) -> Result<()> {
    let check = if wants_sum { Check::Sum } else { Check::Crc };
    // Falling back to the sum unasked would give the weaker check to every sender that is started late.
    let first = first_packet(wire, check).map_err(|error| match check {
        Check::Crc if error == never_began("sender") => {
            error.hint("start it with `command`, raise `timeout_ms`, or use `xmodem_checksum` if it knows no CRC")
        }
        _ => error,
    })?;
    let arrival = folder.begin(&Offer { name: name.into(), size: None })?;
    receive_content(wire, folder, arrival, check, first)
}

pub fn receive_batch(wire: &mut Wire, folder: &mut Folder) -> Result<()> {
    let mut packet = first_packet(wire, Check::Crc)?;
    loop {
        match packet {
            Packet::Block(0, data) if data[0] == 0 => return wire.write(&[ACK]),
            Packet::Block(0, data) => {
                let arrival = folder.begin(&Offer::parse(&data))?;
                wire.advance(&arrival.name, 0, arrival.size);
                wire.write(&[ACK, WANT_CRC])?;
                let first = next_packet(wire, Check::Crc)?;
                receive_content(wire, folder, arrival, Check::Crc, first)?;
            }
            Packet::Block(..) => return Err(failed("the sender gave no file name").hint("it may be using XMODEM")),
            // The sender missed the answer to its last EOT.
            Packet::End => wire.retry(Setback::Damage).and_then(|()| wire.write(&[ACK]))?,
            Packet::Lost(setback) => wire.retry(setback)?,
        }
        wire.write(&[WANT_CRC])?;
        packet = next_packet(wire, Check::Crc)?;
    }
}

fn receive_content(
    wire: &mut Wire,
    folder: &mut Folder,
    mut arrival: Arrival,
    check: Check,
    mut packet: Packet,
) -> Result<()> {
    let (mut last, mut has_begun, mut doubted_end) = (0_u8, false, false);
    loop {
        let is_end = matches!(packet, Packet::End);
        let answer: &[u8] = match packet {
            Packet::Block(number, data) if number == last.wrapping_add(1) => {
                let wanted = arrival.size.map_or(u64::MAX, |size| size - arrival.received);
                if wanted == 0 && data.iter().any(|byte| ![PADDING, 0].contains(byte)) {
                    // Files in /proc are announced as empty.
                    let message = format!("{} is longer than the {} bytes announced", arrival.name, arrival.received);
                    return Err(failed(message).hint("use ZMODEM, or send a copy of the file"));
                } else if wanted == 0 {
                    wire.retry(Setback::Damage)?;
                } else {
                    arrival.append(&data[..wanted.min(data.len() as u64) as usize])?;
                    wire.advance(&arrival.name, arrival.received, arrival.size);
                }
                (last, has_begun) = (number, true);
                &[ACK]
            }
            Packet::Block(number, _) if number == last => {
                wire.retry(Setback::Damage)?;
                if has_begun { &[ACK] } else { &[ACK, check.request()] }
            }
            Packet::Block(..) => return Err(failed("the sender skipped a block")),
            // An EOT has no check of its own, so it counts only when it comes twice.
            Packet::End if !doubted_end => &[NAK],
            Packet::End => break,
            Packet::Lost(setback) => {
                wire.retry(setback)?;
                &[if has_begun { NAK } else { check.request() }]
            }
        };
        doubted_end = is_end;
        wire.write(answer)?;
        packet = next_packet(wire, check)?;
    }
    if let Some(size) = arrival.size.filter(|size| arrival.received < *size) {
        return Err(failed(format!("{} ended after {} of its {size} bytes", arrival.name, arrival.received)));
    }
    folder.keep(arrival)?;
    wire.write(&[ACK])
}

/// Passes over the echo and the sender's banner, and asks whenever the line is quiet.
fn first_packet(wire: &mut Wire, check: Check) -> Result<Packet> {
    let (give_up, mut ask_at) = (wire.after(wire.patience.start), wire.after(wire.pause() / 2));
    while !wire.has_passed(give_up) {
        match wire.byte(ask_at.min(give_up))? {
            Some(start @ (SOH | STX | EOT)) => match rest_of_packet(wire, start, check)? {
                Packet::Lost(_) => {}
                packet => return Ok(packet),
            },
            Some(byte) => check_cancel(wire, byte)?,
            None if wire.has_passed(give_up) => {}
            None => {
                wire.write(&[check.request()])?;
                ask_at = wire.after(wire.pause() * 3);
            }
        }
    }
    Err(never_began("sender"))
}

fn next_packet(wire: &mut Wire, check: Check) -> Result<Packet> {
    let deadline = wire.reply_deadline();
    let Some(start) = wire.byte(deadline)? else { return Ok(Packet::Lost(Setback::Silence)) };
    check_cancel(wire, start)?;
    rest_of_packet(wire, start, check)
}

fn rest_of_packet(wire: &mut Wire, start: u8, check: Check) -> Result<Packet> {
    let deadline = wire.reply_deadline();
    let length = match start {
        SOH => SHORT,
        STX => LONG,
        EOT if wire.is_quiet_for(moment(wire))? => {
            wire.note_understood();
            return Ok(Packet::End);
        }
        _ => return skip_damage(wire, deadline),
    };
    let (whole, mut block) = (2 + length + check.length(), Vec::<u8>::new());
    while block.len() < whole {
        let available = wire.available(deadline.min(wire.after(wire.pause() * 2)))?;
        let count = available.len().min(whole - block.len());
        if count == 0 {
            return Ok(Packet::Lost(Setback::Damage));
        }
        block.extend(&available[..count]);
        wire.take(count);
    }
    let (data, sum) = block[2..].split_at(length);
    if block[0] != !block[1] || check.of(data) != sum {
        return skip_damage(wire, deadline);
    }
    wire.note_understood();
    Ok(Packet::Block(block[0], data.into()))
}

/// The sender hears an answer only once it has finished the block.
fn skip_damage(wire: &mut Wire, deadline: Instant) -> Result<Packet> {
    while !wire.has_passed(deadline) {
        match wire.available(wire.after(wire.pause() / 4))?.len() {
            0 => break,
            count => wire.take(count),
        }
    }
    Ok(Packet::Lost(Setback::Damage))
}
