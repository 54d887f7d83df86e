//! Graphs, and the files that describe networks.

mod bif;
mod graph;
mod knowledge;
mod network_file;
mod set;
mod simulate;

pub use bif::{Network, Node};
pub use graph::Dag;
pub use knowledge::{Belief, Knowledge, Statement};
pub use network_file::{join_names, read_structure};
pub use set::{Var, VarSet, bits};
pub use simulate::Simulator;
