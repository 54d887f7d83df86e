//! Stochastic search variable selection (George and McCulloch, 1993).
//!
//! Every coefficient is in the model, with the prior N(0, τ²) or, if its predictor is selected, N(0, c²τ²).

use super::chains::{Counter, Kernel};
use super::fit::Fit;
use super::normal::{PRECISIONS, conditional};
use super::problem::Problem;
use crate::error::{Result, refuse};
use crate::mcmc::Stream;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::ChiSquared;
use serde::{Deserialize, Serialize};

/// An iteration factorises X′X, which must take well under a second.
const MOST_COLUMNS: usize = 1000;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ssvs {
    /// A coefficient's least-squares standard error over its τ.
    pub se_ratio: f64,
    /// c.
    pub slab_ratio: f64,
}

impl Default for Ssvs {
    fn default() -> Self {
        Self { se_ratio: 10.0, slab_ratio: 100.0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Selected {
    is_selected: Vec<bool>,
    precision: f64,
}

pub struct Search<'a> {
    problem: &'a Problem<'a>,
    slab_ratio: f64,
    gram: DMatrix<f64>,
    /// τ², by column.
    spikes: Vec<f64>,
    least_squares_precision: f64,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a Problem, Ssvs { se_ratio, slab_ratio }: Ssvs) -> Result<Self> {
        let (mut fit, size) = (Fit::new(problem), problem.columns());
        if size > MOST_COLUMNS {
            refuse!(
                "--sampler ssvs takes up to {MOST_COLUMNS} columns, and the predictors make {size}. Use the default sampler"
            );
        }
        if !(0..problem.groups.len()).all(|predictor| fit.try_enter(predictor)) || fit.unexplained() < 1e-9 * problem.yy
        {
            refuse!(
                "--sampler ssvs takes its prior from the full model's standard errors, but the predictors are collinear, outnumber the rows or fit exactly. Use the default sampler"
            );
        }
        let variance = fit.unexplained() / (problem.freedom - size as f64);
        let spikes = fit.estimates().map(|(_, _, scale)| variance * scale / se_ratio.powi(2)).collect();
        let gram = DMatrix::from_fn(size, size, |a, b| problem.gram.entry(a, b));
        Ok(Self { problem, slab_ratio, gram, spikes, least_squares_precision: 1.0 / variance })
    }
}

impl Kernel for Search<'_> {
    type State = Selected;
    type Scratch = ();

    const MOVES: [&'static str; 2] = ["flip", ""];
    const FIRST_BATCH: u64 = 8;

    fn scratch(&self) {}

    fn is_sound(&self, state: &Selected) -> bool {
        state.is_selected.len() == self.problem.groups.len() && PRECISIONS.contains(&state.precision)
    }

    /// Every second population starts with no free predictor, so that they can disagree.
    fn start(&self, population: usize, _: &mut Stream) -> Selected {
        let is_selected =
            self.problem.prior.is_forced.iter().map(|&is_forced| is_forced || population.is_multiple_of(2));
        Selected { is_selected: is_selected.collect(), precision: self.least_squares_precision }
    }

    fn sweep(
        &self,
        Selected { is_selected, precision }: &mut Selected,
        (): &mut (),
        counter: &mut Counter,
        rng: &mut Stream,
    ) -> f64 {
        let (problem, xy) = (self.problem, DVector::from_column_slice(&self.problem.xy));
        let mut matrix = &self.gram * *precision;
        for (group, &is_selected) in problem.groups.iter().zip(&*is_selected) {
            let widening = if is_selected { self.slab_ratio.powi(2) } else { 1.0 };
            group.clone().for_each(|column| matrix[(column, column)] += 1.0 / (widening * self.spikes[column]));
        }
        let (_, values) = conditional(matrix, &xy * *precision, Some(rng));
        let unexplained = problem.yy + values.dot(&(&self.gram * &values - xy * 2.0));
        *precision = rng.sample(ChiSquared::new(problem.freedom).expect("there are rows")) / unexplained;
        for &predictor in &problem.free {
            let evidence = |column: usize| {
                values[column].powi(2) / self.spikes[column] * (1.0 - self.slab_ratio.powi(-2)) / 2.0
                    - self.slab_ratio.ln()
            };
            let log_odds =
                problem.groups[predictor].clone().map(evidence).sum::<f64>() + problem.prior.log_odds[predictor];
            let chance = 1.0 / (1.0 + (-log_odds).exp());
            counter.inclusion[predictor] += chance;
            let drawn = rng.random::<f64>() < chance;
            counter.rates[0].record(std::mem::replace(&mut is_selected[predictor], drawn) != drawn);
        }
        counter.next_draw().count(
            is_selected.iter().positions(|&is_selected| is_selected),
            values.iter().copied().enumerate(),
            *precision,
        );
        (problem.freedom * precision.ln() - *precision * unexplained) / 2.0
    }
}
