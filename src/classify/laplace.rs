//! The prior, and the normal distribution that matches the posterior at its mode.

use super::likelihood::{CpuLikelihood, Likelihood, Point, Rows, outputs};
use super::reference::Reference;
use crate::clock::Clock;
use crate::error::Result;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

const INTERCEPT_SD: f64 = 5.0;
const SLOPE_SD: f64 = 2.5;

/// Newton's method ends once a step would gain less than this many nats.
const LEAST_GAIN: f64 = 0.001;
const MOST_STEPS: usize = 50;

/// Blocks' curvatures are added as whole numbers of these parts, so any threads and grid give the same bits.
const PARTS: f64 = (1 << 30) as f64;

/// Each coefficient's prior precision.
pub fn prior(rows: &Rows) -> DVector<f64> {
    DVector::from_fn(rows.size(), |index, _| if index % rows.columns == 0 { INTERCEPT_SD } else { SLOPE_SD }.powi(-2))
}

pub fn log_prior(prior: &DVector<f64>, coefficients: &DVector<f64>) -> f64 {
    -prior.iter().zip(coefficients).map(|(precision, value)| precision * value * value).sum::<f64>() / 2.0
}

/// Each class's probability, from each output's score.
fn probabilities(scores: impl ExactSizeIterator<Item = f64>, out: &mut [f64]) {
    out[0] = 0.0;
    let unscored = out.len() - scores.len();
    out[unscored..].iter_mut().zip(scores).for_each(|(out, score)| *out = score);
    let top = out.iter().copied().fold(f64::MIN, f64::max);
    out.iter_mut().for_each(|score| *score = (*score - top).exp());
    crate::mcmc::normalise(out);
}

/// Minus the second derivatives of the log likelihood, below the diagonal.
fn curvature(rows: &Rows, coefficients: &DVector<f64>, clock: &Clock) -> Result<DMatrix<f64>> {
    let (columns, outputs) = (rows.columns, outputs(rows.classes));
    let by_output = DMatrix::from_column_slice(columns, outputs, coefficients.as_slice());
    let (grid, threads) = (clock.grid(), rayon::current_num_threads());
    let own = grid.chains.share(rows.blocks());
    let of_thread = |thread: usize| {
        let mut sum = DMatrix::<i64>::zeros(rows.size(), rows.size());
        for block in own.clone().skip(thread).step_by(threads) {
            clock.check()?;
            let (x, _) = rows.matrix::<f64>(block);
            let (scores, mut chances) = (&x * &by_output, vec![0.0; rows.classes * x.nrows()]);
            chances
                .chunks_mut(rows.classes)
                .zip(scores.row_iter())
                .for_each(|(out, row)| probabilities(row.iter().copied(), out));
            for (a, b) in (0..outputs).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                let mut weighted = x.transpose();
                for (mut row, chances) in weighted.column_iter_mut().zip(chances.chunks(rows.classes)) {
                    let chances = &chances[rows.classes - outputs..];
                    row *= chances[a] * (f64::from(a == b) - chances[b]);
                }
                let mut sum = sum.view_mut((a * columns, b * columns), (columns, columns));
                sum.zip_apply(&(weighted * &x), |sum, part| *sum += (part * PARTS) as i64);
            }
        }
        Ok(sum)
    };
    clock.agree()?;
    let parts = (0..threads.min(own.len()).max(1)).into_par_iter().map(of_thread).collect::<Result<Vec<_>>>()?;
    let mut sum: DMatrix<i64> = parts.into_iter().sum();
    grid.all.add_sums(sum.as_mut_slice());
    // Each block rounds each entry by up to one part, which the diagonal must outweigh to stay definite.
    let slack = (rows.shards.stretch(rows.blocks()).1 * rows.size()) as f64;
    Ok((sum.cast() + DMatrix::identity(rows.size(), rows.size()) * slack) / PARTS)
}

/// It is found on the CPU with every backend.
pub fn approximate(rows: &Rows, clock: &Clock) -> Result<Reference> {
    let (prior, mut likelihood) = (prior(rows), CpuLikelihood::new(rows, None));
    let mut at = |coefficients: DVector<f64>| {
        let mut point = Point::at(coefficients);
        likelihood
            .evaluate(&mut [&mut point])
            .map(|()| (point.log_likelihood + log_prior(&prior, &point.coefficients), point))
    };
    let (mut height, mut point) = at(DVector::zeros(rows.size()))?;
    for steps in 1.. {
        let precision = curvature(rows, &point.coefficients, clock)? + DMatrix::from_diagonal(&prior);
        let factor = precision.cholesky().expect("the prior makes the matrix definite");
        let slope = &point.gradient - prior.component_mul(&point.coefficients);
        let (step, mut higher) = (factor.solve(&slope), None);
        for halvings in (0..20).filter(|_| steps < MOST_STEPS && step.dot(&slope) > 2.0 * LEAST_GAIN) {
            higher = Some(at(&point.coefficients + &step * 0.5f64.powi(halvings))?).filter(|trial| trial.0 > height);
            if higher.is_some() {
                break;
            }
        }
        match higher {
            Some(higher) => (height, point) = higher,
            None => {
                let mut scale = DMatrix::identity(rows.size(), rows.size());
                factor.l_dirty().tr_solve_lower_triangular_mut(&mut scale);
                return Ok(clock.grid().all.of_first(|| Reference { centre: point.coefficients, scale }));
            }
        }
    }
    unreachable!("the last step returns")
}
