//! `bench`: prints the measurements as they come, then all of them as one line of JSON.

use super::terminal::{print, say};
use crate::bench::{Bench, Figures, MOST_SECONDS_PER_RUN};
use crate::error::Result;
use crate::gpu;

const MOST_CLASSIFIER_ROWS: usize = 1_000_000;

fn columns(figures: Figures, show: impl Fn(f64) -> String) -> String {
    [figures.gpu, figures.all_cores, figures.one_core]
        .map(|figure| format!("{:>12}", figure.map_or("-".into(), &show)))
        .concat()
}

fn line(text: String) -> Result<()> {
    print(|out| writeln!(out, "{text}"))
}

pub fn bench(max_rows: usize) -> Result<()> {
    let adapter = gpu::adapters().into_iter().next();
    let cores = rayon::current_num_threads();
    line(match &adapter {
        Some(adapter) if adapter.is_software() => {
            format!("Adapter: {} (SOFTWARE: it runs on the CPU, so its figures are not a GPU's)", adapter.name())
        }
        Some(adapter) => format!("Adapter: {} ({})", adapter.name(), adapter.api()),
        None => "Adapter: none".into(),
    })?;
    line(format!("Cores: {cores}. Rows are drawn from ALARM (37 variables). A dash marks what would take too long."))?;
    say("This takes up to about two minutes.");
    let sizes: Vec<usize> = (3..=7).map(|power| 10usize.pow(power)).filter(|&rows| rows <= max_rows).collect();
    let mut bench = Bench::new(adapter.as_ref().map(gpu::Adapter::open).transpose()?, sizes[sizes.len() - 1])?;
    let sides = format!("{:>12}{:>12}{:>12}", "GPU", "all cores", "one core");

    line(format!("\nSets of four variables scored per second\n{:>10}{:>16}{sides}", "rows", "batch"))?;
    let mut scoring = Vec::new();
    for &rows in &sizes {
        for rate in bench.scoring_rates(&bench.first_rows(rows))? {
            let batch = format!("{} {}", rate.sets, if rate.fans { "in fans" } else { "singly" });
            line(format!("{rows:>10}{batch:>16}{}", columns(rate.sets_per_second, |rate| format!("{rate:.0}"))))?;
            scoring.push(rate);
        }
    }
    line(format!(
        "\nSeconds for a whole run to converge, up to {MOST_SECONDS_PER_RUN}\n{:>10}{:>16}{sides}",
        "rows", ""
    ))?;
    let mut runs = Vec::new();
    for &rows in &sizes {
        let run = bench.run_time(&bench.first_rows(rows))?;
        line(format!("{rows:>10}{:>16}{}", "", columns(run.seconds, |seconds| format!("{seconds:.2}"))))?;
        runs.push(run);
    }
    line(format!("\nGradients of the classifier per second, with 36 predictors\n{:>10}{:>16}{sides}", "rows", ""))?;
    let mut gradients = Vec::new();
    for &rows in sizes.iter().filter(|&&rows| rows <= MOST_CLASSIFIER_ROWS) {
        let rate = bench.gradient_rate(&bench.first_rows(rows))?;
        line(format!("{rows:>10}{:>16}{}", "", columns(rate.gradients_per_second, |rate| format!("{rate:.0}"))))?;
        gradients.push(rate);
    }
    // Any difference has ended the command with an error by now.
    let backends_agree = adapter.as_ref().map(|_| true);
    line(
        if adapter.is_some() {
            "\nThe GPU and the CPU gave the same scores, and gradients within rounding.\n"
        } else {
            ""
        }
        .into(),
    )?;
    let adapter = adapter.map(
        |adapter| serde_json::json!({"name": adapter.name(), "api": adapter.api(), "software": adapter.is_software()}),
    );
    line(serde_json::json!({"adapter": adapter, "cores": cores, "backends_agree": backends_agree, "scoring": scoring, "runs": runs, "gradients": gradients}).to_string())
}
