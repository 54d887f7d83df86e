//! Every command through the command line, Rust and Python, on a survey-like table at three sizes.
//!
//! PYTHON names an interpreter that has the package, and words after `--` choose cases.

#[path = "../tests/common/mod.rs"]
mod common;

use common::*;
use hsmhs_gpu::{Options, Results};
use itertools::Itertools;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const SIZES: [usize; 3] = [1000, 30_000, 300_000];
/// `run` with gaps takes the longest, so its large tables are smaller.
const SIZES_WITH_GAPS: [usize; 3] = [1000, 3000, 30_000];
/// Each figure is the best of as many calls as fit in this time, up to five.
const SECONDS_PER_FIGURE: f64 = 1.0;

fn best(mut time: impl FnMut() -> f64) -> f64 {
    let first = time();
    (0..4.min((SECONDS_PER_FIGURE / first) as usize)).fold(first, |best, _| best.min(time()))
}

/// The seconds and the megabytes.
fn by_command(words: &str) -> [f64; 2] {
    let (start, mut timed) = (Instant::now(), Command::new("time"));
    timed.arg("-f%M").arg(program().get_program()).args(words.split(' ')).stdout(File::create("printed.csv").unwrap());
    let output = timed.output().unwrap();
    assert!(output.status.success(), "{words}: {}", text(&output.stderr));
    [start.elapsed().as_secs_f64(), text(&output.stderr).lines().last().unwrap().parse::<f64>().unwrap() / 1024.0]
}

fn by_rust(words: &str) -> f64 {
    let mut parts = words.split(" --");
    let inputs = parts.next().unwrap().split(' ').collect_vec();
    let flags = parts.map(|flag| flag.split_once(' ').unwrap()).collect_vec();
    let (main, options) =
        (flags[0].1, flags[1..].iter().fold(Options::new(), |options, (name, value)| options.set(name, value)));
    let (start, open) = (Instant::now(), || Results::open(inputs[1]).unwrap());
    match inputs[0] {
        "run" => hsmhs_gpu::run(inputs[1], options.set("seed", main)).map(drop),
        "select" => hsmhs_gpu::select(inputs[1], main, options).map(drop),
        "classify" => hsmhs_gpu::classify(inputs[1], main, options).map(drop),
        "score" => hsmhs_gpu::score(inputs[1], main, options).map(drop),
        "simulate" => hsmhs_gpu::simulate(inputs[1], main.parse().unwrap(), options).map(drop),
        "predict" => open().predict(inputs[2], options.set("target", main)).map(drop),
        "query" => open().query(main, options).map(drop),
        _ => open().compare(main, options).map(drop),
    }
    .unwrap();
    start.elapsed().as_secs_f64()
}

fn by_python(words: &str) -> f64 {
    let mut python = Command::new(std::env::var_os("PYTHON").expect("PYTHON must name an interpreter"));
    let output = python
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/interfaces.py"))
        .args(words.split(' '))
        .output()
        .unwrap();
    text(&output.stdout).trim().parse().unwrap_or_else(|_| panic!("{words}: {}", text(&output.stderr)))
}

fn main() {
    let folder = folder_with(&[("arcs.csv", &"from,to\nx0,f1\nf1,x2\nx0,x2\nx2,x3\nx3,f4\nf1,f4\n")]);
    std::env::set_current_dir(&folder).unwrap();
    fs::copy(data("alarm.bif"), "alarm.bif").unwrap();
    for rows in SIZES.into_iter().chain(SIZES_WITH_GAPS).unique() {
        for (name, gaps, with_factors) in [("mixed", 0.0, true), ("gaps", 0.02, true), ("numbers", 0.0, false)] {
            fs::write(format!("{name}{rows}.csv"), survey(rows, gaps, with_factors)).unwrap();
        }
    }
    let models = [
        "run mixed30000.csv --out networks",
        "run numbers30000.csv --out linear",
        "select mixed30000.csv --response x5 --out regression",
        "classify mixed30000.csv --class f13 --out classifier",
    ];
    models.iter().for_each(|words| drop(printed(folder.path(), &format!("{words} --seed 1"))));

    println!("| Command | Rows | Command line | Memory | Rust | Python |\n|---|--:|--:|--:|--:|--:|");
    let cases = [
        ("`run`, mixed", "run mixed#.csv --seed 1"),
        ("`run`, numbers", "run numbers#.csv --seed 1"),
        ("`run`, 2% gaps", "run gaps#.csv --seed 1"),
        ("`select`", "select mixed#.csv --response x5 --seed 1"),
        ("`select`, 2% gaps", "select gaps#.csv --response x5 --seed 1"),
        ("`classify`, 3 classes", "classify mixed#.csv --class f13 --seed 1"),
        ("`predict`, networks", "predict networks mixed#.csv --target f4"),
        ("`predict`, networks, 2% gaps", "predict networks gaps#.csv --target f4"),
        ("`predict`, linear networks", "predict linear numbers#.csv --target x5"),
        ("`predict`, regression", "predict regression gaps#.csv --target x5"),
        ("`predict`, classifier", "predict classifier gaps#.csv --target f13"),
        ("`score`", "score mixed#.csv --network arcs.csv"),
        ("`simulate`", "simulate alarm.bif --rows # --seed 1"),
        ("`query`", "query networks --target f4 --given x9=1"),
        ("`compare`", "compare networks --network arcs.csv"),
    ];
    for (name, words) in cases.into_iter().filter(|case| is_chosen(case.0)) {
        let sizes = if words.starts_with("run gaps") { &SIZES_WITH_GAPS } else { &SIZES };
        for rows in if words.contains('#') { &sizes[..] } else { &sizes[1..2] } {
            let (words, mut megabytes) = (words.replace('#', &rows.to_string()), 0.0);
            let command = best(|| {
                let seconds;
                [seconds, megabytes] = by_command(&words);
                seconds
            });
            let [rust, python] = [by_rust, by_python].map(|by| best(|| by(&words)));
            println!("| {name} | {rows} | {command:.3} s | {megabytes:.0} MB | {rust:.3} s | {python:.3} s |");
        }
    }
}
