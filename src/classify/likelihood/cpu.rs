//! The CPU twin of the shader: threads over shards of blocks, and sixteen rows to a vector.

use super::{BLOCK_ROWS, Likelihood, Point, Rows, add_to, outputs};
use crate::error::Result;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;
use std::f32::consts::{LN_2, LOG2_E};

pub const LANES: usize = 16;

/// Vectors whose scores are summed side by side, so that no multiplication waits for another.
const SIDE_BY_SIDE: usize = 4;

/// A shard of fewer multiplications than this is not worth waking a thread for.
const LEAST_SHARD_WORK: usize = 1 << 19;

type Column = [f32; BLOCK_ROWS];

#[derive(Clone)]
struct Shard {
    /// For each point, the gradient and then the log likelihood.
    sums: Vec<i64>,
    /// By output: first the scores, and then the residuals.
    cells: Vec<Column>,
}

pub struct CpuLikelihood<'a> {
    rows: &'a Rows,
    level: Level,
    shards: Vec<Shard>,
    coefficients: Vec<f32>,
}

/// eˣ for x ≤ 0.
#[inline(always)]
fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let scaled = x.max(-80.0) * LOG2_E;
    let power = scaled.round_ties_even();
    let (rest, mut sum) = ((scaled - power) * LN_2, f32x16::splat(x.simd, 1.0 / 5040.0));
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        sum = sum.mul_add(rest, 1.0 / factorial);
    }
    // The addition leaves the biased exponent in the low bits.
    sum * f32x16::from_bits((power + (127.0 + (1 << 23) as f32)).to_bits() << 23)
}

/// ln x for x ≥ 1, by the series of the inverse hyperbolic tangent.
#[inline(always)]
fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let biased = (x * std::f32::consts::SQRT_2).to_bits() >> 23;
    let (power, one) = (
        f32x16::from_bits(biased | ((1 << 23) as f32).to_bits()) - (127.0 + (1 << 23) as f32),
        f32x16::from_bits(biased << 23),
    );
    let ratio = (x - one) / (x + one);
    let (square, mut sum) = (ratio * ratio, f32x16::splat(x.simd, 2.0 / 9.0));
    for odd in [7.0, 5.0, 3.0, 1.0] {
        sum = sum.mul_add(square, 2.0 / odd);
    }
    sum.mul_add(ratio, power * LN_2)
}

#[inline(always)]
fn load<S: Simd>(simd: S, column: &Column, vector: usize) -> f32x16<S> {
    f32x16::load_array_ref(simd, &column.as_chunks().0[vector])
}

#[inline(always)]
fn store<S: Simd>(values: f32x16<S>, column: &mut Column, vector: usize) {
    values.store_array(&mut column.as_chunks_mut().0[vector]);
}

/// Turns scores into probabilities. Each of the `classes` has one run of them, in whole vectors.
pub fn softmax(scores: &mut [f32], classes: usize) {
    let (vectors, _) = scores.as_chunks_mut::<LANES>();
    let run = vectors.len() / classes;
    dispatch!(Level::new(), simd => for first in 0..run {
    let (mut top, mut total) = (f32x16::splat(simd, f32::MIN), f32x16::splat(simd, 0.0));
    for class in 0..classes {
    top = top.max(f32x16::load_array_ref(simd, &vectors[first + class * run]));
    }
    for class in 0..classes {
    let weight = exp(f32x16::load_array_ref(simd, &vectors[first + class * run]) - top);
    weight.store_array(&mut vectors[first + class * run]);
    total += weight;
    }
    for class in 0..classes {
    (f32x16::load_array_ref(simd, &vectors[first + class * run]) / total).store_array(&mut vectors[first + class * run]);
    }
    });
}

impl Shard {
    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, columns: &[Column], coefficients: &[f32]) {
        for (scores, own) in self.cells.iter_mut().zip(coefficients.chunks(columns.len())) {
            for first in (0..BLOCK_ROWS / LANES).step_by(SIDE_BY_SIDE) {
                let mut sums = [f32x16::splat(simd, 0.0); SIDE_BY_SIDE];
                for (column, &coefficient) in columns.iter().zip(own) {
                    for (place, sum) in sums.iter_mut().enumerate() {
                        *sum = load(simd, column, first + place).mul_add(coefficient, *sum);
                    }
                }
                for (place, sum) in sums.into_iter().enumerate() {
                    store(sum, scores, first + place);
                }
            }
        }
    }

    /// Turns the scores into residuals, and returns the log likelihood.
    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, labels: &Column) -> f32 {
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let mut log_likelihood = zero;
        for vector in 0..BLOCK_ROWS / LANES {
            let label = load(simd, labels, vector);
            let (mut top, mut total, mut observed) = (load(simd, &self.cells[0], vector), zero, zero);
            if let [scores] = &mut self.cells[..] {
                let (score, lesser) = (top, exp(-top.abs()));
                (top, total, observed) = (score.max(0.0), lesser + 1.0, score * label);
                store(label - score.simd_gt(0.0).select(one, lesser) / total, scores, vector);
            } else {
                for scores in &self.cells[1..] {
                    top = top.max(load(simd, scores, vector));
                }
                for (class, scores) in self.cells.iter_mut().enumerate() {
                    let score = load(simd, scores, vector);
                    observed = label.simd_eq(class as f32).select(score, observed);
                    store(exp(score - top), scores, vector);
                    total += load(simd, scores, vector);
                }
                for (class, weights) in self.cells.iter_mut().enumerate() {
                    store(
                        label.simd_eq(class as f32).select(one, zero) - load(simd, weights, vector) / total,
                        weights,
                        vector,
                    );
                }
            }
            log_likelihood += label.simd_lt(0.0).select(zero, observed - top - ln(total));
        }
        log_likelihood.reduce_sum()
    }

    #[inline(always)]
    fn add_block<S: Simd>(&mut self, simd: S, block: &[Column], point: usize, coefficients: &[f32]) {
        let (labels, columns) = block.split_last().expect("a block has its classes");
        self.score(simd, columns, coefficients);
        let log_likelihood = self.compare(simd, labels);
        let mut sums = self.sums[point * (coefficients.len() + 1)..].iter_mut();
        let mut add = |value: f32| sums.next().map(|sum| add_to(sum, value));
        for residuals in &self.cells {
            for column in columns {
                let mut sums = [f32x16::splat(simd, 0.0); SIDE_BY_SIDE];
                for vector in 0..BLOCK_ROWS / LANES {
                    let sum = &mut sums[vector % SIDE_BY_SIDE];
                    *sum = load(simd, column, vector).mul_add(load(simd, residuals, vector), *sum);
                }
                add(((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum());
            }
        }
        add(log_likelihood);
    }
}

impl<'a> CpuLikelihood<'a> {
    pub fn new(rows: &'a Rows, shards: Option<usize>) -> Self {
        let worthwhile = (rows.count * rows.size() / LEAST_SHARD_WORK).min(2 * rayon::current_num_threads());
        let shard = Shard { sums: Vec::new(), cells: vec![[0.0; BLOCK_ROWS]; outputs(rows.classes)] };
        let shards = vec![shard; shards.unwrap_or(worthwhile).min(rows.blocks()).max(1)];
        Self { rows, level: Level::new(), shards, coefficients: Vec::new() }
    }
}

impl Likelihood for CpuLikelihood<'_> {
    fn evaluate(&mut self, points: &mut [&mut Point]) -> Result<()> {
        let Self { rows, level, shards, coefficients } = self;
        let (size, count, length) = (rows.size(), shards.len(), points.len() * (rows.size() + 1));
        coefficients.splice(.., points.iter().flat_map(|point| &point.coefficients).map(|&value| value as f32));
        let sum_shard = |(index, shard): (usize, &mut Shard)| {
            shard.sums.splice(.., std::iter::repeat_n(0, length));
            // Every point takes its turn while a block is in the cache.
            dispatch!(*level, simd => for block in rows.blocks() * index / count..rows.blocks() * (index + 1) / count {
                for (point, own) in coefficients.chunks(size).enumerate() {
                    shard.add_block(simd, rows.block(block), point, own);
                }
            });
        };
        match &mut shards[..] {
            [only] => sum_shard((0, only)),
            shards => shards.par_iter_mut().enumerate().for_each(sum_shard),
        }
        let (first, others) = shards.split_first_mut().expect("there is a shard");
        for other in others {
            first.sums.iter_mut().zip(&other.sums).for_each(|(sum, &part)| *sum = sum.saturating_add(part));
        }
        rows.add_up(&mut first.sums, points);
        Ok(())
    }
}
