//! Bad input, and what happens to results folders.

mod common;
use common::*;
use serde_json::Value;
use std::fs;
use std::path::Path;

const SMALL: &str = "a,b\nx,u\ny,v\nx,u\ny,v\ny,u\n";

const RUN_FILES: [&str; 12] = [
    "ancestors.csv",
    "blankets.csv",
    "checkpoint.bin",
    "compelled.csv",
    "consensus.dot",
    "consensus.graphml",
    "edges.csv",
    "model.bif",
    "model.names.csv",
    "networks.json",
    "report.html",
    "summary.json",
];

fn folder_with_table() -> tempfile::TempDir {
    folder_with(&[("small.csv", &SMALL)])
}

fn run_in(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let output = call(folder, &format!("run {arguments}"));
    (output.status.code(), text(&output.stderr))
}

fn names_in(folder: &Path) -> Vec<String> {
    itertools::sorted(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()))
        .collect()
}

#[test]
fn bad_input_gets_one_message_and_exit_2_and_leaves_nothing() {
    let folder = folder_with_table();
    let wide = itertools::join((0..25_001).map(|column| format!("c{column}")), ",");
    for (name, contents) in [
        ("wide.csv", wide.as_bytes()),
        ("empty.csv", &b""[..]),
        ("ragged.csv", b"a,b\nx,y\nx\n"),
        ("binary.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
    ] {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    let before = names_in(folder.path());
    for (arguments, expected) in [
        ("absent.csv", "cannot read absent.csv"),
        (".", "cannot read ."),
        ("empty.csv", "is empty"),
        ("ragged.csv", "line 3"),
        ("binary.csv", "binary file"),
        ("wide.csv", "the limit is 25000"),
        ("small.csv --bogus", "--bogus"),
        ("small.csv --precision -1", "--precision"),
        ("small.csv --ess nan", "--ess"),
        ("small.csv --max-parents 99", "--max-parents"),
        ("small.csv --threads 0", "--threads"),
        ("small.csv --xi 0.3", "--xi means nothing"),
        ("small.csv --sampler hsmhs --population 1", "--population 2"),
        ("small.csv --ignore c", "no column"),
        ("small.csv --out small.csv/results", "cannot write results"),
    ] {
        let (status, message) = run_in(folder.path(), arguments);
        assert_eq!(status, Some(2), "{arguments}: {message}");
        assert!(
            message.starts_with("error: ") && message.matches("error:").count() == 1 && message.contains(expected),
            "{message}"
        );
        assert_eq!(names_in(folder.path()), before);
    }
}

#[test]
fn the_same_command_twice_makes_two_folders() {
    let folder = folder_with_table();
    assert_eq!([1, 2].map(|_| run_in(folder.path(), "small.csv").0), [Some(0); 2]);
    assert_eq!(names_in(folder.path()), ["small-1", "small-2", "small.csv"]);
    assert_eq!(names_in(&folder.path().join("small-2")), RUN_FILES);
}

#[test]
fn earlier_results_are_replaced_only_when_asked_and_only_by_results() {
    let folder = folder_with_table();
    let out = folder.path().join("out");
    let files = || ["edges.csv", "summary.json", "notes.txt"].map(|name| fs::read(out.join(name)).unwrap());
    assert_eq!(run_in(folder.path(), "small.csv --out out --seed 1").0, Some(0));
    fs::write(out.join("notes.txt"), "mine").unwrap();
    let first = files();
    for (arguments, status) in [
        ("small.csv --out out", 2),
        ("absent.csv --out out --overwrite", 2),
        ("out/edges.csv --out out --overwrite", 2),
        ("small.csv --out out --overwrite --time-limit 0.000001", 3),
    ] {
        assert_eq!(run_in(folder.path(), arguments).0, Some(status), "{arguments}");
        assert_eq!(files(), first, "{arguments}");
    }
    assert_eq!(run_in(folder.path(), "small.csv --out out --overwrite --seed 2").0, Some(0));
    assert!(files()[0] != first[0] && files()[2] == first[2]);
}

#[test]
fn overwriting_spares_a_file_that_no_run_wrote_and_removes_stale_results() {
    let folder = folder_with_table();
    let model = folder.path().join("out/model.bif");
    fs::write(folder.path().join("reals.csv"), "a,b\n0.5,1.5\n0.1,0.2\n0.7,0.9\n").unwrap();
    assert_eq!(run_in(folder.path(), "small.csv --out out").0, Some(0));
    assert_eq!(run_in(folder.path(), "reals.csv --out out --overwrite").0, Some(0));
    assert!(!model.exists());
    fs::write(&model, "mine").unwrap();
    let (status, message) = run_in(folder.path(), "small.csv --out out --overwrite");
    assert!(status == Some(2) && message.contains("not an earlier result"), "{message}");
    assert_eq!(fs::read_to_string(model).unwrap(), "mine");
}

#[test]
fn a_name_that_looks_like_a_formula_stays_text_and_reads_back() {
    let table = file_with(SMALL.replace("a,b", "=1+1,\"b, \"\"the\"\" second\""));
    let edges = run(&table, "--seed 1").edges();
    assert!(arc(&edges, "'=1+1", "b, \"the\" second") > 0.0);

    let score = |network: &str| {
        let file = file_with(network);
        text(&program().arg("score").arg(&table).arg("--network").arg(&file).output().unwrap().stdout)
    };
    for arcs in ["from,to\n'=1+1,\"b, \"\"the\"\" second\"\n", "from,to\n\"b, \"\"the\"\" second\",=1+1\n"] {
        let printed = score(arcs);
        assert!(printed.lines().count() == 3 && !printed.contains(",=") && !printed.contains("\n="), "{printed}");
        assert_eq!(score(&printed), printed);
    }
}

/// Whether `new` has every field of `old`, with a value of the same type.
fn keeps_fields(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps_fields(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => old.iter().zip(new).all(|(old, new)| keeps_fields(old, new)),
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

#[test]
fn results_keep_the_form_of_the_version_1_fixture() {
    let fixture = fixture("run-v1");
    let stored: Value = serde_json::from_slice(&fs::read(fixture.join("summary.json")).unwrap()).unwrap();
    let fresh = run(&simulate(&data("asia.bif"), 1000, 1), "--seed 1");
    assert_eq!(fresh.summary["format_version"], stored["format_version"]);
    assert!(keeps_fields(&stored, &fresh.summary));
    let stored = fs::read_to_string(fixture.join("edges.csv")).unwrap();
    assert!(fresh.edges_csv.as_ref().unwrap().starts_with(stored.lines().next().unwrap()));
    assert!(largest_difference(&fresh.edges(), &parse_edges(&stored)) < 0.04);
}
