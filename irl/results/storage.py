"""Fits as versioned JSON: {"format": 1, "fits": [...]}."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forage_envs.errors import InputError, listed
from forage_envs.files import PathLike, replacing
from irl.likelihoods.settings import Settings
from irl.results.summary import UNDETERMINED

if TYPE_CHECKING:
    from irl.results.fit import Fit

FORMAT = 1
_PLAIN = (
    "group",
    "n_trials",
    "n_decisions",
    "n_individuals",
    "log_likelihood",
    "converged",
    "ridge",
    "notes",
    "source",
    "levels",
)


def record(fit: "Fit") -> dict[str, Any]:
    parameters = {}
    for name, value in fit.estimates.items():
        low, high = fit.intervals.get(name, (None, None))
        parameters[name] = {
            "estimate": None if fit.status[name] in UNDETERMINED else value,
            "low": low,
            "high": high,
            "status": fit.status[name],
            "profiled": name in fit.intervals,
            "gaps": fit.gaps.get(name, []),
        }
    return {name: getattr(fit, name) for name in _PLAIN} | {
        "verdict": fit.verdict,
        "parameters": parameters,
        "working_values": fit.estimates,
        "settings": asdict(fit.settings),
        "profiles": {name: asdict(curve) for name, curve in fit.profiles.items()},
    }


def fields(saved: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `record`."""
    rows = saved["parameters"]
    return {name: saved[name] for name in (*_PLAIN, "profiles")} | {
        "estimates": {name: float(saved["working_values"][name]) for name in rows},
        "status": {name: row["status"] for name, row in rows.items()},
        "intervals": {
            name: (-math.inf if row["low"] is None else row["low"], math.inf if row["high"] is None else row["high"])
            for name, row in rows.items()
            if row["profiled"]
        },
        "gaps": {name: list(map(tuple, row["gaps"])) for name, row in rows.items() if row["gaps"]},
        "settings": Settings(**saved["settings"]),
    }


def save(fits: Sequence["Fit"], path: PathLike, **extras: Any) -> None:
    text = json.dumps(_finite({"format": FORMAT, "fits": list(map(record, fits)), **extras}), indent=1)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def _finite(value: Any) -> Any:
    """JSON has no infinity, so an open end becomes null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def record_in(path: PathLike, group: str | None) -> dict[str, Any]:
    saved = json.loads(Path(path).read_bytes())
    if saved["format"] != FORMAT:
        raise InputError(f"{path} has format {saved['format']!r}; this version of forage-irl reads format {FORMAT}.")
    chosen = [fit for fit in saved["fits"] if group in (None, fit["group"])]
    if len(chosen) != 1:
        raise InputError(f"Choose one group of {path}: {listed(fit['group'] for fit in saved['fits'])}.")
    return chosen[0]


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Report a file of the wrong make as bad input."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a saved fit ({type(error).__name__}: {error}).") from None
