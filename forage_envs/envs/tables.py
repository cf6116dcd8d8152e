"""What the environments share: weights, observations, rewards, actions, starts and time limits."""

import math
from collections.abc import Mapping
from numbers import Integral

import numpy as np
from gymnasium import spaces
from scipy import sparse

from forage_envs.envs.types import Observation, Options
from forage_envs.errors import InputError, listed, require_choice
from forage_envs.game import ROLES, qualified, values_of
from forage_envs.layout import Array, Start
from forage_envs.model import RESERVED_NAMES, TabularModel, Weights, World
from forage_envs.sampling import Sampler

NO_TIME_LIMIT = -1  # as in `gym.make` and `pettingzoo.make`


def named_weights(world: World, weights: Weights) -> dict[str, float]:
    """Give the world's default weights, overridden by those given, or by its role's own among them."""
    names = world.model.feature_names
    if isinstance(weights, Mapping):
        own = values_of(world.role, weights, names)
        # A dict is typed by hand, so an extra name in it is a slip. A fit may also hold the weights of other models.
        is_complete_fit = not isinstance(weights, dict) and len(own) == len(names)
        if not is_complete_fit:
            _require_known_names(world, weights)
        weights = world.weights | own
    return dict(zip(names, world.model.weight_vector(weights).tolist(), strict=True))


def _require_known_names(world: World, weights: Mapping[str, float]) -> None:
    features = world.model.feature_names
    owners = [None] if world.role is None else [None, *ROLES]
    known = {qualified(owner, name) for owner in owners for name in (*features, *RESERVED_NAMES)}
    unknown = [name for name in weights if name not in known]
    if unknown:
        is_neural_fit = hasattr(weights, "task")  # this package cannot import its class
        hint = " For a neural fit, use make_env(fit.task(model), fit)." if is_neural_fit else ""
        raise InputError(f"Unknown weights {listed(unknown)}. The features are {listed(features)}.{hint}")


class Observer:
    """Shows a state as its index, or as the layout's coordinates."""

    def __init__(self, model: TabularModel, style: str) -> None:
        require_choice("observation", style, ("index", "factored"))
        self._coordinates: Array | None = None
        self.space: spaces.Space[Observation] = spaces.Discrete(model.n_states)
        if style == "factored":
            coordinates = model.layout.coordinates()
            if coordinates is None:
                raise InputError('This model has no coordinates to observe. Use observation="index".')
            self._coordinates = coordinates.astype(np.float32)
            self.space = spaces.Box(0, 1, coordinates.shape[1:], np.float32)

    def one(self, state: int) -> Observation:
        """Give the observation of one state."""
        if self._coordinates is None:
            return np.int64(state)
        coordinates: Array = self._coordinates[state]
        return coordinates.copy()

    def many(self, states: Array) -> Array:
        """Give the observations of an array of states."""
        if self._coordinates is None:
            return states.astype(np.int64)
        coordinates: Array = self._coordinates.take(states, axis=0)
        return coordinates


class StepTables:
    """A model with its weights applied, laid out for stepping.

    Attributes:
        pays_by_transition: Whether the reward depends on the next state.
        reward: The reward of each stored transition if it does, and of each row s·A + a if not.
        starts: Draws a start from its only row.
        has_masks: Whether any action is masked.
        masks: (S, A) allowed actions, in the type that Gymnasium's spaces sample with.
        acting_rows: The row that stands in for each row s·A + a, or None if no action is masked.
    """

    def __init__(self, model: TabularModel, weights: Weights) -> None:
        self.pays_by_transition = model.transition_features is not None
        self.reward = model.outcome_reward(weights) if self.pays_by_transition else model.reward(weights).ravel()
        self.starts = Sampler(sparse.csr_array(model.initial[None]))
        self.has_masks = not model.action_mask.all()
        self.masks = model.action_mask.astype(np.int8)
        self.acting_rows = model.acting_rows().ravel() if self.has_masks else None


def action_error(action: object, n_actions: int, whose: str = "An action") -> InputError:
    """Make the error for what is not an action. The test itself stays in `step`, where a call would cost time."""
    return InputError(f"{whose} must be a whole number from 0 to {n_actions - 1}, not {action!r}.")


def chosen_start(model: TabularModel, options: Options | None) -> int | None:
    """Give the state that `options["start"]` names, by number or in the layout's own terms, if it names one."""
    if not options or options.get("start") is None:
        return None
    start = options["start"]
    if isinstance(start, np.ndarray):
        start = start.tolist()
    state = int(start) if isinstance(start, Integral) else _locate(model, start)
    if not 0 <= state < model.n_states or model.terminal[state]:
        raise InputError(f"Cannot start at {start!r}: it is terminal, or not one of the {model.n_states} states.")
    return state


def _locate(model: TabularModel, start: Start) -> int:
    try:
        return model.layout.locate(start)
    except InputError:
        raise
    except (TypeError, ValueError) as error:  # a layout may take the form of a start on trust
        raise InputError(f"Unknown start {start!r}. Give one state, by number or in the world's own terms.") from error


def checked_time_limit(name: str, given: object) -> int | None:
    """Give a time limit as a number of steps, or as None if there is no limit."""
    if given in (None, NO_TIME_LIMIT, math.inf):
        return None
    if isinstance(given, bool) or not isinstance(given, Integral) or int(given) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, or -1 for no limit, not {given!r}.")
    return int(given)
