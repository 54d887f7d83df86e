//! Many births and deaths on one node in a row, as one proposal.
//!
//! BDeu gives a variable with a rare level countless large parent sets that happen to isolate
//! its rare rows. Each is too light for the tables, yet holds a chain for thousands of single
//! steps. A walk takes those steps at the cost of their scores alone. It is reversible for the
//! node's own weights, so its end is accepted unless that closes a cycle.

use super::{Proposal, birth_death};
use crate::dag::{Var, VarSet};
use crate::mcmc::accept;
use crate::score::{Cache, Key, Score, nats};
use crate::structure::chain::Chain;
use crate::structure::target::Target;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

pub struct Walk {
    child: Var,
    completion: Option<u16>,
    heat: f64,
    steps_left: usize,
    /// Parents that would close a cycle whatever the other walks do.
    barred: Vec<bool>,
    start: VarSet,
    parents: VarSet,
    /// The scores of `start` and `parents`, once known.
    scores: Option<[Score; 2]>,
    /// A drawn step, with its Hastings ratio, that waits for its score.
    waiting: Option<(VarSet, f64)>,
    /// Its own, since the order in which walks advance depends on the cache.
    rng: Xoshiro256PlusPlus,
}

impl Walk {
    /// `walkers` are the nodes of this graph that walk in the same step, `child` among them.
    pub fn new(chain: &mut Chain, child: Var, walkers: &[Var], heat: f64, steps: usize) -> Self {
        let completion = chain.completion_id();
        let (dag, _, rng) = chain.parts();
        let mut barred = vec![false; dag.variables()];
        let mut pending = vec![child];
        while let Some(reached) = pending.pop() {
            let unseen =
                |next: &Var| !walkers.contains(next) && !std::mem::replace(&mut barred[usize::from(*next)], true);
            pending.extend(dag.children(reached).iter().copied().filter(unseen));
        }
        let start = *dag.parents(child);
        Self {
            child,
            completion,
            heat,
            steps_left: steps,
            barred,
            start,
            parents: start,
            scores: None,
            waiting: None,
            rng: SeedableRng::from_rng(rng),
        }
    }

    /// Walks on until the end, or until a score is missing, which it adds to `misses`.
    pub fn advance(&mut self, target: &Target, cache: &Cache, misses: &mut Vec<Key>) -> Option<()> {
        if self.scores.is_none() {
            self.scores = Some([cache.family_or_miss(self.child, &self.start, self.completion, misses)?; 2]);
        }
        while self.steps_left > 0 {
            if self.waiting.is_none() {
                let is_open = |(parents, _): &(VarSet, f64)| {
                    !parents.iter().any(|parent| self.barred[usize::from(parent)]) && target.allows(self.child, parents)
                };
                self.waiting =
                    birth_death::draw(self.child, &self.parents, target.variables(), &mut self.rng).filter(is_open);
            }
            if let Some((parents, hastings)) = self.waiting {
                let (score, [first, current]) =
                    (cache.family_or_miss(self.child, &parents, self.completion, misses)?, self.scores?);
                if accept(
                    self.log_ratio(target, (&self.parents, current), (&parents, score)) + libm::log(hastings),
                    &mut self.rng,
                ) {
                    (self.parents, self.scores) = (parents, Some([first, score]));
                }
            }
            (self.waiting, self.steps_left) = (None, self.steps_left - 1);
        }
        Some(())
    }

    fn log_ratio(&self, target: &Target, old: (&VarSet, Score), new: (&VarSet, Score)) -> f64 {
        self.heat * nats(new.1 - old.1) + target.log_prior(self.child, new.0) - target.log_prior(self.child, old.0)
    }

    /// `None` if the walk ended where it began.
    pub fn finish(self, target: &Target) -> Option<Proposal> {
        let [first, last] = self.scores.expect("the walk has ended");
        let log_hastings = -self.log_ratio(target, (&self.start, first), (&self.parents, last));
        (self.parents != self.start).then(|| Proposal::new([(self.child, self.parents)], log_hastings))
    }
}
