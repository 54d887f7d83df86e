//! What earlier releases stored still opens. The fixtures are never made anew.

mod common;
use common::*;
use std::fs;

/// A copy of `tests/fixtures/v1`. Its `commands.txt` has each folder with the command that made it.
fn version_1() -> (tempfile::TempDir, String) {
    let copy = tempfile::tempdir().unwrap();
    let mut pending = vec![(fixture("v1"), copy.path().to_owned())];
    while let Some((from, to)) = pending.pop() {
        if from.is_dir() {
            fs::create_dir_all(&to).unwrap();
            pending.extend(
                fs::read_dir(from).unwrap().map(Result::unwrap).map(|entry| (entry.path(), to.join(entry.file_name()))),
            );
        } else {
            fs::copy(from, to).unwrap();
        }
    }
    (copy, fs::read_to_string(fixture("v1/commands.txt")).unwrap())
}

#[test]
fn every_kind_of_checkpoint_resumes_to_convergence() {
    let (folder, commands) = version_1();
    for (name, command) in commands.lines().map(|line| line.split_once(' ').unwrap()) {
        let output = call(folder.path(), &format!("{command} --out {name} --resume"));
        assert!(
            text(&output.stderr).starts_with("Resuming") && text(&output.stdout).starts_with("Converged"),
            "{name}: {output:?}"
        );
    }
}

#[test]
fn every_kind_of_model_predicts_as_it_did() {
    let (folder, _) = version_1();
    for (name, target, column) in
        [("bdeu", "kind", "p_low"), ("bge", "y", "high"), ("gibbs", "y", "high"), ("classify", "kind", "p_low")]
    {
        let then = figures(&fs::read_to_string(folder.path().join(name).join("predicted.csv")).unwrap(), column);
        let now = figures(&printed(folder.path(), &format!("predict {name} table.csv --target {target}")), column);
        assert!(itertools::zip_eq(then, now).all(|(then, now)| (then - now).abs() < 1e-4), "{name}");
    }
}

#[test]
fn a_folder_with_only_edges_and_a_summary_can_be_compared() {
    let folder = folder_with(&[("asia.bif", &fs::read(data("asia.bif")).unwrap())]);
    for name in ["edges.csv", "summary.json"] {
        fs::copy(fixture("run-v1").join(name), folder.path().join(name)).unwrap();
    }
    assert!(figures(&printed(folder.path(), "compare . --network asia.bif"), "adjacencies")[0] > 0.9);
    assert_refused(folder.path(), "query . --target lung", "has no networks.json");
}
