//! The per-cell terms, computed in f64 on the host and rounded to fixed point.

use super::{Fan, MAX_CELLS, Score, Statistic, UNITS_PER_NAT};
use crate::table::Table;
use hashbrown::HashMap;
use rayon::prelude::*;

/// Tables of few cells hold large counts, and come in few sizes; the rest get short rows.
const FEW_CELLS: u64 = 1024;
const LONG_ROW: usize = 4096;
const SHORT_ROW: usize = 128;

/// The store starts afresh past this many terms (64 MiB).
const MOST_TERMS: usize = 1 << 23;

pub fn term(statistic: Statistic, cells: u64) -> impl Fn(u32) -> Score {
    let prior = match statistic {
        Statistic::Likelihood { ess } => Some(ess / cells as f64).map(|count| (count, libm::lgamma(count))),
        Statistic::Information => None,
    };
    move |count| {
        let count = f64::from(count);
        let value = match prior {
            Some((prior, empty)) => libm::lgamma(prior + count) - empty,
            None => count * libm::log(count.max(1.0)),
        };
        (value * UNITS_PER_NAT).round() as Score
    }
}

/// The terms for count tables of one size.
#[derive(Clone, Copy)]
pub struct TermRow<'a> {
    statistic: Statistic,
    cells: u64,
    /// Where `tabulated` starts in [`Terms::values`].
    pub offset: usize,
    pub tabulated: &'a [Score],
}

impl TermRow<'_> {
    #[inline(always)]
    pub fn get(&self, count: u32) -> Score {
        self.tabulated.get(count as usize).copied().unwrap_or_else(|| self.compute(count))
    }

    #[cold]
    fn compute(&self, count: u32) -> Score {
        term(self.statistic, self.cells)(count)
    }
}

/// Tabulated terms for every table size met so far.
pub struct Terms {
    statistic: Statistic,
    rows: usize,
    distinct_levels: Vec<u64>,
    offsets: HashMap<u64, usize>,
    values: Vec<Score>,
    generation: u64,
}

impl Terms {
    pub fn new(table: &Table) -> Self {
        let mut distinct_levels: Vec<u64> = table.vars().map(|var| table.levels(var) as u64).collect();
        distinct_levels.sort_unstable();
        distinct_levels.dedup();
        Self {
            statistic: Statistic::Information,
            rows: table.rows(),
            distinct_levels,
            offsets: HashMap::new(),
            values: Vec::new(),
            generation: 0,
        }
    }

    /// Tabulates what these fans will look up.
    pub fn prepare(&mut self, table: &Table, statistic: Statistic, fans: &[Fan]) {
        if statistic != self.statistic || self.values.len() > MOST_TERMS {
            self.statistic = statistic;
            self.offsets.clear();
            self.values.clear();
            self.generation += 1;
        }
        let mut missing = Vec::new();
        for fan in fans {
            let base_cells = table.cells(&fan.base);
            let mut want = |levels: u64| {
                let cells = base_cells.saturating_mul(levels);
                if cells <= MAX_CELLS && self.offsets.try_insert(cells, 0).is_ok() {
                    missing.push(cells);
                }
            };
            if fan.extras.len() < self.distinct_levels.len() {
                fan.extras.clone().for_each(|extra| want(table.levels(extra) as u64));
            } else {
                self.distinct_levels.iter().copied().for_each(want);
            }
        }
        let tabulate = |&cells: &u64| (0..self.row_len(cells) as u32).map(term(statistic, cells)).collect();
        let rows: Vec<Vec<Score>> = missing.par_iter().map(tabulate).collect();
        for (cells, row) in missing.into_iter().zip(rows) {
            self.offsets.insert(cells, self.values.len());
            self.values.extend(row);
        }
    }

    fn row_len(&self, cells: u64) -> usize {
        (self.rows + 1).min(if cells <= FEW_CELLS { LONG_ROW } else { SHORT_ROW })
    }

    #[inline]
    pub fn row(&self, cells: u64) -> TermRow<'_> {
        let offset = self.offsets[&cells];
        TermRow {
            statistic: self.statistic,
            cells,
            offset,
            tabulated: &self.values[offset..offset + self.row_len(cells)],
        }
    }

    /// Every tabulated term. It only grows while [`Self::generation`] stays the same.
    pub fn values(&self) -> &[Score] {
        &self.values
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }
}
