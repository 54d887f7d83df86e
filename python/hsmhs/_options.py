"""The options' names and types, for editors and type checkers. The library checks the values."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal, TypedDict


class ReadingOptions(TypedDict, total=False):
    missing: Literal["impute", "level", "drop"]
    na: str | Iterable[str | float]
    categorical: str | Iterable[str]
    continuous: str | Iterable[str]
    ignore: str | Iterable[str]
    backend: Literal["auto", "gpu", "cpu"]
    threads: int | None
    shards: int | None


class JobOptions(ReadingOptions, total=False):
    out: str | PathLike[str] | None
    overwrite: bool
    resume: bool
    seed: int | None
    precision: float
    time_limit: float | None
    iterations: int | None
    replicates: int


class ScoreOptions(ReadingOptions, total=False):
    score: Literal["bdeu", "bge"]
    bins: int
    transform: Literal["auto", "ranks", "none"]
    interventions: str
    ess: float


class RunOptions(JobOptions, ScoreOptions, total=False):
    prior: Literal["fair", "uniform"]
    max_parents: int
    max_cells: int | Literal["none"]
    knowledge: Any
    sampler: Literal["mc3", "hsmhs", "mhs", "pop-mcmc", "order-mcmc", "exact"]
    population: int
    xi: float
    epsilon: float
    keep_duplicates: bool


class SelectOptions(JobOptions, total=False):
    prior: Literal["beta-binomial", "uniform"]
    include: str | Iterable[str]
    max_size: int
    prior_odds: Any
    sampler: Literal["gibbs", "birth-death", "ssvs", "exact"]
    lambda_: float
    tau0: float
    nu: float
    lambda_rho: float
    birth_time: float
    gibbs_sweeps: int
    se_ratio: float
    slab_ratio: float


class ClassifyOptions(JobOptions, total=False):
    population: int
