"""Times quantecon's sparse modified policy iteration on a saved problem, and prints its answers as JSON."""

import json
import sys
import time

import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse

saved = np.load(sys.argv[1])
reward = saved["reward"]
transitions = sparse.csr_matrix((saved["data"], saved["indices"], saved["indptr"]))
problem, times = (
    DiscreteDP(reward.ravel(), transitions, float(saved["discount"]), *np.indices(reward.shape).reshape(2, -1)),
    [],
)
for _ in range(30):
    start = time.perf_counter()
    solved = problem.solve("modified_policy_iteration", epsilon=float(saved["epsilon"]))
    times.append(time.perf_counter() - start)
print(json.dumps({"seconds": float(np.median(times[1:])), "values": solved.v.tolist()}))
