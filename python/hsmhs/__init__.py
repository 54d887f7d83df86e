"""Which variables depend on which, and how sure that is.

`run`, `select` and `classify` take a pandas or polars frame, a NumPy array or a path, and the options of
the `hsmhs-gpu` command by the same names, with underscores for hyphens.
"""

import os
import sys
from importlib import import_module

from ._native import VERSION as __version__

# With no desktop session, Mesa's device-selection layer only prints errors about the lack.
if sys.platform == "linux" and "XDG_RUNTIME_DIR" not in os.environ:
    os.environ.setdefault("NODEVICE_SELECT", "1")

# The rest is imported when first used, so that the command starts quickly and scikit-learn stays optional.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._estimators import BayesianClassifier as BayesianClassifier
    from ._estimators import BayesianSelector as BayesianSelector
    from ._jobs import classify, load, run, score, select, simulate
    from ._request import ConvergenceWarning
    from ._results import Classification, Networks, Results, Selection
else:

    def __getattr__(name: str) -> object:
        if name in ("BayesianClassifier", "BayesianSelector"):
            return getattr(import_module("._estimators", __name__), name)
        if name in __all__:
            modules = (import_module(module, __name__) for module in ("._request", "._results", "._jobs"))
            return next(getattr(module, name) for module in modules if hasattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Classification",
    "ConvergenceWarning",
    "Networks",
    "Results",
    "Selection",
    "__version__",
    "classify",
    "load",
    "run",
    "score",
    "select",
    "simulate",
]
