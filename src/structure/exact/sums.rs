//! Sums over all acyclic graphs by inclusion and exclusion over sets of roots (Tian and He, 2009).
//!
//! R(P) = Σ (−1)^(|T|+1) R(P ∪ T) Π_{j∈T} A(j, P), over non-empty T outside P. A term over R(P) is
//! the probability that all of T are roots of what follows P, so it bounds every term of a larger
//! T and their signed sum. Leaving out those below rounding error spares most of the 3ⁿ terms.

use super::weights::Weights;
use crate::clock::Clock;
use crate::dag::bits;
use crate::error::Result;
use crate::mcmc::Progress;
use crate::structure::wide::Wide;
use ndarray::Array2;
use rayon::prelude::*;
use std::sync::atomic::{AtomicI64, Ordering};

/// As a share of the sum that it is a term of, and as a share of the posterior.
const NEGLIGIBLE_TERM: f64 = 1e-14;
const NEGLIGIBLE_MASS: f64 = 1e-16;

/// Probabilities are added as whole numbers, so that any order gives the same bits. Partial sums may wrap.
const ONE: f64 = (1u64 << 61) as f64;

const SETS_PER_TASK: usize = 1 << 10;

pub struct Sums {
    pub weights: Weights,
    /// R by bit mask.
    pub rest: Vec<Wide>,
}

#[derive(Clone, Copy)]
struct Root {
    node: usize,
    weight: Wide,
    /// With this node added to T.
    term: f64,
}

/// The terms of one R(P), in units of 2^`unit`.
struct Terms<'a, V> {
    rest: &'a [Wide],
    stack: &'a mut Vec<Root>,
    unit: f64,
    least: f64,
    /// Gets the last node of a T, P ∪ T, the signed term, and the signed sum of it and those that extend it.
    visit: V,
}

impl<V: FnMut(usize, usize, f64, f64)> Terms<'_, V> {
    /// The signed sum over the ways to extend `placed` by the roots on the stack from `start`, which it pops.
    fn sum(&mut self, start: usize, placed: usize, product: Wide, sign: f64) -> f64 {
        let (end, mut total) = (self.stack.len(), 0.0);
        for index in start..end {
            let root = self.stack[index];
            let (placed, product) = (placed | 1 << root.node, product.times(root.weight));
            for later in index + 1..end {
                let Root { node, weight, .. } = self.stack[later];
                let term = product.times(weight).times(self.rest[placed | 1 << node]).in_units(self.unit);
                if term > self.least {
                    self.stack.push(Root { node, weight, term });
                }
            }
            let below = if self.stack.len() > end { self.sum(end, placed, product, -sign) } else { 0.0 };
            (self.visit)(root.node, placed, sign * root.term, sign * root.term + below);
            total += sign * root.term + below;
        }
        self.stack.truncate(start);
        total
    }
}

impl Sums {
    pub fn new(weights: Weights, clock: &Clock, progress: &dyn Fn(Progress)) -> Result<Self> {
        let variables = weights.variables();
        let mut sums = Self { weights, rest: vec![Wide::ONE; 1 << variables] };
        for size in (0..variables).rev() {
            progress(Progress::Summing { done: 1.0 - size as f64 / variables as f64 });
            let tasks = sums.in_tasks(size, clock, Vec::new, |found, stack, placed| {
                found.push((placed, sums.sum_terms(placed, None, stack, NEGLIGIBLE_TERM, |_, _, _, _| {})));
            })?;
            tasks.into_iter().flatten().for_each(|(placed, rest)| sums.rest[placed] = rest);
        }
        Ok(sums)
    }

    /// Visits every set of `size` variables, and returns each task's state.
    fn in_tasks<T: Send>(
        &self,
        size: usize,
        clock: &Clock,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &mut Vec<Root>, usize) + Sync,
    ) -> Result<Vec<T>> {
        clock.agree()?;
        let task = |first: usize| {
            let (mut state, mut stack) = (start(), Vec::new());
            for placed in (first..self.rest.len()).take(SETS_PER_TASK).filter(|set| set.count_ones() as usize == size) {
                clock.check()?;
                visit(&mut state, &mut stack, placed);
            }
            Ok(state)
        };
        (0..self.rest.len()).into_par_iter().step_by(SETS_PER_TASK).with_max_len(4).map(task).collect()
    }

    /// R(`placed`). If that is `known`, `visit` sees terms in units of its exponent.
    fn sum_terms(
        &self,
        placed: usize,
        known: Option<Wide>,
        stack: &mut Vec<Root>,
        least_share: f64,
        visit: impl FnMut(usize, usize, f64, f64),
    ) -> Wide {
        let open = bits(!placed & (self.rest.len() - 1));
        stack.extend(open.map(|node| Root { node, weight: self.weights.get(node, placed), term: 0.0 }));
        let alone = |root: &Root| root.weight.times(self.rest[placed | 1 << root.node]);
        let largest = || stack.iter().map(|root| alone(root).exponent).fold(f64::MIN, f64::max);
        let unit = known.map_or_else(largest, |known| known.exponent);
        stack.iter_mut().for_each(|root| root.term = alone(root).in_units(unit));
        stack.retain(|root| root.term > least_share);
        let total = Terms { rest: &self.rest, stack, unit, least: least_share, visit }.sum(0, placed, Wide::ONE, 1.0);
        Wide { mantissa: total, exponent: unit }.normalised()
    }

    /// The probability of every arc, by parent and then child. On the diagonal, that each variable
    /// has some parent set: 1, but for rounding.
    pub fn arcs(&self, clock: &Clock) -> Result<Array2<f64>> {
        let variables = self.weights.variables();
        // The probability that a set holds all its members' ancestors.
        let closed: Vec<AtomicI64> =
            (0..self.rest.len()).map(|set| AtomicI64::new(if set == 0 { ONE as i64 } else { 0 })).collect();
        let arcs = Array2::from_shape_simple_fn((variables, variables), || AtomicI64::new(0));
        let add = |sum: &AtomicI64, probability: f64| _ = sum.fetch_add((probability * ONE) as i64, Ordering::Relaxed);
        for size in 0..variables {
            self.in_tasks(
                size,
                clock,
                || (),
                |(), stack, placed| {
                    let mass = closed[placed].load(Ordering::Relaxed) as f64 / ONE;
                    if mass < NEGLIGIBLE_MASS {
                        return;
                    }
                    let mut choosing = [0.0; super::MOST_VARIABLES];
                    let scale = mass / self.rest[placed].mantissa;
                    self.sum_terms(
                        placed,
                        Some(self.rest[placed]),
                        stack,
                        NEGLIGIBLE_MASS / mass,
                        |node, larger, term, with_larger| {
                            add(&closed[larger], scale * term);
                            choosing[node] += scale * with_larger;
                        },
                    );
                    for (node, &chance) in choosing.iter().enumerate().filter(|(_, chance)| **chance != 0.0) {
                        let within = |set: usize| self.weights.ln(node, set);
                        add(&arcs[[node, node]], chance);
                        for parent in bits(placed) {
                            add(
                                &arcs[[parent, node]],
                                -chance * libm::expm1(within(placed & !(1 << parent)) - within(placed)),
                            );
                        }
                    }
                },
            )?;
        }
        Ok(arcs.map(|sum| sum.load(Ordering::Relaxed) as f64 / ONE))
    }
}
