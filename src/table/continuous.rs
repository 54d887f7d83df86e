//! Prepares a continuous column: standardised for BGe, or cut into bins for BDeu.

use super::column::{Column, Kind};
use super::numbers::number;
use super::raw::GAP;
use super::{Code, Scale};
use itertools::Itertools;
use rayon::prelude::*;

/// Skewness and excess kurtosis past which BGe starts to find false arcs.
const HEAVY_SKEW: f64 = 0.5;
const HEAVY_TAILS: f64 = 1.5;

/// Nor is a column transformed for what is within this many standard errors of a normal sample.
const STANDARD_ERRORS: f64 = 4.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Transform {
    /// Normal scores for the columns with heavy skew or outliers
    Auto,
    /// Normal scores for every column
    Ranks,
    /// The values as they are
    #[default]
    None,
}

pub fn default_bins(rows: usize) -> usize {
    (libm::pow(rows as f64, 0.2).round() as usize).max(3)
}

fn observed(numbers: &[f64]) -> impl Iterator<Item = f64> + Clone {
    numbers.iter().copied().filter(|value| !value.is_nan())
}

/// The distinct values in order, each with the middle of its ranks as a share of all.
fn mid_ranks(numbers: &[f64]) -> Vec<(f64, f64)> {
    let mut sorted = observed(numbers).collect_vec();
    sorted.par_sort_unstable_by(f64::total_cmp);
    let mut below = 0;
    let mid_rank = |run: &[f64]| {
        below += run.len();
        (run[0], (below as f64 - run.len() as f64 / 2.0) / sorted.len() as f64)
    };
    sorted.chunk_by(|a, b| a == b).map(mid_rank).collect()
}

/// Of the numbers that are not NaN.
pub fn mean_and_sd(numbers: &[f64]) -> (f64, f64) {
    // Dividing by the largest first keeps squares from overflowing or vanishing.
    let (count, largest) = observed(numbers)
        .fold((0.0, f64::MIN_POSITIVE), |(count, largest), value| (count + 1.0, value.abs().max(largest)));
    let mean = observed(numbers).map(|value| value / largest).sum::<f64>() / count;
    let sd = (observed(numbers).map(|value| (value / largest - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    (mean * largest, sd * largest)
}

/// Returns the mean and the standard deviation that the numbers had.
pub fn standardise(numbers: &mut [f64]) -> (f64, f64) {
    let (mean, sd) = mean_and_sd(numbers);
    // Halves cannot overflow when they are subtracted.
    numbers.iter_mut().for_each(|value| *value = (*value / 2.0 - mean / 2.0) / if sd > 0.0 { sd / 2.0 } else { 1.0 });
    (mean, sd)
}

fn normal_score(share: f64) -> f64 {
    -statrs::function::erf::erfc_inv(2.0 * share)
}

fn is_far_from_normal(standardised: &[f64]) -> bool {
    let count = observed(standardised).count() as f64;
    let moment = |power: i32| observed(standardised).map(|value| value.powi(power)).sum::<f64>() / count;
    moment(3).abs() > HEAVY_SKEW.max(STANDARD_ERRORS * (6.0 / count).sqrt())
        || moment(4) - 3.0 > HEAVY_TAILS.max(STANDARD_ERRORS * (24.0 / count).sqrt())
}

impl Column {
    /// Takes a categorical column's levels as numbers. Returns false if some level is none.
    pub fn make_continuous(&mut self) -> bool {
        let values: Option<Vec<f64>> = self.report.level_names.iter().map(|name| number(name.as_bytes())).collect();
        let Some(values) = values else { return false };
        let value = |code: Code| values.get(usize::from(code)).copied().unwrap_or(f64::NAN);
        self.numbers.extend(std::mem::take(&mut self.codes).into_iter().map(value));
        (self.report.kind, self.report.levels, self.report.level_names) = (Kind::Continuous, 0, Vec::new());
        true
    }

    pub fn standardise(&mut self, transform: Transform) {
        let (mean, sd) = standardise(&mut self.numbers);
        self.report.scale = Some(Scale::Linear { mean, sd });
        if transform == Transform::Ranks || (transform == Transform::Auto && is_far_from_normal(&self.numbers)) {
            let ranks = mid_ranks(&self.numbers);
            self.numbers.par_iter_mut().filter(|value| !value.is_nan()).for_each(|value| {
                let (_, share) = ranks[ranks.partition_point(|&(other, _)| other < *value)];
                *value = normal_score(share);
            });
            let (middle, spread) = standardise(&mut self.numbers);
            let knots =
                ranks.iter().map(|&(value, share)| (mean + sd * value, (normal_score(share) - middle) / spread));
            self.report.scale = Some(Scale::through(knots, ranks.len()));
            self.report.transformed = true;
        }
    }

    /// Cuts at quantiles. Equal values stay together, so there may be fewer bins than asked for.
    pub fn cut(&mut self, bins: usize) {
        let numbers = std::mem::take(&mut self.numbers);
        let bin = |share: f64| (share * bins as f64) as usize;
        let steps = mid_ranks(&numbers)
            .into_iter()
            .tuple_windows()
            .filter(|(lower, upper): &(_, _)| bin(lower.1) != bin(upper.1));
        let (tops, cuts): (Vec<f64>, Vec<f64>) =
            steps.map(|(lower, upper)| (lower.0, lower.0.midpoint(upper.0))).unzip();
        self.codes = numbers
            .iter()
            .map(|value| if value.is_nan() { GAP } else { tops.partition_point(|top| top < value) as Code })
            .collect();
        let report = &mut self.report;
        report.level_names = (1..=cuts.len() + 1).map(|bin| format!("bin {bin}")).collect();
        (report.kind, report.levels, report.cut_points) = (Kind::Binned, cuts.len() + 1, cuts);
    }
}
