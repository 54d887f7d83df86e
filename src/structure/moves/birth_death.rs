//! Gives a node a random new parent, or takes a random one away.
//!
//! The uniform move needs about n² tries to find a given arc again. A weak parent from outside the
//! tables would stay that long, and keep its child out of every block meanwhile.

use super::Proposal;
use crate::dag::{Dag, Var, VarSet};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

pub fn propose(dag: &Dag, child: Var, rng: &mut impl Rng) -> Option<Proposal> {
    let (parents, hastings) = draw(child, dag.parents(child), dag.variables(), rng)?;
    Some(Proposal::new([(child, parents)], libm::log(hastings)))
}

/// A new parent set, and q(old | new) / q(new | old).
pub fn draw(child: Var, parents: &VarSet, variables: usize, rng: &mut impl Rng) -> Option<(VarSet, f64)> {
    if rng.random() {
        let born = rng.random_range(0..variables as Var);
        (born != child && !parents.contains(born))
            .then(|| (parents.with(born), variables as f64 / (parents.len() + 1) as f64))
    } else {
        let &dead = parents.as_slice().choose(rng)?;
        Some((parents.without(dead), parents.len() as f64 / variables as f64))
    }
}
