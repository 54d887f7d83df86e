//! T(S), the function of a variable set whose differences are family scores.
//!
//! T(S) adds one term for each occupied cell of the count table of S. Terms are fixed-point
//! integers, so every backend, thread count and shard count gives the same bits.

mod backend;
mod cache;
mod cpu;
mod gpu;
mod routed;
mod terms;
#[cfg(test)]
mod tests;

pub use backend::{Backend, Hardware};
pub use cache::Cache;
pub use cpu::CpuScorer;
pub use gpu::GpuScorer;
pub use terms::of_empty_set;

use crate::dag::{Var, VarSet};
use crate::error::Result;
use std::ops::Range;

/// A log score in units of 2⁻²⁴ nats.
pub type Score = i64;

pub const UNITS_PER_NAT: f64 = (1 << 24) as f64;

/// The largest count table that can be scored: a cell's index must split into two shader words.
pub const MAX_CELLS: u64 = 1 << 48;

pub fn nats(score: Score) -> f64 {
    score as f64 / UNITS_PER_NAT
}

/// What each occupied cell adds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// lnΓ(ess / cells + count) − lnΓ(ess / cells).
    Bdeu { ess: f64 },
    /// count · ln count, from which mutual information follows.
    CountLogCount,
}

/// The sets `base ∪ {extra}`, one for each extra; they share the work of splitting rows by `base`.
///
/// An extra that is in `base` counts as a second copy of that column.
#[derive(Clone, Debug)]
pub struct Fan {
    pub base: VarSet,
    pub extras: Range<Var>,
}

impl Fan {
    /// The fan that holds just this set, which must not be empty.
    pub fn single(set: &VarSet) -> Self {
        let last = *set.as_slice().last().expect("the empty set needs no counting");
        Self { base: set.without(last), extras: last..last + 1 }
    }
}

pub fn set_count(fans: &[Fan]) -> usize {
    fans.iter().map(|fan| fan.extras.len()).sum()
}

/// How many sets to ask for at once: enough to fill a GPU, yet soon done on one core.
pub fn sets_per_batch(rows: usize) -> usize {
    ((1 << 31) / rows.max(1)).clamp(16, 1 << 19)
}

/// All that stands between the samplers and the hardware.
pub trait Scorer: Send {
    /// T(S) for every set of every fan, in order. Sets past [`MAX_CELLS`] get 0.
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>>;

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
