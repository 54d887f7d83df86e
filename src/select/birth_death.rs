//! Birth-death MCMC: a model is a set of points, each a predictor with its coefficients.
//!
//! P(k) ∝ λᵏ/k!, every set of k is alike, coefficients are N(0, τ₀²), and ρ ~ Gamma(ν/2, νλ_ρ/2).

use super::chains::{Counter, Kernel};
use super::fit::Fit;
use super::normal::{self, PRECISIONS};
use super::problem::Problem;
use crate::error::{Result, refuse};
use crate::mcmc::{Stream, draw_by_logs};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{ChiSquared, Exp1, StandardNormal};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, Serialize)]
pub struct BirthDeath {
    pub lambda: f64,
    pub tau0: f64,
    /// Without it 0, or 1 if some model fits the response exactly.
    pub nu: Option<f64>,
    pub lambda_rho: f64,
    /// How long births and deaths go on in an iteration.
    pub birth_time: f64,
    pub gibbs_sweeps: usize,
}

impl Default for BirthDeath {
    fn default() -> Self {
        Self { lambda: 1.0, tau0: 1.0, nu: None, lambda_rho: 1.0, birth_time: 100.0, gibbs_sweeps: 10 }
    }
}

type Coefficients = SmallVec<[f64; 2]>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Points {
    /// The forced predictors come first.
    points: Vec<(usize, Coefficients)>,
    precision: f64,
}

pub struct Process<'a> {
    problem: &'a Problem<'a>,
    settings: BirthDeath,
    nu: f64,
    forced: usize,
    start: Points,
}

#[derive(Default)]
pub struct Scratch {
    /// X′e. During births and deaths it is kept up only for the points.
    residual: Vec<f64>,
    is_used: Vec<bool>,
    weights: Vec<f64>,
}

impl<'a> Process<'a> {
    /// It starts from the least-squares fit of the full model or, where there is none, of the forced predictors.
    pub fn new(problem: &'a Problem, settings: BirthDeath) -> Result<Self> {
        let (mut fit, is_wide) = (Fit::new(problem), problem.columns() as f64 >= problem.freedom);
        if !is_wide {
            problem.forced().chain(problem.free.iter().copied()).for_each(|predictor| _ = fit.try_enter(predictor));
        }
        let can_fit_exactly = is_wide || fit.unexplained() < 1e-9 * problem.yy;
        let nu = settings.nu.unwrap_or(f64::from(can_fit_exactly));
        if can_fit_exactly && nu * settings.lambda_rho == 0.0 {
            refuse!(
                "some model fits the response exactly, so the noise needs a proper prior. Give --nu and --lambda-rho above 0"
            );
        }
        let mut estimates = vec![0.0; problem.columns()];
        fit.estimates().for_each(|(column, estimate, _)| estimates[column] = estimate);
        let free = problem.free.iter().copied().filter(|&predictor| fit.holds(predictor)).take(problem.prior.max_size);
        let points = problem
            .forced()
            .chain(free)
            .map(|predictor| (predictor, estimates[problem.groups[predictor].clone()].into()));
        let start = Points {
            points: points.collect(),
            precision: (problem.freedom + nu) / (fit.unexplained() + nu * settings.lambda_rho),
        };
        Ok(Self { problem, settings, nu, forced: problem.forced().count(), start })
    }

    fn columns<'b>(
        &self,
        (predictor, values): &'b (usize, Coefficients),
    ) -> impl Iterator<Item = (usize, f64)> + Clone + use<'b> {
        self.problem.groups[*predictor].clone().zip(values.iter().copied())
    }

    fn log_death_rate(&self, point: &(usize, Coefficients), precision: f64, residual: &[f64]) -> f64 {
        let (block, values) = (&self.problem.blocks[point.0], &point.1);
        let square: f64 = block
            .chunks(values.len())
            .zip(values)
            .map(|(row, a)| a * row.iter().zip(values).map(|(entry, b)| entry * b).sum::<f64>())
            .sum();
        let overlap: f64 = self.columns(point).map(|(column, value)| value * residual[column]).sum();
        -precision * (overlap + square / 2.0) - self.problem.prior.log_odds[point.0] - self.settings.lambda.ln()
    }

    /// Adds `sign` times a point's part of the fit to X′e, at the columns of `points`.
    fn shift(&self, point: &(usize, Coefficients), sign: f64, points: &[(usize, Coefficients)], residual: &mut [f64]) {
        for (column, value) in self.columns(point) {
            for other in points.iter().flat_map(|other| self.problem.groups[other.0].clone()) {
                residual[other] += sign * value * self.problem.gram.entry(column, other);
            }
        }
    }

    /// Likewise, at every column.
    fn shift_all(&self, point: &(usize, Coefficients), sign: f64, residual: &mut [f64]) {
        for (column, value) in self.columns(point) {
            self.problem.gram.with_column(column, |products| {
                residual.iter_mut().zip(products).for_each(|(sum, product)| *sum += sign * value * product)
            });
        }
    }

    fn reset(&self, state: &Points, scratch: &mut Scratch) {
        scratch.residual.clone_from(&self.problem.xy);
        scratch.is_used.splice(.., std::iter::repeat_n(false, self.problem.groups.len()));
        for point in &state.points {
            self.shift_all(point, -1.0, &mut scratch.residual);
            scratch.is_used[point.0] = true;
        }
    }

    /// The state at the end is a draw. Counting the states on the way, without their durations, would be wrong.
    fn births_and_deaths(
        &self,
        Points { points, precision }: &mut Points,
        scratch: &mut Scratch,
        counter: &mut Counter,
        rng: &mut Stream,
    ) {
        let (problem, Scratch { residual, is_used, weights }, mut time) = (self.problem, scratch, 0.0);
        loop {
            weights
                .splice(.., points[self.forced..].iter().map(|point| self.log_death_rate(point, *precision, residual)));
            weights.push(if weights.len() < problem.prior.max_size.min(problem.free.len()) {
                0.0
            } else {
                f64::NEG_INFINITY
            });
            let top = weights.iter().copied().fold(f64::MIN, f64::max);
            let Some(event) = draw_by_logs(weights, rng) else { return };
            time += rng.sample::<f64, _>(Exp1) * (-top).exp() / weights.iter().sum::<f64>();
            if time > self.settings.birth_time {
                return;
            } else if self.forced + event < points.len() {
                let dead = points.swap_remove(self.forced + event);
                is_used[dead.0] = false;
                self.shift(&dead, 1.0, points, residual);
                continue;
            }
            let born = std::iter::repeat_with(|| problem.free[rng.random_range(0..problem.free.len())])
                .find(|&predictor| !is_used[predictor]);
            let (born, size) = (born.expect("some predictor is unused"), points.len());
            let columns = problem.groups[born].clone();
            residual[columns.clone()].copy_from_slice(&problem.xy[columns.clone()]);
            points.push((born, columns.map(|_| self.settings.tau0 * rng.sample::<f64, _>(StandardNormal)).collect()));
            is_used[born] = true;
            points[..size].iter().for_each(|point| self.shift(point, -1.0, &points[size..], residual));
            self.shift(&points[size], -1.0, points, residual);
            counter.rates[0].record(self.log_death_rate(&points[size], *precision, residual) < 0.0);
        }
    }

    /// With the predictor's point taken out: the log of its weight, and with `rng` a draw of its coefficients.
    #[inline]
    fn conditional(
        &self,
        predictor: usize,
        precision: f64,
        residual: &[f64],
        rng: Option<&mut Stream>,
    ) -> (f64, Coefficients) {
        let (block, residual) = (&self.problem.blocks[predictor], &residual[self.problem.groups[predictor].clone()]);
        let (prior_precision, log_odds) = (self.settings.tau0.powi(-2), self.problem.prior.log_odds[predictor]);
        if let [overlap] = residual {
            let variance = 1.0 / (precision * block[0] + prior_precision);
            let mean = precision * variance * overlap;
            let drawn = rng.map_or(0.0, |rng| mean + variance.sqrt() * rng.sample::<f64, _>(StandardNormal));
            return (((variance * prior_precision).ln() + mean * mean / variance) / 2.0 + log_odds, smallvec![drawn]);
        }
        let size = residual.len();
        let matrix =
            DMatrix::from_row_slice(size, size, block) * precision + DMatrix::identity(size, size) * prior_precision;
        let (log_weight, drawn) = normal::conditional(matrix, DVector::from_column_slice(residual) * precision, rng);
        (log_weight + size as f64 * prior_precision.ln() / 2.0 + log_odds, drawn.as_slice().into())
    }

    /// Redraws every point among the unused predictors, and then the noise. Returns the log likelihood.
    fn gibbs(
        &self,
        Points { points, precision }: &mut Points,
        scratch: &mut Scratch,
        counter: &mut Counter,
        rng: &mut Stream,
    ) -> f64 {
        let Scratch { residual, is_used, weights } = scratch;
        points[self.forced..].shuffle(rng);
        for (place, point) in points.iter_mut().enumerate() {
            self.shift_all(point, 1.0, residual);
            if place >= self.forced {
                is_used[point.0] = false;
                let unused = || is_used.iter().positions(|is_used| !is_used);
                weights.splice(.., unused().map(|predictor| self.conditional(predictor, *precision, residual, None).0));
                let drawn = draw_by_logs(weights, rng).and_then(|place| unused().nth(place)).unwrap_or(point.0);
                counter.rates[1].record(drawn != point.0);
                (point.0, is_used[drawn]) = (drawn, true);
            }
            point.1 = self.conditional(point.0, *precision, residual, Some(rng)).1;
            self.shift_all(point, -1.0, residual);
        }
        let explained = points
            .iter()
            .flat_map(|point| self.columns(point))
            .map(|(column, value)| value * (self.problem.xy[column] + residual[column]));
        let unexplained = (self.problem.yy - explained.sum::<f64>()).max(0.0);
        let freedom = ChiSquared::new(self.problem.freedom + self.nu).expect("there are rows");
        *precision = rng.sample(freedom) / (unexplained + self.nu * self.settings.lambda_rho);
        (self.problem.freedom * precision.ln() - *precision * unexplained) / 2.0
    }
}

impl Kernel for Process<'_> {
    type State = Points;
    type Scratch = Scratch;

    const MOVES: [&'static str; 2] = ["lasting birth", "relocation"];
    const FIRST_BATCH: u64 = 4;

    fn scratch(&self) -> Scratch {
        Scratch::default()
    }

    fn is_sound(&self, Points { points, precision }: &Points) -> bool {
        let predictors = points.iter().map(|point| point.0).collect_vec();
        let is_point = |(predictor, values): &(usize, Coefficients)| {
            values.len() == self.problem.groups[*predictor].len() && values.iter().all(|value| value.abs() < 1e12)
        };
        predictors.strip_prefix(&*self.problem.forced().collect_vec()).is_some_and(|chosen| self.problem.allows(chosen))
            && points.iter().all(is_point)
            && PRECISIONS.contains(precision)
    }

    /// Every second population starts with no free predictor, so that they can disagree.
    fn start(&self, population: usize, _: &mut Stream) -> Points {
        let mut start = self.start.clone();
        start.points.truncate(if population % 2 == 1 { self.forced } else { usize::MAX });
        start
    }

    fn sweep(&self, state: &mut Points, scratch: &mut Scratch, counter: &mut Counter, rng: &mut Stream) -> f64 {
        self.reset(state, scratch);
        self.births_and_deaths(state, scratch, counter, rng);
        self.reset(state, scratch);
        let log_likelihood = (0..self.settings.gibbs_sweeps).fold(0.0, |_, _| self.gibbs(state, scratch, counter, rng));
        let predictors = state.points.iter().map(|point| point.0);
        predictors.clone().for_each(|predictor| counter.inclusion[predictor] += 1.0);
        counter.next_draw().count(
            predictors,
            state.points.iter().flat_map(|point| self.columns(point)),
            state.precision,
        );
        log_likelihood
    }
}
