//! Covers a triangle with rectangles, which can take register tiles, and with the rows' remainders.
//!
//! ```text
//! j ->
//! r                  The rows are the outermost loop, and one bound of `j` moves with them.
//! r r                Each letter is a block of rows, and each `r` a part of one row.
//! A A r
//! A A r r
//! B B B B r
//! B B B B r r
//! ```
//!
//! All else about such a loop is decided for the rectangle around the triangle.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::{Mixed, Rewriter};

use crate::analysis::Linear;

/// The rows of a block. More of them share a packed factor, but have longer remainders.
pub const BLOCK_ROWS: i64 = 32;

/// The bound of a loop that grows by one with each row.
#[derive(Clone)]
pub enum Edge {
    /// Row `i` starts at iteration `i`.
    Lower,
    /// Row `i` has `i` iterations more than this.
    Upper(Linear),
}

/// The first iteration of a loop, and the number of them, which may be negative.
pub type Part = [Mixed; 2];

pub struct Triangle {
    /// For an upper edge, the length of the first row.
    pub first_length: Option<Mixed>,
    pub rows: Mixed,
    pub columns: Mixed,
}

impl Triangle {
    /// The rows that lie in blocks, from the first to the end. The shortest are left over.
    pub fn blocked_rows(&self, rw: &mut Rewriter) -> [Mixed; 2] {
        let left_over = rw.rem(self.rows, BLOCK_ROWS);
        match self.first_length {
            Some(_) => [left_over, self.rows],
            None => [0.into(), rw.sub(self.rows, left_over)],
        }
    }

    /// The columns of the block that starts at `row`.
    pub fn block(&self, rw: &mut Rewriter, row: Mixed) -> Part {
        let Some(first_length) = self.first_length else {
            let start = rw.add(row, BLOCK_ROWS);
            return [start, rw.sub(self.columns, start)];
        };
        [0.into(), rw.add(row, first_length)]
    }

    /// All columns of a row.
    pub fn row(&self, rw: &mut Rewriter, row: Mixed) -> Part {
        match self.first_length {
            Some(first_length) => [0.into(), rw.add(row, first_length)],
            None => [row, rw.sub(self.columns, row)],
        }
    }

    /// The columns of a row that no block has.
    pub fn remainder(&self, rw: &mut Rewriter, row: Mixed) -> Part {
        let [first, end] = self.blocked_rows(rw);
        let distance = rw.sub(row, first);
        let span = rw.sub(end, first);
        let is_blocked = rw.compare_indices(IntPredicate::Ult, distance, span);
        let within = rw.rem(distance, BLOCK_ROWS);
        let top = rw.sub(row, within);
        let [_, covered] = self.block(rw, top);
        let covered = rw.max(covered, 0);
        let [covered, nothing] = [covered, 0.into()].map(|count| rw.index(count));
        let covered = rw.select(is_blocked, covered, nothing);

        let [start, count] = self.row(rw, row);
        let start = if self.first_length.is_some() { covered.into() } else { start };
        [start, rw.sub(count, covered)]
    }
}
