//! Redraws the parent sets of several nodes jointly, from their tables, by an exact Gibbs step.
//!
//! With the block's parents cleared, each variable is marked with the block nodes that it descends
//! from. A parent set's class is the union of its members' marks, and the graph is acyclic just
//! when the classes are. A node whose set is not on offer keeps that set; the move cannot
//! change which nodes those are. Up to eight chains share a block, one in each SIMD lane.

mod layers;
mod weights;

pub use layers::MOST_NODES;
pub use weights::Weights;

use crate::dag::{Dag, Var, VarSet};

use crate::structure::chain::Chain;
use crate::structure::roots::{Fit, index_without};
use crate::structure::tables::{Slot, Tables};
use crate::structure::wide::{LANES, Lanes, PerLane, Vector, Wide};
use fearless_simd::{Level, dispatch, prelude::*, u16x8};
use layers::{Class, Layers};
use rand::RngExt;
use weights::Band;

/// A class for each lane.
type Classes = [Class; LANES];

const BAND_SUMS: usize = 1 << MOST_NODES;

pub struct BlockMove {
    level: Level,
    /// Indexed by any `Var`, so that a set's padding reads an empty mark.
    marks: Box<[Classes; 1 << Var::BITS]>,
    marked: Vec<Var>,
    pending: Vec<Var>,
    /// For each block node, the classes of the sets in its table.
    classes: [Vec<Classes>; MOST_NODES],
    /// One band's weights by class; all zero between bands.
    band_sums: Box<[PerLane; BAND_SUMS]>,
    layers: Layers,
    changes: [Vec<(Var, Slot)>; LANES],
}

impl Default for BlockMove {
    fn default() -> Self {
        Self {
            level: Level::new(),
            marks: bytemuck::zeroed_box(),
            marked: Vec::new(),
            pending: Vec::new(),
            classes: Default::default(),
            band_sums: Box::new([PerLane::default(); BAND_SUMS]),
            layers: Layers::default(),
            changes: Default::default(),
        }
    }
}

/// The sets that a block move chooses among.
#[derive(Clone, Copy)]
pub struct Menu<'a> {
    pub tables: &'a Tables,
    pub weights: &'a Weights,
    /// Whether to offer only the core of each table, which is far quicker to sum.
    pub core_only: bool,
}

impl Menu<'_> {
    #[inline(always)]
    fn sets(&self, var: Var) -> &[VarSet] {
        let table = self.tables.of(var);
        &table.sets()[..if self.core_only { table.core_len() } else { table.sets().len() }]
    }

    #[inline(always)]
    fn bands(&self, var: Var) -> impl Iterator<Item = &Band> {
        let offered = self.sets(var).len();
        self.weights.of(var).bands.iter().take_while(move |band| band.slots.start < offered)
    }

    /// The slot of the chain's parent set, if that is on offer.
    #[inline(always)]
    fn slot(&self, chain: &Chain, var: Var) -> Option<Slot> {
        chain.slot(var).filter(|&slot| (slot as usize) < self.sets(var).len())
    }
}

impl BlockMove {
    /// Draws the changes for each of at most [`LANES`] chains. The block must be chosen without
    /// looking at them.
    pub fn draw(&mut self, block: &VarSet, chains: &mut [&mut Chain], menu: Menu) -> &[Vec<(Var, Slot)>] {
        dispatch!(self.level, _ => for (lane, chain) in chains.iter().enumerate() {
            self.mark_descendants(block, lane, chain.dag());
        });
        self.layers.reset(block.len());
        dispatch!(self.level, simd => for (node, var) in block.iter().enumerate() {
            self.sum_by_class(simd, node, var, chains, menu);
        });
        for var in self.marked.drain(..) {
            self.marks[usize::from(var)] = Classes::default();
        }
        dispatch!(self.level, simd => self.layers.solve(simd));
        dispatch!(self.level, _ => for (lane, chain) in chains.iter_mut().enumerate() {
            if self.redraw(block, lane, chain, menu).is_none() {
                self.changes[lane].clear();
            }
        });
        &self.changes[..chains.len()]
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
    fn sum_by_class<S: Simd>(&mut self, simd: S, node: usize, var: Var, chains: &[&mut Chain], menu: Menu) {
        let (sets, weights) = (menu.sets(var), menu.weights.of(var));
        let classes = &mut self.classes[node];
        classes.resize(classes.len().max(sets.len()), Classes::default());
        for (classes, set) in classes.iter_mut().zip(sets) {
            *classes = class_of(simd, &self.marks, set).to_array();
        }
        let sums = self.layers.weights_mut(node);
        let cyclic = sums.len() - 1;
        for band in menu.bands(var) {
            let classes = &classes[band.slots.clone()];
            for (classes, plain) in classes.iter().zip(&weights.plain[band.slots.clone()]) {
                for (lane, index) in indexes(simd, classes, node, cyclic).into_iter().enumerate() {
                    self.band_sums[usize::from(index) % BAND_SUMS].0[lane] += plain.0[lane];
                }
            }
            if classes.len() * LANES >= cyclic {
                for (sum, plain) in sums[..cyclic].iter_mut().zip(self.band_sums.iter_mut()) {
                    carry(simd, plain, band, sum);
                }
            } else {
                for classes in classes {
                    for index in indexes(simd, classes, node, cyclic).map(usize::from) {
                        carry(simd, &mut self.band_sums[index], band, &mut sums[index]);
                    }
                }
            }
            self.band_sums[cyclic] = PerLane::default();
        }
        for (lane, chain) in chains.iter().enumerate() {
            if menu.slot(chain, var).is_none() {
                let class = class_of(simd, &self.marks, chain.dag().parents(var))[lane];
                sums.iter_mut().for_each(|sum| sum.set(lane, Wide::TINY));
                sums[index_without(class.into(), node)].set(lane, Wide::ONE);
            }
        }
    }

    /// `None` if rounding left nothing to draw.
    #[inline(always)]
    fn redraw(&mut self, block: &VarSet, lane: usize, chain: &mut Chain, menu: Menu) -> Option<()> {
        self.changes[lane].clear();
        let fits = self.layers.draw(lane, &mut chain.rng)?;
        for (node, var) in block.iter().enumerate() {
            if let Some(old) = menu.slot(chain, var) {
                let new = self.draw_set(lane, node, var, fits[node], menu, chain.rng.random())?;
                self.changes[lane].extend((new != old).then_some((var, new)));
            }
        }
        Some(())
    }

    #[inline(always)]
    fn draw_set(&self, lane: usize, node: usize, var: Var, fit: Fit, menu: Menu, uniform: f64) -> Option<Slot> {
        let total = self.layers.admitted_weight(lane, node, fit);
        let mut left = uniform * total.mantissa;
        let (classes, plain) = (&self.classes[node], &menu.weights.of(var).plain);
        for band in menu.bands(var) {
            // A band that far above the total has nothing that fits, so the cut changes no weight.
            let scale = Wide { mantissa: 1.0, exponent: band.exponents.0[lane].min(total.exponent + 1023.0) }
                .in_units(total.exponent);
            for slot in band.slots.clone() {
                left -= if fit.admits(classes[slot][lane].into()) { plain[slot].0[lane] * scale } else { 0.0 };
                if left < 0.0 {
                    return Some(slot as Slot);
                }
            }
        }
        None
    }
}

/// Moves a band's plain sum into the wide one.
#[inline(always)]
fn carry<S: Simd>(simd: S, plain: &mut PerLane, band: &Band, sum: &mut Lanes) {
    *sum = sum.load(simd).plus(Vector::scaled(simd, &std::mem::take(plain), &band.exponents)).store();
}

/// [`index_without`] in each lane, or `cyclic` where the class holds the node.
#[inline(always)]
fn indexes<S: Simd>(simd: S, classes: &Classes, node: usize, cyclic: usize) -> Classes {
    let (classes, below) = (u16x8::load_array_ref(simd, classes), (1 << node) - 1);
    let index = (classes & below) | ((classes >> 1) & !below);
    (classes & (1 << node)).simd_eq(0).select(index, u16x8::splat(simd, cyclic as Class)).to_array()
}

#[inline(always)]
fn class_of<S: Simd>(simd: S, marks: &[Classes; 1 << Var::BITS], set: &VarSet) -> u16x8<S> {
    let mut classes = u16x8::splat(simd, 0);
    for members in set.padded().as_chunks::<4>().0 {
        if members[0] == VarSet::PAD {
            break;
        }
        for &member in members {
            classes |= u16x8::load_array_ref(simd, &marks[usize::from(member)]);
        }
    }
    classes
}
