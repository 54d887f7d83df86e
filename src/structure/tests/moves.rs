//! Every move, alone and mixed, against the enumerated posterior.

use super::enumerate::family_scores;
use super::harness::{STANDARD_ERRORS, Variant, assert_exact, every_move, worst_deviation};
use super::{MODEL, with_sampler};
use crate::dag::VarSet;
use crate::mcmc::Ladder;
use crate::score::CpuScorer;
use crate::structure::{Mix, Model, Move, Prior, Target};
use crate::table::Table;
use itertools::Itertools;
use std::sync::Arc;

/// Few rows and weak links keep the posteriors broad, so that every kind of graph is visited.
fn problems() -> [(Arc<Table>, Model); 3] {
    [
        (Table::random(&[2, 3, 2, 2], 40, 0.5, 1), MODEL),
        (
            Table::random(&[2, 2, 3, 2, 2], 30, 0.5, 2),
            Model { ess: 8.0, prior: Prior::Uniform, max_parents: 2, ..MODEL },
        ),
        (Table::random(&[3, 2, 2, 3, 2], 50, 0.45, 3), Model { ess: 10.0, max_cells: Some(17), ..MODEL }),
    ]
}

fn deviations(kind: Move, block_size: usize, variant: Variant) -> [f64; 3] {
    problems().map(|(table, model)| {
        let mix = Mix { block_size: block_size.min(table.variables()), ..Mix::mostly(kind, table.variables()) };
        worst_deviation(&table, &model, Ladder::new(8, 0), mix, &[kind], Some(variant))
    })
}

#[test]
fn the_uniform_move_is_exact() {
    assert_exact(deviations(Move::Uniform, 0, Variant::Plain));
}

#[test]
fn the_arc_move_is_exact() {
    assert_exact(deviations(Move::Arc, 0, Variant::Plain));
}

#[test]
fn the_substructure_move_is_exact() {
    assert_exact(deviations(Move::Substructure, 0, Variant::Plain));
}

#[test]
fn the_birth_death_move_is_exact() {
    assert_exact(deviations(Move::BirthDeath, 0, Variant::Plain));
}

#[test]
fn the_walk_is_exact() {
    assert_exact(deviations(Move::Walk, 0, Variant::Plain));
}

#[test]
fn covered_reversal_is_exact() {
    assert_exact(deviations(Move::CoveredReversal, 0, Variant::Plain));
}

#[test]
fn the_block_move_is_exact_at_every_size() {
    assert_exact([2, 3, 5].into_iter().flat_map(|size| deviations(Move::Block, size, Variant::Plain)));
}

#[test]
fn the_block_move_is_exact_with_half_of_each_table_removed() {
    assert_exact([2, 3, 5].into_iter().flat_map(|size| deviations(Move::Block, size, Variant::HalfTables)));
}

#[test]
fn the_block_move_is_exact_when_weights_span_thousands_of_nats() {
    let table = Table::random(&[4, 4, 3, 4, 2], 20_000, 0.8, 4);
    assert_exact([worst_deviation(
        &table,
        &MODEL,
        Ladder::new(8, 0),
        Mix::mostly(Move::Block, 5),
        &[Move::Block],
        Some(Variant::Plain),
    )]);
}

#[test]
fn all_moves_together_are_exact_with_tempering_and_adaptation() {
    for (cold, heated) in [(4, 4), (1, 2), (5, 6)] {
        assert_exact(problems().map(|(table, model)| {
            let mix = every_move(table.variables());
            worst_deviation(&table, &model, Ladder::new(cold, heated), mix, &Move::ALL[..Move::Refill as usize], None)
        }));
    }
}

#[test]
fn a_broken_hastings_ratio_fails_these_tests() {
    for kind in [Move::Arc, Move::Substructure, Move::BirthDeath] {
        let deviations = deviations(kind, 0, Variant::BrokenHastings);
        assert!(deviations.iter().all(|&deviation| deviation > STANDARD_ERRORS), "{kind:?}: {deviations:?}");
    }
}

#[test]
fn tables_hold_true_scores_and_every_set_that_no_subset_beats() {
    let table = Table::random(&[2, 3, 2, 4, 2, 3, 2, 2], 300, 0.6, 5);
    let model = Model { ess: 20.0, max_cells: Some(60), ..MODEL };
    let (target, scores) = (Target::new(Arc::clone(&table), &model), family_scores(&table, model.ess));
    with_sampler(
        &target,
        &mut CpuScorer::new(Arc::clone(&table), None),
        Ladder::new(2, 0),
        Mix::for_variables(8),
        |sampler| {
            for child in table.vars() {
                let weight = |set: &VarSet| target.log_weight(child, set, scores[&(child, *set)]);
                for set in table.vars().filter(|&var| var != child).powerset().map(VarSet::from_iter) {
                    match sampler.kernel.tables.of(child).find(&set) {
                        Some(slot) => assert!(
                            target.allows(child, &set)
                                && sampler.kernel.tables.of(child).score(slot) == scores[&(child, set)]
                        ),
                        None => assert!(
                            !target.allows(child, &set)
                                || (0..(1 << set.len()) - 1).any(|places| weight(&set.select(places)) > weight(&set))
                        ),
                    }
                }
            }
        },
    );
}
