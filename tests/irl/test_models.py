import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import irl
from forage_envs import competition_game
from forage_envs.worlds.competitors import level0
from forage_envs.worlds.platforms import PENTAGON, Z_ARRAY
from scripts.studies import shapes
from tests.oracles import covers, model_of, random_problem, softmax, swept

BASE = {"food": 4, "distance": 0.65, "discount": 0.8}
USUAL = ["food", "distance"]
POINTS, FOOD = np.array([(0, 0), (3, 0), (1, 2), (4, 4)]), (1, 0.2, 0.2, 0.5)
SMALL = {str(i): (*POINTS[i], FOOD[i]) for i in range(4)}


def eastward(move):
    return move.x


def first_routes(model, params, data, **settings):
    """The probability of each action along the given routes."""
    chances, found = irl.policy(model, params, **settings), []
    for start, actions in data:
        state = model.layout.locate(start)
        for action in actions:
            found.append(chances[state, : len(PENTAGON)])
            state = model.transitions.indices[state * model.n_actions + action]
    return np.array(found)


@pytest.mark.parametrize(
    ("world", "params", "settings"),
    [
        ({"leave": True}, {"leave": -1000}, {}),
        ({"features": [*USUAL, "stay"]}, {"stay": 10}, {}),
        ({"features": ["kinds", "distance"]}, {"food": None, "food_banana": 4, "food_corn": 0.2}, {}),
        ({"features": [*USUAL, "turn"]}, {"turn": 0}, {}),
        ({"features": [*USUAL, eastward]}, {"eastward": 0}, {}),
        ({"approach": "equidistant"}, {}, {}),
        ({}, {"present_bias": 1}, {"discounting": "present_biased"}),
        ({"speed": np.inf, "handling": 1}, {}, {"discounting": "elapsed"}),
    ],
)
def test_each_option_has_a_neutral_setting(world, params, settings):
    routes, given = (
        [("C2", [0, 0, 1, 4, 3, 2]), ("B5", [2, 1, 3, 0])],
        {k: v for k, v in (BASE | params).items() if v is not None},
    )
    expected = first_routes(model_of("ForagingAlone"), BASE, routes)
    assert np.allclose(
        first_routes(model_of("ForagingAlone", **world), given, routes, **settings), expected, atol=1e-11
    )


def test_hyperbolic_at_one_is_no_discounting_and_competition_options_are_neutral():
    model, params = model_of("ForagingAlone"), BASE | {"discount": 1}
    assert np.allclose(
        irl.policy(model, params, discounting="hyperbolic", horizon=7), irl.policy(model, params, horizon=7)
    )
    plain, rich = competition_game(), competition_game(features=[*USUAL, "separation"], leave=True)
    same = [rich.joint.state_labels.index(label) for label in plain.joint.state_labels]
    rival = np.full((rich.n_states, 6), 1 / 6)
    rival[same] = np.pad(level0(plain, "dominant"), ((0, 0), (0, 1)))
    ours = irl.policy(rich.model("subordinate", rival), BASE | {"separation": 0, "leave": -1000})[same, :5]
    assert np.allclose(
        *(
            p[~plain.joint.terminal]
            for p in (ours, irl.policy(plain.model("subordinate", level0(plain, "dominant")), BASE))
        )
    )


@pytest.mark.parametrize("seed", range(3))
def test_shapes_match_plain_replanning(seed):
    problem = random_problem(seed, masked=True)
    x, live = problem.params["discount"], ~problem.terminal
    hyperbola = 1 / (1 + (1 / x - 1) * np.arange(31))
    for shape, extra, factors in (
        ("hyperbolic", {}, hyperbola[1:] / hyperbola[:-1]),
        ("present_biased", {"present_bias": 0.6}, [0.6 * x] + [x] * 300),
    ):
        policy = irl.policy(problem.model, problem.params | extra, discounting=shape)
        assert np.allclose(policy[live], softmax(swept(problem, factors)[0])[live])
        with_horizon = irl.policy(problem.model, problem.params | extra, discounting=shape, horizon=4)
        for t in range(4):
            assert np.allclose(with_horizon[t, live], softmax(swept(problem, factors[: 4 - t])[0])[live])


def test_every_option_at_once_matches_a_search_of_the_tree():
    weights = {
        "food_1": 3,
        "food_0.2": 1,
        "food_0.5": -1,
        "distance": 0.4,
        "stay": 2,
        "turn": 0.7,
        "eastward": 0.3,
        "leave": -0.5,
    }

    def q(before, here, left, depth):
        found = []
        for target, point in enumerate(POINTS):
            step, heading = point - here, here - before
            metres = np.hypot(*step)
            turn = (
                np.arccos(np.clip(step @ heading / (metres * np.hypot(*heading)), -1, 1))
                if metres and heading.any()
                else 0
            )
            paid = (
                weights[f"food_{FOOD[target]}"] * (target in left)
                - 0.4 * metres
                - 2 * (metres == 0)
                - 0.7 * turn
                + 0.3 * point[0]
            )
            rest = left - {target}
            later = logsumexp(q(here if metres else before, point, rest, depth - 1)) if rest and depth > 1 else 0
            found.append(paid + 0.9 ** (metres / 2 + 0.5) * later)
        return [*found, -0.5]

    features = ["kinds", "distance", "stay", "turn", eastward]
    model = model_of(
        "ForagingAlone", array=SMALL, features=features, leave=True, approach={"gate": (-2, 1)}, speed=2, handling=0.5
    )
    chances = irl.policy(model, weights | {"discount": 0.9}, discounting="elapsed", horizon=5)[
        0, model.layout.locate("gate")
    ]
    assert chances == pytest.approx(
        softmax(np.array(q(np.array((-2, 1)), np.array((-2, 1)), {0, 1, 2, 3}, 5))), abs=1e-7
    )


def test_leaving_and_separation_in_competition():
    game = competition_game(SMALL, features=["food", "separation"], leave=True)
    start = game.layout.locate(("1", "2"))
    for a, b in itertools.product(range(5), repeat=2):
        apart = 0 if 4 in (a, b) else np.hypot(*(POINTS[a] - POINTS[b]))
        food = FOOD[b] if b in (0, 3) and a != b else 0
        assert game.sides["subordinate"].features[start, b, a] == pytest.approx([food, apart, int(b == 4)])
        after = game.successors[start, a, b]
        assert game.sides["dominant"].terminal[after] == (a == 4 or {a, b} == {0, 3})
    truth = {"food": 4, "separation": 0.3, "leave": -1, "discount": 0.7}
    fit = irl.fit_joint(game, irl.simulate_play(game, truth, 1500, levels=(1, 1), seed=0), levels=(1, 1))
    widest = {"food": 0.9, "separation": 0.07, "leave": 0.75, "discount": 0.075}
    for role in game.sides:
        for name, value in truth.items():
            assert covers(fit, {f"{role}.{name}": value}, {f"{role}.{name}": widest[name]})


@pytest.mark.parametrize(
    ("options", "extra", "widest"),
    [
        ("--leave", {"leave": -4}, {"food": 0.4, "distance": 0.1, "discount": 0.14, "leave": 1}),
        ("--approach=equidistant", {}, {"food": 0.95, "distance": 0.05, "discount": 0.05}),
        ("--approach=nearest", {}, {"food": 0.95, "distance": 0.04, "discount": 0.045}),
        ("--feature=stay", {"stay": 3}, {"food": 0.85, "distance": 0.05, "discount": 0.045, "stay": 0.33}),
        (
            "--feature=kinds",
            {"food": None, "food_banana": 4, "food_corn": 2},
            {"food_banana": 1.1, "food_corn": 0.95, "distance": 0.07, "discount": 0.19},
        ),
        ("--feature=turn", {"turn": 0.8}, {"food": 1.8, "distance": 0.17, "discount": 0.1, "turn": 0.35}),
        (
            "--feature=mine.py:eastward",
            {"eastward": 0.2},
            {"food": 1.2, "distance": 0.05, "discount": 0.055, "eastward": 0.055},
        ),
        (
            "--discounting=present_biased",
            {"present_bias": 0.6},
            {"food": 0.55, "distance": 0.05, "discount": 0.09, "present_bias": 0.15},
        ),
        ("--discounting=hyperbolic", {}, {"food": 1.2, "distance": 0.055, "discount": 0.065}),
        ("--discounting=elapsed --speed=4 --handling=0.5", {}, {"food": 0.7, "distance": 0.07, "discount": 0.036}),
    ],
)
def test_each_option_is_recovered_through_the_command_line(cli, options, extra, widest):
    Path("mine.py").write_text("def eastward(move):\n    return move.x\n")
    truth = {name: value for name, value in (BASE | extra).items() if value is not None}
    cli(
        "simulate",
        "sheet.csv",
        "--array=pentagon",
        "--trials=3000",
        *options.split(),
        *(f"--param={k}={v}" for k, v in truth.items()),
    )
    assert (
        cli("fit", "sheet.csv", "--array=pentagon", "--route=route", *options.split(), "--json=fit.json").error is None
    )
    fit = irl.Fit.load("fit.json")
    assert set(fit) == set(truth) and fit.converged and covers(fit, truth, widest)


def test_a_recorded_approach_position():
    frame = pd.DataFrame({"route": ["123", "654", "12"], "x": [4, "0,5", 4], "y": [-3, 9, -3]})
    ((model, data),) = irl.read_trials(frame, array="z", route="route", approach=["x", "y"])
    assert model.reward([0, 1])[data.starts, [0, 5, 0]] == pytest.approx(
        [-3, -np.hypot(0.5, 1), -3]
    ) and data.lengths.tolist() == [3, 3, 2]


@pytest.mark.parametrize("shape", shapes.SHAPES)
@pytest.mark.slow
def test_the_comparison_picks_the_true_shape_or_says_that_it_cannot(shape):
    telling, silent = shapes.DESIGNS.values()
    assert shapes.replicate(*telling, shape, 0)[0] and shapes.replicate(*silent, shape, 0)[2]


def test_added_decisions_are_not_scored(cli):
    params = [f"--param={name}={value}" for name, value in (BASE | {"leave": -4}).items()]
    cli("simulate", "sheet.csv", "--array=z", "--trials=200", "--leave", *params)
    trials = irl.read_trials("sheet.csv", array=Z_ARRAY, route="route")
    ranking = irl.compare_models(trials, ["thesis", "leave+first"])
    rich = next(one for one in ranking.candidates if one.name != "thesis")
    ((model, data),) = rich.fit.data
    chances, shared = irl.policy(model, rich.fit), (data.step > 0) & (data.action < 6)
    given_staying = (chances[data.state, data.action] / (1 - chances[data.state, 6]))[shared]
    assert shared.sum() == next(iter(trials))[1].n_decisions
    assert rich.aic == pytest.approx(2 * 4 - 2 * np.log(given_staying).sum())
    cli(
        "compare-models",
        "sheet.csv",
        "--array=z",
        "--route=route",
        "--model=thesis",
        "--model=leave+first",
        "--json=out.json",
    )
    assert json.loads(Path("out.json").read_text())["rankings"][0]["best"] == ranking.best.name
