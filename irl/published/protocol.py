"""How the thesis prepares its trials and reads its fits (Zheng 2023, §4.4)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.worlds.platforms import PENTAGON
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.fitting.scoring import log_likelihood
from irl.parameters.values import Params
from irl.published.procedures import HIGHEST, LOWEST, Run, iterative_ascent, vanilla_ascent
from irl.simulation.behaviour import policy

_MIRROR = np.array([3, 2, 1, 0, 4])  # in the line through B5


def fold_mirror_starts(model: TabularModel, data: Trajectories) -> Trajectories:
    """Trials from C3 or C4 become their mirror images, from C2 or C1."""
    layout: Any = model.layout
    if getattr(layout, "array", None) != PENTAGON or (model.n_states, model.n_actions) != (80, 5):
        raise InputError("Folding is for one animal on the thesis's pentagon.")
    data.check(model)
    image = layout.number[layout.has_food(slice(None)) @ layout.bits[_MIRROR], _MIRROR[layout.pose]]
    folded = np.isin(layout.pose[data.starts], (2, 3))

    by_decision = folded[data.trial]

    def mirrored(values: Array, images: Array, chosen: Array = by_decision) -> Array:
        return np.where(chosen & (values != UNKNOWN), images[values], values)

    columns = mirrored(data.state, image), mirrored(data.action, _MIRROR), mirrored(data.next_state, image)
    return Trajectories.from_decisions(*columns, data.lengths, mirrored(data.starts, image, folded), data.individuals)


def by_start(model: TabularModel, data: Trajectories) -> dict[str, Trajectories]:
    return {model.layout.start_label(start): data[data.starts == start] for start in np.unique(data.starts)}


def split_within_starts(
    data: Trajectories, test_share: float = 0.2, seed: Any = None
) -> tuple[Trajectories, Trajectories]:
    """Training and test trials, with the same share of each start held out."""
    rng, held = np.random.default_rng(seed), np.zeros(len(data), bool)
    for start in np.unique(data.starts):
        members = np.flatnonzero(data.starts == start)
        held[rng.choice(members, round(test_share * len(members)), replace=False)] = True
    return data[~held], data[held]


def learning_schemes(
    model: TabularModel, data: Trajectories, procedure: Callable[..., Run] = vanilla_ascent, seed: Any = None
) -> dict[str, Run]:
    """LS1, one fit to all starts, and LS2, one for each. Each may build 60 visitation tables, and LS1 needs one a
    start for every step."""
    parts, rng = by_start(model, data), np.random.default_rng(seed)
    budget = (
        {"rounds": max(6 // len(parts), 1)}
        if procedure is iterative_ascent
        else {"iterations": max(60 // len(parts), 1)}
    )
    runs = {"LS1": procedure(model, data, seed=rng, **budget)}
    return runs | {f"LS2-{name}": procedure(model, part, seed=rng) for name, part in parts.items()}


def likeliest_route(model: TabularModel, params: Params, start: Any, max_steps: int = 20) -> list[str]:
    """The likeliest choice at each step, following the likeliest outcome."""
    choice, state, route = policy(model, params).argmax(axis=-1), model.layout.locate(start), list[str]()
    while not model.terminal[state] and len(route) < (max_steps if choice.ndim == 1 else min(max_steps, len(choice))):
        action = choice[state] if choice.ndim == 1 else choice[len(route), state]
        route.append(model.action_labels[action])
        state = int(model.transitions[[state * model.n_actions + action]].argmax())
    return route


def discount_curve(
    model: TabularModel, data: Trajectories, params: Params, discounts: Any = None
) -> tuple[Array, Array]:
    """Discounts, and the mean trajectory log-likelihood at each with the weights held still (Figures 4.5 and 5.5)."""
    grid = np.linspace(LOWEST, HIGHEST, 50) if discounts is None else np.asarray(discounts, float)
    totals = [log_likelihood(model, data, {**params, "discount": x}, likelihood="trajectory") for x in grid]
    return grid, np.array(totals) / len(data)
