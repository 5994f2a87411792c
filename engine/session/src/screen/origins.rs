//! Where in the transcript each row of the main screen began. Scrollback is whatever lies before the top row,
//! so no line is shown twice or left out where the two meet.

use benchside_model::Place;
use std::collections::VecDeque;

#[derive(Debug, Clone, PartialEq)]
pub struct Origins {
    pub top: Place,
    /// The start of the line that begins on each row; none where a line only continues, or none has come yet.
    rows: VecDeque<Option<u64>>,
}

impl Origins {
    pub fn new(top: Place, rows: usize) -> Self {
        Self { top, rows: vec![None; rows].into() }
    }

    /// The top row, which held `cells` cells, has left a scrolling region that ends above row `end`.
    pub fn scroll_off(&mut self, cells: usize, end: usize) {
        self.rows.pop_front();
        self.rows.insert(end - 1, None);
        self.top = self.place(0, self.top.plus(cells));
    }

    /// A row that the cursor comes back to keeps its origin, as its line keeps its start.
    pub fn begin_line(&mut self, row: usize, end: usize, line: u64) {
        if self.rows.range(row..end.max(row + 1)).all(Option::is_none) {
            self.rows[row] = Some(line);
            self.top = self.place(0, self.top);
        }
    }

    /// The row is still empty, and its line will start later than was thought.
    pub fn postpone_line(&mut self, row: usize, line: u64) {
        self.rows[row] = None;
        self.begin_line(row, self.rows.len(), line);
    }

    /// `continued` is where the row would be if it only continued the one above.
    pub fn place(&self, row: usize, continued: Place) -> Place {
        self.rows[row].map_or(continued, |line| Place { line, offset: 0 }.max(continued))
    }
}
