//! T(S), the function of a variable set whose differences are family scores.
//!
//! Under BDeu, T(S) adds one term for each occupied cell of the count table of S. Terms are fixed-point
//! integers, so every backend, thread count and shard count gives the same bits.

mod backend;
pub mod bge;
mod cache;
mod cpu;
mod gpu;
mod routed;
mod terms;
#[cfg(test)]
mod tests;

pub use backend::{Backend, Hardware, host_scorer};
pub use cache::{Cache, Key, machine_memory};
pub use cpu::{CpuScorer, add_occupied, family_counts};
pub use gpu::GpuScorer;

use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::table::{Cells, Table};
use std::ops::Range;

/// A log score in units of 2⁻²⁴ nats.
pub type Score = i64;

pub const UNITS_PER_NAT: f64 = (1 << 24) as f64;

/// The largest count table that can be scored: a cell's index must split into two shader words.
pub const MAX_CELLS: u64 = 1 << 48;

pub fn nats(score: Score) -> f64 {
    score as f64 / UNITS_PER_NAT
}

/// T(∅), which needs no scorer.
pub fn of_empty_set(table: &Table, statistic: Statistic, rows: Rows) -> Score {
    if table.is_continuous() {
        0
    } else {
        terms::term(statistic, 1)((table.rows() - rows.left_out(table).len()) as u32)
    }
}

/// The time to score one set of a fan, in units of the time that one row adds.
pub fn cost_of_a_set(table: &Table) -> f64 {
    1000.0 + if table.is_continuous() { 4000.0 } else { table.rows() as f64 }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// BDeu, where a cell adds lnΓ(ess / cells + count) − lnΓ(ess / cells); or else BGe.
    Likelihood { ess: f64 },
    /// N ln N less N times the entropy, from which mutual information follows. A cell adds
    /// count · ln count.
    Information,
}

/// The rows that a set is scored on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rows {
    /// Leaves out the rows where an experiment set this variable.
    pub of_child: Option<Var>,
    /// Takes this chain's values in the gaps.
    pub completion: Option<u16>,
}

impl Rows {
    pub const ALL: Self = Self { of_child: None, completion: None };

    #[inline]
    pub fn of_family(table: &Table, child: Var) -> Self {
        Self { of_child: (!table.set_by_hand(child).is_empty()).then_some(child), completion: None }
    }

    fn left_out(self, table: &Table) -> &[u32] {
        self.of_child.map_or(&[], |child| table.set_by_hand(child))
    }

    fn cells<'a>(self, table: &'a Table, completions: &'a [Cells]) -> &'a Cells {
        self.completion.map_or(table.values(), |completion| &completions[usize::from(completion)])
    }
}

impl std::hash::Hash for Rows {
    /// One word is quicker to hash than four.
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(
            u32::from(self.of_child.unwrap_or(Var::MAX)) << 16 | u32::from(self.completion.unwrap_or(u16::MAX)),
        );
    }
}

/// The sets `base ∪ {extra}`, one for each extra; they share the work of splitting rows by `base`.
///
/// An extra that is in `base` counts as a second copy of that column.
#[derive(Clone, Debug)]
pub struct Fan {
    pub rows: Rows,
    pub base: VarSet,
    pub extras: Range<Var>,
}

impl Fan {
    /// The fan that holds just this set, which must not be empty.
    pub fn single(set: &VarSet) -> Self {
        let last = *set.as_slice().last().expect("the empty set needs no counting");
        Self { rows: Rows::ALL, base: set.without(last), extras: last..last + 1 }
    }
}

pub fn set_count(fans: &[Fan]) -> usize {
    fans.iter().map(|fan| fan.extras.len()).sum()
}

/// How many sets to ask for at once: enough to fill a GPU, yet soon done on one core.
pub fn sets_per_batch(table: &Table) -> usize {
    ((1 << 31) / table.rows()).clamp(16, 1 << 19)
}

/// All that stands between the samplers and the hardware.
pub trait Scorer: Send {
    /// T(S) for every set of every fan, in order. Sets past [`MAX_CELLS`] get 0.
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>>;

    /// Replaces the completions that [`Rows::completion`] refers to.
    fn set_completions(&mut self, completions: &[Cells]);

    /// Where the work so far was done.
    fn usage(&self) -> Usage;
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Usage {
    pub cpu_sets: u64,
    pub gpu_sets: u64,
    pub gpu_dispatches: u64,
    pub adapter: Option<String>,
    /// Why the run left the GPU, if it did.
    pub gpu_failure: Option<String>,
}
