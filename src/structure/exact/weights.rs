//! A(j, P) for every variable j and every set P of the others: the total weight of j's parent sets within P.

use crate::dag::{Var, VarSet, bits};
use crate::error::Result;
use crate::mcmc::Progress;
use crate::score::{Fan, Rows, Score, of_empty_set, sets_per_batch};
use crate::structure::Work;
use crate::structure::roots::index_without;
use crate::structure::target::Target;
use crate::structure::wide::Wide;
use itertools::Itertools;
use rayon::prelude::*;

/// Logarithms, by variable and then by [`index_without`].
pub struct Weights(Vec<Vec<f64>>);

pub fn set_of(mask: usize) -> VarSet {
    bits(mask).map(|var| var as Var).collect()
}

/// T(S) by bit mask. Sets that no allowed family needs hold 0.
fn set_scores(target: &Target, rows: Rows, work: &mut Work) -> Result<Vec<Score>> {
    let (table, variables) = (&target.table, target.variables());
    let mut scores = vec![0; 1 << variables];
    scores[0] = of_empty_set(table, target.statistic(), rows);
    let fan = |mask: usize| {
        let base = (mask.count_ones() as usize <= target.max_parents).then(|| set_of(mask))?;
        let extras = 0..mask.trailing_zeros().min(variables as u32) as Var;
        target.allows_size(base.len(), table.cells(&base)).then_some((mask, Fan { rows, base, extras }))
    };
    let chunks = (0..1 << variables).step_by(2).filter_map(fan).chunks((sets_per_batch(table) / variables).max(1));
    let (batches, progress) = (chunks.into_iter().map(Iterator::unzip), work.progress);
    work.score_in_turn(target.statistic(), batches, |masks: &Vec<usize>, _, by_fan| {
        progress(Progress::Scoring { parents: target.max_parents, done: masks[0] as f64 / scores.len() as f64 });
        for (mask, of_fan) in masks.iter().zip(by_fan) {
            of_fan.iter().enumerate().for_each(|(extra, &score)| scores[mask | 1 << extra] = score);
        }
    })?;
    Ok(scores)
}

fn of_child(target: &Target, child: Var, scores: &[Score]) -> Vec<f64> {
    let (bit, others) = (1usize << child, target.variables() - 1);
    let weight = |index: usize| {
        let mask = (index & (bit - 1)) | (index & !(bit - 1)) << 1;
        let parents = (mask.count_ones() as usize <= target.max_parents).then(|| set_of(mask));
        let allowed = parents.filter(|parents| target.allows(child, parents));
        allowed.map_or(Wide::TINY, |parents| {
            Wide::from_ln(target.log_weight(child, &parents, scores[mask | bit] - scores[mask]))
        })
    };
    let mut sums: Vec<Wide> = (0..1 << others).into_par_iter().map(weight).collect();
    for other in 0..others {
        sums.par_chunks_exact_mut(2 << other).with_min_len(1 + ((1 << 12) >> other)).for_each(|pair| {
            let (without, with) = pair.split_at_mut(1 << other);
            with.iter_mut().zip(without).for_each(|(with, without)| *with = with.plus(*without));
        });
    }
    sums.par_iter().map(|sum| sum.ln()).collect()
}

impl Weights {
    pub fn new(target: &Target, work: &mut Work) -> Result<Self> {
        let mut weights = vec![Vec::new(); target.variables()];
        let rows = |child: &Var| Rows::of_family(&target.table, *child);
        for (rows, children) in &target.table.vars().sorted_by_key(rows).chunk_by(rows) {
            let scores = set_scores(target, rows, work)?;
            for child in children {
                work.clock.check()?;
                weights[usize::from(child)] = of_child(target, child, &scores);
            }
        }
        Ok(Self(weights))
    }

    pub fn variables(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn ln(&self, node: usize, within: usize) -> f64 {
        self.0[node][index_without(within, node)]
    }

    #[inline]
    pub fn get(&self, node: usize, within: usize) -> Wide {
        Wide::from_ln(self.ln(node, within))
    }
}
