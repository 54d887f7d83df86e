mod batching;
mod enumerate;
mod harness;
mod models;
mod moves;

use super::mix::Mix;
use super::sampler::NetworkSampler;
use super::target::Target;
use super::{Model, Prior, Work};
use crate::clock::Clock;
use crate::mcmc::Ladder;
use crate::score::Scorer;

const MODEL: Model = Model { ess: 1.0, prior: Prior::Fair, max_parents: 8, max_cells: None, knowledge: None };

fn with_sampler<T: Send>(
    target: &Target,
    scorer: &mut dyn Scorer,
    ladder: Ladder,
    mix: Mix,
    test: impl FnOnce(&mut NetworkSampler) -> T + Send,
) -> T {
    // Only so that a sampler which never converges fails instead of hanging.
    let clock = &Clock::start(Some(std::time::Duration::from_secs(600)));
    let work = Work { scorer, clock, progress: &|_| {} };
    // Sweeps of five variables are over before a second thread has woken.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_thread.install(|| test(&mut NetworkSampler::new(target, work, 1, 4, ladder, mix).unwrap()))
}
