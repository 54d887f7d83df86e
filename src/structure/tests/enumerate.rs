//! The exact posterior, by listing every DAG and every completion. It shares no prior, cap or
//! imputation code with the sampler.

use crate::clock::Clock;
use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::Event;
use crate::score::{Cache, Score, Statistic, host_scorer, nats};
use crate::structure::events::Feature;
use crate::structure::{Model, Prior};
use crate::table::{Cells, Table};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// A continuous gap is integrated over this many points, from −10 to 10.
const GRID: usize = 101;

pub fn family_scores(table: &Arc<Table>, ess: f64) -> HashMap<(Var, VarSet), Score> {
    let of_child = |child: Var| {
        table.vars().filter(move |&var| var != child).powerset().map(move |set| (child, VarSet::from_iter(set), None))
    };
    let families = table.vars().flat_map(of_child).collect_vec();
    let mut cache = Cache::new(Arc::clone(table), Statistic::Likelihood { ess });
    let scores = cache.families(&families, &mut *host_scorer(Arc::clone(table), None), &Clock::start(None)).unwrap();
    families.into_iter().map(|(child, parents, _)| (child, parents)).zip(scores).collect()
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

fn all_completions(table: &Table) -> Vec<Cells> {
    let gaps = table.vars().flat_map(|var| table.gaps(var).iter().map(move |&row| (var, row as usize)));
    gaps.fold(vec![table.values().clone()], |completions, (var, row)| {
        let fill = |(mut cells, value): (Cells, usize)| {
            if table.is_continuous() {
                cells.reals_mut(var)[row] = 20.0 * value as f64 / (GRID - 1) as f64 - 10.0;
            } else {
                cells.codes_mut(var)[row] = value as u16;
            }
            cells
        };
        completions
            .into_iter()
            .cartesian_product(0..if table.is_continuous() { GRID } else { table.levels(var) })
            .map(fill)
            .collect()
    })
}

fn log_prior(table: &Table, model: &Model, child: Var, parents: &VarSet) -> f64 {
    let cells: usize = parents.iter().chain([child]).map(|var| table.levels(var)).product();
    let is_over_cap = parents.len() > model.max_parents
        || (parents.len() > 1 && model.max_cells.is_some_and(|cap| cells as u64 > cap));
    if is_over_cap || model.knowledge.as_ref().is_some_and(|knowledge| !knowledge.permits(child, parents)) {
        return f64::NEG_INFINITY;
    }
    let priced = model.knowledge.as_ref().map_or(&[][..], |knowledge| knowledge.priced(child));
    let log_odds = priced.iter().filter(|price| parents.contains(price.0)).map(|price| price.1).collect_vec();
    let alike = (1..table.variables() - priced.len()).combinations(parents.len() - log_odds.len()).count();
    log_odds.iter().sum::<f64>() - if model.prior == Prior::Fair { (alike as f64).ln() } else { 0.0 }
}

/// Every graph and completion, with its posterior probability.
pub struct Enumeration {
    pub dags: Vec<Dag>,
    pub completions: Vec<Cells>,
    /// By graph, then by completion.
    pub shares: Vec<Vec<f64>>,
    pub log_evidence: f64,
}

impl Enumeration {
    pub fn new(table: &Arc<Table>, model: &Model) -> Self {
        let (dags, completions) = (all_dags(table.variables()).collect_vec(), all_completions(table));
        let scores = completions
            .iter()
            .map(|cells| family_scores(&table.completed_by(cells.clone()).into(), model.ess))
            .collect_vec();
        let log_weights = |dag: &Dag| {
            let log_prior: f64 = dag.families().map(|(child, parents)| log_prior(table, model, child, parents)).sum();
            scores
                .iter()
                .map(|scores| log_prior + nats(dag.families().map(|(child, parents)| scores[&(child, *parents)]).sum()))
                .collect_vec()
        };
        let mut shares = dags.iter().map(log_weights).collect_vec();
        let top = shares.iter().flatten().copied().fold(f64::MIN, f64::max);
        let log_evidence = top + shares.iter().flatten().map(|log| (log - top).exp()).sum::<f64>().ln();
        shares.iter_mut().flatten().for_each(|share| *share = (*share - log_evidence).exp());
        Self { dags, completions, shares, log_evidence }
    }

    /// The posterior mean of a figure of the graph, which gets the graph's position too.
    pub fn mean(&self, figure: impl Fn(usize, &Dag) -> f64) -> f64 {
        let weights = self.shares.iter().map(|shares| shares.iter().sum::<f64>());
        self.dags.iter().enumerate().zip(weights).map(|((index, dag), weight)| weight * figure(index, dag)).sum()
    }
}

pub fn pairs(variables: usize) -> impl Iterator<Item = (Var, Var)> {
    (0..variables as Var).cartesian_product(0..variables as Var).filter(|(a, b)| a != b)
}

pub fn exact_posterior(table: &Arc<Table>, model: &Model) -> BTreeMap<Event, f64> {
    let all = Enumeration::new(table, model);
    let features = |(a, b): (Var, Var)| {
        let arc = all.mean(|_, dag| dag.has_arc(a, b).into());
        [
            (Feature::Arc(a, b).into(), arc),
            (Feature::Adjacency(a, b).into(), all.mean(|_, dag| dag.are_adjacent(a, b).into())),
        ]
    };
    pairs(table.variables()).flat_map(features).collect()
}

#[test]
fn lists_as_many_dags_as_there_are() {
    assert_eq!([3, 4, 5].map(|variables| all_dags(variables).count()), [25, 543, 29_281]);
}
