"""Any result as plain JSON values, and the differences between two such outcomes."""

import json
import math
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import irl
from irl import published

RECORD = Path(__file__).with_name("record.json")

# Room for sums taken in another order, and for nothing else.
LOG_LIKELIHOOD_TOLERANCE = {"abs_tol": 1e-6}
TOLERANCE = {"rel_tol": 1e-3, "abs_tol": 1e-5}
# A p-value is exponential in the deviance, so a tiny one is held in its logarithm.
LOG_P_TOLERANCE = {"rel_tol": 1e-3, "abs_tol": 1e-3}
P_VALUES = {"p_zero", "p_value", "p_adjusted"}

CHECK_OF_FIT = re.compile(r"The choices [^.]*clearly depart from [^.]*\. ")  # which the release did not make
NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


def outcome(result):
    """What the record holds of a result. A study is held to what it prints."""
    if isinstance(result, irl.Fit):
        return fit_outcome(result)
    if isinstance(result, published.Run):
        return outcome(dict(result) | {"log_likelihood": result.log_likelihood, "converged": result.converged})
    if isinstance(result, Mapping):
        return {key: outcome(value) for key, value in result.items()}
    if isinstance(result, list | tuple | np.ndarray):
        return [outcome(item) for item in result]
    if isinstance(result, float):
        return float(f"{result:.12g}") if math.isfinite(result) else str(result)
    if result is None or isinstance(result, int):
        return result
    return CHECK_OF_FIT.sub("", " ".join(str(result).split()))


def fit_outcome(fit):
    """Leaves out what is arbitrary: working values that are not estimates, and the peaks of a flat profile."""
    determined = [name for name in fit.estimates if fit.status[name] not in ("unbounded", "not_identified")]
    profiles = saved_record(fit)["profiles"]
    return outcome(
        {
            "sample": [fit.n_trials, fit.n_decisions, fit.n_individuals],
            "converged": fit.converged,
            "log_likelihood": fit.log_likelihood,
            "status": fit.status,
            "estimates": {name: fit.estimates[name] for name in determined},
            "intervals": fit.intervals,
            "gaps": fit.gaps,
            "levels": fit.levels,
            "p_zero": {name: profile["p_zero"] for name, profile in profiles.items()},
            "peaks": {name: profile["peaks"] for name, profile in profiles.items() if name in determined},
        }
    )


def saved_record(fit):
    """The fit as its JSON file holds it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fit.json")
        fit.save(path)
        return json.loads(path.read_text(encoding="utf-8"))["fits"][0]


def differences(actual, recorded, path=()):
    """A line for each place where an outcome departs from the recorded one."""
    if isinstance(actual, dict) and isinstance(recorded, dict) and actual.keys() == recorded.keys():
        keys = recorded.keys()
    elif isinstance(actual, list) and isinstance(recorded, list) and len(actual) == len(recorded):
        keys = range(len(recorded))
    elif agree(actual, recorded, path):
        return []
    else:
        return [f"{'/'.join(map(str, path))}: {actual!r}, but the record has {recorded!r}"]
    return [line for key in keys for line in differences(actual[key], recorded[key], (*path, key))]


def agree(actual, recorded, path):
    if isinstance(actual, str) and isinstance(recorded, str):
        return texts_agree(actual, recorded)
    if not (isinstance(actual, float) and isinstance(recorded, float)):
        return actual == recorded
    if "log_likelihood" in path:
        return math.isclose(actual, recorded, **LOG_LIKELIHOOD_TOLERANCE)
    if P_VALUES.intersection(path) and actual > 0 and recorded > 0:
        return math.isclose(math.log(actual), math.log(recorded), **LOG_P_TOLERANCE)
    return math.isclose(actual, recorded, **TOLERANCE)


def texts_agree(actual, recorded):
    """The same words and whole numbers. A decimal may have been rounded the other way."""
    actual_parts, recorded_parts = NUMBER.split(actual), NUMBER.split(recorded)
    if actual_parts[::2] != recorded_parts[::2]:
        return False
    for number, recorded_number in zip(actual_parts[1::2], recorded_parts[1::2], strict=True):
        decimals = len(recorded_number.partition(".")[2])
        last_places = round(abs(float(number) - float(recorded_number)) * 10**decimals)
        if last_places > min(decimals, 1):
            return False
    return True
