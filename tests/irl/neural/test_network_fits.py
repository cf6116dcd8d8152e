"""All trials here are simulated."""

import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

import forage_envs
import irl
from forage_envs import TabularModel
from irl.neural.inputs import network_inputs
from scripts.benchmark.problems import bumpy_grid
from scripts.studies import nonlinear_rewards
from tests.oracles import model_of, random_problem

FORAGER = {"food": 4, "distance": 0.65, "discount": 0.8}
SEEKER = {"goal": 10, "discount": 0.8}
KNOWN = {"discount": 0.8}
PENTAGON = model_of("ForagingAlone")
GRID = model_of("GridWorld")
GRID_TRIALS = irl.simulate(GRID, SEEKER, 100, seed=0, max_steps=20)


def linear(n_features):
    layer = nn.Linear(n_features, 1)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def brief(model=GRID, data=GRID_TRIALS, **settings):
    return irl.neural.fit(model, data, **{"fixed": KNOWN, "max_steps": 20} | settings)


@pytest.fixture(scope="module")
def forager():
    return irl.neural.fit(PENTAGON, irl.simulate(PENTAGON, FORAGER, 750, seed=0))


def test_the_network_loses_a_fraction_of_what_a_linear_reward_does_on_a_new_layout_too():
    case = nonlinear_rewards.CASES[0]  # the hardest. The manual's example asserts the like of BinaryWorld
    own, new = (nonlinear_rewards.Layout(case, seed) for seed in (20, 120))
    data = own.demonstrations(nonlinear_rewards.NOISY, 128, seed=20)
    network = irl.neural.fit(own.task, data, fixed={"discount": 0.9})
    plain = irl.fit(own.task, data, fixed={"discount": 0.9}, plain=True, intervals=False)
    for layout in (own, new):
        assert layout.value_lost(network) < case.target * layout.value_lost(plain)
    assert network.converged and network["lapse"] > 0.15
    assert network.status["lapse"] == "not_identified"


def test_a_foragers_policy_and_discount_come_back(forager):
    low, high = forager.intervals["discount"]
    assert 0.55 < low < 0.8 < high < 0.95
    assert forager.converged and not forager.misfit and "lapse" not in forager
    visits = irl.occupancy(PENTAGON, irl.policy(PENTAGON, FORAGER)).sum(axis=1)
    error = np.abs(irl.policy(PENTAGON, forager) - irl.policy(PENTAGON, FORAGER)).sum(axis=1)
    assert np.average(error, weights=visits) < 0.04


def test_the_reward_gives_the_fits_own_likelihood_and_is_what_its_environment_pays(forager):
    [(_, data)] = forager.data
    reward = forager.reward(PENTAGON)
    log_p = irl.neural.log_policy(PENTAGON, torch.tensor(reward), forager["discount"])
    assert log_p[data.state, data.action].sum().item() == pytest.approx(forager.log_likelihood)
    env = forage_envs.make_env(forager.task(PENTAGON), forager)
    state, _ = env.reset(seed=0)
    assert env.step(2)[1] == reward[state, 2]
    with pytest.raises(irl.InputError, match=r"fit\.task\(model\)"):
        gym.make("forage/ForagingAlone-v0", weights=forager)


@pytest.mark.parametrize("horizon", [None, 10])
def test_a_linear_module_agrees_with_the_ordinary_fit(horizon):
    model, _, params = bumpy_grid(8)
    data = irl.simulate(model, params, 1000, seed=0, max_steps=10, horizon=horizon)
    ordinary = irl.fit(model, data, horizon=horizon)
    neural = irl.neural.fit(model, data, network=linear(8), horizon=horizon, fixed={"lapse": 0})
    assert neural.intervals["discount"] == pytest.approx(ordinary.intervals["discount"], abs=0.002)
    assert neural.log_likelihood == pytest.approx(ordinary.log_likelihood, abs=2)
    assert neural.settings.horizon == horizon


def test_a_small_module_whose_slopes_cannot_be_taken_is_judged_as_if_it_were_free():
    class Single(nn.Linear):
        def forward(self, features):
            return super().forward(features.float())

    model, data, _ = bumpy_grid(5)
    assert "25 free values" in brief(model, data, network=Single(8, 1), fixed=None).verdict


@pytest.mark.slow
def test_a_large_and_rare_reward_reaches_its_size():
    lake = forage_envs.from_gymnasium(gym.make("FrozenLake-v1"))
    truth = {"reward": 30, "discount": 0.9}
    data = irl.simulate(lake, truth, 300, seed=0, max_steps=50)
    fit = irl.neural.fit(lake, data, fixed={"discount": 0.9})
    assert fit.log_likelihood > irl.log_likelihood(lake, data, truth)


def test_training_stops_before_a_flexible_module_learns_the_noise():
    model = model_of("GridWorld", size=8, features="cells")
    random_trials = irl.rollout(model, np.full((64, 5), 0.2), 30, seed=0, max_steps=5)
    fit = irl.neural.fit(model, random_trials, network=linear(64), fixed=KNOWN | {"lapse": 0})
    overfitted = irl.fit(model, random_trials, fixed=KNOWN, plain=True, intervals=False)
    chance = random_trials.n_decisions * np.log(0.2)
    assert fit.log_likelihood - chance < 0.25 * (overfitted.log_likelihood - chance)
    assert fit.held_out == pytest.approx(np.log(0.2), abs=0.03)


@pytest.mark.parametrize(
    ("model", "data", "reason"),
    [
        (model_of("GridWorld", features="cells"), GRID_TRIALS, "other discounts do as well"),
        (model_of("GridWorld", features="cells"), GRID_TRIALS[:10], "25 values freely, which is too many for 200"),
        (GRID, irl.simulate(GRID, SEEKER, 100, seed=0, max_steps=20, optimal=True), "other discounts do as well"),
        (irl.learn_transitions(GRID, GRID_TRIALS), GRID_TRIALS, "transitions were learnt"),
    ],
)
def test_a_discount_that_the_data_do_not_determine_is_no_estimate(model, data, reason):
    fit = brief(model, data, fixed=None)
    assert fit.status["discount"] == "not_identified"
    assert "leaves the discount undetermined" in fit.verdict and reason in fit.verdict
    assert fit.table().set_index("parameter")["estimate"].isna()["discount"]
    low, high = fit.intervals.get("discount", (0, 1))
    assert low <= fit["discount"] <= high


def test_the_discount_comes_back_from_an_agent_that_lapses_and_whose_reward_is_not_linear():
    truth = {"near_both": 2, "near_first_only": -2, "discount": 0.6, "lapse": 0.2}
    data = irl.simulate(model_of("ObjectWorld"), truth, 2000, seed=0, max_steps=20)
    low, high = brief(model_of("ObjectWorld", features="discrete"), data, fixed=None).intervals["discount"]
    assert 0.35 < low < 0.6 < high < 0.8


def test_lapses_do_not_pass_for_another_discount():
    z_array = model_of("ForagingAlone", array="z")
    truth = {"food": 13, "distance": 1.6, "discount": 0.5, "lapse": 0.2}
    data = irl.simulate(z_array, truth, 3000, seed=0)
    low, high = brief(z_array, data, fixed=None).intervals["discount"]
    assert 0.3 < low < 0.5 < high < 0.7


def test_no_discount_is_estimated_beside_too_many_free_values():
    model = model_of("GridWorld", size=23, features="cells")
    data = irl.rollout(model, np.full((529, 5), 0.2), 600, seed=0, max_steps=20)
    fit = brief(model, data, fixed=None, max_steps=1)
    assert fit.status["discount"] == "not_identified" and "beside at most 500" in fit.verdict


def test_no_discount_is_estimated_from_noise_free_choices_beside_many_free_values():
    model, _, truth = bumpy_grid(8)
    data = irl.simulate(model, truth, 500, seed=0, max_steps=3, optimal=True)
    fit = brief(model, data, fixed=None, max_steps=200)
    assert fit.status["discount"] == "not_identified" and "which moves are best" in fit.verdict


def test_a_training_that_is_cut_short_has_not_converged():
    fit = brief()
    assert not fit.converged and "did not converge" in fit.verdict


def test_a_seed_decides_the_fit_and_leaves_torchs_own_numbers_alone():
    before = torch.get_rng_state()
    first, again, other = (brief(seed=seed).reward(GRID) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


def test_the_users_module_is_left_as_it_was_and_its_penalty_counts():
    class Penalised(nn.Linear):
        def penalty(self):
            return 1e4 * self.weight.square().sum()

    module, penalised = linear(1), Penalised(1, 1)
    penalised.load_state_dict(module.state_dict())
    with torch.no_grad():  # as in a user's evaluation loop
        free, held_back = (np.ptp(brief(network=one).reward(GRID)) for one in (module, penalised))
    assert free > 0.5 > 0.1 > held_back
    assert module.weight.item() == 0 and module.training


def test_layouts_fit_together_whatever_the_order_of_their_features():
    features = np.random.default_rng(0).normal(size=(25, 2))
    first = TabularModel(GRID.transitions, features, ["a", "b"])
    swapped = TabularModel(GRID.transitions, features[:, ::-1], ["b", "a"])
    apart = brief([(first, GRID_TRIALS[:50]), (swapped, GRID_TRIALS[50:])], None)
    assert np.allclose(apart.reward(swapped), brief(first, GRID_TRIALS).reward(first), atol=1e-3)


def test_a_feature_that_never_varied_in_training_moves_no_reward():
    goal = GRID.features[::5, 0]
    seen, new = (
        TabularModel(GRID.transitions, np.column_stack([goal, other]), ["goal", "other"])
        for other in (np.ones(25), np.arange(25))
    )
    fit = brief(seen)
    assert np.allclose(fit.reward(new), fit.reward(seen), atol=1e-5)


def test_features_of_the_next_state_go_through_the_network_before_they_are_averaged():
    problem = random_problem(0, masked=True, by_transition=True)
    rows, [mixture] = network_inputs([problem.model], ["a", "b"])
    weights = [problem.params["a"], problem.params["b"]]
    from_features = problem.reward - problem.model.base_reward[..., None]
    expected = (problem.transitions * from_features**2).sum(axis=2) * problem.mask
    assert np.allclose((mixture @ (rows @ weights) ** 2).reshape(6, 3)[:-1], expected[:-1])


def test_a_saved_fit_is_json_and_comes_back_whole(forager, tmp_path):
    forager.save(path := tmp_path / "fit.json")
    loaded = irl.neural.load(path)
    other = model_of("ForagingAlone", array="z")
    assert np.array_equal(loaded.reward(other), forager.reward(other))
    assert (str(loaded), loaded.held_out) == (str(forager), forager.held_out)
    loaded.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())
    with pytest.raises(irl.InputError, match=r"irl\.neural\.load"):
        irl.Fit.load(path)


def test_a_saved_module_of_your_own_needs_its_like(tmp_path):
    module = nn.Sequential(nn.Linear(1, 4), nn.BatchNorm1d(4), nn.Dropout(0.1), nn.Linear(4, 1))
    fit = brief(network=module, horizon=20, fixed=KNOWN | {"lapse": 0.1})
    fit.save(path := tmp_path / "fit.json")
    assert np.array_equal(irl.policy(GRID, irl.neural.load(path, module)), irl.policy(GRID, fit))
    with pytest.raises(irl.InputError, match="your own Sequential"):
        irl.neural.load(path)
    with pytest.raises(irl.InputError, match="do not fit this network"):
        irl.neural.load(path, linear(1))
    module[2] = nn.Tanh()  # the same weights, but another function
    with pytest.raises(irl.InputError, match="gives other rewards"):
        irl.neural.load(path, module)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-100], "damaged"),
        (lambda text: text.replace('"shape": [', '"shape": [2,', 1), "do not fill the shape"),
        (lambda text: text.replace('"layers.0.bias"', '"other"'), "do not fit this network"),
        (lambda text: text.replace('"networks"', '"other"'), "does not hold one neural fit"),
    ],
)
def test_a_damaged_file_is_named(forager, damage, message, tmp_path):
    forager.save(path := tmp_path / "fit.json")
    path.write_text(damage(path.read_text()))
    with pytest.raises(irl.InputError, match=message):
        irl.neural.load(path)


@pytest.mark.parametrize("study", [irl.validate, lambda fit: irl.bootstrap(fit, n=2)])
def test_a_study_that_would_reuse_the_trained_network_is_refused(forager, study):
    with pytest.raises(irl.InputError, match="already seen the trials"):
        study(forager)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": GRID_TRIALS[:1]}, "at least two"),
        ({"fixed": {"goal": 1}}, "Unknown parameter goal"),
        ({"fixed": {"discount": 1}}, "with a horizon"),
        ({"fixed": {"lapse": 1}}, "every choice is random"),
        ({"horizon": 5}, "horizon"),
        ({"network": nn.Linear}, "must be a torch.nn.Module"),
        ({"network": nn.Tanh()}, "no weights"),
        ({"network": nn.Linear(1, 5)}, r"one reward for each row.*\(2, 5\)"),
        ({"network": nn.Linear(3, 1)}, r"cannot take \(2, 1\) features"),
        ({"seed": -1}, "seed must be"),
        ({"learning_rate": 0}, "above 0"),
        ({"model": irl.Planner(), "data": (GRID, GRID_TRIALS)}, "not within Planner"),
        ({"model": [(GRID, GRID_TRIALS), (PENTAGON, irl.simulate(PENTAGON, FORAGER, 2))], "data": None}, "needs goal"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(irl.InputError, match=message):
        brief(**settings)


def test_a_task_with_other_features_is_refused(forager):
    with pytest.raises(irl.InputError, match="This task has turn"):
        forager.reward(model_of("ForagingAlone", features=["food", "distance", "turn"]))


def test_without_torch_the_rest_works_and_the_extra_is_named():
    program = "import sys; sys.modules['torch'] = None; from irl import *; import irl; irl.neural"
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert 'pip install ".[neural]"' in finished.stderr
