//! From a table to edge probabilities.

use super::events::Feature;
use super::mix::Mix;
use super::moves::Move;
use super::sampler::NetworkSampler;
use super::target::{Model, Target};
use super::{Work, caps};
use crate::dag::Var;
use crate::error::{Error, Result};
use crate::mcmc::{Chains, Estimates, Ladder, Rate, Stop, StopRule, drive};
use crate::score::nats;
use crate::table::Table;
use std::collections::BTreeMap;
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub from: Var,
    pub to: Var,
    pub probability: f64,
    /// The standard error of `probability`.
    pub error: f64,
    /// The probability of an arc either way.
    pub adjacency: f64,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Diagnostics {
    /// Every probability is this close to the truth, if the populations have found every mode.
    pub precision_reached: f64,
    pub largest_error: f64,
    /// The widest gap between two populations' estimates of one probability.
    pub largest_disagreement: f64,
    pub least_effective_size: f64,
    pub sweeps: u64,
    pub burn_in_sweeps: Option<u64>,
    pub draws: u64,
    /// Every parent set up to this size was scored.
    pub exhaustive_parents: usize,
    pub table_sets: usize,
    pub heats: Vec<f64>,
    pub swaps: Rate,
    pub moves: BTreeMap<Move, Rate>,
}

pub struct Posterior {
    /// Strongest first. Arcs that were never drawn are left out.
    pub edges: Vec<Edge>,
    pub converged: bool,
    /// The log marginal likelihood of the most probable graph met, without the prior.
    pub best_log_score: f64,
    /// `None` if the run was cut before this could be checked.
    pub binding_caps: Option<caps::Binding>,
    pub diagnostics: Diagnostics,
    /// On the run's clock.
    pub scored_at: f64,
}

/// Returns why the run stopped, and the posterior unless it was cut before it had sampled.
pub fn sample(table: Arc<Table>, settings: &Settings, work: Work) -> Result<(Stop, Option<Posterior>)> {
    let (target, clock, progress) = (Target::new(table, &settings.model), work.clock, work.progress);
    // With few variables, two heated rungs in eight reach the hottest β.
    let heated = (if target.variables() <= FEW_VARIABLES { 2 } else { 3 } * settings.population).div_ceil(8);
    let ladder = Ladder::new(settings.population - heated, heated);
    let work = Work { scorer: work.scorer, clock, progress };
    let mut sampler = match NetworkSampler::new(
        &target,
        work,
        settings.seed,
        settings.replicates,
        ladder,
        Mix::for_table(&target.table),
    ) {
        Err(Error::Cut(cut)) => return Ok((Stop::Cut(cut), None)),
        other => other?,
    };
    let scored_at = clock.seconds();
    let chains = drive(&mut sampler, settings.rule, clock, progress)?;
    let Some(estimates) = &chains.estimates else { return Ok((chains.stop, None)) };

    let best = sampler
        .populations
        .iter()
        .map(|population| &population.best)
        .max_by(|a, b| a.log_weight.total_cmp(&b.log_weight))
        .expect("there are populations");
    let binding_caps = match caps::binding(&target, &best.dag, &mut sampler.cache, &mut sampler.work) {
        Err(Error::Cut(_)) => None,
        other => Some(other?),
    };
    let posterior = Posterior {
        edges: edges(estimates),
        converged: chains.converged,
        best_log_score: nats(best.log_likelihood),
        binding_caps,
        diagnostics: diagnose(&sampler, &chains, estimates),
        scored_at,
    };
    Ok((chains.stop, Some(posterior)))
}

fn edges(estimates: &Estimates) -> Vec<Edge> {
    let mut edges = Vec::new();
    for estimate in estimates.iter() {
        if let Feature::Arc(from, to) = estimate.event.into() {
            let adjacency = estimates.probability(Feature::Adjacency(from, to).into());
            edges.push(Edge { from, to, probability: estimate.probability, error: estimate.error, adjacency });
        }
    }
    edges.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    edges
}

fn diagnose(sampler: &NetworkSampler, chains: &Chains, estimates: &Estimates) -> Diagnostics {
    let populations = || sampler.populations.iter();
    Diagnostics {
        precision_reached: StopRule::reached(estimates),
        largest_error: estimates.largest_error(),
        largest_disagreement: estimates.largest_spread(),
        least_effective_size: estimates.least_effective_size(),
        sweeps: chains.sweeps,
        burn_in_sweeps: chains.burn_in_sweeps,
        draws: estimates.draws,
        exhaustive_parents: sampler.pool.exhaustive_parents,
        table_sets: sampler.kernel.tables.total_sets(),
        heats: sampler.kernel.ladder.heats().to_vec(),
        swaps: populations().map(|population| population.swaps).sum(),
        moves: Move::ALL
            .map(|kind| (kind, populations().map(|population| population.queue.rates[kind as usize]).sum()))
            .into(),
    }
}
