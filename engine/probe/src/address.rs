//! Addresses and ranges as people write them.

use benchside_model::{Error, Result};
use std::ops::Range;

/// Hex after `0x`, binary after `0b`, else decimal. Underscores may group digits.
pub fn number(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    match text.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok(),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2).ok(),
        _ => text.parse().ok(),
    }
}

/// `0x0..0x8000`, without its end.
pub fn range(text: &str) -> Result<Range<u64>> {
    let range = text.split_once("..").and_then(|(start, end)| Some(number(start)?..number(end)?));
    let invalid = || Error::invalid(format!("{text:?} is not a range such as 0x0..0x8000"));
    range.filter(|range| !range.is_empty()).ok_or_else(invalid)
}

pub fn span(start: u64, length: u64) -> Result<Range<u64>> {
    let end = start.checked_add(length).ok_or_else(|| Error::invalid("that runs past the last address"))?;
    Ok(start..end)
}

pub fn hex(value: u64) -> String {
    format!("{value:#010x}")
}

pub fn hex_range(range: &Range<u64>) -> String {
    format!("{}..{}", hex(range.start), hex(range.end))
}

pub(crate) fn overlap(a: &Range<u64>, b: &Range<u64>) -> Option<Range<u64>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|shared| !shared.is_empty())
}

/// Joins ranges, given in order, that touch.
pub(crate) fn joined(ranges: impl IntoIterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut joined = Vec::<Range<u64>>::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}

/// At most a few, then a count.
pub(crate) fn list(ranges: &[Range<u64>]) -> String {
    const LISTED: usize = 6;
    let rest = (ranges.len() > LISTED).then(|| format!("and {} more", ranges.len() - LISTED));
    ranges.iter().take(LISTED).map(hex_range).chain(rest).collect::<Vec<_>>().join(", ")
}

/// The number that up to eight little-endian bytes make.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}
