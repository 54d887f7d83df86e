//! `query`, `predict` and `compare`, as a user calls them.

mod common;
use common::*;
use itertools::Itertools;
use rand::RngExt;
use std::fs;

fn asia() -> tempfile::TempDir {
    let rows = fs::read(simulate(&data("asia.bif"), 5000, 1)).unwrap();
    let folder = folder_with(&[("asia.csv", &rows), ("asia.bif", &fs::read(data("asia.bif")).unwrap())]);
    printed(folder.path(), "run asia.csv --seed 1 --out out");
    folder
}

#[test]
fn seeing_differs_from_doing_as_in_the_true_network() {
    let folder = asia();
    let ask = |flags: &str| {
        ["probability", "low", "high"]
            .map(|column| figures(&printed(folder.path(), &format!("query out {flags}")), column)[1])
    };
    // In the true network P(lung) = 0.055, and P(lung | xray) = 0.489.
    for (flags, truth) in [("--target lung --given xray=yes", 0.489), ("--target LUNG --do xray=Yes", 0.055)] {
        let [estimate, low, high] = ask(flags);
        assert!(
            low < estimate && estimate < high && (estimate - truth).abs() < high - low && high - low < 0.1,
            "{flags}"
        );
    }
    assert!(
        text(&call(folder.path(), "query out --target lung --do xray=yes").stderr).contains("A causal reading assumes")
    );
    for (flags, expected) in [
        ("query out --target lungs", "Did you mean \"lung\"?"),
        ("query out --target lung --given xray=maybe", "one of no, yes"),
        ("query out --target lung --do xray", "xray=VALUE"),
        ("query out --target lung --given lung=yes", "named twice"),
        ("query nowhere --target lung", "has no summary.json"),
        ("predict out asia.csv", "--target"),
    ] {
        assert_refused(folder.path(), flags, expected);
    }
}

#[test]
fn predict_matches_columns_by_name_and_sums_over_gaps_and_unseen_levels() {
    let folder = asia();
    fs::write(folder.path().join("new.csv"), "id;XRAY;lung;Smoke\n1;YES;no;yes\n2;yes;;\n3;yes;yes;cigars\n4;NA;;no\n")
        .unwrap();
    let output = call(folder.path(), "predict out new.csv --target lung");
    let (predicted, said) = (text(&output.stdout), text(&output.stderr));
    assert!(said.contains("\"cigars\" in smoke") && said.contains("it lacks, taken as gaps: asia"), "{said}");
    assert_eq!(
        predicted.lines().map(|line| line.split(',').next().unwrap()).take(2).collect_vec(),
        ["prediction", "yes"]
    );
    for (chance, given) in
        figures(&predicted, "p_yes").into_iter().zip_eq(["xray=yes smoke=yes", "xray=yes", "xray=yes", "smoke=no"])
    {
        let asked =
            figures(&printed(folder.path(), &format!("query out --target lung --given {given}")), "probability");
        assert!((chance - asked[1]).abs() < 1e-5, "{given}");
    }
    fs::write(folder.path().join("other.csv"), "a,b\n1,2\n").unwrap();
    assert_refused(folder.path(), "predict out other.csv --target lung", "none of the model's columns");
}

#[test]
fn measurements_keep_their_bins_and_their_units() {
    let mut rng = stream(1, 0);
    let row = |_| {
        let [dose, other, noise]: [f64; 3] = rng.random();
        format!(
            "{},{other},{},{}\n",
            100.0 * dose,
            500.0 + 300.0 * (dose + other) + 40.0 * noise,
            if dose > 0.5 { "high" } else { "low" }
        )
    };
    let rows = format!("dose,other,yield,arm\n{}", (0..2000).map(row).collect::<String>());
    let folder = folder_with(&[("t.csv", &rows), ("new.csv", &"dose;other\n10,5;0,5\n90;0,5\n")]);
    let path = folder.path();
    printed(path, "run t.csv --seed 1 --out binned");
    let high = figures(&printed(path, "predict binned new.csv --target arm"), "p_high");
    assert!(high[0] < 0.01 && high[1] > 0.99);
    for transform in ["none", "ranks"] {
        printed(path, &format!("run t.csv --seed 1 --ignore arm --transform {transform} --out {transform}"));
        let predicted = printed(path, &format!("predict {transform} new.csv --target yield"));
        for (low, high, truth) in
            itertools::izip!(figures(&predicted, "low"), figures(&predicted, "high"), [701.5, 940.0])
        {
            assert!(low < truth && truth < high && high - low < 150.0, "{predicted}");
        }
    }
    fs::write(path.join("grouped.csv"), "dose,other\n\"1,050\",0.5\n").unwrap();
    assert_refused(path, "predict none grouped.csv --target yield", "decimals or thousands");
    let effect = printed(path, "query none --target yield --do dose");
    // Its standard error is 40 / 100 / √2000.
    assert!(["low", "high"].iter().all(|end| (figures(&effect, end)[0] - 3.0).abs() < 0.05), "{effect}");
}

#[test]
fn compare_gives_the_figures_worked_out_by_hand() {
    let columns = ["a", "b", "c"].map(|name| serde_json::json!({ "name": name, "kind": "categorical" }));
    let summary = serde_json::json!({ "format_version": 1, "command": "run", "converged": true, "settings": {}, "columns": columns });
    let edges =
        "from,to,probability,error,adjacency\na,b,0.9,0,1\nc,b,0.6,0,0.8\na,c,0.3,0,0.3\nb,c,0.2,0,0.8\nb,a,0.1,0,1\n";
    let folder = folder_with(&[
        ("summary.json", &summary.to_string()),
        ("edges.csv", &edges),
        ("chain.csv", &"from,to\na,b\nb,c\n"),
    ]);
    let measures = printed(folder.path(), "compare . --network chain.csv");
    assert_eq!(figures(&measures, "arcs"), [0.75, 0.75, 0.5, 0.5, 2.0]);
    assert_eq!(figures(&measures, "adjacencies"), [1.0, 1.0, 1.0, 1.0, 0.0]);
    assert_eq!(
        figures(&printed(folder.path(), "compare . --network chain.csv --curves"), "recall")[..4],
        [0.5, 0.5, 0.5, 1.0]
    );
}

#[test]
fn a_damaged_networks_file_is_refused_or_answered_without_a_panic() {
    let folder = asia();
    let (path, mut rng) = (folder.path().join("out/networks.json"), stream(1, 0));
    let whole = fs::read(&path).unwrap();
    let digits = whole.iter().positions(u8::is_ascii_digit).collect_vec();
    let mut refusals = 0;
    for round in 0..60 {
        let mut damaged = whole.clone();
        let place = rng.random_range([0..100, 0..digits.len(), digits.len() - 600..digits.len()][round % 3].clone());
        damaged[digits[place]] = rng.random_range(b'0'..=b'9');
        fs::write(&path, damaged).unwrap();
        let output = call(folder.path(), "query out --target lung --given dysp=yes");
        assert!(matches!(output.status.code(), Some(0 | 2)), "{output:?}");
        refusals += usize::from(!output.status.success());
    }
    assert!(refusals > 10);
}

#[test]
fn names_like_formulas_are_text_in_every_csv_and_read_back() {
    let rows = format!("=1+1,@b\n{}", "=x,-u\n=x,-u\n+y,v\n+y,v\n+y,-u\n".repeat(20));
    let folder = folder_with(&[("t.csv", &rows), ("new.csv", &"'=1+1,x\n'=x,1\n")]);
    let path = folder.path();
    printed(path, "run t.csv --seed 1 --out out");
    let files = fs::read_dir(path.join("out")).unwrap().map(|entry| entry.unwrap().path());
    let mut tables = files
        .filter(|file| file.extension().unwrap() == "csv")
        .map(|file| fs::read_to_string(file).unwrap())
        .collect_vec();
    tables.extend(["query out --target =1+1", "predict out new.csv --target @b"].map(|words| printed(path, words)));
    assert!(
        tables.iter().flat_map(|table| table.split([',', '\n'])).all(|cell| !cell.starts_with(['=', '+', '-', '@'])),
        "{tables:?}"
    );
    assert!(figures(&tables[tables.len() - 1], "p_-u")[0] > 0.95);
    assert!(figures(&printed(path, "query out --target @b --given =1+1==x"), "probability")[0] > 0.95);
    assert_eq!(figures(&printed(path, "compare out --network out/model.bif"), "adjacencies")[4], 0.0);
}
