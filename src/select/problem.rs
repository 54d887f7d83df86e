//! The data of a selection, as far as the samplers need it, and the prior over sets of predictors.

use crate::design::Gram;
use crate::products::dot;
use itertools::Itertools;
use rayon::prelude::*;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModelPrior {
    /// Every number of predictors is equally likely
    BetaBinomial,
    /// Every set of predictors is equally likely
    Uniform,
}

/// What the user says of each predictor.
#[derive(Clone)]
pub struct Prior {
    pub is_forced: Vec<bool>,
    pub log_odds: Vec<f64>,
    /// The most predictors in a model, besides the forced ones.
    pub max_size: usize,
}

pub struct Problem<'a> {
    pub gram: Gram<'a>,
    /// Each predictor's columns.
    pub groups: Vec<Range<usize>>,
    /// Each predictor's own block of X′X, row by row.
    pub blocks: Vec<Vec<f64>>,
    pub xy: Vec<f64>,
    pub yy: f64,
    pub rows: usize,
    /// The rows, less one if the columns were centred.
    pub freedom: f64,
    pub prior: Prior,
    /// The predictors that are not forced.
    pub free: Vec<usize>,
}

impl Prior {
    pub fn plain(predictors: usize) -> Self {
        Self { is_forced: vec![false; predictors], log_odds: vec![0.0; predictors], max_size: predictors }
    }
}

impl<'a> Problem<'a> {
    pub fn new(gram: Gram<'a>, groups: Vec<Range<usize>>, response: &[f64], is_centred: bool, prior: Prior) -> Self {
        let block = |group: &Range<usize>| {
            group.clone().cartesian_product(group.clone()).map(|(a, b)| gram.entry(a, b)).collect()
        };
        Self {
            blocks: groups.par_iter().map(block).collect(),
            xy: gram.data.par_iter().map(|column| dot(column, response)).collect(),
            yy: dot(response, response),
            rows: response.len(),
            freedom: (response.len() - usize::from(is_centred)) as f64,
            free: prior.is_forced.iter().positions(|is_forced| !is_forced).collect(),
            gram,
            groups,
            prior,
        }
    }

    pub fn columns(&self) -> usize {
        self.xy.len()
    }

    /// Whether a model can have these predictors besides the forced ones.
    pub fn allows(&self, chosen: &[usize]) -> bool {
        let are_free = chosen.iter().all(|&predictor| self.prior.is_forced.get(predictor) == Some(&false));
        are_free && chosen.iter().all_unique() && chosen.len() <= self.prior.max_size
    }

    pub fn forced(&self) -> impl Iterator<Item = usize> {
        self.prior.is_forced.iter().positions(|&is_forced| is_forced)
    }
}
