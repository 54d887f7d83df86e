"""Results folders from the built program, for the tests that need other tools to read them."""

import csv
import io
import random
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

ODD_NAMES = [
    "blood pressure",
    'the "second", one',
    "Größe",
    "身長",
    "<script>alert(1)</script>",
    "=1+1",
    "back\\slash\\N\\",
    "R&amp;D <!--",
    "table",
    "default1",
    "blood_pressure",
    "Blood_Pressure",
    "2nd {x};",
]
ODD_LEVELS = ["<5", "5 to 10, or so", 'so "so"', "много", "default", "-1.5"]


def call(*words):
    command = [ROOT / "target/release/hsmhs-gpu", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def rows_of(text):
    """Without the apostrophe that keeps a cell from being a formula."""
    return [{key: cell.removeprefix("'") for key, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]


def write_table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture(scope="session")
def alarm(tmp_path_factory):
    out = tmp_path_factory.mktemp("alarm")
    call("run", ROOT / "data/alarm.csv", "--seed", 1, "--out", out)
    return out


@pytest.fixture(scope="session")
def odd(tmp_path_factory):
    """A chain of columns with awkward names and levels."""
    rng, folder = random.Random(1), tmp_path_factory.mktemp("odd")

    def row():
        state = 0
        for column in range(len(ODD_NAMES)):
            state = state if column and rng.random() < 0.7 else rng.choice([0, 0, 1, 2])
            yield [ODD_LEVELS[:3], ODD_LEVELS[3:], [0, 1, 2]][column % 3][state]

    table = write_table(folder / "<b>odd.csv", ODD_NAMES, [list(row()) for _ in range(1500)])
    call("run", table, "--seed", 1, "--out", folder / "out")
    return folder / "out"


@pytest.fixture(scope="session")
def measured(tmp_path_factory):
    """Two factors and three numbers that depend on each other."""
    rng = random.Random(1)

    def row():
        x = rng.gauss(0, 1)
        level = min(2, max(0, round(1 + x + rng.gauss(0, 0.7))))
        return [x, rng.gauss(0, 1), ODD_LEVELS[level], x + rng.gauss(0, 0.3) > 0, x + level + rng.gauss(0, 1)]

    header = ["x", "noise", ODD_NAMES[4], "=1+1", "y"]
    return write_table(tmp_path_factory.mktemp("measured") / "t.csv", header, [row() for _ in range(120)])
