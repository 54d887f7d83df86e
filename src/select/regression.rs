//! The model-averaged regression: its coefficients in the user's units, and its predictions.

use super::record::Draw;
use super::run::Selection;
use crate::design::{Design, Encoding};
use crate::error::{Result, check_stored};
use crate::mcmc::{INTERVAL, spread};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

const FORMAT_VERSION: u32 = 1;

/// They give only the smaller part of a predictive variance.
const STORED_DRAWS: usize = 500;

/// Of the fitted noise, at least this share is put down to the response and not to imputation.
const LEAST_NOISE: f64 = 0.25;

const ROWS_PER_TASK: usize = 256;

/// In units of the response for one of the term. It is 0 in the models that lack the term.
pub struct Coefficient {
    pub mean: f64,
    pub sd: f64,
    /// A 95% interval.
    pub low: f64,
    pub high: f64,
}

/// All but the response's own mean and sd is on the standardised scale.
#[derive(Serialize, Deserialize)]
pub struct Regression {
    format_version: u32,
    pub response: String,
    pub response_mean: f64,
    pub response_sd: f64,
    rows: usize,
    noise_variance: f64,
    /// For each term, the posterior mean of its coefficient and of its square.
    moments: Vec<[f64; 2]>,
    /// Each lists its terms with their coefficients.
    draws: Vec<Vec<(u32, f32)>>,
    pub encoding: Encoding,
    /// The draws are in order within so many chains of one length, or if 0 in no order.
    #[serde(default)]
    pub chains: usize,
}

fn imputation_variance(moments: &[[f64; 2]], design: &Design) -> Vec<f64> {
    design.imputation_variance(moments.iter().map(|[_, square]| *square))
}

fn stored_draws(found: &Selection) -> Vec<&Draw> {
    let Some(length) = found.draws.len().checked_div(found.traces.len()) else {
        return spread(found.draws.iter().collect(), STORED_DRAWS).collect();
    };
    let kept = STORED_DRAWS.div_ceil(found.traces.len()).min(length);
    found
        .draws
        .chunks(length.max(1))
        .flat_map(|chain| (0..kept).filter_map(move |place| chain.get(place * length / kept)))
        .collect()
}

impl Regression {
    pub fn new(
        encoding: Encoding,
        (response, response_mean, response_sd): (String, f64, f64),
        design: &Design,
        found: &Selection,
    ) -> Self {
        // The fit took the imputed values' errors for noise. A new row brings its own.
        let of_gaps = imputation_variance(&found.sums.moments, design);
        let (rows, fitted) = (of_gaps.len(), found.sums.noise_variance);
        Self {
            format_version: FORMAT_VERSION,
            response,
            response_mean,
            response_sd,
            rows,
            noise_variance: (fitted - of_gaps.iter().sum::<f64>() / rows as f64).max(LEAST_NOISE * fitted),
            moments: found.sums.moments.clone(),
            draws: stored_draws(found).into_iter().map(|draw| draw.coefficients.clone()).collect(),
            chains: found.traces.len(),
            encoding,
        }
    }

    /// What turns a standardised coefficient into units of the response for one of the term.
    fn unit(&self, term: usize) -> f64 {
        self.response_sd / self.encoding.terms[term].sd
    }

    /// Draw by draw, every term's coefficient.
    pub fn draws_in_own_units(&self) -> Vec<f64> {
        let mut figures = vec![0.0; self.draws.len() * self.moments.len()];
        for (row, draw) in figures.chunks_mut(self.moments.len()).zip(&self.draws) {
            draw.iter().for_each(|&(term, value)| row[term as usize] = self.unit(term as usize) * f64::from(value));
        }
        figures
    }

    /// One for each term.
    pub fn coefficients(&self, found: &Selection) -> Vec<Coefficient> {
        let mut drawn = vec![Vec::new(); self.moments.len()];
        found
            .draws
            .iter()
            .flat_map(|draw| &draw.coefficients)
            .for_each(|&(term, value)| drawn[term as usize].push(value));
        let coefficient = |(term, mut values): (usize, Vec<f32>)| {
            values.sort_unstable_by(f32::total_cmp);
            let (negative, zeros) = (values.partition_point(|&value| value < 0.0), found.draws.len() - values.len());
            let ranked = |rank: usize| match rank.checked_sub(negative) {
                None => values[rank],
                Some(beyond) => {
                    if beyond < zeros {
                        0.0
                    } else {
                        values[rank - zeros]
                    }
                }
            };
            let ([mean, square], unit) = (self.moments[term], self.unit(term));
            let [low, high] =
                INTERVAL.map(|share| unit * f64::from(ranked((share * found.draws.len() as f64) as usize)));
            Coefficient { mean: unit * mean, sd: unit * (square - mean * mean).max(0.0).sqrt(), low, high }
        };
        drawn.into_par_iter().enumerate().map(coefficient).collect()
    }

    /// The posterior mean of the response where every number is 0 and every factor at its first level.
    pub fn intercept(&self) -> f64 {
        let shifts = self.moments.iter().zip(&self.encoding.terms).map(|([mean, _], term)| mean * term.origin());
        self.response_mean + self.response_sd * shifts.sum::<f64>()
    }

    /// For each row in turn, the predictive mean and the 95% interval of a t distribution with the predictive variance.
    pub fn predict(&self, design: &Design) -> Vec<f64> {
        let freedom = self.rows as f64 - 1.0;
        let reach = StudentsT::new(0.0, ((freedom - 2.0) / freedom).sqrt(), freedom)
            .expect("there are four rows")
            .inverse_cdf(INTERVAL[1]);
        let of_gaps = imputation_variance(&self.moments, design);
        let of_rows = |(task, of_gaps): (usize, &[f64])| {
            let add = |sums: &mut [f64], term: usize, factor: f64| {
                sums.iter_mut()
                    .zip(&design.columns[term][task * ROWS_PER_TASK..])
                    .for_each(|(sum, value)| *sum += factor * value);
            };
            let (mut means, mut variances) = (vec![0.0; of_gaps.len()], of_gaps.to_vec());
            self.moments.iter().enumerate().for_each(|(term, [mean, _])| add(&mut means, term, *mean));
            for draw in &self.draws {
                let mut shortfalls = means.clone();
                draw.iter().for_each(|&(term, value)| add(&mut shortfalls, term as usize, -f64::from(value)));
                variances
                    .iter_mut()
                    .zip(shortfalls)
                    .for_each(|(sum, shortfall)| *sum += shortfall * shortfall / self.draws.len() as f64);
            }
            means.into_iter().zip(variances).flat_map(move |(mean, variance)| {
                let sd = (variance + self.noise_variance * (1.0 + 1.0 / self.rows as f64)).sqrt();
                [0.0, -reach, reach].map(|step| self.response_mean + self.response_sd * (mean + step * sd))
            })
        };
        of_gaps.par_chunks(ROWS_PER_TASK).enumerate().flat_map_iter(of_rows).collect()
    }

    /// Whether the parts of a stored regression fit together.
    pub fn check(&self) -> Result<()> {
        let terms = self.encoding.terms.len();

        let has_terms = terms > 0
            && self.moments.len() == terms
            && self.draws.iter().flatten().all(|&(term, _)| (term as usize) < terms);
        check_stored(self.format_version, FORMAT_VERSION, has_terms && self.rows >= 4 && self.encoding.is_sound())
    }
}
