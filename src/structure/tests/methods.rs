//! The paper's samplers and the exact solver against enumeration.

use super::enumerate::{Enumeration, pairs};
use super::harness::{STANDARD_ERRORS, assert_exact, in_errors};
use super::{MODEL, believing, posterior};
use crate::dag::{Belief, Dag, Var};
use crate::structure::{Method, Model, Posterior, Prior};
use crate::table::{Table, Variable};
use itertools::Itertools;
use std::sync::Arc;

fn problems() -> Vec<(Arc<Table>, Model)> {
    let mut set_by_hand = [Variable::random(&[2, 3, 2, 2], 40, 0.55, 1), Variable::random_reals(4, 25, 0.5, 2)];
    set_by_hand.iter_mut().for_each(|variables| variables[1].set_by_hand = (0..12).collect());
    let wider = Table::random(&[2, 2, 3, 2, 2], 30, 0.5, 2);
    let beliefs: super::Beliefs =
        &[(&[0], &[1], Belief::Required), (&[0, 3], &[2], Belief::Probability(0.7)), (&[2], &[1], Belief::Forbidden)];
    let models = [
        Model { ess: 8.0, prior: Prior::Uniform, max_parents: 2, max_cells: Some(10), ..MODEL },
        believing(&wider, beliefs),
    ];
    let problems = set_by_hand.map(|variables| (Table::new(variables).into(), MODEL));
    problems.into_iter().chain(models.map(|model| (Arc::clone(&wider), model))).collect()
}

/// Each ordered pair with its arc's estimate and error.
fn arcs(found: &Posterior) -> impl Iterator<Item = (Var, Var, f64, f64)> {
    pairs(found.consensus.variables()).map(|(a, b)| {
        let edge = found.edges.iter().find(|edge| (edge.from, edge.to) == (a, b)).copied().unwrap_or_default();
        (a, b, edge.probability, edge.error)
    })
}

/// From the posterior with each graph's weight multiplied by `factors`.
fn deviation(found: &Posterior, all: &Enumeration, factors: &[f64]) -> f64 {
    let exact = |a, b| {
        all.mean(|index, dag| factors[index] * f64::from(dag.has_arc(a, b))) / all.mean(|index, _| factors[index])
    };
    arcs(found)
        .map(|(a, b, estimate, error)| in_errors(estimate, error, found.diagnostics.chains.draws, exact(a, b)))
        .fold(0.0, f64::max)
}

#[test]
fn hsmhs_mhs_and_pop_mcmc_sample_the_posterior() {
    for (table, model) in problems() {
        let all = Enumeration::new(&table, &model);
        let found = [Method::Hsmhs, Method::Mhs, Method::PopMcmc].map(|method| posterior(&table, &model, method));
        assert_exact(found.iter().map(|found| deviation(found, &all, &vec![1.0; all.dags.len()])));
    }
}

#[test]
fn order_mcmc_samples_the_order_weighted_posterior_and_not_the_true_one() {
    let mut largest_bias = 0.0f64;
    // The last has so many rows that its tables lack most sets.
    for (table, model) in problems().into_iter().chain([(Table::random(&[2, 3, 2, 2, 3], 400, 0.3, 5), MODEL)]) {
        let (all, found) = (Enumeration::new(&table, &model), posterior(&table, &model, Method::OrderMcmc));
        let orders = (0..table.variables()).permutations(table.variables()).collect_vec();
        let fitting = |dag: &Dag| {
            orders
                .iter()
                .filter(|places| dag.arcs().all(|[from, to]| places[usize::from(from)] < places[usize::from(to)]))
                .count() as f64
        };
        assert_exact([deviation(&found, &all, &all.dags.iter().map(fitting).collect_vec())]);
        largest_bias = largest_bias.max(deviation(&found, &all, &vec![1.0; all.dags.len()]));
    }
    assert!(largest_bias > STANDARD_ERRORS);
}

#[test]
fn the_exact_solver_matches_enumeration() {
    for (table, model) in problems().into_iter().chain([(Table::random(&[4, 4, 3, 4, 2], 20_000, 0.8, 4), MODEL)]) {
        let (all, found) = (Enumeration::new(&table, &model), posterior(&table, &model, Method::Exact));
        // BGe rounds a set's score by the order of its factors.
        assert!((found.log_evidence.unwrap() - all.log_evidence).abs() < 1e-6);
        for (a, b, estimate, _) in arcs(&found) {
            assert!((estimate - all.mean(|_, dag| dag.has_arc(a, b).into())).abs() < 1e-6);
        }
    }
}
