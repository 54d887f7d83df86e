//! The posterior that is sampled: the prior over parent sets, and the caps.

use crate::dag::{Var, VarSet};
use crate::score::{MAX_CELLS, Score, Statistic, nats};
use crate::table::Table;
use std::sync::Arc;

/// Leaves room in a [`VarSet`] for the child and for one more parent on trial.
pub const MOST_PARENTS: usize = VarSet::CAPACITY - 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Prior {
    /// Every number of parents is equally likely
    Fair,
    /// Every parent set is equally likely
    Uniform,
}

/// The settings that define the posterior.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Model {
    /// BDeu's equivalent sample size.
    pub ess: f64,
    pub prior: Prior,
    pub max_parents: usize,
    /// The largest table of a family with two or more parents, child included.
    pub max_cells: Option<u64>,
}

impl Model {
    pub const DEFAULT_ESS: f64 = 1.0;
    pub const DEFAULT_MAX_PARENTS: usize = 8;

    /// The default model for a table of this many rows.
    pub fn for_rows(rows: usize) -> Self {
        Self {
            ess: Self::DEFAULT_ESS,
            prior: Prior::Fair,
            max_parents: Self::DEFAULT_MAX_PARENTS,
            max_cells: Some(rows as u64),
        }
    }
}

pub struct Target {
    pub table: Arc<Table>,
    pub statistic: Statistic,
    pub max_parents: usize,
    max_cells: u64,
    /// By number of parents.
    log_priors: Vec<f64>,
}

impl Target {
    pub fn new(table: Arc<Table>, model: &Model) -> Self {
        let others = table.variables() - 1;
        let mut log_priors = vec![0.0];
        for size in 1..=others.min(MOST_PARENTS + 1) {
            let more_sets = (others - size + 1) as f64 / size as f64;
            log_priors.push(log_priors[size - 1] - if model.prior == Prior::Fair { libm::log(more_sets) } else { 0.0 });
        }
        Self {
            statistic: Statistic::Bdeu { ess: model.ess },
            max_parents: model.max_parents.min(others).min(MOST_PARENTS),
            max_cells: model.max_cells.unwrap_or(MAX_CELLS).min(MAX_CELLS),
            log_priors,
            table,
        }
    }

    pub fn variables(&self) -> usize {
        self.table.variables()
    }

    #[inline]
    pub fn log_prior(&self, parents: usize) -> f64 {
        self.log_priors[parents]
    }

    /// The logarithm of a family's factor in the posterior.
    #[inline]
    pub fn log_weight(&self, parents: usize, score: Score) -> f64 {
        self.log_prior(parents) + nats(score)
    }

    /// Whether the caps allow a family of this many parents and cells.
    #[inline]
    pub fn allows_size(&self, parents: usize, cells: u64) -> bool {
        parents <= self.max_parents && (parents < 2 || cells <= self.max_cells)
    }

    pub fn allows(&self, child: Var, parents: &VarSet) -> bool {
        self.allows_size(parents.len(), self.table.cells(parents).saturating_mul(self.table.levels(child) as u64))
    }
}
