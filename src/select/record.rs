//! What is kept of the drawn models and their coefficients.

use super::problem::Problem;
use crate::mcmc::Thinned;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Of all the populations together.
pub const MOST_DRAWS: usize = 4096;

/// One model with its parameters, on the standardised scale.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Draw {
    /// Ascending.
    pub predictors: Vec<u32>,
    /// Each a column and its coefficient. The others are 0.
    pub coefficients: Vec<(u32, f32)>,
}

/// Sums over models, each with a weight.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sums {
    pub weight: f64,
    /// For each column, of its coefficient and of its square.
    pub moments: Vec<[f64; 2]>,
    pub noise_variance: f64,
    /// By the number of predictors.
    pub sizes: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub sums: Sums,
    pub draws: Thinned<Draw>,
}

impl Sums {
    pub fn new(columns: usize) -> Self {
        Self { weight: 0.0, moments: vec![[0.0; 2]; columns], noise_variance: 0.0, sizes: Vec::new() }
    }

    /// `coefficients` are each a column with its mean and variance in this model.
    #[inline]
    pub fn add(
        &mut self,
        weight: f64,
        size: usize,
        noise_variance: f64,
        coefficients: impl Iterator<Item = (usize, f64, f64)>,
    ) {
        self.sizes.resize(self.sizes.len().max(size + 1), 0.0);
        self.sizes[size] += weight;
        self.weight += weight;
        self.noise_variance += weight * noise_variance;
        for (column, mean, variance) in coefficients {
            self.moments[column][0] += weight * mean;
            self.moments[column][1] += weight * (mean * mean + variance);
        }
    }

    pub fn add_scaled(&mut self, factor: f64, other: &Self) {
        self.sizes.resize(self.sizes.len().max(other.sizes.len()), 0.0);
        let pairs = self.moments.as_flattened_mut().iter_mut().zip(other.moments.as_flattened());
        pairs.chain(self.sizes.iter_mut().zip(&other.sizes)).for_each(|(sum, term)| *sum += factor * term);
        self.weight += factor * other.weight;
        self.noise_variance += factor * other.noise_variance;
    }
}

impl Record {
    pub fn is_sound(&self, problem: &Problem) -> bool {
        let is_draw = |draw: &Draw| {
            draw.predictors.iter().all(|&predictor| (predictor as usize) < problem.groups.len())
                && draw
                    .coefficients
                    .iter()
                    .map(|pair| pair.0 as usize)
                    .filter(|&column| column < problem.columns())
                    .unique()
                    .count()
                    == draw.coefficients.len()
        };
        self.sums.moments.len() == problem.columns() && self.draws.is_sound(is_draw)
    }

    /// Counts a state that holds its parameters.
    pub fn count(
        &mut self,
        predictors: impl Iterator<Item = usize> + Clone,
        coefficients: impl Iterator<Item = (usize, f64)> + Clone,
        precision: f64,
    ) {
        self.sums.add(
            1.0,
            predictors.clone().count(),
            1.0 / precision,
            coefficients.clone().map(|(column, value)| (column, value, 0.0)),
        );
        self.draws.offer(|| Draw::new(predictors, coefficients));
    }
}

impl Draw {
    pub fn new(predictors: impl Iterator<Item = usize>, coefficients: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut predictors: Vec<u32> = predictors.map(|predictor| predictor as u32).collect();
        predictors.sort_unstable();
        Self { predictors, coefficients: coefficients.map(|(column, value)| (column as u32, value as f32)).collect() }
    }
}
