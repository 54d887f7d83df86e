//! Times whole default runs on large and hard tables, with their peak memory.
//!
//! HSMHS_DATA names the reference data, and words after `--` choose cases. Memory comes from GNU
//! time. All the cases together take about half an hour.

#[path = "../tests/common/mod.rs"]
mod common;

use common::*;
use itertools::Itertools;
use rand::RngExt;
use std::path::Path;

fn measure(name: &str, table: &Path, flags: &str) -> Run {
    common::measure(name, "run", table, flags)
}

fn two_seeds(name: &str, table: &Path, limit: u32) {
    let flags = |seed: u64| format!("--keep-duplicates --na=- --time-limit {limit} --seed {seed}");
    let first = measure(name, table, &flags(1)).edges();
    println!("|");
    let second = measure(&format!("{name}, second seed"), table, &flags(2)).edges();
    println!("seeds differ by {:.3} |", largest_difference(&first, &second));
}

/// The pairs that are more likely adjacent than not.
fn likely_links(edges: &Edges) -> Vec<[&String; 2]> {
    edges.keys().filter(|(a, b)| adjacency(edges, a, b) > 0.5).map(|(a, b)| [a.min(b), a.max(b)]).unique().collect()
}

/// Three-level columns with up to two earlier parents, whose mean they take seven times in ten.
fn sparse_network(name: &str, columns: usize, rows: usize) {
    let mut rng = stream(1, 1);
    let mut draw_parents = |child: usize| {
        let count = [0, 1, 1, 2, 2][rng.random_range(0..5)].min(child);
        rand::seq::index::sample(&mut rng, child, count).into_vec()
    };
    let parents = (0..columns).map(&mut draw_parents).collect_vec();
    let table = noise(columns, rows, 3, 1, |row| {
        for (child, parents) in parents.iter().enumerate().filter(|(_, parents)| !parents.is_empty()) {
            if rng.random_bool(0.7) {
                let mean = parents.iter().map(|&parent| f64::from(row[parent])).sum::<f64>() / parents.len() as f64;
                row[child] = (mean + rng.random_range(-0.1..0.1)).round() as u8;
            }
        }
    });
    let edges = measure(name, &table, "--seed 1").edges();
    let is_true = |link: &&[&String; 2]| {
        let [a, b] = link.map(|name| name[1..].parse::<usize>().unwrap());
        parents[a.max(b)].contains(&a.min(b))
    };
    let found = likely_links(&edges);
    println!(
        "{} likely links, {} of them among the {} true ones |",
        found.len(),
        found.iter().filter(is_true).count(),
        parents.concat().len()
    );
}

/// A tenth of the cells are blanked. The AUC ranks pairs by adjacency against the true network.
fn alarm_with_gaps() {
    let complete = std::fs::read_to_string(data("alarm.csv")).unwrap();
    let (header, rows) = complete.split_once('\n').unwrap();
    let mut rng = stream(1, 2);
    let rows = rows
        .lines()
        .map(|row| row.split(',').map(|cell| if rng.random_bool(0.1) { "" } else { cell }).join(","))
        .join("\n");
    let families = read_edges(&data("alarm.bdeu.csv"));
    let is_arc = |from: &str, to: &str| {
        families.keys().any(|(child, parents)| child == to && parents.split(' ').contains(&from))
    };
    let auc = |run: Run| {
        let (edges, pairs) = (run.edges(), header.split(',').array_combinations());
        let (linked, unlinked): (Vec<_>, Vec<_>) = pairs.partition(|[a, b]| is_arc(a, b) || is_arc(b, a));
        let [linked, unlinked] =
            [linked, unlinked].map(|pairs| pairs.iter().map(|[a, b]| adjacency(&edges, a, b)).collect_vec());
        let wins = itertools::iproduct!(&linked, &unlinked).map(|(a, b)| f64::from(a > b) + f64::from(a == b) / 2.0);
        wins.sum::<f64>() / (linked.len() * unlinked.len()) as f64
    };
    let blanked = auc(measure("alarm-blanked", &file_with(format!("{header}\n{rows}")), "--seed 1"));
    println!("adjacency AUC {blanked:.3}; {:.3} without gaps |", auc(run(&data("alarm.csv"), "--seed 1")));
}

/// A gigabyte each of words, of single digits and of decimals.
fn reading_speed() {
    let mut rng = stream(1, 3);
    let decimals = (0..20_000).map(|_| (0..50).map(|_| format!("{:.6}", rng.random_range(-3.0..3.0))).join(",") + "\n");
    let decimals = (0..50).map(|column| format!("v{column}")).join(",") + "\n" + &decimals.collect::<String>();
    let [words, digits] = [data("alarm.csv"), reference_data("structure/pigs-1000.csv")]
        .map(|path| std::fs::read_to_string(path).unwrap());
    for (name, sample) in [("words", words), ("digits", digits), ("decimals", decimals)] {
        let (header, rows) = sample.split_once('\n').unwrap();
        let text = format!("{header}\n{}", rows.repeat(1_000_000_000 / rows.len()));
        let run = measure(&format!("reading 1 GB of {name}, cut at 8 s"), &file_with(&text), "--time-limit 8");
        println!("read at {:.0} MB/s |", text.len() as f64 / 1e6 / run.summary["timings"]["reading"].as_f64().unwrap());
    }
}

/// The exact solver, and the paper's run of HSMHS.
fn other_work() {
    let child = reference_data("structure/child-1000.csv");
    println!(
        "log evidence {:.6} |",
        measure("child-1000, exact", &child, "--sampler exact --max-parents 4").summary["log_evidence"]
            .as_f64()
            .unwrap()
    );
    measure("noise-20x1000, exact", &noise(20, 1000, 3, 1, |_| {}), "--sampler exact --max-parents 4");
    println!("its worst case |");
    measure(
        "alarm-2000, 300,000 iterations of hsmhs",
        &data("alarm.csv"),
        "--sampler hsmhs --iterations 300000 --seed 1",
    );
    println!("in each of four populations |");
}

fn main() {
    println!("| Table | Time | Memory | Verdict | Check |\n|---|--:|--:|---|---|");
    let network = |name: &str| reference_data(&format!("networks/{name}.bif"));
    for name in ["hailfinder-2000", "hepar2-2000", "win95pts-2000", "andes-1000", "pigs-1000"]
        .into_iter()
        .filter(|name| is_chosen(name))
    {
        two_seeds(name, &reference_data(&format!("structure/{name}.csv")), 600);
    }
    for name in ["pathfinder", "munin1"].into_iter().filter(|name| is_chosen(name)) {
        two_seeds(&format!("{name}, 1000 rows, 60 s allowed"), &simulate(&network(name), 1000, 1), 60);
    }
    for (columns, rows) in [(1000, 1000), (2000, 100)] {
        let [pure, sparse] = ["noise", "sparse"].map(|kind| format!("{kind}-{columns}x{rows}"));
        if is_chosen(&pure) {
            let edges = measure(&pure, &noise(columns, rows, 3, 1, |_| {}), "--seed 1").edges();
            println!("{} likely links |", likely_links(&edges).len());
        }
        if is_chosen(&sparse) {
            sparse_network(&sparse, columns, rows);
        }
    }
    for name in ["penguins.csv", "titanic.csv", "student.tsv", "votes-with-gaps.csv", "infarction.tsv"]
        .into_iter()
        .filter(|name| is_chosen(name))
    {
        let run = measure(name, &reference_data(&format!("tables/{name}")), "--seed 1");
        println!("{} rows, {} likely links |", run.summary["rows"], likely_links(&run.edges()).len());
    }
    if is_chosen("alarm-blanked") {
        alarm_with_gaps();
    }
    if is_chosen("other") {
        other_work();
    }
    if is_chosen("reading") {
        reading_speed();
    }
    for (name, rows) in
        [("alarm-1e6", 1_000_000), ("alarm-1e7", 10_000_000)].into_iter().filter(|(name, _)| is_chosen(name))
    {
        let edges = measure(name, &simulate(&network("alarm"), rows, 1), "--seed 1").edges();
        println!("{} likely links; the network has 46 |", likely_links(&edges).len());
    }
}
