//! Every move, alone and mixed, against the enumerated posterior.

use super::enumerate::{exact_posterior, family_scores};
use super::{MODEL, with_sampler};
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::mcmc::{Batch, Estimates, Ladder, Sampler, StopRule, drive};
use crate::score::CpuScorer;
use crate::structure::affinity::Affinity;
use crate::structure::kernel::Kernel;
use crate::structure::mix::Mix;
use crate::structure::moves::Move;
use crate::structure::sampler::NetworkSampler;
use crate::structure::tables::{NodeTable, Tables};
use crate::structure::target::Target;
use crate::structure::{Model, Prior};
use crate::table::Table;
use itertools::Itertools;
use std::sync::Arc;

/// About 1,500 estimates are compared in all; at this many standard errors, with errors from 60 or
/// more batches, chance fails one of them in well under one set of seeds in a hundred.
const STANDARD_ERRORS: f64 = 5.5;

/// Runs go on until every standard error is below about 0.003, so a bias of 0.02 cannot pass.
const PRECISION: f64 = 0.01;

/// A broken move may never get that far.
const BROKEN_SWEEPS: u64 = 30_000;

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

#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Plain,
    /// Every second set is removed from each table, the empty set included.
    HalfTables,
    /// Every Hastings ratio is replaced by 1.
    BrokenHastings,
}

/// The sampler with its adaptation switched off.
struct Fixed<'a, 'b>(&'a mut NetworkSampler<'b>, Variant);

impl Sampler for Fixed<'_, '_> {
    fn sweep(&mut self) -> Result<()> {
        self.0.propose()?;
        if self.1 == Variant::BrokenHastings {
            self.0
                .populations
                .iter_mut()
                .flat_map(|population| &mut population.pending)
                .for_each(|pending| pending.proposal.log_hastings = 0.0);
        }
        self.0.advance();
        Ok(())
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        self.0.take_batches()
    }

    fn adapt(&mut self, _: &Estimates) -> Result<()> {
        Ok(())
    }
}

fn halve_tables(sampler: &mut NetworkSampler) {
    let (target, kernel) = (sampler.target, &sampler.kernel);
    let half = |child: Var| {
        let table = kernel.tables.of(child);
        let entries = (0..).zip(table.sets()).map(|(slot, &set)| (set, table.score(slot)));
        NodeTable::new(entries.skip(usize::from(child % 2).min(table.sets().len() - 1)).step_by(2).collect(), |set| {
            set.len() < 2
        })
    };
    let tables = Tables(target.table.vars().map(half).collect());
    let affinity = Affinity::from_tables(target.variables(), &tables);
    sampler.set_kernel(Kernel::new(target, kernel.mix.clone(), affinity, tables, kernel.ladder.clone()));
}

/// The worst estimate's distance from the truth, in standard errors.
fn worst_deviation(
    table: &Arc<Table>,
    model: &Model,
    ladder: Ladder,
    mix: Mix,
    tested: &[Move],
    variant: Option<Variant>,
) -> f64 {
    let target = Target::new(Arc::clone(table), model);
    let estimates = with_sampler(&target, &mut CpuScorer::new(Arc::clone(table), None), ladder, mix, |sampler| {
        if variant == Some(Variant::HalfTables) {
            halve_tables(sampler);
        }
        let sweeps = (variant == Some(Variant::BrokenHastings)).then_some(BROKEN_SWEEPS);
        let (rule, clock) = (StopRule { precision: PRECISION, sweeps }, sampler.work.clock);
        let chains = match variant {
            Some(variant) => drive(&mut Fixed(sampler, variant), rule, clock, &|_| {}),
            None => drive(sampler, rule, clock, &|_| {}),
        };
        let scores = family_scores(table, model);
        for population in &sampler.populations {
            assert!(
                tested.iter().all(|&kind| population.rates[kind as usize].accepted > 0),
                "a tested move never moved"
            );
            for chain in &population.members {
                assert_eq!(chain.dag().topological_order().len(), table.variables());
                assert_eq!(
                    chain.log_likelihood,
                    chain.dag().families().map(|(child, parents)| scores.family(child, parents)).sum::<i64>()
                );
            }
        }
        let chains = chains.unwrap();
        assert!(chains.converged || sweeps.is_some());
        chains.estimates.unwrap()
    });
    let deviation = |(event, exact): (u64, f64)| {
        let error = estimates.iter().find(|estimate| estimate.event == event).map_or(0.0, |estimate| estimate.error);
        // Batch means say little about an event seen only a few times; independent draws set the floor.
        let floor = ((exact * (1.0 - exact)).max(1.0 / estimates.draws as f64) / estimates.draws as f64).sqrt();
        (estimates.probability(event) - exact).abs() / error.max(floor)
    };
    exact_posterior(table, model).into_iter().map(deviation).fold(0.0, f64::max)
}

fn deviations(kind: Move, block_size: usize, variant: Variant) -> [f64; 3] {
    problems().map(|(table, model)| {
        let mix = Mix { block_size: block_size.min(table.variables()), ..Mix::mostly(kind, table.variables()) };
        worst_deviation(&table, &model, Ladder::new(8, 0), mix, &[kind], Some(variant))
    })
}

fn assert_exact(deviations: impl IntoIterator<Item = f64>) {
    let deviations = deviations.into_iter().collect_vec();
    assert!(deviations.iter().all(|&deviation| deviation < STANDARD_ERRORS), "{deviations:?}");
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
            let mix = Mix {
                block_size: 3,
                slow_blocks_per_pass: 1,
                walks: 1,
                walkers: vec![0, 2],
                walk_steps: 5,
                ..Mix::for_variables(table.variables())
            };
            worst_deviation(&table, &model, Ladder::new(cold, heated), mix, &Move::ALL, None)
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
    let (target, scores) = (Target::new(Arc::clone(&table), &model), family_scores(&table, &model));
    with_sampler(
        &target,
        &mut CpuScorer::new(Arc::clone(&table), None),
        Ladder::new(2, 0),
        Mix::for_variables(8),
        |sampler| {
            for child in table.vars() {
                let weight = |set: &VarSet| target.log_weight(set.len(), scores.family(child, set));
                for set in table.vars().filter(|&var| var != child).powerset().map(VarSet::from_iter) {
                    match sampler.kernel.tables.of(child).find(&set) {
                        Some(slot) => assert!(
                            target.allows(child, &set)
                                && sampler.kernel.tables.of(child).score(slot) == scores.family(child, &set)
                        ),
                        None => assert!(
                            !target.allows(child, &set)
                                || set.proper_subsets().any(|subset| weight(&subset) > weight(&set))
                        ),
                    }
                }
            }
        },
    );
}
