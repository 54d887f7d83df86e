//! From a table to its posterior.

use super::mix::Mix;
use super::posterior::{Diagnostics, Posterior, edges};
use super::sampler::NetworkSampler;
use super::target::{Model, Target};
use super::{Work, caps};
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Result};
use crate::mcmc::{self, Course, Driver, GRACE, Ladder, Stop, StopRule};
use crate::table::Table;
use itertools::Itertools;
use std::sync::Arc;

const FEW_VARIABLES: usize = 40;

#[derive(Clone, Debug)]
pub struct Settings {
    pub model: Model,
    pub seed: u64,
    pub rule: StopRule,
    /// Chains in each population.
    pub population: usize,
    /// Independent populations.
    pub replicates: usize,
}

impl Settings {
    pub const DEFAULT_POPULATION: usize = 8;
    pub const DEFAULT_REPLICATES: usize = 4;

    pub fn new(model: Model, seed: u64, rule: StopRule) -> Self {
        Self { model, seed, rule, population: Self::DEFAULT_POPULATION, replicates: Self::DEFAULT_REPLICATES }
    }
}

/// Returns why the run stopped, and the posterior unless it was cut before it had sampled.
pub fn sample(
    table: Arc<Table>,
    settings: &Settings,
    work: Work,
    checkpoint: &mut Checkpoint,
) -> Result<(Stop, Option<Posterior>)> {
    let (target, clock, progress) = (Target::new(table, &settings.model), work.clock, work.progress);
    let lenient = clock.with_grace(GRACE);
    let work = Work { scorer: work.scorer, clock: &lenient, progress };
    // With few variables, two heated rungs in eight reach the hottest β.
    let heated = (if target.variables() <= FEW_VARIABLES { 2 } else { 3 } * settings.population).div_ceil(8);
    let (course, mut sampler) = match checkpoint.state()? {
        Some((course, saved)) => (course, NetworkSampler::restore(&target, work, saved)),
        None => {
            let (ladder, mix) = (Ladder::new(settings.population - heated, heated), Mix::for_table(&target.table));
            match NetworkSampler::new(&target, work, settings.seed, settings.replicates, ladder, mix) {
                Err(Error::Cut(cut)) => return Ok((Stop::Cut(cut), None)),
                other => (Course::default(), other?),
            }
        }
    };
    let scored_at = clock.seconds();
    let chains = Driver { course, rule: settings.rule, clock, progress, checkpoint }.drive(&mut sampler)?;
    let Some(estimates) = &chains.estimates else { return Ok((chains.stop, None)) };

    let times = [scored_at, clock.seconds()];
    let diagnostics = Diagnostics {
        chains: mcmc::Diagnostics::new(&chains, estimates),
        exhaustive_parents: sampler.pool.exhaustive_parents,
        table_sets: sampler.kernel.tables.total_sets(),
        heats: sampler.kernel.ladder.heats().to_vec(),
        ..Diagnostics::default()
    };
    let records = sampler.populations.iter().map(|population| &population.record).collect_vec();
    let posterior = Posterior::new(&target, edges(estimates), &records, diagnostics);
    let binding_caps =
        match caps::binding(&target, &posterior.best.draw.dag.unpack(), &mut sampler.cache, &mut sampler.work) {
            Err(Error::Cut(_)) => None,
            other => Some(other?),
        };
    Ok((chains.stop, Some(Posterior { converged: chains.converged, binding_caps, times, ..posterior })))
}
