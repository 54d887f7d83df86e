//! Finds the variables whose parents are held back by a cap.

use super::Work;
use super::target::Target;
use crate::dag::{Dag, Var, VarSet};
use crate::error::Result;
use crate::score::{Fan, MAX_CELLS, Rows};

/// Variables that would gain by one more parent in the best graph, were it not for a cap.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub max_parents: Vec<Var>,
    pub max_cells: Vec<Var>,
}

pub fn binding(target: &Target, best: &Dag, work: &mut Work) -> Result<Binding> {
    let mut binding = Binding::default();
    let (table, mut cache) = (&target.table, target.cache());
    for (child, parents) in best.families() {
        let family = parents.with(child);
        let scorable = |extra: Var| !family.contains(extra) && table.cells(&family.with(extra)) <= MAX_CELLS;
        let barred: Vec<Var> = table
            .vars()
            .filter(|&extra| {
                scorable(extra)
                    && !target.is_within_caps(child, &parents.with(extra))
                    && target.obeys_knowledge(child, &parents.with(extra))
            })
            .collect();
        if barred.is_empty() {
            continue;
        }
        let weight =
            target.log_weight(child, parents, cache.families(&[(child, *parents, None)], work.scorer, work.clock)?[0]);
        let scores = work.score(
            target.statistic(),
            &[family, *parents].map(|base| Fan { rows: Rows::of_family(table, child), base, extras: table.vars() }),
        )?;
        let (with_child, without_child) = scores.split_at(table.variables());
        let gains = |extra: usize| {
            target.log_weight(child, &parents.with(extra as Var), with_child[extra] - without_child[extra]) > weight
        };
        if barred.into_iter().any(|extra| gains(extra.into()) && !best.reaches(child, &VarSet::EMPTY.with(extra))) {
            let list =
                if parents.len() == target.max_parents { &mut binding.max_parents } else { &mut binding.max_cells };
            list.push(child);
        }
    }
    Ok(binding)
}
