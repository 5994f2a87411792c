//! Copying and finding text anywhere in a document, however much of it is in view.

use super::{Document, Strip};
use benchside_model::{Error, Place, Result, Selection, limits};
use regex::Regex;

/// Rows handled at a time.
const BATCH: usize = 2048;
/// Rows shared by two batches, so that a match which wraps across their boundary is seen.
const OVERLAP: usize = 64;

pub fn copy(document: &mut dyn Document, selection: Selection) -> Result<String> {
    let (mut text, mut from, mut repeated, mut owes_line_feed) = (String::new(), selection.start, 0, false);
    loop {
        let rows = document.rows_from(from, BATCH);
        for Strip { place, line, .. } in rows.iter().skip(repeated).take_while(|strip| strip.place < selection.end) {
            let cell = |bound: Place| (bound.line == place.line).then(|| bound.offset.saturating_sub(place.offset));
            let cells = cell(selection.start).unwrap_or(0) as usize..cell(selection.end).unwrap_or(u64::MAX) as usize;
            let row = line.text_of(cells);
            text.extend(owes_line_feed.then_some('\n'));
            text.push_str(if line.continues { &row } else { row.trim_end() });
            owes_line_feed = !line.continues;
        }
        if text.len() > limits::COPY_BYTES {
            return Err(Error::too_large("the selection", limits::COPY_BYTES));
        }
        match rows.last().filter(|last| rows.len() == BATCH && last.place < selection.end) {
            Some(last) => (from, repeated) = (last.place, 1),
            None => return Ok(text),
        }
    }
}

/// The nearest match that starts before or after `from`. Gives up when `wanted` turns false.
pub fn find(
    document: &mut dyn Document,
    pattern: &Regex,
    from: Place,
    backwards: bool,
    wanted: impl Fn() -> bool,
) -> Option<Selection> {
    let mut edge = from;
    while wanted() {
        let (before, after) = if backwards { (BATCH, OVERLAP) } else { (OVERLAP, BATCH) };
        let onward = document.rows_from(edge, after);
        let mut rows = document.rows_before(onward.first().map_or(edge, |strip| strip.place), before);
        let is_last_batch = if backwards { rows.len() } else { onward.len() } < BATCH;
        rows.extend(onward);
        let mut found = matches(&rows, pattern);
        let nearest = match backwards {
            true => found.filter(|found| found.start < from).last(),
            false => found.find(|found| found.start > from),
        };
        if nearest.is_some() || is_last_batch {
            return nearest;
        }
        edge = if backwards { rows.first() } else { rows.last() }?.place;
    }
    None
}

fn matches(rows: &[Strip], pattern: &Regex) -> impl Iterator<Item = Selection> {
    rows.chunk_by(|above, _| above.line.continues).flat_map(|rows| {
        let texts: Vec<String> = rows.iter().map(|strip| strip.line.text()).collect();
        // The place of the cell that holds a byte of the joined text, and that cell's width.
        let locate = |mut byte: usize| {
            rows.iter().zip(&texts).find_map(|(strip, text)| {
                let cell = (byte < text.len()).then(|| strip.line.cell_at(byte));
                byte = byte.saturating_sub(text.len());
                cell.map(|cell| (strip.place.plus(cell), 1 + usize::from(strip.line.is_wide(cell))))
            })
        };
        let select = |found: regex::Match| {
            let ((start, _), (last, width)) = (locate(found.start())?, locate(found.end().checked_sub(1)?)?);
            Some(Selection { start, end: last.plus(width) })
        };
        pattern.find_iter(&texts.concat()).filter_map(select).collect::<Vec<_>>()
    })
}
