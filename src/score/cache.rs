//! Remembers T(S), and sends all that is missing to the scorer in one batch.

use super::{Fan, Rows, Score, Scorer, Statistic, of_empty_set, sets_per_batch};
use crate::clock::Clock;
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::table::Table;
use hashbrown::HashMap;
use rayon::prelude::*;
use std::sync::Arc;

/// A hash table's bytes for each set, at its emptiest and while it grows.
const BYTES_PER_SET: u64 = 170;

/// Beyond the processor's caches a look-up costs as much as counting a few hundred rows, so cheap
/// scores are not worth keeping by the million.
const SETS_PER_ROW: usize = 100;
const FEWEST_SETS: usize = 200_000;

/// In bytes: the machine's, or its container's.
pub fn machine_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}

/// A set, and the rows that it is counted on.
pub type Key = (Rows, VarSet);

pub struct Cache {
    table: Arc<Table>,
    statistic: Statistic,
    /// The cache starts afresh at this size. Scores are exact, so that costs only time.
    most_sets: usize,
    /// By child.
    empty_sets: Vec<Score>,
    /// Sets without gaps, which every chain shares, and then sets on one chain's completion.
    scores: [HashMap<Key, Score>; 2],
}

impl Cache {
    pub fn new(table: Arc<Table>, statistic: Statistic) -> Self {
        // The ranks of a grid row must miss the same sets.
        let memory = table.shards().of_first(machine_memory);
        let sets_that_fit = (memory / 16 / BYTES_PER_SET) as usize;
        let most_sets = (table.rows() * SETS_PER_ROW).min(sets_that_fit).max(FEWEST_SETS);
        let empty_sets =
            table.vars().map(|child| of_empty_set(&table, statistic, Rows::of_family(&table, child))).collect();
        Self { table, statistic, most_sets, empty_sets, scores: Default::default() }
    }

    /// The score of a family, or else `None` with the sets that it lacks added to `misses`.
    #[inline]
    pub fn family_or_miss(
        &self,
        child: Var,
        parents: &VarSet,
        completion: Option<u16>,
        misses: &mut Vec<Key>,
    ) -> Option<Score> {
        let rows = Rows::of_family(&self.table, child);
        let mut look_up = |set: VarSet| {
            let completion = completion.filter(|_| set.iter().any(|var| !self.table.gaps(var).is_empty()));
            let key = (Rows { completion, ..rows }, set);
            let score = self.scores[usize::from(completion.is_some())].get(&key).copied();
            misses.extend(score.is_none().then_some(key));
            score
        };
        let with = look_up(parents.with(child));
        let without = if parents.is_empty() { self.empty_sets[usize::from(child)] } else { look_up(*parents)? };
        Some(with? - without)
    }

    /// Scores `keys`, which may repeat, in as few batches as can be.
    pub fn fill(&mut self, mut keys: Vec<Key>, scorer: &mut dyn Scorer, clock: &Clock) -> Result<()> {
        keys.par_sort_unstable();
        keys.dedup();
        for batch in keys.chunks(sets_per_batch(&self.table)) {
            clock.check()?;
            let fans: Vec<Fan> = batch.iter().map(|(rows, set)| Fan { rows: *rows, ..Fan::single(set) }).collect();
            for (&key, score) in batch.iter().zip(scorer.score(self.statistic, &fans)?) {
                self.scores[usize::from(key.0.completion.is_some())].insert(key, score);
            }
        }
        Ok(())
    }

    /// The scores of families, each given as its child, its parents and its completion.
    pub fn families(
        &mut self,
        families: &[(Var, VarSet, Option<u16>)],
        scorer: &mut dyn Scorer,
        clock: &Clock,
    ) -> Result<Vec<Score>> {
        loop {
            let mut misses = Vec::new();
            let known = families.iter().filter_map(|(child, parents, completion)| {
                self.family_or_miss(*child, parents, *completion, &mut misses)
            });
            let scores = known.collect();
            if misses.is_empty() {
                return Ok(scores);
            }
            self.fill(misses, scorer, clock)?;
        }
    }

    /// Call only when nothing counts on a set being known.
    pub fn forget_if_full(&mut self) {
        self.scores.iter_mut().filter(|scores| scores.len() >= self.most_sets).for_each(HashMap::clear);
    }

    /// Call when the gaps have been redrawn.
    pub fn forget_completions(&mut self) {
        self.scores[1].clear();
    }
}
