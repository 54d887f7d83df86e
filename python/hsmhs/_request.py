"""Passes keyword options to the library, and shows what it says meanwhile."""

from __future__ import annotations

import os
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

if TYPE_CHECKING:
    from ._native import File, Request

T = TypeVar("T")

_SECONDS_PER_UPDATE = 0.5
_BAR_WIDTH = 20
_FILE_OPTIONS = ("knowledge", "prior_odds")


class ConvergenceWarning(UserWarning):
    """A run is less precise than was asked, so any of its figures may be wrong."""


def _in_python_terms(text: str) -> str:
    """Spells the command's flags as keywords."""
    text = text.replace("--class ", "--target ")
    return re.sub(r"""(?<![\w"-])--([a-z][a-z0-9-]+)""", lambda flag: f"`{flag[1].replace('-', '_')}`", text)


class _Listener:
    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.warnings: list[Warning] = []
        self.shown = ""
        self.shown_at = time.monotonic()

    def __call__(self, kind: str, text: str, done: float) -> None:
        if kind in ("warning", "not converged"):
            self.warnings.append((UserWarning if kind == "warning" else ConvergenceWarning)(_in_python_terms(text)))
        elif not self.quiet and kind == "notice":
            self.show("")
            print(_in_python_terms(text), file=sys.stderr)
        elif not self.quiet and time.monotonic() - self.shown_at > _SECONDS_PER_UPDATE:
            self.show(f"[{'=' * round(done * _BAR_WIDTH):{_BAR_WIDTH}}] {text}")

    def show(self, line: str) -> None:
        """Replaces the line of progress."""
        if line or self.shown:
            print(f"\r{line:{len(self.shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self.shown, self.shown_at = line, time.monotonic()


@contextmanager
def as_file(table: Any) -> Iterator[File]:
    """A path as it is, or a small pandas or polars frame as a temporary CSV file."""
    if isinstance(table, str | os.PathLike):
        yield table
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frame.csv")
        pd.DataFrame({name: list(table[name]) for name in table.columns}).to_csv(path, index=False)
        yield path


def _words(name: str, value: object) -> list[tuple[str, str | None]]:
    if isinstance(value, bool):
        return [(name, None)] if value else []
    if isinstance(value, Mapping):
        return [(name, str(key) if own is None else f"{key}={own}") for key, own in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [(name, str(entry)) for entry in value] or ([(name, "")] if name == "na" else [])
    return [] if value is None else [(name, str(value))]


def ask(call: Callable[[Request], T], options: Mapping[str, Any], quiet: bool) -> T:
    listener = _Listener(quiet)
    with ExitStack() as stack:
        stack.callback(listener.show, "")
        files = {
            name: stack.enter_context(as_file(options[name])) for name in _FILE_OPTIONS if options.get(name) is not None
        }
        # `lambda` is a word of Python's own, so it is given as `lambda_`.
        words = [word for name, value in {**options, **files}.items() for word in _words(name.rstrip("_"), value)]
        try:
            answer = call((words, listener))
        except ValueError as error:
            raise ValueError(_in_python_terms(str(error))) from None
    for warning in listener.warnings:
        warnings.warn(warning, stacklevel=3)
    return answer
