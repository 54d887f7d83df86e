//! Deletes, reverses or adds the arc between an ordered pair. It is its own reverse, so symmetric.

use super::Proposal;
use crate::dag::{Dag, Var};

pub fn propose(dag: &Dag, from: Var, to: Var) -> Proposal {
    if dag.has_arc(from, to) {
        Proposal::new([(to, dag.parents(to).without(from))], 0.0)
    } else {
        let reversed = dag.has_arc(to, from).then(|| (from, dag.parents(from).without(to)));
        Proposal::new(reversed.into_iter().chain([(to, dag.parents(to).with(from))]), 0.0)
    }
}
