//! Order-MCMC (Friedman and Koller, 2003): swaps two nodes of an order, summing over the parent sets that fit.
//!
//! The state is an order with a graph that fits it, so a graph weighs as much again for each order
//! that it fits. The sums run over the tables. A node whose set is outside them keeps it, and
//! births and deaths lead there, so the tables do not change that target.

use crate::dag::{Var, VarSet};
use crate::mcmc::{accept, is_permutation};
use crate::structure::chain::Chain;
use crate::structure::tables::{Slot, Tables};
use crate::structure::target::Target;
use itertools::Itertools;
use rand::RngExt;
use smallvec::{SmallVec, smallvec};

/// So far below the best set that fits, a table's sets add less than rounding error.
const NEGLIGIBLE_NATS: f64 = 45.0;

/// Each variable's sets by falling log weight.
pub struct Ranking(Vec<Vec<(VarSet, Slot, f64)>>);

/// Each variable's position.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Order(Vec<usize>);

impl Ranking {
    pub fn new(target: &Target, tables: &Tables) -> Self {
        let of_child = |child: Var| {
            let table = tables.of(child);
            let sets = (0..)
                .zip(table.sets())
                .map(|(slot, set)| (*set, slot, target.log_weight(child, set, table.score(slot))));
            sets.sorted_by(|a, b| b.2.total_cmp(&a.2)).collect()
        };
        Self(target.table.vars().map(of_child).collect())
    }

    /// The log of the total weight of the sets that fit, and one drawn from them.
    fn sum_and_draw(&self, order: &Order, child: Var, uniform: f64) -> Option<(f64, Slot)> {
        let mut sets = self.0[usize::from(child)].iter();
        let &(_, first, top) = sets.find(|set| order.fits(child, &set.0))?;
        let others = sets.take_while(|set| set.2 > top - NEGLIGIBLE_NATS).filter(|set| order.fits(child, &set.0));
        let mut total = 1.0;
        let mut running: SmallVec<[(f64, Slot); 32]> = smallvec![(total, first)];
        for &(_, slot, log_weight) in others {
            total += libm::exp(log_weight - top);
            running.push((total, slot));
        }
        Some((top + libm::log(total), running[running.partition_point(|&(sum, _)| sum < uniform * total)].1))
    }
}

impl Order {
    pub fn of(chain: &Chain) -> Self {
        let mut positions = vec![0; chain.dag().variables()];
        chain
            .dag()
            .topological_order()
            .into_iter()
            .enumerate()
            .for_each(|(position, var)| positions[usize::from(var)] = position);
        Self(positions)
    }

    /// Whether a stored order is one of the chain's variables, and its graph fits it.
    pub fn is_sound(&self, chain: &Chain) -> bool {
        is_permutation(&self.0, chain.dag().variables())
            && chain.dag().families().all(|(child, parents)| self.fits(child, parents))
    }

    pub fn fits(&self, child: Var, parents: &VarSet) -> bool {
        parents.iter().all(|parent| self.0[usize::from(parent)] < self.0[usize::from(child)])
    }

    /// Offers the swap, and then redraws the parents of every node that it concerns.
    pub fn step(&mut self, [a, b]: [Var; 2], chain: &mut Chain, ranking: &Ranking, tables: &Tables) -> bool {
        let mut swapped = self.clone();
        swapped.0.swap(a.into(), b.into());
        let ends = [a, b].map(|var| self.0[usize::from(var)]);
        let between =
            self.0.iter().positions(|position| (ends[0].min(ends[1])..=ends[0].max(ends[1])).contains(position));
        let (mut log_ratio, mut draws) = (0.0, Vec::new());
        for child in between.map(|var| var as Var) {
            if chain.slot(child).is_none() {
                log_ratio -= if swapped.fits(child, chain.dag().parents(child)) { 0.0 } else { f64::INFINITY };
                continue;
            }
            let uniform = chain.rng.random();
            let old = ranking.sum_and_draw(self, child, uniform).expect("the node's own set fits");
            let new = ranking.sum_and_draw(&swapped, child, uniform).unwrap_or((f64::NEG_INFINITY, old.1));
            log_ratio += new.0 - old.0;
            draws.push((child, [old.1, new.1]));
        }
        let accepted = accept(log_ratio, &mut chain.rng);
        draws.into_iter().for_each(|(child, slots)| chain.move_to_slot(child, slots[usize::from(accepted)], tables));
        if accepted {
            *self = swapped;
        }
        accepted
    }
}
