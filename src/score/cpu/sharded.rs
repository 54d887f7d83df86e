//! BDeu on a table whose rows are spread over ranks. They add counts, never scores, since lnΓ is not additive.

use super::{CpuScorer, Occupied, Output};
use crate::dag::Var;
use crate::error::Result;
use crate::grid::Team;
use crate::score::terms::Terms;
use crate::score::{Fan, MAX_CELLS, Score, Scorer, Statistic, Usage, set_count};
use crate::table::{Cells, Table};
use itertools::Itertools;
use rayon::prelude::*;
use std::sync::Arc;

/// Tables are added in messages of about this many cells. A larger one goes as a list of its occupied cells.
const MESSAGE_CELLS: u64 = 1 << 20;

pub struct ShardedScorer {
    table: Arc<Table>,
    /// On the rows that this rank counts, if there are any.
    own: Option<CpuScorer>,
    terms: Terms,
    sets: u64,
}

/// Adds up each of `tables` over the members of `team`.
pub fn add_occupied(team: &Team, tables: Vec<Occupied>) -> Vec<Occupied> {
    if team.is_alone() {
        return tables;
    }
    let (count, all) = (tables.len(), team.collect(tables));
    let add = |table: usize| {
        let parts =
            all[table..].iter().step_by(count).map(|(cells, counts)| cells.iter().copied().zip(counts.iter().copied()));
        parts.kmerge().coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) }).unzip()
    };
    (0..count).into_par_iter().map(add).collect()
}

impl ShardedScorer {
    pub fn new(table: Arc<Table>, shards: Option<usize>) -> Self {
        let own = table.counted_part().map(|part| CpuScorer::new(part.into(), shards));
        Self { own, terms: Terms::new(&table), table, sets: 0 }
    }

    fn cells(&self, fan: &Fan) -> impl Iterator<Item = u64> + use<'_> {
        let base_cells = self.table.cells(&fan.base);
        fan.extras.clone().map(move |extra| base_cells.saturating_mul(self.table.levels(extra) as u64))
    }

    /// Cuts a fan into parts that each fit a message or are a single set, and gives their cells.
    fn parts(&self, fan: &Fan) -> impl Iterator<Item = (Fan, u64)> {
        let singly =
            fan.extras.clone().zip(self.cells(fan)).map(|(extra, cells): (Var, u64)| (extra..extra + 1, cells));
        let joined = singly.coalesce(|a, b| match a.1.saturating_add(b.1) {
            cells @ ..=MESSAGE_CELLS => Ok((a.0.start..b.0.end, cells)),
            _ => Err((a, b)),
        });
        joined.map(|(extras, cells)| (Fan { extras, ..fan.clone() }, cells))
    }

    fn score_dense(&self, parts: &[(Fan, u64)]) -> Vec<Score> {
        let mut counts = vec![0; parts.iter().map(|part| part.1 as usize).sum()];
        let sizes = |fan: &Fan| self.cells(fan).map(|cells| cells as usize);
        if let Some(own) = &self.own {
            let mut rest = counts.as_mut_slice();
            let mut tables = |fan: &Fan| sizes(fan).filter_map(|size| rest.split_off_mut(..size)).collect_vec();
            let tasks = parts.iter().map(|(fan, _)| (fan, tables(fan))).collect_vec();
            tasks.into_par_iter().for_each(|(fan, mut tables)| {
                own.with_scratch(|scratch| own.count_fan(fan, scratch, &mut Output::Tables(&mut tables)));
            });
        }
        let team = self.table.shards();
        team.add_counts(&mut counts);
        let mut rest = counts.as_slice();
        let tables =
            parts.iter().flat_map(|(fan, _)| sizes(fan)).filter_map(|size| rest.split_off(..size)).collect_vec();
        let scores: Vec<Score> = tables[team.share(tables.len())]
            .par_iter()
            .map(|counts| self.add_terms(counts.len() as u64, counts))
            .collect();
        team.join(&scores).into()
    }

    fn score_sparse(&self, fan: &Fan, cells: u64) -> Score {
        let own = self.own.as_ref().map(|own| own.set(fan, fan.extras.start).occupied()).unwrap_or_default();
        self.add_terms(cells, &add_occupied(self.table.shards(), vec![own])[0].1)
    }

    fn add_terms(&self, cells: u64, counts: &[u32]) -> Score {
        let row = self.terms.row(cells);
        counts.iter().map(|&count| row.get(count)).sum()
    }
}

impl Scorer for ShardedScorer {
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>> {
        self.terms.prepare(&self.table, statistic, fans);
        self.sets += set_count(fans) as u64;
        let (mut parts, mut scores) = (fans.iter().flat_map(|fan| self.parts(fan)).peekable(), Vec::new());
        while let Some(first) = parts.next() {
            match first.1 {
                mut cells @ ..=MESSAGE_CELLS => {
                    let fits = |part: &(Fan, u64)| {
                        cells = cells.saturating_add(part.1);
                        cells <= MESSAGE_CELLS
                    };
                    scores.extend(
                        self.score_dense(&[first].into_iter().chain(parts.peeking_take_while(fits)).collect_vec()),
                    );
                }
                cells @ ..=MAX_CELLS => scores.push(self.score_sparse(&first.0, cells)),
                _ => scores.push(0),
            }
        }
        Ok(scores)
    }

    fn set_completions(&mut self, completions: &[Cells]) {
        // The rows with gaps are the first rank's to count.
        let Some(own) = &mut self.own else { return };
        let unchanged = || vec![own.table.values().clone(); completions.len()];
        own.completions = if self.table.shards().is_first() { completions.into() } else { unchanged() };
    }

    fn usage(&self) -> Usage {
        Usage { cpu_sets: self.sets, ..Usage::default() }
    }
}
