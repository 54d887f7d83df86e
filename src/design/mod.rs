//! Predictors as standardised columns of numbers, for `select` and `classify`.

mod gram;
mod imputer;

pub use gram::Gram;

use crate::clock::Clock;
use crate::error::{Result, refuse};
use crate::grid::Team;
use crate::table::{Code, ColumnReport, GAP, Kind, Values, mean_and_sd};
use imputer::Imputer;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Of all the predictors together, counting each indicator.
const MOST_TERMS: usize = 50_000;
/// Shards are made of blocks of this many rows, so that sums over blocks do not depend on the shards.
pub const BLOCK_ROWS: usize = 256;

/// One column of the design: a number, or the indicator of one level.
#[derive(Clone, Serialize, Deserialize)]
pub struct Term {
    pub predictor: usize,
    /// A factor's first level has no indicator.
    pub level: Option<Code>,
    pub mean: f64,
    pub sd: f64,
    /// The mean that imputing left on the standardised scale, which is taken off too.
    pub shift: f64,
}

/// How a table's values become the design. A stored model keeps it for new rows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoding {
    pub predictors: Vec<ColumnReport>,
    pub terms: Vec<Term>,
    imputer: Imputer,
}

/// The rows of one term that were imputed, each with the variance that is left of it.
pub type Imputed = Vec<(u32, f32)>;

/// The rows that this rank holds.
pub struct Design {
    /// One of each for each term.
    pub columns: Vec<Vec<f64>>,
    pub imputed: Vec<Imputed>,
    /// Their positions among the rows of all the `shards`.
    pub rows: Range<usize>,
    pub shards: Team,
    /// X′X, or nothing if it is not known.
    products: Vec<gram::Column>,
}

fn indicator(codes: &[Code], level: Code) -> Vec<f64> {
    codes.iter().map(|&code| if code == GAP { f64::NAN } else { f64::from(code == level) }).collect()
}

impl Term {
    /// What a value of 0 becomes.
    pub fn origin(&self) -> f64 {
        -self.mean / self.sd - self.shift
    }
}

impl Encoding {
    /// `values` are those that this rank has read, in the columns' own units.
    pub fn fit(
        predictors: Vec<ColumnReport>,
        values: Vec<Values>,
        rows: usize,
        clock: &Clock,
    ) -> Result<(Self, Design)> {
        let levels = |column: &ColumnReport| match column.kind {
            Kind::Categorical => (1..column.levels as Code).map(Some).collect(),
            _ => vec![None],
        };
        let terms = predictors.iter().enumerate().flat_map(|(predictor, column)| {
            levels(column).into_iter().map(move |level| Term { predictor, level, mean: 0.0, sd: 1.0, shift: 0.0 })
        });
        let mut encoding = Self { terms: terms.collect(), predictors, imputer: Imputer::default() };
        let shards = clock.grid().shards.clone();
        let bytes = (8 * rows * encoding.terms.len() / shards.size()) as f64;
        if encoding.terms.len() > MOST_TERMS || bytes > crate::score::machine_memory() as f64 {
            refuse!(
                "the predictors make {} columns, with one for each further level of a factor, and {:.1} GB. The limits are {MOST_TERMS} and this machine's memory. Leave out the factors with most levels with --ignore",
                encoding.terms.len(),
                bytes / 1e9
            );
        }
        let first = shards.stretch(values.len()).0.start;
        let mut columns = encoding.expand(values, first, rows);
        let moments = shards.collect(columns.par_iter().map(|column| mean_and_sd(column)).collect());
        encoding.terms.iter_mut().zip(moments).for_each(|(term, moments)| (term.mean, term.sd) = moments);
        let first = shards.stretch(columns.len()).0.start;
        encoding.standardise(&mut columns, first);
        let (imputer, products) = Imputer::fit(&encoding.terms, &mut columns, rows, clock)?;

        let blocks = shards.share(rows.div_ceil(BLOCK_ROWS));
        let own = rows.min(blocks.start * BLOCK_ROWS)..rows.min(blocks.end * BLOCK_ROWS);
        if !shards.is_alone() {
            columns = shards.pass_columns(columns.into_iter(), |_, whole: &[f64]| whole[own.clone()].into());
        }
        let design = Design { imputed: imputer.fill(&mut columns), columns, rows: own, shards, products };
        for (term, part, count) in itertools::izip!(&mut encoding.terms, &design.columns, design.imputed_counts()) {
            if count > 0 {
                term.shift = design.shards.join(part).iter().sum::<f64>() / rows as f64;
            }
        }
        let design = encoding.shifted(design);
        Ok((Self { imputer, ..encoding }, design))
    }

    pub fn apply(&self, values: Vec<Values>, rows: usize) -> Design {
        let mut columns = self.expand(values, 0, rows);
        self.standardise(&mut columns, 0);
        let imputed = self.imputer.fill(&mut columns);
        self.shifted(Design { columns, imputed, rows: 0..rows, shards: Team::default(), products: Vec::new() })
    }

    fn shifted(&self, mut design: Design) -> Design {
        for (column, term) in design.columns.iter_mut().zip(&self.terms).filter(|(_, term)| term.shift != 0.0) {
            column.iter_mut().for_each(|value| *value -= term.shift);
        }
        design
    }

    /// `values` start with the predictor `first`.
    fn expand(&self, values: Vec<Values>, first: usize, rows: usize) -> Vec<Vec<f64>> {
        let of_predictor = |(values, terms): (Values, Range<usize>)| match values {
            Values { reals, .. } if !reals.is_empty() => vec![reals],
            Values { codes, .. } if codes.is_empty() => vec![vec![f64::NAN; rows]; terms.len()],
            Values { codes, .. } => {
                self.terms[terms].iter().filter_map(|term| Some(indicator(&codes, term.level?))).collect()
            }
        };
        values.into_par_iter().zip(self.groups().split_off(first)).flat_map_iter(of_predictor).collect()
    }

    /// `columns` start with the term `first`.
    fn standardise(&self, columns: &mut [Vec<f64>], first: usize) {
        columns.par_iter_mut().zip(&self.terms[first..]).for_each(|(column, term)| {
            column.iter_mut().for_each(|value| *value = (*value - term.mean) / term.sd);
        });
    }

    /// Each predictor's terms.
    pub fn groups(&self) -> Vec<Range<usize>> {
        let start = |predictor: usize| self.terms.partition_point(|term| term.predictor < predictor);
        (0..self.predictors.len()).map(|predictor| start(predictor)..start(predictor + 1)).collect()
    }

    /// Such as `age` or `sex=male`.
    pub fn term_name(&self, term: usize) -> String {
        let (column, level) = (&self.predictors[self.terms[term].predictor], self.terms[term].level);
        level.map_or(column.name.clone(), |level| format!("{}={}", column.name, column.level_names[usize::from(level)]))
    }

    /// Whether the parts of a stored encoding fit together.
    pub fn is_sound(&self) -> bool {
        let expected = self.predictors.iter().enumerate().flat_map(|(predictor, column)| {
            let levels = (1..column.level_names.len()).map(|level| Some(level as Code));
            levels.chain((column.kind == Kind::Continuous).then_some(None)).map(move |level| (predictor, level))
        });
        let is_plain = |column: &ColumnReport| {
            column.scale.is_none()
                && [(Kind::Continuous, 0), (Kind::Categorical, 2)]
                    .contains(&(column.kind, column.level_names.len().min(2)))
        };
        self.predictors.iter().all(is_plain)
            && self.terms.iter().map(|term| (term.predictor, term.level)).eq(expected)
            && self.terms.iter().all(|term| term.sd > 0.0)
            && self.imputer.is_sound(self.terms.len())
    }
}

impl Design {
    fn of_whole_columns<T: Send>(&self, summarise: impl Fn(&[f64]) -> T + Sync) -> Vec<T> {
        if self.shards.is_alone() {
            self.columns.par_iter().map(|column| summarise(column)).collect()
        } else {
            self.columns.iter().map(|part| summarise(&self.shards.join(part))).collect()
        }
    }

    /// For each term, over all the shards.
    pub fn imputed_counts(&self) -> Vec<u32> {
        let mut counts = self.imputed.iter().map(|cells| cells.len() as u32).collect_vec();
        self.shards.add_counts(&mut counts);
        counts
    }

    pub fn gram(&self) -> Gram<'_> {
        Gram::for_chains(&self.columns, self.products.clone())
    }

    /// Equal for equal numbers.
    pub fn fingerprint(&self, response: &[u8]) -> u64 {
        let hashes = self.of_whole_columns(|column| xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(column)));
        xxhash_rust::xxh3::xxh3_64(&[bytemuck::cast_slice(&hashes), response].concat())
    }

    /// For each row, the sum over its imputed terms of their variance times their `weights`.
    pub fn imputation_variance(&self, weights: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut variances = vec![0.0; self.columns[0].len()];
        for (cells, weight) in self.imputed.iter().zip_eq(weights) {
            cells.iter().for_each(|&(row, variance)| variances[row as usize] += weight * f64::from(variance));
        }
        variances
    }
}
