//! One population of a paper's sampler, whose members move one at a time.

use super::Recipe;
use crate::dag::{Dag, Var};
use crate::mcmc::Stream;
use crate::score::Key;
use crate::structure::chain::Chain;
use crate::structure::kernel::Context;
use crate::structure::moves::order::{Order, Ranking};
use crate::structure::moves::{Move, Proposal, arc, birth_death, substructure, uniform};
use crate::structure::record::Record;
use itertools::Itertools;
use rand::RngExt;
use smallvec::SmallVec;
use std::collections::VecDeque;

/// A miss also asks for what this many later steps would lack, were the graphs to stay as they are.
const LOOK_AHEAD: usize = 512;

#[derive(Clone, Copy)]
struct Step {
    member: usize,
    kind: Move,
    pair: [Var; 2],
}

pub struct Group {
    pub members: Vec<Chain>,
    /// Empty but for Order-MCMC.
    pub order: Order,
    /// For the plan, which does not depend on any graph.
    pub rng: Stream,
    pub iterations: u64,
    pub record: Record,
    plan: VecDeque<Step>,
    /// How many steps of the plan have asked for their scores.
    foreseen: usize,
    /// The first step's proposal, while it waits for its scores.
    waiting: Option<Proposal>,
}

impl Group {
    pub fn new(members: Vec<Chain>, order: Order, rng: Stream, iterations: u64, record: Record) -> Self {
        Self { members, order, rng, iterations, record, plan: VecDeque::new(), foreseen: 0, waiting: None }
    }

    pub fn plan(&mut self, recipe: Recipe, iterations: u64) {
        let (members, variables) = (self.members.len() as u32, self.members[0].dag().variables() as Var);
        for _ in 0..iterations {
            let (first, second) = (self.rng.random_range(0..variables), self.rng.random_range(0..variables - 1));
            let pair = [first, second + Var::from(second >= first)];
            self.plan.push_back(Step {
                member: self.rng.random_range(0..members) as usize,
                kind: recipe.draw(&mut self.rng),
                pair,
            });
        }
    }

    /// Carries the plan out, to its end or until scores are missing, which it returns.
    pub fn advance(&mut self, context: Context, ranking: &Ranking) -> Vec<Key> {
        let mut misses = Vec::new();
        while let Some(&step) = self.plan.front() {
            let mut proposal = self.waiting.take().or_else(|| self.propose(step, context, ranking));
            let chain = &mut self.members[step.member];
            proposal.iter_mut().for_each(|proposal| proposal.look_up(chain, context, &mut misses));
            if !misses.is_empty() {
                self.waiting = proposal;
                self.look_ahead(context, &mut misses);
                break;
            }
            let accepted = proposal.is_some_and(|proposal| proposal.decide(chain, 1.0, context));
            self.record.moves[if step.kind == Move::Order { Move::BirthDeath } else { step.kind } as usize]
                .record(accepted);
            if accepted || step.kind == Move::Order || self.iterations == 0 {
                self.record.note_if_best(context.target, chain.dag(), None, chain.log_likelihood);
            }
            self.end_iteration(context);
        }
        misses
    }

    fn propose(
        &mut self,
        Step { member, kind, pair: [a, b] }: Step,
        context: Context,
        ranking: &Ranking,
    ) -> Option<Proposal> {
        let (before, rest) = self.members.split_at_mut(member);
        let (chain, after) = rest.split_first_mut().expect("the member exists");
        if kind == Move::Order {
            self.record.moves[kind as usize].record(self.order.step([a, b], chain, ranking, &context.kernel.tables));
        }
        let others = || before.iter().chain(&*after).map(Chain::dag).collect::<SmallVec<[&Dag; 32]>>();
        let (dag, _, rng) = chain.parts();
        let proposal = match kind {
            Move::Arc => arc::propose(dag, a, b, &others(), rng),
            Move::Substructure => substructure::propose(dag, a, &others(), rng),
            Move::Order => {
                birth_death::propose(dag, a, rng).filter(|proposal| self.order.fits(a, &proposal.changes()[0].1))
            }
            _ => Some(uniform::propose(dag, a, b)),
        };
        proposal.filter(|proposal| proposal.is_allowed(context.target))
    }

    fn look_ahead(&mut self, context: Context, misses: &mut Vec<Key>) {
        let steps = self.plan.iter().take(LOOK_AHEAD).dropping(self.foreseen);
        for &Step { member, pair: [a, b], .. } in steps.filter(|step| step.kind == Move::Uniform) {
            let mut proposal = uniform::propose(self.members[member].dag(), a, b);
            if proposal.is_allowed(context.target) {
                proposal.look_up(&self.members[member], context, misses);
            }
        }
        self.foreseen = self.plan.len().min(LOOK_AHEAD);
    }

    /// The members take turns to be counted, one for as many iterations as there are variables.
    fn end_iteration(&mut self, Context { target, .. }: Context) {
        self.plan.pop_front();
        (self.foreseen, self.iterations) = (self.foreseen.saturating_sub(1), self.iterations + 1);
        let weights = self.members.iter().map(|chain| target.log_weight_of(chain.dag(), chain.log_likelihood));
        self.record.trace.offer(|| weights.sum::<f64>() / self.members.len() as f64);
        if self.iterations.is_multiple_of(target.variables() as u64) {
            let turn = self.iterations / target.variables() as u64 % self.members.len() as u64;
            self.record.count(&target.table, self.members[turn as usize].dag(), None);
        }
    }
}
