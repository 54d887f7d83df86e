//! Times the whole process beside Gibby, both with at most four parents.
//!
//! GIBBY names its binary and HSMHS_DATA the reference data. Words after `--` choose tables.
//! Gibby has no stop rule, so it is stopped the moment that every arc is within 0.02 of the
//! reference; we stop by our own rule.

#[path = "../tests/common/mod.rs"]
mod common;

use common::*;
use hsmhs_gpu::internals::clock::Clock;
use hsmhs_gpu::internals::table::{ReadOptions, Table, read};
use itertools::Itertools;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SEEDS: std::ops::RangeInclusive<u64> = 1..=5;
const TOLERANCE: f64 = 0.02;
const PATIENCE: Duration = Duration::from_secs(300);

/// Gibby has no cell cap.
const MODEL: &str = "--max-parents 4 --max-cells none";

/// Codes separated by spaces, under a row of column numbers and one of level counts.
fn in_gibbys_format(table: &Table) -> String {
    let head = [table.vars().join(" "), table.vars().map(|var| table.levels(var)).join(" ")];
    let rows = (0..table.rows()).map(|row| table.vars().map(|var| table.codes(var)[row]).join(" "));
    head.into_iter().chain(rows).join("\n") + "\n"
}

/// `None` if Gibby does not come to agree with the reference.
fn gibby_seconds(table: &Table, truth: &Edges, seed: u64) -> Option<f64> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data.dat"), in_gibbys_format(table)).unwrap();
    let flags = format!("data.dat -d 4 -R {seed} -burnin 100 -iter 1000000 -iPPE 25");
    let mut command = Command::new(std::env::var_os("GIBBY").expect("GIBBY must name Gibby's binary"));
    let start = Instant::now();
    let mut gibby = command
        .current_dir(&folder)
        .args(flags.split(' '))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();

    let arcs =
        || table.vars().cartesian_product(table.vars()).map(|(from, to)| arc(truth, table.name(from), table.name(to)));
    let agrees = |matrix: &str| {
        matrix
            .split_whitespace()
            .zip_eq(arcs())
            .all(|(found, truth)| (found.parse::<f64>().unwrap() - truth).abs() <= TOLERANCE)
    };
    let estimates = folder.path().join(format!("results/data_gibby_iPPE_R{seed}_FBM-REV-MBRrev.txt"));
    let (mut file, mut unread, mut seconds) = (None, String::new(), None);
    while seconds.is_none() && start.elapsed() < PATIENCE && gibby.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
        file = file.or_else(|| std::fs::File::open(&estimates).ok());
        let Some(file) = &mut file else { continue };
        file.read_to_string(&mut unread).unwrap();
        if let Some((matrices, rest)) = unread.rsplit_once("\n\n") {
            seconds = matrices.split("\n\n").any(agrees).then(|| start.elapsed().as_secs_f64());
            unread = rest.into();
        }
    }
    gibby.kill().unwrap();
    gibby.wait().unwrap();
    seconds
}

/// Prints one row, and returns the ratios with all threads and with one.
fn compare(name: &str, path: &Path, truth: &Edges) -> [f64; 2] {
    let table = read(path.into(), &ReadOptions::default(), &Clock::start(None)).unwrap().table;
    let gibby = median(SEEDS.map(|seed| gibby_seconds(&table, truth, seed).unwrap_or(f64::INFINITY)).collect());
    let mut worst = 0.0f64;
    let ours = ["", "--threads 1"].map(|threads| {
        let runs = SEEDS.map(|seed| run(path, &format!("{MODEL} --seed {seed} {threads}"))).collect_vec();
        assert!(runs.iter().all(Run::converged));
        worst = runs.iter().map(|run| largest_difference(&run.edges(), truth)).fold(worst, f64::max);
        median(runs.iter().map(|run| run.seconds).collect())
    });
    let ratios = ours.map(|seconds| gibby / seconds);
    println!(
        "| {name} | {gibby:.2} s | {:.3} s | {:.1} | {:.3} s | {:.1} | {worst:.3} |",
        ours[0], ratios[0], ours[1], ratios[1]
    );
    ratios
}

fn main() {
    println!(
        "| Table | Gibby | hsmhs-gpu | Ratio | With one thread | Ratio | Our largest error |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut ratios = Vec::new();
    for name in ["votes", "insurance-2000", "alarm-2000"].into_iter().filter(|name| is_chosen(name)) {
        let truth = read_edges(&reference_data(&format!("structure/{name}.edges.csv")));
        ratios.push(compare(name, &reference_data(&format!("structure/{name}.csv")), &truth));
    }
    for (network, rows) in [("child", 4000), ("insurance", 500), ("alarm", 5000)] {
        let name = format!("{network}-{rows}, fresh");
        if is_chosen(&name) {
            let table = simulate(&reference_data(&format!("networks/{network}.bif")), rows, 7);
            let long = run(&table, &format!("{MODEL} --seed 1000 --precision 0.003 --replicates 8"));
            assert!(long.converged());
            ratios.push(compare(&name, &table, &long.edges()));
        }
    }
    let mean =
        |column: usize| (ratios.iter().map(|ratios| ratios[column].ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("| Geometric mean | | | {:.1} | | {:.1} | |", mean(0), mean(1));
}
