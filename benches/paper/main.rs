//! The experiment of the HSMHS paper on 2,000 ALARM rows, over ten seeds and on one thread.
//!
//! It prints the tables of docs/paper.md, and draws that page's figures into docs/figures.

#[path = "../../tests/common/mod.rs"]
mod common;
mod figures;
mod trial;

use common::*;
use hsmhs_gpu::internals::structure::Method;
use itertools::Itertools;
use trial::{Problem, Trial};

const SEEDS: u64 = 10;

/// A score counts as converged within this share of the true network's.
const CLOSE: f64 = 0.01;

pub struct Contender {
    pub name: &'static str,
    method: Method,
    pub iterations: u64,
    /// Moves of single members in one iteration.
    moves: u64,
}

const fn contender(name: &'static str, method: Method, iterations: u64, moves: u64) -> Contender {
    Contender { name, method, iterations, moves }
}

const CONTENDERS: [Contender; 7] = [
    contender("HSMHS, one member", Method::Hsmhs, 300_000, 1),
    contender("HSMHS, every member", Method::Hsmhs, 300_000, 30),
    contender("PopMCMC, one member", Method::PopMcmc, 300_000, 1),
    contender("PopMCMC, every member", Method::PopMcmc, 300_000, 30),
    contender("MHS", Method::Mhs, 300_000, 1),
    contender("Order-MCMC", Method::OrderMcmc, 30_000, 1),
    contender("Default (mc3)", Method::Mc3, 0, 1),
];

/// The median over the seeds, with the lowest and the highest.
fn spread(figures: impl Iterator<Item = f64>, digits: usize) -> String {
    let figures = figures.collect_vec();
    let (low, high) = figures.iter().copied().minmax().into_option().unwrap();
    let show = |figure: f64| if figure.is_finite() { format!("{figure:.digits$}") } else { "never".into() };
    format!("{} ({} to {})", show(median(figures)), show(low), show(high))
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let problem = Problem::alarm();
    let results = CONTENDERS
        .iter()
        .map(|contender| (contender, (1..=SEEDS).map(|seed| problem.run(contender, seed)).collect_vec()));
    let results: Vec<(&Contender, Vec<Trial>)> = results.collect();
    println!("The true network scores {:.0}.\n", problem.true_score);
    println!(
        "| Sampler | Final score | Iterations until close | The same, best member | Seconds until close |\n|---|--:|--:|--:|--:|"
    );
    for (contender, trials) in &results {
        let until_close = |score: fn(&trial::Moment) -> f64, when: fn(&trial::Moment) -> f64| {
            let first = move |trial: &Trial| {
                trial.moments.iter().find(|moment| score(moment) >= problem.true_score * (1.0 + CLOSE)).map(when)
            };
            trials.iter().map(move |trial| first(trial).unwrap_or(f64::INFINITY))
        };
        println!(
            "| {} | {} | {} | {} | {} |",
            contender.name,
            spread(trials.iter().map(|trial| trial.moments.last().unwrap().mean_score), 0),
            spread(until_close(|moment| moment.mean_score, |moment| moment.iteration), 0),
            spread(until_close(|moment| moment.best_score, |moment| moment.iteration), 0),
            spread(until_close(|moment| moment.mean_score, |moment| moment.seconds), 3),
        );
    }
    println!("\n| Sampler | Arc AUC | Adjacency AUC | Largest edge error | Seconds in all |\n|---|--:|--:|--:|--:|");
    for (contender, trials) in &results {
        let [arcs, links] = [0, 1].map(|kind| spread(trials.iter().map(|trial| trial.curves[kind].roc_auc()), 3));
        let errors = spread(trials.iter().map(|trial| trial.largest_error), 2);
        let seconds = spread(trials.iter().map(|trial| trial.moments.last().unwrap().seconds), 2);
        println!("| {} | {arcs} | {links} | {errors} | {seconds} |", contender.name);
    }
    println!(
        "\n| Seeds in which HSMHS has the larger arc AUC | {} |",
        results[2..6].iter().map(|result| result.0.name).join(" | ")
    );
    println!("|---|--:|--:|--:|--:|");
    for (contender, own) in &results[..2] {
        let wins = |other: &[Trial]| {
            own.iter().zip(other).filter(|(a, b)| a.curves[0].roc_auc() > b.curves[0].roc_auc()).count()
        };
        println!("| {} | {} |", contender.name, results[2..6].iter().map(|result| wins(&result.1)).join(" | "));
    }
    figures::draw(&results, problem.true_score).unwrap();
}
