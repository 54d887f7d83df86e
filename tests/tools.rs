//! `score`, `simulate`, `devices` and `bench`.

mod common;
use common::*;
use itertools::Itertools;

use std::fs;

fn bif_file(text: &str) -> tempfile::TempPath {
    let file = tempfile::Builder::new().suffix(".bif").tempfile().unwrap().into_temp_path();
    fs::write(&file, text).unwrap();
    file
}

#[test]
fn scores_match_bnlearns_on_each_backend() {
    for (backend, network) in itertools::iproduct!(backends("the score test"), ["alarm.bif", "alarm.bdeu.csv"]) {
        let output = program()
            .arg("score")
            .arg(data("alarm.csv"))
            .arg("--network")
            .arg(data(network))
            .args(["--backend", backend])
            .output()
            .unwrap();
        assert!(!text(&output.stderr).contains("moved to the CPU"));
        assert_same_scores(&text(&output.stdout), &data("alarm.bdeu.csv"));
    }
}

#[test]
fn a_bad_network_is_refused_by_name() {
    for (network, expected) in
        [("from,to\nHR,CO\nCO,HR\n", "cycle"), ("from,to\nHR,PULSE\n", "\"PULSE\""), ("a,b\nHR,CO\n", "from,to")]
    {
        let file = file_with(network);
        let output = program().arg("score").arg(data("alarm.csv")).arg("--network").arg(&file).output().unwrap();
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(expected), "{}", text(&output.stderr));
    }
}

const RAIN: &str = r#"// Every form of row, with comments and properties.
network "a test" { property "note; with a semicolon"; }
variable wet { type discrete [ 3 ] { dry, "quite damp", 5+ }; property position = (1, 2); }
variable rain { type discrete[2] { yes no }; }
variable slip { type discrete [2] { yes, no }; }
probability ( rain ) { table 0.25, 0.75; }
probability ( wet | rain ) { table 0, 0.8, 0.5, 0.2, 0.5, 0; } /* level by level */
probability ( slip | rain, wet ) { (yes, 5+) 0.5, 0.5; default 0, 1; }
"#;

#[test]
fn simulated_rows_follow_the_network() {
    let rows = 100_000;
    let drawn = fs::read_to_string(simulate(&bif_file(RAIN), rows, 1)).unwrap();
    assert_eq!(drawn, fs::read_to_string(simulate(&bif_file(RAIN), rows, 1)).unwrap());
    assert_eq!(drawn.lines().next(), Some("wet,rain,slip"));
    let counts = drawn.lines().skip(1).counts();
    let expected: [(_, f64); 5] = [
        ("dry,no,no", 0.6),
        ("quite damp,no,no", 0.15),
        ("quite damp,yes,no", 0.125),
        ("5+,yes,no", 0.0625),
        ("5+,yes,yes", 0.0625),
    ];
    assert_eq!(counts.len(), expected.len());
    for (row, chance) in expected {
        let error = (chance * (1.0 - chance) / rows as f64).sqrt();
        assert!((counts[row] as f64 / rows as f64 - chance).abs() < 4.5 * error, "{row}");
    }
}

#[test]
fn a_bad_bif_is_refused_by_name() {
    for (from, to, expected) in [
        ("0.25, 0.75", "0.25, 0.5", "does not sum to 1"),
        ("0.25, 0.75", "0.25, lots", "line 6"),
        ("0.25, 0.75", "1", "wrong length"),
        (" default 0, 1;", "", "lacks a row"),
        ("(yes, 5+)", "(yes, 6+)", "no level of \"wet\""),
        ("( rain ) { table 0.25, 0.75;", "( rain | slip ) { default 0.25, 0.75;", "cycle"),
        ("wet | rain", "wet | snow", "\"snow\""),
        (RAIN, "", "declares 0 variables"),
    ] {
        let file = bif_file(&RAIN.replace(from, to));
        let output = program().arg("simulate").arg(&file).args(["--rows", "1"]).output().unwrap();
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(expected), "{}", text(&output.stderr));
    }
}

#[test]
fn without_an_adapter_gpu_is_refused_and_auto_takes_the_cpu() {
    let without_adapter = || {
        let mut command = program();
        command.env("WGPU_BACKEND", "noop");
        command
    };
    assert!(text(&without_adapter().arg("devices").output().unwrap().stdout).contains("No adapter was found"));
    let refused = without_adapter()
        .arg("score")
        .arg(data("alarm.csv"))
        .args(["--network", "unread", "--backend", "gpu"])
        .output()
        .unwrap();
    assert!(refused.status.code() == Some(2) && text(&refused.stderr).contains("--backend cpu"));
    assert_eq!(run_with(without_adapter(), "run", &data("alarm.csv"), "--iterations 20").summary["backend"], "cpu");
}

#[test]
fn bench_checks_the_backends_and_ends_with_json() {
    let output = program().args(["bench", "--max-rows", "1000"]).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    let report: serde_json::Value = serde_json::from_str(text(&output.stdout).lines().last().unwrap()).unwrap();
    assert_eq!(report["backends_agree"] == true, backends("the bench test").contains(&"gpu"));
    assert!(report["scoring"][0]["one_core"].as_f64().unwrap() > 0.0);
    assert!(report["gradients"][0]["one_core"].as_f64().unwrap() > 0.0);
    assert_eq!(report["runs"][0]["rows"], 1000);
}
