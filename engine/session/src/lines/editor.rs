//! Applies text, carriage returns, cursor moves and erases to the last few lines.

use super::line::{COVERED, Cell, Draft, Line, MAX_COMBINING};
use crate::sgr;
use crate::tokens::{Csi, Sink};
use benchside_model::{Size, Style};
use std::collections::VecDeque;
use unicode_width::UnicodeWidthChar;

/// A longer line is handed out in pieces of this many cells.
const MAX_CELLS: usize = 32 << 10;
const MAX_DRAFTS: usize = 256;
const MAX_DRAFT_CELLS: usize = 4096;
const TAB: usize = 8;

#[derive(Debug, Default)]
pub struct Editor {
    /// Never empty.
    pub lines: VecDeque<Line>,
    /// The cursor: an index into `lines`, and one into that line's cells.
    pub row: usize,
    pub at: usize,
    /// Lines before this index are out of the cursor's reach.
    pub floor: usize,
    pub style: Style,
    pub size: Size,
    pub alternate: bool,
    pub keeps_alternate: bool,
    pub keeps_drafts: bool,
    pub seals_lines: bool,
    /// Where a line editor last turned bracketed paste on, as a line's start and a cell, until it turns it off.
    pub editing_from: Option<(u64, usize)>,
    pub line_feeds: u64,
    /// The text has just filled a row, and the terminal's cursor is still on that row.
    fills_row: bool,
    /// The sender has shown that it knows where this line wraps. Until then CR means the start of the line,
    /// which is what firmware that cannot know the width intends.
    knows_wrapping: bool,
    /// The start of the row that the last CR came from, in case a cursor-up reveals that rows were meant.
    returned_from: Option<usize>,
    /// Text was printed since the last draft.
    grew: bool,
    /// The cursor has moved since text was last printed.
    moved: bool,
    /// The cursor was sent left from the start of an empty line, as when a prompt is erased blindly.
    backed_off: bool,
    homed: bool,
    addressed_row: Option<usize>,
    /// The cursor was placed on another row, so the next text starts a line.
    jumped: bool,
    saved: Option<(u64, usize)>,
}

impl Editor {
    pub fn new(start: u64, style: Style, size: Size, alternate: bool) -> Self {
        let lines = [Line { start, end: start, ..Line::default() }].into();
        Self { lines, style, size, alternate, ..Self::default() }
    }

    fn is_hidden(&self) -> bool {
        self.alternate && !self.keeps_alternate
    }

    pub fn is_at_rest(&self, position: u64) -> bool {
        let line = &self.lines[self.row];
        let is_new = self.row + 1 == self.lines.len() && line.start == position && line.cells.is_empty();
        is_new && self.at == 0 && !(self.alternate || self.homed || self.backed_off)
    }

    fn line(&mut self) -> &mut Line {
        &mut self.lines[self.row]
    }

    fn columns(&self) -> usize {
        self.size.columns.into()
    }

    fn row_start(&self) -> usize {
        let at = self.at - usize::from(self.fills_row);
        at - at % self.columns()
    }

    fn left_edge(&self) -> usize {
        if self.knows_wrapping { self.row_start() } else { 0 }
    }

    fn move_to(&mut self, at: usize) {
        (self.at, self.fills_row, self.moved) = (at.min(MAX_CELLS), false, true);
    }

    fn enter_line(&mut self, row: usize) {
        self.row = row;
        (self.knows_wrapping, self.grew, self.jumped, self.returned_from) = (false, false, false, None);
        self.move_to(0);
    }

    fn push_line(&mut self, start: u64) {
        let last = self.lines.len() - 1;
        self.lines[last].end = start;
        let cells = Vec::with_capacity(self.lines[last].cells.len().min(256));
        self.lines.push_back(Line { start, end: start, number: self.line_feeds, cells, ..Line::default() });
        self.enter_line(last + 1);
        let reach = if self.seals_lines { 1 } else { self.size.rows.into() };
        self.floor = self.floor.max(self.lines.len().saturating_sub(reach));
    }

    fn line_feed(&mut self, end: u64) {
        self.addressed_row = None;
        let next_row_start = self.row_start() + self.columns();
        if self.knows_wrapping && next_row_start < self.line().cells.len() {
            self.move_to(next_row_start);
        } else if self.row + 1 < self.lines.len() {
            self.enter_line(self.row + 1);
        } else {
            self.push_line(end);
        }
    }

    /// Leaves all that came before out of reach, and adds no empty line to do so.
    pub fn start_afresh(&mut self, start: u64) {
        while self.lines.len() > self.row + 1 && self.lines.back().is_some_and(|line| line.cells.is_empty()) {
            self.lines.pop_back();
        }
        let last = self.lines.len() - 1;
        if self.lines[last].cells.is_empty() {
            (self.lines[last].start, self.lines[last].number) = (start, self.line_feeds);
            self.enter_line(last);
        } else {
            self.push_line(start);
        }
        self.floor = self.row;
    }

    fn draft(&mut self, end: u64) {
        let wanted = self.keeps_drafts && (self.grew || self.backed_off);
        self.grew = false;
        let line = self.line();
        if wanted && line.cells.len() <= MAX_DRAFT_CELLS {
            if line.drafts.len() == MAX_DRAFTS {
                line.drafts.remove(MAX_DRAFTS / 2);
            }
            let text = line.text();
            line.drafts.push(Draft { text, end, erased: false });
        }
    }

    /// Makes `index` the start of a character, by blanking a wide one or a tab that covers it.
    fn split_at(&mut self, index: usize) {
        let cells = &mut self.line().cells;
        if cells.get(index).is_some_and(|cell| cell.character == COVERED) {
            let head = cells[..index].iter().rposition(|cell| cell.character != COVERED).unwrap_or(0);
            let covered = cells[index..].iter().take_while(|cell| cell.character == COVERED).count();
            cells[head..index + covered].iter_mut().for_each(|cell| cell.character = ' ');
        }
    }

    fn cell(&self, character: char, end: u64) -> Cell {
        let length = end.saturating_sub(self.lines[self.row].start);
        Cell { character, style: self.style, end: length.try_into().unwrap_or(u32::MAX) }
    }

    fn blank(&self, end: u64) -> Cell {
        Cell { style: Style::default(), ..self.cell(' ', end) }
    }

    fn put(&mut self, character: char, width: usize, end: u64) {
        let start = end.saturating_sub(character.len_utf8() as u64);
        if self.at + width > MAX_CELLS {
            self.line().continues = true;
            self.push_line(start);
            self.floor = self.row;
        }
        let (at, cell, blank) = (self.at, self.cell(character, end), self.blank(end));
        if at < self.line().cells.len() {
            if self.moved {
                self.draft(start);
            }
            self.split_at(at);
            self.split_at(at + width);
            self.line().combining.retain(|(index, _)| !(at..at + width).contains(index));
        }
        let cells = &mut self.line().cells;
        if cells.len() < at + width {
            cells.resize(at + width, blank);
        }
        cells[at] = cell;
        cells[at + 1..at + width].fill(Cell { character: COVERED, ..cell });
        (self.at, self.grew, self.moved) = (at + width, true, false);
    }

    fn combine(&mut self, character: char, end: u64) {
        let (at, cell) = (self.at, self.cell(character, end));
        let line = self.line();
        let Some(base) = line.cells[..at.min(line.cells.len())].iter().rposition(|cell| cell.character != COVERED)
        else {
            // Its base may be just before where reading began.
            return self.put(character, 1, end);
        };
        line.cells[base].end = cell.end;
        if line.combining_at(base).count() < MAX_COMBINING {
            line.combining.insert(line.combining.partition_point(|(index, _)| *index <= base), (base, character));
        }
    }

    /// Blanks cells, or removes them if nothing follows.
    fn erase(&mut self, from: usize, to: usize, end: u64) {
        self.draft(end);
        self.line().drafts.last_mut().into_iter().for_each(|draft| draft.erased |= from == 0);
        self.split_at(from);
        self.split_at(to);
        let blank = self.blank(end);
        let line = self.line();
        line.combining.retain(|(index, _)| !(from..to).contains(index));
        if to >= line.cells.len() { line.cells.truncate(from) } else { line.cells[from..to].fill(blank) }
    }

    fn erase_in_line(&mut self, mode: usize, end: u64) {
        let right_edge = if self.knows_wrapping { self.row_start() + self.columns() } else { usize::MAX };
        match mode {
            0 => self.erase(self.at, right_edge, end),
            1 => self.erase(self.left_edge(), self.at + 1, end),
            _ => self.erase(self.left_edge(), right_edge, end),
        }
    }

    /// Inserts blanks at the cursor, or deletes cells there.
    fn shift(&mut self, inserted: usize, deleted: usize, end: u64) {
        let (at, blank, length) = (self.at, self.blank(end), self.line().cells.len());
        if at < length {
            let to = length.min(at + deleted);
            self.draft(end);
            self.split_at(at);
            self.split_at(to);
            let line = self.line();
            line.combining.retain(|(index, _)| *index < at);
            line.cells.splice(at..to, std::iter::repeat_n(blank, inserted));
            line.cells.truncate(MAX_CELLS);
        }
    }

    fn carriage_return(&mut self) {
        let (start, at) = (self.row_start(), self.at);
        // Line editors force a wrap with spaces and then return.
        let row = self.line().cells.get(start..at).unwrap_or_default();
        self.knows_wrapping |= start > 0 && row.iter().all(|cell| cell.character == ' ');
        self.returned_from = self.returned_from.or(Some(start));
        self.move_to(self.left_edge());
    }

    fn move_rows(&mut self, rows: usize, up: bool, end: u64) {
        let columns = self.columns();
        let column = self.at - usize::from(self.fills_row) - self.row_start();
        let mut start = self.returned_from.take().filter(|_| !self.knows_wrapping).unwrap_or(self.row_start());
        let last_row_start = |line: &Line| line.cells.len().saturating_sub(1) / columns * columns;
        self.draft(end);
        for _ in 0..rows.min(self.size.rows.into()) {
            if up && start > 0 {
                start -= columns;
            } else if up && self.row > self.floor {
                self.row -= 1;
                start = last_row_start(self.line());
            } else if !up && start < last_row_start(self.line()) {
                start += columns;
            } else if !up && self.row + 1 < self.lines.len() {
                (self.row, start) = (self.row + 1, 0);
            } else if !up {
                self.jumped = true;
            }
        }
        self.knows_wrapping = true;
        self.move_to(start + column);
    }

    fn save_cursor(&mut self) {
        self.saved = Some((self.line().start, self.at));
    }

    fn restore_cursor(&mut self) {
        let Some((start, at)) = self.saved else { return };
        let row = (self.floor..self.lines.len()).rfind(|row| self.lines[*row].start == start);
        (self.row, self.jumped, self.addressed_row) = (row.unwrap_or(self.row), row.is_none(), None);
        self.move_to(at);
    }
}

impl Sink for Editor {
    fn text(&mut self, text: &str, end: u64) {
        if self.is_hidden() {
            return;
        }
        let mut cursor = end.saturating_sub(text.len() as u64);
        if std::mem::take(&mut self.jumped) && !self.line().cells.is_empty() {
            let column = self.at % self.columns();
            self.push_line(cursor);
            self.at = column;
        }
        (self.homed, self.backed_off, self.returned_from) = (false, false, None);
        if self.at == self.line().cells.len() && self.at + text.len() <= MAX_CELLS && text.is_ascii() {
            let first = self.cell(' ', cursor + 1);
            let cell = |(index, byte): (usize, u8)| Cell {
                character: byte.into(),
                end: first.end.saturating_add(index as u32),
                ..first
            };
            self.line().cells.extend(text.bytes().enumerate().map(cell));
            (self.at, self.grew, self.moved) = (self.at + text.len(), true, false);
        } else {
            for character in text.chars() {
                cursor = end.min(cursor + character.len_utf8() as u64);
                match character.width() {
                    Some(0) => self.combine(character, cursor),
                    Some(width) => self.put(character, width.min(2), cursor),
                    None => {}
                }
            }
        }
        self.fills_row = self.at > 0 && self.at.is_multiple_of(self.columns());
    }

    fn control(&mut self, byte: u8, end: u64) {
        self.line_feeds += u64::from(byte == b'\n');
        match byte {
            _ if self.is_hidden() => {}
            b'\n' | 0x0b | 0x0c => {
                self.homed = false;
                self.line_feed(end);
            }
            b'\r' => self.carriage_return(),
            0x08 => self.move_to(self.at.saturating_sub(1)),
            b'\t' => {
                let width = TAB - self.at % TAB;
                if self.at < self.line().cells.len() {
                    self.at += width
                } else {
                    self.put('\t', width, end)
                }
                self.fills_row = false;
            }
            _ => {}
        }
    }

    fn csi(&mut self, csi: &Csi, end: u64) {
        if let Some(alternate) = csi.switches_screen().filter(|alternate| *alternate != self.alternate) {
            self.alternate = alternate;
            self.start_afresh(end);
        }
        if self.is_hidden() {
            return;
        }
        if let Some(editing) = csi.switches(&[2004]) {
            self.editing_from = editing.then_some((self.line().start, self.at));
        }
        if !csi.is_plain() {
            return;
        }
        let (amount, columns) = (csi.amount(0), self.columns());
        match csi.last {
            b'm' => sgr::apply(&mut self.style, csi),
            b'A' | b'B' => self.move_rows(amount, csi.last == b'A', end),
            b'E' | b'F' => {
                self.move_rows(amount, csi.last == b'F', end);
                self.move_to(self.row_start());
            }
            b'C' => {
                let furthest = (self.row_start() + columns - 1).max(self.line().cells.len());
                self.move_to((self.at + amount).min(furthest));
            }
            b'D' => {
                self.backed_off = amount > 1 && self.line().cells.is_empty();
                self.move_to(self.at.saturating_sub(amount).max(self.left_edge()));
            }
            b'G' | b'`' => {
                self.carriage_return();
                self.move_to(self.at + amount.min(columns) - 1);
            }
            b'H' | b'f' | b'd' => {
                self.homed = csi.goes_home();
                self.jumped |= self.addressed_row.replace(amount) != Some(amount);
                if csi.last != b'd' {
                    self.move_to(csi.amount(1).min(columns) - 1);
                }
            }
            b'J' if csi.value(0) == 2 || csi.value(0) == 0 && self.homed => self.start_afresh(end),
            b'J' if csi.value(0) == 0 && !self.jumped => {
                self.erase(self.at, usize::MAX, end);
                self.lines.range_mut(self.row + 1..).for_each(|line| (line.cells, line.combining) = Default::default());
            }
            b'K' if !self.jumped => self.erase_in_line(csi.value(0), end),
            b'X' if !self.jumped => self.erase(self.at, self.at + amount, end),
            b'P' => self.shift(0, amount, end),
            b'@' => self.shift(amount.min(columns), 0, end),
            b'b' => {
                let before = self.at.checked_sub(1).and_then(|index| self.line().cells.get(index).copied());
                if let Some(cell) = before.filter(|cell| cell.character.width() == Some(1)) {
                    (0..amount.min(columns)).for_each(|_| self.put(cell.character, 1, end));
                }
            }
            b's' => self.save_cursor(),
            b'u' => self.restore_cursor(),
            _ => {}
        }
    }

    fn escape(&mut self, intermediate: u8, last: u8, end: u64) {
        match (intermediate, last) {
            (0, b'c') => {
                (self.alternate, self.style) = (false, Style::default());
                self.start_afresh(end);
            }
            _ if self.is_hidden() => {}
            (0, b'D' | b'E') => self.line_feed(end),
            (0, b'M') => self.move_rows(1, true, end),
            (0, b'7') => self.save_cursor(),
            (0, b'8') => self.restore_cursor(),
            _ => {}
        }
    }
}
