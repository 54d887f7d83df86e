mod batching;
mod enumerate;
mod moves;

use super::mix::Mix;
use super::sampler::NetworkSampler;
use super::target::Target;
use super::{Model, Prior, Work};
use crate::clock::Clock;
use crate::mcmc::Ladder;
use crate::score::Scorer;

const MODEL: Model = Model { ess: 1.0, prior: Prior::Fair, max_parents: 8, max_cells: None };

fn with_sampler<T>(target: &Target, scorer: &mut dyn Scorer, ladder: Ladder, mix: Mix, test: impl FnOnce(&mut NetworkSampler) -> T) -> T {
    let work = Work { scorer, clock: &Clock::start(None), progress: &|_| {} };
    test(&mut NetworkSampler::new(target, work, 1, 4, ladder, mix).unwrap())
}
