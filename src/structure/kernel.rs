//! What the populations share and only read. Burn-in replaces parts of it between epochs.

use super::affinity::Affinity;
use super::mix::Mix;
use super::moves::block::{LANES, Weights};
use super::tables::Tables;
use super::target::Target;
use crate::mcmc::Ladder;
use crate::score::Cache;

/// The tables overrate the graphs that their completions were drawn under, so the lanes of a
/// refill move propose from flattened ones.
pub const REFILL_HEATS: [f64; LANES] = [0.7, 0.4, 1.0, 0.25, 0.55, 0.7, 0.4, 0.55];

pub struct Kernel {
    pub mix: Mix,
    pub affinity: Affinity,
    pub tables: Tables,
    pub ladder: Ladder,
    /// For each eight rungs.
    pub weights: Vec<Weights>,
    /// At [`REFILL_HEATS`], if there are refill moves.
    pub refill_weights: Option<Weights>,
}

/// All that a move reads besides the chains.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub target: &'a Target,
    pub kernel: &'a Kernel,
    pub cache: &'a Cache,
}

impl Kernel {
    pub fn new(target: &Target, mix: Mix, affinity: Affinity, tables: Tables, ladder: Ladder) -> Self {
        let weights = ladder.heats().chunks(LANES).map(|heats| Weights::new(target, &tables, heats)).collect();
        let refill_weights = (mix.refills > 0).then(|| Weights::new(target, &tables, &REFILL_HEATS));
        Self { mix, affinity, tables, ladder, weights, refill_weights }
    }
}
