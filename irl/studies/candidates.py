"""How a candidate model is named, and how it is fitted."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from forage_envs.errors import InputError, listed
from forage_envs.worlds.moves import added_features
from irl.data.dataset import Dataset
from irl.display import titled
from irl.fitting.arguments import as_dataset
from irl.fitting.selection import fit_model
from irl.models.discounting import SHAPES
from irl.models.extensions import EXTENSIONS
from irl.models.model import Model, parameters_on
from irl.results.fit import Fit
from irl.results.model_choice import model_for
from irl.results.request import Request, with_lapse

# Keyword arguments for `irl.fit` and for the world, which check their own.
Options = Mapping[str, Any]

_OPTIONS_OF_THE_MODEL = ("model", "likelihood", "horizon", "discounting", "levels")
_OPTIONS_OF_THE_REQUEST = ("ridge", "plain", "population", "vary")
_WORDS: dict[str, Options] = {
    "thesis": {},
    "myopic": {"fixed": {"discount": 0}},
    "leave": {"leave": True},
    "lapse": {"lapse": True},
    "population": {"population": True},
    "pooled": {"population": False},
    "first": {"approach": "equidistant"},
    **{shape: {"discounting": shape} for shape in SHAPES},
}


def options_named(name: str) -> Options:
    """Give the options that words joined by + stand for. Any word that is not a known one is a feature."""
    options: dict[str, object] = {}
    features = []
    for word in map(str.strip, name.split("+")):
        if word in _WORDS:
            options.update(_WORDS[word])
        else:
            features.append(word)
    if features:
        options["features"] = added_features(features)
    return options


def named_options(candidates: Sequence[str] | Mapping[str, Options | Model]) -> dict[str, Options]:
    """Give each candidate's options, however it was written."""
    if not isinstance(candidates, Mapping):
        return {name: options_named(name) for name in candidates}
    return {name: {"model": given} if isinstance(given, Model) else given for name, given in candidates.items()}


def fit_candidates(data: Dataset, common: Options, candidates: Mapping[str, Options]) -> dict[str, Fit]:
    """Fit each candidate to all the trials. Lapses or staying that one asks for are on trial, and added to none."""
    prepared = {}
    for name, own in candidates.items():
        with _naming(name):
            prepared[name] = _prepare(data, common, own)
    asked_for = {
        parameter.name
        for request, own_data in prepared.values()
        for parameter in parameters_on(request.model, own_data.tasks)
    }
    # Stops are not among the decisions that all candidates share, so the ranking could not make up for lacking them.
    on_trial = frozenset(name for name in EXTENSIONS if name in asked_for and name != "leave")
    fits = {}
    for name, (request, own_data) in prepared.items():
        with _naming(name):
            fit = fit_model(replace(request, withheld=request.withheld | on_trial), own_data)
        fits[name] = replace(fit, group=titled(fit.group, name))
    return fits


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Model {name!r}: {error}") from None


def _prepare(data: Dataset, common: Options, own: Options) -> tuple[Request, Dataset]:
    """Sort out one candidate's options, which override the common ones and add to their fixed values."""
    options = {**common, **_settings_of(own.get("model")), **own}
    options.pop("fixed", None)
    fixed = {**(common.get("fixed") or {}), **(own.get("fixed") or {})}
    of_model = {key: options.pop(key) for key in _OPTIONS_OF_THE_MODEL if key in options}
    of_request = {key: options.pop(key) for key in _OPTIONS_OF_THE_REQUEST if key in options}
    lapse = options.pop("lapse", None)
    data = _in_world(as_dataset(options.pop("pairs", data)), options)
    data.require_decisions()
    model = model_for(data.tasks[0], fixed, **of_model)
    return with_lapse(Request(model, fixed, **of_request), lapse), data


def _settings_of(model: object) -> Options:
    """Give the settings that a candidate's own model was made with, which the common ones must not override."""
    if not isinstance(model, Model):
        return {}
    settings = model.settings.unusual()
    if model.settings.levels is not None:
        settings["levels"] = model.settings.levels
    return settings


def _in_world(data: Dataset, options: Options) -> Dataset:
    if not options:
        return data
    if data.origin is None:
        raise InputError(f"{listed(options)} can be changed only for trials read from a sheet. Give `pairs`.")
    return data.under(**options)
