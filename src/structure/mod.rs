//! The posterior over Bayesian networks: its target, its moves and the populations that sample it.

mod adapt;
mod affinity;
mod caps;
mod chain;
mod events;
mod kernel;
mod mix;
mod moves;
mod population;
mod posterior;
mod sampler;
mod start;
mod tables;
mod target;
#[cfg(test)]
mod tests;

pub use posterior::{Diagnostics, Edge, Posterior, Settings, sample};
pub use target::{MOST_PARENTS, Model, Prior};

use crate::clock::Clock;
use crate::error::Result;
use crate::mcmc::Progress;
use crate::score::{Fan, Score, Scorer, Statistic};

/// What every long phase needs.
pub struct Work<'a> {
    pub scorer: &'a mut dyn Scorer,
    pub clock: &'a Clock,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Work<'_> {
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>> {
        self.clock.check()?;
        self.scorer.score(statistic, fans)
    }
}
