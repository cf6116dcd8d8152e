"""Values by name, matched to a model's parameters.

A parameter takes the value under its key, such as `dominant.food`. Failing that it takes the one under its bare
name, so `food` serves every animal that has no value of its own.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.display import Shown
from irl.parameters.parameter import PRESENT_BIAS, Parameter

Params = Mapping[str, float]


class FittedValues(Shown, Mapping[str, float]):
    """A result that stands wherever `params` or `weights` do. It may hold more values than one task needs."""


def as_vector(parameters: Sequence[Parameter], params: Params) -> Array:
    """Give every parameter's value, checked and in order."""
    if not isinstance(params, Mapping):
        raise InputError(f"params must map {list_keys(parameters)} to numbers.")
    values = _look_up(parameters, params)
    if None in values:
        missing = [parameter for parameter, value in zip(parameters, values, strict=True) if value is None]
        raise InputError(f"No value was given for {list_keys(missing)}. The parameters are {list_keys(parameters)}.")
    if not isinstance(params, FittedValues):
        require_known(parameters, params)
    return np.array(values)


def fixed_values(parameters: Sequence[Parameter], fixed: Params | None) -> dict[Parameter, float]:
    """Give the checked value of each parameter that the user holds fixed."""
    if not fixed:
        return {}
    require_known(parameters, fixed)
    values = _look_up(parameters, fixed)
    return {parameter: value for parameter, value in zip(parameters, values, strict=True) if value is not None}


def named(parameters: Sequence[Parameter], names: Iterable[str]) -> list[Parameter]:
    """Pick out the parameters that have one of these keys or bare names."""
    wanted = set(names)
    require_known(parameters, wanted)
    return [parameter for parameter in parameters if parameter.key in wanted or parameter.name in wanted]


def require_known(parameters: Sequence[Parameter], names: Iterable[str]) -> None:
    """Refuse a name that no parameter answers to."""
    unknown = set(names)
    for parameter in parameters:
        unknown.discard(parameter.key)
        unknown.discard(parameter.name)
    if unknown:
        hint = ' It needs discounting="present_biased".' if unknown == {PRESENT_BIAS.name} else ""
        raise InputError(
            f"Unknown parameter {listed(sorted(unknown))}. The parameters are {list_keys(parameters)}.{hint}"
        )


def list_keys(parameters: Iterable[Parameter]) -> str:
    """Join the parameters' keys for a message."""
    return listed(parameter.key for parameter in parameters)


def _look_up(parameters: Sequence[Parameter], params: Params) -> list[float | None]:
    values: list[float | None] = []
    for parameter in parameters:
        key = parameter.key if parameter.key in params else parameter.name
        values.append(parameter.check(params[key]) if key in params else None)
    return values
