//! Rank-normalised split R-hat, and bulk and tail effective sizes (Vehtari et al., 2021).

use crate::products::dot;
use itertools::Itertools;
use statrs::function::erf::erfc_inv;
use std::f64::consts::SQRT_2;

/// Chains that are still correlated this far apart are worth next to nothing anyway.
const MOST_LAGS: usize = 600;

#[derive(Clone, Copy)]
pub struct Mixing {
    pub r_hat: f64,
    pub bulk_size: f64,
    pub tail_size: f64,
}

/// For chains of one number and one length.
pub struct Ranker {
    half: usize,
    /// The normal score of each rank and each half rank.
    scores: Vec<f64>,
}

/// Linear between the order statistics.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    sorted[place.floor() as usize] + place.fract() * (sorted[place.ceil() as usize] - sorted[place.floor() as usize])
}

/// Half chains with their own means taken off, and the variances within them and over all.
struct Halves {
    centred: Vec<f64>,
    length: usize,
    within: f64,
    pooled: f64,
}

impl Halves {
    fn new(mut values: Vec<f64>, length: usize) -> Self {
        let centre = |half: &mut [f64]| {
            let mean = half.iter().sum::<f64>() / length as f64;
            half.iter_mut().for_each(|value| *value -= mean);
            mean
        };
        let (_, between) = crate::table::mean_and_sd(&values.chunks_mut(length).map(centre).collect_vec());
        let spread = dot(&values, &values) / values.len() as f64;
        Self {
            centred: values,
            length,
            within: spread * length as f64 / (length - 1) as f64,
            pooled: spread + between * between,
        }
    }

    fn r_hat(&self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    /// By Geyer's initial monotone sequence.
    fn effective_size(&self) -> f64 {
        let count = self.centred.len() as f64;
        let correlation = |lag: usize| {
            let products = self.centred.chunks(self.length).map(|half| dot(&half[lag..], &half[..self.length - lag]));
            if lag == 0 { 1.0 } else { 1.0 - (self.within - products.sum::<f64>() / count) / self.pooled }
        };
        let (mut time, mut bound) = (-1.0, f64::MAX);
        for lag in (0..self.length.min(MOST_LAGS) - 1).step_by(2) {
            let (even, odd) = (correlation(lag), correlation(lag + 1));
            if even + odd <= 0.0 {
                time += even.max(0.0);
                break;
            }
            bound = bound.min(even + odd);
            time += 2.0 * bound;
        }
        count / time.max(1.0 / count.log10())
    }
}

impl Ranker {
    pub fn new(chains: usize, length: usize) -> Self {
        let count = 2 * chains * (length / 2);
        let score = |twice: usize| -SQRT_2 * erfc_inv(2.0 * (twice as f64 / 2.0 + 0.625) / (count as f64 + 0.25));
        Self { half: length / 2, scores: (0..2 * count).map(score).collect() }
    }

    fn normalised(&self, values: impl Iterator<Item = f64>) -> Halves {
        let order = values.zip(0u32..).sorted_unstable_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
        let (mut scores, mut below) = (vec![0.0; order.len()], 0);
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            tied.iter().for_each(|&(_, place)| scores[place as usize] = self.scores[2 * below + tied.len() - 1]);
            below += tied.len();
        }
        Halves::new(scores, self.half)
    }

    /// `sorted` holds all the chains' values in order. A chain that never moves makes the whole unconverged.
    pub fn mixing(&self, chains: &[Vec<f64>], sorted: &[f64]) -> Mixing {
        if self.half < 4 || chains.iter().any(|chain| chain.iter().all_equal()) {
            return Mixing { r_hat: f64::INFINITY, bulk_size: 0.0, tail_size: 0.0 };
        }
        let values = || {
            chains.iter().flat_map(|chain| chain[..self.half].iter().chain(&chain[chain.len() - self.half..])).copied()
        };
        let (bulk, median) = (self.normalised(values()), quantile(sorted, 0.5));
        let tail = |share: f64| {
            let edge = quantile(sorted, share);
            Halves::new(values().map(|value| f64::from(value <= edge)).collect(), self.half).effective_size()
        };
        Mixing {
            r_hat: bulk.r_hat().max(self.normalised(values().map(|value| (value - median).abs())).r_hat()),
            bulk_size: bulk.effective_size(),
            tail_size: tail(0.05).min(tail(0.95)),
        }
    }
}
