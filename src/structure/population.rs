//! Chains on one ladder that read each other's graphs and exchange heats.

use super::adapt::Visits;
use super::chain::Chain;
use super::events::Tally;
use super::kernel::Kernel;
use super::moves::block::{BlockMove, LANES, Menu};
use super::moves::walk::Walk;
use super::moves::{Move, Proposal, arc, birth_death, covered, substructure, uniform};
use super::target::Target;
use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::{Rate, Stream};
use crate::score::{Cache, Score, nats};

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use smallvec::SmallVec;

/// After these, every fourth sweep shows well enough which families are held.
const SWEEPS_WITH_EVERY_VISIT: u64 = 112;

pub struct Pending {
    member: usize,
    kind: Move,
    pub proposal: Proposal,
}

pub struct Best {
    pub log_weight: f64,
    pub log_likelihood: Score,
    pub dag: Dag,
}

pub struct Population {
    pub members: Vec<Chain>,
    /// The member on each rung of the ladder.
    on_rung: Vec<usize>,
    /// For what the members share: blocks, swaps and the plan of a local step.
    rng: Stream,
    nodes: Vec<Var>,
    steps: u64,
    swap_rounds: u64,
    /// With their members.
    walks: Vec<(usize, Walk)>,
    pub pending: Vec<Pending>,
    block_move: BlockMove,
    pub tally: Tally,
    pub rates: [Rate; Move::ALL.len()],
    pub swaps: Rate,
    /// The most probable graph at the end of any sweep so far.
    pub best: Best,
    pub visits: Visits,
}

impl Population {
    pub fn new(members: Vec<Chain>, rng: Stream) -> Self {
        Self {
            on_rung: (0..members.len()).collect(),
            rng,
            nodes: Vec::new(),
            steps: 0,
            swap_rounds: 0,
            walks: Vec::new(),
            pending: Vec::new(),
            block_move: BlockMove::default(),
            tally: Tally::default(),
            rates: Default::default(),
            swaps: Rate::default(),
            best: Best { log_weight: f64::MIN, log_likelihood: 0, dag: members[0].dag().clone() },
            visits: Visits::default(),
            members,
        }
    }

    /// Draws the proposals of one local step, and returns the sets that they need scored.
    ///
    /// A member's proposals change different nodes, so none alters the scores of another. The
    /// halves of the population take turns to read each other; the half that is read moves as
    /// if afterwards, by moves that read nobody.
    pub fn propose(&mut self, target: &Target, kernel: &Kernel, cache: &Cache) -> Vec<VarSet> {
        self.steps += 1;
        let mut misses = Vec::new();
        let walkers: Vec<Var> = kernel.mix.walkers.sample(&mut self.rng, kernel.mix.walks).copied().collect();
        for (member, rung) in self.rungs().into_iter().enumerate() {
            let (dag, rng) = self.members[member].dag_and_rng();
            let walk = |&child: &Var| {
                (member, Walk::new(dag, child, &walkers, kernel.ladder.heats()[rung], kernel.mix.walk_steps, rng))
            };
            self.walks.extend(walkers.iter().map(walk));
        }
        self.nodes.clear();
        self.nodes.extend(target.table.vars().filter(|var| !walkers.contains(var)));
        let half = self.members.len() / 2;
        let (first, second) = self.members.split_at_mut(half);
        let (readers, read, offsets) =
            if self.steps.is_multiple_of(2) { (first, second, [0, half]) } else { (second, first, [half, 0]) };
        let others: SmallVec<[&Dag; LANES]> = read.iter().map(Chain::dag).collect();
        let mut step = |member: usize, chain: &mut Chain, others: &[&Dag]| {
            let (mut nodes, _) = self.nodes.partial_shuffle(&mut self.rng, kernel.mix.local_nodes);
            while let Some(&mut node) = nodes.split_off_first_mut() {
                let kind = *kernel.mix.local_moves.choose(&mut self.rng).expect("some local move is in the mix");
                let mut partner = || nodes.split_off_first_mut().copied();
                let (dag, rng) = chain.dag_and_rng();
                let proposal = match kind {
                    Move::Arc | Move::Substructure if others.is_empty() => continue,
                    Move::Uniform => partner().map(|to| uniform::propose(dag, node, to)),
                    Move::Arc => partner().and_then(|other| arc::propose(dag, node, other, others, rng)),
                    Move::Substructure => substructure::propose(dag, node, others, rng),
                    Move::BirthDeath => birth_death::propose(dag, node, rng),
                    Move::Walk | Move::CoveredReversal | Move::Block => {
                        unreachable!("these moves are not drawn from the list")
                    }
                };
                match proposal.filter(|proposal| proposal.obeys_caps(target)) {
                    Some(mut proposal) => {
                        proposal.look_up(chain, &kernel.tables, cache, &mut misses);
                        self.pending.push(Pending { member, kind, proposal });
                    }
                    None => self.rates[kind as usize].record(false),
                }
            }
        };
        (offsets[0]..).zip(readers).for_each(|(member, chain)| step(member, chain, &others));
        drop(others);
        (offsets[1]..).zip(read).for_each(|(member, chain)| step(member, chain, &[]));
        misses
    }

    /// Takes the walks as far as the cache allows, and returns the sets that they wait for.
    pub fn walk(&mut self, target: &Target, cache: &Cache) -> Vec<VarSet> {
        let mut misses = Vec::new();
        for (_, walk) in &mut self.walks {
            walk.advance(target, cache, &mut misses);
        }
        misses
    }

    /// Ends the local step, then makes the passes of a sweep.
    pub fn advance(&mut self, target: &Target, kernel: &Kernel, cache: &Cache) {
        let rungs = self.rungs();
        // Walks go first, while the graphs still have the descendants that the walks avoided.
        let walks = self
            .walks
            .drain(..)
            .filter_map(|(member, walk)| Some(Pending { member, kind: Move::Walk, proposal: walk.finish(target)? }));
        for Pending { member, kind, proposal } in walks.chain(self.pending.drain(..)) {
            let heat = kernel.ladder.heats()[rungs[member]];
            self.rates[kind as usize].record(proposal.decide(
                &mut self.members[member],
                heat,
                target,
                &kernel.tables,
                cache,
            ));
        }
        for _ in 0..kernel.mix.passes {
            self.pass(kernel);
        }
        if self.steps <= SWEEPS_WITH_EVERY_VISIT || self.steps.is_multiple_of(4) {
            self.members
                .iter()
                .flat_map(|chain| chain.dag().families())
                .for_each(|(child, parents)| self.visits.note(child, *parents));
        }
        for chain in &self.members {
            let log_weight = nats(chain.log_likelihood)
                + chain.dag().families().map(|(_, parents)| target.log_prior(parents.len())).sum::<f64>();
            if log_weight > self.best.log_weight {
                self.best = Best { log_weight, log_likelihood: chain.log_likelihood, dag: chain.dag().clone() };
            }
        }
    }

    /// Each member's rung.
    fn rungs(&self) -> SmallVec<[usize; LANES]> {
        let mut rungs = SmallVec::from_elem(0, self.members.len());
        self.on_rung.iter().enumerate().for_each(|(rung, &member)| rungs[member] = rung);
        rungs
    }

    fn pass(&mut self, kernel: &Kernel) {
        let mut members: SmallVec<[_; LANES]> = self.members.iter_mut().map(Some).collect();
        let mut by_rung: SmallVec<[_; LANES]> =
            self.on_rung.iter().filter_map(|&member| members[member].take()).collect();
        for (chains, weights) in by_rung.chunks_mut(LANES).zip(&kernel.weights) {
            for turn in 0..kernel.mix.blocks_per_pass + kernel.mix.slow_blocks_per_pass {
                let block = if turn < kernel.mix.blocks_per_pass {
                    kernel.affinity.draw_block(kernel.mix.block_size, &mut self.rng)
                } else {
                    let size = kernel.mix.draw_slow_block_size(chains[0].dag().variables(), &mut self.rng);
                    kernel.affinity.draw_slow_block(size, &mut self.rng)
                };
                let menu =
                    Menu { tables: &kernel.tables, weights, core_only: self.rng.random_bool(kernel.mix.core_share) };
                self.block_move.step(&block, chains, menu, &mut self.rates[Move::Block as usize]);
            }
        }
        drop((members, by_rung));
        for chain in &mut self.members {
            for _ in 0..kernel.mix.reversals_per_pass {
                self.rates[Move::CoveredReversal as usize].record(covered::step(chain, &kernel.tables));
            }
        }
        self.swap_rounds += 1;
        let log_likelihood = |member: usize| nats(self.members[member].log_likelihood);
        kernel.ladder.swap(self.swap_rounds, &mut self.on_rung, log_likelihood, &mut self.rng, &mut self.swaps);
        for &member in &self.on_rung[..kernel.ladder.cold()] {
            self.tally.count(self.members[member].dag());
        }
    }
}
