//! Runs a sampler, and measures its distance from the enumerated posterior.

use super::enumerate::{exact_posterior, family_scores};
use super::with_sampler;
use crate::checkpoint::Checkpoint;
use crate::dag::Var;
use crate::error::Result;
use crate::mcmc::{Batch, Driver, Estimates, Ladder, Sampler, StopRule};
use crate::score::{Score, host_scorer};
use crate::structure::affinity::Affinity;
use crate::structure::kernel::Kernel;
use crate::structure::tables::{NodeTable, Tables};
use crate::structure::{Mix, Model, Move, NetworkSampler, Target};
use crate::table::Table;
use itertools::Itertools;
use std::sync::Arc;

/// About 4,000 estimates are compared in all; at this many standard errors, with errors from 60 or
/// more batches, chance fails one of them in well under one set of seeds in a hundred.
pub const STANDARD_ERRORS: f64 = 5.5;

/// Runs go on until every standard error is below about 0.003, so a bias of 0.02 cannot pass.
const PRECISION: f64 = 0.01;

/// A broken move may never get that far.
const BROKEN_SWEEPS: u64 = 30_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Plain,
    /// Every second set is removed from each table, the empty set included.
    HalfTables,
    /// Every Hastings ratio is replaced by 1.
    BrokenHastings,
}

/// With a variant, the sampler has its adaptation switched off.
struct Fixed<'a, 'b>(&'a mut NetworkSampler<'b>, Option<Variant>);

impl Sampler for Fixed<'_, '_> {
    type Saved = ();

    fn saved(&self) {}

    fn sweep(&mut self, _: u64) -> Result<u64> {
        let is_broken = self.1 == Some(Variant::BrokenHastings);
        self.0.sweep_with(|population| {
            population
                .queue
                .pending
                .iter_mut()
                .filter(|_| is_broken)
                .for_each(|pending| pending.proposal.log_hastings = 0.0);
        })?;
        Ok(1)
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        self.0.take_batches()
    }

    fn adapt(&mut self, epoch: &Estimates) -> Result<()> {
        if self.1.is_none() { self.0.adapt(epoch) } else { Ok(()) }
    }

    fn populations(&self) -> usize {
        self.0.populations()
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

/// The usual mix, with blocks smaller than the graph, and the moves that hard jobs add.
pub fn every_move(variables: usize) -> Mix {
    Mix {
        block_size: 2.max(variables - 2),
        slow_blocks_per_pass: 1,
        walks: 1,
        walkers: vec![0, 2],
        walk_steps: 5,
        ..Mix::for_variables(variables)
    }
}

fn assert_chains_are_sound(sampler: &NetworkSampler, model: &Model, tested: &[Move]) {
    let table = &sampler.target.table;
    for population in &sampler.populations {
        assert!(
            tested.iter().all(|&kind| population.record.moves[kind as usize].accepted > 0),
            "a tested move never moved"
        );
        for chain in &population.members {
            assert_eq!(chain.dag().topological_order().len(), table.variables());
            let cells = chain.completion.as_ref().map_or(table.values(), |completion| &completion.cells);
            let scores = family_scores(&table.completed_by(cells.clone()).into(), model.ess);
            let truth: Score = chain.dag().families().map(|(child, parents)| scores[&(child, *parents)]).sum();
            // BGe rounds a set's score by the order of its factors, which can differ by one unit.
            assert!((chain.log_likelihood - truth).abs() <= if table.is_continuous() { 100 } else { 0 });
        }
    }
}

/// The worst estimate's distance from the truth, in standard errors. Without a variant, the
/// sampler adapts as usual.
pub fn worst_deviation(
    table: &Arc<Table>,
    model: &Model,
    ladder: Ladder,
    mix: Mix,
    tested: &[Move],
    variant: Option<Variant>,
) -> f64 {
    let target = Target::new(Arc::clone(table), model);
    let estimates = with_sampler(&target, &mut *host_scorer(Arc::clone(table), None), ladder, mix, |sampler| {
        if variant == Some(Variant::HalfTables) {
            halve_tables(sampler);
        }
        let sweeps = (variant == Some(Variant::BrokenHastings)).then_some(BROKEN_SWEEPS);
        let (rule, clock) = (StopRule { precision: PRECISION, sweeps }, sampler.work.clock);
        let (_, chains) = Driver::quiet(rule, clock, &mut Checkpoint::default())
            .drive(|_| Ok(Some(Fixed(sampler, variant))))
            .unwrap();
        assert!(chains.converged || sweeps.is_some());
        assert_chains_are_sound(sampler, model, tested);
        chains.estimates
    });
    let deviation = |(event, exact): (u64, f64)| {
        assert!(exact > 0.0 || estimates.mean(event) == 0.0, "an impossible arc was drawn");
        let error = estimates.iter().find(|estimate| estimate.event == event).map_or(0.0, |estimate| estimate.error);
        in_errors(estimates.mean(event), error, estimates.draws, exact)
    };
    exact_posterior(table, model).into_iter().map(deviation).fold(0.0, f64::max)
}

pub fn in_errors(estimate: f64, error: f64, draws: u64, exact: f64) -> f64 {
    // Batch means say little about an event seen only a few times; independent draws set the floor.
    let floor = ((exact * (1.0 - exact)).max(1.0 / draws as f64) / draws as f64).sqrt();
    (estimate - exact).abs() / error.max(floor)
}

pub fn assert_exact(deviations: impl IntoIterator<Item = f64>) {
    let deviations = deviations.into_iter().collect_vec();
    assert!(deviations.iter().all(|&deviation| deviation < STANDARD_ERRORS), "{deviations:?}");
}
