"""Times xlogit's mixed logit on saved choices, and prints its answers as JSON."""

import json
import sys
import time

import numpy as np
from xlogit import MixedLogit

saved = np.load(sys.argv[1])
n_choices, n_options, n_features = saved["features"].shape
names = [f"w{number}" for number in range(n_features)]
model = MixedLogit()
start = time.perf_counter()
model.fit(
    X=saved["features"].reshape(-1, n_features),
    y=(saved["chosen"][:, None] == np.arange(n_options)).ravel(),
    varnames=names,
    alts=np.tile(np.arange(n_options), n_choices),
    ids=np.repeat(np.arange(n_choices), n_options),
    panels=np.repeat(saved["individuals"], n_options),
    randvars=dict.fromkeys(names, "n"),
    n_draws=int(saved["n_draws"]),
    random_state=0,
    verbose=0,
)
seconds = time.perf_counter() - start
means, spreads = np.split(model.coeff_, 2)
answers = {"log_likelihood": model.loglikelihood, "means": means.tolist(), "spreads": np.abs(spreads).tolist()}
print(json.dumps({"seconds": seconds, **answers}))
