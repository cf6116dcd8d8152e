"""The scale on which a parameter has no bounds. Individuals are normal on it, and covariates add on it."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from forage_envs.layout import Array
from irl.parameters.parameter import Parameter

_UNSEEN = 5e-4  # in three decimals


def varies_between_individuals(parameter: Parameter) -> bool:
    """Say whether each individual has its own value. Rates such as `lapse` are common to all, as they may be 0."""
    return parameter.is_weight or parameter.searched_globally


def to_link(parameter: Parameter, values: ArrayLike) -> Array:
    """Put values on the parameter's link scale. A bound becomes infinite."""
    values = np.asarray(values, float)
    lower, upper = parameter.search_range
    if parameter.link == "identity":
        return values
    if parameter.link == "logit":
        return np.asarray(special.logit(np.clip((values - lower) / (upper - lower), 0, 1)))
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values - lower) if math.isfinite(lower) else -np.log(upper - values))


def from_link(parameter: Parameter, linked: ArrayLike) -> Array:
    """Bring values back from the link scale."""
    linked = np.asarray(linked, float)
    lower, upper = parameter.search_range
    if parameter.link == "identity":
        return linked
    if parameter.link == "logit":
        return np.asarray(lower + (upper - lower) * special.expit(linked))
    return np.asarray(lower + np.exp(linked) if math.isfinite(lower) else upper - np.exp(-linked))


def to_bound(parameter: Parameter, value: float) -> float:
    """Put a value that would print as a bound on that bound, which the link scale can only approach."""
    return next((bound for bound in parameter.search_range if abs(value - bound) < _UNSEEN), value)


def link_slope(parameter: Parameter, values: ArrayLike) -> Array:
    """Give the derivative of `from_link`, where it gives these values."""
    values = np.asarray(values, float)
    lower, upper = parameter.search_range
    if parameter.link == "identity":
        return np.ones_like(values)
    if parameter.link == "logit":
        return np.asarray((values - lower) * (upper - values) / (upper - lower))
    return np.asarray(values - lower if math.isfinite(lower) else upper - values)
