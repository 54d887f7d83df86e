//! Fills a gap with its expected value, given the row's values of the most related predictors.
//!
//! The response plays no part, so no link to it is invented. Unlike a column's mean, the expected
//! value leaves linear coefficients unbiased, and lends nothing to the column's correlates.

use super::gram::{Column, FEW_COLUMNS};
use super::{Gram, Imputed, Term};
use crate::clock::Clock;
use crate::error::Result;
use hashbrown::HashMap;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const MOST_NEIGHBOURS: usize = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Neighbourhood {
    terms: Vec<usize>,
    /// Of the neighbours and then the term itself, row by row.
    correlations: Vec<f64>,
}

/// One for each term. In a wide table, terms without gaps have no neighbours, and new gaps get their mean.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Imputer(Vec<Neighbourhood>);

fn gap_rows(columns: &[Vec<f64>]) -> Vec<Vec<u32>> {
    columns
        .par_iter()
        .map(|column| column.iter().positions(|value| value.is_nan()).map(|row| row as u32).collect())
        .collect()
}

impl Imputer {
    /// `columns` are those that this rank has read. They are standardised, with NaN for a gap, and end as they began.
    /// Also returns X′X, if it is small and no gap will change it.
    pub fn fit(terms: &[Term], columns: &mut [Vec<f64>], rows: usize, clock: &Clock) -> Result<(Self, Vec<Column>)> {
        let (team, own_gaps) = (&clock.grid().shards, gap_rows(columns));
        let set_gaps = |columns: &mut [Vec<f64>], value: f64| {
            columns
                .iter_mut()
                .zip(&own_gaps)
                .for_each(|(column, rows)| rows.iter().for_each(|&row| column[row as usize] = value));
        };
        set_gaps(columns, 0.0);
        let gaps = team.collect(own_gaps.clone());
        let gram = if team.is_alone() { Gram::new(columns) } else { Gram::across(team, columns, terms.len()) };
        let shared_rows = |a: usize, b: usize| (rows - gaps[a].iter().merge(&gaps[b]).dedup().count()) as f64;
        // What the strongest of so many unrelated columns would reach by chance, in standard errors.
        let by_chance = (2.0 * (terms.len() as f64).ln()).sqrt().max(2.0);
        let neighbourhood = |term: usize| {
            clock.check()?;
            if gaps[term].is_empty() && terms.len() > FEW_COLUMNS {
                return Ok(Neighbourhood::default());
            }
            let strongest = gram.with_column(term, |products| {
                let others = (0..terms.len()).filter(|&other| terms[other].predictor != terms[term].predictor);
                others
                    .k_largest_by(MOST_NEIGHBOURS, |&a, &b| products[a].abs().total_cmp(&products[b].abs()))
                    .collect_vec()
            });
            let is_related =
                |&other: &usize| gram.entry(term, other).abs() > by_chance * shared_rows(term, other).sqrt();
            let neighbours = strongest.into_iter().filter(is_related).collect_vec();
            let members = || neighbours.iter().copied().chain([term]);
            let correlation = |(a, b)| if a == b { 1.0 } else { gram.entry(a, b) / shared_rows(a, b).max(1.0) };
            let correlations = members().cartesian_product(members()).map(correlation).collect_vec();
            Ok(Neighbourhood { correlations: made_definite(correlations, neighbours.len() + 1), terms: neighbours })
        };
        let neighbourhoods = (0..terms.len()).into_par_iter().map(neighbourhood).collect::<Result<_>>()?;
        let products = if gaps.iter().all(Vec::is_empty) { gram.into_whole() } else { Vec::new() };
        set_gaps(columns, f64::NAN);
        Ok((Self(neighbourhoods), products))
    }

    /// Returns, for each term, the rows that it filled and the variance that is left of each.
    pub fn fill(&self, columns: &mut [Vec<f64>]) -> Vec<Imputed> {
        let of_term = |(around, rows): (&Neighbourhood, Vec<u32>)| {
            let mut regressions = HashMap::new();
            let fill = |row: u32| {
                let values = around.terms.iter().map(|&term| columns[term][row as usize]).collect_vec();
                let known = values.iter().positions(|value| !value.is_nan()).collect_vec();
                let (slopes, variance) = regressions.entry_ref(&known).or_insert_with(|| around.regression(&known));
                (
                    known.iter().zip(slopes.iter()).map(|(&place, slope)| slope * values[place]).sum::<f64>(),
                    (row, *variance as f32),
                )
            };
            rows.into_iter().map(fill).unzip()
        };
        let (values, cells): (Vec<Vec<f64>>, Vec<Imputed>) =
            self.0.par_iter().zip(gap_rows(columns)).map(of_term).unzip();
        for (column, values, cells) in itertools::izip!(columns, values, &cells) {
            cells.iter().zip(values).for_each(|(&(row, _), value)| column[row as usize] = value);
        }
        cells
    }

    pub fn is_sound(&self, terms: usize) -> bool {
        let is_sound = |around: &Neighbourhood| {
            around.terms.is_empty()
                || (around.terms.iter().all(|&term| term < terms)
                    && around.correlations.len() == (around.terms.len() + 1).pow(2))
        };
        self.0.len() == terms && self.0.iter().all(is_sound)
    }
}

/// Correlations from different rows need not fit together, so they shrink until they do with room to spare.
fn made_definite(mut correlations: Vec<f64>, size: usize) -> Vec<f64> {
    while (DMatrix::from_row_slice(size, size, &correlations) - DMatrix::identity(size, size) * 0.02)
        .cholesky()
        .is_none()
    {
        correlations
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| index % (size + 1) != 0)
            .for_each(|(_, entry)| *entry *= 0.99);
    }
    correlations
}

impl Neighbourhood {
    /// The slopes on the neighbours at `known`, and the variance that they leave.
    fn regression(&self, known: &[usize]) -> (DVector<f64>, f64) {
        let (size, entry) = (known.len(), |a: usize, b: usize| self.correlations[a * (self.terms.len() + 1) + b]);
        let cross = DVector::from_fn(size, |place, _| entry(self.terms.len(), known[place]));
        let factor = DMatrix::from_fn(size, size, |a, b| entry(known[a], known[b])).cholesky();
        let slopes = factor.map_or(DVector::zeros(size), |factor| factor.solve(&cross));
        let variance = (1.0 - slopes.dot(&cross)).max(0.0);
        (slopes, variance)
    }
}
