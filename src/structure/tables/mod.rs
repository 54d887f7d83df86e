//! For each variable, the parent sets worth proposing in a block move.
//!
//! The tables only speed the chains up. Sets outside them are reached by the local moves.

mod exhaustive;
mod grow;
mod pool;

pub use pool::Pool;

use super::target::Target;
use crate::dag::{Var, VarSet};
use crate::score::Score;
use hashbrown::HashMap;

/// A position in one variable's table.
pub type Slot = u32;

/// One variable's parent sets, heaviest first.
pub struct NodeTable {
    sets: Vec<VarSet>,
    scores: Vec<Score>,
    slots: HashMap<VarSet, Slot>,
}

impl NodeTable {
    pub fn new(target: &Target, mut entries: Vec<(VarSet, Score)>) -> Self {
        let weight = |(set, score): &(VarSet, Score)| target.log_weight(set.len(), *score);
        entries.sort_unstable_by(|a, b| weight(b).total_cmp(&weight(a)).then(a.0.cmp(&b.0)));
        let (sets, scores): (Vec<_>, _) = entries.into_iter().unzip();
        Self { slots: sets.iter().copied().zip(0..).collect(), sets, scores }
    }

    #[inline]
    pub fn sets(&self) -> &[VarSet] {
        &self.sets
    }

    #[inline]
    pub fn score(&self, slot: Slot) -> Score {
        self.scores[slot as usize]
    }

    #[inline]
    pub fn find(&self, set: &VarSet) -> Option<Slot> {
        self.slots.get(set).copied()
    }
}

pub struct Tables(pub(super) Vec<NodeTable>);

impl Tables {
    #[inline]
    pub fn of(&self, child: Var) -> &NodeTable {
        &self.0[usize::from(child)]
    }

    pub fn total_sets(&self) -> usize {
        self.0.iter().map(|table| table.sets.len()).sum()
    }
}
