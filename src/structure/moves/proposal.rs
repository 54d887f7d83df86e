//! New parent sets for one or two variables, waiting for their scores.

use crate::dag::{Var, VarSet};
use crate::mcmc::accept;
use crate::score::{Cache, Score, nats};
use crate::structure::chain::Chain;
use crate::structure::tables::Tables;
use crate::structure::target::Target;
use smallvec::SmallVec;

pub struct Proposal {
    changes: SmallVec<[(Var, VarSet); 2]>,
    /// ln q(old | new) − ln q(new | old).
    pub log_hastings: f64,
    /// The change in the log likelihood, once known.
    gain: Option<Score>,
}

impl Proposal {
    pub fn new(changes: impl IntoIterator<Item = (Var, VarSet)>, log_hastings: f64) -> Self {
        Self { changes: changes.into_iter().collect(), log_hastings, gain: None }
    }

    pub fn obeys_caps(&self, target: &Target) -> bool {
        self.changes.iter().all(|(child, parents)| target.allows(*child, parents))
    }

    /// Works out the gain, or else adds the sets that it lacks to `misses`.
    pub fn look_up(&mut self, chain: &Chain, tables: &Tables, cache: &Cache, misses: &mut Vec<VarSet>) {
        let before = misses.len();
        let mut family = |child: Var, parents: &VarSet| cache.family_or_miss(child, parents, misses).unwrap_or(0);
        let mut gain = 0;
        for &(child, ref parents) in &self.changes {
            let old = chain
                .slot(child)
                .map_or_else(|| family(child, chain.dag().parents(child)), |slot| tables.of(child).score(slot));
            gain += family(child, parents) - old;
        }
        self.gain = (misses.len() == before).then_some(gain);
    }

    /// Accepts or rejects, once the cache has what [`Self::look_up`] lacked.
    pub fn decide(mut self, chain: &mut Chain, heat: f64, target: &Target, tables: &Tables, cache: &Cache) -> bool {
        if self.gain.is_none() {
            self.look_up(chain, tables, cache, &mut Vec::new());
        }
        let gain = self.gain.expect("the misses were scored");
        let prior_change = |(child, parents): &(Var, VarSet)| {
            target.log_prior(parents.len()) - target.log_prior(chain.dag().parents(*child).len())
        };
        let log_ratio = heat * nats(gain) + self.changes.iter().map(prior_change).sum::<f64>() + self.log_hastings;
        if !accept(log_ratio, &mut chain.rng) {
            return false;
        }
        let undo: SmallVec<[(Var, VarSet); 2]> =
            self.changes.iter().map(|&(child, _)| (child, *chain.dag().parents(child))).collect();
        let apply = |chain: &mut Chain, changes: &[(Var, VarSet)]| {
            changes.iter().for_each(|&(child, parents)| chain.set_parents(child, parents, tables));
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
