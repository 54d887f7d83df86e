//! How much of each move a sweep makes.

use super::moves::Move;
use crate::tune;

#[derive(Clone, Debug)]
pub struct Mix {
    /// A local step draws each of its moves from this list.
    pub local_moves: Vec<Move>,
    /// How many nodes take part in a local step.
    pub local_nodes: usize,
    /// After its local step, a sweep makes this many passes. Each ends with swaps and a draw.
    pub passes: usize,
    pub blocks_per_pass: usize,
    pub block_size: usize,
    pub reversals_per_pass: usize,
}

impl Mix {
    pub fn for_variables(variables: usize) -> Self {
        let block_size = variables.min(tune("K", 6.0) as usize);
        let shares = [(Move::BirthDeath, tune("BD", 13.0) as usize), (Move::Uniform, 1), (Move::Arc, 1), (Move::Substructure, tune("SUB", 1.0) as usize)];
        Self {
            local_moves: shares.into_iter().flat_map(|(kind, share)| std::iter::repeat_n(kind, share)).collect(),
            local_nodes: variables,
            passes: tune("PASSES", 4.0) as usize,
            blocks_per_pass: (variables as f64 * tune("BLOCKS", 1.0) / block_size as f64).ceil() as usize,
            block_size,
            reversals_per_pass: (variables as f64 * tune("REV", 0.5)) as usize,
        }
    }
}
