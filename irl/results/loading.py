"""Reading a saved fit. Whatever is wrong with the file gives one message, which names the first fault."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from forage_envs.errors import InputError, listed
from forage_envs.files import PathLike
from forage_envs.game import qualified
from irl.inference.curve import ProfileCurve
from irl.models.extensions import core_and_extensions, extended
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.models.settings import Settings
from irl.parameters.parameter import Discount, Parameter
from irl.results.estimate import Estimate, Span
from irl.results.fit_check import Departure, FitCheck
from irl.results.missing_model import MissingModel
from irl.results.saving import BUILT_IN_MODELS, FORMAT, name_of
from irl.results.schema import (
    SavedCheck,
    SavedCoefficient,
    SavedDefinition,
    SavedFile,
    SavedFit,
    SavedInterval,
    SavedOwnValue,
    SavedProfile,
    Versioned,
)
from irl.results.summary import Summary
from irl.results.variation import Coefficient, Correlation, Individual, Variation


def load(path: PathLike, group: str | None, model: Model | None) -> Summary:
    """Read the one fit in a file, or that of one group."""
    with naming_damage(path):
        document = json.loads(Path(path).read_bytes())
        version = Versioned.model_validate(document).format
    if version != FORMAT:
        raise InputError(f"{path} has format {version}; this version of forage-irl reads format {FORMAT}.")
    with naming_damage(path):
        fits = SavedFile.model_validate(document).fits
    if model is None and "networks" in document:
        raise InputError(f"{path} holds a neural fit. Read it in Python, with irl.neural.load.")
    if not fits:
        raise InputError(f"{path} holds no fit.")
    chosen = [fit for fit in fits if group in (None, fit.group)]
    if len(chosen) != 1:
        raise InputError(f"Choose one group of {path}: {listed(fit.group for fit in fits)}.")
    core = None if model is None else core_and_extensions(model)[0]  # the file itself says which extensions it has
    if core is not None and name_of(core) != _model_name(chosen[0]):
        raise InputError(f"The model in {path} is the {_model_name(chosen[0])}, and not the {name_of(core)}.")
    with naming_damage(path):
        return _summary(chosen[0], core)


@contextmanager
def naming_damage(path: PathLike) -> Iterator[None]:
    """Turn any fault in reading a file into one message."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its top"
        raise InputError(f"{path} is not a saved fit, or is damaged. At {place}: {first['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved fit, or is damaged. {str(error).rstrip('.')}.") from None


def _summary(saved: SavedFit, core: Model | None) -> Summary:
    settings = Settings(**saved.settings.model_dump()).updated(levels=saved.levels or None)
    parameters = {key: _estimate(saved, key, settings) for key in saved.parameters}
    return Summary(
        model=extended(core or _model_named(_model_name(saved)), saved.extensions).with_settings(settings),
        parameters=parameters,
        log_likelihood=_or(saved.log_likelihood, -math.inf),
        converged=saved.converged,
        n_trials=saved.n_trials,
        n_decisions=saved.n_decisions,
        n_individuals=saved.n_individuals,
        ridge=saved.ridge,
        notes=tuple(saved.notes),
        group=saved.group,
        source=saved.source.model_dump(mode="json", exclude_unset=True),
        additions=saved.additions,
        allowances=tuple(saved.allowances),
        saved_check=None if saved.check is None else _check(saved.check),
        variation=_variation(saved, parameters) if saved.individuals or saved.formulas else None,
    )


def _variation(saved: SavedFit, parameters: Mapping[str, Estimate]) -> Variation:
    def coefficient(row: SavedCoefficient) -> Coefficient:
        parameter = parameters[row.parameter].parameter
        is_determined = row.estimate is not None
        return Coefficient(
            parameter, row.term, row.working_value, _interval(row), row.p_value, is_determined, row.within
        )

    def own_value(key: str, row: SavedOwnValue) -> Estimate:
        parameter = parameters[key].parameter
        gaps = tuple((low, high) for low, high in row.gaps)
        return Estimate(parameter, parameter.check(row.working_value), row.status, _interval(row), gaps)

    return Variation(
        formulas=tuple(saved.formulas),
        effects=tuple(map(coefficient, saved.effects.values())),
        spreads=tuple(map(coefficient, saved.spread.values())),
        correlations=tuple(
            Correlation(row.first, row.second, row.estimate, _interval(row)) for row in saved.correlations
        ),
        individuals={
            name: Individual(saved.trials_of_individuals[name], {key: own_value(key, row) for key, row in rows.items()})
            for name, rows in saved.individuals.items()
        },
        p_alike=saved.p_alike,
    )


def _interval(row: SavedInterval) -> Span | None:
    return (_or(row.low, -math.inf), _or(row.high, math.inf)) if row.profiled else None


def _check(saved: SavedCheck) -> FitCheck:
    departures = tuple(Departure(**departure.model_dump()) for departure in saved.departures)
    return FitCheck(saved.p_value, saved.dispersion, departures)


def _model_name(saved: SavedFit) -> str:
    return saved.model or BUILT_IN_MODELS[LevelK if saved.levels else Planner]


def _model_named(name: str) -> Model:
    for kind, built_in_name in BUILT_IN_MODELS.items():
        if name == built_in_name:
            return kind()
    return MissingModel(name, Settings())


def _estimate(saved: SavedFit, key: str, settings: Settings) -> Estimate:
    row = saved.parameters[key]
    parameter = _undefined(key, settings) if row.definition is None else _defined(row.definition, settings)
    if parameter.key != key:
        raise ValueError(f"The definition of {key} is that of {parameter.key}")
    return Estimate(
        parameter=parameter,
        value=parameter.check(saved.working_values[key]),
        status=row.status,
        interval=_interval(row),
        gaps=tuple((low, high) for low, high in row.gaps),
        profile=_profile(saved.profiles[key]) if key in saved.profiles else None,
    )


def _defined(definition: SavedDefinition, settings: Settings) -> Parameter:
    if definition.is_discount:
        return Discount(name=definition.name, owner=definition.owner, may_be_one=settings.has_last_reward)
    return Parameter(
        definition.name,
        lower=_or(definition.lower, -math.inf),
        upper=_or(definition.upper, math.inf),
        owner=definition.owner,
        searched_globally=definition.searched_globally,
    )


def _undefined(key: str, settings: Settings) -> Parameter:
    """Define a parameter of a file from 0.1.0, where each animal had its discounting and all else was a weight."""
    owner = next((role for role in settings.levels_by_role if key.startswith(qualified(role, ""))), None)
    for parameter in settings.parameters(feature_names=(), owner=owner):
        if parameter.key == key:
            return parameter
    return Parameter(key.removeprefix(qualified(owner, "")), owner=owner)


def _profile(saved: SavedProfile) -> ProfileCurve:
    shortfall = [_or(fall, math.inf) for fall in saved.fall]
    return ProfileCurve(
        x=saved.x,
        shortfall=shortfall,
        cutoff=saved.cutoff,
        peaks=saved.peaks,
        p_zero=saved.p_zero,
        p_below_zero=saved.p_below_zero,
        close_peaks=tuple(saved.close_peaks),
    )


def _or(value: float | None, in_place_of_null: float) -> float:
    return in_place_of_null if value is None else value
