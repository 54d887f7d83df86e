//! Linear Gaussian families under BGe, and the target's distribution from them.

use super::ensemble::{Ensemble, Family, FamilyId};
use super::plan::Role;
use crate::dag::{Dag, Var};
use crate::error::{Error, Result};
use crate::mcmc::Stream;
use itertools::Itertools;
use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};

/// A normal distribution whose mean is linear in some variables, on the model's scale.
#[derive(Clone, Default)]
pub struct Linear {
    pub intercept: f64,
    pub slopes: Vec<(Var, f64)>,
    pub variance: f64,
}

impl Linear {
    pub fn mean(&self, row: &[f64]) -> f64 {
        self.intercept + self.slopes.iter().map(|&(var, slope)| slope * row[usize::from(var)]).sum::<f64>()
    }

    pub fn slope(&self, var: Var) -> f64 {
        self.slopes.iter().find(|slope| slope.0 == var).map_or(0.0, |slope| slope.1)
    }
}

fn factorise(matrix: DMatrix<f64>) -> Result<Cholesky<f64, Dyn>> {
    matrix.cholesky().ok_or_else(|| {
        Error::Input("the stored networks hold a matrix that no data gives. Run again to make them anew".into())
    })
}

impl Family {
    /// The child given its parents: a draw from the parameters' posterior, or without `rng` its centre.
    pub(super) fn regression(&self, rng: Option<&mut Stream>) -> Result<Linear> {
        let (size, rows) = (self.parents.len(), self.rows.unwrap_or(0) as f64);
        let lower = factorise(DMatrix::from_row_slice(size + 1, size + 1, &self.scatter))?.unpack();
        let (residual, freedom) = (lower[(size, size)].powi(2), rows + size as f64 + 3.0);
        let mut slopes = lower.view((size, 0), (1, size)).transpose();
        let (mut variance, mut level) = (residual / (freedom - 2.0), self.means[size]);
        if let Some(rng) = rng {
            variance = residual / rng.sample(ChiSquared::new(freedom).expect("the freedom is positive"));
            let mut noise = || variance.sqrt() * rng.sample::<f64, _>(StandardNormal);
            slopes.iter_mut().for_each(|slope| *slope += noise());
            level += noise() / (rows + 1.0).sqrt();
        }
        lower.view((0, 0), (size, size)).tr_solve_lower_triangular_mut(&mut slopes);
        let intercept = level - slopes.iter().zip(&self.means).map(|(slope, mean)| slope * mean).sum::<f64>();
        Ok(Linear { intercept, slopes: self.parents.iter().zip(slopes.iter().copied()).collect(), variance })
    }
}

impl Ensemble {
    /// The target given the known variables, with the unknown ones of `families` integrated out.
    pub(super) fn conditional(
        &self,
        families: impl Iterator<Item = FamilyId>,
        roles: &[Role],
        target: Var,
        mut rng: Option<&mut Stream>,
    ) -> Result<Linear> {
        let with_child = |id: FamilyId| Ok((self.family(id).child, self.family(id).regression(rng.as_deref_mut())?));
        let families: Vec<(Var, Linear)> = families.map(with_child).collect::<Result<_>>()?;
        let is_unknown = |var: Var| roles[usize::from(var)] == Role::Unknown;
        let unknown = families.iter().map(|family| family.0).filter(|&var| is_unknown(var)).sorted().collect_vec();
        // A family's noise is the sum of these terms, less its intercept.
        let terms = |(child, line): &(Var, Linear)| {
            line.slopes.iter().map(|&(var, slope)| (var, -slope)).chain([(*child, 1.0)]).collect_vec()
        };
        let unknown_terms = |family| {
            terms(family).into_iter().filter_map(|(var, weight)| Some((unknown.binary_search(&var).ok()?, weight)))
        };
        let mut precision = DMatrix::zeros(unknown.len(), unknown.len());
        for family in &families {
            for (a, b) in unknown_terms(family).cartesian_product(unknown_terms(family)) {
                precision[(a.0, b.0)] += a.1 * b.1 / family.1.variance;
            }
        }
        let place = unknown.binary_search(&target).expect("the target's own family bears on it");
        let covariances =
            factorise(precision)?.solve(&DVector::from_fn(unknown.len(), |row, _| f64::from(row == place)));
        let mut line = Linear { variance: covariances[place], ..Linear::default() };
        for family in &families {
            let pull = unknown_terms(family).map(|(place, weight)| weight * covariances[place]).sum::<f64>()
                / family.1.variance;
            line.intercept += pull * family.1.intercept;
            line.slopes.extend(
                terms(family).into_iter().filter(|term| !is_unknown(term.0)).map(|(var, weight)| (var, -pull * weight)),
            );
        }
        let slopes = line.slopes.into_iter().sorted_by_key(|slope| slope.0);
        Ok(Linear {
            slopes: slopes.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) }).collect(),
            ..line
        })
    }

    /// What raising each variable alone by one does to the target, over all directed paths.
    pub(super) fn total_effects(
        &self,
        network: &[FamilyId],
        dag: &Dag,
        target: Var,
        rng: &mut Stream,
    ) -> Result<Vec<f64>> {
        let mut effects = vec![0.0; network.len()];
        effects[usize::from(target)] = 1.0;
        for child in dag.topological_order().into_iter().rev().map(usize::from) {
            if effects[child] != 0.0 {
                for (parent, slope) in self.family(network[child]).regression(Some(rng))?.slopes {
                    effects[usize::from(parent)] += slope * effects[child];
                }
            }
        }
        Ok(effects)
    }

    /// Each variable of the best network given its parents, in the columns' own units.
    pub fn best_lines(&self) -> Result<Vec<Linear>> {
        let origin = |var: Var| match self.scale(var) {
            crate::table::Scale::Linear { mean, .. } => *mean,
            crate::table::Scale::NormalScores { .. } => 0.0,
        };
        let in_units = |&id: &FamilyId| {
            let (child, line) = (self.family(id).child, self.family(id).regression(None)?);
            let unit = self.scale(child).unit();
            let slopes =
                line.slopes.iter().map(|&(var, slope)| (var, slope * unit / self.scale(var).unit())).collect_vec();
            let shift: f64 = slopes.iter().map(|&(var, slope)| slope * origin(var)).sum();
            Ok(Linear {
                intercept: origin(child) + unit * line.intercept - shift,
                slopes,
                variance: line.variance * unit * unit,
            })
        };
        self.best.iter().map(in_units).collect()
    }
}
