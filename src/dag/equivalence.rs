//! The arcs that every graph of an equivalence class shares.

use super::{Dag, Var, VarSet};

/// For each variable, the parents that it has in every equivalent graph.
///
/// `is_fixed(from, to)` names the arcs that an experiment or the user's knowledge keeps from being
/// turned round. With those and the colliders as the start, Meek's four rules find the rest.
pub fn compelled_parents(dag: &Dag, is_fixed: impl Fn(Var, Var) -> bool) -> Vec<VarSet> {
    let (mut compelled, mut open) = (vec![VarSet::EMPTY; dag.variables()], Vec::new());
    for [from, to] in dag.arcs() {
        if dag.parents(to).iter().any(|other| other != from && !dag.are_adjacent(other, from)) || is_fixed(from, to) {
            compelled[usize::from(to)] = compelled[usize::from(to)].with(from);
        } else {
            open.push([from, to]);
        }
    }
    loop {
        let before = open.len();
        open.retain(|&[from, to]| {
            let follows = follows_from(dag, &compelled, from, to);
            if follows {
                compelled[usize::from(to)] = compelled[usize::from(to)].with(from);
            }
            !follows
        });
        if open.len() == before {
            return compelled;
        }
    }
}

/// Whether turning the arc round would close a cycle or make a new collider.
fn follows_from(dag: &Dag, compelled: &[VarSet], from: Var, to: Var) -> bool {
    let into = |var: Var| &compelled[usize::from(var)];
    let is_open_neighbour = |var: Var| dag.are_adjacent(var, from) && !into(from).contains(var);
    let by_way_of = |middle: Var| {
        into(middle).contains(from)
            || into(middle).iter().any(|far| dag.are_adjacent(far, from) && !dag.are_adjacent(far, to))
            || (is_open_neighbour(middle)
                && into(to)
                    .iter()
                    .any(|other| other > middle && is_open_neighbour(other) && !dag.are_adjacent(other, middle)))
    };
    into(from).iter().any(|parent| !dag.are_adjacent(parent, to)) || into(to).iter().any(by_way_of)
}
