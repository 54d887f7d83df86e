//! Times `select` on the growth table beside BAS and BoomSpikeSlab, and on large simulated tables.
//!
//! Rscript must be on the path, with both packages, and HSMHS_DATA names the reference data. The
//! peers have no stop rule, so each gets the shortest of a ladder of lengths that brings every
//! inclusion probability within 0.01 of the reference. Only that run's sampling is timed, not R's start.

#[path = "../tests/common/mod.rs"]
mod common;

use common::*;
use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;
use std::fmt::Write;
use std::process::Command;

const SEEDS: std::ops::RangeInclusive<u64> = 1..=3;
const TOLERANCE: f64 = 0.01;

/// A peer is given up on once a run of this many seconds has fallen short, and gets that run's time.
const PATIENCE: f64 = 10.0;

/// Each sets `found` to the inclusion probabilities after `size` steps, under the uniform prior and g = n.
const PEERS: [(&str, f64, &str); 2] = [
    (
        "BAS",
        1.5e5,
        "fit <- bas.lm(y ~ ., data, prior = 'g-prior', alpha = n, modelprior = uniform(), method = 'MCMC',
             MCMC.iterations = size, n.models = size, burnin.iterations = 1000, renormalize = FALSE)
         found <- fit$probne0.MCMC[-1]",
    ),
    (
        "BoomSpikeSlab",
        5e3,
        // Taking the mean out of the rows does what a flat intercept does. With two degrees of
        // freedom and no prior noise, its answers on uscrime are the exact ones.
        "turned <- crossprod(qr.Q(qr(rep(1, n)), complete = TRUE)[, -1], scale(as.matrix(data)))
         x <- turned[, -ncol(turned)]; y <- turned[, ncol(turned)]
         prior <- SpikeSlabPrior(x, y, prior.inclusion.probabilities = rep(0.5, ncol(x)), prior.df = 2, expected.r2 = 1 - 1e-9,
             prior.information.weight = (n - 1) / n, diagonal.shrinkage = 0, optional.coefficient.estimate = rep(0, ncol(x)))
         fit <- lm.spike(y ~ x - 1, niter = size, prior = prior, ping = 0)
         found <- colMeans(fit$beta[-(1:100), ] != 0)",
    ),
];

/// The seconds, and the largest error then.
fn peer_run(package: &str, first_size: f64, sampling: &str, seed: u64) -> (f64, f64) {
    let script = format!(
        "suppressMessages(library({package})); files <- commandArgs(TRUE)
         data <- read.csv(files[1]); n <- nrow(data); truth <- read.csv(files[2])$uniform; size <- {first_size}
         repeat {{
           set.seed({seed}); seconds <- system.time({{ {sampling} }})[['elapsed']]
           error <- max(abs(found - truth))
           if (error <= {TOLERANCE} || seconds > {PATIENCE}) break
           size <- size * 2
         }}
         cat(seconds, error)"
    );
    let files = ["csv", "inclusion.csv"].map(|ending| reference_data(&format!("regression/growth.{ending}")));
    let script = file_with(script);
    let output = Command::new("Rscript").arg(&script).args(files).output().unwrap();
    let figures = text(&output.stdout).split(' ').map_while(|figure| figure.parse().ok()).collect_tuple();
    figures.unwrap_or_else(|| panic!("{}", text(&output.stderr)))
}

fn beside_peers() {
    println!("| Program | Time | Ratio | Errors |\n|---|--:|--:|--:|");
    let [ours, _] = ["", "--threads 1"].map(|threads| {
        let runs = SEEDS.map(|seed| {
            selection_error("growth", 1, &format!("--prior uniform --precision {TOLERANCE} --seed {seed} {threads}"))
        });
        let (errors, seconds): (Vec<f64>, Vec<f64>) = runs.unzip();
        let seconds = median(seconds);
        println!("| hsmhs-gpu {threads} | {seconds:.3} s | | {:.3} |", errors.iter().format(", "));
        seconds
    });
    for (package, first_size, sampling) in PEERS {
        let (seconds, errors): (Vec<f64>, Vec<f64>) =
            SEEDS.map(|seed| peer_run(package, first_size, sampling, seed)).unzip();
        let seconds = median(seconds);
        println!("| {package} | {seconds:.2} s | {:.0} | {:.3} |", seconds / ours, errors.iter().format(", "));
    }
}

/// Neighbouring predictors have a correlation of 0.5. Ten, evenly spaced, have a coefficient of 0.5 beside a noise of 1.
fn large(rows: usize, columns: usize) {
    let mut rng = stream(1, 0);
    let mut table = (0..columns).map(|column| format!("x{column},")).join("") + "y\n";
    for _ in 0..rows {
        let (mut x, mut y) = (rng.sample::<f64, _>(StandardNormal), rng.sample::<f64, _>(StandardNormal));
        for column in 0..columns {
            x = 0.5 * x + 0.75f64.sqrt() * rng.sample::<f64, _>(StandardNormal);
            y += if column % (columns / 10) == 0 { 0.5 * x } else { 0.0 };
            write!(table, "{x:.4},").unwrap();
        }
        writeln!(table, "{y:.4}").unwrap();
    }
    let run = measure(&format!("{rows} × {columns}"), "select", &file_with(table), "--response y --seed 1");
    let found = run.summary["median_model"].as_array().unwrap();
    let hits =
        found.iter().filter(|name| name.as_str().unwrap()[1..].parse::<usize>().unwrap() % (columns / 10) == 0).count();
    println!(
        "{hits} of the 10 effects and {} others; {:.1} s of it reading |",
        found.len() - hits,
        run.summary["timings"]["reading"].as_f64().unwrap()
    );
}

fn main() {
    if is_chosen("growth") {
        beside_peers();
    }
    if is_chosen("large") {
        println!("\n| Rows × predictors | Time | Memory | Verdict | Check |\n|---|--:|--:|---|---|");
        [(500, 5000), (500, 20_000), (100_000, 50), (1_000_000, 50)]
            .into_iter()
            .for_each(|(rows, columns)| large(rows, columns));
    }
}
