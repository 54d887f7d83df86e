//! Runs the built program as a user does. The benchmarks use this too.
#![allow(dead_code, reason = "each test file uses its own part")]

use itertools::Itertools;
use rand::RngExt;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

pub type Edges = HashMap<(String, String), f64>;

pub fn stream(seed: u64, id: u64) -> rand_chacha::ChaCha8Rng {
    let mut stream: rand_chacha::ChaCha8Rng = rand::SeedableRng::seed_from_u64(seed);
    stream.set_stream(id);
    stream
}

pub fn program() -> Command {
    Command::new(env!("CARGO_BIN_EXE_hsmhs-gpu"))
}

/// Open MPI's launcher for the program, with `wrapper` before it on every rank.
pub fn on_ranks(ranks: usize, wrapper: &[&str]) -> Command {
    let mut command = Command::new("mpirun");
    command.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
    command.args(["--oversubscribe", "-n", &ranks.to_string()]).args(wrapper).arg(program().get_program());
    command
}

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data").join(name)
}

/// A file in the folder of real data and reference answers.
pub fn reference_data(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("HSMHS_DATA").expect("HSMHS_DATA must name the reference data folder")).join(name)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// Runs the program in `folder`. `words` are separated by spaces.
pub fn call(folder: &Path, words: &str) -> Output {
    program().current_dir(folder).args(words.split_whitespace()).output().unwrap()
}

/// What a command that must succeed prints.
pub fn printed(folder: &Path, words: &str) -> String {
    let output = call(folder, words);
    assert!(output.status.success(), "{words}: {}", text(&output.stderr));
    text(&output.stdout)
}

pub fn assert_refused(folder: &Path, words: &str, expected: &str) {
    let output = call(folder, words);
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains(expected), "{words}: {output:?}");
}

/// A column of CSV text, as numbers.
pub fn figures(csv: &str, column: &str) -> Vec<f64> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let place = reader.headers().unwrap().iter().position(|name| name == column).unwrap();
    reader.records().map(|record| record.unwrap()[place].parse().unwrap_or(f64::NAN)).collect()
}

/// Each row of a CSV file by its first cell, with the other cells as numbers.
pub fn read_rows(path: &Path) -> HashMap<String, Vec<f64>> {
    let rows = csv::Reader::from_path(path).unwrap().into_records().map(Result::unwrap);
    rows.map(|row| (row[0].into(), row.iter().skip(1).map(|cell| cell.parse().unwrap_or(f64::NAN)).collect())).collect()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// A temporary folder with these files.
pub fn folder_with(files: &[(&str, &dyn AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, contents)| fs::write(folder.path().join(name), contents).unwrap());
    folder
}

/// The backends that can run here. Says so if that leaves the shaders out.
pub fn backends(test: &str) -> Vec<&'static str> {
    if !text(&program().arg("devices").output().unwrap().stdout).contains("No adapter") {
        return vec!["cpu", "gpu"];
    }
    assert!(std::env::var("HSMHS_REQUIRE_GPU").as_deref() != Ok("1"), "HSMHS_REQUIRE_GPU=1, but there is no adapter");
    // Written directly, since the test harness hides what a passing test prints.
    std::io::stderr().write_all(format!("SKIPPED the shader half of {test}: no GPU adapter\n").as_bytes()).unwrap();
    vec!["cpu"]
}

pub struct Run {
    pub output: Output,
    /// Of the whole process.
    pub seconds: f64,
    pub summary: serde_json::Value,
    pub edges_csv: Option<String>,
}

impl Run {
    pub fn converged(&self) -> bool {
        self.summary["converged"].as_bool().unwrap()
    }

    pub fn edges(&self) -> Edges {
        parse_edges(self.edges_csv.as_ref().expect("the run wrote edges"))
    }
}

/// `flags` are separated by spaces.
pub fn run(table: &Path, flags: &str) -> Run {
    run_with(program(), "run", table, flags)
}

pub fn run_with(mut command: Command, job: &str, table: &Path, flags: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let start = Instant::now();
    let output =
        command.arg(job).arg(table).arg("--out").arg(folder.path()).args(flags.split_whitespace()).output().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    assert!(matches!(output.status.code(), Some(0 | 3)), "{}", text(&output.stderr));
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).ok();
    Run {
        output,
        seconds,
        summary: serde_json::from_str(&read("summary.json").unwrap()).unwrap(),
        edges_csv: read("edges.csv"),
    }
}

pub fn parse_edges(text: &str) -> Edges {
    let records = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap);
    records.map(|record| ((record[0].into(), record[1].into()), record[2].parse().unwrap())).collect()
}

pub fn read_edges(path: &Path) -> Edges {
    parse_edges(&fs::read_to_string(path).unwrap())
}

pub fn arc(edges: &Edges, from: &str, to: &str) -> f64 {
    edges.get(&(from.into(), to.into())).copied().unwrap_or(0.0)
}

pub fn adjacency(edges: &Edges, a: &str, b: &str) -> f64 {
    arc(edges, a, b) + arc(edges, b, a)
}

/// The largest difference in any arc or adjacency.
pub fn largest_difference(a: &Edges, b: &Edges) -> f64 {
    let differences =
        |(from, to): &(String, String)| [arc, adjacency].map(|of| (of(a, from, to) - of(b, from, to)).abs());
    a.keys().chain(b.keys()).flat_map(differences).fold(0.0, f64::max)
}

pub fn file_with(contents: impl AsRef<[u8]>) -> tempfile::TempPath {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&file, contents).unwrap();
    file
}

pub fn simulate(network: &Path, rows: usize, seed: u64) -> tempfile::TempPath {
    let (file, path) = tempfile::NamedTempFile::new().unwrap().into_parts();
    let flags = ["--rows", &rows.to_string(), "--seed", &seed.to_string()];
    let output = program().arg("simulate").arg(network).args(flags).stdout(file).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    path
}

/// Independent uniform columns `v0`, `v1` and so on, after `edit` has had each row.
pub fn noise(
    columns: usize,
    rows: usize,
    levels: u8,
    seed: u64,
    mut edit: impl FnMut(&mut [u8]),
) -> tempfile::TempPath {
    let mut rng = stream(seed, 0);
    let lines = (0..rows).map(|_| {
        let mut row = (0..columns).map(|_| rng.random_range(0..levels)).collect_vec();
        edit(&mut row);
        row.iter().join(",")
    });
    file_with(std::iter::once((0..columns).map(|column| format!("v{column}")).join(",")).chain(lines).join("\n"))
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Whether a benchmark's case is named on its command line, or none is.
pub fn is_chosen(name: &str) -> bool {
    let mut words = std::env::args().skip(1).filter(|word| !word.starts_with('-')).peekable();
    words.peek().is_none() || words.any(|word| name.contains(&word))
}

/// Both are the CSV that `score` prints.
pub fn assert_same_scores(printed: &str, reference: &Path) {
    let families = |scores: Edges| {
        let sort_parents = |((child, parents), score): ((String, String), f64)| {
            ((child, parents.split(' ').sorted().join(" ")), score)
        };
        scores.into_iter().map(sort_parents).collect::<BTreeMap<_, _>>()
    };
    for (found, expected) in families(parse_edges(printed)).into_iter().zip_eq(families(read_edges(reference))) {
        assert!(found.0 == expected.0 && (found.1 - expected.1).abs() <= 1e-3, "{found:?} is not {expected:?}");
    }
}

/// The largest error of `select` against one column of a reference, and the seconds of the whole process.
pub fn selection_error(name: &str, column: usize, flags: &str) -> (f64, f64) {
    let table = fs::read_to_string(reference_data(&format!("regression/{name}.csv"))).unwrap();
    let (folder, response) =
        (folder_with(&[("t.csv", &table)]), table.lines().next().unwrap().rsplit(',').next().unwrap());
    let start = Instant::now();
    printed(folder.path(), &format!("select t.csv --response {response} --out out {flags}"));
    let (seconds, found) = (start.elapsed().as_secs_f64(), read_rows(&folder.path().join("out/inclusion.csv")));
    let truth = read_rows(&reference_data(&format!("regression/{name}.inclusion.csv")));
    (truth.iter().map(|(predictor, row)| (found[predictor][0] - row[column]).abs()).fold(0.0, f64::max), seconds)
}

/// Prints the start of a benchmark's row: the time, the peak memory from GNU time, and the verdict.
pub fn measure(name: &str, job: &str, table: &Path, flags: &str) -> Run {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(program().get_program());
    let run = run_with(timed, job, table, flags);
    let megabytes = text(&run.output.stderr).lines().last().unwrap().parse::<f64>().unwrap() / 1024.0;
    let verdict = if run.converged() {
        "converged".into()
    } else {
        format!("not converged, to {:.3}", run.summary["diagnostics"]["precision_reached"].as_f64().unwrap_or(1.0))
    };
    print!("| {name} | {:.1} s | {megabytes:.0} MB | {verdict} | ", run.seconds);
    run
}

/// `row` gets the row's number and a source of standard normal numbers.
pub fn normal_table(
    header: &str,
    rows: usize,
    seed: u64,
    mut row: impl FnMut(usize, &mut dyn FnMut() -> f64) -> String,
) -> String {
    let mut rng = stream(seed, 0);
    format!(
        "{header}\n{}\n",
        (0..rows).map(|index| row(index, &mut || rng.sample(rand_distr::StandardNormal))).join("\n")
    )
}

/// Every file but the summary, which holds the timings.
pub fn data_files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "summary.json");
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

pub fn assert_same_files(folder: &Path, a: &str, b: &str) {
    let [a, b] = [a, b].map(|name| data_files(&folder.join(name)));
    assert!(a.len() > 3 && a.keys().eq(b.keys()));
    a.iter().for_each(|(name, bytes)| assert!(*bytes == b[name], "{name} differs"));
}

/// Small tables: categorical, with gaps, and continuous with gaps.
pub fn tables() -> tempfile::TempDir {
    let asia = fs::read_to_string(simulate(&data("asia.bif"), 300, 1)).unwrap();
    let gaps = asia
        .lines()
        .enumerate()
        .map(|(row, line)| if row % 7 == 3 { line.replacen("no", "", 2) } else { line.into() })
        .join("\n");
    let mut rng = stream(1, 0);
    let row = |row: usize| {
        let [a, b, c]: [f64; 3] = rng.random();
        format!(
            "{a:.3},{:.3},{},{}\n",
            a + b,
            if row.is_multiple_of(9) { String::new() } else { format!("{:.3}", b + c) },
            c * c + a
        )
    };
    let reals = format!("a,b,c,d\n{}", (0..80).map(row).collect::<String>());
    folder_with(&[
        ("alarm.csv", &fs::read(data("alarm.csv")).unwrap()),
        ("asia.csv", &asia),
        ("gaps.csv", &gaps),
        ("reals.csv", &reals),
    ])
}

/// Fifty predictors, each with a correlation of 0.5 to the next, and the class `y`.
pub fn logistic_table(rows: usize) -> tempfile::TempPath {
    let header = (0..50).map(|column| format!("x{column},")).join("") + "y";
    file_with(normal_table(&header, rows, 1, |_, normal| {
        let x = (0..50)
            .scan(normal(), |x, _| Some(std::mem::replace(x, 0.5 * *x + 0.75f64.sqrt() * normal())))
            .collect_vec();
        let score: f64 = x.iter().zip([0.4, 0.0, -0.3].iter().cycle()).map(|(x, slope)| x * slope).sum();
        format!(
            "{:.4},{}",
            x.iter().format(","),
            u8::from(libm::erfc(normal() / 2f64.sqrt()) / 2.0 < 1.0 / (1.0 + (-score).exp()))
        )
    }))
}

/// Each of 24 columns leans on two earlier ones. The factors have two to five levels.
pub fn survey(rows: usize, gaps: f64, with_factors: bool) -> String {
    let rng = &mut stream(11, 1);
    let parents = (0..24usize).map(|column| [(); 2].map(|()| rng.random_range(0..column.max(1)))).collect_vec();
    let is_factor = |column: usize| with_factors && column % 3 == 1;
    let header =
        (0..parents.len()).map(|column| format!("{}{column}", if is_factor(column) { "f" } else { "x" })).join(",");
    normal_table(&header, rows, 11, |_, normal| {
        let mut values = vec![0.0; parents.len()];
        let cell = |(column, [a, b]): (usize, &[usize; 2])| {
            let (value, top) = (0.5 * values[*a] - 0.3 * values[*b] + normal(), (1 + column % 4) as f64);
            let level = (value + top / 2.0).round().clamp(0.0, top);
            values[column] = if is_factor(column) { level - top / 2.0 } else { value };
            match (rng.random_bool(gaps), is_factor(column)) {
                (true, _) => String::new(),
                (_, true) => ["never", "seldom", "sometimes", "often", "always"][level as usize].into(),
                _ => format!("{value:.3}"),
            }
        };
        parents.iter().enumerate().map(cell).join(",")
    })
}
