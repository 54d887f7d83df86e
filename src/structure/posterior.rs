//! What a run found, gathered from the populations' records.

use super::caps::Binding;
use super::consensus::consensus;
use super::events::Feature;
use super::moves::Move;
use super::record::{Best, Draw, Record};
use super::relations::Relations;
use super::target::Target;
use crate::dag::{Dag, Var};
use crate::mcmc::{self, Estimates, Rate, Stop, Thinned, spread};
use hashbrown::HashMap;
use itertools::Itertools;
use std::collections::BTreeMap;

/// The data tells a link's direction if this share of the link is compelled one way.
const CLEAR_DIRECTION: f64 = 0.75;

/// How many networks are kept with their parameters, and a bound on variables × networks between those.
const NETWORKS: [usize; 2] = [100, 1000];
const MOST_FAMILIES: usize = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Edge {
    pub from: Var,
    pub to: Var,
    pub probability: f64,
    /// The standard error of `probability`.
    pub error: f64,
    /// The probability of an arc either way.
    pub adjacency: f64,
    /// The probability of this arc in a class whose every graph has it.
    pub compelled: f64,
    /// The lowest and the highest of the populations' own estimates of `probability`.
    pub range: [f64; 2],
}

impl Edge {
    pub fn is_directed(&self) -> bool {
        self.compelled >= CLEAR_DIRECTION * self.adjacency
    }
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Diagnostics {
    #[serde(flatten)]
    pub chains: mcmc::Diagnostics,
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
    pub relations: Relations,
    pub consensus: Dag,
    pub best: Best,
    /// Evenly thinned, and in an order whose every beginning is a fair sample.
    pub networks: Vec<Draw>,
    pub traces: Vec<Thinned<f64>>,
    pub converged: bool,
    pub stop: Stop,
    /// The logarithm of the sum of all graphs' weights, which only the exact solver knows.
    pub log_evidence: Option<f64>,
    /// `None` if the run was cut before this could be checked.
    pub binding_caps: Option<Binding>,
    pub diagnostics: Diagnostics,
    /// When sampling began and ended, on the run's clock.
    pub times: [f64; 2],
}

impl Posterior {
    /// After burn-in or, if that never ended, from the run's second half. All are equally long.
    pub fn settled_traces(&self) -> Vec<Vec<f64>> {
        let mcmc::Diagnostics { sweeps, burn_in_sweeps, .. } = self.diagnostics.chains;
        let settled = |trace: &Thinned<f64>| {
            trace
                .items()
                .iter()
                .skip(burn_in_sweeps.unwrap_or(sweeps / 2).div_ceil(trace.stride()) as usize)
                .copied()
                .collect_vec()
        };
        let mut traces = self.traces.iter().map(settled).collect_vec();
        let length = traces.iter().map(Vec::len).min().unwrap_or(0);
        traces.iter_mut().for_each(|trace| trace.truncate(length));
        traces
    }

    /// `diagnostics` gains the rates that the records hold.
    pub(super) fn new(target: &Target, mut edges: Vec<Edge>, records: &[Record], diagnostics: Diagnostics) -> Self {
        // A cut in mid-sweep leaves some populations a few draws ahead.
        let length =
            records.iter().map(|record| record.graphs.get().items().len()).min().expect("there are populations");
        let sample = records.iter().map(|record| &record.graphs.get().items()[..length]).collect_vec();
        let places: HashMap<(Var, Var), usize> = edges.iter().map(|edge| (edge.from, edge.to)).zip(0..).collect();
        let arc = |from, to| places.get(&(from, to)).map_or(0.0, |&place| edges[place].probability);
        let relations = Relations::new(target, &sample, arc);
        for relation in &relations.compelled {
            places.get(&(relation.from, relation.to)).inspect(|&&place| edges[place].compelled = relation.probability);
        }
        edges.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let networks = networks(target, records);
        let bests = records.iter().filter_map(|record| record.best.as_ref());
        let moves = Move::ALL.map(|kind| (kind, records.iter().map(|record| record.moves[kind as usize]).sum()));
        Self {
            consensus: consensus(target.variables(), &edges, networks.iter().map(|draw| &draw.dag)),
            best: bests.max_by(|a, b| a.log_weight.total_cmp(&b.log_weight)).expect("a graph was drawn").clone(),
            traces: records.iter().map(|record| record.trace.clone()).collect(),
            diagnostics: Diagnostics {
                swaps: records.iter().map(|record| record.swaps).sum(),
                moves: moves.into(),
                ..diagnostics
            },
            edges,
            relations,
            networks,
            converged: false,
            stop: Stop::Precision,
            log_evidence: None,
            binding_caps: None,
            times: [0.0; 2],
        }
    }
}

pub fn edges(estimates: &Estimates) -> Vec<Edge> {
    let edge = |&mcmc::Estimate { event, mean: probability, error, range, .. }| {
        let Feature::Arc(from, to) = event.into() else { return None };
        let adjacency = estimates.mean(Feature::Adjacency(from, to).into());
        Some(Edge { from, to, probability, error, adjacency, compelled: 0.0, range })
    };
    estimates.iter().filter_map(edge).collect()
}

fn networks(target: &Target, records: &[Record]) -> Vec<Draw> {
    let most = (MOST_FAMILIES / target.variables()).clamp(NETWORKS[0], NETWORKS[1]);
    if target.table.has_gaps() {
        spread(records.iter().flat_map(|record| record.completed.get().items()).collect(), most).cloned().collect()
    } else {
        let graphs = spread(records.iter().flat_map(|record| record.graphs.get().items()).collect(), most);
        graphs.map(|dag| Draw { dag: dag.clone(), guesses: Default::default() }).collect()
    }
}
