//! How much of each move a sweep makes.

use super::moves::Move;
use super::moves::block::MOST_NODES;
use super::target::Target;
use crate::dag::Var;
use crate::mcmc::Stream;
use crate::table::Table;
use itertools::Itertools;
use rand::RngExt;

/// Five to seven cost about the same for a given error; nine cost more, on hard tables too.
const BLOCK_SIZE: usize = 6;
const MOST_PASSES: usize = 32;
/// Redrawing the gaps and scoring anew cost about a pass for each so many rows.
const ROWS_PER_PASS: usize = 1000;
const LOCAL_SHARES: [(Move, usize); 4] =
    [(Move::BirthDeath, 13), (Move::Uniform, 1), (Move::Arc, 1), (Move::Substructure, 1)];

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Mix {
    /// A local step draws each of its moves from this list.
    pub local_moves: Vec<Move>,
    /// How many nodes take part in a local step.
    pub local_nodes: usize,
    /// Each local step starts a walk on this many of `walkers`.
    pub walks: usize,
    pub walkers: Vec<Var>,
    pub walk_steps: usize,
    /// Walkers that take an eighth of the steps.
    pub brief_walkers: Vec<Var>,
    /// After its local step, a sweep makes this many passes. Each ends with swaps and a draw.
    pub passes: usize,
    pub blocks_per_pass: usize,
    pub block_size: usize,
    /// Further blocks, of `block_size` nodes or more, where the edges mix worst.
    pub slow_blocks_per_pass: usize,
    /// The share of block moves that use only the cores of the tables.
    pub core_share: f64,
    pub reversals_per_pass: usize,
    /// Rounds of refill moves in a sweep, each of one block and one arc for every cold chain.
    pub refills: usize,
}

impl Mix {
    pub fn for_variables(variables: usize) -> Self {
        let block_size = variables.min(BLOCK_SIZE);

        Self {
            local_moves: LOCAL_SHARES.into_iter().flat_map(|(kind, share)| std::iter::repeat_n(kind, share)).collect(),
            local_nodes: variables,
            walks: 0,
            walkers: Vec::new(),
            walk_steps: 0,
            brief_walkers: Vec::new(),
            passes: 4,
            blocks_per_pass: (3 * variables).div_ceil(4 * block_size),
            block_size,
            slow_blocks_per_pass: 0,
            core_share: 0.875,
            reversals_per_pass: variables / 2,
            refills: 0,
        }
    }

    pub fn for_table(table: &Table) -> Self {
        let usual = Self::for_variables(table.variables());
        if !table.has_gaps() || table.is_continuous() {
            return usual;
        }
        // Between redraws a graph can only move among those that suit one completion, so passes
        // are few unless redrawing is dear.
        let by_gaps = table.gap_count().div_ceil(100 * table.variables()).min(usual.passes);
        Self { passes: (table.rows() / ROWS_PER_PASS).clamp(by_gaps, MOST_PASSES), refills: 1, ..usual }
    }

    /// Whether a stored mix can run on this table, in sweeps that end soon.
    pub fn is_sound(&self, table: &Table) -> bool {
        let variables = table.variables();
        let per_pass = [self.local_nodes, self.blocks_per_pass, self.slow_blocks_per_pass, self.reversals_per_pass];
        !self.local_moves.is_empty()
            && self.local_moves.iter().all(|kind| LOCAL_SHARES.iter().any(|share| share.0 == *kind))
            && per_pass.iter().all(|&count| count <= variables)
            && self.walkers.is_sorted_by(|a, b| a < b)
            && self.walkers.iter().all(|&walker| usize::from(walker) < variables)
            && self.walk_steps <= 1024
            && (1..=MOST_PASSES).contains(&self.passes)
            && (2..=variables.min(MOST_NODES)).contains(&self.block_size)
            && (0.0..=1.0).contains(&self.core_share)
            && self.refills <= 16 * Self::for_table(table).refills
    }

    /// One move, with just enough of the uniform move to reach every graph.
    #[cfg(any(test, feature = "internals"))]
    pub fn mostly(kind: Move, variables: usize) -> Self {
        let usual = Self::for_variables(variables);
        let uniform = Self {
            local_moves: vec![Move::Uniform],
            local_nodes: 2,
            passes: 1,
            blocks_per_pass: 0,
            reversals_per_pass: 0,
            ..usual
        };
        match kind {
            Move::Walk => Self { walks: 2, walkers: (0..variables as Var).collect(), walk_steps: 8, ..uniform },
            Move::Refill => Self { refills: 1, ..uniform },
            Move::CoveredReversal => Self { reversals_per_pass: variables, ..uniform },
            Move::Block => Self { blocks_per_pass: variables.min(4), ..uniform },
            _ => Self { local_moves: [vec![kind; 9], vec![Move::Uniform]].concat(), local_nodes: variables, ..uniform },
        }
    }

    /// For a posterior that is slow to settle.
    #[must_use]
    pub fn with_slow_blocks(self) -> Self {
        Self { slow_blocks_per_pass: self.blocks_per_pass.div_ceil(5), ..self }
    }

    /// Each node more costs almost three times as much, and is drawn half as often.
    pub fn draw_slow_block_size(&self, variables: usize, rng: &mut Stream) -> usize {
        (self.block_size + rng.random::<u32>().trailing_zeros() as usize).min(MOST_NODES).min(variables)
    }

    pub fn steps_of(&self, walker: Var) -> usize {
        self.walk_steps.div_ceil(if self.brief_walkers.contains(&walker) { 8 } else { 1 })
    }

    /// Adds nodes to those that take turns to walk.
    #[must_use]
    pub fn with_walkers(&self, more: Vec<Var>, brief_walkers: Vec<Var>, target: &Target) -> Self {
        let walkers = self.walkers.iter().copied().merge(more).dedup().collect_vec();
        let walks = walkers.len().div_ceil(3).min(target.variables().div_ceil(10));
        // A walk's cost grows with the rows, and the traps that it frees a chain from get rarer.
        // With gaps, no score outlasts a sweep.
        let walk_steps = (if target.table.has_gaps() { 8 } else { 128 } * 2000 / target.table.rows().max(2000)).max(2);
        Self { walkers, walks, walk_steps, brief_walkers, ..self.clone() }
    }
}
