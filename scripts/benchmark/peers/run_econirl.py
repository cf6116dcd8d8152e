"""Times econirl on a saved problem, and prints its answers as JSON."""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from econirl.core.types import DDCProblem, Panel, Trajectory
from econirl.estimation.nfxp import NFXPEstimator
from econirl.inference.sensitivity import discount_factor_sensitivity
from econirl.preferences.linear import LinearUtility

jax.config.update("jax_enable_x64", True)
saved = np.load(sys.argv[1])
n_states, n_actions, n_features = saved["features"].shape
panel = Panel(
    [Trajectory(*map(jnp.array, (s[:-1], a, s[1:]))) for s, a in zip(saved["states"], saved["actions"], strict=True)]
)
utility = LinearUtility(jnp.array(saved["features"]), [f"w{k}" for k in range(n_features)])
task = panel, utility, DDCProblem(n_states, n_actions, 0.9), jnp.array(saved["transitions"].swapaxes(0, 1))
estimator, times = NFXPEstimator(inner_solver="nk", compute_hessian=False), []
for _ in range(4):
    start = time.perf_counter()
    fit = estimator.estimate(*task)
    times.append(time.perf_counter() - start)
found = {"seconds": float(np.median(times[1:])), "log_likelihood": float(fit.log_likelihood)}
found["weights"] = np.asarray(fit.parameters).tolist()
if len(saved["discounts"]):
    start = time.perf_counter()
    found["grid"] = discount_factor_sensitivity(estimator, *task, saved["discounts"].tolist())["log_likelihoods"]
    found["grid_seconds"] = time.perf_counter() - start
print(json.dumps(found))
