//! Remembers T(S), and sends all that is missing to the scorer in one batch.

use super::{Fan, Score, Scorer, Statistic, sets_per_batch, terms};
use crate::clock::Clock;
use crate::dag::VarSet;
use crate::error::Result;
use hashbrown::HashMap;

/// The cache starts afresh at this size (about 340 MB). Scores are exact, so that costs only time.
const MOST_SETS: usize = 7_000_000;

pub struct Cache {
    statistic: Statistic,
    rows: usize,
    empty_set: Score,
    scores: HashMap<VarSet, Score>,
}

impl Cache {
    pub fn new(statistic: Statistic, rows: usize) -> Self {
        Self { statistic, rows, empty_set: terms::of_empty_set(statistic, rows), scores: HashMap::new() }
    }

    #[inline]
    pub fn get(&self, set: &VarSet) -> Option<Score> {
        if set.is_empty() { Some(self.empty_set) } else { self.scores.get(set).copied() }
    }

    /// The score of a family whose two sets have been filled in.
    pub fn family(&self, child: crate::dag::Var, parents: &VarSet) -> Score {
        let known = |set: &VarSet| self.get(set).expect("the set was filled in");
        known(&parents.with(child)) - known(parents)
    }

    /// Scores those of `sets` that are not known.
    pub fn fill(&mut self, mut sets: Vec<VarSet>, scorer: &mut dyn Scorer, clock: &Clock) -> Result<()> {
        sets.retain(|set| self.get(set).is_none());
        sets.sort_unstable();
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
        if self.scores.len() >= MOST_SETS {
            self.scores.clear();
        }
    }
}
