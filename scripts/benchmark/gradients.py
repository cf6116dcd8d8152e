"""Finite-horizon gradients, beside imitation and beside the bare sparse products that they need."""

import numpy as np

import irl
from forage_envs import competition_game, to_dense
from forage_envs.worlds.competitors import level0
from scripts.benchmark.measure import Row, peer, require_same, seconds
from scripts.benchmark.problems import FORAGER, bumpy_grid


def rows():
    model, data, params = bumpy_grid(32)
    params |= {"discount": 1.0}
    policy = irl.policy(model, params, horizon=50)
    theirs = imitation_step_time(model, data, [model.weight_vector(params)[None], np.zeros(1)], policy)
    yield Row(
        "Horizon 50, 1,024 states",
        _gradient_time(model, data, params, horizon=50),
        "imitation",
        theirs,
        faster=50,
    )

    model, data, params = bumpy_grid(100)
    table, values, flow = model.transitions, np.ones(model.n_states), np.ones(model.transitions.shape[0])
    reverse = table.T.tocsr()
    bare = seconds(lambda: all(len(table @ values) and len(reverse @ flow) for _ in range(50)))
    ours = _gradient_time(model, data, params, horizon=50)
    yield Row("Horizon 50, 10,000 states", ours, "its 100 sparse products", bare, within=2.5)

    game = competition_game()
    model = game.model("subordinate", level0(game, "dominant"))
    data = irl.simulate(model, FORAGER, 126, seed=0, max_steps=5)
    short, long = (_gradient_time(model, data, FORAGER, likelihood="trajectory", horizon=t) for t in (5, 50))
    yield Row("Trajectory likelihood, competition, horizon 50", long, "horizon 5", short, within=15)


def imitation_step_time(model, data, layers, policy):
    """Time a step of a ReLU network with these weights and biases. imitation must plan the same (T, S, A) policy."""
    transitions, features = to_dense(model)
    visits = np.bincount(np.concatenate(data.states), minlength=model.n_states) / len(data)
    tables = {"transitions": transitions, "features": features[:, 0], "initial": model.initial, "visits": visits}
    network = {f"parameter_{number}": values for number, values in enumerate(layers)}
    theirs = peer("imitation", **tables, **network, horizon=len(policy))
    # imitation's gradient is its occupancy of T + 1 states, less the data's.
    ours = irl.occupancy(model, policy)
    require_same("The occupancy", ours.sum(axis=(0, 2)) + ours[-1].ravel() @ model.transitions, theirs["visits"], 1e-4)
    return theirs["seconds"]


def _gradient_time(model, data, params, **settings):
    gradient = irl.differentiate(model, data, **settings)
    return seconds(lambda: gradient(params))
