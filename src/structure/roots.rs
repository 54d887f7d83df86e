//! Draws a graph's next layer of roots, from sums over the ways to finish it.
//!
//! The block move and the exact solver share this. Both know A(j, P), the weight of node j's parent
//! sets within the nodes P, and R(P), the weight of all ways to finish once P is placed.

use super::wide::Wide;
use crate::dag::bits;
use crate::mcmc::Stream;
use rand::RngExt;

/// A node this unlikely to be a root is below the rounding error of the sums.
const NEGLIGIBLE: f64 = 1e-16;

/// The parent sets that a node may take, given its layer. Sets are bit masks.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    /// The nodes of earlier layers.
    pub placed: u32,
    /// The layer just before.
    pub last: u32,
}

impl Fit {
    #[inline(always)]
    pub fn admits(self, set: u32) -> bool {
        (set & !self.placed == 0) & ((set & self.last != 0) | (self.last == 0))
    }

    #[inline(always)]
    pub fn after(self, layer: u32) -> Self {
        Self { placed: self.placed | layer, last: layer }
    }
}

/// A set's index among those that do not hold `node`.
#[inline(always)]
pub fn index_without(set: usize, node: usize) -> usize {
    let below = (1 << node) - 1;
    (set & below) | (set >> 1 & !below)
}

#[derive(Default)]
pub struct Roots {
    /// Each node that can be a root now, with the share of its weight that meets the last layer.
    candidates: Vec<(usize, f64)>,
    /// By subset of the candidates: the placed nodes with it, and the product of its A.
    subsets: Vec<(usize, Wide)>,
    /// Entries 2^i to 2^(i+1) hold, for the subsets of the first i candidates, the weight with them
    /// and candidate i as roots, the later ones summed out. Entry 0 is the whole weight.
    chances: Vec<f64>,
}

impl Roots {
    /// `within` is A and `rest` is R.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        nodes: usize,
        fit: Fit,
        within: impl Fn(usize, usize) -> Wide,
        rest: impl Fn(usize) -> Wide,
    ) {
        let (placed, whole) = (fit.placed as usize, rest(fit.placed as usize));
        if self.chances.len() < 1 << nodes {
            self.chances.resize(1 << nodes, 0.0);
            self.subsets.resize(1 << nodes, (0, Wide::ONE));
        }
        self.candidates.clear();
        // First, the weight with all of a subset as roots, and maybe others too.
        (self.chances[0], self.subsets[0].0) = (whole.mantissa, placed);
        for node in bits(!placed & ((1 << nodes) - 1)) {
            let factor = within(node, placed);
            if factor.times(rest(placed | 1 << node)).in_units(whole.exponent) < NEGLIGIBLE * whole.mantissa {
                continue;
            }
            let too_early =
                if fit.last == 0 { 0.0 } else { within(node, placed & !fit.last as usize).in_units(factor.exponent) };
            let half = 1 << self.candidates.len();
            self.candidates.push((node, 1.0 - too_early / factor.mantissa));
            for index in 0..half {
                let (subset, product) = (self.subsets[index].0 | 1 << node, self.subsets[index].1.times(factor));
                self.subsets[half + index] = (subset, product);
                self.chances[half + index] = product.times(rest(subset)).in_units(whole.exponent);
            }
        }
        for (position, &(_, share)) in self.candidates.iter().enumerate().rev() {
            let (without, with) = self.chances[..2 << position].split_at_mut(1 << position);
            without.iter_mut().zip(with).for_each(|(without, with)| *without -= (1.0 - share) * *with);
        }
    }

    /// `None` only if rounding left nothing to draw.
    #[inline(always)]
    pub fn draw(&self, rng: &mut Stream) -> Option<u32> {
        let (mut roots, mut others, mut layer) = (0, 0, 0);
        let mut total = self.chances[0];
        for (position, &(node, share)) in self.candidates.iter().enumerate() {
            let kept = &self.chances[1 << position..];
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
