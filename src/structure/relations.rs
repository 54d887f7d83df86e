//! Probabilities that take more than one arc to tell: paths, blankets and compelled directions.
//!
//! They come from the thinned sample of graphs, so their errors are larger than the arcs'.

use super::events::Feature;
use super::target::Target;
use crate::dag::{Dag, PackedDag, Var, compelled_parents};
use crate::mcmc::{Batch, Estimates, Event, History};
use itertools::Itertools;
use rayon::prelude::*;

/// In each population.
const BATCHES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Relation {
    pub from: Var,
    pub to: Var,
    pub probability: f64,
    /// A standard error.
    pub error: f64,
}

/// Each list has its strongest first.
pub struct Relations {
    /// A directed path.
    pub ancestors: Vec<Relation>,
    /// Membership of the Markov blanket, listed both ways.
    pub blankets: Vec<Relation>,
    /// An arc that every equivalent graph has too.
    pub compelled: Vec<Relation>,
}

/// Each population's graphs. All are equally long.
type Sample<'a> = [&'a [PackedDag]];

fn batches(graphs: &[PackedDag]) -> impl Iterator<Item = &[PackedDag]> {
    graphs.chunks(graphs.len().div_ceil(BATCHES))
}

impl Relations {
    /// `arc` gives an arc's probability from all the draws.
    pub fn new(target: &Target, sample: &Sample, arc: impl Fn(Var, Var) -> f64) -> Self {
        let (mut ancestors, local) = rayon::join(
            || {
                target
                    .table
                    .vars()
                    .into_par_iter()
                    .flat_map_iter(|var| ancestors_of(var, target.variables(), sample))
                    .collect::<Vec<_>>()
            },
            || local_features(target, sample),
        );
        let (mut blankets, mut compelled) = (Vec::new(), Vec::new());
        for estimate in local.iter() {
            let relation = |from, to| Relation { from, to, probability: estimate.mean, error: estimate.error };
            match estimate.event.into() {
                Feature::Blanket(a, b) => blankets.extend([relation(a, b), relation(b, a)]),
                // As a share of the arc's own probability, which it then never exceeds.
                Feature::Compelled(from, to) => {
                    let share = estimate.mean / local.mean(Feature::Arc(from, to).into());
                    compelled.push(Relation { probability: share * arc(from, to), ..relation(from, to) });
                }
                Feature::Arc(..) | Feature::Adjacency(..) => {}
            }
        }
        for list in [&mut ancestors, &mut blankets, &mut compelled] {
            list.par_sort_by(|a, b| b.probability.total_cmp(&a.probability));
        }
        Self { ancestors, blankets, compelled }
    }
}

/// One variable at a time, so that memory follows the answer and not the number of batches.
fn ancestors_of(to: Var, variables: usize, sample: &Sample) -> Vec<Relation> {
    let (mut counts, mut last_seen, mut graph) = (vec![0; variables], vec![0u32; variables], 0);
    let (mut pending, mut found) = (Vec::new(), Vec::new());
    let mut count = |graphs: &[PackedDag]| {
        for dag in graphs {
            graph += 1;
            pending.push(to);
            while let Some(reached) = pending.pop() {
                for &parent in dag.parents(reached) {
                    if std::mem::replace(&mut last_seen[usize::from(parent)], graph) != graph {
                        found.extend((counts[usize::from(parent)] == 0).then_some(parent));
                        counts[usize::from(parent)] += 1;
                        pending.push(parent);
                    }
                }
            }
        }
        found.sort_unstable();
        let counts = found.drain(..).map(|var| (Event::from(var), std::mem::take(&mut counts[usize::from(var)])));
        Batch { draws: graphs.len() as u64, counts: counts.collect() }
    };
    let populations = sample.iter().map(|graphs| batches(graphs).map(&mut count).collect()).collect();
    let relation = |estimate: &crate::mcmc::Estimate| Relation {
        from: estimate.event as Var,
        to,
        probability: estimate.mean,
        error: estimate.error,
    };
    Estimates::new(&History { populations }).iter().map(relation).collect()
}

fn local_features(target: &Target, sample: &Sample) -> Estimates {
    let count = |graphs: &[PackedDag]| {
        let (mut dag, mut counts) = (Dag::empty(target.variables()), hashbrown::HashMap::<Event, i64>::new());
        let mut spouses = Vec::new();
        for packed in graphs {
            packed.unpack_into(&mut dag);
            let mut note = |feature: Feature| *counts.entry(feature.into()).or_default() += 1;
            let compelled = compelled_parents(&dag, |from, to| target.fixes(from, to));
            for [from, to] in dag.arcs() {
                note(Feature::Arc(from, to));
                note(Feature::Blanket(from, to));
                if compelled[usize::from(to)].contains(from) {
                    note(Feature::Compelled(from, to));
                }
                let others = dag.parents(to).iter().filter(|&other| other > from && !dag.are_adjacent(from, other));
                spouses.extend(others.map(|other| (from, other)));
            }
            spouses.sort_unstable();
            spouses.drain(..).dedup().for_each(|(a, b)| note(Feature::Blanket(a, b)));
        }
        Batch { draws: graphs.len() as u64, counts: counts.into_iter().sorted_unstable().collect() }
    };
    let populations = sample.par_iter().map(|graphs| batches(graphs).map(count).collect()).collect();
    Estimates::new(&History { populations })
}
