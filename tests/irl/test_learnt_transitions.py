"""Transitions that are learnt from simulated demonstrations, and the intervals that allow for them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irl
from forage_envs import InputError, LearntModel, TabularModel, blank_model, load_model, save_model
from irl.data.learning import relearnt
from irl.fitting.inflation import inflation_of_fit
from irl.models.tempered import Tempered
from irl.studies import resampling, validation
from scripts.studies.transitions import as_if_known, engine_task, enters_goal, random_task, without_outcomes
from tests.oracles import model_of, random_problem

GRID = model_of("GridWorld")
TRUTH = {"goal": 10, "discount": 0.8}
RANDOM_TRUTH = {"first": 1, "second": -1, "discount": 0.8}
CUTOFF = stats.chi2.ppf(0.95, 1) / 2


def walks(n, seed=0):
    return irl.simulate(GRID, TRUTH, n, seed=seed, max_steps=50)


def dense(table):
    n_states = table.shape[1]
    return table.toarray().reshape(n_states, -1, n_states)


def counted_by_hand(task, trials):
    counts = np.zeros((task.n_states, task.n_actions, task.n_states))
    for states, actions in zip(trials.states, trials.actions, strict=True):
        for state, action, next_state in zip(states, actions, states[1:], strict=False):
            counts[state, action, next_state] += 1
    return counts


def width(fit, key="discount"):
    return np.ptp(fit.intervals[key])


def corridor():
    """Five states and two actions. Action 0 goes 0 → 1 → 2, and then action 1 has no recorded outcome."""
    blank = blank_model(5, 2, np.arange(5)[:, None], ["far"])
    return irl.learn_transitions(blank, irl.Trajectories([[0, 1, 2]], [[0, 0, 1]]))


def test_rows_follow_the_stated_rule():
    task = corridor()
    table = dense(task.transitions)
    assert task.n_steps == 2 and task.unvisited.sum() == 8
    assert task.strength == pytest.approx(1, abs=1e-4)  # no row was tried twice
    assert table[1, 0] == pytest.approx([1 / 6, 1 / 6, 4 / 6, 0, 0], abs=1e-4)
    assert table[1, 1] == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0, 0])
    assert table[2, 1] == pytest.approx([0, 1 / 2, 1 / 2, 0, 0])
    assert table[4, 0] == pytest.approx([0, 0, 0, 0, 1])


def test_the_strength_is_the_likeliest():
    guess = np.full(3, 1 / 3)
    rng = np.random.default_rng(0)
    counts = np.array([rng.multinomial(30, rng.dirichlet(4 * guess)) for _ in range(3 * 100)])
    candidates = np.geomspace(1, 16, 100)
    scores = [stats.dirichlet_multinomial.logpmf(counts, strength * guess, 30).sum() for strength in candidates]
    task = LearntModel(blank_model(3, 100, np.ones((3, 1)), ["x"]), counts.reshape(3, 100, 3))
    assert task.strength == pytest.approx(candidates[np.argmax(scores)], rel=0.15)


def test_a_deterministic_world_is_hardly_smoothed():
    world = model_of("GridWorld", success=1)
    task = irl.learn_transitions(world, irl.simulate(world, {"goal": 0, "discount": 0}, 20, seed=0, max_steps=50))
    assert np.abs(dense(task.transitions) - dense(world.transitions))[~task.unvisited].max() < 0.01


def test_an_untried_reset_ends_where_the_others_did():
    world = engine_task()
    trials = irl.simulate(world, {"wear": 0.5, "replace": 5, "discount": 0.9}, 20, seed=0, max_steps=100)
    task = irl.learn_transitions(world, trials)
    untried = dense(task.transitions)[task.unvisited[:, 1], 1]
    assert len(untried) > 5 and untried[:, :3].sum(axis=1) == pytest.approx(1)


def test_all_but_the_transitions_is_kept_and_they_converge():
    world = random_problem(0, masked=True).model
    trials = irl.simulate(world, {"a": 0, "b": 0, "discount": 0}, 20_000, seed=0, max_steps=20)
    task = irl.learn_transitions(world, trials)
    assert np.array_equal(dense(task.counts), counted_by_hand(world, trials))
    largest_errors = np.abs(dense(task.transitions) - dense(world.transitions)).max(axis=2)
    steps = dense(task.counts).sum(axis=2)
    assert (largest_errors * np.sqrt(steps)).max() < 2  # four standard errors of an even chance
    for name in ("features", "terminal", "action_mask", "base_reward", "initial", "state_labels", "action_labels"):
        assert np.array_equal(getattr(task, name), getattr(world, name))


def test_the_given_table_is_ignored():
    blank = blank_model(25, 5, GRID.features, ["goal"])
    first, second = (irl.learn_transitions(task, walks(10)) for task in (GRID, blank))
    assert np.array_equal(dense(first.transitions), dense(second.transitions))


def test_draws_have_the_variance_of_the_posterior():
    task = LearntModel(blank_model(2, 1, [[0], [1]], ["x"]), [[[6, 2]], [[0, 0]]])
    rng = np.random.default_rng(0)
    draws = np.array([dense(task.draw(rng).transitions)[:, 0, 0] for _ in range(400)])
    posterior = stats.beta(6 + task.strength / 2, 2 + task.strength / 2)
    assert stats.kstest(draws[:, 0], posterior.cdf).pvalue > 0.01
    assert draws[:, 1] == pytest.approx(0.5)


@pytest.mark.parametrize("form", ["function", "array", "stored"])
def test_features_of_the_next_state_are_averaged_over_the_learnt_rows(form):
    world = model_of("GridWorld", terminals=[(4, 4)])
    array = np.zeros((25, 5, 25, 1))
    array[:, :, 24] = 1
    features = enters_goal if form == "function" else array
    given = world if form == "stored" else blank_model(25, 5, features, ["goal"], terminal=world.terminal)
    task = irl.learn_transitions(given, irl.simulate(world, TRUTH, 20, seed=0, max_steps=50))
    reward = pickle.loads(pickle.dumps(task)).reward({"goal": 1})
    assert reward[:24] == pytest.approx(dense(task.transitions)[:24, :, 24])
    assert reward[:24] != pytest.approx(world.reward({"goal": 1})[:24])


def test_bad_input_is_refused(tmp_path):
    ending = model_of("GridWorld", terminals=[(4, 4)])
    leap = irl.Trajectories([[0, 24]], [[0]])
    with pytest.raises(InputError, match="cannot lead to the next state"):
        irl.learn_transitions(ending, leap)  # it has no features for that move
    with pytest.raises(InputError, match="No step has a recorded next state"):
        irl.learn_transitions(GRID, irl.Trajectories([[0]], [[0]]))
    with pytest.raises(InputError, match="there is no state 25"):
        irl.learn_transitions(GRID, irl.Trajectories([[0, 25]], [[0]]))
    with pytest.raises(InputError, match="several tasks"):
        irl.learn_transitions(GRID, irl.Dataset([(GRID, leap), (ending, leap)]))
    with pytest.raises(InputError, match="no step has been counted"):
        irl.fit(blank_model(25, 5, GRID.features, ["goal"]), leap)
    with pytest.raises(InputError, match="whole numbers"):
        LearntModel(GRID, GRID.transitions)
    with pytest.raises(InputError, match="cannot be saved"):
        save_model(irl.learn_transitions(ending, irl.Trajectories([[0, 1]], [[3]])), tmp_path / "ending.npz")


def test_routes_on_an_array_are_refused():
    routes = irl.read_trials(pd.DataFrame({"route": ["C1 C2 C3 C4 B5"]}), array="pentagon", route="route")
    with pytest.raises(InputError, match="are known"):
        irl.learn_transitions(routes)


def test_a_move_that_was_never_counted_can_be_scored():
    task, params = corridor(), {"far": 1, "discount": 0.5}
    leap = irl.Trajectories([[0, 4]], [[1]])
    assert irl.log_likelihood(task, leap, params) == pytest.approx(np.log(irl.policy(task, params)[0, 1]))
    with pytest.raises(InputError, match="use the causal likelihood"):
        irl.log_likelihood(task, leap, params, likelihood="trajectory")


@pytest.mark.parametrize(("n_fitted", "n_other"), [(20, 0), (200, 20)])
def test_intervals_cover_and_are_of_use(n_fitted, n_other):
    """Unwidened, the discount's interval holds the truth in under half of these samples."""
    held, widths = [], []
    for seed in range(30):
        trials = walks(n_fitted, seed)
        fit = irl.fit(irl.learn_transitions(GRID, walks(n_other, [seed, 1]) if n_other else trials), trials)
        held.append([low <= TRUTH[key] <= high for key, (low, high) in fit.intervals.items()])
        widths.append(width(fit))
    assert np.mean(held, axis=0).min() >= 0.9
    assert np.median(widths) < 0.5


@pytest.mark.slow
def test_intervals_allow_for_the_bias_from_many_noisy_rows():
    """With 225 states the bias is about as large as the noise. Without its term, 18 of these intervals hold."""
    world, truth = model_of("GridWorld", size=15, reward="dense"), {"reward": 1, "discount": 0.8}
    n_held = 0
    for seed in range(20):
        trials = irl.simulate(world, truth, 2000, seed=seed, max_steps=50)
        low, high = irl.fit(irl.learn_transitions(world, trials), trials, intervals=[]).intervals["discount"]
        n_held += low <= 0.8 <= high
    assert n_held >= 19


@pytest.mark.slow
def test_the_inflation_is_the_real_rise_in_variance():
    """The oracle refits one set of choices on many tables, each counted afresh from the true one."""
    world = random_task()
    trials = without_outcomes(irl.simulate(world, RANDOM_TRUTH, 3000, seed=0, max_steps=20))
    rng = np.random.default_rng(0)
    tasks = [LearntModel(world, rng.multinomial(400, dense(world.transitions))) for _ in range(100)]
    between_tables = np.var([irl.fit(task, trials, intervals=False)["discount"] for task in tasks])
    from_choices = (width(irl.fit(world, trials)) / (2 * 1.96)) ** 2
    factor = inflation_of_fit(irl.fit(tasks[0], trials, intervals=False))["discount"]
    assert factor > 3 and factor == pytest.approx(1 + between_tables / from_choices, rel=0.4)


def test_intervals_tests_and_profiles_agree():
    trials = walks(20)
    task = irl.learn_transitions(GRID, trials)
    fit, unwidened = irl.fit(task, trials), irl.fit(as_if_known(task), trials)
    factors = inflation_of_fit(fit)

    def shortfall(key, value):
        return fit.log_likelihood - irl.fit(task, trials, fixed={key: value}, intervals=False).log_likelihood

    assert dict(fit) == pytest.approx(dict(unwidened))
    assert fit.log_likelihood == pytest.approx(irl.log_likelihood(task, trials, fit))
    for key in TRUTH:
        assert shortfall(key, fit.intervals[key][0]) == pytest.approx(CUTOFF * factors[key], rel=0.02)
    profile = fit.profiles["discount"]
    assert profile.cutoff == pytest.approx(CUTOFF * factors["discount"])
    assert profile.p_zero == pytest.approx(stats.chi2.sf(2 * min(profile.shortfall[:2]) / factors["discount"], 1) / 2)
    assert profile.shortfall[0] == pytest.approx(shortfall("discount", 0), rel=0.01)
    assert irl.fit(task, trials).intervals == fit.intervals


def test_a_discount_that_the_widened_interval_leaves_open_is_not_identified():
    world = model_of("GridWorld", terminals=[(4, 4)])
    n_changed = 0
    for seed in range(10):
        trials = irl.simulate(world, TRUTH, 10, seed=seed, max_steps=50)
        task = irl.learn_transitions(world, trials)
        fit = irl.fit(task, trials, intervals=[])
        assert (fit.status["discount"] == "not_identified") == (fit.intervals["discount"] == (0, 0.999))
        n_changed += fit.status["discount"] != irl.fit(as_if_known(task), trials, intervals=[]).status["discount"]
    assert n_changed


def test_the_verdict_says_what_was_learnt():
    trials = walks(20)
    task = irl.learn_transitions(GRID, trials)
    n_unvisited = (counted_by_hand(GRID, trials).sum(axis=2) == 0).sum()
    verdict = irl.fit(task, trials).verdict
    assert "learnt from 1,000 steps" in verdict and f"Of 125 state-action pairs, {n_unvisited} had no" in verdict
    assert "not counted" not in verdict and "not counted" in irl.fit(task, walks(20, seed=1)).verdict
    assert "learnt" not in irl.fit(GRID, trials).verdict


def test_known_transitions_are_bound_once(monkeypatch):
    calls = []
    monkeypatch.setattr(irl.Planner, "bind", lambda *given: calls.append(given) or irl.Model.bind(*given))
    irl.fit(GRID, walks(20))
    assert len(calls) == 1


class Eager(irl.Wrapper):
    def own_parameters(self, task):
        return [irl.Parameter("eager")]

    def adjust(self, logits, values, task, situations):
        is_first = np.zeros(logits.values.shape)
        is_first[0] = 1
        return irl.Logits(logits.values + values[0] * is_first, np.concatenate([logits.slopes, [is_first]]))


@pytest.mark.parametrize("model", [Eager(), irl.Planner(horizon=50), irl.Planner(discounting="hyperbolic")], ids=repr)
def test_any_model_is_widened(model):
    trials = walks(50)
    task = irl.learn_transitions(GRID, trials)
    fit, unwidened = (irl.fit(model, (own, trials)) for own in (task, as_if_known(task)))
    assert fit.converged and width(fit, "goal") > 1.5 * width(unwidened, "goal")


def test_differences_between_individuals_still_count():
    world = random_task()
    discounts = np.linspace(0.3, 0.9, 10)
    parts = [
        irl.simulate(world, RANDOM_TRUTH | {"discount": discount}, 300, seed=who, max_steps=20).named([who] * 300)
        for who, discount in enumerate(discounts)
    ]
    trials = irl.Trajectories.join(parts)
    task = irl.learn_transitions(world, trials)
    fit = irl.fit(task, trials, population=False)
    unwidened = irl.fit(as_if_known(task), trials, population=False).profiles["discount"].cutoff
    assert unwidened > 10 * CUTOFF
    assert fit.profiles["discount"].cutoff == pytest.approx(unwidened * inflation_of_fit(fit)["discount"], rel=0.05)
    learnt, known = (irl.fit(own, trials, intervals=["discount"]) for own in (task, as_if_known(task)))
    assert learnt.is_population and learnt.profiles["discount"].cutoff > known.profiles["discount"].cutoff


def test_tempering_survives_renaming():
    plain = irl.Planner().bind(irl.Dataset([(GRID, walks(5))]))
    tempered = Tempered(plain, 4).renamed(lambda parameter: parameter)
    theta = np.array([10, 0.8])
    assert tempered.objective()(theta).value == pytest.approx(plain.objective()(theta).value / 4)


@pytest.mark.parametrize("study", [validation, resampling], ids=["folds", "resamples"])
def test_refits_learn_from_their_own_trials(study, monkeypatch):
    trials = walks(10)
    fit = irl.fit(irl.learn_transitions(GRID, trials), trials, intervals=False)
    refitted, refit = [], study.refit
    monkeypatch.setattr(study, "refit", lambda fit, data: refitted.append(data) or refit(fit, data))
    if study is validation:
        assert np.isfinite(irl.validate(fit, workers=1).log_likelihoods["the fit"])
    else:
        irl.bootstrap(fit, 5, workers=1)
    assert len(refitted) == 5
    for ((task, own),) in refitted:
        assert np.array_equal(dense(task.counts), counted_by_hand(task, own))


def test_steps_from_other_trials_stay_in_a_fold_and_vary_in_a_resample():
    own, others = walks(10), walks(10, seed=1)
    task = irl.learn_transitions(GRID, irl.Trajectories.join([own, others]))
    data = irl.Dataset([(task, own)])
    expected = counted_by_hand(GRID, others) + counted_by_hand(GRID, own[:3])
    assert np.array_equal(dense(relearnt(data, data[:3])[task].counts), expected)
    resampled = dense(relearnt(data, data[:3], np.random.SeedSequence(0))[task].counts)
    assert not np.array_equal(resampled, expected) and resampled.sum() == pytest.approx(expected.sum(), rel=0.15)


@pytest.mark.slow
def test_groups_that_are_alike_are_seldom_told_apart():
    p_values = []
    for seed in range(20):
        groups = {name: irl.Dataset([(GRID, walks(50, [seed, number]))]) for number, name in enumerate("ab")}
        comparison = irl.compare({name: irl.learn_transitions(data) for name, data in groups.items()}, workers=1)
        p_values.append(comparison.differences[0].p_value)
    assert np.less(p_values, 0.05).sum() <= 2
    assert "transitions were learnt" in " ".join(comparison.notes)


def test_a_saved_task_keeps_its_counts(tmp_path):
    trials = walks(20)
    task = irl.learn_transitions(GRID, trials)
    save_model(task, tmp_path / "learnt.npz")
    assert irl.fit(load_model(tmp_path / "learnt.npz"), trials).intervals == irl.fit(task, trials).intervals
    save_model(GRID, tmp_path / "known.npz")
    assert type(load_model(tmp_path / "known.npz")) is TabularModel

    members = dict(np.load(tmp_path / "learnt.npz"))
    np.savez(tmp_path / "damaged.npz", **members | {"counts_indices": members["counts_indices"] + 25})
    with pytest.raises(InputError, match=r"damaged.*counts"):
        load_model(tmp_path / "damaged.npz")


@pytest.mark.parametrize("saved", [blank_model(25, 5, GRID.features, ["goal"]), model_of("GridWorld", success=1)])
def test_the_command_learns_from_the_sheet(saved, cli, tmp_path):
    trials = walks(20)
    pd.DataFrame({"trial": trials.trial, "s": trials.state, "a": trials.action}).to_csv("steps.csv", index=False)
    save_model(saved, "task.npz")
    command = "fit-table steps.csv --model task.npz --state s --action a --trial trial --json fit.json"
    assert cli(*command.split()).error is not None
    assert cli(*command.split(), "--learn-transitions").error is None

    read = irl.read_decisions("steps.csv", GRID, state="s", action="a", trial="trial")
    expected = irl.fit(irl.learn_transitions(read))
    assert irl.Fit.load("fit.json").intervals["discount"] == pytest.approx(expected.intervals["discount"])
    assert "learnt from 980 steps" in (tmp_path / "fit.json").read_text(encoding="utf-8")
    assert irl.learn_transitions(GRID, read).n_steps == 980
