//! What the populations share and only read. Burn-in replaces parts of it between epochs.

use super::affinity::Affinity;
use super::mix::Mix;
use super::moves::block::Weights;
use super::tables::Tables;
use super::target::Target;
use crate::mcmc::Ladder;
use rayon::prelude::*;

pub struct Kernel {
    pub mix: Mix,
    pub affinity: Affinity,
    pub tables: Tables,
    pub ladder: Ladder,
    /// For the cold rungs together, then for each heated one.
    weights: Vec<Weights>,
}

impl Kernel {
    pub fn new(target: &Target, mix: Mix, affinity: Affinity, tables: Tables, ladder: Ladder) -> Self {
        let weights = ladder.heats()[ladder.cold() - 1..].par_iter().map(|&heat| Weights::new(target, &tables, heat)).collect();
        Self { mix, affinity, tables, ladder, weights }
    }

    pub fn weights(&self, rung: usize) -> &Weights {
        &self.weights[(rung + 1).saturating_sub(self.ladder.cold())]
    }
}
