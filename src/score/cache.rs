//! Remembers T(S), and sends all that is missing to the scorer in one batch.

use super::{Fan, Score, Scorer, Statistic, sets_per_batch, terms};
use crate::clock::Clock;
use crate::dag::{Var, VarSet};
use crate::error::Result;
use hashbrown::HashMap;
use rayon::prelude::*;

/// A hash table's bytes for each set, at its emptiest and while it grows.
const BYTES_PER_SET: u64 = 140;

/// Beyond the processor's caches a look-up costs as much as counting a few hundred rows, so cheap
/// scores are not worth keeping by the million.
const SETS_PER_ROW: usize = 100;
const FEWEST_SETS: usize = 200_000;

/// The sets that fit in a sixteenth of the machine's memory, or of its container's.
fn sets_that_fit() -> usize {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (memory / 16 / BYTES_PER_SET) as usize
}

pub struct Cache {
    statistic: Statistic,
    rows: usize,
    empty_set: Score,
    /// The cache starts afresh at this size. Scores are exact, so that costs only time.
    most_sets: usize,
    scores: HashMap<VarSet, Score>,
}

impl Cache {
    pub fn new(statistic: Statistic, rows: usize) -> Self {
        let most_sets = (rows * SETS_PER_ROW).min(sets_that_fit()).max(FEWEST_SETS);
        Self { statistic, rows, most_sets, empty_set: terms::of_empty_set(statistic, rows), scores: HashMap::new() }
    }

    #[inline]
    pub fn get(&self, set: &VarSet) -> Option<Score> {
        if set.is_empty() { Some(self.empty_set) } else { self.scores.get(set).copied() }
    }

    /// The score of a family whose two sets have been filled in.
    pub fn family(&self, child: Var, parents: &VarSet) -> Score {
        self.family_or_miss(child, parents, &mut Vec::new()).expect("the sets were filled in")
    }

    /// The score of a family, or else `None` with the sets that it lacks added to `misses`.
    #[inline]
    pub fn family_or_miss(&self, child: Var, parents: &VarSet, misses: &mut Vec<VarSet>) -> Option<Score> {
        let [with, without] = [parents.with(child), *parents].map(|set| {
            let score = self.get(&set);
            misses.extend(score.is_none().then_some(set));
            score
        });
        Some(with? - without?)
    }

    /// Scores `sets`, which may repeat, in as few batches as can be.
    pub fn fill(&mut self, mut sets: Vec<VarSet>, scorer: &mut dyn Scorer, clock: &Clock) -> Result<()> {
        sets.retain(|set| !set.is_empty());
        sets.par_sort_unstable();
        sets.dedup();
        for batch in sets.chunks(sets_per_batch(self.rows)) {
            clock.check()?;
            let fans: Vec<Fan> = batch.iter().map(Fan::single).collect();
            self.scores.extend(batch.iter().copied().zip(scorer.score(self.statistic, &fans)?));
        }
        Ok(())
    }

    /// Call only when nothing counts on a set being known.
    pub fn forget_if_full(&mut self) {
        if self.scores.len() >= self.most_sets {
            self.scores.clear();
        }
    }
}
