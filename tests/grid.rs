//! `--grid` on real MPI ranks.

mod common;

use common::*;
use itertools::Itertools;
use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

/// Far longer than any of these jobs, so that a hang fails its test.
const WATCHDOG: [&str; 4] = ["timeout", "--foreground", "-sKILL", "300"];

fn launch(folder: &Path, ranks: usize, wrapper: &[&str], words: &str) -> Command {
    let mut command = on_ranks(ranks, &[&WATCHDOG, wrapper].concat());
    // The tests share the cores, so a rank that waits must not spin.
    command.env("OMPI_MCA_mpi_yield_when_idle", "1");
    command.current_dir(folder).args(words.split_whitespace()).stdin(Stdio::null());
    command
}

fn on_grid(folder: &Path, [rows, columns]: [usize; 2], words: &str) -> Output {
    let output = launch(folder, rows * columns, &[], &format!("{words} --grid {rows}x{columns}")).output().unwrap();
    assert!(output.status.success(), "{words} on {rows}x{columns}: {}", text(&output.stderr));
    output
}

fn assert_alike_on(grids: &[[usize; 2]], folder: &Path, commands: &[&str]) {
    for (index, command) in commands.iter().enumerate() {
        let alone = call(folder, &format!("{command} --seed 1 --out alone{index}"));
        for &grid in grids {
            let out = format!("{index}-{}x{}", grid[0], grid[1]);
            let output = on_grid(folder, grid, &format!("{command} --seed 1 --out {out}"));
            assert_eq!(text(&output.stderr), text(&alone.stderr));
            assert_same_files(folder, &format!("alone{index}"), &out);
        }
    }
}

/// Twins, a constant, an identifier, decimal commas, gaps and experiments, which no one rank sees together.
fn awkward(rows: usize) -> String {
    normal_table("a;id;b;one;c;set;twin;d;kind", rows, 1, |row, normal| {
        let [a, b, c, d] = [(); 4].map(|()| normal());
        let (b, set) = if row % 5 == 1 { (b, "b") } else { (a + b, "") };
        let c = if row % 11 == 2 { "NA".into() } else { format!("{:.2}", b + c) };
        let kind = if d + a > 0.5 {
            "high"
        } else if d + a > -0.5 {
            "mid"
        } else {
            "low"
        };
        format!("{a:.2};{row};{b:.2};1;{c};{set};{a:.2};{:.2};{kind}", d + normal()).replace('.', ",")
    })
}

#[test]
fn every_grid_gives_the_same_bytes() {
    let folder = tables();
    fs::write(folder.path().join("awkward.csv"), awkward(1500)).unwrap();
    let commands = ["run alarm.csv", "classify awkward.csv --class kind"];
    assert_alike_on(&[[1, 1], [1, 4], [4, 1], [2, 2]], folder.path(), &commands);
}

#[test]
fn gaps_experiments_and_every_sampler_give_the_same_bytes_on_uneven_grids() {
    let folder = tables();
    fs::write(folder.path().join("awkward.csv"), awkward(400)).unwrap();
    fs::write(folder.path().join("tiny.csv"), "a,b\nx,u\ny,v\nx,v\n").unwrap();
    let many_levels = noise(4, 3000, 200, 1, |row| row[1] = row[0] / 2 + row[2] % 2);
    fs::copy(many_levels, folder.path().join("levels.csv")).unwrap();
    let commands = [
        "run gaps.csv --iterations 150",
        "run reals.csv --iterations 150",
        "run awkward.csv --interventions set --iterations 60",
        "run awkward.csv --interventions set --ignore kind --iterations 60",
        "run awkward.csv --missing drop --ignore set --sampler exact",
        "run asia.csv --sampler hsmhs --iterations 3000",
        "run levels.csv --categorical v0,v1,v2,v3 --max-cells none --iterations 40",
        "run tiny.csv --iterations 40",
        "classify gaps.csv --class dysp --population 3 --test asia.csv",
    ];
    assert_alike_on(&[[1, 4], [3, 2]], folder.path(), &commands);
}

#[test]
fn long_and_wide_tables_with_gaps_give_the_same_classifier() {
    let table = |rows: usize, columns: usize| {
        let header = (0..columns).map(|column| format!("x{column},")).join("") + "y";
        normal_table(&header, rows, 1, |row, normal| {
            let common = normal();
            let cell = |column: usize| {
                if (row + column).is_multiple_of(97) { ",".into() } else { format!("{:.2},", common + normal()) }
            };
            (0..columns).map(cell).join("") + if common > 0.0 { "a" } else { "b" }
        })
    };
    let folder = folder_with(&[("long.csv", &table(140_000, 3)), ("wide.csv", &table(300, 510))]);
    let commands = ["classify long.csv --class y --iterations 20", "classify wide.csv --class y --iterations 10"];
    assert_alike_on(&[[1, 3]], folder.path(), &commands);
}

#[test]
fn the_shaders_serve_a_grid() {
    if backends("the grid test").contains(&"gpu") {
        let folder = tables();
        assert_alike_on(&[[2, 1]], folder.path(), &["run asia.csv --backend gpu"]);
        printed(folder.path(), "classify alarm.csv --class HISTORY --ignore VENTALV --seed 1 --out cpu");
        on_grid(
            folder.path(),
            [1, 2],
            "classify alarm.csv --class HISTORY --ignore VENTALV --seed 1 --out gpu --backend gpu",
        );
        let [cpu, gpu] = ["cpu", "gpu"].map(|out| read_rows(&folder.path().join(out).join("coefficients.csv")));
        // Each mean is promised to within a tenth of its standard deviation.
        assert!(cpu.iter().all(|(term, figures)| (figures[1] - gpu[term][1]).abs() < 0.2 * figures[2]));
    }
}

#[test]
fn a_ranks_memory_falls_with_the_columns() {
    let (levels, numbers, folder) = (noise(20, 3_000_000, 3, 1, |_| {}), logistic_table(400_000), folder_with(&[]));
    let [levels, numbers] = [&levels, &numbers].map(|path| path.display());
    let commands = [
        format!("run {levels} --max-parents 1"),
        format!("run {numbers} --ignore y --max-parents 1"),
        format!("classify {numbers} --class y"),
    ];
    for command in commands {
        let peaks = [1, 2, 4].map(|columns| {
            let (log, words) = (
                folder.path().join("peaks"),
                format!("{command} --iterations 2 --threads 1 --backend cpu --grid 1x{columns}"),
            );
            fs::write(&log, "").unwrap();
            let output = launch(folder.path(), columns, &["time", "-f%M", "-aopeaks"], &words).output().unwrap();
            assert!(output.status.success(), "{}", text(&output.stderr));
            fs::read_to_string(log).unwrap().lines().map(|line| line.parse::<f64>().unwrap()).fold(0.0, f64::max)
        });
        assert!(peaks[1] < 0.9 * peaks[0] && peaks[2] < 0.9 * peaks[1], "{command}: {peaks:?} kB");
    }
}

#[test]
fn what_cannot_work_is_refused_once_and_leaves_nothing() {
    let folder = tables();
    let stray = fs::read_to_string(folder.path().join("reals.csv")).unwrap() + "0.5,0.5,0.5,oops\n";
    fs::write(folder.path().join("stray.csv"), stray).unwrap();
    for (ranks, words, expected) in [
        (3, "run asia.csv --grid 2x2", "needs 4 rank(s), and there are 3"),
        (2, "classify absent.csv --class y --grid 1x4", "needs 4 rank(s), and there are 2"),
        (5, "run asia.csv --grid 5x1", "Raise --replicates"),
        (2, "run - --grid 1x2", "pipe"),
        (2, "run asia.csv --grid 1x2 --backend gpu", "on the CPU"),
        (2, "select reals.csv --response d --grid 2x1", "one machine"),
        (2, "run absent.csv --grid 1x2", "cannot read"),
        (2, "run stray.csv --grid 1x2", "line 82, column \"d\""),
    ] {
        let output = launch(folder.path(), ranks, &[], &format!("{words} --out out")).output().unwrap();
        assert!(
            output.status.code() == Some(2) && text(&output.stderr).matches(expected).count() == 1,
            "{words}: {output:?}"
        );
        assert!(!folder.path().join("out").exists());
    }
    let output = launch(folder.path(), 2, &[], "run asia.csv").output().unwrap();
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("Give --grid"), "{output:?}");
}

#[test]
fn a_dead_rank_ends_the_job_and_any_grid_resumes_it() {
    let folder = tables();
    let path = folder.path();
    for (index, (command, victim)) in
        [("run gaps.csv", 3), ("classify alarm.csv --class HISTORY", 0)].into_iter().enumerate()
    {
        let note_id = ["sh", "-c", "echo $$ > rank$OMPI_COMM_WORLD_RANK; exec \"$0\" \"$@\""];
        let words = format!("{command} --seed 1 --out parts{index} --precision 0.000001 --grid 2x2");
        let mut job = launch(path, 4, &note_id, &words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let has_state =
            || fs::metadata(path.join(format!("parts{index}/checkpoint.bin"))).is_ok_and(|file| file.len() > 2000);
        while !has_state() {
            assert!(job.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        let killed_at = Instant::now();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -KILL $(cat rank{victim})")])
                .current_dir(path)
                .status()
                .unwrap()
                .success()
        );
        assert!(!job.wait().unwrap().success() && killed_at.elapsed() < Duration::from_secs(100));

        let refusal = text(&call(path, &format!("{command} --out parts{index} --resume --iterations 2")).stderr);
        let made: u64 = refusal.split_once("already made ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
        on_grid(path, [1, 2], &format!("{command} --out parts{index} --resume --iterations {}", made + 50));
        printed(path, &format!("{command} --seed 1 --out whole{index} --iterations {}", made + 50));
        assert_same_files(path, &format!("whole{index}"), &format!("parts{index}"));
    }
}

#[test]
fn a_time_limit_stops_every_rank_together() {
    let folder = tables();
    for (index, limit) in [0.000_001, 0.05, 1.5].into_iter().enumerate() {
        let words = format!("run alarm.csv --out out{index} --precision 0.000001 --time-limit {limit} --grid 2x2");
        let output = launch(folder.path(), 4, &[], &words).output().unwrap();
        assert!(output.status.code() == Some(3) && text(&output.stdout).starts_with("NOT CONVERGED"), "{output:?}");
    }
}

#[test]
fn ranks_that_differ_end_the_job() {
    let folder = tables();
    let reals = fs::read_to_string(folder.path().join("reals.csv")).unwrap();
    fs::write(folder.path().join("edited.csv"), reals.replacen("\n0.", "\n1.", 1)).unwrap();
    fs::write(folder.path().join("short.csv"), reals.lines().take(50).join("\n")).unwrap();
    let second = program().get_program().display().to_string();
    for (grid, other, expected) in [
        ("2x1", "edited.csv", "different data"),
        ("1x2", "short.csv", "different numbers of rows"),
        ("1x2", "reals.csv --xi 0.9", "no longer hold the same chains"),
    ] {
        let run = format!("run --ignore c --sampler hsmhs --grid {grid}");
        let output =
            launch(folder.path(), 1, &[], &format!("{run} reals.csv : -n 1 {second} {run} {other}")).output().unwrap();
        assert!(!output.status.success() && text(&output.stderr).contains(expected), "{output:?}");
    }
}
