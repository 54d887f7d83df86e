//! Redraws a chain's gaps given its graph, one at a time, with the parameters integrated out.
//!
//! Drawing the parameters first would be right only at β = 1.

mod categorical;
mod continuous;
pub mod counts;

use crate::dag::{Dag, Var};
use crate::mcmc::Stream;
use crate::structure::target::Target;
use crate::table::{Cells, Table};

/// Returns the log probability of the new values if they are categorical, and otherwise 0.
pub fn redraw(target: &Target, dag: &Dag, cells: &mut Cells, heat: f64, rng: &mut Stream) -> f64 {
    if target.table.is_continuous() {
        continuous::redraw(&target.table, dag, cells, heat, rng);
        0.0
    } else {
        categorical::redraw(&target.table, target.ess, dag, cells, heat, rng)
    }
}

/// For each child whose family has a gap, what `build` makes of it.
fn families_with_gaps<T>(table: &Table, dag: &Dag, build: impl Fn(Var) -> T) -> Vec<Option<T>> {
    let has_gaps = |child: Var| dag.parents(child).iter().chain([child]).any(|var| !table.gaps(var).is_empty());
    table.vars().map(|child| has_gaps(child).then(|| build(child))).collect()
}

/// The families that `var` is in, its own first.
fn families_of<'a, T>(families: &'a mut [Option<T>], dag: &Dag, var: Var) -> Vec<&'a mut T> {
    let (before, own) = families.split_at_mut(var.into());
    let (own, after) = own.split_first_mut().expect("every variable has a place");
    let others = (0..).zip(before).chain((var + 1..).zip(after)).filter(|(child, _)| dag.children(var).contains(child));
    std::iter::once(own).chain(others.map(|(_, family)| family)).flatten().collect()
}
