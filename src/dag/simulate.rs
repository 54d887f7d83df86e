//! Draws rows from a network.

use super::{Network, Var};
use rand::{Rng, RngExt};

pub struct Simulator<'a> {
    network: &'a Network,
    order: Vec<Var>,
    row: Vec<usize>,
}

impl<'a> Simulator<'a> {
    pub fn new(network: &'a Network) -> Self {
        Self { network, order: network.dag.topological_order(), row: vec![0; network.nodes.len()] }
    }

    /// The position of each variable's level.
    pub fn draw(&mut self, rng: &mut impl Rng) -> &[usize] {
        let nodes = &self.network.nodes;
        for &var in &self.order {
            let node = &nodes[usize::from(var)];
            let parents = node.parents.iter().map(|&parent| usize::from(parent));
            let chances = node
                .probabilities
                .row(parents.fold(0, |state, parent| state * nodes[parent].levels.len() + self.row[parent]));
            let mut left = rng.random::<f64>() * chances.sum();
            for (level, &chance) in chances.iter().enumerate().filter(|&(_, &chance)| chance > 0.0) {
                self.row[usize::from(var)] = level;
                left -= chance;
                if left < 0.0 {
                    break;
                }
            }
        }
        &self.row
    }
}
