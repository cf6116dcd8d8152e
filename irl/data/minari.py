"""Minari datasets, read and written. Needs the extra `minari`."""

from collections.abc import Callable

import numpy as np
from gymnasium import spaces

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.extras import needing

with needing("minari"):
    import minari
    from minari.data_collector import EpisodeBuffer


def from_minari(
    dataset: minari.MinariDataset | str, model: TabularModel, *, state_of: Callable[[Array], Array] | None = None
) -> Trajectories:
    """Read the episodes of a Minari dataset, and check them against a model.

    Args:
        dataset: A dataset, or the ID of a local one.
        model: The task that the episodes were run on.
        state_of: Turns all of an episode's observations into state numbers. It is needed unless they already are.

    Returns:
        A trial for each episode. They name their individuals if every episode has the option `individual`.

    Raises:
        InputError: The actions, a move or an episode's ending does not agree with the model.
    """
    if isinstance(dataset, str):
        dataset = minari.load_dataset(dataset)
    if dataset.action_space != spaces.Discrete(model.n_actions):
        raise InputError(f"The dataset's actions are {dataset.action_space}; the model has {model.n_actions} actions.")
    if state_of is None:
        if not isinstance(dataset.observation_space, spaces.Discrete):
            raise InputError(
                "The dataset's observations are not state numbers. Give state_of, which turns them into states."
            )
        state_of = np.asarray

    episodes = list(dataset.iterate_episodes())
    trials = Trajectories(
        states=[state_of(episode.observations) for episode in episodes],
        actions=[episode.actions for episode in episodes],
    )
    trials.check(model)
    if episodes:
        _require_same_endings(trials, model, np.concatenate([episode.terminations for episode in episodes]))
    metadata = dataset.storage.get_episode_metadata(dataset.episode_indices)
    names = [entry.get("options", {}).get("individual") for entry in metadata]
    return trials.named(None if None in names else names)


def to_minari(
    data: Trajectories, model: TabularModel, weights: Weights, dataset_id: str, **metadata: object
) -> minari.MinariDataset:
    """Write trials as a local Minari dataset, whose observations are state numbers.

    Args:
        data: The trials. Each needs its final state and at least one action.
        model: The task that they were run on.
        weights: The reward weights, which give each step's reward.
        dataset_id: Minari's name for the dataset, such as "forage/simulated-v0".
        **metadata: Passed to `minari.create_dataset_from_buffers`, such as `author`.

    Returns:
        The dataset. An episode that does not end in a terminal state is marked as truncated.
    """
    data.check(model)
    if (data.next_state == UNKNOWN).any() or not data.lengths.all():
        raise InputError("A Minari episode needs its final state and at least one action.")
    rewards = model.transition_reward(weights)[model.find(data.state, data.action, data.next_state)]
    buffers = []
    for trial, (states, actions) in enumerate(zip(data.states, data.actions, strict=True)):
        terminations = model.terminal[states[1:]]
        truncations = np.zeros(len(actions), bool)
        truncations[-1] = not terminations[-1]
        buffer = EpisodeBuffer(
            observations=states.astype(np.int64),
            actions=actions.astype(np.int64),
            rewards=rewards[data.offsets[trial] : data.offsets[trial + 1]].tolist(),
            terminations=terminations.tolist(),
            truncations=truncations.tolist(),
            options=None if data.individuals is None else {"individual": str(data.individuals[trial])},
        )
        buffers.append(buffer)
    return minari.create_dataset_from_buffers(
        dataset_id,
        buffers,
        observation_space=spaces.Discrete(model.n_states),
        action_space=spaces.Discrete(model.n_actions),
        **metadata,
    )


def _require_same_endings(trials: Trajectories, model: TabularModel, terminations: Array) -> None:
    disagrees = terminations != model.terminal[trials.next_state]
    if disagrees.any():
        first = disagrees.argmax()
        place = f"Episode {trials.trial[first]}, step {trials.step[first]}"
        raise InputError(f"{place}: the dataset and the model disagree on whether the episode terminated.")
