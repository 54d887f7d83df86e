//! Redraws the parent sets of several nodes jointly, from their tables, by an exact Gibbs step.
//!
//! With the block's parents cleared, each variable is marked with the block nodes that it descends
//! from. A parent set's class is the union of its members' marks, and the graph is acyclic just
//! when the classes are. A node whose set is not in its table keeps that set; the move cannot
//! change which nodes those are. Up to eight chains share a block, one in each SIMD lane.

mod layers;
mod weights;
mod wide;

pub use layers::MOST_NODES;
pub use weights::Weights;
pub use wide::LANES;

use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::Rate;
use crate::structure::chain::Chain;
use crate::structure::tables::{Slot, Tables};
use fearless_simd::{Level, Simd, dispatch};
use layers::{Class, Fit, Layers, index_without};
use rand::RngExt;
use wide::Wide;

/// A class for each lane.
type Classes = [Class; LANES];

pub struct BlockMove {
    level: Level,
    /// Indexed by any `Var`, so that a set's padding reads an empty mark.
    marks: Box<[Classes; 1 << Var::BITS]>,
    marked: Vec<Var>,
    pending: Vec<Var>,
    /// For each block node, the classes of the sets in its table.
    classes: [Vec<Classes>; MOST_NODES],
    layers: Layers,
}

impl Default for BlockMove {
    fn default() -> Self {
        Self {
            level: Level::new(),
            marks: bytemuck::zeroed_box(),
            marked: Vec::new(),
            pending: Vec::new(),
            classes: Default::default(),
            layers: Layers::default(),
        }
    }
}

/// A chain, with the weights of the tables at its heat.
pub struct Lane<'a> {
    pub chain: &'a mut Chain,
    pub weights: &'a Weights,
}

impl BlockMove {
    /// Moves each of at most [`LANES`] chains. The block must be chosen without looking at them.
    pub fn step(&mut self, block: &VarSet, lanes: &mut [Lane], tables: &Tables, rate: &mut Rate) {
        dispatch!(self.level, simd => self.step_with(simd, block, lanes, tables, rate));
    }

    #[inline(always)]
    fn step_with<S: Simd>(&mut self, simd: S, block: &VarSet, lanes: &mut [Lane], tables: &Tables, rate: &mut Rate) {
        for (lane, Lane { chain, .. }) in lanes.iter().enumerate() {
            self.mark_descendants(block, lane, chain.dag());
        }
        self.layers.reset(block.len());
        for (node, var) in block.iter().enumerate() {
            self.sum_by_class(node, var, lanes, tables);
        }
        for var in self.marked.drain(..) {
            self.marks[usize::from(var)] = Classes::default();
        }
        self.layers.solve(simd);
        for (lane, Lane { chain, weights }) in lanes.iter_mut().enumerate() {
            rate.record(self.redraw(block, lane, chain, weights, tables).unwrap_or(false));
        }
    }

    #[inline(always)]
    fn mark_descendants(&mut self, block: &VarSet, lane: usize, dag: &Dag) {
        // Marking the block nodes fully for now stops every search at them.
        block.iter().for_each(|var| self.marks[usize::from(var)][lane] = Class::MAX);
        for (node, var) in block.iter().enumerate() {
            self.pending.push(var);
            while let Some(reached) = self.pending.pop() {
                self.marked.push(reached);
                for &child in dag.children(reached) {
                    let mark = &mut self.marks[usize::from(child)][lane];
                    if *mark & 1 << node == 0 {
                        *mark |= 1 << node;
                        self.pending.push(child);
                    }
                }
            }
        }
        block.iter().enumerate().for_each(|(node, var)| self.marks[usize::from(var)][lane] = 1 << node);
    }

    #[inline(always)]
    fn sum_by_class(&mut self, node: usize, var: Var, lanes: &[Lane], tables: &Tables) {
        let classes = &mut self.classes[node];
        classes.clear();
        for set in tables.of(var).sets() {
            classes.push(class_of(&self.marks, set));
        }
        let sums = self.layers.weights_mut(node);
        let cyclic = sums.len() - 1;
        let index = |class: Class| if class >> node & 1 == 0 { index_without(class.into(), node) } else { cyclic };
        let weights: [&[Wide]; LANES] = std::array::from_fn(|lane| lanes[lane.min(lanes.len() - 1)].weights.of(var));
        for (slot, classes) in classes.iter().enumerate() {
            for lane in 0..LANES {
                let sum = &mut sums[index(classes[lane])];
                sum.set(lane, sum.get(lane).plus(weights[lane][slot]));
            }
        }
        for (lane, Lane { chain, .. }) in lanes.iter().enumerate().filter(|(_, lane)| lane.chain.slot(var).is_none()) {
            sums.iter_mut().for_each(|sum| sum.set(lane, Wide::TINY));
            sums[index(class_of(&self.marks, chain.dag().parents(var))[lane])].set(lane, Wide::ONE);
        }
    }

    /// Returns whether the graph changed, or `None` if rounding left nothing to draw.
    #[inline(always)]
    fn redraw(&mut self, block: &VarSet, lane: usize, chain: &mut Chain, weights: &Weights, tables: &Tables) -> Option<bool> {
        let fits = self.layers.draw(lane, &mut chain.rng)?;
        let mut slots = [None; MOST_NODES];
        for (node, var) in block.iter().enumerate() {
            if chain.slot(var).is_some() {
                slots[node] = Some(self.draw_set(lane, node, fits[node], weights.of(var), chain.rng.random())?);
            }
        }
        let mut changed = false;
        for (var, new) in block.iter().zip(slots) {
            if let (Some(old), Some(new)) = (chain.slot(var), new)
                && old != new
            {
                chain.log_likelihood += tables.of(var).score(new) - tables.of(var).score(old);
                chain.place(var, new, tables);
                changed = true;
            }
        }
        Some(changed)
    }

    #[inline(always)]
    fn draw_set(&self, lane: usize, node: usize, fit: Fit, weights: &[Wide], uniform: f64) -> Option<Slot> {
        let total = self.layers.admitted_weight(lane, node, fit);
        let mut left = uniform * total.mantissa;
        for (slot, classes) in self.classes[node].iter().enumerate() {
            if fit.admits(classes[lane]) {
                left -= weights[slot].in_units(total.exponent);
                if left < 0.0 {
                    return Some(slot as Slot);
                }
            }
        }
        None
    }
}

#[inline(always)]
fn class_of(marks: &[Classes; 1 << Var::BITS], set: &VarSet) -> Classes {
    let mut classes = Classes::default();
    for members in set.padded().as_chunks::<4>().0 {
        if members[0] == VarSet::PAD {
            break;
        }
        for &member in members {
            let marks = &marks[usize::from(member)];
            classes = std::array::from_fn(|lane| classes[lane] | marks[lane]);
        }
    }
    classes
}
