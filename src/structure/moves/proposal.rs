//! New parent sets for a few variables, waiting for their scores.

use crate::dag::{Var, VarSet};
use crate::mcmc::accept;
use crate::score::{Key, Score, nats};
use crate::structure::chain::Chain;
use crate::structure::kernel::Context;
use crate::structure::tables::Slot;
use crate::structure::target::Target;
use smallvec::SmallVec;

type Changes = SmallVec<[(Var, VarSet); 2]>;

pub struct Proposal {
    changes: Changes,
    /// ln q(old | new) − ln q(new | old).
    pub log_hastings: f64,
    /// The change in the log likelihood, once known.
    gain: Option<Score>,
}

impl Proposal {
    pub fn new(changes: impl IntoIterator<Item = (Var, VarSet)>, log_hastings: f64) -> Self {
        Self { changes: changes.into_iter().collect(), log_hastings, gain: None }
    }

    /// A block move's draw for a chain whose own scores differ from those in the tables.
    pub fn from_tables(slots: &[(Var, Slot)], chain: &Chain, heat: f64, context: Context) -> Self {
        let tables = &context.kernel.tables;
        let proposal =
            Self::new(slots.iter().map(|&(child, slot)| (child, tables.of(child).sets()[slot as usize])), 0.0);
        let expected_gain = chain.gain_of_slots(slots, tables);
        Self { log_hastings: -proposal.log_target_ratio(chain, heat, expected_gain, context.target), ..proposal }
    }

    pub fn changes(&self) -> &[(Var, VarSet)] {
        &self.changes
    }

    pub fn is_allowed(&self, target: &Target) -> bool {
        self.changes.iter().all(|(child, parents)| target.allows(*child, parents))
    }

    /// Works out the gain, or else adds the sets that it lacks to `misses`.
    pub fn look_up(&mut self, chain: &Chain, context: Context, misses: &mut Vec<Key>) {
        let (before, completion) = (misses.len(), chain.completion_id());
        let mut family = |child: Var, parents: &VarSet| {
            context.cache.family_or_miss(child, parents, completion, misses).unwrap_or(0)
        };
        let mut gain = 0;
        for &(child, ref parents) in &self.changes {
            let old = match chain.slot(child) {
                Some(slot) if completion.is_none() => context.kernel.tables.of(child).score(slot),
                _ => family(child, chain.dag().parents(child)),
            };
            gain += family(child, parents) - old;
        }
        self.gain = (misses.len() == before).then_some(gain);
    }

    pub fn log_target_ratio(&self, chain: &Chain, heat: f64, gain: Score, target: &Target) -> f64 {
        let prior_change =
            |(child, parents): &(Var, VarSet)| target.log_prior_change(*child, chain.dag().parents(*child), parents);
        heat * nats(gain) + self.changes.iter().map(prior_change).sum::<f64>()
    }

    /// Accepts or rejects, once the cache has what [`Self::look_up`] lacked.
    pub fn decide(mut self, chain: &mut Chain, heat: f64, context: Context) -> bool {
        if self.gain.is_none() {
            self.look_up(chain, context, &mut Vec::new());
        }
        let gain = self.gain.expect("the misses were scored");
        if !accept(self.log_target_ratio(chain, heat, gain, context.target) + self.log_hastings, &mut chain.rng) {
            return false;
        }
        let undo: Changes = self.changes.iter().map(|&(child, _)| (child, *chain.dag().parents(child))).collect();
        let apply = |chain: &mut Chain, changes: &Changes| {
            changes.iter().for_each(|&(child, parents)| chain.set_parents(child, parents, &context.kernel.tables));
        };
        apply(chain, &self.changes);
        let closes_cycle = |((child, new), (_, old)): (&(Var, VarSet), &(Var, VarSet))| {
            !new.is_subset_of(old) && chain.dag().reaches(*child, new)
        };
        if self.changes.iter().zip(&undo).any(closes_cycle) {
            apply(chain, &undo);
            return false;
        }
        chain.log_likelihood += gain;
        true
    }
}
