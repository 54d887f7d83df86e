"""R-hat and the effective sizes are ArviZ's."""

import arviz
import numpy
import pytest
from conftest import call, rows_of


@pytest.mark.parametrize("flags", [["--precision", 0.01], ["--iterations", 400]])
def test_arviz_gives_the_same_diagnostics_for_our_draws(measured, tmp_path, flags):
    call("classify", measured, "--class", "=1+1", "--seed", 1, "--out", tmp_path, *flags)
    draws = numpy.loadtxt(tmp_path / "draws.csv", delimiter=",", skiprows=1)
    for column, ours in enumerate(rows_of((tmp_path / "coefficients.csv").read_text()), start=1):
        chains = draws[:, column].reshape(4, -1)
        assert float(ours["r_hat"]) == pytest.approx(float(arviz.rhat(chains)), abs=1e-4)
        assert float(ours["ess_bulk"]) == pytest.approx(float(arviz.ess(chains, method="bulk")), rel=0.01)
        assert float(ours["ess_tail"]) == pytest.approx(
            float(arviz.ess(chains, method="tail", prob=(0.05, 0.95))), rel=0.01
        )
