import json
import math
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import irl
from forage_envs import TabularModel
from irl.inference import ascent
from irl.planning import linear
from tests.oracles import covers, model_of, random_problem

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
PENTAGON = model_of("ForagingAlone")
DATA = irl.simulate(PENTAGON, TRUTH, 300, seed=0)


def test_the_maximum_matches_a_general_optimiser():
    fit = irl.fit(PENTAGON, DATA)
    found = optimize.minimize(
        lambda x: -irl.log_likelihood(PENTAGON, DATA, dict(zip(TRUTH, x, strict=True))),
        list(TRUTH.values()),
        method="Nelder-Mead",
        options={"xatol": 1e-6, "fatol": 1e-9},
    )
    assert fit.log_likelihood == pytest.approx(-found.fun, abs=1e-6)
    assert list(fit.values()) == pytest.approx(found.x, abs=1e-3)


@pytest.mark.parametrize("truth", [TRUTH, {"food": 10.6, "distance": 0.65, "discount": 0.986}])
def test_each_interval_ends_where_the_profile_has_fallen_by_the_cutoff(truth):
    data = irl.simulate(PENTAGON, truth, 750, seed=0)
    fit = irl.fit(PENTAGON, data)
    for name, ends in fit.intervals.items():
        for end in set(ends) - {0.999}:
            held = irl.fit(PENTAGON, data, fixed={name: end}, intervals=False)
            assert fit.log_likelihood - held.log_likelihood == pytest.approx(1.9207, abs=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_no_fixed_discount_beats_the_free_one(seed):
    problem = random_problem(seed, n_terminal=seed % 3, sparsity=0.9)
    # A policy that no parameters produce gives rugged profiles.
    data = irl.rollout(problem.model, np.random.default_rng(seed).dirichlet([1] * 3, 6), 100, seed=0, max_steps=10)
    plain_fit = partial(irl.fit, problem.model, data, intervals=False, plain=True)
    fit = plain_fit()
    grid = [plain_fit(fixed={"discount": x}) for x in np.linspace(0, 0.999, 41)]
    assert fit.converged and fit.log_likelihood > max(held.log_likelihood for held in grid) - 1e-5


def test_models_share_parameters_and_final_states_are_optional():
    other = model_of("ForagingAlone", array="z")
    cut = irl.simulate(other, TRUTH, 300, seed=1, max_steps=3)
    fit = irl.fit([(PENTAGON, DATA), (other, irl.Trajectories([s[:-1] for s in cut.states], cut.actions))])
    assert fit.log_likelihood == pytest.approx(
        irl.log_likelihood(PENTAGON, DATA, fit) + irl.log_likelihood(other, cut, fit)
    )
    assert covers(fit, TRUTH, widest={"food": 1.7, "distance": 0.12, "discount": 0.1}) and fit.n_trials == 600


@pytest.mark.parametrize("size", [3, 5])
@pytest.mark.parametrize("ridge", [0, 1])
def test_a_free_reward_for_every_state_hides_the_discount(size, ridge):
    data = irl.simulate(model_of("GridWorld", size=size), {"goal": 2, "discount": 0.7}, 200, seed=0, max_steps=50)
    fit = irl.fit(model_of("GridWorld", size=size, features="cells"), data, ridge=ridge)
    assert fit.status["discount"] == "not_identified" and fit.intervals["discount"] == (0, 0.999)
    assert "The discount is not identified" in str(fit) and fit.converged


def test_noise_free_demonstrations_only_bracket_the_discount():
    model = model_of("GridWorld")
    data = irl.simulate(model, {"goal": 10, "discount": 0.6}, 200, seed=0, max_steps=50, optimal=True)
    fit = irl.fit(model, data)
    assert fit.status == {"goal": "unbounded", "discount": "not_identified"} and "scale is unbounded" in fit.verdict

    def explains(discount):
        return irl.policy(model, {"goal": 1, "discount": discount}, optimal=True)[data.state, data.action].min() > 0

    fitting = [x for x in np.arange(0.01, 0.9995, 0.002) if explains(x)]
    assert fit.intervals["discount"] == pytest.approx((fitting[0], fitting[-1]), abs=0.004)
    assert fit.intervals["goal"][1] == math.inf


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("intervals", [False, True])
def test_random_choices_determine_nothing(seed, intervals):
    grid = model_of("GridWorld")
    fit = irl.fit(
        grid, irl.simulate(grid, {"goal": 0, "discount": 0.8}, 50, seed=seed, max_steps=10), intervals=intervals
    )
    assert set(fit.status.values()) == {"not_identified"}


def test_a_fit_brings_its_settings_or_is_refused():
    fit, uniform = irl.fit(PENTAGON, DATA, likelihood="trajectory", intervals=False), np.full((80, 5), 0.2)
    assert irl.fit(PENTAGON, DATA, fixed=fit).log_likelihood == pytest.approx(fit.log_likelihood)
    assert np.array_equal(
        irl.evaluate(PENTAGON, fit, uniform), irl.evaluate(PENTAGON, dict(fit), uniform, horizon=fit.settings.horizon)
    )
    for use in (irl.differentiate(PENTAGON, DATA), lambda params: irl.plan(PENTAGON, params)):
        with pytest.raises(irl.InputError, match=r"dict\(fit\)"):
            use(fit)


def test_features_that_cannot_be_told_apart():
    problem = random_problem(0, n_terminal=0)
    features = problem.model.features.reshape(6, 3, 2)
    features = np.dstack([features, 2 * features[..., 0], np.ones((6, 3))])
    model = TabularModel(problem.transitions, features, ["a", "b", "twin", "constant"])
    fit = irl.fit(
        model, irl.simulate(problem.model, problem.params, 200, seed=0, max_steps=20), fixed={"discount": 0.9}
    )
    assert [name for name in fit if fit.status[name] == "not_identified"] == ["a", "twin", "constant"]
    assert fit.status["b"] == "estimated" and fit.converged


def test_a_thousand_features_with_a_ridge():
    rng, grid = np.random.default_rng(0), model_of("GridWorld", size=32, features="cells")
    truth = dict(zip(grid.feature_names, rng.normal(size=1024), strict=True))
    data = irl.simulate(grid, truth | {"discount": 0.9}, 5000, seed=0, max_steps=10)
    fit = irl.fit(grid, data, fixed={"discount": 0.9}, ridge=1)
    assert fit.converged and np.corrcoef(grid.weight_vector(fit), grid.weight_vector(truth))[0, 1] > 0.8
    assert len(str(fit).splitlines()) < 30


def test_many_weights_are_profiled_only_when_asked_for():
    data = irl.simulate(model_of("GridWorld"), {"goal": 1, "discount": 0.7}, 200, seed=0, max_steps=50)
    fixed = {"cell_0_0": 0, "discount": 0.7}
    fit = irl.fit(model_of("GridWorld", features="cells"), data, fixed=fixed, intervals=["cell_4_4"])
    assert set(fit.intervals) == {"cell_4_4", *fixed} and covers(fit, {"cell_4_4": 1}, widest={"cell_4_4": 0.75})


def test_a_search_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(ascent, "_MOST_STEPS", 1)
    fit = irl.fit(PENTAGON, DATA, fixed={"discount": 0.8}, intervals=False)
    assert not fit.converged and str(fit).startswith("The search did not converge")


def test_a_search_that_runs_out_of_budget_shows_no_estimates(monkeypatch):
    monkeypatch.setattr(ascent, "_MOST_TRIALS", 3)
    fit = irl.fit(PENTAGON, DATA)
    assert (
        not fit.converged and set(fit.status.values()) == {"not_identified"} and fit.intervals["discount"] == (0, 0.999)
    )


def test_a_saved_fit_gives_the_same_policy(tmp_path):
    fit = irl.fit(PENTAGON, irl.simulate(PENTAGON, TRUTH | {"food": 900}, 30, seed=0, horizon=6), horizon=6)
    fit.save(tmp_path / "fit.json")
    saved, loaded = json.loads((tmp_path / "fit.json").read_text()), irl.Fit.load(tmp_path / "fit.json")
    assert saved["format"] == 1 and saved["fits"][0]["parameters"]["food"]["estimate"] is None
    assert np.array_equal(irl.policy(PENTAGON, loaded), irl.policy(PENTAGON, fit, horizon=6))
    assert str(loaded) == str(fit) == str(pickle.loads(pickle.dumps(fit))) and loaded.intervals == fit.intervals
    assert "<td>food</td><td>—</td>" in fit._repr_html_()
    for text, message in (('{"format": 2}', "format 2"), ("[]", "not a saved fit"), ("x", "not a saved fit")):
        (tmp_path / "fit.json").write_text(text)
        with pytest.raises(irl.InputError, match=message):
            irl.Fit.load(tmp_path / "fit.json")


@pytest.mark.parametrize(
    ("groups", "discount", "expected"),
    [
        ([4], 0.9999, (10.0750, 2.2930, -163.584)),
        ([1, 2, 3, 4], 0.9999, (9.7558, 2.6275, -300.250)),
        ([1, 2, 3, 4], 0, (7.3055, 70.2769, -306.641)),
    ],
)
def test_rusts_bus_engines(real_data, groups, discount, expected):
    rows = pd.read_csv(real_data / "rust_buses/groups1to4.csv").query("group in @groups and period > 0")
    transitions, features = np.zeros((90, 2, 90)), np.zeros((90, 2, 2))
    for increment, share in rows.increment.value_counts(normalize=True).items():
        transitions[np.arange(90), 0, np.minimum(np.arange(90) + int(increment), 89)] += share
    transitions[:, 1], features[:, 1, 0], features[:, 0, 1] = transitions[0, 0], -1, -0.001 * np.arange(90)
    data = irl.Trajectories(rows[["state"]].to_numpy(), rows[["replace"]].to_numpy())
    fit = irl.fit(TabularModel(transitions, features, ["RC", "theta"]), data, fixed={"discount": discount})
    assert (fit["RC"], fit["theta"], fit.log_likelihood) == pytest.approx(expected, abs=0.01)


def test_reusing_dear_factors_changes_nothing(monkeypatch):
    data = irl.simulate(model_of("GridWorld", size=9), {"goal": 5, "discount": 0.9}, 100, seed=0, max_steps=30)
    banded = irl.fit(model_of("GridWorld", size=9), data)
    monkeypatch.setattr(linear, "_SUPERLU_ABOVE", 0)
    reused = irl.fit(model_of("GridWorld", size=9), data)
    assert reused.log_likelihood == pytest.approx(banded.log_likelihood, abs=1e-6)
    assert reused.intervals["discount"] == pytest.approx(banded.intervals["discount"], abs=1e-4)
