//! What `run` finds, and what it says of it.

mod common;
use common::*;
use itertools::Itertools;

#[test]
fn alarm_converges_to_its_reference_with_the_same_bytes_on_each_backend() {
    let runs: Vec<Run> = backends("the ALARM test")
        .iter()
        .map(|backend| run(&data("alarm.csv"), &format!("--seed 1 --max-parents 4 --backend {backend}")))
        .collect();
    for (run, backend) in runs.iter().zip(["cpu", "gpu"]) {
        assert!(run.converged() && run.output.status.success());
        assert_eq!(run.summary["backend"], backend);
        assert_eq!(run.edges_csv, runs[0].edges_csv);
    }
    // The precision, plus the reference's own error.
    assert!(largest_difference(&runs[0].edges(), &read_edges(&data("alarm.edges.csv"))) <= 0.025);
}

#[test]
fn one_seed_gives_the_same_bytes_on_any_backend_threads_and_shards() {
    let tables =
        [(simulate(&data("asia.bif"), 200_000, 1), ""), (simulate(&data("alarm.bif"), 700, 2), "--iterations 60")];
    for (table, length) in &tables {
        let expected = run(table, &format!("--seed 5 {length}")).edges_csv.unwrap();
        for backend in backends("the same-bytes test") {
            for (threads, shards) in [(1, 1), (2, 7)] {
                let run =
                    run(table, &format!("--seed 5 {length} --backend {backend} --threads {threads} --shards {shards}"));
                assert_eq!(run.summary["scorer"][if backend == "gpu" { "cpu_sets" } else { "gpu_sets" }], 0);
                assert_eq!(run.edges_csv.unwrap(), expected, "{backend}, {threads} threads, {shards} shards");
            }
        }
        assert_ne!(run(table, &format!("--seed 6 {length}")).edges_csv.unwrap(), expected);
    }
}

#[test]
fn the_other_samplers_give_the_same_bytes_on_each_backend() {
    let table = simulate(&data("asia.bif"), 500, 1);
    for sampler in [
        "hsmhs --iterations 4000",
        "mhs --iterations 4000",
        "pop-mcmc --iterations 4000",
        "order-mcmc --iterations 500",
        "exact",
    ] {
        let mut runs = backends("the test of the other samplers").into_iter().zip(1..).map(|(backend, threads)| {
            let run = run(&table, &format!("--seed 1 --sampler {sampler} --backend {backend} --threads {threads}"));
            assert_eq!(run.summary["backend"], backend);
            assert_eq!(text(&run.output.stdout).contains("order-mcmc is biased"), sampler.starts_with("order"));
            run.edges_csv.unwrap()
        });
        assert!(runs.all_equal(), "{sampler}");
    }
}

#[test]
fn on_alarm_the_papers_samplers_say_that_they_have_not_converged_and_exact_is_refused() {
    for sampler in ["hsmhs", "mhs", "pop-mcmc"] {
        assert!(!run(&data("alarm.csv"), &format!("--seed 1 --sampler {sampler} --iterations 300000")).converged());
    }
    let folder = folder_with(&[("alarm.csv", &std::fs::read(data("alarm.csv")).unwrap())]);
    assert_refused(folder.path(), "run alarm.csv --sampler exact", "This machine has room for");
}

#[test]
fn a_run_of_as_many_sweeps_repeats_one_that_stopped_by_itself() {
    let stopped = run(&data("alarm.csv"), "--seed 2");
    let counted =
        run(&data("alarm.csv"), &format!("--seed 2 --iterations {}", stopped.summary["diagnostics"]["sweeps"]));
    assert!(counted.converged());
    assert_eq!(counted.edges_csv, stopped.edges_csv);
}

#[test]
fn an_xor_triple_is_found_among_many_variables() {
    for (columns, last) in [(10, 9), (200, 170)] {
        let run = run(&noise(columns, 500, 2, 1, |row| row[last] = row[1] ^ row[5]), "--seed 1");
        assert!(run.converged());
        // Any of the three may be the child, and then has both others as its parents.
        let (edges, last) = (run.edges(), format!("v{last}"));
        let links: f64 =
            [("v1", "v5"), ("v1", &last), ("v5", &last)].iter().map(|(a, b)| adjacency(&edges, a, b)).sum();
        assert!(links > 1.98, "{links}");
    }
}

#[test]
fn independent_columns_get_no_likely_edge() {
    for (rows, seed) in itertools::iproduct!([100, 1000], 1..=3) {
        let run = run(&noise(14, rows, 3, seed, |_| {}), "--seed 1");
        let edges = run.edges();
        assert!(
            run.converged() && edges.keys().all(|(a, b)| adjacency(&edges, a, b) <= 0.5),
            "{rows} rows, seed {seed}"
        );
    }
}

#[test]
fn a_run_cut_short_exits_3_and_says_what_to_do() {
    let cut = run(&data("alarm.csv"), "--precision 0.00001 --time-limit 2");
    assert_eq!((cut.output.status.code(), cut.converged()), (Some(3), false));
    assert_eq!(cut.summary["stopped_by"], "time_limit");
    let said = text(&cut.output.stdout);
    assert!(said.contains("NOT CONVERGED") && said.contains("Raise --time-limit"), "{said}");

    let unsampled = run(&data("alarm.csv"), "--time-limit 0.000001");
    assert_eq!((unsampled.output.status.code(), unsampled.converged(), unsampled.edges_csv), (Some(3), false, None));

    let counted = run(&data("alarm.csv"), "--iterations 20");
    assert_eq!((counted.output.status.code(), counted.converged()), (Some(0), false));
    assert_eq!(counted.summary["diagnostics"]["sweeps"], 20);
}

#[test]
fn the_summary_says_when_a_cap_binds() {
    let table = noise(6, 400, 2, 1, |row| row[0] = u8::from(row[1] + row[2] + row[3] >= 2));
    for (flags, cap) in [("--max-parents 2", "max_parents"), ("--max-cells 8", "max_cells")] {
        let capped = run(&table, flags);
        assert!(!capped.summary["binding_caps"][cap].as_array().unwrap().is_empty());
        assert!(text(&capped.output.stdout).contains(&format!("--{} binds", cap.replace('_', "-"))));
    }
    assert_eq!(run(&table, "").summary["binding_caps"], serde_json::json!({"max_parents": [], "max_cells": []}));
}

#[test]
fn chains_that_many_rows_trap_in_dense_graphs_are_freed() {
    let run = run(&file_with(survey(300_000, 0.0, false)), "--seed 1 --iterations 2000");
    assert!(run.converged() && run.edges().values().sum::<f64>() < 48.0);
}
