//! The stop rule's promise, against reference posteriors. HSMHS_DATA names their folder.

mod common;
use common::*;

/// The table, its reference, extra flags, and the reference's own error.
const CASES: [(&str, &str, &str, f64); 9] = [
    ("asia-1000", "asia-1000", "", 0.0),
    ("sachs-1000", "sachs-1000", "", 0.0),
    ("college-plans", "college-plans", "", 0.0),
    ("child-1000", "child-1000", "", 0.0),
    ("votes", "votes", "", 0.0),
    ("insurance-2000", "insurance-2000", "", 0.005),
    ("alarm-2000", "alarm-2000", "", 0.005),
    ("alarm-2000", "alarm-2000.uniform", "--prior uniform", 0.005),
    ("hailfinder-2000", "hailfinder-2000", "--keep-duplicates", 0.01),
];

/// The largest error of each run that says it has converged, with the reference's own error.
fn errors_of_converged(runs: impl Iterator<Item = String> + Clone) -> Vec<(f64, f64)> {
    let mut all = Vec::new();
    for (table, reference, flags, own_error) in CASES {
        let (table, truth) = (
            reference_data(&format!("structure/{table}.csv")),
            read_edges(&reference_data(&format!("structure/{reference}.edges.csv"))),
        );
        let runs = runs.clone().map(|more| run(&table, &format!("--max-parents 4 {flags} {more}")));
        let errors: Vec<f64> =
            runs.filter(Run::converged).map(|run| largest_difference(&run.edges(), &truth)).collect();
        println!(
            "{reference}: {} converged, largest error {:.4}",
            errors.len(),
            errors.iter().copied().fold(0.0, f64::max)
        );
        all.extend(errors.into_iter().map(|error| (error, own_error)));
    }
    all
}

fn assert_promise_kept(errors: &[(f64, f64)]) {
    let misses = errors.iter().filter(|&&(error, own_error)| error > 0.02 + own_error).count();
    let largest = errors.iter().map(|error| error.0).fold(0.0, f64::max);
    println!("{misses} of {} runs miss the precision; the largest error is {largest:.4}", errors.len());
    assert!(!errors.is_empty() && 100 * misses <= 8 * errors.len());
    assert!(errors.iter().all(|&(error, _)| error < 0.04));
}

#[test]
#[ignore = "needs HSMHS_DATA"]
fn runs_converge_to_every_reference() {
    let errors = errors_of_converged((1..=20).map(|seed| format!("--seed {seed}")));
    assert_eq!(errors.len(), 20 * CASES.len());
    assert_promise_kept(&errors);
}

#[test]
#[ignore = "needs HSMHS_DATA"]
fn short_runs_that_say_converged_are_right() {
    let sweeps =
        (0..14).map(|step| format!("--seed {} --iterations {}", 100 + step, (30.0 * 1.3f64.powi(step)).round()));
    assert_promise_kept(&errors_of_converged(sweeps));
}

#[test]
#[ignore = "needs HSMHS_DATA"]
fn runs_on_fresh_rows_converge_to_a_far_longer_run() {
    let mut errors = Vec::new();
    for (network, rows) in [
        ("asia", 300),
        ("sachs", 5000),
        ("child", 400),
        ("insurance", 700),
        ("insurance", 8000),
        ("alarm", 500),
        ("alarm", 10_000),
    ] {
        let table = simulate(&reference_data(&format!("networks/{network}.bif")), rows, 2027);
        let long = run(&table, "--seed 1000 --precision 0.004 --replicates 8");
        assert!(long.converged());
        let runs = (1..=10).map(|seed| run(&table, &format!("--seed {seed}"))).inspect(|run| assert!(run.converged()));
        let found: Vec<f64> = runs.map(|run| largest_difference(&run.edges(), &long.edges())).collect();
        println!("{network}-{rows}: largest error {:.4}", found.iter().copied().fold(0.0, f64::max));
        errors.extend(found.into_iter().map(|error| (error, 0.004)));
    }
    assert_promise_kept(&errors);
}

#[test]
#[ignore = "needs HSMHS_DATA"]
fn bge_and_interventional_scores_match_bnlearns() {
    for (table, scores, flags) in
        [("sachs-continuous", "bge", ""), ("sachs-interventions", "bdeu", "--interventions intervened")]
    {
        let [table, scores] = [format!("{table}.csv"), format!("{table}.{scores}.csv")]
            .map(|name| reference_data(&format!("structure/{name}")));
        let output = program()
            .arg("score")
            .arg(table)
            .arg("--network")
            .arg(&scores)
            .args(flags.split_whitespace())
            .output()
            .unwrap();
        assert_same_scores(&text(&output.stdout), &scores);
    }
}

#[test]
#[ignore = "needs HSMHS_DATA"]
fn the_exact_solver_matches_every_exact_reference() {
    for (name, log_evidence) in [
        ("asia-1000", Some(-2308.050872)),
        ("sachs-1000", None),
        ("votes", None),
        ("college-plans", None),
        ("child-1000", Some(-12935.443968)),
    ] {
        let found = run(&reference_data(&format!("structure/{name}.csv")), "--sampler exact --max-parents 4");
        let truth = read_edges(&reference_data(&format!("structure/{name}.edges.csv")));
        assert!(
            found.edges().iter().all(|((from, to), probability)| (probability - arc(&truth, from, to)).abs() <= 1e-5)
        );
        assert!(largest_difference(&found.edges(), &truth) <= 0.001, "{name} lacks an arc");
        assert!(
            log_evidence
                .is_none_or(|expected| (found.summary["log_evidence"].as_f64().unwrap() - expected).abs() < 1e-6)
        );
    }
}

#[test]
#[ignore = "needs HSMHS_DATA"]
fn selection_matches_every_reference() {
    for ((name, own_error), (column, prior)) in itertools::iproduct!(
        [("uscrime", 0.0), ("diabetes", 0.0), ("growth", 0.004)],
        [(0, "beta-binomial"), (1, "uniform")]
    ) {
        let error = |flags: &str| selection_error(name, column, &format!("--prior {prior} {flags}")).0;
        assert!(own_error > 0.0 || error("--sampler exact") <= 1e-5);
        println!("{name}, {prior}:");
        assert_promise_kept(&(1..=100).map(|seed| (error(&format!("--seed {seed}")), own_error)).collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "needs HSMHS_DATA"]
fn classifiers_match_every_reference_on_each_backend() {
    let table = |name: &str| std::fs::read(reference_data(&format!("regression/{name}.csv"))).unwrap();
    let folder = folder_with(&[
        ("pima-train", &table("pima-train")),
        ("test", &table("pima-test")),
        ("wdbc", &table("wdbc")),
        ("wine", &table("wine")),
    ]);
    let assessment = |flags: &str| {
        printed(folder.path(), &format!("classify {flags} --seed 1 --precision 0.01 --out out --overwrite"));
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(folder.path().join("out/summary.json")).unwrap())
            .unwrap()["assessment"]
            .take()
    };
    for (backend, (name, flags)) in itertools::iproduct!(
        backends("the classifier's references"),
        [("pima-train", "type --test test"), ("wdbc", "diagnosis")]
    ) {
        let assessed = assessment(&format!("{name} --backend {backend} --class {flags}"));
        assert!(name == "wdbc" || (assessed["log_loss"].as_f64().unwrap() - 0.4373).abs() <= 0.003);
        let found = read_rows(&folder.path().join("out/coefficients.csv"));
        let errors =
            read_rows(&reference_data(&format!("regression/{name}.posterior.csv"))).into_iter().map(|(term, truth)| {
                [(found[&term][1] - truth[0]).abs() / truth[1], (found[&term][2] / truth[1] - 1.0).abs()]
            });
        let [mean, sd] = errors.fold([0.0f64; 2], |worst, errors| [worst[0].max(errors[0]), worst[1].max(errors[1])]);
        println!(
            "{name} on the {backend}: means within {mean:.3} sd, sds within {sd:.3}, log loss {}",
            assessed["log_loss"]
        );
        assert!(mean <= 0.1 && sd <= 0.1);
    }
    assert!(assessment("wine --class cultivar")["accuracy"].as_f64().unwrap() > 0.95);
}
