"""What a model is asked, and what it answers: situations in, log-odds out."""

from typing import NamedTuple, Protocol

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.inference.evaluation import IMPOSSIBLE
from irl.planning.workspace import Workspace

# Two slopes that agree to this share of their size are the same slope. The planner's values are good to about 1e-12.
_ROUNDING = 1e-11


class Situations(NamedTuple):
    """N occasions on which an animal chooses.

    Attributes:
        state: (N,) the state that it is in.
        step: (N,) the number of the decision within its trial; always 0 for a model without a horizon.
        mover: (N,) which animal chooses, by its place in `task.roles`; always 0 for an animal alone.
    """

    state: Array
    step: Array
    mover: Array

    def distinct(self) -> tuple[Situations, Array]:
        """Merge the copies of each state, step and mover.

        Returns:
            The distinct situations, and the place of each of these among them.
        """
        columns = self.mover, self.step, self.state
        keys = np.ravel_multi_index(columns, [column.max() + 1 for column in columns])
        _, first_copy, which = np.unique(keys, return_index=True, return_inverse=True)
        return Situations(self.state[first_copy], self.step[first_copy], self.mover[first_copy]), which


class Logits(NamedTuple):
    """The log-odds of each of A actions in each of N situations, up to a constant in each situation.

    Attributes:
        values: (A, N) log-odds, which are −∞ for an action that cannot be chosen.
        slopes: (P, A, N) their derivatives in the model's P parameters. P is 0 when slopes were not asked for.
    """

    values: Array
    slopes: Array

    def normalised(self) -> Logits:
        """Apply the log-softmax.

        Returns:
            Log-probabilities and their slopes. A large negative number stands for −∞.
        """
        values = np.maximum(self.values, IMPOSSIBLE)
        likeliest = values.argmax(axis=0)
        situation = np.arange(values.shape[1])
        values -= values[likeliest, situation]
        odds = np.exp(values)
        total = np.add.reduce(odds)
        values -= np.log(total)

        # Actions that a parameter moves alike must differ by exactly 0, or the search would fit the rounding.
        reference = self.slopes[:, likeliest, situation][:, None]
        slopes = self.slopes - reference
        np.putmask(slopes, np.abs(slopes) <= _ROUNDING * np.abs(reference), 0)
        slopes -= np.einsum("pan,an->pn", slopes, odds / total)[:, None]
        return Logits(values, slopes)


class LogitFunction(Protocol):
    """A model's choices in fixed situations, as a function of its parameters."""

    def __call__(self, theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
        """Give the logits at `theta`, changing nothing but the workspace."""


def checked_logits(given: object, n_parameters: int, shape: tuple[int, ...], *, with_slopes: bool) -> Logits:
    """Catch a mistake in a user's model, which broadcasting could hide. Slopes that were not asked for are dropped."""
    if not isinstance(given, Logits):
        raise InputError(f"A model must give irl.Logits(values, slopes), not a {type(given).__name__}.")
    if given.values.shape != shape:
        raise InputError(f"The model gave logits of shape {given.values.shape}; (actions, situations) is {shape}.")
    if not with_slopes:
        return Logits(given.values, np.empty((0, *shape)))
    expected = n_parameters, *shape
    if given.slopes.shape != expected:
        raise InputError(
            f"The model gave slopes of shape {given.slopes.shape}; (parameters, actions, situations) is {expected}."
        )
    return given
