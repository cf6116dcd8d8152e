"""Models to and from the tables that other libraries use."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, SupportsIndex

import gymnasium as gym
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from forage_envs.errors import InputError, require_size
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights
from forage_envs.outcomes import OutcomeModel
from forage_envs.wrappers import wrapped_rewards

Outcome = tuple[float, int, float, bool]  # probability, next state, reward, terminated
ToyTextTable = dict[int, dict[int, list[Outcome]]]

# Each of the two limits comes to 2 GB.
_MOST_DENSE_ENTRIES = 250_000_000
_BYTES_PER_DENSE_ENTRY = 8
_MOST_OUTCOMES = 10_000_000
_BYTES_PER_OUTCOME = 200

_SMALLEST_DIVISOR = 1e-300  # keeps the mean reward of a transition of probability 0 at 0
_ROUNDING = 1e-12  # the mean of equal rewards may differ from them by this share


class HasToyTextTable(Protocol):
    """An object that lists its steps as Gymnasium's toy-text environments do."""

    @property
    def P(self) -> Mapping[int, Mapping[int, Sequence[Outcome]]]:
        """The outcomes of each state and action."""


class _Outcomes(NamedTuple):
    """The columns of a toy-text table, with a row for each possible outcome."""

    state: Array
    action: Array
    probability: Array
    next_state: Array
    reward: Array
    terminated: Array


def from_gymnasium(env: gym.Env[SupportsIndex, SupportsIndex] | HasToyTextTable) -> TabularModel:
    """Read the model of an environment that has a toy-text table, such as FrozenLake, Taxi or CliffWalking.

    Args:
        env: An environment, wrapped or not, whose `P[state][action]` is a list of (probability, next state, reward,
            terminated). Episodes start from its `initial_state_distrib`, or else uniformly from the states that are
            not terminal. `TransformReward` and `ClipReward` are applied. Any other wrapper that may change what the
            table lists is refused.

    Returns:
        A model with the same states and actions, whose one feature, `reward`, is the environment's reward. If a state
        can be entered both with and without ending the episode, every ending goes to one added terminal state. Outcomes
        that share a next state keep their own rewards in the model's environment.

    Example:
        >>> from_gymnasium(gym.make("FrozenLake-v1"))
        TabularModel(16 states, 4 actions, features reward)
    """
    inner = getattr(env, "unwrapped", env)
    # Taxi's fickle passenger changes destination inside `step`, which its table does not show.
    if not hasattr(inner, "P") or getattr(inner, "fickle_passenger", False):
        raise InputError(f"{inner} has no toy-text table P[state][action] that describes all of its steps.")
    n_states = len(inner.P)
    n_actions = len(inner.P[0])
    outcomes = _read_outcomes(inner.P, n_states, n_actions)
    outcomes = outcomes._replace(reward=wrapped_rewards(env, outcomes.reward))

    terminal = np.zeros(n_states, bool)
    terminal[outcomes.next_state[outcomes.terminated]] = True
    uniform = ~terminal / max(np.count_nonzero(~terminal), 1)
    initial = np.asarray(getattr(inner, "initial_state_distrib", uniform), float)

    if (terminal & _reached_without_ending(outcomes, initial)).any():
        added_state = n_states
        outcomes = outcomes._replace(next_state=np.where(outcomes.terminated, added_state, outcomes.next_state))
        initial = np.append(initial, 0)
        terminal = np.arange(n_states + 1) == added_state
    return _with_outcomes(_model_of(outcomes, n_actions, initial, terminal), outcomes)


def _read_outcomes(table: Mapping[int, Mapping[int, Sequence[Outcome]]], n_states: int, n_actions: int) -> _Outcomes:
    rows = [
        (state, action, probability, next_state, reward, bool(terminated))
        for state in range(n_states)
        for action in range(n_actions)
        for probability, next_state, reward, terminated in table[state][action]
        if probability
    ]
    return _Outcomes(*map(np.array, zip(*rows, strict=True)))


def _reached_without_ending(outcomes: _Outcomes, initial: Array) -> Array:
    """Flag the states in which an episode can still be running."""
    continues = ~outcomes.terminated
    edges = outcomes.state[continues], outcomes.next_state[continues]
    graph = sparse.csr_array((outcomes.probability[continues], edges), shape=(len(initial), len(initial)))
    graph.indices, graph.indptr = sparse.safely_cast_index_arrays(graph, np.int32)
    distances: Array = csgraph.dijkstra(graph, indices=np.flatnonzero(initial), min_only=True)
    return distances < np.inf


def _model_of(outcomes: _Outcomes, n_actions: int, initial: Array, terminal: Array) -> TabularModel:
    """Build the model. Outcomes of one action that share a next state become one transition, of their mean reward."""
    cells = outcomes.state * n_actions + outcomes.action, outcomes.next_state
    shape = (len(terminal) * n_actions, len(terminal))
    transitions = sparse.csr_array((outcomes.probability, cells), shape=shape)
    weighted_rewards = sparse.csr_array((outcomes.probability * outcomes.reward, cells), shape=shape)

    def mean_reward(states: Array, actions: Array, next_states: Array) -> Array:
        wanted = states * n_actions + actions, next_states
        means: Array = weighted_rewards[wanted] / np.maximum(transitions[wanted], _SMALLEST_DIVISOR)
        return means[:, None]

    return TabularModel(transitions, mean_reward, ["reward"], initial=initial, terminal=terminal)


def _with_outcomes(model: TabularModel, outcomes: _Outcomes) -> TabularModel:
    """Keep the outcomes apart, if any of them pays other than the mean of its transition."""
    live = _Outcomes(*(column[~model.terminal[outcomes.state]] for column in outcomes))
    means = model.transition_reward([1])[model.find(live.state, live.action, live.next_state)]
    if np.allclose(live.reward, means, rtol=_ROUNDING, atol=0):
        return model

    live_rows = live.state * model.n_actions + live.action
    loop_rows = np.flatnonzero(np.repeat(model.terminal, model.n_actions))
    rows = np.append(live_rows, loop_rows)
    order = np.argsort(rows, kind="stable")
    chances = np.append(live.probability, np.ones(len(loop_rows)))
    chances /= np.bincount(rows, chances)[rows]
    next_states = np.append(live.next_state, loop_rows // model.n_actions).astype(np.int32)
    rewards = np.append(live.reward, np.zeros(len(loop_rows)))
    row_bounds = np.append(0, np.cumsum(np.bincount(rows))).astype(np.int32)
    table = sparse.csr_array((chances[order], next_states[order], row_bounds), shape=model.transitions.shape)
    return OutcomeModel(table, rewards[order, None], model)


def to_toy_text(model: TabularModel, weights: Weights) -> ToyTextTable:
    """Write a model as the table `P` of Gymnasium's toy-text environments.

    Args:
        model: The model, of up to 10 million transitions.
        weights: A weight for each feature, by name (a fit will do) or in order.

    Returns:
        `P[state][action] = [(probability, next state, reward, terminated), …]`. It describes what `step` does, so a
        masked action has the outcomes of the first allowed one.

    Example:
        >>> model = TabularModel([[[0, 1]], [[0, 1]]], [[1], [0]], ["food"], terminal=[False, True])
        >>> to_toy_text(model, {"food": 5})[0]
        {0: [(1.0, 1, 5.0, True)]}
    """
    table = model.outcomes
    remedy = "Use model.transitions."
    require_size("A toy-text table of this model", table.nnz, _MOST_OUTCOMES, _BYTES_PER_OUTCOME, remedy)
    probabilities = table.data.tolist()
    next_states = table.indices.tolist()
    rewards = model.outcome_reward(weights).tolist()
    terminated = model.terminal[table.indices].tolist()
    outcomes = list(zip(probabilities, next_states, rewards, terminated, strict=True))
    row_bounds = table.indptr.tolist()

    def outcomes_of(row: int) -> list[Outcome]:
        return [outcomes[entry] for entry in range(row_bounds[row], row_bounds[row + 1]) if probabilities[entry]]

    return {
        state: {action: outcomes_of(row) for action, row in enumerate(rows)}
        for state, rows in enumerate(model.acting_rows().tolist())
    }


def to_dense(model: TabularModel) -> tuple[Array, Array]:
    """Copy a model's tables into plain arrays.

    Args:
        model: The model. One whose arrays would take over 2 GB is refused.

    Returns:
        The (S, A, S) transitions, and the (S, A, K) features, averaged over the next states.

    Example:
        >>> transitions, features = to_dense(from_gymnasium(gym.make("FrozenLake-v1")))
        >>> transitions.shape, features.shape
        ((16, 4, 16), (16, 4, 1))
    """
    entries = model.n_states * model.n_actions * (model.n_states + len(model.feature_names))
    remedy = "Use the sparse model.transitions."
    require_size("A dense copy of this model", entries, _MOST_DENSE_ENTRIES, _BYTES_PER_DENSE_ENTRY, remedy)
    features = model.features.copy() if isinstance(model.features, np.ndarray) else model.features.toarray()
    shape = (model.n_states, model.n_actions, -1)
    return model.transitions.toarray().reshape(shape), features.reshape(shape)
