//! One family's counts on one completion, kept up to date as gaps change.

use crate::dag::{Var, VarSet};
use crate::table::{Cells, Table};

/// The cell of a row that the family leaves out.
const LEFT_OUT: u32 = u32::MAX;

#[derive(Clone)]
pub struct Family {
    child: Var,
    parents: VarSet,
    levels: u32,
    /// Dividing a cell by `levels` is multiplying by this and shifting.
    reciprocal: u128,
    /// BDeu's prior count of one cell.
    prior: f64,
    /// Each row's cell; the child's level changes fastest.
    cells: Vec<u32>,
    counts: Vec<u32>,
    /// By the state of the parents.
    totals: Vec<u32>,
}

impl Family {
    pub fn new(table: &Table, ess: f64, child: Var, parents: VarSet, values: &Cells) -> Self {
        let mut cells = vec![0u32; values.codes(child).len()];
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => for var in parents.iter().chain([child]) {
            let levels = table.levels(var) as u32;
            cells.iter_mut().zip(values.codes(var)).for_each(|(cell, &code)| *cell = *cell * levels + u32::from(code));
        });
        let levels = table.levels(child);
        let mut counts = vec![0; table.cells(&parents) as usize * levels];
        cells[..table.counted_rows()].iter().for_each(|&cell| counts[cell as usize] += 1);
        table.shards().add_counts(&mut counts);
        for &row in table.set_by_hand(child) {
            counts[std::mem::replace(&mut cells[row as usize], LEFT_OUT) as usize] -= 1;
        }
        let totals = counts.chunks(levels).map(|counts| counts.iter().sum()).collect();
        let reciprocal = (1 << 64) / levels as u128 + 1;
        Self {
            child,
            parents,
            levels: levels as u32,
            reciprocal,
            prior: ess / counts.len() as f64,
            cells,
            counts,
            totals,
        }
    }

    /// What one level more of `var` adds to a cell; 0 if it is no member.
    pub fn stride(&self, table: &Table, var: Var) -> u32 {
        if !self.parents.contains(var) {
            return u32::from(var == self.child);
        }
        self.parents.iter().filter(|&parent| parent > var).map(|parent| table.levels(parent) as u32).product::<u32>()
            * self.levels
    }

    #[inline]
    fn state(&self, cell: u32) -> usize {
        ((u128::from(cell) * self.reciprocal) >> 64) as usize
    }

    /// `None` if the family leaves the row out.
    #[inline]
    pub fn cell(&self, row: u32) -> Option<u32> {
        Some(self.cells[row as usize]).filter(|&cell| cell != LEFT_OUT)
    }

    /// Takes a row out of the counts, and returns its cell.
    #[inline]
    pub fn remove(&mut self, row: u32) -> Option<u32> {
        let cell = self.cell(row)?;
        let state = self.state(cell);
        self.counts[cell as usize] -= 1;
        self.totals[state] -= 1;
        Some(cell)
    }

    #[inline]
    pub fn add(&mut self, row: u32, cell: u32) {
        let state = self.state(cell);
        self.cells[row as usize] = cell;
        self.counts[cell as usize] += 1;
        self.totals[state] += 1;
    }

    /// The chance of the child's level in this cell, given its parents' and the counted rows.
    #[inline]
    pub fn predictive(&self, cell: u32) -> f64 {
        (f64::from(self.counts[cell as usize]) + self.prior)
            / (f64::from(self.totals[self.state(cell)]) + self.prior * f64::from(self.levels))
    }

    /// The BDeu score of the counted rows.
    pub fn log_likelihood(&self) -> f64 {
        let sum = |counts: &[u32], prior: f64| {
            let empty = libm::lgamma(prior);
            counts
                .iter()
                .filter(|&&count| count > 0)
                .map(|&count| libm::lgamma(prior + f64::from(count)) - empty)
                .sum::<f64>()
        };
        sum(&self.counts, self.prior) - sum(&self.totals, self.prior * f64::from(self.levels))
    }
}
