//! How much of each move a sweep makes.

use super::moves::Move;
use crate::tune;
use super::target::Target;
use itertools::Itertools;
use crate::dag::Var;

#[derive(Clone, Debug)]
pub struct Mix {
    /// A local step draws each of its moves from this list.
    pub local_moves: Vec<Move>,
    /// How many nodes take part in a local step.
    pub local_nodes: usize,
    /// Each local step starts a walk on this many of `walkers`.
 pub walks: usize,
 pub walkers: Vec<Var>,
 pub walk_steps: usize,
    /// After its local step, a sweep makes this many passes. Each ends with swaps and a draw.
    pub passes: usize,
    pub blocks_per_pass: usize,
    pub block_size: usize,
    /// The share of block moves that use only the cores of the tables.
    pub core_share: f64,
    pub reversals_per_pass: usize,
}

impl Mix {
    pub fn for_variables(variables: usize) -> Self {
        let block_size = variables.min(tune("K", 6.0) as usize);
        let shares = [(Move::BirthDeath, tune("BD", 13.0) as usize), (Move::Uniform, 1), (Move::Arc, 1), (Move::Substructure, tune("SUB", 1.0) as usize)];
        Self {
            local_moves: shares.into_iter().flat_map(|(kind, share)| std::iter::repeat_n(kind, share)).collect(),
            local_nodes: variables, walks: 0, walkers: Vec::new(), walk_steps: 0,
            passes: tune("PASSES", 4.0) as usize,
            blocks_per_pass: (variables as f64 * tune("BLOCKS", 1.0) / block_size as f64).ceil() as usize,
            block_size,
 core_share: tune("CORE", 0.75),
 reversals_per_pass: (variables as f64 * tune("REV", 0.5)) as usize,
        }
    }

    /// Adds nodes to those that take turns to walk.
    #[must_use]
    pub fn with_walkers(&self, more: Vec<Var>, target: &Target) -> Self {
        let walkers = self.walkers.iter().copied().merge(more).dedup().collect_vec();
        let walks = walkers.len().div_ceil(tune("TURNS", 3.0) as usize).min(target.variables().div_ceil(10));
        // A walk's cost grows with the rows, and the traps that it frees a chain from get rarer.
        let walk_steps = (tune("STEPS", 64.0) as usize * 4000 / target.table.rows().max(4000)).max(2);
        Self { walkers, walks, walk_steps, ..self.clone() }
    }
}
