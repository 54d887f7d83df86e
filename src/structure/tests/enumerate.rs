//! The exact posterior, by listing every DAG. It shares no prior or cap code with the sampler.

use crate::clock::Clock;
use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::Event;
use crate::score::{Cache, CpuScorer, Statistic, nats};
use crate::structure::events::Feature;
use crate::structure::{Model, Prior};
use crate::table::Table;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::sync::Arc;

pub fn family_scores(table: &Arc<Table>, model: &Model) -> Cache {
    let mut cache = Cache::new(Statistic::Bdeu { ess: model.ess }, table.rows());
    let sets = table.vars().powerset().map(VarSet::from_iter).collect();
    cache.fill(sets, &mut CpuScorer::new(Arc::clone(table), None), &Clock::start(None)).unwrap();
    cache
}

pub fn all_dags(variables: usize) -> impl Iterator<Item = Dag> {
    let pairs: Vec<[Var; 2]> = (0..variables as Var).array_combinations().collect();
    let states = pairs.into_iter().map(|[a, b]| [None, Some((a, b)), Some((b, a))]).multi_cartesian_product();
    let graphs = states.map(move |arcs| {
        let mut dag = Dag::empty(variables);
        arcs.into_iter().flatten().for_each(|(from, to)| dag.set_parents(to, dag.parents(to).with(from)));
        dag
    });
    graphs.filter(move |dag| dag.topological_order().len() == variables)
}

pub fn exact_posterior(table: &Arc<Table>, model: &Model) -> BTreeMap<Event, f64> {
    let scores = family_scores(table, model);
    let log_weight = |(child, parents): (Var, &VarSet)| {
        let cells: usize = parents.iter().chain([child]).map(|var| table.levels(var)).product();
        let barred = parents.len() > model.max_parents
            || (parents.len() > 1 && model.max_cells.is_some_and(|cap| cells as u64 > cap));
        let alike =
            if model.prior == Prior::Fair { (1..table.variables()).combinations(parents.len()).count() } else { 1 };
        if barred { f64::NEG_INFINITY } else { nats(scores.family(child, parents)) - (alike as f64).ln() }
    };
    let weighted: Vec<(f64, Dag)> =
        all_dags(table.variables()).map(|dag| (dag.families().map(log_weight).sum(), dag)).collect();
    let top = weighted.iter().map(|&(weight, _)| weight).fold(f64::MIN, f64::max);
    let total: f64 = weighted.iter().map(|(weight, _)| (weight - top).exp()).sum();
    let mut posterior = BTreeMap::new();
    for (weight, dag) in &weighted {
        for (to, from) in dag.families().flat_map(|(to, parents)| parents.iter().map(move |from| (to, from))) {
            for feature in [Feature::Arc(from, to), Feature::Adjacency(from, to)] {
                *posterior.entry(feature.into()).or_default() += (weight - top).exp() / total;
            }
        }
    }
    posterior
}

#[test]
fn lists_as_many_dags_as_there_are() {
    assert_eq!([3, 4, 5].map(|variables| all_dags(variables).count()), [25, 543, 29_281]);
}
