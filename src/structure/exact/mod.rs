//! The exact posterior, by dynamic programming over the subsets of the variables.

mod draw;
mod sums;
mod weights;

use super::Work;
use super::posterior::{Diagnostics, Edge, Posterior};
use super::record::Record;
use super::target::Target;
use crate::dag::{Dag, Var};
use crate::error::{Result, refuse};
use crate::score::machine_memory;
use itertools::Itertools;
use sums::Sums;
use weights::Weights;

/// Sets are 32-bit masks.
const MOST_VARIABLES: usize = 30;

/// Paths, blankets and queries come from this many graphs, kept in as many parts as chains would be.
const GRAPHS: u64 = 8000;
const PARTS: usize = 4;

/// Smaller probabilities may be rounding error.
const LEAST_PROBABILITY: f64 = 1e-9;

/// For each subset: half of each variable's A, R, and the tables of a layer's chances.
fn bytes(variables: usize) -> f64 {
    2f64.powi(variables as i32) * (4 * variables + 16 + 32) as f64
}

pub fn check_size(variables: usize) -> Result<()> {
    let room = machine_memory() as f64 * 0.8;
    let most = (2..=MOST_VARIABLES).take_while(|&size| bytes(size) <= room).last().unwrap_or(2);
    if variables > most {
        refuse!(
            "--sampler exact doubles its memory with each variable. This machine has room for {most}, which take {:.1} GB, and the table has {variables}. Leave some out with --ignore, or use the default sampler",
            bytes(most) / 1e9
        );
    }
    Ok(())
}

pub fn solve(target: &Target, seed: u64, work: &mut Work) -> Result<Posterior> {
    let weights = Weights::new(target, work)?;
    let scored_at = work.clock.seconds();
    let sums = Sums::new(weights, work.clock, work.progress)?;
    let arcs = sums.arcs(work.clock)?;
    let edge = |((from, to), &probability): ((usize, usize), &f64)| {
        let (probability, adjacency) = (probability.min(1.0), (probability + arcs[[to, from]].max(0.0)).min(1.0));
        let edge = Edge { from: from as Var, to: to as Var, probability, adjacency, ..Edge::default() };
        (from != to && probability >= LEAST_PROBABILITY).then_some(edge)
    };
    let edges = arcs.indexed_iter().filter_map(edge).collect();
    let records = record(target, &draw::graphs(target, &sums, GRAPHS, seed, work.clock)?, work)?;
    let mut diagnostics = Diagnostics { exhaustive_parents: target.max_parents, ..Diagnostics::default() };
    diagnostics.chains.precision_reached = arcs.diag().iter().map(|sum| (sum - 1.0).abs()).fold(0.0, f64::max);
    diagnostics.chains.draws = GRAPHS;
    Ok(Posterior {
        converged: true,
        log_evidence: Some(sums.rest[0].ln()),
        traces: Vec::new(),
        times: [scored_at, work.clock.seconds()],
        ..Posterior::new(target, edges, &records, diagnostics)
    })
}

fn record(target: &Target, graphs: &[Dag], work: &mut Work) -> Result<Vec<Record>> {
    let mut records = vec![Record::of_independent_draws(&target.table, PARTS); PARTS];
    let families = graphs.iter().flat_map(Dag::families).map(|(child, parents)| (child, *parents, None)).collect_vec();
    let scores = target.cache().families(&families, work.scorer, work.clock)?;
    for (index, (dag, scores)) in graphs.iter().zip(scores.chunks(target.variables())).enumerate() {
        records[index % PARTS].count(&target.table, dag, None);
        records[index % PARTS].note_if_best(target, dag, None, scores.iter().sum());
    }
    Ok(records)
}
