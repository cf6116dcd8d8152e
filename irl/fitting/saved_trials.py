"""Giving a loaded fit its trials back, from the counted routes that were saved with it."""

import math
from dataclasses import replace

from forage_envs.errors import InputError
from irl.data.sheets.records.saved import saved_dataset
from irl.fitting.scoring import log_likelihood
from irl.results.fit import Fit

# Far above the rounding in a sum of scores, and far below what another feature or array would change.
_RELATIVE_TOLERANCE = 1e-6
_ABSOLUTE_TOLERANCE = 0.01


def with_saved_trials(fit: Fit) -> Fit:
    """Rebuild a loaded fit's tasks and trials, which keep neither their order nor their individuals.

    They must give the saved log-likelihood again. Files from 0.1.0 do not say which features were the user's own
    functions, so this is what stops one called `turn` from passing for the built-in feature.
    """
    data = saved_dataset(fit.source)
    # These likelihoods need the trials' order or individuals, and no file from 0.1.0 has one.
    if fit.model.remembers_trials or fit.variation is not None:
        return replace(fit, data=data)
    recomputed = log_likelihood(data, fit)
    agrees = math.isclose(recomputed, fit.log_likelihood, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE)
    if fit.converged and not agrees:
        raise InputError(
            f"The saved routes give a log-likelihood of {recomputed:.2f}, but the fit had {fit.log_likelihood:.2f}. "
            "Either it used a feature function of your own, so check it from Python, or the file was edited."
        )
    return replace(fit, data=data)
