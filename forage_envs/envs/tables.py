"""What the single and the vector environment share: spaces, rewards, starts and observations."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import spaces
from scipy import sparse

from forage_envs.errors import InputError, listed, require_choice
from forage_envs.game import own_values
from forage_envs.layout import Array
from forage_envs.model import RESERVED_NAMES, TabularModel, Weights, World
from forage_envs.sampling import Sampler


def named_weights(world: World, weights: Weights | None) -> dict[str, float]:
    """The world's default weights, overridden by those given, or by its role's own among them."""
    model, defaults, role = world
    if weights is None:
        weights = defaults
    elif isinstance(weights, Mapping):
        own = own_values(weights, role) if role else weights
        unknown = set(own) - {*model.feature_names, *RESERVED_NAMES}
        # A fit shared with other models may carry weights that this one lacks.
        if unknown and (isinstance(weights, dict) or not set(model.feature_names) <= set(own)):
            raise InputError(f"Unknown weights {listed(unknown)}. The features are {listed(model.feature_names)}.")
        weights = {**defaults, **own}
    return dict(zip(model.feature_names, model.weight_vector(weights).tolist(), strict=True))


class Observer:
    """Shows a state as its index, or as the layout's coordinates."""

    def __init__(self, model: TabularModel, style: str) -> None:
        require_choice("observation", style, ("index", "factored"))
        self.table: Array | None = None
        self.space: spaces.Space[Any] = spaces.Discrete(model.n_states)
        if style == "factored":
            if (coordinates := model.layout.coordinates()) is None:
                raise InputError('This model has no coordinates to observe. Use observation="index".')
            self.table = coordinates.astype(np.float32)
            self.space = spaces.Box(0, 1, self.table.shape[1:], np.float32)

    def one(self, state: int) -> Any:
        return np.int64(state) if self.table is None else self.table[state].copy()

    def many(self, states: Array) -> Array:
        return states.astype(np.int64) if self.table is None else self.table.take(states, axis=0)


class StepTables:
    """A model with its weights applied, laid out for stepping."""

    def __init__(self, model: TabularModel, weights: Weights) -> None:
        self.model = model
        self.by_transition = model.transition_features is not None
        self.reward = model.transition_reward(weights) if self.by_transition else model.reward(weights).ravel()
        self.starts = Sampler(sparse.csr_array(model.initial[None]))
        self.masked = not model.action_mask.all()
        self.masks = model.action_mask.astype(np.int8)
        self.rows = model.acting_rows().ravel() if self.masked else None


def chosen_start(model: TabularModel, options: Mapping[str, Any] | None) -> int | None:
    """The state that `options["start"]` names, by number or in the layout's own terms."""
    start = (options or {}).get("start")
    if start is None:
        return None
    state = int(start) if isinstance(start, Integral) else model.layout.locate(start)
    if not 0 <= state < model.n_states or model.terminal[state]:
        raise InputError(f"Cannot start at {start!r}: it is terminal, or not one of the {model.n_states} states.")
    return state
