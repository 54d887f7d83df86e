//! The CPU twin of the shaders: threads over fans, and SIMD chosen at run time within each.

mod distinct;
mod partition;
mod planes;
mod rows;
mod sharded;

pub use sharded::{ShardedScorer, add_occupied};

use super::terms::Terms;
use super::{Fan, MAX_CELLS, Rows, Score, Scorer, Statistic, Usage, set_count};
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::table::{Cells, Table};
use distinct::Multiplicities;
use fearless_simd::Level;
use planes::Planes;
use rayon::prelude::*;
use std::sync::{Arc, Mutex};

/// Fewer extras than this do not repay splitting the rows into bit masks.
const FEWEST_EXTRAS_FOR_PLANES: usize = 3;

/// A task of fewer rows × sets than this is not worth waking a thread for.
const LEAST_TASK_WORK: usize = 1 << 14;

#[derive(Default)]
struct Scratch {
    planes: planes::Scratch,
    counts: Vec<u32>,
}

/// A count table's occupied cells, ascending, and their counts.
pub type Occupied = (Vec<u64>, Vec<u32>);

/// What is made of a fan's counts, for each of its extras.
enum Output<'a, 'b> {
    Scores(&'a mut [Score]),
    /// They start at zero. The order of the cells depends on the fan alone.
    Tables(&'a mut [&'b mut [u32]]),
}

pub struct CpuScorer {
    /// With repeated rows collapsed, where that pays.
    table: Arc<Table>,
    multiplicities: Multiplicities,
    completions: Vec<Cells>,
    planes: Planes,
    terms: Terms,
    level: Level,
    shards: usize,
    spare: Mutex<Vec<Scratch>>,
    sets: u64,
}

impl CpuScorer {
    /// A set that is counted row by row is counted in `shards` parts, which are then added.
    pub fn new(table: Arc<Table>, shards: Option<usize>) -> Self {
        let terms = Terms::new(&table);
        let (table, multiplicities) = distinct::collapse(&table)
            .map_or((table, Multiplicities::default()), |(table, counts)| (table.into(), counts));
        Self {
            completions: Vec::new(),
            planes: Planes::new(&table),
            terms,
            multiplicities,
            level: Level::new(),
            shards: shards.unwrap_or(1),
            spare: Mutex::default(),
            sets: 0,
            table,
        }
    }

    #[cfg(test)]
    pub(super) fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    #[cfg(test)]
    pub(super) fn counted_rows(&self) -> usize {
        self.table.rows()
    }

    fn with_scratch(&self, work: impl FnOnce(&mut Scratch)) {
        let spare = || self.spare.lock().expect("no task panics");
        let mut scratch = spare().pop().unwrap_or_default();
        work(&mut scratch);
        spare().push(scratch);
    }

    fn score_task(&self, fans: &[Fan]) -> Vec<Score> {
        let mut scores = vec![0; set_count(fans)];
        let mut rest = scores.as_mut_slice();
        self.with_scratch(|scratch| {
            for fan in fans {
                let own = rest.split_off_mut(..fan.extras.len()).expect("one score for each set");
                self.count_fan(fan, scratch, &mut Output::Scores(own));
            }
        });
        scores
    }

    fn count_fan(&self, fan: &Fan, scratch: &mut Scratch, output: &mut Output) {
        let base_cells = self.table.cells(&fan.base);
        let by_planes = fan.extras.len() >= FEWEST_EXTRAS_FOR_PLANES
            && fan.rows.completion.is_none()
            && self.planes.can_split_by(&fan.base, base_cells);
        if by_planes {
            scratch.planes.use_rows(&self.table, fan.rows);
            let job = planes::Job { fan, base_cells, terms: &self.terms, multiplicities: &self.multiplicities };
            self.planes.count(self.level, job, &mut scratch.planes, output);
            if self.planes.covers_every_column() {
                return;
            }
        }
        for (place, extra) in fan.extras.clone().enumerate() {
            let cells = base_cells.saturating_mul(self.table.levels(extra) as u64);
            if cells <= MAX_CELLS && !(by_planes && self.planes.covers(extra)) {
                let (set, counts) = (self.set(fan, extra), &mut scratch.counts);
                match output {
                    Output::Scores(scores) => {
                        scores[place] = set.score(self.level, self.shards, self.terms.row(cells), counts)
                    }
                    Output::Tables(tables) => {
                        set.visit_cells(self.level, self.shards, counts, |cell, count| {
                            tables[place][cell as usize] = count
                        });
                    }
                }
            }
        }
    }

    fn set(&self, fan: &Fan, extra: Var) -> rows::Set<'_> {
        rows::Set::new(&self.table, fan.rows.cells(&self.table, &self.completions), &self.multiplicities, fan, extra)
    }
}

/// A family's count table over the rows that this rank counts, with the child's level changing fastest.
pub fn family_counts(table: &Table, values: &Cells, child: Var, parents: VarSet) -> Occupied {
    let fan = Fan { rows: Rows::of_family(table, child), base: parents, extras: child..child + 1 };
    rows::Set::new(table, values, &Multiplicities::default(), &fan, child).occupied()
}

impl Scorer for CpuScorer {
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>> {
        self.terms.prepare(&self.table, statistic, fans);
        let sets = set_count(fans);
        self.sets += sets as u64;
        let tasks = (sets * self.table.rows() / LEAST_TASK_WORK).clamp(1, 8 * rayon::current_num_threads());
        let parts: Vec<Vec<Score>> =
            fans.par_chunks(fans.len().div_ceil(tasks).max(1)).map(|fans| self.score_task(fans)).collect();
        Ok(parts.concat())
    }

    fn set_completions(&mut self, completions: &[Cells]) {
        self.completions = completions.into();
    }

    fn usage(&self) -> Usage {
        Usage { cpu_sets: self.sets, ..Usage::default() }
    }
}
