//! BGe, interventions, knowledge and gaps against the enumerated posterior, with the ladder on.

use super::harness::{Variant, assert_exact, every_move, worst_deviation};
use super::{Beliefs, MODEL, believing};
use crate::dag::Belief;
use crate::mcmc::Ladder;
use crate::structure::{Mix, Move};
use crate::table::{Table, Variable};
use std::sync::Arc;

fn deviation(variables: Vec<Variable>, beliefs: Beliefs) -> f64 {
    let table = Arc::new(Table::new(variables));
    let model = believing(&table, beliefs);
    worst_deviation(
        &table,
        &model,
        Ladder::new(4, 4),
        Mix { refills: Mix::for_table(&table).refills, ..every_move(table.variables()) },
        &[Move::Block, Move::BirthDeath],
        None,
    )
}

fn both_scores(rows: usize) -> [Vec<Variable>; 2] {
    [Variable::random(&[2, 3, 2, 2], rows, 0.55, 1), Variable::random_reals(4, rows, 0.6, 1)]
}

#[test]
fn bge_is_exact() {
    assert_exact([4, 5].map(|variables| deviation(Variable::random_reals(variables, 25, 0.5, 2), &[])));
}

#[test]
fn interventions_are_exact_for_both_scores() {
    assert_exact(both_scores(40).map(|mut variables| {
        variables[1].set_by_hand = (0..15).collect();
        variables[2].set_by_hand = (10..22).collect();
        deviation(variables, &[])
    }));
}

#[test]
fn each_kind_of_knowledge_is_exact() {
    let cases: [Beliefs; 5] = [
        &[(&[0], &[1], Belief::Forbidden), (&[2, 3], &[4], Belief::Forbidden)],
        &[(&[4, 0], &[2], Belief::Required), (&[2], &[3], Belief::Required)],
        &[(&[0], &[3], Belief::Probability(0.9)), (&[1, 3], &[2], Belief::Probability(0.1))],
        &[(&[2, 3, 4], &[0, 1], Belief::Forbidden), (&[4], &[2, 3], Belief::Forbidden)],
        &[(&[0], &[1], Belief::Required), (&[0, 3], &[1], Belief::Probability(0.7)), (&[2], &[1], Belief::Forbidden)],
    ];
    assert_exact(cases.map(|beliefs| deviation(Variable::random(&[2, 3, 2, 2, 2], 40, 0.5, 2), beliefs)));
}

#[test]
fn categorical_gaps_are_exact() {
    let [mut variables, _] = both_scores(10);
    for (variable, gaps) in variables.iter_mut().zip([vec![0, 1, 2], vec![2, 5], vec![3, 5, 8], vec![]]) {
        variable.gaps = gaps;
    }
    let plain = deviation(variables.clone(), &[]);
    variables[2].set_by_hand = vec![0, 3, 4];
    assert_exact([plain, deviation(variables, &[(&[0], &[3], Belief::Required)])]);
}

#[test]
fn the_refill_move_is_exact() {
    let mut variables = Variable::random(&[3, 2, 3, 4], 9, 0.7, 4);
    for (variable, gaps) in variables.iter_mut().zip([vec![0, 1], vec![1, 4, 5], vec![1], vec![1]]) {
        variable.gaps = gaps;
    }
    let (table, mix) = (Table::new(variables).into(), Mix { refills: 4, ..Mix::mostly(Move::Refill, 4) });
    assert_exact([worst_deviation(&table, &MODEL, Ladder::new(8, 0), mix, &[Move::Refill], Some(Variant::Plain))]);
}

#[test]
fn continuous_gaps_are_exact() {
    let mut variables = Variable::random_reals(3, 7, 0.9, 3);
    (variables[0].gaps, variables[1].gaps) = (vec![2], vec![4]);
    let plain = deviation(variables.clone(), &[]);
    variables[2].set_by_hand = vec![2, 3];
    assert_exact([plain, deviation(variables, &[])]);
}
