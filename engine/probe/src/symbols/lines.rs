//! The line table: addresses to source lines, and back.

use super::dwarf::{Dwarf, is_kept};
use std::collections::HashMap;

#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub address: u64,
    file: u32,
    /// 0 for code that has no line.
    pub line: u32,
    /// The compiler suggests it as a place to stop.
    pub is_statement: bool,
    ends_sequence: bool,
}

impl Row {
    pub fn is_on_line_of(&self, other: &Self) -> bool {
        (self.file, self.line) == (other.file, other.line)
    }
}

#[derive(Default)]
pub struct Lines {
    files: Vec<String>,
    /// In order of address.
    rows: Vec<Row>,
}

impl Lines {
    pub(super) fn of(dwarf: &Dwarf) -> Self {
        let (mut lines, mut numbers, mut sequences) = (Self::default(), HashMap::new(), Vec::new());
        for (index, unit) in dwarf.units() {
            let Some(mut program) = unit.line_program.clone().map(|program| program.rows()) else { continue };
            let (mut files, mut sequence) = (HashMap::new(), Vec::new());
            while let Ok(Some((_, row))) = program.next_row() {
                let file = *files.entry(row.file_index()).or_insert_with(|| {
                    *numbers.entry(dwarf.file(index, row.file_index()).unwrap_or_default()).or_insert_with_key(|path| {
                        lines.files.push(path.clone());
                        lines.files.len() as u32 - 1
                    })
                });
                let (ends_sequence, is_statement) = (row.end_sequence(), row.is_stmt());
                let line = row.line().filter(|_| !ends_sequence).map_or(0, |line| line.get() as u32);
                sequence.push(Row { address: row.address(), file, line, is_statement, ends_sequence });
                if ends_sequence {
                    sequences.extend(Some(std::mem::take(&mut sequence)).filter(|rows| is_kept(rows[0].address)));
                }
            }
        }
        sequences.sort_by_key(|rows| rows[0].address);
        lines.rows = sequences.concat();
        lines
    }

    pub fn file(&self, row: &Row) -> &str {
        &self.files[row.file as usize]
    }

    pub fn at(&self, address: u64) -> Option<Row> {
        let row = self.rows[..self.rows.partition_point(|row| row.address <= address)].last()?;
        (!row.ends_sequence).then_some(*row)
    }

    /// The statements that start at this address or later in its sequence.
    pub fn statements_from(&self, address: u64) -> impl Iterator<Item = &Row> {
        let rows = self.rows[self.rows.partition_point(|row| row.address < address)..].iter();
        let rows = rows.skip_while(move |row| row.ends_sequence && row.address == address);
        rows.take_while(|row| !row.ends_sequence).filter(|row| row.is_statement && row.line > 0)
    }

    /// The files whose path ends so.
    pub fn files_named<'a>(&'a self, ending: &'a str) -> impl Iterator<Item = &'a str> {
        let ends =
            |path: &str, end: &str| path.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        self.files.iter().map(String::as_str).filter(move |path| ends(path, ending) || ends(ending, path))
    }

    /// The statements of the first line, from this one on, that has code.
    pub fn statements_of(&self, file: &str, line: u32) -> Vec<u64> {
        let file = self.files.iter().position(|path| path == file).map(|index| index as u32);
        let later = || self.rows.iter().filter(|row| Some(row.file) == file && row.is_statement && row.line >= line);
        let first = later().map(|row| row.line).min();
        later().filter(|row| Some(row.line) == first).map(|row| row.address).collect()
    }
}
