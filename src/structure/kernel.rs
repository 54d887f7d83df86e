//! What the populations share and only read. Burn-in replaces parts of it between epochs.

use super::affinity::Affinity;
use super::mix::Mix;
use super::moves::block::{LANES, Weights};
use super::tables::Tables;
use super::target::Target;
use crate::mcmc::Ladder;

pub struct Kernel {
    pub mix: Mix,
    pub affinity: Affinity,
    pub tables: Tables,
    pub ladder: Ladder,
    /// For each eight rungs.
    pub weights: Vec<Weights>,
}

impl Kernel {
    pub fn new(target: &Target, mix: Mix, affinity: Affinity, tables: Tables, ladder: Ladder) -> Self {
        let weights = ladder.heats().chunks(LANES).map(|heats| Weights::new(target, &tables, heats)).collect();
        Self { mix, affinity, tables, ladder, weights }
    }
}
