//! Starting graphs from mutual information, as in HSMHS. They shape the start alone.

use super::Work;
use super::target::Target;
use crate::dag::{Dag, Var, VarSet};
use crate::error::Result;
use crate::mcmc::{Stream, stream};
use crate::score::{Fan, Rows, Statistic, nats, sets_per_batch};
use ndarray::Array2;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

/// The most parents that a random start gives a node.
const MOST_START_PARENTS: usize = 3;

pub struct Information(Array2<f32>);

/// A member's stream, or without one the population's own.
pub fn stream_of(seed: u64, population: usize, member: Option<usize>) -> Stream {
    stream(seed, (population as u64) << 32 | member.map_or(0, |member| member as u64 + 1))
}

impl Information {
    pub fn measure(target: &Target, work: &mut Work) -> Result<Self> {
        let (variables, rows) = (target.variables(), target.table.rows() as f64);
        let alone = work.score(
            Statistic::Information,
            &[Fan { rows: Rows::ALL, base: VarSet::EMPTY, extras: target.table.vars() }],
        )?;
        let fans: Vec<Fan> = (1..variables as Var)
            .map(|var| Fan { rows: Rows::ALL, base: VarSet::EMPTY.with(var), extras: 0..var })
            .collect();
        let mut information = Array2::zeros((variables, variables));
        let batches = fans.chunks((sets_per_batch(&target.table) / variables).max(1)).map(|batch| ((), batch.to_vec()));
        let log_rows = libm::log(rows);
        work.score_in_turn(Statistic::Information, batches, |(), _, scores| {
            for with_earlier in scores {
                let a = with_earlier.len();
                for (b, joint) in with_earlier.iter().enumerate() {
                    let value = (nats(joint - alone[a] - alone[b]) / rows + log_rows) as f32;
                    (information[[a, b]], information[[b, a]]) = (value, value);
                }
            }
        })?;
        Ok(Self(information))
    }

    /// With a threshold, HSMHS's start; without, a random graph.
    pub fn start(&self, member: usize, threshold: Option<f32>, rng: &mut Stream) -> Dag {
        match threshold {
            Some(threshold) if member == 0 => self.spanning_tree(threshold, rng),
            _ => self.random_dag(threshold.unwrap_or(f32::MIN), rng),
        }
    }

    /// The maximum spanning forest over the pairs that reach `threshold`, from a random root.
    fn spanning_tree(&self, threshold: f32, rng: &mut Stream) -> Dag {
        let mut dag = Dag::empty(self.0.nrows());
        // Each node outside the tree, with its strongest link into it.
        let mut outside: Vec<(usize, f32, Option<usize>)> =
            (0..self.0.nrows()).map(|node| (node, threshold, None)).collect();
        outside.shuffle(rng);
        while let Some(next) = (0..outside.len()).max_by(|&a, &b| outside[a].1.total_cmp(&outside[b].1)) {
            let (joined, _, parent) = outside.swap_remove(next);
            dag.set_parents(joined as Var, parent.map(|parent| parent as Var).into_iter().collect());
            for (node, strength, link) in &mut outside {
                if self.0[[joined, *node]] > *strength {
                    (*strength, *link) = (self.0[[joined, *node]], Some(joined));
                }
            }
        }
        dag
    }

    /// A random graph over the pairs that reach `threshold`.
    fn random_dag(&self, threshold: f32, rng: &mut Stream) -> Dag {
        let mut dag = Dag::empty(self.0.nrows());
        let mut order: Vec<Var> = (0..self.0.nrows() as Var).collect();
        order.shuffle(rng);
        for (position, &child) in order.iter().enumerate() {
            let row = self.0.row(child.into());
            let candidates: Vec<Var> =
                order[..position].iter().copied().filter(|&parent| row[usize::from(parent)] >= threshold).collect();
            let count = rng.random_range(1..=MOST_START_PARENTS);
            dag.set_parents(child, candidates.sample(rng, count).copied().collect());
        }
        dag
    }
}
