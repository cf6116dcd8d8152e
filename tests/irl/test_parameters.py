"""A parameter's properties are data, and its name means nothing."""

import math
import pickle

import numpy as np
import pytest

import irl
from forage_envs import TabularModel, competition_game
from tests.oracles import random_problem

PROBLEM = random_problem(0, n_terminal=0)
FEATURES = PROBLEM.model.features.reshape(6, 3, 2)
TRIALS = irl.simulate(PROBLEM.model, {"a": 2.5, "b": -1.5, "discount": 0.6}, 100, seed=0, max_steps=10)


def task_with(names, kind=TabularModel):
    return kind(PROBLEM.transitions, FEATURES, names, base_reward=PROBLEM.model.base_reward)


class Annotated(TabularModel):
    def __init__(self, *arguments, **options):
        self.site = "simulated"
        super().__init__(*arguments, **options)


@pytest.mark.parametrize("names", [["price.discount", "x.present_bias"], ["dominant.food", "a.a"]])
def test_a_features_name_changes_nothing(names, tmp_path):
    plain, odd = irl.fit(task_with(["a", "b"]), TRIALS), irl.fit(task_with(names), TRIALS)
    assert odd[names[0]] > 2 and list(odd.values()) == list(plain.values())
    assert list(odd.intervals.values()) == list(plain.intervals.values()) and odd.verdict == plain.verdict
    odd.save(tmp_path / "fit.json")
    assert str(irl.Fit.load(tmp_path / "fit.json")) == str(odd)
    assert irl.fit(task_with(names), TRIALS, fixed={names[0]: -3}, intervals=False)[names[0]] == -3
    assert irl.bootstrap(odd, 5).intervals[names[0]][0] > 1


def test_a_subclass_of_the_table_is_fitted_like_the_table():
    fit = irl.fit(task_with(["a", "b"], Annotated), TRIALS, likelihood="trajectory")
    assert fit.estimates == irl.fit(task_with(["a", "b"]), TRIALS, likelihood="trajectory").estimates
    assert irl.validate(pickle.loads(pickle.dumps(fit))).converged


@pytest.mark.parametrize(
    ("bounds", "link", "start"),
    [({}, "identity", 0), ({"lower": 2}, "log", 3), ({"upper": 0}, "log", -1), ({"lower": -1, "upper": 3}, "logit", 1)],
)
def test_a_search_starts_at_zero_on_the_scale_of_the_link(bounds, link, start):
    parameter = irl.Parameter("x", **bounds)
    assert (parameter.link, parameter.start) == (link, start)


@pytest.mark.parametrize(
    "bounds", [{"lower": 1, "upper": 1}, {"lower": math.nan}, {"lower": 0, "upper": 2, "searched_globally": True}]
)
def test_impossible_bounds_are_refused(bounds):
    with pytest.raises(irl.InputError, match="x needs"):
        irl.Parameter("x", **bounds)


def test_a_bare_name_serves_each_animal_that_has_no_value_of_its_own():
    game, model = competition_game(), irl.LevelK(levels=(2, 2))
    shared = {"food": 10, "distance": 0.5, "discount": 0.3, "subordinate.discount": 0.8}
    spelt_out = {f"{role}.{name}": shared[name] for role in game.roles for name in ("food", "distance", "discount")}
    assert np.array_equal(model.policy(game, shared), model.policy(game, spelt_out | {"subordinate.discount": 0.8}))
    assert not np.allclose(model.policy(game, shared), model.policy(game, spelt_out))
    with pytest.raises(irl.InputError, match=r"Unknown parameter dominant\.fod"):
        model.policy(game, shared | {"dominant.fod": 1})
    with pytest.raises(irl.InputError, match=r"subordinate\.discount must be in \[0, 1\)"):
        model.policy(game, shared | {"subordinate.discount": 1})
