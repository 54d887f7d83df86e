//! Proposals that wait for their scores, and the step that draws one for every node.

use super::chain::Chain;
use super::kernel::Context;
use super::moves::walk::Walk;
use super::moves::{Move, Proposal, Rates, arc, birth_death, substructure, uniform};
use crate::dag::{Dag, Var};
use crate::mcmc::Stream;
use crate::score::Key;
use rand::seq::{IndexedRandom, SliceRandom};

pub struct Pending {
    pub member: usize,
    pub kind: Move,
    pub proposal: Proposal,
}

#[derive(Default)]
pub struct Queue {
    /// With their members.
    walks: Vec<(usize, Walk)>,
    pub pending: Vec<Pending>,
    /// The moves that had nothing to propose.
    void: Vec<Move>,
    /// The sets that they wait for.
    pub misses: Vec<Key>,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.walks.is_empty() && self.pending.is_empty() && self.void.is_empty()
    }

    pub fn push(&mut self, member: usize, kind: Move, mut proposal: Proposal, chain: &Chain, context: Context) {
        proposal.look_up(chain, context, &mut self.misses);
        self.pending.push(Pending { member, kind, proposal });
    }

    /// Draws the proposals of one local step. `heats` are the members'.
    ///
    /// A member's proposals change different nodes, so none alters the scores of another. The
    /// halves of the population take turns to read each other; the half that is read moves as
    /// if afterwards, by moves that read nobody.
    pub fn draw_local_step(
        &mut self,
        members: &mut [Chain],
        heats: &[f64],
        first_half_reads: bool,
        context: Context,
        rng: &mut Stream,
    ) {
        let mix = &context.kernel.mix;
        let walkers: Vec<Var> = mix.walkers.sample(rng, mix.walks).copied().collect();
        for (member, chain) in members.iter_mut().enumerate() {
            self.walks.extend(
                walkers
                    .iter()
                    .map(|&child| (member, Walk::new(chain, child, &walkers, heats[member], mix.steps_of(child)))),
            );
        }
        let mut nodes: Vec<Var> = context.target.table.vars().filter(|var| !walkers.contains(var)).collect();
        let half = members.len() / 2;
        let (first, second) = members.split_at_mut(half);
        let (readers, read, offsets) =
            if first_half_reads { (first, second, [0, half]) } else { (second, first, [half, 0]) };
        let others: Vec<&Dag> = read.iter().map(Chain::dag).collect();
        for (member, chain) in (offsets[0]..).zip(readers) {
            self.draw_for(member, chain, &others, &mut nodes, context, rng);
        }
        for (member, chain) in (offsets[1]..).zip(read) {
            self.draw_for(member, chain, &[], &mut nodes, context, rng);
        }
    }

    fn draw_for(
        &mut self,
        member: usize,
        chain: &mut Chain,
        others: &[&Dag],
        nodes: &mut [Var],
        context: Context,
        plan: &mut Stream,
    ) {
        let mix = &context.kernel.mix;
        let (mut nodes, _) = nodes.partial_shuffle(plan, mix.local_nodes);
        while let Some(&mut node) = nodes.split_off_first_mut() {
            let kind = *mix.local_moves.choose(plan).expect("some local move is in the mix");
            let mut partner = || nodes.split_off_first_mut().copied();
            let (dag, _, rng) = chain.parts();
            let proposal = match kind {
                Move::Arc | Move::Substructure if others.is_empty() => continue,
                Move::Uniform => partner().map(|to| uniform::propose(dag, node, to)),
                Move::Arc => partner().and_then(|other| arc::propose(dag, node, other, others, rng)),
                Move::Substructure => substructure::propose(dag, node, others, rng),
                Move::BirthDeath => birth_death::propose(dag, node, rng),
                Move::Walk | Move::CoveredReversal | Move::Block | Move::Refill | Move::Order => {
                    unreachable!("these moves are not drawn from the list")
                }
            };
            match proposal.filter(|proposal| proposal.is_allowed(context.target)) {
                Some(proposal) => self.push(member, kind, proposal, chain, context),
                None => self.void.push(kind),
            }
        }
    }

    /// Takes the walks as far as the cache allows.
    pub fn walk(&mut self, context: Context) {
        for (_, walk) in &mut self.walks {
            walk.advance(context.target, context.cache, &mut self.misses);
        }
    }

    /// Accepts or rejects everything, once nothing is missing.
    pub fn decide(&mut self, members: &mut [Chain], heats: &[f64], rates: &mut Rates, context: Context) {
        self.void.drain(..).for_each(|kind| rates[kind as usize].record(false));
        // Walks go first, while the graphs still have the descendants that the walks avoided.
        let finish = |(member, walk): (usize, Walk)| {
            Some(Pending { member, kind: Move::Walk, proposal: walk.finish(context.target)? })
        };
        for Pending { member, kind, proposal } in self.walks.drain(..).filter_map(finish).chain(self.pending.drain(..))
        {
            rates[kind as usize].record(proposal.decide(&mut members[member], heats[member], context));
        }
    }
}
