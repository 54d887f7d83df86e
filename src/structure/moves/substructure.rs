//! HSMHS's substructure move: proposes the parent set that a node has in another member.

use super::Proposal;
use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::Stream;
use crate::structure::target::MOST_PARENTS;
use rand::RngExt;
use rand::seq::IndexedRandom;
use smallvec::SmallVec;

/// The share of proposals drawn arc by arc, without which a copy could not always be undone.
const ARC_BY_ARC: f64 = 0.1;

pub fn propose(dag: &Dag, child: Var, others: &[&Dag], rng: &mut Stream) -> Option<Proposal> {
    let mixture =
        Mixture { sets: others.iter().map(|other| other.parents(child)).collect(), child, variables: dag.variables() };
    let (old, new) = (dag.parents(child), mixture.draw(rng)?);
    (new != *old).then(|| Proposal::new([(child, new)], libm::log(mixture.density(old) / mixture.density(&new))))
}

struct Mixture<'a> {
    sets: SmallVec<[&'a VarSet; 8]>,
    child: Var,
    variables: usize,
}

impl Mixture<'_> {
    /// The smoothed frequency of an arc that `holders` of the members have.
    fn frequency(&self, holders: usize) -> f64 {
        (holders as f64 + 1.0 / self.variables as f64) / (self.sets.len() + 1) as f64
    }

    fn frequency_of(&self, parent: Var) -> f64 {
        self.frequency(self.sets.iter().filter(|set| set.contains(parent)).count())
    }

    /// `None` stands for a set that is too large for any cap.
    fn draw(&self, rng: &mut Stream) -> Option<VarSet> {
        if !rng.random_bool(ARC_BY_ARC) {
            return self.sets.choose(rng).map(|&&set| set);
        }
        let candidates = (0..self.variables as Var).filter(|&parent| parent != self.child);
        let set: VarSet =
            candidates.filter(|&parent| rng.random_bool(self.frequency_of(parent))).take(MOST_PARENTS + 1).collect();
        (set.len() <= MOST_PARENTS).then_some(set)
    }

    fn density(&self, set: &VarSet) -> f64 {
        let mut seen: SmallVec<[Var; 32]> = self.sets.iter().flat_map(|set| set.iter()).chain(set.iter()).collect();
        seen.sort_unstable();
        seen.dedup();
        let chance = |&parent: &Var| {
            if set.contains(parent) { self.frequency_of(parent) } else { 1.0 - self.frequency_of(parent) }
        };
        let unseen = libm::pow(1.0 - self.frequency(0), (self.variables - 1 - seen.len()) as f64);
        let copies = self.sets.iter().filter(|&&other| other == set).count();
        (1.0 - ARC_BY_ARC) * copies as f64 / self.sets.len() as f64
            + ARC_BY_ARC * unseen * seen.iter().map(chance).product::<f64>()
    }
}
