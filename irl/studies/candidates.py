"""How a candidate model is named, and how it is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from forage_envs.errors import InputError, listed
from forage_envs.worlds.moves import added_features
from irl.data.dataset import Dataset
from irl.display import titled
from irl.fitting.arguments import as_dataset
from irl.fitting.fit import fit
from irl.models.discounting import SHAPES
from irl.models.model import Model
from irl.results.fit import Fit
from irl.results.model_choice import model_for

# Keyword arguments for `irl.fit` and for the world, which check their own.
Options = Mapping[str, Any]

_OPTIONS_OF_THE_FIT = ("fixed", "likelihood", "horizon", "discounting", "ridge", "levels")
_WORDS: dict[str, Options] = {
    "thesis": {},
    "myopic": {"fixed": {"discount": 0}},
    "leave": {"leave": True},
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


def fit_candidate(name: str, data: Dataset, common: Options, own: Options) -> Fit:
    """Fit one candidate to all the trials. Its own options override the common ones, and add to their fixed values."""
    options = {**common, **_settings_of(own.get("model")), **own}
    options["fixed"] = {**(common.get("fixed") or {}), **(own.get("fixed") or {})}
    fit_options = {key: options.pop(key) for key in _OPTIONS_OF_THE_FIT if key in options}
    model = options.pop("model", None)
    try:
        data = _in_world(as_dataset(options.pop("pairs", data)), options)
        data.require_decisions()
        result = fit(model_for(data.tasks[0], model=model), data, **fit_options)
    except InputError as error:
        raise InputError(f"Model {name!r}: {error}") from None
    return replace(result, group=titled(result.group, name))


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
