"""What the three jobs return. Every table is a pandas frame with the columns of the command's CSV."""

from __future__ import annotations

import html
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from . import _convert, _native
from ._frames import Table, given, returned
from ._request import as_file, ask

if TYPE_CHECKING:
    from ._native import File


class Results:
    """The files of a results folder, in memory. In Jupyter they draw their report."""

    def __init__(self, native: _native.Results) -> None:
        self._native = native

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The settings, how each column was read, the diagnostics and the timings."""
        return dict(json.loads(self._native.file("summary.json")))

    @property
    def converged(self) -> bool:
        """Whether the precision was reached. If not, any figure may be wrong."""
        return bool(self.summary["converged"])

    def table(self, name: str) -> pd.DataFrame:
        """Any of the folder's CSV files, named without its ending."""
        return returned(self._native.table(name))

    def predict(
        self,
        data: Table,
        target: str | None = None,
        *,
        na: str | Iterable[str | float] | None = None,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """One row for each row of `data`, under its index if it has one. Only networks need a `target`."""
        options = {"target": target, "na": na, "threads": threads}
        predictions = returned(ask(lambda request: self._native.predict(given(data), request), options, quiet=True))
        if isinstance(data, pd.DataFrame):
            predictions.index = data.index
        return predictions

    def save(self, folder: File, *, overwrite: bool = False) -> Path:
        """Writes the folder that the command would have, which it can query and resume."""
        return self._native.save(folder, overwrite)

    def to_arviz(self) -> Any:
        """Thinned draws by chain: of the log score for networks, and otherwise of the coefficients."""
        return _convert.to_arviz(returned(self._native.draws()))

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT CONVERGED"
        return f"<hsmhs.{type(self).__name__} of {self.summary['rows']} rows, seed {self.summary['seed']}: {state}>"

    def _repr_html_(self) -> str | None:
        if "report.html" not in self.summary["files"]:
            return None
        # The sandbox keeps the page's styles and scripts apart from the notebook's.
        page = html.escape(self._native.file("report.html").decode())
        style = "width: 100%; height: 720px; border: 0; resize: vertical"
        return f'<iframe title="hsmhs report" sandbox="allow-scripts allow-downloads" style="{style}" srcdoc="{page}"></iframe>'


class Networks(Results):
    """The posterior over Bayesian networks."""

    @property
    def edges(self) -> pd.DataFrame:
        """Each arc's `probability` with its `error`, and `adjacency`, that of an arc either way."""
        return self.table("edges")

    @property
    def ancestors(self) -> pd.DataFrame:
        """The probability of a directed path."""
        return self.table("ancestors")

    @property
    def blankets(self) -> pd.DataFrame:
        """The probability that `to` is in the Markov blanket of `from`."""
        return self.table("blankets")

    @property
    def compelled(self) -> pd.DataFrame:
        """The probability of an arc whose direction the data can tell."""
        return self.table("compelled")

    def query(
        self, target: str, given: Mapping[str, object] | None = None, do: Mapping[str, object] | str | None = None
    ) -> pd.DataFrame:
        """What to expect of `target` on seeing `given` and setting `do` by hand, with 95% intervals.

        For continuous variables, a name alone in `do` asks for its total effect. A causal reading assumes that no
        unmeasured variable drives two of these, that there is no feedback, and that no row was selected by its values.
        """
        return returned(
            ask(lambda request: self._native.query(str(target), request), {"given": given, "do": do}, quiet=True)
        )

    def compare(self, network: Any, *, curves: bool = False) -> pd.DataFrame:
        """ROC AUC, precision, recall and SHD against a network file, or a frame of `from` and `to`."""
        with as_file(network) as path:
            return returned(ask(lambda request: self._native.compare(path, request), {"curves": curves}, quiet=True))

    def to_networkx(self) -> Any:
        """The consensus as a DiGraph. Its arcs have `probability`, `adjacency`, `compelled` and `direction_is_clear`."""
        import networkx

        return networkx.parse_graphml(self._native.file("consensus.graphml"))

    def to_pgmpy(self) -> Any:
        """The most probable network met, with its parameters: a DiscreteBayesianNetwork or a LinearGaussianBayesianNetwork."""
        if "model.csv" in self.summary["files"]:
            return _convert.linear_model(self.table("model"))
        return _convert.discrete_model(self._native.file("model.bif").decode(), self.table("model.names"))


class Selection(Results):
    """The posterior over linear models."""

    @property
    def inclusion(self) -> pd.DataFrame:
        """Each predictor's `probability` of being in the model, and its averaged coefficient."""
        return self.table("inclusion")

    @property
    def terms(self) -> pd.DataFrame:
        """The intercept and every averaged coefficient, with one for each further level of a factor."""
        return self.table("terms")

    @property
    def models(self) -> pd.DataFrame:
        """The most probable models."""
        return self.table("models")


class Classification(Results):
    """The posterior of a logistic or softmax classifier."""

    @property
    def coefficients(self) -> pd.DataFrame:
        """On both scales, with intervals, odds ratios, R-hat and effective sizes."""
        return self.table("coefficients")

    @property
    def assessment(self) -> dict[str, Any]:
        """Accuracy, log loss, AUCs and the confusion matrix, and the `method` that they were measured by."""
        return dict(self.summary["assessment"])
