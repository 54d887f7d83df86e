//! From a table to its posterior, by the chosen method.

use super::kernel::Kernel;
use super::paper::PaperSampler;
use super::posterior::{Diagnostics, Posterior, edges};
use super::record::Record;
use super::sampler::NetworkSampler;
use super::tables::Pool;
use super::target::{Model, Target};
use super::{Work, caps, exact};
use crate::checkpoint::Checkpoint;
use crate::clock::Clock;
use crate::error::{Error, Result, refuse};
use crate::mcmc::{self, Course, Driver, GRACE, Sampler, Stop, StopRule};
use crate::score::Cache;
use crate::table::Table;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The tempered HSMHS population, with every move
    Mc3,
    /// HSMHS as published: uniform, arc and substructure moves in a population
    Hsmhs,
    /// One chain of uniform moves
    Mhs,
    /// A population of arc moves
    PopMcmc,
    /// Swaps in an order of the variables; biased towards graphs that fit many orders
    OrderMcmc,
    /// No sampling: dynamic programming, for up to about 25 variables
    Exact,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub model: Model,
    pub method: Method,
    pub seed: u64,
    pub rule: StopRule,
    /// Chains in each population.
    pub population: usize,
    /// Independent populations.
    pub replicates: usize,
    /// The share of HSMHS's moves that read the population.
    pub xi: f64,
    /// Pairs with less mutual information than this, in nats, start without an arc.
    pub epsilon: f64,
}

impl Method {
    pub fn usual_population(self) -> usize {
        match self {
            Self::Mc3 => 8,
            Self::Hsmhs | Self::PopMcmc => 30,
            Self::Mhs | Self::OrderMcmc | Self::Exact => 1,
        }
    }

    /// Refuses a table that the method cannot take.
    pub fn check(self, table: &Table) -> Result<()> {
        if self != Self::Mc3 && table.has_gaps() {
            refuse!(
                "only the default sampler imputes gaps. Leave --sampler out, or choose --missing level or --missing drop"
            );
        }
        if self == Self::Exact { exact::check_size(table.variables()) } else { Ok(()) }
    }
}

impl Settings {
    pub fn new(model: Model, method: Method, seed: u64, rule: StopRule) -> Self {
        let (population, replicates) = (method.usual_population(), mcmc::DEFAULT_REPLICATES);
        Self { model, method, seed, rule, population, replicates, xi: 0.2, epsilon: 0.001 }
    }

    /// The last of several populations starts without the threshold, in case that hides a mode.
    pub(super) fn threshold(&self, population: usize) -> Option<f32> {
        (population == 0 || population + 1 < self.replicates).then_some(self.epsilon as f32)
    }
}

/// A sampler of networks.
pub trait Networks<'a>: Sampler + Sized {
    fn start(target: &'a Target, work: Work<'a>, settings: &Settings) -> Result<Self>;

    fn restore(target: &'a Target, work: Work<'a>, settings: &Settings, saved: Self::Saved) -> Self;

    fn parts(&self) -> (Vec<&Record>, &Pool, &Kernel);
}

/// Returns why the run stopped, and the posterior unless it was cut before it had sampled.
pub fn sample(
    table: Arc<Table>,
    settings: &Settings,
    work: Work,
    checkpoint: &mut Checkpoint,
) -> Result<(Stop, Option<Posterior>)> {
    let (target, clock) = (Target::new(table, &settings.model), work.clock);
    let (lenient, mut cache) = (clock.with_grace(GRACE), Cache::new(Arc::clone(&target.table), target.statistic()));
    let mut work = Work { scorer: work.scorer, clock: &lenient, progress: work.progress };
    let outcome = match settings.method {
        Method::Exact => {
            exact::solve(&target, settings.seed, &mut cache, &mut work).map(|found| (Stop::Precision, Some(found)))
        }
        Method::Mc3 => run_chains::<NetworkSampler>(&target, settings, work.lend(), clock, checkpoint),
        _ => run_chains::<PaperSampler>(&target, settings, work.lend(), clock, checkpoint),
    };
    let (stop, mut posterior) = match outcome {
        Err(Error::Cut(cut)) => (Stop::Cut(cut), None),
        other => other?,
    };
    if let Some(posterior) = &mut posterior {
        posterior.binding_caps = match caps::binding(&target, &posterior.best.draw.dag.unpack(), &mut cache, &mut work)
        {
            Err(Error::Cut(_)) => None,
            other => Some(other?),
        };
    }
    Ok((stop, posterior))
}

fn run_chains<'a, S: Networks<'a>>(
    target: &'a Target,
    settings: &Settings,
    work: Work<'a>,
    clock: &Clock,
    checkpoint: &mut Checkpoint,
) -> Result<(Stop, Option<Posterior>)> {
    let progress = work.progress;
    let (course, mut sampler) = match checkpoint.state()? {
        Some((course, saved)) => (course, S::restore(target, work, settings, saved)),
        None => (Course::default(), S::start(target, work, settings)?),
    };
    let scored_at = clock.seconds();
    let chains = Driver { course, rule: settings.rule, clock, progress, checkpoint }.drive(&mut sampler)?;
    let Some(estimates) = &chains.estimates else { return Ok((chains.stop, None)) };
    let (times, (records, pool, kernel)) = ([scored_at, clock.seconds()], sampler.parts());
    let diagnostics = Diagnostics {
        chains: mcmc::Diagnostics::new(&chains, estimates),
        exhaustive_parents: pool.exhaustive_parents,
        table_sets: kernel.tables.total_sets(),
        heats: kernel.ladder.heats().to_vec(),
        ..Diagnostics::default()
    };
    let posterior = Posterior::new(target, edges(estimates), &records, diagnostics);
    Ok((chains.stop, Some(Posterior { converged: chains.converged, times, ..posterior })))
}
