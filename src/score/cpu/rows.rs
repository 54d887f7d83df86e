//! Scores one set by finding each row's cell.

use super::distinct::Multiplicities;
use super::partition::WORD;
use crate::dag::{Var, VarSet};
use crate::score::terms::TermRow;
use crate::score::{Fan, Score};
use crate::table::{Cells, Code, Table};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use smallvec::SmallVec;
use std::ops::Range;

/// Rows whose cells are worked out together, within the first-level cache.
const STRIP: usize = 1024;

/// Neighbouring rows add to different copies of a small table, so that they need not wait for
/// one another when they fall in the same cell.
const COPIES: usize = 4;
const MOST_COPIED_CELLS: usize = 2048;

/// Past this many cells a row, sorting the rows beats clearing and reading a table.
const DENSE_CELLS_PER_ROW: u64 = 8;

pub struct Set<'a> {
    /// Each column with its number of levels.
    columns: SmallVec<[(&'a [Code], u32); VarSet::CAPACITY + 1]>,
    rows: usize,
    multiplicities: &'a Multiplicities,
    left_out: &'a [u32],
}

impl<'a> Set<'a> {
    pub fn new(table: &'a Table, cells: &'a Cells, multiplicities: &'a Multiplicities, fan: &Fan, extra: Var) -> Self {
        let columns = fan.base.iter().chain([extra]).map(|var| (cells.codes(var), table.levels(var) as u32)).collect();
        let (rows, left_out) = (table.counted_rows(), fan.rows.left_out(table));
        Self {
            columns,
            rows,
            multiplicities,
            left_out: &left_out[..left_out.partition_point(|&row| (row as usize) < rows)],
        }
    }

    pub fn occupied(&self) -> super::Occupied {
        let mut occupied = super::Occupied::default();
        self.visit_cells(Level::new(), 1, &mut Vec::new(), |cell, count| {
            occupied.extend((count > 0).then_some((cell, count)))
        });
        occupied
    }

    pub fn score(&self, level: Level, shards: usize, terms: TermRow, counts: &mut Vec<u32>) -> Score {
        let mut score = 0;
        self.visit_cells(level, shards, counts, |_, count| score += terms.get(count));
        score
    }

    /// Gives `visit` the index and the count of every occupied cell in order, and maybe of empty ones.
    #[inline]
    pub fn visit_cells(&self, level: Level, shards: usize, counts: &mut Vec<u32>, mut visit: impl FnMut(u64, u32)) {
        let cells: u64 = self.columns.iter().map(|&(_, levels)| u64::from(levels)).product();
        if cells > DENSE_CELLS_PER_ROW * self.rows as u64 {
            return self.visit_sparse(visit);
        }
        if shards == 1 {
            self.count(level, cells as usize, 0..self.rows, counts);
        } else {
            *counts = self.count_in_shards(level, cells as usize, shards);
        }
        for &row in self.left_out {
            counts[self
                .columns
                .iter()
                .fold(0, |cell, &(codes, levels)| cell * levels as usize + usize::from(codes[row as usize]))] -= 1;
        }
        (0..).zip(&*counts).for_each(|(cell, &count)| visit(cell, count));
    }

    fn count_in_shards(&self, level: Level, cells: usize, shards: usize) -> Vec<u32> {
        let count_shard = |shard: usize| {
            let mut counts = Vec::new();
            self.count(level, cells, self.rows * shard / shards..self.rows * (shard + 1) / shards, &mut counts);
            counts
        };
        let add = |mut total: Vec<u32>, part: Vec<u32>| {
            total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
            total
        };
        (0..shards).into_par_iter().map(count_shard).reduce_with(add).expect("there is a shard")
    }

    fn count(&self, level: Level, cells: usize, rows: Range<usize>, counts: &mut Vec<u32>) {
        if cells <= rows.len().min(MOST_COPIED_CELLS) {
            dispatch!(level, _ => self.count_in_copies::<COPIES>(cells, rows, counts));
        } else {
            dispatch!(level, _ => self.count_in_copies::<1>(cells, rows, counts));
        }
    }

    #[inline(always)]
    fn count_in_copies<const N: usize>(&self, cells: usize, mut rows: Range<usize>, counts: &mut Vec<u32>) {
        counts.clear();
        counts.resize(cells * N, 0);
        let (copies, _) = counts.as_chunks_mut::<N>();
        let mut buffer = [0u32; STRIP];
        while !rows.is_empty() {
            let (Range { start, end }, weight) =
                self.multiplicities.first_run(rows.start..rows.end.min(rows.start + STRIP));
            rows.start = end;
            let strip = &mut buffer[..end - start];
            strip.fill(0);
            for &(codes, levels) in &self.columns {
                for (cell, &code) in strip.iter_mut().zip(&codes[start..]) {
                    *cell = *cell * levels + u32::from(code);
                }
            }
            let (groups, tail) = strip.as_chunks::<N>();
            for group in groups {
                for (copy, &cell) in group.iter().enumerate() {
                    copies[cell as usize][copy] += weight;
                }
            }
            for &cell in tail {
                copies[cell as usize][0] += weight;
            }
        }
        if N > 1 {
            for cell in 0..cells {
                counts[cell] = counts[cell * N..][..N].iter().sum();
            }
            counts.truncate(cells);
        }
    }

    fn visit_sparse(&self, mut visit: impl FnMut(u64, u32)) {
        let mut cells = vec![0u64; self.rows];
        for &(codes, levels) in &self.columns {
            for (cell, &code) in cells.iter_mut().zip(codes) {
                *cell = *cell * u64::from(levels) + u64::from(code);
            }
        }
        // The low bits, which MAX_CELLS leaves free, carry each row's multiplicity through the sort.
        for (row, cell) in cells.iter_mut().enumerate() {
            *cell = *cell << u8::BITS | u64::from(self.multiplicities.shift((row / WORD) as u32));
        }
        self.left_out.iter().for_each(|&row| cells[row as usize] = u64::MAX);
        cells.sort_unstable();
        cells.truncate(self.rows - self.left_out.len());
        let runs = cells.chunk_by(|a, b| a >> u8::BITS == b >> u8::BITS);
        runs.for_each(|run| visit(run[0] >> u8::BITS, run.iter().map(|&cell| 1 << cell as u8).sum()));
    }
}
