//! `classify`, as a user calls it.

mod common;
use common::*;
use std::fs;

fn patients(rows: usize, seed: u64) -> String {
    normal_table("dose,site,noise,ill", rows, seed, |row, normal| {
        let (dose, is_west) = (50.0 + 10.0 * normal(), row % 3 == 2);
        let uniform = libm::erfc(normal() / 2f64.sqrt()) / 2.0;
        let is_ill = (uniform / (1.0 - uniform)).ln() < 0.1 * (dose - 50.0) + f64::from(is_west);
        let noise = if row % 10 == 0 { "NA".into() } else { normal().to_string() };
        format!("{dose},{},{noise},{}", ["east", "north", "west"][row % 3], if is_ill { "yes" } else { "no" })
    })
}

#[test]
fn it_finds_the_true_coefficients_in_their_own_units_on_each_backend() {
    let folder = folder_with(&[("t.csv", &patients(3000, 1)), ("test.csv", &patients(1000, 2))]);
    for backend in backends("the classify test") {
        let said = printed(
            folder.path(),
            &format!("classify t.csv --class ill --seed 1 --backend {backend} --test test.csv --out {backend}"),
        );
        assert!(said.starts_with("Converged") && said.contains("On 1000 held-out rows"), "{said}");
        let found = read_rows(&folder.path().join(backend).join("coefficients.csv"));
        for (term, truth) in
            [("intercept", -5.0), ("dose", 0.1), ("site=north", 0.0), ("site=west", 1.0), ("noise", 0.0)]
        {
            let [mean, sd, _, _, odds_ratio] = found[term][5..10] else { panic!() };
            assert!((mean - truth).abs() < 4.0 * sd && (odds_ratio.ln() - mean).abs() < 0.2 * sd, "{term}");
        }
    }
}

#[test]
fn threads_and_shards_give_the_same_bytes() {
    let folder = folder_with(&[("t.csv", &patients(3000, 1))]);
    let [first, second] = [(1, 1), (2, 7)].map(|(threads, shards)| {
        printed(
            folder.path(),
            &format!("classify t.csv --class ill --seed 1 --threads {threads} --shards {shards} --out o{threads}"),
        );
        ["coefficients.csv", "classifier.json"]
            .map(|name| fs::read(folder.path().join(format!("o{threads}/{name}"))).unwrap())
    });
    assert!(first == second);
}

#[test]
fn predictions_have_intervals_and_take_gaps_and_unseen_levels() {
    let folder = folder_with(&[("t.csv", &patients(600, 1)), ("new.csv", &"Site,dose\nwest,70\nsouth,70\neast,\n")]);
    assert!(
        printed(folder.path(), "classify t.csv --class ill --seed 1 --out out")
            .contains("By leave-one-out on 600 rows")
    );
    let output = call(folder.path(), "predict out new.csv");
    assert!(text(&output.stderr).contains("\"south\" in site"));
    let [chances, lows, highs] = ["p_yes", "low_yes", "high_yes"].map(|column| figures(&text(&output.stdout), column));
    assert!(itertools::izip!(lows, &chances, highs).all(|(low, chance, high)| low < *chance && *chance < high));
    assert!(chances[0] > chances[1] && chances[1] > 0.8 && (chances[2] - 0.5).abs() < 0.15, "{chances:?}");
}

#[test]
fn separation_a_rare_class_and_more_predictors_than_rows_converge_and_the_rest_is_refused() {
    let apart = normal_table("x,y", 80, 1, |_, normal| [normal()].map(|x| format!("{x},{}", x > 0.0)).concat());
    let rare = normal_table("x,y", 200, 1, |row, normal| {
        format!("{},{}", normal(), if row == 7 { "c" } else { ["a", "b"][row % 2] })
    });
    let wide = |columns: usize| {
        normal_table(
            &itertools::join((0..columns).map(|column| format!("x{column},")).chain(["y".into()]), ""),
            30,
            1,
            |row, normal| {
                itertools::join((0..columns).map(|_| format!("{:.3},", normal())).chain([(row % 2).to_string()]), "")
            },
        )
    };
    let folder = folder_with(&[
        ("apart.csv", &apart),
        ("rare.csv", &rare),
        ("wide.csv", &wide(100)),
        ("huge.csv", &wide(2000)),
        ("one.csv", &"x,y\n1,a\n2,a\n"),
    ]);
    let [apart, _, wide] = ["apart", "rare", "wide"]
        .map(|name| printed(folder.path(), &format!("classify {name}.csv --class y --seed 1 --out {name}")));
    assert!(read_rows(&folder.path().join("apart/coefficients.csv"))["x"][3] > 2.0 && !apart.contains("too kind"));
    // The classes are noise, so any skill that leave-one-out shows is false.
    assert!(wide.contains("too kind"), "{wide}");
    for (flags, expected) in [
        ("huge.csv --class y", "limit is 2000"),
        ("one.csv --class y", "nothing to explain"),
        ("rare.csv --class x", "200 classes"),
    ] {
        assert_refused(folder.path(), &format!("classify {flags}"), expected);
    }
}
