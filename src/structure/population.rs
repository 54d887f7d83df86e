//! Chains on one ladder that read each other's graphs and exchange heats.

use super::adapt::Visits;
use super::chain::{Chain, SavedChain};
use super::impute;
use super::kernel::{Context, REFILL_HEATS};
use super::local_step::Queue;
use super::moves::block::{BlockMove, Menu, Weights};
use super::moves::{Move, Proposal, covered, refill};
use super::record::Record;
use super::stragglers::Ranges;
use super::tables::Tables;
use super::target::Target;
use super::wide::LANES;
use crate::mcmc::{Stream, is_permutation};
use crate::score::{Key, nats};
use crate::table::Table;
use rand::RngExt;
use smallvec::SmallVec;

/// After these, every fourth sweep shows well enough which families are held.
const SWEEPS_WITH_EVERY_VISIT: u64 = 112;

pub struct Population {
    pub members: Vec<Chain>,
    /// The member on each rung of the ladder.
    on_rung: Vec<usize>,
    /// For what the members share: blocks, swaps and the plan of a local step.
    rng: Stream,
    sweeps: u64,
    /// How far the sweep has come, counting each block move and each end of a pass.
    turn: usize,
    swap_rounds: u64,
    pub queue: Queue,
    block_move: BlockMove,
    pub record: Record,
    pub visits: Visits,
    ranges: Ranges,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct SavedPopulation {
    members: Vec<SavedChain>,
    on_rung: Vec<usize>,
    rng: Stream,
    sweeps: u64,
    swap_rounds: u64,
    record: Record,
    visits: Visits,
    #[serde(default)]
    ranges: Ranges,
}

fn by_rung<'a>(members: &'a mut [Chain], on_rung: &[usize]) -> SmallVec<[&'a mut Chain; LANES]> {
    let mut members: SmallVec<[_; LANES]> = members.iter_mut().map(Some).collect();
    on_rung.iter().filter_map(|&member| members[member].take()).collect()
}

impl SavedPopulation {
    /// Whether this can be the population at `index`, of `size` chains.
    pub fn is_sound(&self, target: &Target, index: usize, size: usize) -> bool {
        self.members.len() == size
            && (index * size..).zip(&self.members).all(|(position, chain)| chain.is_sound(target, position))
            && is_permutation(&self.on_rung, size)
            && self.record.is_sound(target)
            && self.visits.is_sound(target)
    }
}

impl Population {
    pub fn new(members: Vec<Chain>, rng: Stream, record: Record) -> Self {
        Self {
            on_rung: (0..members.len()).collect(),
            rng,
            sweeps: 0,
            turn: 0,
            swap_rounds: 0,
            queue: Queue::default(),
            block_move: BlockMove::default(),
            record,
            visits: Visits::default(),
            ranges: Ranges::default(),
            members,
        }
    }

    pub fn saved(&self, table: &Table) -> SavedPopulation {
        SavedPopulation {
            members: self.members.iter().map(|chain| chain.saved(table)).collect(),
            on_rung: self.on_rung.clone(),
            rng: self.rng.clone(),
            sweeps: self.sweeps,
            swap_rounds: self.swap_rounds,
            record: self.record.clone(),
            visits: self.visits.clone(),
            ranges: self.ranges.clone(),
        }
    }

    pub fn restore(saved: SavedPopulation, table: &Table, tables: &Tables) -> Self {
        let SavedPopulation { members, on_rung, rng, sweeps, swap_rounds, record, visits, ranges } = saved;
        let members = members.into_iter().map(|chain| Chain::restore(chain, table, tables)).collect();
        Self { on_rung, sweeps, swap_rounds, visits, ranges, ..Self::new(members, rng, record) }
    }

    /// Ends an epoch of burn-in.
    pub fn end_epoch(&mut self, frees_stragglers: bool) {
        self.record.end_epoch();
        for pair in
            std::mem::take(&mut self.ranges).stragglers(self.members.len()).into_iter().filter(|_| frees_stragglers)
        {
            let [straggler, leader] = self.members.get_disjoint_mut(pair).expect("they are two members");
            straggler.join(leader);
        }
    }

    /// Each member's β.
    fn heats(&self, context: Context) -> SmallVec<[f64; LANES]> {
        let mut heats = SmallVec::from_elem(0.0, self.members.len());
        self.on_rung.iter().zip(context.kernel.ladder.heats()).for_each(|(&member, &heat)| heats[member] = heat);
        heats
    }

    /// The members' likelihoods are out of date afterwards.
    pub fn redraw_gaps(&mut self, context: Context) {
        if let Some(weights) = &context.kernel.refill_weights {
            (0..context.kernel.mix.refills).for_each(|_| self.refill(weights, context));
        }
        for (heat, chain) in self.heats(context).into_iter().zip(&mut self.members) {
            if let (dag, Some(completion), rng) = chain.parts() {
                completion.log_chance = impute::redraw(context.target, dag, &mut completion.cells, heat, rng);
            }
        }
    }

    /// One round of refill moves for the cold chains. Their likelihoods are out of date afterwards.
    fn refill(&mut self, weights: &Weights, context: Context) {
        let Context { target, kernel, .. } = context;
        let size = self.rng.random_range(2..=kernel.mix.block_size);
        let block = if self.rng.random() {
            kernel.affinity.draw_slow_block(size, &mut self.rng)
        } else {
            kernel.affinity.draw_block(size, &mut self.rng)
        };
        let mut chains = by_rung(&mut self.members, &self.on_rung[..kernel.ladder.cold().min(LANES)]);
        let draws =
            self.block_move.draw(&block, &mut chains, Menu { tables: &kernel.tables, weights, core_only: false });
        let rate = &mut self.record.moves[Move::Refill as usize];
        for ((chain, changes), heat) in chains.into_iter().zip(draws).zip(REFILL_HEATS) {
            // Equivalent graphs tie on any completion, so the plain block move serves them.
            if nats(chain.gain_of_slots(changes, &kernel.tables)).abs() > 1e-4 {
                rate.record(refill::decide(&Proposal::from_tables(changes, chain, heat, context), chain, context));
            }
            let proposal = refill::propose_arc(&target.table, chain).filter(|proposal| proposal.is_allowed(target));
            rate.record(proposal.is_some_and(|proposal| refill::decide(&proposal, chain, context)));
        }
    }

    pub fn start_sweep(&mut self, context: Context) {
        (self.sweeps, self.turn) = (self.sweeps + 1, 0);
        let heats = self.heats(context);
        self.queue.draw_local_step(&mut self.members, &heats, self.sweeps.is_multiple_of(2), context, &mut self.rng);
    }

    /// Carries the sweep on to its end, or until scores are missing, which it returns.
    pub fn advance(&mut self, context: Context) -> Vec<Key> {
        let mix = &context.kernel.mix;
        let blocks = mix.blocks_per_pass + mix.slow_blocks_per_pass;
        self.queue.walk(context);
        while self.queue.misses.is_empty() && self.turn < mix.passes * (blocks + 1) {
            if !self.queue.is_empty() {
                let heats = self.heats(context);
                self.queue.decide(&mut self.members, &heats, &mut self.record.moves, context);
            }
            match self.turn % (blocks + 1) {
                block if block < blocks => self.move_block(block >= mix.blocks_per_pass, context),
                _ => self.end_pass(context),
            }
            self.turn += 1;
            if self.turn == mix.passes * (blocks + 1) {
                self.end_sweep(context);
            }
        }
        std::mem::take(&mut self.queue.misses)
    }

    fn move_block(&mut self, is_slow: bool, context: Context) {
        let Context { target, kernel, .. } = context;
        let block = if is_slow {
            let size = kernel.mix.draw_slow_block_size(target.variables(), &mut self.rng);
            kernel.affinity.draw_slow_block(size, &mut self.rng)
        } else {
            kernel.affinity.draw_block(kernel.mix.block_size, &mut self.rng)
        };
        let core_only = self.rng.random_bool(kernel.mix.core_share);
        for (group, on_rungs) in self.on_rung.chunks(LANES).enumerate() {
            let mut chains = by_rung(&mut self.members, on_rungs);
            let menu = Menu { tables: &kernel.tables, weights: &kernel.weights[group], core_only };
            for (lane, changes) in self.block_move.draw(&block, &mut chains, menu).iter().enumerate() {
                let chain = &mut *chains[lane];
                if changes.is_empty() || chain.completion.is_none() {
                    changes.iter().for_each(|&(child, slot)| chain.move_to_slot(child, slot, &kernel.tables));
                    self.record.moves[Move::Block as usize].record(!changes.is_empty());
                } else {
                    let proposal =
                        Proposal::from_tables(changes, chain, kernel.ladder.heats()[group * LANES + lane], context);
                    self.queue.push(on_rungs[lane], Move::Block, proposal, chain, context);
                }
            }
        }
    }

    fn end_pass(&mut self, context: Context) {
        let kernel = context.kernel;
        for chain in &mut self.members {
            for _ in 0..kernel.mix.reversals_per_pass {
                self.record.moves[Move::CoveredReversal as usize].record(covered::step(
                    chain,
                    context.target,
                    &kernel.tables,
                ));
            }
        }
        self.swap_rounds += 1;
        let log_likelihood = |member: usize| nats(self.members[member].log_likelihood);
        kernel.ladder.swap(self.swap_rounds, &mut self.on_rung, log_likelihood, &mut self.rng, &mut self.record.swaps);
        for &member in &self.on_rung[..kernel.ladder.cold()] {
            self.record.count(&context.target.table, self.members[member].dag(), self.members[member].cells());
        }
    }

    fn end_sweep(&mut self, context: Context) {
        for (member, chain) in self.members.iter().enumerate() {
            if self.sweeps <= SWEEPS_WITH_EVERY_VISIT || self.sweeps.is_multiple_of(4) {
                chain.dag().families().for_each(|(child, parents)| self.visits.note(child, *parents));
            }
            let log_weight = self.record.note_if_best(context.target, chain.dag(), chain.cells(), chain.log_likelihood);
            // The luck of the guesses would hide a trap under noise of hundreds of nats.
            let luck = chain.completion.as_ref().map_or(0.0, |completion| completion.log_chance);
            self.ranges.note(member, [nats(chain.log_likelihood) - luck, log_weight - luck]);
        }
        let coldest = &self.members[self.on_rung[0]];
        self.record.trace.offer(|| context.target.log_weight_of(coldest.dag(), coldest.log_likelihood));
    }
}
