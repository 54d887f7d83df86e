"""The commands, as functions. Bad input raises ValueError, and `quiet` hides notices and progress."""

from __future__ import annotations

import json
import warnings
from typing import TYPE_CHECKING, Any

import pandas as pd

from . import _native
from ._frames import Outcome, Table, given, returned, with_outcome
from ._request import ConvergenceWarning, as_file, ask
from ._results import Classification, Networks, Selection

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._native import File
    from ._options import ClassifyOptions, RunOptions, ScoreOptions, SelectOptions


def run(data: Table, *, quiet: bool = False, **options: Unpack[RunOptions]) -> Networks:
    """Samples the posterior over Bayesian networks: which variables depend on which.

    The options are those of `hsmhs-gpu run --help`, such as `seed`, `precision`, `max_parents` and `knowledge`.
    Nothing stays on disk unless `out` names a folder.
    """
    return Networks(ask(lambda request: _native.run(given(data), request), options, quiet))


def select(data: Table, response: Outcome, *, quiet: bool = False, **options: Unpack[SelectOptions]) -> Selection:
    """Finds which columns matter for `response`, in a linear model.

    The options are those of `hsmhs-gpu select --help`, such as `seed`, `include` and `sampler`.
    """
    table, name = with_outcome(data, response)
    return Selection(ask(lambda request: _native.select(table, name, request), options, quiet))


def classify(
    data: Table, target: Outcome, *, test: Table | None = None, quiet: bool = False, **options: Unpack[ClassifyOptions]
) -> Classification:
    """Fits a Bayesian logistic or softmax classifier of `target`, and assesses it on `test` or by leave-one-out.

    The options are those of `hsmhs-gpu classify --help`.
    """
    (table, name), held_out = with_outcome(data, target), None if test is None else given(test)
    return Classification(ask(lambda request: _native.classify(table, name, held_out, request), options, quiet))


def load(folder: File) -> Networks | Selection | Classification:
    """Opens a results folder, whether the command or `save` wrote it."""
    native = _native.Results.open(folder)
    summary = json.loads(native.file("summary.json"))
    if not summary["converged"]:
        warnings.warn(ConvergenceWarning(f"The run in {folder} has not converged."), stacklevel=2)
    if summary["command"] == "select":
        return Selection(native)
    return Classification(native) if summary["command"] == "classify" else Networks(native)


def score(data: Table, network: Any, *, quiet: bool = False, **options: Unpack[ScoreOptions]) -> pd.DataFrame:
    """Scores each family of `network`: a network file, or a frame of `from` and `to`."""
    with as_file(network) as path:
        return returned(ask(lambda request: _native.score(given(data), path, request), options, quiet))


def simulate(network: File, rows: int, *, seed: int | None = None, quiet: bool = False) -> pd.DataFrame:
    """Draws rows from the network in a BIF file."""
    return returned(ask(lambda request: _native.simulate(network, rows, request), {"seed": seed}, quiet))
