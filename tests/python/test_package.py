"""The Python package, beside the command."""

import _thread
import json
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path

import arviz
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ODD_NAMES, ROOT, call, rows_of
from pgmpy.inference import VariableElimination

import hsmhs
from hsmhs import _options

ALARM = ROOT / "data/alarm.csv"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Text, truth values, counts, measurements and an identifier, with gaps."""
    rng, rows = np.random.default_rng(1), 400
    x = rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "id": [f"case {row}" for row in range(rows)],
            "x": np.where(np.arange(rows) % 17 == 3, np.nan, x.round(3)),
            "count": rng.poisson(np.exp(x / 2)).clip(0, 4),
            "flag": x + rng.normal(size=rows) > 0,
            "site": rng.choice(["north", "South", "=west", None], rows, p=[0.4, 0.3, 0.25, 0.05]),
            "y": (x + rng.normal(size=rows)).round(3),
        }
    )
    path = tmp_path_factory.mktemp("mixed") / "mixed.csv"
    frame.to_csv(path, index=False)
    return frame, path


@pytest.fixture(scope="module")
def networks():
    return hsmhs.run(ALARM, seed=1)


def assert_as_printed(frame, text):
    printed = pd.DataFrame(rows_of(text))
    assert list(frame.columns) == list(printed.columns)
    for name, values in frame.items():
        if values.dtype == float:
            assert np.allclose(values, printed[name].replace("", "nan").astype(float), atol=1e-5, equal_nan=True)
        else:
            assert list(values) == list(printed[name])


@pytest.mark.parametrize(
    ("job", "column", "flags", "table"),
    [
        ("run", [], [], "edges"),
        ("select", ["y"], ["--response", "y"], "inclusion"),
        ("classify", ["flag"], ["--class", "flag"], "coefficients"),
    ],
)
def test_every_kind_of_table_gives_the_commands_numbers(mixed, tmp_path, job, column, flags, table):
    frame, path = mixed
    call(job, path, *flags, "--seed", 7, "--out", tmp_path)
    expected = hsmhs.load(tmp_path).table(table).select_dtypes("number")
    kinds = frame.astype({"site": "category", "count": "Int64", "x": "Float64", "flag": "boolean"})
    polars = pl.read_csv(path)
    for data in [path, frame, kinds, frame.astype(object), frame.to_records(index=False), polars, polars.lazy()]:
        found = getattr(hsmhs, job)(data, *column, seed=7)
        assert found.table(table).select_dtypes("number").equals(expected)
    found = getattr(hsmhs, job)(frame, *column, seed=7)
    assert_as_printed(found.table(table), (tmp_path / f"{table}.csv").read_text())
    target = column or ["site"]
    assert_as_printed(found.predict(frame, *target), call("predict", tmp_path, path, "--target", *target))


def test_an_array_has_numbered_columns_and_the_outcome_may_come_apart(mixed):
    frame = mixed[0][["x", "y"]]
    found = hsmhs.select(frame.to_numpy(), "x1", seed=1)
    assert found.inclusion["mean"].equals(hsmhs.select(frame, "y", seed=1).inclusion["mean"])
    for data, response in [
        (frame.to_numpy(), -1),
        (frame[["x"]].to_numpy(), list(frame["y"])),
        (frame[["x"]], frame["y"]),
    ]:
        assert hsmhs.select(data, response, seed=1).inclusion["mean"].equals(found.inclusion["mean"])
    with pytest.raises(ValueError, match="index"):
        hsmhs.select(frame[["x"]], frame["y"][::-1])
    assert found.predict(np.array([[0.0], [1.0]]))["prediction"].is_monotonic_increasing


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frames_own_types_are_respected(library, tmp_path):
    rng = np.random.default_rng(1)
    region = rng.choice(["NA", "EU", "?"], 600)
    columns = {
        "region": list(region),
        "ward": [int(ward) for ward in rng.integers(100, 130, 600)],
        "zip": [str(code) for code in rng.integers(100, 130, 600)],
        "grade": list(rng.choice(["a", "A", "b"], 600)),
        "y": rng.normal(size=600) + 5 * (region == "NA"),
    }
    if library == "pandas":
        frame = pd.DataFrame(columns).astype({"ward": "category", "grade": "category"})
    else:
        frame = pl.DataFrame(columns).with_columns(pl.col("ward", "grade").cast(pl.String).cast(pl.Categorical))
    for found in [hsmhs.run(frame, seed=1), hsmhs.select(frame, "y", seed=1)]:
        read = [(column["kind"], column["levels"], column["missing"]) for column in found.summary["columns"][:4]]
        assert read == [("categorical", levels, 0) for levels in (3, 30, 30, 3)]
    assert found.predict(frame)["prediction"][region == "NA"].min() > 4
    (tmp_path / "new.csv").write_text("region,ward,zip,grade\nNA,100,100,a\n")
    assert found.predict(tmp_path / "new.csv")["prediction"][0] > 4
    assert hsmhs.select(frame, "y", na="NA", seed=1).summary["columns"][0]["missing"] == (region == "NA").sum()


def test_questions_match_the_command(networks, alarm):
    bif = ROOT / "data/alarm.bif"
    answer = networks.query("BP", given={"CO": "LOW"}, do={"TPR": "HIGH"})
    assert_as_printed(answer, call("query", alarm, "--target", "BP", "--given", "CO=LOW", "--do", "TPR=HIGH"))
    assert_as_printed(networks.compare(bif), call("compare", alarm, "--network", bif))
    assert_as_printed(hsmhs.score(ALARM, bif), call("score", ALARM, "--network", bif))
    assert_as_printed(hsmhs.simulate(bif, 50, seed=2), call("simulate", bif, "--rows", 50, "--seed", 2))
    assert networks.compare(networks.edges.query("probability > 0.9")).iloc[0, 1] == 1


def test_every_option_of_the_command_has_a_type_hint():
    hints = {"run": _options.RunOptions, "select": _options.SelectOptions, "classify": _options.ClassifyOptions}
    for job, options in hints.items():
        lines = [line.split() for line in call(job, "-h").splitlines() if line.startswith("      --")]
        flags = {words[0][2:].replace("-", "_") for words in lines} - {"response", "class", "test", "grid"}
        assert flags == {name.rstrip("_") for name in options.__optional_keys__}


def test_results_are_saved_loaded_pickled_and_resumed(networks, tmp_path):
    folder = networks.save(tmp_path / "saved")
    assert hsmhs.load(folder).edges.equals(networks.edges)
    assert pickle.loads(pickle.dumps(networks)).query("BP").equals(networks.query("BP"))
    with pytest.raises(ValueError, match="already holds results"):
        networks.save(folder)
    earlier = hsmhs.load(folder)
    call("run", ALARM, "--out", folder, "--resume", "--precision", 0.01)
    assert hsmhs.load(folder).edges.equals(hsmhs.run(ALARM, seed=1, precision=0.01).edges)
    assert earlier.edges.equals(networks.edges)
    assert hsmhs.load(networks.save(folder, overwrite=True)).edges.equals(networks.edges)


def test_networks_convert_with_their_own_names(odd, mixed):
    found = hsmhs.load(odd)
    graph, model = found.to_networkx(), found.to_pgmpy()
    assert list(graph) == list(model) == ODD_NAMES and graph.number_of_edges() == 12 and model.check_model()
    exact = VariableElimination(model).query([ODD_NAMES[1]], {ODD_NAMES[0]: "<5"})
    answer = found.query(ODD_NAMES[1], given={ODD_NAMES[0]: "<5"})
    assert np.allclose(
        [exact.get_value(**{ODD_NAMES[1]: level}) for level in answer["level"]], answer["probability"], atol=0.01
    )
    frame = mixed[0][["x", "y"]].dropna()
    mean, covariance = hsmhs.run(frame, seed=1).to_pgmpy().to_joint_gaussian()
    assert np.isclose(covariance[0, 1], frame.cov().iloc[0, 1], rtol=0.05) and np.allclose(
        sorted(mean), sorted(frame.mean()), atol=0.01
    )


def test_each_job_converts_to_arviz(networks, mixed):
    assert float(arviz.rhat(networks.to_arviz())["log_score"]) < 1.1
    selection = hsmhs.select(mixed[0], "y", seed=1)
    drawn, terms = selection.to_arviz().posterior["x"], selection.terms.set_index("term")
    assert drawn.shape[0] == 4 and abs(drawn.mean() - terms["mean"]["x"]) < 0.25 * terms["sd"]["x"]
    classification = hsmhs.classify(mixed[0], "flag", seed=1)
    size = float(arviz.ess(classification.to_arviz())["x[True]"])
    assert size == pytest.approx(classification.coefficients.set_index("term")["ess_bulk"]["x"], rel=0.02)


def test_it_warns_and_names_bad_input_in_pythons_terms(mixed):
    frame = mixed[0]
    with pytest.warns(hsmhs.ConvergenceWarning, match="`iterations`") as caught:
        assert not hsmhs.run(frame, iterations=5).converged
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match='"east" in site'):
        hsmhs.select(frame, "y").predict(frame.assign(site="east"))
    for data, options, message in [
        (frame, {"max_parent": 2}, "max_parents"),
        (frame, {"precision": 7}, "give a number from"),
        (frame, {"ignore": ["sitte"]}, 'Did you mean "site"'),
        (frame, {"resume": True}, "`out`"),
        (frame.assign(y=np.inf), {}, "infinite"),
        (frame.iloc[:0], {}, "empty"),
        (frame.set_axis(list("abcdea"), axis="columns"), {}, "both named"),
        (np.zeros(3), {}, "dimension"),
        ("absent.csv", {}, "cannot read"),
    ]:
        with pytest.raises(ValueError, match=message):
            hsmhs.run(data, **options)


def test_knowledge_may_be_a_frame(mixed):
    knowledge = pd.DataFrame({"from": ["site"], "to": ["y"], "prior": ["required"]})
    edges = hsmhs.run(mixed[0], knowledge=knowledge, seed=1).edges.set_index(["from", "to"])
    assert edges["probability"]["site", "y"] == 1


def test_other_threads_run_progress_shows_and_ctrl_c_leaves_a_checkpoint(tmp_path, capsys):
    def interrupt_once_progress_shows():
        deadline = time.monotonic() + 60
        while "sweep" not in "".join(said) and time.monotonic() < deadline:
            said.append(capsys.readouterr().err)
            time.sleep(0.05)
        _thread.interrupt_main()

    said = []
    threading.Thread(target=interrupt_once_progress_shows).start()
    with pytest.raises(KeyboardInterrupt):
        hsmhs.run(ALARM, precision=1e-6, out=tmp_path, time_limit=120)
    assert "sweep" in "".join(said)
    assert json.loads((tmp_path / "summary.json").read_text())["stopped_by"] == "interrupt"
    assert hsmhs.run(ALARM, out=tmp_path, resume=True).converged


def test_the_package_installs_the_command():
    command = Path(sys.executable).with_name("hsmhs-gpu")
    assert subprocess.run([command, "--version"], check=True, capture_output=True, text=True).stdout == call(
        "--version"
    )
    assert subprocess.run([command, "run", "absent.csv"], check=False, capture_output=True).returncode == 2
