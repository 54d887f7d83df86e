//! From a problem to what was found, by the chosen method.

use super::birth_death::{BirthDeath, Process};
use super::chains::{Chains, Counter, Kernel};
use super::exact::{self, LISTED_MODELS};
use super::gprior::GPrior;
use super::problem::{ModelPrior, Problem};
use super::record::{Draw, Sums};
use super::ssvs::{Search, Ssvs};

use crate::clock::Clock;
use crate::error::Result;
use crate::mcmc::{Diagnostics, Driver, Progress, Rate, Stop, Thinned};
use itertools::Itertools;

#[derive(Clone, Copy, Debug)]
pub enum Method {
    Gibbs(ModelPrior),
    Exact(ModelPrior),
    BirthDeath(BirthDeath),
    Ssvs(Ssvs),
}

/// A method that has been found able to take its problem.
pub struct Prepared<'a> {
    problem: &'a Problem<'a>,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Gibbs(GPrior<'a>),
    Exact(GPrior<'a>),
    BirthDeath(Process<'a>),
    Ssvs(Search<'a>),
}

#[derive(Clone, Copy, Default)]
pub struct Inclusion {
    pub probability: f64,
    /// A standard error.
    pub error: f64,
    /// The lowest and the highest of the chains' own estimates.
    pub range: [f64; 2],
}

pub struct Selection {
    pub inclusion: Vec<Inclusion>,
    /// With a total weight of 1.
    pub sums: Sums,
    pub draws: Vec<Draw>,
    /// The most probable, each with its predictors in ascending order.
    pub models: Vec<(f64, Vec<u32>)>,
    pub stop: Stop,
    pub converged: bool,
    /// Against the model without predictors, with the prior unnormalised. Only enumeration knows it.
    pub log_evidence: Option<f64>,
    pub diagnostics: Diagnostics,
    pub rates: Vec<(&'static str, Rate)>,
    pub traces: Vec<Thinned<f64>>,
    /// When sampling began and ended, on the run's clock.
    pub times: [f64; 2],
}

impl Selection {
    /// The predictors that are more likely in than not.
    pub fn median_model(&self) -> impl Iterator<Item = usize> {
        self.inclusion.iter().positions(|inclusion| inclusion.probability > 0.5)
    }
}

impl<'a> Prepared<'a> {
    pub fn new(problem: &'a Problem, method: Method) -> Result<Self> {
        let kind = match method {
            Method::Gibbs(prior) => Kind::Gibbs(GPrior::new(problem, prior)?),
            Method::Exact(prior) => {
                exact::check_size(problem.free.len()).and(GPrior::new(problem, prior)).map(Kind::Exact)?
            }
            Method::BirthDeath(own) => Kind::BirthDeath(Process::new(problem, own)?),
            Method::Ssvs(own) => Kind::Ssvs(Search::new(problem, own)?),
        };
        Ok(Self { problem, kind })
    }

    pub fn select(&self, seed: u64, replicates: usize, driver: Driver) -> Result<Selection> {
        let mut found = match &self.kind {
            Kind::Gibbs(kernel) => sample(kernel, self.problem, seed, replicates, driver),
            Kind::BirthDeath(kernel) => sample(kernel, self.problem, seed, replicates, driver),
            Kind::Ssvs(kernel) => sample(kernel, self.problem, seed, replicates, driver),
            Kind::Exact(target) => enumerate(target, seed, driver.clock, driver.progress),
        }?;
        self.problem
            .forced()
            .for_each(|forced| found.inclusion[forced] = Inclusion { probability: 1.0, error: 0.0, range: [1.0; 2] });
        Ok(found)
    }
}

/// The models that one chain holds after `burn_in` sweeps and up to `sweeps`, with no stop rule.
#[cfg(feature = "internals")]
pub fn one_chain(problem: &Problem, method: Method, seed: u64, burn_in: u64, sweeps: u64) -> Result<Vec<Vec<u32>>> {
    fn models<K: Kernel>(kernel: &K, problem: &Problem, seed: u64, lengths: [u64; 2]) -> Result<Vec<Vec<u32>>> {
        let mut chains = Chains::start(kernel, problem, seed, 1);
        for mut left in lengths {
            chains.end_epoch();
            while left > 0 {
                left -= crate::mcmc::Sampler::sweep(&mut chains, left)?;
            }
        }
        Ok(chains.chains[0].1.record.get().draws.items().iter().map(|draw| draw.predictors.clone()).collect())
    }
    let lengths = [burn_in, sweeps - burn_in];
    match method {
        Method::Gibbs(prior) | Method::Exact(prior) => models(&GPrior::new(problem, prior)?, problem, seed, lengths),
        Method::BirthDeath(own) => models(&Process::new(problem, own)?, problem, seed, lengths),
        Method::Ssvs(own) => models(&Search::new(problem, own)?, problem, seed, lengths),
    }
}

fn normalised<'a>(parts: impl Iterator<Item = &'a Sums> + Clone, columns: usize) -> Sums {
    let (mut sums, weight) = (Sums::new(columns), parts.clone().map(|part| part.weight).sum::<f64>());
    parts.for_each(|part| sums.add_scaled(1.0 / weight, part));
    sums
}

fn sample<K: Kernel>(kernel: &K, problem: &Problem, seed: u64, replicates: usize, driver: Driver) -> Result<Selection> {
    let (sampler, chains) = driver.drive(|saved: Option<Vec<_>>| {
        let Some(saved) = saved else {
            return Ok(Some(Chains::start(kernel, problem, seed, replicates)));
        };
        let is_chain = |(state, counter, _): &(_, Counter, _)| kernel.is_sound(state) && counter.is_sound(problem);
        Ok((saved.len() == replicates && saved.iter().all(is_chain)).then(|| Chains::restore(kernel, saved)))
    })?;
    let counters = || sampler.chains.iter().map(|(_, counter, _)| counter);
    let inclusion = |predictor: usize| {
        let estimate = chains.estimates.get(predictor as u64);
        estimate.map_or(Inclusion::default(), |found| Inclusion {
            probability: found.mean,
            error: found.error,
            range: found.range,
        })
    };
    let draws = counters().flat_map(|counter| counter.record.get().draws.items()).cloned().collect_vec();
    if draws.is_empty() {
        return Err(chains.stop.too_soon());
    }
    let counts = draws.iter().map(|draw| &draw.predictors).counts();
    let commonest = counts.into_iter().k_smallest_by(LISTED_MODELS, |a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    let rate =
        |(place, name): (usize, &'static str)| (name, counters().map(|counter| counter.rates[place]).sum::<Rate>());
    Ok(Selection {
        inclusion: (0..problem.groups.len()).map(inclusion).collect(),
        sums: normalised(counters().map(|counter| &counter.record.get().sums), problem.columns()),
        models: commonest.map(|(model, count)| (count as f64 / draws.len() as f64, model.clone())).collect(),
        stop: chains.stop,
        converged: chains.converged,
        log_evidence: None,
        diagnostics: chains.diagnostics,
        rates: K::MOVES.into_iter().enumerate().map(rate).filter(|rate| rate.1.tried > 0).collect(),
        traces: counters().map(|counter| counter.trace.clone()).collect(),
        draws,
        times: chains.times,
    })
}

fn enumerate(target: &GPrior, seed: u64, clock: &Clock, progress: &(dyn Fn(Progress) + Sync)) -> Result<Selection> {
    let began_at = clock.seconds();
    let (all, draws) = target.enumerate(seed, clock, &|done| progress(Progress::Summing { done }))?;
    let (problem, total) = (target.problem, all.sums.weight);
    let with_forced =
        |chosen: Vec<usize>| problem.forced().chain(chosen).map(|predictor| predictor as u32).sorted().collect();
    Ok(Selection {
        inclusion: all
            .inclusion
            .iter()
            .map(|weight| Inclusion { probability: weight / total, ..Inclusion::default() })
            .collect(),
        sums: normalised([&all.sums].into_iter(), problem.columns()),
        models: all.models.into_iter().map(|(weight, chosen)| (weight / total, with_forced(chosen))).collect(),
        stop: Stop::Precision,
        converged: true,
        log_evidence: Some(all.log_unit + total.ln()),
        diagnostics: Diagnostics { draws: draws.len() as u64, ..Diagnostics::default() },
        rates: Vec::new(),
        traces: Vec::new(),
        times: [began_at, clock.seconds()],
        draws,
    })
}
