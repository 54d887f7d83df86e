//! Samples a DAG on a few nodes exactly, given each node's weights by class, by root layers.
//!
//! With A(j, P) the weight of node j's classes within P, the weight of all ways to finish once
//! P is placed is R(P) = Σ (−1)^(|T|+1) R(P ∪ T) Π_{j∈T} A(j, P), over non-empty T outside P.
//! No term exceeds the sum, so the alternating signs cost at most k bits. It takes 3ᵏ steps.

use super::wide::{Lanes, Wide};
use crate::dag::bits;
use crate::mcmc::Stream;
use fearless_simd::{f64x8, prelude::*};
use rand::RngExt;

pub const MOST_NODES: usize = 10;

/// A node this unlikely to be a root is below the rounding error of the sums.
const NEGLIGIBLE: f64 = 1e-16;

/// A set of block nodes, by position.
pub type Class = u16;

/// The classes that a node may take, given its layer.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// The nodes of earlier layers.
    placed: Class,
    /// The layer just before.
    last: Class,
}

impl Fit {
    #[inline(always)]
    pub fn admits(self, class: Class) -> bool {
        (class & !self.placed == 0) & ((class & self.last != 0) | (self.last == 0))
    }
}

/// A class's index among those that do not hold `node`.
#[inline(always)]
pub fn index_without(class: usize, node: usize) -> usize {
    let below = (1 << node) - 1;
    (class & below) | (class >> 1 & !below)
}

#[derive(Default)]
pub struct Layers {
    nodes: usize,
    /// For each node, its weight by class and one spare entry; after `solve`, A(j, P).
    sums: Vec<Lanes>,
    /// R(P).
    rest: Vec<Lanes>,
    products: Vec<Lanes>,
    lane_products: Vec<Wide>,
    subsets: Vec<usize>,
    chances: Vec<f64>,
}

impl Layers {
    pub fn reset(&mut self, nodes: usize) {
        self.nodes = nodes;
        self.sums.clear();
        self.sums.resize(nodes * self.stride(), Lanes::splat(Wide::TINY));
        self.rest.resize(1 << nodes, Lanes::splat(Wide::ONE));
        self.products.resize(1 << nodes, Lanes::splat(Wide::ONE));
        self.lane_products.resize(1 << nodes, Wide::ONE);
        self.subsets.resize(1 << nodes, 0);
        self.chances.resize(2 << nodes, 0.0);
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
            self.rest[placed] = super::wide::Vector { mantissa: total, exponent: unit }.store();
        }
    }

    /// The total weight of the classes of `node` that `fit` admits.
    #[inline(always)]
    pub fn admitted_weight(&self, lane: usize, node: usize, fit: Fit) -> Wide {
        let within = self.within(node, fit.placed.into()).get(lane);
        if fit.last == 0 {
            return within;
        }
        let too_early = self.within(node, (fit.placed & !fit.last).into()).get(lane);
        Wide { mantissa: within.mantissa - too_early.in_units(within.exponent), ..within }
    }

    /// Draws every node's layer. `None` only if rounding left nothing to draw.
    #[inline(always)]
    pub fn draw(&mut self, lane: usize, rng: &mut Stream) -> Option<[Fit; MOST_NODES]> {
        let mut fits = [Fit::default(); MOST_NODES];
        let mut fit = Fit::default();
        while usize::from(fit.placed) != (1 << self.nodes) - 1 {
            let layer = self.draw_layer(lane, fit, rng)?;
            bits(layer.into()).for_each(|node| fits[node] = fit);
            fit = Fit { placed: fit.placed | layer, last: layer };
        }
        Some(fits)
    }

    #[inline(always)]
    fn draw_layer(&mut self, lane: usize, fit: Fit, rng: &mut Stream) -> Option<Class> {
        let placed = usize::from(fit.placed);
        let whole = self.rest[placed].get(lane);
        // Each node that can be a root now, with the share of its weight that meets the last layer.
        let mut candidates = [(0, 0.0); MOST_NODES];
        let mut count = 0;
        // The weight with all of a subset of the candidates as roots, and maybe others too.
        let (chances, folded) = self.chances.split_at_mut(1 << self.nodes);
        (chances[0], self.subsets[0]) = (whole.mantissa, placed);
        let stride = (1 << (self.nodes - 1)) + 1;
        for node in bits(!placed & ((1 << self.nodes) - 1)) {
            let within = |placed: usize| self.sums[node * stride + index_without(placed, node)].get(lane);
            let factor = within(placed);
            if factor.times(self.rest[placed | 1 << node].get(lane)).in_units(whole.exponent)
                < NEGLIGIBLE * whole.mantissa
            {
                continue;
            }
            let too_early =
                if fit.last == 0 { 0.0 } else { within(placed & !usize::from(fit.last)).in_units(factor.exponent) };
            candidates[count] = (node, 1.0 - too_early / factor.mantissa);
            let half = 1 << count;
            for index in 0..half {
                let (product, subset) = (self.lane_products[index].times(factor), self.subsets[index] | 1 << node);
                (self.lane_products[half + index], self.subsets[half + index]) = (product, subset);
                chances[half + index] = product.times(self.rest[subset].get(lane)).in_units(whole.exponent);
            }
            count += 1;
        }
        // Sum the candidates out from the last to the first. `folded[2^i..2^(i+1)]` keeps, for the
        // subsets of the first i, the weight with candidate i as a root, the later ones summed out.
        for (position, &(_, share)) in candidates[..count].iter().enumerate().rev() {
            let half = 1 << position;
            let (without, with) = chances[..2 * half].split_at_mut(half);
            for ((without, &with), kept) in without.iter_mut().zip(&*with).zip(&mut folded[half..]) {
                *kept = with;
                *without -= (1.0 - share) * with;
            }
        }
        let (mut roots, mut others, mut layer) = (0, 0, 0);
        let mut total = chances[0];
        for (position, &(node, share)) in candidates[..count].iter().enumerate() {
            let kept = &folded[1 << position..];
            let (mut as_root, mut subset) = (kept[roots], others);
            while subset != 0 {
                as_root +=
                    if usize::count_ones(subset) % 2 == 0 { kept[roots | subset] } else { -kept[roots | subset] };
                subset = (subset - 1) & others;
            }
            if rng.random::<f64>() * total < share * as_root {
                (roots, layer, total) = (roots | 1 << position, layer | 1 << node, as_root);
            } else {
                (others, total) = (others | 1 << position, total - share * as_root);
            }
        }
        (layer != 0).then_some(layer)
    }
}
