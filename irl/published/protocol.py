"""How the thesis prepares its trials, and shares them among its searches (Zheng 2023, §4.3 and §4.4)."""

from collections.abc import Callable

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.worlds.foraging_states import foraging_layout
from forage_envs.worlds.platforms import PENTAGON
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.models.rollouts import Seed
from irl.published.procedures import THESIS_ITERATIONS, THESIS_ROUNDS, iterative_ascent, vanilla_ascent
from irl.published.run import Run

# The pentagon's platforms are C1, C2, C3, C4 and B5, in that order.
_MIRROR_PLATFORM = np.array([3, 2, 1, 0, 4])  # the image of each, in the line through B5
_FOLDED_PLATFORMS = (2, 3)
_PENTAGON_SIZE = (80, 5)  # states and actions, for one animal that has no option such as leaving


def fold_mirror_starts(model: TabularModel, data: Trajectories) -> Trajectories:
    """Reflect the trials that start at C3 or C4, so that they start at C2 or C1 (Zheng 2023, §4.3.1).

    Args:
        model: The task, which must be one animal on the thesis's pentagon.
        data: Trials on it.

    Returns:
        All of the trials, in the same order.
    """
    if (model.n_states, model.n_actions) != _PENTAGON_SIZE or foraging_layout(model).array != PENTAGON:
        raise InputError("Folding is for one animal on the thesis's pentagon.")
    data.check(model)
    layout = foraging_layout(model)
    mirror_food = layout.has_food(slice(None)) @ layout.bits[_MIRROR_PLATFORM]
    mirror_state = layout.number[mirror_food, _MIRROR_PLATFORM[layout.pose]]

    trial_is_folded = np.isin(layout.pose[data.starts], _FOLDED_PLATFORMS)
    step_is_folded = trial_is_folded[data.trial]
    return Trajectories.from_decisions(
        state=_reflect(data.state, mirror_state, where=step_is_folded),
        action=_reflect(data.action, _MIRROR_PLATFORM, where=step_is_folded),
        next_state=_reflect(data.next_state, mirror_state, where=step_is_folded),
        lengths=data.lengths,
        starts=_reflect(data.starts, mirror_state, where=trial_is_folded),
        individuals=data.individuals,
    )


def split_within_starts(
    data: Trajectories, test_share: float = 0.2, seed: Seed = None
) -> tuple[Trajectories, Trajectories]:
    """Hold out the same share of the trials from each start (Zheng 2023, §4.4.1).

    Args:
        data: The trials.
        test_share: The share to hold out. Each start's count is rounded.
        seed: Seeds the choice of trials.

    Returns:
        The training trials, and the test trials.

    Example:
        >>> trials = Trajectories([[0]] * 10 + [[1]] * 5, [[0]] * 15)
        >>> training, test = split_within_starts(trials, seed=0)
        >>> len(training), test.starts.tolist()
        (12, [0, 0, 1])
    """
    rng = np.random.default_rng(seed)
    is_held_out = np.zeros(len(data), bool)
    for start in np.unique(data.starts):
        members = np.flatnonzero(data.starts == start)
        held_out = rng.choice(members, round(test_share * len(members)), replace=False)
        is_held_out[held_out] = True
    return data[~is_held_out], data[is_held_out]


def learning_schemes(
    model: TabularModel, data: Trajectories, procedure: Callable[..., Run] = vanilla_ascent, seed: Seed = None
) -> dict[str, Run]:
    """Search once on all of the trials (the thesis's LS1), and once on those from each start (LS2).

    Each search may build 60 tables of visits. A step of LS1 needs one for each start, so it takes fewer steps.

    Args:
        model: The task.
        data: The demonstrations.
        procedure: `vanilla_ascent`, `iterative_ascent` or `random_search`.
        seed: Seeds all of the searches.

    Returns:
        The runs, under "LS1" and under names such as "LS2-C1".
    """
    rng = np.random.default_rng(seed)
    parts = by_start(model, data)
    if procedure is iterative_ascent:
        pooled = procedure(model, data, rounds=max(THESIS_ROUNDS // len(parts), 1), seed=rng)
    else:
        pooled = procedure(model, data, iterations=max(THESIS_ITERATIONS["visitation"] // len(parts), 1), seed=rng)
    separate = {f"LS2-{start}": procedure(model, part, seed=rng) for start, part in parts.items()}
    return {"LS1": pooled, **separate}


def by_start(model: TabularModel, data: Trajectories) -> dict[str, Trajectories]:
    """Group trials under the name of their first state."""
    return {model.layout.start_label(start): data[data.starts == start] for start in np.unique(data.starts)}


def _reflect(values: Array, images: Array, *, where: Array) -> Array:
    return np.where(where & (values != UNKNOWN), images[values], values)
