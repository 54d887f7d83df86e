//! Keeps the best of a stream of scored families, so that the tables' size follows the job alone.

use crate::dag::{Var, VarSet};
use crate::score::Score;
use itertools::Itertools;
use rayon::prelude::*;

/// Sets of one size, over all the variables.
const MOST_IN_ALL: usize = 500_000;

/// A scored family.
#[derive(Clone, Copy)]
pub struct Find {
    pub child: Var,
    pub parents: VarSet,
    pub score: Score,
    /// Its log weight less that of its best known subset: no graph favours it by more than this.
    pub lead: f64,
}

pub struct Shortlist {
    nodes: Vec<Vec<Find>>,
    /// For each child.
    keep: usize,
}

impl Shortlist {
    pub fn new(variables: usize) -> Self {
        Self { nodes: vec![Vec::new(); variables], keep: (MOST_IN_ALL / variables).clamp(32, 300) }
    }

    pub fn extend(&mut self, finds: Vec<Find>) {
        finds.into_iter().for_each(|find| self.nodes[usize::from(find.child)].push(find));
        let keep = self.keep;
        self.nodes.par_iter_mut().filter(|list| list.len() >= 3 * keep).for_each(|list| trim(list, keep));
    }

    /// Each child's finds, best first.
    pub fn finish(mut self) -> Vec<Vec<Find>> {
        self.nodes.par_iter_mut().for_each(|list| trim(list, self.keep));
        self.nodes
    }
}

/// The highest scores often belong to sets of descendants, which no likely graph can use, so the
/// highest leads take turns with them.
fn trim(list: &mut Vec<Find>, keep: usize) {
    list.sort_unstable_by(|a, b| a.parents.cmp(&b.parents).then(a.lead.total_cmp(&b.lead)));
    list.dedup_by_key(|find| find.parents);
    let by_score = (0..list.len()).sorted_by_key(|&index| -list[index].score);
    let by_lead = (0..list.len()).sorted_by(|&a, &b| list[b].lead.total_cmp(&list[a].lead));
    let mut taken = vec![false; list.len()];
    let best = by_score.interleave(by_lead).filter(|&index| !std::mem::replace(&mut taken[index], true));
    *list = best.take(keep).map(|index| list[index]).collect();
}
