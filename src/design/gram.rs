//! X′X: whole if it is small, and otherwise a column at a time, as they are needed.

use crate::grid::Team;
use crate::products::{dot, of_all_pairs, pair_index};
use hashbrown::HashMap;
use rayon::prelude::*;
use std::sync::{Arc, Mutex};

/// Up to this many columns the whole matrix is made at once.
pub const FEW_COLUMNS: usize = 500;

/// The store of single columns starts afresh past this size.
const MOST_STORED_BYTES: usize = 64 << 20;

/// Rows are multiplied in blocks that stay in the cache, and added up in fixed parts.
const BLOCK_ROWS: usize = 1024;
const BAND_COLUMNS: usize = 48;
const PART_ROWS: usize = 1 << 16;

pub type Column = Arc<[f64]>;

pub struct Gram<'a> {
    pub data: &'a [Vec<f64>],
    whole: Vec<Column>,
    stored: Mutex<HashMap<usize, Column>>,
}

fn whole(data: &[Vec<f64>]) -> Vec<Column> {
    let (rows, size) = (data[0].len(), data.len());
    let of_part = |first: usize| {
        let mut lower = vec![0.0; size * size];
        lower.par_chunks_mut(BAND_COLUMNS * size).enumerate().for_each(|(band, sums)| {
            let band = band * BAND_COLUMNS..size.min((band + 1) * BAND_COLUMNS);
            for start in (first..rows.min(first + PART_ROWS)).step_by(BLOCK_ROWS) {
                let block = |column: usize| &data[column][start..rows.min(start + BLOCK_ROWS)];
                for b in 0..band.end {
                    (b.max(band.start)..band.end)
                        .for_each(|a| sums[(a - band.start) * size + b] += dot(block(a), block(b)));
                }
            }
        });
        lower
    };
    let parts: Vec<Vec<f64>> = (0..rows).into_par_iter().step_by(PART_ROWS).map(of_part).collect();
    (0..size)
        .map(|a| (0..size).map(|b| parts.iter().map(|lower| lower[a.max(b) * size + a.min(b)]).sum()).collect())
        .collect()
}

/// With the same bits as [`whole`] gives.
fn dot_in_blocks(a: &[f64], b: &[f64]) -> f64 {
    let of_part =
        |(a, b): (&[f64], &[f64])| a.chunks(BLOCK_ROWS).zip(b.chunks(BLOCK_ROWS)).map(|(a, b)| dot(a, b)).sum::<f64>();
    a.chunks(PART_ROWS).zip(b.chunks(PART_ROWS)).map(of_part).sum()
}

impl<'a> Gram<'a> {
    pub fn new(data: &'a [Vec<f64>]) -> Self {
        Self::with_whole(data, if data.len() <= FEW_COLUMNS { whole(data) } else { Vec::new() })
    }

    /// Of `size` columns, of which each member of `team` holds some. It is always whole.
    pub fn across(team: &Team, own: &'a [Vec<f64>], size: usize) -> Self {
        let columns: Vec<&[f64]> = own.iter().map(Vec::as_slice).collect();
        let products = of_all_pairs(team, &columns, if size <= FEW_COLUMNS { dot_in_blocks } else { dot });
        Self::with_whole(own, (0..size).map(|a| (0..size).map(|b| products[pair_index(a, b)]).collect()).collect())
    }

    /// For chains, which sooner or later ask for most columns. `known` may be empty.
    pub fn for_chains(data: &'a [Vec<f64>], known: Vec<Column>) -> Self {
        // One column costs a pass over the table, and all together only a few dozen.
        let pays =
            data.len() <= FEW_COLUMNS.max(data[0].len()) && size_of::<f64>() * data.len().pow(2) <= MOST_STORED_BYTES;
        Self::with_whole(data, if known.is_empty() && pays { whole(data) } else { known })
    }

    fn with_whole(data: &'a [Vec<f64>], whole: Vec<Column>) -> Self {
        Self { data, whole, stored: Mutex::default() }
    }

    pub fn into_whole(self) -> Vec<Column> {
        self.whole
    }

    #[inline]
    pub fn entry(&self, a: usize, b: usize) -> f64 {
        self.whole.get(a).map_or_else(|| dot(&self.data[a], &self.data[b]), |column| column[b])
    }

    #[inline]
    pub fn with_column<T>(&self, index: usize, use_it: impl FnOnce(&[f64]) -> T) -> T {
        match self.whole.get(index) {
            Some(column) => use_it(column),
            None => use_it(&self.single(index)),
        }
    }

    fn single(&self, index: usize) -> Column {
        let stored = || self.stored.lock().expect("no task panics");
        if let Some(column) = stored().get(&index) {
            return Arc::clone(column);
        }
        let column: Column = self.data.iter().map(|other| dot(&self.data[index], other)).collect();
        let mut stored = stored();
        if stored.len() * size_of_val(&*column) > MOST_STORED_BYTES {
            stored.clear();
        }
        stored.insert(index, Arc::clone(&column));
        column
    }
}
