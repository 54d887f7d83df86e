"""Users' tables as typed columns, and the library's columns as pandas frames."""

from __future__ import annotations

import os
import sys
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl

    from ._native import Column, Columns, File

Table: TypeAlias = "pd.DataFrame | pl.DataFrame | pl.LazyFrame | NDArray[Any] | str | os.PathLike[str]"
Outcome: TypeAlias = "str | int | pd.Series[Any] | pl.Series | NDArray[Any] | list[Any]"


def _labels(levels: Any, codes: Any, are_categories: bool) -> Column:
    """A code of -1 wraps round to one past every level, which is a gap."""
    return [str(level) for level in levels], np.asarray(codes).astype(np.uint32), are_categories


def _from_pandas(series: pd.Series[Any]) -> Column:
    if series.dtype == object:
        series = series.infer_objects()
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _labels(series.cat.categories, series.cat.codes, True)
    if series.dtype.kind in "iuf" or pd.api.types.infer_dtype(series) in (
        "integer",
        "floating",
        "mixed-integer-float",
        "decimal",
    ):
        return series.to_numpy(np.float64, na_value=np.nan)
    codes, levels = pd.factorize(series)
    return _labels(levels, codes, False)


def _from_polars(series: pl.Series) -> Column:
    import polars as pl

    if series.dtype.is_numeric():
        return series.cast(pl.Float64).to_numpy()
    text = series.cast(pl.String)
    levels = text.drop_nulls().unique()
    codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
    return _labels(levels, codes, series.dtype in (pl.Categorical, pl.Enum))


def as_pandas(array: NDArray[Any]) -> pd.DataFrame:
    """An array's columns are x0, x1 and so on, unless it is structured and has names of its own."""
    if array.dtype.names is None and array.ndim != 2:
        raise ValueError(
            f"the array has {array.ndim} dimension(s). Give one row for each case, and one column for each variable"
        )
    return pd.DataFrame(
        array, columns=array.dtype.names or [f"x{place}" for place in range(array.shape[1])], copy=False
    )


def given(table: Table) -> File | Columns:
    return table if isinstance(table, str | os.PathLike) else columns_of(table)


def columns_of(table: Any) -> Columns:
    """They are converted one at a time, as the library takes them."""
    if isinstance(table, np.ndarray):
        table = as_pandas(table)
    if isinstance(table, pd.DataFrame):
        return ((str(name), _from_pandas(series)) for name, series in table.items())
    polars = sys.modules.get("polars")
    if polars and isinstance(table, polars.DataFrame | polars.LazyFrame):
        return ((series.name, _from_polars(series)) for series in table.lazy().collect())
    raise TypeError(f"a {type(table).__name__} is no table. Give a pandas or polars frame, a NumPy array or a path")


def with_outcome(table: Table, outcome: Any) -> tuple[File | Columns, str]:
    """The outcome is a column's name, its position in an array, or its values, which are then added to the table."""
    if isinstance(table, np.ndarray) and isinstance(outcome, int | np.integer):
        return given(table), str(as_pandas(table).columns[int(outcome)])
    if np.ndim(outcome) == 0:
        return given(table), str(outcome)
    values = outcome.to_frame() if hasattr(outcome, "to_frame") else pd.DataFrame({"y": outcome})
    if isinstance(table, pd.DataFrame) and isinstance(outcome, pd.Series) and not table.index.equals(outcome.index):
        raise ValueError("the outcome's index is not the table's. Align the two, or give the outcome as an array")
    [(name, column)] = columns_of(values)
    name = name if getattr(outcome, "name", None) else "y"
    return chain(columns_of(table), [(name, column)]), name


def returned(columns: Columns) -> pd.DataFrame:
    def values(column: Column) -> Any:
        if isinstance(column, np.ndarray):
            return column
        levels, codes, are_categories = column
        if are_categories:
            return pd.Categorical.from_codes(codes.view(np.int32), pd.Index(levels))
        return np.array([*levels, None], object)[codes.view(np.int32)]

    return pd.DataFrame({name: values(column) for name, column in columns}, copy=False)
