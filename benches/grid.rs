//! One MPI rank beside two, each with one thread, and what the ranks send in a sweep.
//!
//! HSMHS_DATA names the reference data, and words after `--` choose cases.

#[path = "../tests/common/mod.rs"]
mod common;

use common::*;
use std::path::Path;

fn on_grid([rows, columns]: [usize; 2], job: &str, table: &Path, flags: &str) -> (Run, f64) {
    let log = file_with("");
    let ranks = on_ranks(rows * columns, &["time", "-f%M", "-a", "-o", log.to_str().unwrap()]);
    let run = run_with(ranks, job, table, &format!("{flags} --seed 1 --threads 1 --grid {rows}x{columns}"));
    let kilobytes =
        std::fs::read_to_string(&log).unwrap().lines().filter_map(|line| line.parse().ok()).fold(0.0, f64::max);
    (run, kilobytes / 1024.0)
}

fn measure(name: &str, job: &str, table: &Path, flags: &str) {
    let mut alone = None;
    for grid in [[1, 1], [1, 2], [2, 1]] {
        let (run, megabytes) = on_grid(grid, job, table, flags);
        let (sweeps, ratio) =
            (run.summary["diagnostics"]["sweeps"].as_u64().unwrap(), *alone.get_or_insert(run.seconds) / run.seconds);
        let per_sweep = run.summary["timings"]["sampling"].as_f64().unwrap() / sweeps as f64;
        print!(
            "| {name} | {}x{} | {:.1} s | {ratio:.2} | {megabytes:.0} MB | {:.1} ms |",
            grid[0],
            grid[1],
            run.seconds,
            1e3 * per_sweep
        );
        if grid == [1, 1] {
            println!(" | |");
            continue;
        }
        // The difference leaves out reading and the first tables.
        let (half, _) = on_grid(grid, job, table, &format!("{flags} --iterations {}", sweeps / 2));
        let [messages, bytes] = ["messages", "bytes"].map(|what| {
            let [all, first] = [&run, &half].map(|run| run.summary["traffic"][what].as_f64().unwrap());
            (all - first) / (sweeps - sweeps / 2) as f64
        });
        println!(" {messages:.0} | {:.1} kB |", bytes / 1e3);
    }
}

fn main() {
    println!(
        "| Job | Grid | Time | Ratio | A rank's memory | A sweep | Its messages | Their bytes |\n|---|---|--:|--:|--:|--:|--:|--:|"
    );
    if is_chosen("classify") {
        measure("`classify`, 1,000,000 × 50", "classify", &logistic_table(1_000_000), "--class y");
    }
    if is_chosen("long") {
        measure(
            "`run`, hepar2, 1,000,000 × 70",
            "run",
            &simulate(&reference_data("networks/hepar2.bif"), 1_000_000, 1),
            "",
        );
    }
    if is_chosen("short") {
        measure(
            "`run`, hepar2, 2,000 × 70, to 0.005",
            "run",
            &reference_data("structure/hepar2-2000.csv"),
            "--precision 0.005",
        );
    }
}
