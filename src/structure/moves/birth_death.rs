//! Gives a node a random new parent, or takes a random one away.
//!
//! The uniform move needs about n² tries to find a given arc again. A weak parent from outside the
//! tables would stay that long, and keep its child out of every block meanwhile.

use super::Proposal;
use crate::dag::{Dag, Var};
use crate::mcmc::Stream;
use rand::RngExt;
use rand::seq::IndexedRandom;

pub fn propose(dag: &Dag, child: Var, rng: &mut Stream) -> Option<Proposal> {
    let parents = dag.parents(child);
    let variables = dag.variables() as f64;
    if rng.random() {
        let born = rng.random_range(0..dag.variables() as Var);
        let is_new = born != child && !parents.contains(born);
        is_new.then(|| Proposal::new([(child, parents.with(born))], libm::log(variables / (parents.len() + 1) as f64)))
    } else {
        let &dead = parents.as_slice().choose(rng)?;
        Some(Proposal::new([(child, parents.without(dead))], libm::log(parents.len() as f64 / variables)))
    }
}
