"""scikit-learn's own checks, and the estimators in a pipeline."""

import numpy as np
import pandas as pd
import polars as pl
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from hsmhs import BayesianClassifier, BayesianSelector

QUICK = {"precision": 0.1, "random_state": 1}


@parametrize_with_checks([BayesianClassifier(**QUICK), BayesianSelector(**QUICK)])
def test_conventions(estimator, check):
    check(estimator)


def test_a_pipeline_keeps_the_features_that_matter_in_their_own_types():
    rng = np.random.default_rng(1)
    columns = {"noise": rng.normal(size=300), "y": rng.permutation(300), "site": list(rng.choice(["NA", "EU"], 300))}
    y = np.where(columns["y"] / 50 + 3 * (np.array(columns["site"]) == "NA") + rng.normal(size=300) > 4.5, 10, 9)
    for frame in [pd.DataFrame(columns), pl.DataFrame(columns)]:
        assert list(BayesianSelector(threshold=0.99, **QUICK).fit(frame, y).get_feature_names_out()) == ["y", "site"]
        assert BayesianClassifier(**QUICK).fit(frame, y).score(frame, y) > 0.85
    pipeline = make_pipeline(BayesianSelector(**QUICK).set_output(transform="pandas"), BayesianClassifier(**QUICK))
    assert cross_val_score(pipeline, pd.DataFrame(columns), y, cv=3).mean() > 0.7
