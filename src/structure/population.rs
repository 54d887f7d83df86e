//! Chains on one ladder that read each other's graphs and exchange heats.

use super::chain::Chain;
use super::events::Tally;
use super::kernel::Kernel;
use super::moves::block::{BlockMove, LANES, Lane};
use super::moves::{Move, Proposal, arc, birth_death, covered, substructure, uniform};
use super::target::Target;
use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::{Rate, Stream};
use crate::score::{Cache, Score, nats};
use hashbrown::HashMap;
use rand::seq::{IndexedRandom, SliceRandom};
use smallvec::SmallVec;

pub struct Pending {
    member: usize,
    kind: Move,
    pub proposal: Proposal,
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
    pub pending: Vec<Pending>,
    block_move: BlockMove,
    pub tally: Tally,
    pub rates: [Rate; Move::ALL.len()],
    pub swaps: Rate,
    /// The graph of the highest likelihood so far.
    pub best: (Score, Dag),
    /// How often each family was held at the end of a sweep, since this was last emptied.
    pub visits: HashMap<(Var, VarSet), u32>,
}

impl Population {
    pub fn new(members: Vec<Chain>, rng: Stream) -> Self {
        Self {
            on_rung: (0..members.len()).collect(),
            rng,
            nodes: (0..members[0].dag().variables() as Var).collect(),
            steps: 0,
            swap_rounds: 0,
            pending: Vec::new(),
            block_move: BlockMove::default(),
            tally: Tally::default(),
            rates: Default::default(),
            swaps: Rate::default(),
            best: (members[0].log_likelihood, members[0].dag().clone()),
            visits: HashMap::new(),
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
        let half = self.members.len() / 2;
        let (first, second) = self.members.split_at_mut(half);
        let (readers, read, offsets) = if self.steps.is_multiple_of(2) { (first, second, [0, half]) } else { (second, first, [half, 0]) };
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
                    Move::CoveredReversal | Move::Block => unreachable!("these moves make no proposals"),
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

    /// Ends the local step, then makes the passes of a sweep.
    pub fn advance(&mut self, target: &Target, kernel: &Kernel, cache: &Cache) {
        let rungs = self.rungs();
        for Pending { member, kind, proposal } in self.pending.drain(..) {
            let heat = kernel.ladder.heats()[rungs[member]];
            self.rates[kind as usize].record(proposal.decide(&mut self.members[member], heat, target, &kernel.tables, cache));
        }
        for _ in 0..kernel.mix.passes {
            self.pass(kernel);
        }
        if let Some(leader) = self.members.iter().filter(|chain| chain.log_likelihood > self.best.0).max_by_key(|chain| chain.log_likelihood) {
            self.best = (leader.log_likelihood, leader.dag().clone());
        }
    }

    /// Each member's rung.
    fn rungs(&self) -> SmallVec<[usize; LANES]> {
        let mut rungs = SmallVec::from_elem(0, self.members.len());
        self.on_rung.iter().enumerate().for_each(|(rung, &member)| rungs[member] = rung);
        rungs
    }

    fn pass(&mut self, kernel: &Kernel) {
        let rungs = self.rungs();
        let mut lanes: SmallVec<[Lane; LANES]> = self.members.iter_mut().zip(rungs).map(|(chain, rung)| Lane { chain, weights: kernel.weights(rung) }).collect();
        for lanes in lanes.chunks_mut(LANES) {
            for _ in 0..kernel.mix.blocks_per_pass {
                let block = kernel.affinity.draw_block(kernel.mix.block_size, &mut self.rng);
                self.block_move.step(&block, lanes, &kernel.tables, &mut self.rates[Move::Block as usize]);
            }
        }
        drop(lanes);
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

    pub fn note_visits(&mut self) {
        for (child, parents) in self.members.iter().flat_map(|chain| chain.dag().families()) {
            *self.visits.entry((child, *parents)).or_default() += 1;
        }
    }
}
