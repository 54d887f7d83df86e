//! Reverses a covered arc, which walks an equivalence class.
//!
//! The likelihood stays the same, the two families trade sizes and so priors, and no cycle can
//! form. A node has at most one covered arc into it, so drawing the node is symmetric. Nodes
//! that an experiment or the user's knowledge sets apart break the tie, and are left alone.

use crate::dag::Var;
use crate::structure::chain::Chain;
use crate::structure::tables::Tables;
use crate::structure::target::Target;
use rand::RngExt;

/// Returns whether the drawn node had a covered arc.
pub fn step(chain: &mut Chain, target: &Target, tables: &Tables) -> bool {
    let variables = chain.dag().variables() as Var;
    let to = chain.rng.random_range(0..variables);
    let parents = *chain.dag().parents(to);
    let Some(from) = parents.iter().find(|&from| *chain.dag().parents(from) == parents.without(from)) else {
        return false;
    };
    let shared = parents.without(from);
    if !target.is_plain(from) || !target.is_plain(to) || !target.obeys_knowledge(from, &shared.with(to)) {
        return false;
    }
    chain.set_parents(to, shared, tables);
    chain.set_parents(from, shared.with(to), tables);
    true
}
