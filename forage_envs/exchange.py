"""Models to and from other libraries' tables, and to and from files."""

import zipfile
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from forage_envs.errors import InputError, require_size
from forage_envs.files import PathLike, replacing
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights

ToyTextTable = dict[int, dict[int, list[tuple[float, int, float, bool]]]]

FORMAT = 1
_MOST_DENSE = 250_000_000
_MOST_TUPLES = 10_000_000
_MOST_STORED_BYTES = 4 * 10**9
_ARRAYS = ("initial", "terminal", "base_reward", "action_mask", "durations")


def from_gymnasium(env: Any) -> TabularModel:
    """The model of an environment with a toy-text `P` table. Its reward is the feature `reward`.

    If one state can be entered both with and without ending the episode, endings go to one added state.
    """
    inner = getattr(env, "unwrapped", env)
    if not hasattr(inner, "P") or getattr(inner, "fickle_passenger", False):
        raise InputError(f"{inner} has no toy-text table P[state][action] that describes all of its steps.")
    table = inner.P
    n_states, n_actions = len(table), len(table[0])
    moves = [(s, a, *move) for s in range(n_states) for a in range(n_actions) for move in table[s][a] if move[0]]
    state, action, chance, following, reward, done = map(np.array, zip(*moves, strict=True))
    done = done.astype(bool)
    terminal = np.bincount(following[done], minlength=n_states) > 0
    initial = np.asarray(getattr(inner, "initial_state_distrib", ~terminal / max((~terminal).sum(), 1)), float)

    going_on = sparse.csr_array((chance[~done], (state[~done], following[~done])), (n_states, n_states))
    going_on.indices, going_on.indptr = sparse.safely_cast_index_arrays(going_on, np.int32)
    met_alive = np.isfinite(csgraph.dijkstra(going_on, indices=np.flatnonzero(initial), min_only=True))
    if (met_alive & terminal).any():
        following, initial = np.where(done, n_states, following), np.append(initial, 0)
        terminal = np.arange(n_states + 1) == n_states
    places, shape = (state * n_actions + action, following), (len(terminal) * n_actions, len(terminal))
    transitions, paid = (sparse.csr_array((values, places), shape) for values in (chance, chance * reward))

    def mean_reward(states: Array, actions: Array, next_states: Array) -> Array:
        entries = states * n_actions + actions, next_states
        return (paid[entries] / np.maximum(transitions[entries], 1e-300))[:, None]

    return TabularModel(transitions, mean_reward, ["reward"], initial=initial, terminal=terminal)


def to_toy_text(model: TabularModel, weights: Weights) -> ToyTextTable:
    """P[state][action] = [(probability, next state, reward, terminated), …], as `step` behaves."""
    table = model.transitions
    require_size("A toy-text table of this model", table.nnz, _MOST_TUPLES, 200, "Use model.transitions.")
    columns = table.data, table.indices, model.transition_reward(weights), model.terminal[table.indices]
    moves, bounds = list(zip(*(column.tolist() for column in columns), strict=True)), table.indptr.tolist()
    return {
        state: {a: [move for move in moves[bounds[row] : bounds[row + 1]] if move[0]] for a, row in enumerate(rows)}
        for state, rows in enumerate(model.acting_rows().tolist())
    }


def to_dense(model: TabularModel) -> tuple[Array, Array]:
    """Transitions (S, A, S) and expected features (S, A, K)."""
    entries = model.n_states * model.n_actions * (model.n_states + len(model.feature_names))
    require_size("A dense copy of this model", entries, _MOST_DENSE, 8, "Use the sparse model.transitions.")
    features = model.features.toarray() if sparse.issparse(model.features) else model.features.copy()
    shape = model.n_states, model.n_actions, -1
    return model.transitions.toarray().reshape(shape), features.reshape(shape)


def save_model(model: TabularModel, path: PathLike) -> None:
    """Write the tables and labels as a NumPy archive without pickles. A world's geometry is not kept."""
    arrays: dict[str, Any] = {name: getattr(model, name) for name in _ARRAYS if getattr(model, name) is not None}
    arrays |= {name: np.array(getattr(model, name)) for name in ("feature_names", "state_labels", "action_labels")}
    features = "features" if model.transition_features is None else "transition_features"
    for name in ("transitions", features):
        table = getattr(model, name)
        parts = ("data", "indices", "indptr", "shape")
        arrays |= {f"{name}_{p}": getattr(table, p) for p in parts} if sparse.issparse(table) else {name: table}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format=FORMAT, **arrays)


def load_model(path: PathLike) -> TabularModel:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        require_size(f"The model in {path}", size, _MOST_STORED_BYTES, 3, "The limit is 4 GB of tables.")
        with np.load(path, allow_pickle=False) as archive:
            saved = dict(archive)
        if saved["format"] != FORMAT:
            raise InputError(f"{path} has format {saved['format']}; this version reads format {FORMAT}.")
        by_transition = saved.get("transition_features")
        return TabularModel(
            _stored(saved, "transitions"),
            _stored(saved, "features") if by_transition is None else lambda *_: by_transition,
            saved["feature_names"].tolist(),
            state_labels=saved["state_labels"].tolist(),
            action_labels=saved["action_labels"].tolist(),
            **{name: saved.get(name) for name in _ARRAYS},
        )
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not a model written by save_model ({error}).") from None


def _stored(saved: dict[str, Array], name: str) -> Any:
    if name in saved:
        return saved[name]
    parts = tuple(saved[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    table = sparse.csr_array(parts, tuple(saved[f"{name}_shape"]))
    table.check_format(full_check=True)
    return table
