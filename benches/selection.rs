//! The three experiments that set birth-death beside SSVS, each on 100 simulated tables.
//!
//! Both run as published: one chain from the full model, no intercept, no scaling, and a fixed length.

use hsmhs_gpu::internals::mcmc::stream;
use hsmhs_gpu::internals::select::{BirthDeath, Method, Prior, Problem, Ssvs, one_chain};
use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

const TABLES: u64 = 100;

/// Iterations, of which the first eleventh is dropped. SSVS's are far cheaper, so it gets more.
const BIRTH_DEATH_ITERATIONS: u64 = 1100;
const SSVS_ITERATIONS: u64 = 5500;

struct Experiment {
    name: &'static str,
    rows: usize,
    noise: f64,
    coefficients: Vec<f64>,
    /// From the shared Z and one Zᵢ for each predictor, which it overwrites.
    mix: fn(f64, &mut [f64]),
}

fn experiments() -> [Experiment; 4] {
    let first = |name, mix| Experiment { name, rows: 60, noise: 2.5, coefficients: vec![0.0, 0.0, 0.0, 1.0, 1.2], mix };
    let collinear = |z: f64, x: &mut [f64]| {
        let own = x.iter().map(|own| 0.15 * own).collect_vec();
        x.iter_mut().for_each(|x| *x += 2.0 * z);
        [1, 3, 5].into_iter().for_each(|copy| x[copy] = x[copy - 1] + own[copy]);
        x[6] = x[7] + x[8] - x[9] + own[6];
        x[10] = x[13] + x[14] - x[11] - x[12] + own[10];
    };
    [
        first("1a", |_, _| {}),
        first("1b", |z, x| x[2] = x[4] + 0.15 * z),
        Experiment {
            name: "2",
            rows: 120,
            noise: 2.0,
            coefficients: (0..60).map(|column| f64::from(column / 15)).collect(),
            mix: |z, x| x.iter_mut().for_each(|x| *x += z),
        },
        Experiment {
            name: "3",
            rows: 90,
            noise: 2.5,
            coefficients: [1, 0, 1, 0, 1, 0, 1, -1, 0, 0, 1, 1, 1, 0, 0].map(|sign| 1.5 * f64::from(sign)).into(),
            mix: collinear,
        },
    ]
}

impl Experiment {
    /// Whether the commonest model is the true one, and how many predictors the median model gets wrong.
    fn trial(&self, method: Method, seed: u64) -> (bool, usize) {
        let (mut rng, size) = (stream(seed, u64::MAX), self.coefficients.len());
        let (mut columns, mut response) = (vec![Vec::new(); size], Vec::new());
        for _ in 0..self.rows {
            let mut x: Vec<f64> = (0..size).map(|_| rng.sample(StandardNormal)).collect();
            (self.mix)(rng.sample(StandardNormal), &mut x);
            let mean: f64 = x.iter().zip(&self.coefficients).map(|(x, coefficient)| x * coefficient).sum();
            response.push(mean + self.noise * rng.sample::<f64, _>(StandardNormal));
            columns.iter_mut().zip(x).for_each(|(column, x)| column.push(x));
        }
        let problem = Problem::new(
            hsmhs_gpu::internals::design::Gram::new(&columns),
            (0..size).map(|column| column..column + 1).collect(),
            &response,
            false,
            Prior::plain(size),
        );
        let iterations = if matches!(method, Method::Ssvs(_)) { SSVS_ITERATIONS } else { BIRTH_DEATH_ITERATIONS };
        let models = one_chain(&problem, method, seed, iterations / 11, iterations).unwrap();
        let truth = (0..size as u32).filter(|&column| self.coefficients[column as usize] != 0.0).collect_vec();
        // A tie for the commonest model goes to whichever sorts first.
        let (_, commonest) =
            models.iter().sorted().dedup_with_count().min_by_key(|&(count, _)| usize::MAX - count).unwrap();
        let is_in_median =
            |column: &u32| 2 * models.iter().filter(|model| model.contains(column)).count() > models.len();
        (*commonest == truth, (0..size as u32).filter(|column| is_in_median(column) != truth.contains(column)).count())
    }
}

fn main() {
    let births =
        [(1.0, 1.0), (0.2, 1.0), (5.0, 1.0), (25.0, 1.0), (1.0, 0.3), (1.0, 3.0), (1.0, 10.0)].map(|(lambda, tau0)| {
            (
                format!("Birth-death, λ = {lambda}, τ₀ = {tau0}"),
                Method::BirthDeath(BirthDeath { lambda, tau0, ..BirthDeath::default() }),
            )
        });
    let searches = [(1.0, 5.0), (1.0, 10.0), (10.0, 100.0), (10.0, 500.0)].map(|(se_ratio, slab_ratio)| {
        (format!("SSVS ({se_ratio}, {slab_ratio})"), Method::Ssvs(Ssvs { se_ratio, slab_ratio }))
    });
    println!("| Method | {} |\n|---|--:|--:|--:|--:|", experiments().map(|experiment| experiment.name).join(" | "));
    for (name, method) in births.into_iter().chain(searches) {
        let cells = experiments().map(|experiment| {
            let (found, wrong): (Vec<bool>, Vec<usize>) =
                (1..=TABLES).into_par_iter().map(|seed| experiment.trial(method, seed)).unzip();
            format!(
                "{} ({:.2})",
                found.iter().filter(|&&found| found).count(),
                wrong.iter().sum::<usize>() as f64 / TABLES as f64
            )
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}
