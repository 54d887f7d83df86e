//! Draws rows from a network.

use super::Network;
use itertools::Itertools;
use rand::{Rng, RngExt};

/// Rows are drawn a variable at a time within a strip, so that no draw waits for the one before.
const STRIP_CELLS: usize = 1 << 13;

impl Network {
    /// For each variable, the position of its level in each row.
    pub fn draw(&self, rows: usize, rng: &mut impl Rng) -> Vec<Vec<u32>> {
        let (order, mut columns) = (self.dag.topological_order(), vec![vec![0; rows]; self.nodes.len()]);
        let (strip_rows, mut states) = (STRIP_CELLS.div_ceil(order.len()), Vec::new());
        for first in (0..rows).step_by(strip_rows) {
            let strip = first..rows.min(first + strip_rows);
            let uniforms = (0..strip.len() * order.len()).map(|_| rng.random::<f64>()).collect_vec();
            for (turn, &var) in order.iter().enumerate() {
                let node = &self.nodes[usize::from(var)];
                states.splice(.., std::iter::repeat_n(0, strip.len()));
                for parent in node.parents.iter().map(|&parent| usize::from(parent)) {
                    let (levels, codes) = (self.nodes[parent].levels.len(), &columns[parent][strip.clone()]);
                    states.iter_mut().zip(codes).for_each(|(state, &code)| *state = *state * levels + code as usize);
                }
                let (table, levels) =
                    (node.probabilities.as_slice().expect("the rows are contiguous"), node.levels.len());
                let own = columns[usize::from(var)][strip.clone()].iter_mut().zip(&states);
                for ((code, state), uniform) in own.zip(uniforms[turn..].iter().step_by(order.len())) {
                    *code = pick(&table[state * levels..][..levels], *uniform);
                }
            }
        }
        columns
    }
}

/// Never a level that is impossible, whatever the rounding.
#[inline]
fn pick(chances: &[f64], uniform: f64) -> u32 {
    let (mut left, mut picked) = (uniform * chances.iter().sum::<f64>(), 0);
    for (level, &chance) in (0..).zip(chances) {
        picked = if (left >= 0.0) & (chance > 0.0) { level } else { picked };
        left -= chance;
    }
    picked
}
