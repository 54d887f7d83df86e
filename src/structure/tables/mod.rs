//! For each variable, the parent sets worth proposing in a block move.
//!
//! The tables only speed the chains up. Sets outside them are reached by the local moves.

mod exhaustive;
mod grow;
mod pool;
mod shortlist;

pub use pool::Pool;
pub use shortlist::Find;

use crate::dag::{Var, VarSet};
use crate::score::Score;
use hashbrown::HashMap;

/// A position in one variable's table.
pub type Slot = u32;

/// One variable's parent sets: first the core, which the chains have been seen to use, and then
/// the rest, each by falling score.
pub struct NodeTable {
    sets: Vec<VarSet>,
    scores: Vec<Score>,
    slots: HashMap<VarSet, Slot>,
    core_len: usize,
}

impl NodeTable {
    pub fn new(mut entries: Vec<(VarSet, Score)>, is_core: impl Fn(&VarSet) -> bool) -> Self {
        entries.sort_by_cached_key(|&(set, score)| (!is_core(&set), -score, set));
        let (sets, scores): (Vec<_>, _) = entries.into_iter().unzip();
        Self { slots: sets.iter().copied().zip(0..).collect(), core_len: sets.partition_point(is_core), sets, scores }
    }

    #[inline]
    pub fn core_len(&self) -> usize {
        self.core_len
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
