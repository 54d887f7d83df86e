"""Prints the worst coefficient's bulk ESS per second of NumPyro's dense-mass NUTS, without its compile time."""

import os
import sys
import time

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import arviz
import jax
import numpy
import numpyro
import pandas
from numpyro import distributions


def model(x: jax.Array, y: jax.Array) -> None:
    intercept = numpyro.sample("intercept", distributions.Normal(0, 5))
    slopes = numpyro.sample("slopes", distributions.Normal(0, 2.5).expand([x.shape[1]]))
    numpyro.sample("y", distributions.Bernoulli(logits=intercept + x @ slopes), obs=y)


def rate(path: str, draws: int) -> float:
    """Only the draws after warm-up are timed, by a loop that is compiled beforehand."""
    table = pandas.read_csv(path)
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    data = jax.numpy.array(((x - x.mean()) / x.std()).to_numpy()), jax.numpy.array((y == y.max()).to_numpy())
    kernel = numpyro.infer.NUTS(model, dense_mass=True)
    chain = numpyro.infer.MCMC(kernel, num_warmup=500, num_samples=draws, progress_bar=False)
    chain.warmup(jax.random.key(1), *data)

    def step(state: numpyro.infer.hmc.HMCState, _: None) -> tuple[numpyro.infer.hmc.HMCState, jax.Array]:
        state = kernel.sample(state, data, {})
        return state, jax.numpy.append(state.z["slopes"], state.z["intercept"])

    sample = jax.jit(lambda state: jax.lax.scan(step, state, length=draws)[1]).lower(chain.post_warmup_state).compile()
    start = time.perf_counter()
    values = numpy.asarray(sample(chain.post_warmup_state))
    seconds = time.perf_counter() - start
    return min(float(arviz.ess(column[None, :], method="bulk")) for column in values.T) / seconds


if __name__ == "__main__":
    print(rate(sys.argv[1], int(sys.argv[2])))
