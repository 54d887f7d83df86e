//! From a table to its posterior, by the chosen method.

use super::kernel::Kernel;
use super::paper::PaperSampler;
use super::posterior::{Diagnostics, Posterior, edges};
use super::record::Record;
use super::sampler::NetworkSampler;
use super::tables::Pool;
use super::target::{Model, Target};
use super::{Work, caps, exact};

use crate::error::{Error, Result, refuse};
use crate::mcmc::{self, Chains, Driver, GRACE, Sampler};
use crate::score::Scorer;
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
    pub fn new(model: Model, method: Method, seed: u64) -> Self {
        let (population, replicates) = (method.usual_population(), mcmc::DEFAULT_REPLICATES);
        Self { model, method, seed, population, replicates, xi: 0.2, epsilon: 0.001 }
    }

    /// The last of several populations starts without the threshold, in case that hides a mode.
    pub(super) fn threshold(&self, population: usize) -> Option<f32> {
        (population == 0 || population + 1 < self.replicates).then_some(self.epsilon as f32)
    }
}

/// A sampler of networks.
pub trait Networks<'a>: Sampler + Sized {
    fn start(target: &'a Target, work: Work<'a>, settings: &Settings) -> Result<Self>;
    /// `None` for a state that no such run can be in.
    fn restore(target: &'a Target, work: Work<'a>, settings: &Settings, saved: Self::Saved) -> Option<Self>;
    /// With the records of this rank's populations.
    fn into_parts(self) -> (Vec<Record>, Pool, Kernel);
}

pub fn sample(table: Arc<Table>, settings: &Settings, scorer: &mut dyn Scorer, driver: Driver) -> Result<Posterior> {
    let (target, lenient) = (Target::new(table, &settings.model), driver.clock.with_grace(GRACE));
    let mut work = Work { scorer, clock: &lenient, progress: driver.progress };
    let posterior = match settings.method {
        Method::Exact => exact::solve(&target, settings.seed, &mut work),
        Method::Mc3 => run_chains::<NetworkSampler>(&target, settings, work.lend(), driver),
        _ => run_chains::<PaperSampler>(&target, settings, work.lend(), driver),
    }?;
    let binding_caps = match caps::binding(&target, &posterior.best.draw.dag.unpack(), &mut work) {
        Err(Error::Cut(_)) => None,
        other => Some(other?),
    };
    Ok(Posterior { binding_caps, ..posterior })
}

fn run_chains<'a, S: Networks<'a>>(
    target: &'a Target,
    settings: &Settings,
    work: Work<'a>,
    driver: Driver,
) -> Result<Posterior> {
    let team = &driver.clock.grid().chains;
    let (sampler, Chains { estimates, converged, stop, diagnostics, times }) = driver.drive(|saved| match saved {
        Some(saved) => Ok(S::restore(target, work, settings, saved)),
        None => S::start(target, work, settings).map(Some),
    })?;
    let (records, pool, kernel) = sampler.into_parts();
    let records = team.collect(records);
    if !records.iter().all(|record| record.has_draws(&target.table)) {
        return Err(stop.too_soon());
    }
    let diagnostics = Diagnostics {
        chains: diagnostics,
        exhaustive_parents: pool.exhaustive_parents,
        table_sets: kernel.tables.total_sets(),
        heats: kernel.ladder.heats().to_vec(),
        ..Diagnostics::default()
    };
    Ok(Posterior { converged, stop, times, ..Posterior::new(target, edges(&estimates), &records, diagnostics) })
}
