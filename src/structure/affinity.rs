//! Chooses blocks of nodes that are often adjacent, without looking at any current graph.

use super::events::Feature;
use crate::dag::{Var, VarSet};
use crate::mcmc::{Estimates, Stream};
use crate::structure::tables::Tables;
use rand::RngExt;
use rand::seq::IndexedRandom;

/// How many tickets a sure neighbour holds in a node's draw.
const TICKETS: f64 = 16.0;

/// The extra tickets, among the seeds of blocks, of the node whose edge has the largest error.
const FOCUS: f64 = 6.0;

pub struct Affinity {
    /// Each node's neighbours, repeated by affinity. [`VarSet::PAD`] stands for any node.
    tickets: Vec<Vec<Var>>,
    /// The nodes that a block can start from, repeated by how slowly their edges mix.
    seeds: Vec<Var>,
}

impl Affinity {
    fn new(variables: usize, links: impl Iterator<Item = (Var, Var, f64)>) -> Self {
        let mut tickets = vec![vec![VarSet::PAD; 2]; variables];
        for (a, b, adjacency) in links {
            let count = (TICKETS * adjacency.sqrt()).round() as usize;
            tickets[usize::from(a)].extend(std::iter::repeat_n(b, count));
            tickets[usize::from(b)].extend(std::iter::repeat_n(a, count));
        }
        Self { tickets, seeds: (0..variables as Var).collect() }
    }

    /// Before any draw, a node's neighbours are the members of its best parent sets.
    pub fn from_tables(variables: usize, tables: &Tables) -> Self {
        let best_sets = |child: Var| {
            tables.of(child).sets().iter().take(4).flat_map(VarSet::iter).map(move |parent| (parent, child, 0.1))
        };
        Self::new(variables, (0..variables as Var).flat_map(best_sets))
    }

    pub fn from_epoch(variables: usize, epoch: &Estimates) -> Self {
        let mut worst = vec![0.0f64; variables];
        for estimate in epoch.iter() {
            let (Feature::Arc(a, b) | Feature::Adjacency(a, b)) = Feature::from(estimate.event);
            for var in [a, b] {
                worst[usize::from(var)] = worst[usize::from(var)].max(estimate.error);
            }
        }
        let links = epoch.iter().filter_map(|estimate| match Feature::from(estimate.event) {
            Feature::Adjacency(a, b) => Some((a, b, estimate.probability)),
            Feature::Arc(..) => None,
        });
        let largest = epoch.largest_error().max(f64::MIN_POSITIVE);
        let seeds = (0..).zip(worst).flat_map(|(var, error)| {
            std::iter::repeat_n(var, 1 + (FOCUS * (error / largest).powi(2)).round() as usize)
        });
        Self { seeds: seeds.collect(), ..Self::new(variables, links) }
    }

    pub fn draw_block(&self, size: usize, rng: &mut Stream) -> VarSet {
        let mut block = VarSet::EMPTY.with(*self.seeds.choose(rng).expect("there is a variable"));
        while block.len() < size {
            let member = *block.as_slice().choose(rng).expect("the block has its seed");
            let next = match *self.tickets[usize::from(member)].choose(rng).expect("every node has tickets") {
                VarSet::PAD => rng.random_range(0..self.tickets.len() as Var),
                neighbour => neighbour,
            };
            if !block.contains(next) {
                block = block.with(next);
            }
        }
        block
    }
}
