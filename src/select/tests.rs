//! Every sampler against sums over all models, which share no code with it.

use super::*;
use crate::checkpoint::Checkpoint;
use crate::clock::Clock;
use crate::mcmc::{Driver, StopRule, stream};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;
use std::ops::Range;

const ROWS: usize = 24;
const STANDARD_ERRORS: f64 = 5.0;

struct Case {
    x: DMatrix<f64>,
    y: DVector<f64>,
    groups: Vec<Range<usize>>,
    prior: Prior,
}

/// Plain predictors; then a factor, a forced predictor, odds and a cap; then with a twin and a sum of two others.
fn cases() -> [Case; 3] {
    [0, 1, 2].map(|kind| {
        let mut rng = stream(kind, 0);
        let mut x = DMatrix::from_fn(ROWS, 7, |_, _| rng.sample::<f64, _>(StandardNormal));
        x.set_column(1, &(x.column(0) + x.column(1) * 0.4));
        if kind == 2 {
            x.set_column(5, &(x.column(0) * -2.0));
            x.set_column(6, &(x.column(2) + x.column(3)));
        }
        let mut y = x.column(0) * 0.6 + x.column(2) * 0.5 - x.column(3) * 0.5
            + DVector::from_fn(ROWS, |_, _| rng.sample(StandardNormal));
        x.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
        y.add_scalar_mut(-y.mean());
        let ends: &[usize] = if kind == 1 { &[0, 1, 2, 5, 6, 7] } else { &[0, 1, 2, 3, 4, 5, 6, 7] };
        let mut prior = Prior::plain(ends.len() - 1);
        if kind == 1 {
            (prior.is_forced[3], prior.log_odds[1], prior.max_size) = (true, 1.0, 3);
        }
        Case { x, y, groups: ends.array_windows().map(|&[start, end]| start..end).collect(), prior }
    })
}

fn ln_choose(from: usize, size: usize) -> f64 {
    ((0..from).combinations(size).count() as f64).ln()
}

impl Case {
    fn run(&self, method: Method) -> Selection {
        let columns = self.x.column_iter().map(|column| column.as_slice().to_vec()).collect_vec();
        let problem = Problem::new(
            crate::design::Gram::new(&columns),
            self.groups.clone(),
            self.y.as_slice(),
            true,
            self.prior.clone(),
        );
        let rule = StopRule { precision: 0.006, sweeps: None };
        let (clock, mut checkpoint) = (Clock::start(Some(std::time::Duration::from_secs(600))), Checkpoint::default());
        Prepared::new(&problem, method).unwrap().select(1, 4, Driver::quiet(rule, &clock, &mut checkpoint)).unwrap()
    }

    /// Each predictor's probability, and each column's mean. `of_model` gets the model's columns and its
    /// numbers of chosen and of free predictors, and gives its log weight and its means.
    fn exact(
        &self,
        max_size: usize,
        of_model: impl Fn(&[usize], usize, usize) -> (f64, DVector<f64>),
    ) -> [DVector<f64>; 2] {
        let (forced, free): (Vec<usize>, Vec<usize>) =
            (0..self.groups.len()).partition(|&predictor| self.prior.is_forced[predictor]);
        let (mut total, mut sums) = (0.0, [DVector::zeros(self.groups.len()), DVector::zeros(self.x.ncols())]);
        for chosen in free.iter().powerset().filter(|chosen| chosen.len() <= max_size) {
            let members = || forced.iter().chain(chosen.iter().copied());
            let (log_weight, means) = of_model(
                &members().flat_map(|&member| self.groups[member].clone()).collect_vec(),
                chosen.len(),
                free.len(),
            );
            let weight = (log_weight + members().map(|&member| self.prior.log_odds[member]).sum::<f64>()).exp();
            members().for_each(|&member| sums[0][member] += weight);
            (sums[1], total) = (&sums[1] + means * weight, total + weight);
        }
        sums.map(|sum| sum / total)
    }

    /// With independent normal priors of these variances on the coefficients, and the noise integrated on a grid.
    fn with_variances(&self, variances: DVector<f64>, nu: f64, lambda_rho: f64) -> (f64, DVector<f64>) {
        let cross = DMatrix::from_diagonal(&variances) * self.x.transpose();
        let (mut total, mut means) = (0.0, DVector::zeros(variances.len()));
        for precision in (-50..50).map(|step| (f64::from(step) / 12.0).exp()) {
            let covariance = (&self.x * &cross + DMatrix::identity(ROWS, ROWS) / precision).cholesky().unwrap();
            let solved = covariance.solve(&self.y);
            // Centring took one row's worth of noise away.
            let weight = (((nu - 1.0) * precision.ln()
                - nu * lambda_rho * precision
                - covariance.ln_determinant()
                - solved.dot(&self.y))
                / 2.0)
                .exp();
            (total, means) = (total + weight, means + &cross * solved * weight);
        }
        (total.ln(), means / total)
    }
}

fn assert_matches(found: &Selection, [inclusion, means]: [DVector<f64>; 2]) {
    assert!(found.converged);
    for (found, exact) in found.inclusion.iter().zip_eq(&inclusion) {
        assert!(
            (found.probability - exact).abs() <= (STANDARD_ERRORS * found.error).clamp(1e-6, 0.01),
            "{} is not {exact}",
            found.probability
        );
    }
    let effective_size = 4.0 * found.diagnostics.least_effective_size;
    for (term, ([mean, square], exact)) in found.sums.moments.iter().zip_eq(&means).enumerate() {
        let sd = (square - mean * mean).sqrt();
        let error = if found.log_evidence.is_some() { 1e-9 } else { sd / effective_size.sqrt() };
        assert!((mean - exact).abs() <= STANDARD_ERRORS * error, "{mean} is not {exact}");
        // The kept draws have the same spread as the sums.
        let value = |draw: &super::record::Draw| {
            draw.coefficients.iter().find(|pair| pair.0 as usize == term).map_or(0.0, |pair| f64::from(pair.1))
        };
        let squares = found.draws.iter().map(|draw| (value(draw) - mean).powi(2)).collect_vec();
        let (variance, spread) = crate::table::mean_and_sd(&squares);
        assert!(
            (variance - sd * sd).abs() <= STANDARD_ERRORS * spread / (squares.len() as f64).sqrt(),
            "{variance} is not {}",
            sd * sd
        );
    }
}

#[test]
fn gibbs_and_exact_match_the_g_priors_formula() {
    for (case, prior) in cases().iter().cartesian_product([ModelPrior::BetaBinomial, ModelPrior::Uniform]) {
        let exact = case.exact(case.prior.max_size, |columns, chosen, free| {
            let (x, g, mut means) = (case.x.select_columns(columns), ROWS as f64, DVector::zeros(case.x.ncols()));
            if x.tr_mul(&x).determinant() < 1e-3 {
                return (f64::NEG_INFINITY, means);
            }
            let estimates = x.tr_mul(&x).try_inverse().unwrap() * x.tr_mul(&case.y);
            columns.iter().zip(&estimates).for_each(|(&column, estimate)| means[column] = estimate * g / (1.0 + g));
            let unexplained = (&case.y - x * estimates).norm_squared() / case.y.norm_squared();
            let log_prior = if prior == ModelPrior::Uniform { 0.0 } else { -ln_choose(free, chosen) };
            (
                log_prior + (g - 1.0 - columns.len() as f64) / 2.0 * g.ln_1p()
                    - (g - 1.0) / 2.0 * (g * unexplained).ln_1p(),
                means,
            )
        });
        assert_matches(&case.run(Method::Exact(prior)), exact.clone());
        assert_matches(&case.run(Method::Gibbs(prior)), exact);
    }
}

#[test]
fn birth_death_matches_its_own_priors_posterior() {
    let usual = BirthDeath { birth_time: 10.0, gibbs_sweeps: 2, ..BirthDeath::default() };
    let other = BirthDeath { lambda: 3.0, tau0: 0.5, nu: Some(4.0), lambda_rho: 2.0, ..usual };
    for (case, own) in cases().iter().zip([usual, other, other]) {
        let exact = case.exact(case.prior.max_size, |columns, chosen, free| {
            let variances =
                DVector::from_fn(7, |column, _| if columns.contains(&column) { own.tau0.powi(2) } else { 0.0 });
            let (log_likelihood, means) = case.with_variances(variances, own.nu.unwrap_or(0.0), own.lambda_rho);
            (
                log_likelihood + (1..=chosen).map(|size| (own.lambda / size as f64).ln()).sum::<f64>()
                    - ln_choose(free, chosen),
                means,
            )
        });
        assert_matches(&case.run(Method::BirthDeath(own)), exact);
    }
}

#[test]
fn ssvs_matches_its_own_priors_posterior() {
    for (case, own) in cases().iter().zip([Ssvs::default(), Ssvs { se_ratio: 1.0, slab_ratio: 5.0 }]) {
        let inverse = case.x.tr_mul(&case.x).try_inverse().unwrap();
        let noise = (&case.y - &case.x * &inverse * case.x.tr_mul(&case.y)).norm_squared() / (ROWS - 8) as f64;
        let exact = case.exact(usize::MAX, |columns, _, _| {
            let widening = |column: usize| if columns.contains(&column) { own.slab_ratio } else { 1.0 };
            let variance =
                |column: usize, _| noise * inverse[(column, column)] * (widening(column) / own.se_ratio).powi(2);
            case.with_variances(DVector::from_fn(7, variance), 0.0, 0.0)
        });
        assert_matches(&case.run(Method::Ssvs(own)), exact);
    }
}
