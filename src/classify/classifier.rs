//! The fitted classifier: its coefficients on both scales, and its predictions.

use super::likelihood::outputs;
use super::run::Fit;
use crate::design::Encoding;
use crate::error::{Result, check_stored};
use crate::mcmc::{INTERVAL, Mixing, Ranker, quantile, spread};
use crate::table::{ColumnReport, Kind, mean_and_sd};
use itertools::Itertools;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u32 = 1;
const STORED_DRAWS: usize = 1000;

pub struct Coefficient {
    pub term: String,
    pub class: String,
    /// Each a mean, a standard deviation and a 95% interval.
    pub standardised: [f64; 4],
    pub original: [f64; 4],
    /// Against the first class, for one of the term's own units: the median and a 95% interval.
    pub odds_ratio: [f64; 3],
    pub mixing: Mixing,
}

#[derive(Serialize, Deserialize)]
pub struct Classifier {
    format_version: u32,
    pub class: ColumnReport,
    /// Class by class with the intercept first, on the standardised scale.
    pub(super) draws: Vec<Vec<f32>>,
    pub encoding: Encoding,
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    values.sorted_unstable_by(f64::total_cmp).collect()
}

impl Classifier {
    pub fn new(encoding: Encoding, class: ColumnReport, fit: &Fit) -> Self {
        let draws = spread(fit.draws.iter().flatten().collect(), STORED_DRAWS).cloned().collect();
        Self { format_version: FORMAT_VERSION, class, draws, encoding }
    }

    pub fn classes(&self) -> &[String] {
        &self.class.level_names
    }

    pub(super) fn columns(&self) -> usize {
        self.encoding.terms.len() + 1
    }

    /// Where every number is 0 and every factor at its first level, or for one of a term's own units.
    fn in_own_units(&self, draw: &[f32], index: usize) -> f64 {
        let (own, terms) = (&draw[index - index % self.columns()..], &self.encoding.terms);
        match index % self.columns() {
            0 => {
                f64::from(own[0])
                    + own[1..].iter().zip(terms).map(|(&slope, term)| f64::from(slope) * term.origin()).sum::<f64>()
            }
            column => f64::from(own[column]) / terms[column - 1].sd,
        }
    }

    pub fn coefficients(&self, fit: &Fit) -> Vec<Coefficient> {
        let (ranker, draws) = (Ranker::new(fit.draws.len(), fit.draws[0].len()), || fit.draws.iter().flatten());
        let (classes, columns) = (self.classes(), self.columns());
        let coefficient = |(index, &[mean, sd]): (usize, &[f64; 2])| {
            let chains = fit
                .draws
                .iter()
                .map(|chain| chain.iter().map(|draw| f64::from(draw[index])).collect_vec())
                .collect_vec();
            let (all, term) = (sorted(chains.iter().flatten().copied()), (index % columns).checked_sub(1));
            let ends = |sorted: &[f64]| INTERVAL.map(|share| quantile(sorted, share));
            let standardised = [mean, sd, ends(&all)[0], ends(&all)[1]];
            let original = term
                .map(|term| standardised.map(|figure| figure / self.encoding.terms[term].sd))
                .unwrap_or_else(|| {
                    let own = sorted(draws().map(|draw| self.in_own_units(draw, index)));
                    let (mean, sd) = mean_and_sd(&own);
                    [mean, sd, ends(&own)[0], ends(&own)[1]]
                });
            let of_first =
                |draw: &[f32]| if classes.len() == 2 { 0.0 } else { self.in_own_units(draw, index % columns) };
            let contrasts = sorted(draws().map(|draw| self.in_own_units(draw, index) - of_first(draw)));
            Coefficient {
                term: term.map_or("intercept".into(), |term| self.encoding.term_name(term)),
                class: classes[index / columns + classes.len() - outputs(classes.len())].clone(),
                odds_ratio: [0.5, INTERVAL[0], INTERVAL[1]].map(|share| quantile(&contrasts, share).exp()),
                mixing: ranker.mixing(&chains, &all),
                standardised,
                original,
            }
        };
        fit.moments.par_iter().enumerate().map(coefficient).collect()
    }

    /// Whether the parts of a stored classifier fit together.
    pub fn check(&self) -> Result<()> {
        let size = outputs(self.classes().len()) * self.columns();
        let has_classes = self.class.kind == Kind::Categorical && self.classes().len() >= 2;
        let has_draws = self.draws.iter().map(Vec::len).all_equal_value().ok() == Some(size);
        check_stored(self.format_version, FORMAT_VERSION, has_classes && has_draws && self.encoding.is_sound())
    }
}
