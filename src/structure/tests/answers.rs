//! Queries and predictions against enumeration, with inference by brute force.

use super::enumerate::Enumeration;
use super::harness::STANDARD_ERRORS;
use super::{MODEL, posterior};
use crate::clock::Clock;
use crate::dag::{Dag, Var};
use crate::infer::{Answer, Condition, Ensemble, predict, query};
use crate::structure::{Method, Model};
use crate::table::{Cases, Cells, Code, ColumnReport, Kind, Scale, Table, Values, Variable};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use statrs::distribution::{Beta, ContinuousCDF};
use std::sync::Arc;

/// A variable, its value, and whether that is set by hand.
type Known<T> = (Var, T, bool);

fn ensemble(table: &Arc<Table>, model: &Model) -> Ensemble {
    let column = |var: Var| ColumnReport {
        kind: Kind::Categorical,
        levels: table.levels(var),
        scale: table.is_continuous().then_some(Scale::Linear { mean: 0.0, sd: 1.0 }),
        ..ColumnReport::default()
    };
    let found = posterior(table, model, Method::Mc3);
    Ensemble::fit(table, &table.vars().map(column).collect_vec(), model.ess, &found, &Clock::start(None))
}

/// The answer to a query, and the prediction for a row that holds the same values.
fn ask<T: Copy>(
    ensemble: &Ensemble,
    target: Var,
    known: &[Known<T>],
    values: impl Fn(T) -> Values,
) -> (Answer, Vec<f64>) {
    let conditions = known.iter().map(|&(var, value, is_set)| Condition { var, value: Some(values(value)), is_set });
    let mut columns = vec![Values::default(); ensemble.variables.len()];
    for &(var, value, is_set) in known {
        columns[usize::from(var)] = Values { set_by_hand: is_set.then_some(0).into_iter().collect(), ..values(value) };
    }
    let cases =
        Cases { rows: 1, columns, name: String::new(), form: String::new(), absent: Vec::new(), unseen: Vec::new() };
    (query(ensemble, target, &conditions.collect_vec()).unwrap(), predict(ensemble, target, &cases).unwrap())
}

/// Asserts that `estimate` is the posterior mean of `figure`, within the error of so many draws.
fn assert_mean(
    estimate: f64,
    draws: usize,
    more_variance: f64,
    all: &Enumeration,
    figure: impl Fn(&Dag, &Cells) -> f64,
) {
    let states = all.dags.iter().cartesian_product(&all.completions).zip(all.shares.iter().flatten());
    let (mean, square) = states.fold((0.0, 0.0), |(mean, square), ((dag, cells), share)| {
        let value = figure(dag, cells);
        (mean + share * value, square + share * value * value)
    });
    let error = ((square - mean * mean) / draws as f64 + more_variance).sqrt();
    assert!((estimate - mean).abs() < STANDARD_ERRORS * error && error < 0.012, "{estimate} is not {mean} ± {error}");
}

/// P(`target` = 0), by adding up the joint distribution.
fn first_level(table: &Table, ess: f64, dag: &Dag, cells: &Cells, target: Var, known: &[Known<Code>]) -> f64 {
    let states = table.vars().map(|var| 0..table.levels(var) as Code).multi_cartesian_product();
    let mut weights = [0.0; 2];
    for state in states.filter(|state| known.iter().all(|&(var, code, _)| state[usize::from(var)] == code)) {
        let matches = |var: Var, row: usize| cells.codes(var)[row] == state[usize::from(var)];
        let chance = |child: Var| {
            let is_counted = |&row: &usize| {
                !table.set_by_hand(child).contains(&(row as u32))
                    && dag.parents(child).iter().all(|parent| matches(parent, row))
            };
            let (rows, prior) = ((0..table.rows()).filter(is_counted), ess / table.cells(dag.parents(child)) as f64);
            (rows.clone().filter(|&row| matches(child, row)).count() as f64 + prior / table.levels(child) as f64)
                / (rows.count() as f64 + prior)
        };
        let free = table.vars().filter(|&var| !known.iter().any(|known| known.0 == var && known.2));
        weights[usize::from(state[usize::from(target)] != 0)] += free.map(chance).product::<f64>();
    }
    weights[0] / (weights[0] + weights[1])
}

#[test]
fn discrete_queries_and_predictions_match_enumeration() {
    let complete = Variable::random(&[2, 3, 2, 2], 30, 0.65, 2);
    let mut patchy = Variable::random(&[2, 3, 2, 2], 14, 0.7, 2);
    (patchy[1].gaps, patchy[2].gaps, patchy[0].set_by_hand) = (vec![0, 1], vec![1, 5], vec![2, 3, 4]);
    for table in [complete, patchy].map(|variables| Arc::new(Table::new(variables))) {
        let model = Model { ess: 3.0, ..MODEL };
        let (all, ensemble) = (Enumeration::new(&table, &model), ensemble(&table, &model));
        let questions: [(Var, &[Known<Code>]); 5] = [
            (1, &[]),
            (0, &[(3, 1, false)]),
            (2, &[(1, 1, true)]),
            (1, &[(0, 1, true), (3, 0, false)]),
            (2, &[(0, 0, false), (1, 1, false), (3, 1, false)]),
        ];
        for (target, known) in questions {
            let (Answer::Levels(levels), predicted) =
                ask(&ensemble, target, known, |code| Values { codes: vec![code], ..Values::default() })
            else {
                panic!()
            };
            assert_eq!(levels.iter().map(|level| level.mean).collect_vec(), predicted);
            assert!(levels[0].low < predicted[0] && predicted[0] < levels[0].high);
            assert_mean(predicted[0], ensemble.networks.len(), 0.0, &all, |dag, cells| {
                first_level(&table, model.ess, dag, cells, target, known)
            });
        }
    }
}

#[test]
fn an_interval_is_the_beta_posteriors_where_the_structure_is_known() {
    let table = Table::random(&[2, 2], 40, 0.0, 1);
    let model = super::believing(&table, &[(&[0, 1], &[0, 1], crate::dag::Belief::Forbidden)]);
    let Answer::Levels(levels) = query(&ensemble(&table, &model), 0, &[]).unwrap() else { panic!() };
    let zeros = table.codes(0).iter().filter(|&&code| code == 0).count() as f64;
    let beta = Beta::new(zeros + 2.0, 42.0 - zeros).unwrap();
    let error = (0.025 * 0.975 / 2000.0f64).sqrt();
    assert!(
        [beta.cdf(levels[0].low), beta.sf(levels[0].high)]
            .iter()
            .all(|tail| (tail - 0.025).abs() < STANDARD_ERRORS * error)
    );
}

/// The target's mean, from the joint covariance of ridge regressions.
fn linear_mean(table: &Table, dag: &Dag, target: Var, known: &[Known<f64>]) -> f64 {
    let (size, rows) = (table.variables(), table.rows() as f64);
    let data = DMatrix::from_fn(table.rows(), size, |row, var| table.values().reals(var as Var)[row]);
    let means = data.row_sum_tr() / (rows + 1.0);
    let scatter = data.tr_mul(&data) - &means * means.transpose() * (rows + 1.0) + DMatrix::identity(size, size) / 2.0;
    let (mut system, mut levels, mut noise) =
        (DMatrix::identity(size, size), DVector::zeros(size), DVector::zeros(size));
    for child in 0..size {
        if let Some(set) = known.iter().find(|known| usize::from(known.0) == child && known.2) {
            levels[child] = set.1;
            continue;
        }
        let parents = dag.parents(child as Var).iter().map(usize::from).collect_vec();
        let cross = scatter.column(child).select_rows(&parents);
        let slopes = scatter.select_rows(&parents).select_columns(&parents).try_inverse().unwrap() * &cross;
        parents.iter().zip(&slopes).for_each(|(&parent, slope)| system[(child, parent)] = -slope);
        levels[child] = means[child] - slopes.dot(&means.select_rows(&parents));
        noise[child] = (scatter[(child, child)] - slopes.dot(&cross)) / (rows + parents.len() as f64 + 1.0);
    }
    let inverse = system.try_inverse().unwrap();
    let (centre, covariance) = (&inverse * levels, &inverse * DMatrix::from_diagonal(&noise) * inverse.transpose());
    let (seen, values): (Vec<usize>, Vec<f64>) =
        known.iter().filter(|known| !known.2).map(|known| (usize::from(known.0), known.1)).unzip();
    let surprise = covariance.select_rows(&seen).select_columns(&seen).try_inverse().unwrap()
        * (DVector::from(values) - centre.select_rows(&seen));
    centre[usize::from(target)] + covariance.column(target.into()).select_rows(&seen).dot(&surprise)
}

#[test]
fn linear_predictions_and_total_effects_match_enumeration() {
    let table = Arc::new(Table::new(Variable::random_reals(4, 60, 0.5, 1)));
    let (all, ensemble) = (Enumeration::new(&table, &MODEL), ensemble(&table, &MODEL));
    let real = |real: f64| Values { reals: vec![real], ..Values::default() };
    let questions: [(Var, &[Known<f64>]); 3] = [
        (0, &[(3, 1.0, false)]),
        (2, &[(0, -1.0, true), (3, 0.5, false)]),
        (1, &[(0, 1.0, false), (2, 1.0, true), (3, 0.0, false)]),
    ];
    for (target, known) in questions {
        assert_mean(ask(&ensemble, target, known, real).1[0], 1000, 0.0, &all, |dag, _| {
            linear_mean(&table, dag, target, known)
        });
    }
    let effects = |conditions: &[Condition]| match query(&ensemble, 2, conditions).unwrap() {
        Answer::Linear { effects, .. } => effects,
        Answer::Levels(_) => panic!(),
    };
    for effect in effects(&[]).into_iter().chain(effects(&[Condition { var: 0, value: None, is_set: true }])) {
        let at = |dag: &Dag, value: f64| linear_mean(&table, dag, 2, &[(effect.cause, value, true)]);
        // A slope's posterior variance is about 1 / rows, and there are 2,000 draws of it.
        assert_mean(effect.size.mean, 1000, 1.0 / 60.0 / 2000.0, &all, |dag, _| at(dag, 1.0) - at(dag, 0.0));
    }
}
