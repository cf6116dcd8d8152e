"""Minari datasets, read and written. Needs the extra `minari`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from forage_envs.errors import InputError
from forage_envs.model import TabularModel, Weights
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.extras import needing

with needing("minari"):
    import minari
    from minari.data_collector import EpisodeBuffer


def from_minari(dataset: Any, model: TabularModel, *, state_of: Callable[[Any], Any] | None = None) -> Trajectories:
    """The episodes of a dataset, or of a local dataset's ID, checked against the model.

    state_of: turns an episode's array of observations into state numbers, where they are not already.
    """
    dataset = minari.load_dataset(dataset) if isinstance(dataset, str) else dataset
    if dataset.action_space != spaces.Discrete(model.n_actions):
        raise InputError(f"The dataset's actions are {dataset.action_space}; the model has {model.n_actions} actions.")
    if state_of is None and not isinstance(dataset.observation_space, spaces.Discrete):
        raise InputError(
            "The dataset's observations are not state numbers. Give state_of, which turns them into states."
        )
    episodes = list(dataset.iterate_episodes())
    data = Trajectories([(state_of or np.asarray)(e.observations) for e in episodes], [e.actions for e in episodes])
    data.check(model)
    ended = np.concatenate([episode.terminations for episode in episodes] or [[]])
    if len(wrong := np.flatnonzero(ended != model.terminal[data.next_state])):
        place = f"Episode {data.trial[wrong[0]]}, step {data.step[wrong[0]]}"
        raise InputError(f"{place}: the dataset and the model disagree on whether the episode terminated.")
    names = [
        entry.get("options", {}).get("individual")
        for entry in dataset.storage.get_episode_metadata(dataset.episode_indices)
    ]
    return data.named(None if None in names else names)


def to_minari(data: Trajectories, model: TabularModel, weights: Weights, dataset_id: str, **metadata: Any) -> Any:
    """Write a local dataset with the rewards that `weights` pay. `metadata`, such as `author`, goes to Minari."""
    data.check(model)
    if (data.next_state == UNKNOWN).any() or not data.lengths.all():
        raise InputError("A Minari episode needs its final state and at least one action.")
    rewards = model.transition_reward(weights)[model.find(data.state, data.action, data.next_state)]
    buffers = []
    for trial, (states, actions) in enumerate(zip(data.states, data.actions, strict=True)):
        terminations = model.terminal[states[1:]]
        episode: Any = {
            "observations": states.astype(np.int64),
            "actions": actions.astype(np.int64),
            "rewards": rewards[data.offsets[trial] : data.offsets[trial + 1]],
            "terminations": terminations,
            "truncations": ~terminations & (np.arange(len(actions)) == len(actions) - 1),
            "options": None if data.individuals is None else {"individual": str(data.individuals[trial])},
        }
        buffers.append(EpisodeBuffer(**episode))
    seen, chosen = spaces.Discrete(model.n_states), spaces.Discrete(model.n_actions)
    return minari.create_dataset_from_buffers(
        dataset_id, buffers, observation_space=seen, action_space=chosen, **metadata
    )
