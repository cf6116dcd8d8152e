"""Checking the slopes of a model that a user wrote, since wrong ones would give wrong estimates and statuses."""

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.models.term import Term
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace

_MOST_CHECKED = 20  # parameters, each at the cost of two evaluations; a wrapper's own come last, so those are taken
_STEP = 1e-6  # balances a central difference's truncation against the planner's rounding, of about 1e-12
_RELATIVE_TOLERANCE = 0.01  # of a parameter's steepest slope: far above the errors of differencing, far below a slip
_ABSOLUTE_TOLERANCE = 1e-3  # lets rounding through where a parameter has no effect
_LEAST_LOG_P = -30.0  # below this a model may have put a floor under its probabilities
_OFFSETS = (0.1, 0.3)  # from each start, where many slopes vanish by symmetry; a share of the room within any bounds


def check_slopes(term: Term, model_name: str) -> None:
    """Set the slopes beside central differences at one ordinary point, and name the first parameter that is off."""
    theta = _ordinary_point(term.parameters)
    workspace = Workspace()
    log_p, slopes = term.log_probabilities(theta, workspace)
    is_checked = ~(log_p < _LEAST_LOG_P)
    for index in range(len(theta))[-_MOST_CHECKED:]:
        step = np.zeros(len(theta))
        step[index] = _STEP
        above, _ = term.log_probabilities(theta + step, workspace, with_slopes=False)
        below, _ = term.log_probabilities(theta - step, workspace, with_slopes=False)
        numerical = (above[is_checked] - below[is_checked]) / (2 * _STEP)
        error = np.abs(slopes[index, is_checked] - numerical).max()
        if not error <= _RELATIVE_TOLERANCE * np.abs(numerical).max() + _ABSOLUTE_TOLERANCE:
            raise InputError(
                f"The slopes that {model_name} gives for {term.parameters[index].key} are not the derivatives of its "
                f"logits: they are up to {error:.3g} away from finite differences."
            )


def _ordinary_point(parameters: tuple[Parameter, ...]) -> Array:
    shares = np.linspace(*_OFFSETS, len(parameters))
    room = [min(parameter.search_range[1] - parameter.start, 1) for parameter in parameters]
    point: Array = np.array([parameter.start for parameter in parameters]) + shares * room
    return point
