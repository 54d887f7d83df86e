//! Samples a DAG on a few nodes exactly, given each node's weights by class, by root layers.
//!
//! With A(j, P) the weight of node j's classes within P, the weight of all ways to finish once
//! P is placed is R(P) = Σ (−1)^(|T|+1) R(P ∪ T) Π_{j∈T} A(j, P), over non-empty T outside P.
//! No term exceeds the sum, so the alternating signs cost at most k bits. It takes 3ᵏ steps.

use crate::dag::bits;
use crate::mcmc::Stream;
use crate::structure::roots::{Fit, Roots, index_without};
use crate::structure::wide::{Lanes, Vector, Wide};
use fearless_simd::{f64x8, prelude::*};

pub const MOST_NODES: usize = 10;

/// A set of block nodes, by position.
pub type Class = u16;

#[derive(Default)]
pub struct Layers {
    nodes: usize,
    /// For each node, its weight by class and one spare entry; after `solve`, A(j, P).
    sums: Vec<Lanes>,
    /// R(P).
    rest: Vec<Lanes>,
    products: Vec<Lanes>,

    subsets: Vec<usize>,
    roots: Roots,
}

impl Layers {
    pub fn reset(&mut self, nodes: usize) {
        self.nodes = nodes;
        self.sums.clear();
        self.sums.resize(nodes * self.stride(), Lanes::splat(Wide::TINY));
        self.rest.resize(1 << nodes, Lanes::splat(Wide::ONE));
        self.products.resize(1 << nodes, Lanes::splat(Wide::ONE));

        self.subsets.resize(1 << nodes, 0);
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        (1 << (self.nodes - 1)) + 1
    }

    /// A node's weights by [`index_without`]. The last entry takes the classes that hold the node.
    #[inline(always)]
    pub fn weights_mut(&mut self, node: usize) -> &mut [Lanes] {
        let stride = self.stride();
        &mut self.sums[node * stride..][..stride]
    }

    #[inline(always)]
    fn within(&self, node: usize, placed: usize) -> &Lanes {
        &self.sums[node * self.stride() + index_without(placed, node)]
    }

    #[inline(always)]
    pub fn solve<S: Simd>(&mut self, simd: S) {
        for node in 0..self.nodes {
            let (_, sums) = self.weights_mut(node).split_last_mut().expect("there is a spare entry");
            for bit in 0..sums.len().ilog2() {
                for pair in sums.chunks_exact_mut(2 << bit) {
                    let (without, with) = pair.split_at_mut(1 << bit);
                    for (without, with) in without.iter().zip(with) {
                        *with = with.load(simd).plus(without.load(simd)).store();
                    }
                }
            }
        }
        let all = (1 << self.nodes) - 1;
        self.rest[all] = Lanes::splat(Wide::ONE);
        for placed in (0..all).rev() {
            let mut unit = f64x8::splat(simd, f64::MIN);
            for node in bits(all & !placed) {
                unit = unit.max(
                    self.within(node, placed).load(simd).exponent + self.rest[placed | 1 << node].load(simd).exponent,
                );
            }
            let mut total = f64x8::splat(simd, 0.0);
            self.subsets[0] = placed;
            for (depth, node) in bits(all & !placed).enumerate() {
                let mut factor = self.within(node, placed).load(simd);
                factor.mantissa = -factor.mantissa;
                let (products, new_products) = self.products.split_at_mut(1 << depth);
                let (subsets, new_subsets) = self.subsets.split_at_mut(1 << depth);
                for (((product, subset), new_product), new_subset) in
                    products.iter().zip(subsets).zip(new_products).zip(new_subsets)
                {
                    let product = product.load(simd).times(factor);
                    (*new_product, *new_subset) = (product.store(), *subset | 1 << node);
                    total -= product.times(self.rest[*new_subset].load(simd)).in_units(unit);
                }
            }
            self.rest[placed] = Vector { mantissa: total, exponent: unit }.store();
        }
    }

    /// The total weight of the classes of `node` that `fit` admits.
    #[inline(always)]
    pub fn admitted_weight(&self, lane: usize, node: usize, fit: Fit) -> Wide {
        let within = self.within(node, fit.placed as usize).get(lane);
        if fit.last == 0 {
            return within;
        }
        let too_early = self.within(node, (fit.placed & !fit.last) as usize).get(lane);
        Wide { mantissa: within.mantissa - too_early.in_units(within.exponent), ..within }
    }

    /// Draws every node's layer. `None` only if rounding left nothing to draw.
    #[inline(always)]
    pub fn draw(&mut self, lane: usize, rng: &mut Stream) -> Option<[Fit; MOST_NODES]> {
        let mut fits = [Fit::default(); MOST_NODES];
        let mut fit = Fit::default();
        let mut roots = std::mem::take(&mut self.roots);
        while fit.placed != (1 << self.nodes) - 1 {
            roots.prepare(
                self.nodes,
                fit,
                |node, set| self.within(node, set).get(lane),
                |set| self.rest[set].get(lane),
            );
            let layer = roots.draw(rng)?;
            bits(layer as usize).for_each(|node| fits[node] = fit);
            fit = fit.after(layer);
        }
        self.roots = roots;
        Some(fits)
    }
}
