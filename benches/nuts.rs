//! Sets `classify` beside NumPyro's NUTS on one core, and times it on a million rows.
//!
//! PYTHON names an interpreter with numpyro, arviz and pandas, and HSMHS_DATA the reference data.

#[path = "../tests/common/mod.rs"]
mod common;

use common::*;
use std::path::Path;
use std::process::Command;

fn on_one_core(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", "0"]).arg(program);
    command
}

fn compare(name: &str, table: &Path, flags: &str, peer_draws: usize) {
    let runs = (1..=3).map(|seed| {
        run_with(on_one_core(program().get_program()), "classify", table, &format!("{flags} --threads 1 --seed {seed}"))
    });
    let ours = median(runs.map(|run| run.summary["least_bulk_ess"].as_f64().unwrap() / run.seconds).collect());
    let mut python = on_one_core(std::env::var_os("PYTHON").expect("PYTHON must name an interpreter"));
    let output = python
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/nuts.py"))
        .arg(table)
        .arg(peer_draws.to_string())
        .output()
        .unwrap();
    let theirs: f64 = text(&output.stdout).trim().parse().unwrap_or_else(|_| panic!("{}", text(&output.stderr)));
    println!("| {name} | {theirs:.0} | {ours:.0} | {:.1} |", ours / theirs);
}

fn main() {
    println!("| Table | NumPyro | hsmhs-gpu | Ratio |\n|---|--:|--:|--:|");
    for (name, class) in [("pima-train", "type"), ("wdbc", "diagnosis")].into_iter().filter(|table| is_chosen(table.0))
    {
        compare(
            name,
            &reference_data(&format!("regression/{name}.csv")),
            &format!("--class {class} --iterations 4200"),
            16_000,
        );
    }
    if is_chosen("tall") {
        compare("100,000 × 50", &logistic_table(100_000), "--class y --iterations 2200", 500);
    }
    if is_chosen("million") {
        let run = measure("1,000,000 × 50", "classify", &logistic_table(1_000_000), "--class y --seed 1");
        println!("least bulk ESS {:.0} |", run.summary["least_bulk_ess"].as_f64().unwrap());
    }
}
