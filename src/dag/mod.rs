//! Graphs, and the files that describe networks.

mod bif;
mod equivalence;
mod graph;
mod knowledge;
mod network_file;
mod packed;
mod set;
mod simulate;

pub use bif::{MOST_PROBABILITIES, Network, Node, checked_dag};
pub use equivalence::compelled_parents;
pub use graph::Dag;
pub use knowledge::Knowledge;
#[cfg(test)]
pub use knowledge::{Belief, Statement};
pub use network_file::{join_names, read_structure};
pub use packed::PackedDag;
pub use set::{Var, VarSet, bits};
