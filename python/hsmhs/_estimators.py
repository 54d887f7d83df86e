"""`classify` and `select` under scikit-learn's conventions."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._frames import as_pandas, columns_of, returned
from ._jobs import classify, select


class _Estimator(BaseEstimator):
    precision: float
    random_state: Any
    options: Mapping[str, Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _features(self, X: Any, reset: bool) -> pd.DataFrame:
        """A frame keeps its types. Anything else must be numbers."""
        if hasattr(X, "to_pandas"):
            X = returned(columns_of(X))
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = as_pandas(
                validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=1 + reset)
            )
        return pd.DataFrame(X.set_axis(self._names(), axis="columns"))

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)]))

    def _job(self, X: pd.DataFrame, y: Any) -> tuple[pd.DataFrame, str, dict[str, Any]]:
        """The table with its outcome, that column's name, and the options."""
        check_consistent_length(X, y)
        outcome = "y"
        while outcome in X.columns:
            outcome += "'"
        is_seed = isinstance(self.random_state, Integral)
        seed = self.random_state if is_seed else check_random_state(self.random_state).randint(2**31)
        options = {"quiet": True, "seed": seed, "precision": self.precision, **(self.options or {})}
        if not {"categorical", "continuous", "ignore"} & options.keys():
            # A feature is a measurement, even if it counts the rows as an identifier would.
            options["continuous"] = list(X.select_dtypes("number").columns)
        return X.assign(**{outcome: y}), outcome, options


class BayesianClassifier(ClassifierMixin, _Estimator):
    """Bayesian logistic or softmax regression. It takes gaps, and a frame's text and categories.

    `options` are any others of `hsmhs.classify`. After `fit`, `results_` holds the whole `Classification`.
    """

    def __init__(
        self, precision: float = 0.02, random_state: Any = None, options: Mapping[str, Any] | None = None
    ) -> None:
        self.precision = precision
        self.random_state = random_state
        self.options = options

    def fit(self, X: Any, y: Any) -> BayesianClassifier:
        X, y = self._features(X, reset=True), check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, so there is nothing to tell apart. Give rows of two or more")
        # Numbered, so that the classes keep scikit-learn's order whatever they are called.
        labels = pd.Index([f"{place:02} {label}" for place, label in enumerate(self.classes_)])
        table, outcome, options = self._job(X, pd.Categorical.from_codes(codes, labels))
        self.results_ = classify(table, outcome, **options)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's posterior predictive probability, in the order of `classes_`."""
        check_is_fitted(self)
        found = self.results_.predict(self._features(X, reset=False)).filter(regex="^p_")
        chances = np.zeros((len(found), len(self.classes_)))
        chances[:, [int(name[2:4]) for name in found.columns]] = found
        return chances

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class BayesianSelector(SelectorMixin, _Estimator):
    """Keeps the features whose probability of being in a linear model of y is above `threshold`.

    `options` are any others of `hsmhs.select`. After `fit`, `inclusion_probabilities_` has one figure for each
    feature, and `results_` holds the whole `Selection`.
    """

    def __init__(
        self,
        threshold: float = 0.5,
        precision: float = 0.02,
        random_state: Any = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.threshold = threshold
        self.precision = precision
        self.random_state = random_state
        self.options = options

    def fit(self, X: Any, y: Any) -> BayesianSelector:
        X, y = self._features(X, reset=True), check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64)
        table, outcome, options = self._job(X, y)
        self.results_ = select(table, outcome, **options)
        found = self.results_.inclusion.set_index("predictor")["probability"]
        self.inclusion_probabilities_ = found.reindex(
            [name.strip() for name in self._names()], fill_value=0.0
        ).to_numpy()
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.asarray(self.inclusion_probabilities_ > self.threshold)
