//! `select`, as a user calls it.

mod common;
use common::*;
use itertools::Itertools;
use std::fs;
use std::path::Path;

fn inclusion(folder: &Path, flags: &str) -> std::collections::HashMap<String, Vec<f64>> {
    printed(folder, &format!("select {flags} --response y --seed 1 --out out --overwrite"));
    read_rows(&folder.join("out/inclusion.csv"))
}

#[test]
fn twins_share_evenly_and_units_change_no_probability() {
    let rows = |unit: f64| {
        normal_table("a,twin,b,same,y", 60, 1, |_, normal| {
            let (a, b) = (normal(), normal());
            format!("{a},{},{},7,{}", 3.0 - a, b * unit + unit, (a + 0.3 * b + normal()) / unit)
        })
    };
    let folder = folder_with(&[("t.csv", &rows(1.0)), ("other.csv", &rows(1e9))]);
    for (sampler, tolerance) in [("exact", 1e-5), ("gibbs", 0.02), ("birth-death", 0.02)] {
        let [found, rescaled] =
            ["t", "other"].map(|name| inclusion(folder.path(), &format!("{name}.csv --sampler {sampler}")));
        assert!((found["a"][0] - found["twin"][0]).abs() <= 2.0 * tolerance && found["a"][0] + found["twin"][0] > 0.99);
        assert!(
            found.len() == 3 && found.iter().all(|(name, row)| (row[0] - rescaled[name][0]).abs() <= 2.0 * tolerance)
        );
        assert!((rescaled["a"][2] * 1e9 - found["a"][2]).abs() < 0.1 * found["a"][3]);
    }
}

#[test]
fn awkward_tables_get_a_right_answer_or_a_clear_message() {
    let perfect = normal_table("a,b,c,y", 30, 1, |_, normal| {
        [normal()].map(|a| format!("{a},{},{},{}", normal(), normal(), 2.0 * a + 1.0)).concat()
    });
    let folder = folder_with(&[
        ("perfect.csv", &perfect),
        ("three.csv", &"a,y\n1,2\n2,3\n3,5\n"),
        ("text.csv", &"a,y\n1,yes\n2,no\n3,no\n4,yes\n"),
        ("flat.csv", &"a,y\n1,2\n2,2\n3,2\n4,2\n"),
        ("odds.csv", &"predictor,odds\nb,-1\n"),
    ]);
    for sampler in ["gibbs", "exact", "birth-death"] {
        let found = inclusion(folder.path(), &format!("perfect.csv --sampler {sampler}"));
        assert!(found["a"][0] > 0.999 && found["b"][0] < 0.3 && (found["a"][2] - 2.0).abs() < 0.1);
    }
    for (flags, expected) in [
        ("perfect.csv --sampler ssvs", "fit exactly"),
        ("perfect.csv --sampler birth-death --nu 0", "proper prior"),
        ("perfect.csv --lambda 2", "--lambda means nothing"),
        ("perfect.csv --include d", "no predictor"),
        ("perfect.csv --include y", "it is the response"),
        ("perfect.csv --ignore y", "another flag"),
        ("perfect.csv --prior-odds odds.csv", "line 2"),
        ("three.csv", "at least 4"),
        ("text.csv", "holds text"),
        ("flat.csv", "nothing to explain"),
    ] {
        assert_refused(folder.path(), &format!("select {flags} --response y --out refused"), expected);
        assert!(!folder.path().join("refused").exists(), "{flags}");
    }
}

#[test]
fn factors_enter_whole_and_odds_and_include_are_obeyed() {
    let rows = normal_table("site,a,b,y", 90, 2, |row, normal| {
        format!(
            "{},{},{},{}",
            ["east", "north", "west"][row % 3],
            normal(),
            normal(),
            [10.0, 10.0, 13.0][row % 3] + normal()
        )
    });
    let folder = folder_with(&[("t.csv", &rows), ("odds.csv", &"Predictor;Odds\na;2,5\n")]);
    let odds = |flags: &str| {
        [inclusion(folder.path(), &format!("t.csv --sampler exact {flags}"))["a"][0]].map(|p| p / (1.0 - p))[0]
    };
    assert!((odds("--prior-odds odds.csv") / odds("") - 2.5).abs() < 1e-3);
    let found = inclusion(folder.path(), "t.csv --include b");
    assert!(found["b"][0] == 1.0 && found["site"][0] > 0.999);
    let terms = read_rows(&folder.path().join("out/terms.csv"));
    for (term, truth) in [("site=north", 0.0), ("site=west", 3.0), ("intercept", 10.0)] {
        // The standard error is √(2/30) at most.
        assert!((terms[term][1] - truth).abs() < 0.8, "{term}");
    }
}

#[test]
fn gaps_keep_their_rows_and_lend_nothing_to_a_correlate_and_intervals_cover() {
    let rows = |count: usize, seed: u64| {
        normal_table("a,near,y", count, seed, |row, normal| {
            let a = normal();
            let shown = |value: f64, is_gap: bool| if is_gap { "NA".into() } else { value.to_string() };
            format!(
                "{},{},{}",
                shown(a, row % 3 == 0),
                0.8 * a + 0.6 * normal(),
                shown(5.0 + 2.0 * a + normal(), seed == 1 && row % 50 == 1)
            )
        })
    };
    let folder = folder_with(&[("t.csv", &rows(1500, 1)), ("new.csv", &rows(4000, 2))]);
    let found = inclusion(folder.path(), "t.csv");
    assert!(found["near"][0] < 0.5 && (found["a"][2] - 2.0).abs() < 4.0 * found["a"][3], "{found:?}");
    let summary: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("out/summary.json")).unwrap()).unwrap();
    assert_eq!(["rows", "rows_without_outcome"].map(|field| summary[field].as_u64().unwrap()), [1470, 30]);

    let predicted = printed(folder.path(), "predict out new.csv");
    let covered =
        itertools::izip!(figures(&predicted, "low"), figures(&rows(4000, 2), "y"), figures(&predicted, "high"));
    for (has_gap, covered) in
        covered.enumerate().map(|(row, (low, y, high))| (row % 3 == 0, low < y && y < high)).into_group_map()
    {
        let share = covered.iter().filter(|&&covered| covered).count() as f64 / covered.len() as f64;
        assert!((share - 0.95).abs() < 0.025, "{share} with gaps: {has_gap}");
    }
}

#[test]
fn a_few_effects_are_found_among_more_predictors_than_rows() {
    let header = (0..700).map(|column| format!("x{column}")).chain(["y".into()]).join(",");
    let rows = normal_table(&header, 80, 1, |_, normal| {
        let x = (0..700).map(|_| normal()).collect_vec();
        format!("{:.4},{}", x.iter().format(","), x[3] - x[300] + x[699] + 0.5 * normal())
    });
    let folder = folder_with(&[("t.csv", &rows)]);
    let [found, again] = [1, 2].map(|threads| inclusion(folder.path(), &format!("t.csv --threads {threads}")));
    assert_eq!(
        found.iter().filter(|(_, row)| row[0] > 0.5).map(|(name, _)| name).sorted().collect_vec(),
        ["x3", "x300", "x699"]
    );
    assert_eq!(found, again);
    assert_refused(folder.path(), "select t.csv --response y --sampler exact", "up to 30 predictors");
}
