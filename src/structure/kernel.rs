//! What the populations share and only read. Burn-in replaces parts of it between epochs.

use super::Work;
use super::affinity::Affinity;
use super::mix::Mix;
use super::moves::block::Weights;
use super::tables::Tables;
use super::target::Target;
use super::wide::LANES;
use crate::error::Result;
use crate::mcmc::Ladder;
use crate::score::{Cache, Key};
use rayon::prelude::*;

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

/// Lets every population advance at once. Whenever they wait for scores, all that they lack goes out in one batch.
pub fn until_scored<P: Send>(
    populations: &mut [P],
    cache: &mut Cache,
    work: &mut Work,
    advance: impl Fn(&mut P, &Cache) -> Vec<Key> + Sync,
) -> Result<()> {
    loop {
        let misses: Vec<Vec<Key>> = populations.par_iter_mut().map(|population| advance(population, cache)).collect();
        if misses.iter().all(Vec::is_empty) {
            return Ok(());
        }
        cache.fill(misses.concat(), work.scorer, work.clock)?;
    }
}
