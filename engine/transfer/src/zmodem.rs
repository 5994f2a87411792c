//! ZMODEM: headers, data that streams behind them, and a receiver that names the position to go back to.

mod frame;
mod receiver;
mod sender;

pub use receiver::receive;
pub use sender::send;

use crate::wire::{Wire, never_began};
use benchside_model::Result;
use frame::{Header, Heard};

const ZRQINIT: u8 = 0;
const ZRINIT: u8 = 1;
const ZSINIT: u8 = 2;
const ZACK: u8 = 3;
const ZFILE: u8 = 4;
const ZSKIP: u8 = 5;
const ZNAK: u8 = 6;
const ZABORT: u8 = 7;
const ZFIN: u8 = 8;
const ZRPOS: u8 = 9;
const ZDATA: u8 = 10;
const ZEOF: u8 = 11;
const ZFERR: u8 = 12;
const ZCRC: u8 = 13;
const ZCHALLENGE: u8 = 14;
const ZFREECNT: u8 = 17;
const ZCOMMAND: u8 = 18;

// What a receiver says of itself in ZRINIT. The low 16 bits are the size of its buffer, or 0 for no limit.
const FULL_DUPLEX: u32 = 0x01 << 24;
const READS_WHILE_WRITING: u32 = 0x02 << 24;
const KNOWS_CRC32: u32 = 0x20 << 24;
const WANTS_CONTROLS_ESCAPED: u32 = 0x40 << 24;

/// Waits for one of these headers. Both sides announce themselves, so `greeting` is held back for a while: its
/// carriage return would enter a line on a console that is not ready.
fn meet(wire: &mut Wire, wanted: &[u8], greeting: Header, role: &str) -> Result<Header> {
    let (give_up, mut greet_at) = (wire.after(wire.patience.start), wire.after(wire.patience.reply / 2));
    let mut has_greeted = false;
    while !wire.has_passed(give_up) {
        match frame::read_header(wire, greet_at.min(give_up))? {
            Heard::Header(Header { kind: ZRQINIT | ZRINIT, .. }) if !has_greeted && frame::text_follows(wire)? => {}
            Heard::Header(header) if wanted.contains(&header.kind) => return Ok(header),
            Heard::Header(Header { kind: ZCHALLENGE, value, .. }) => wire.write(&Header::new(ZACK, value).hex())?,
            Heard::Lost(_) if wire.has_passed(greet_at) && !wire.has_passed(give_up) => {
                wire.write(&greeting.hex())?;
                (greet_at, has_greeted) = (wire.reply_deadline(), true);
            }
            _ => {}
        }
    }
    Err(never_began(role))
}
