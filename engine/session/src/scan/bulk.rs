//! The two commonest kinds of flat line, recognised 64 bytes at a time: plain ASCII, and ASCII with colours.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};
use memchr::memrchr;

const BLOCK: usize = 64;
/// Even a line of tabs this long is not handed out in pieces.
pub const LONGEST_LINE: usize = 4000;
/// If each span of this length holds a line feed, no line is too long.
const SPAN: usize = LONGEST_LINE / 2 / BLOCK * BLOCK;

/// How far whole lines have been read and their text written.
#[derive(Default, Clone, Copy)]
pub struct Progress {
    pub taken: usize,
    pub written: usize,
    pub lines: usize,
}

/// The number of these whole lines, if all are their own text.
pub fn count_plain(raw: &[u8]) -> Option<usize> {
    dispatch!(Level::new(), simd => count_plain_spans(simd, raw))
}

#[inline(always)]
fn count_plain_spans<S: Simd>(simd: S, mut raw: &[u8]) -> Option<usize> {
    let mut lines = 0;
    while let Some(span) = raw.first_chunk() {
        (lines, raw) = (lines + count_plain_span(simd, span).filter(|lines| *lines > 0)?, &raw[SPAN..]);
    }
    let mut padded = [b' '; SPAN + 1];
    padded[..raw.len()].copy_from_slice(raw);
    Some(lines + count_plain_span(simd, &padded)?)
}

/// The last byte is there only to follow a CR.
#[inline(always)]
fn count_plain_span<S: Simd>(simd: S, span: &[u8; SPAN + 1]) -> Option<usize> {
    let (mut plain, mut lines) = (mask8x64::splat(simd, true), 0);
    for at in (0..SPAN).step_by(BLOCK) {
        let bytes = u8x64::from_slice(simd, &span[at..][..BLOCK]);
        let next = u8x64::from_slice(simd, &span[at + 1..][..BLOCK]);
        let line_feeds = bytes.simd_eq(b'\n');
        plain &= is_text(bytes) | line_feeds | bytes.simd_eq(b'\r') & next.simd_eq(b'\n');
        lines += line_feeds.to_bitmask().count_ones() as usize;
    }
    plain.all_true().then_some(lines)
}

#[inline(always)]
fn is_text<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
    (bytes - b' ').simd_le(b'~' - b' ') | bytes.simd_eq(b'\t')
}

/// Goes on over the lines that are plain but for colours, and leaves those out. `out` is as long as `raw`.
pub fn strip_colours(raw: &[u8], out: &mut [u8], done: Progress) -> Progress {
    let (raw, out) = (&raw[done.taken..], &mut out[done.written..]);
    let more = dispatch!(Level::new(), simd => strip_blocks(simd, raw, out));
    let whole_lines = |bytes| memrchr(b'\n', bytes).map_or(0, |line_feed| line_feed + 1);
    Progress {
        taken: done.taken + whole_lines(&raw[..more.taken]),
        written: done.written + whole_lines(&out[..more.written]),
        lines: done.lines + more.lines,
    }
}

/// Each `u64` has a bit for each byte of a block.
#[inline(always)]
fn strip_blocks<S: Simd>(simd: S, raw: &[u8], out: &mut [u8]) -> Progress {
    let (mut taken, mut written, mut lines, mut since_line_feed) = (0, 0, 0, 0);
    let (mut last_escapes, mut last_returns, mut in_parameters) = (0u64, 0u64, false);
    // Copies are a block long wherever they start, so a second block must be there to take from and to spill into.
    while let Some((from, to)) = raw[taken..].first_chunk::<{ 2 * BLOCK }>().zip(out[written..].first_chunk_mut()) {
        let bytes = u8x64::from_slice(simd, &from[..BLOCK]);
        let escapes = bytes.simd_eq(0x1b).to_bitmask();
        let returns = bytes.simd_eq(b'\r').to_bitmask();
        let line_feeds = bytes.simd_eq(b'\n').to_bitmask();
        let text = is_text(bytes).to_bitmask();
        let digits = (bytes - b'0').simd_le(b';' - b'0').to_bitmask();

        // Adding a bit at the start of a run of parameters clears the run and sets the bit after it.
        let brackets = escapes << 1 | last_escapes >> 63;
        let (sum, carry) = digits.carrying_add(escapes << 2 | last_escapes >> 62, in_parameters);
        let finals = sum & !digits;
        let odd = !(text | escapes | returns | line_feeds)
            | brackets & !bytes.simd_eq(b'[').to_bitmask()
            | finals & !bytes.simd_eq(b'm').to_bitmask()
            | (returns << 1 | last_returns >> 63) & !line_feeds;
        since_line_feed = if line_feeds == 0 { since_line_feed + BLOCK } else { 0 };
        if odd != 0 || since_line_feed + 2 * BLOCK > LONGEST_LINE {
            break;
        }
        let kept = !(escapes | brackets | digits & !sum | finals);
        copy_kept(from, to, kept);
        (taken, written) = (taken + BLOCK, written + kept.count_ones() as usize);
        lines += line_feeds.count_ones() as usize;
        (last_escapes, last_returns, in_parameters) = (escapes, returns, carry);
    }
    Progress { taken, written, lines }
}

#[inline(always)]
fn copy_kept(from: &[u8; 2 * BLOCK], to: &mut [u8; 2 * BLOCK], kept: u64) {
    let (mut starts, mut ends, mut at) = (kept & !(kept << 1), !kept & kept << 1, 0);
    // Three pieces at a time, whether or not there are that many: an empty copy costs less than a wrong guess.
    while starts != 0 {
        for _ in 0..3 {
            let (start, end) = (starts.trailing_zeros() as usize, ends.trailing_zeros() as usize);
            to[at..][..BLOCK].copy_from_slice(&from[start..][..BLOCK]);
            (starts, ends, at) = (starts & starts.wrapping_sub(1), ends & ends.wrapping_sub(1), at + end - start);
        }
    }
}
