"""Habit, and the history that it needs. All trials are simulated or made up, unless from `real_data`."""

import json
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy import special

import irl
from forage_envs import PlatformArray, TabularModel, competition_game
from irl.data.decisions import Decisions
from irl.fitting.saved_trials import with_saved_trials
from irl.models.extensions import extended
from irl.models.repetition import Repetition
from irl.models.slope_check import check_slopes
from irl.parameters.values import as_vector
from irl.studies.baselines import baseline_scores
from scripts.studies.departures import AGENT, FORAGER, GRID, Z
from scripts.studies.habit import is_far_sighted, repeaters

HABIT = {"habit": 1.5, "habit_memory": 0.6}
TRUTH = FORAGER | HABIT
GAME = competition_game(4)
TWO_HABITS = FORAGER | {"dominant.habit": 2, "subordinate.habit": -1, "habit_memory": 0.6}


def made_up_sheet(n=40, seed=0):
    """Random visits, with stays and returns, by three animals whose bait moves. The rows are out of order."""
    rng = np.random.default_rng(seed)
    routes = [" ".join(map(str, rng.integers(1, 5, size=rng.integers(2, 5)))) for _ in range(n)]
    columns = {"who": rng.choice(list("abc"), n), "day": rng.permutation(n), "bait": rng.integers(1, 3, n)}
    return pd.DataFrame(columns | {"route": routes})


def read(sheet, **options):
    options = {"individual": "who", "sequence": "day", "bait": "bait"} | options
    return irl.read_trials(sheet, array="z", food=[2, 1, 1, 1, 1, 1], route="route", **options)


def by_row(data, params=TRUTH, model=None):
    """Score each trial, and key it by its row in the sheet."""
    likelihood = (model or irl.Habit()).bind(data)
    return dict(zip(data.table["row"], likelihood.trial_scores(as_vector(likelihood.parameters, params)), strict=True))


def by_the_definition(sheet, data, params):
    """Score each row by following the definition of habit, one trial after another."""
    trial_of_row = {row: number for number, row in enumerate(data.table["row"])}
    traces = defaultdict(lambda: np.zeros((6, 6)))
    scores = {}
    for index, line in sheet.sort_values("day").iterrows():
        [(task, trial)] = data.take([trial_of_row[index + 2]])
        policy = irl.policy(task, FORAGER)
        visits = np.array(line["route"].split(), int) - 1
        bonus = params["habit"] * traces[line["who"]][visits[:-1]]
        log_p = special.log_softmax(np.log(policy[trial.state]) + bonus, axis=1)
        scores[index + 2] = log_p[np.arange(len(log_p)), visits[1:]].sum()
        held = np.zeros((6, 6))
        held[visits[:-1], visits[1:]] = 1
        traces[line["who"]] = params["habit_memory"] * traces[line["who"]] + (1 - params["habit_memory"]) * held
    return scores


@pytest.mark.parametrize(("seed", "memory"), [(0, 0), (1, 0.3), (2, 0.95)])
def test_scores_follow_the_definition_across_tasks(seed, memory):
    sheet, params = made_up_sheet(seed=seed), TRUTH | {"habit_memory": memory}
    data = read(sheet)
    assert len(data.tasks) == 2
    assert by_row(data, params) == pytest.approx(by_the_definition(sheet, data, params))


@pytest.mark.parametrize("names", [["habit"], ["habit", "repeat"]])
def test_a_trial_keeps_its_past_in_any_subset(names):
    model, params = extended(irl.Planner(), names), TRUTH | dict.fromkeys(names[1:], 0.4)
    data = read(made_up_sheet(80))
    whole = by_row(data, params, model)
    resample = data.take(np.random.default_rng(0).integers(len(data), size=50))
    for part in (data[::3], resample, data.groups("bait")["2"], data[5:30].under(stay_cost=10)):
        scores = by_row(part, params, model)
        assert scores == pytest.approx({row: whole[row] for row in scores})


@pytest.mark.parametrize("options", [{"approach": "equidistant"}, {"leave": True}])
def test_a_subset_in_another_world_has_the_past_that_it_would_have_been_read_with(options):
    sheet = made_up_sheet(80)
    model = Repetition(irl.Habit())
    params = TRUTH | {"repeat": 0.4} | ({"leave": 1} if "leave" in options else {})
    moved = by_row(read(sheet)[::2].under(**options), params, model)
    assert moved == pytest.approx(by_row(read(sheet, **options)[::2], params, model))


def test_leaving_is_the_same_whether_it_is_read_or_added():
    sheet, params = made_up_sheet(80), TRUTH | {"leave": 1, "stay": 3, "lapse": 0.1, "repeat": 0.4}
    as_read = read(sheet, leave=True, features=["food", "distance", "stay"])
    assert irl.log_likelihood(read(sheet), params) == pytest.approx(irl.log_likelihood(as_read, params))


def test_another_array_has_its_own_moves_but_its_trials_fade_the_trace():
    near, far = (PlatformArray("abc", [(0, 0), (size, 0), (0, size)], [1, 1, 1]) for size in (1, 2))
    sheet = pd.DataFrame({"array": ["near", "far", "near"], "route": "a b"})
    data = irl.read_trials(
        sheet, array={"near": near, "far": far}, array_column="array", route="route", sequence="rows"
    )
    params = {"food": 0, "distance": 0, "discount": 0, "habit": 4, "habit_memory": 0.5}
    expected = {2: np.log(0.5), 3: np.log(0.5), 4: special.log_expit(4 * 0.25)}
    assert by_row(data, params) == pytest.approx(expected, abs=1e-4)


def test_joined_simulations_keep_their_separate_pasts():
    params = TRUTH | {"repeat": 0.5}
    parts = [irl.simulate(Z, params, 20, seed=seed) for seed in range(3)]
    together = irl.Trajectories.join([parts[0][10:], parts[1], parts[2], parts[0][:10]])
    apart = sum(irl.log_likelihood(Z, part, params) for part in parts)
    assert irl.log_likelihood(Z, together, params) == pytest.approx(apart)
    assert irl.Trajectories.join([parts[0], irl.simulate(Z, FORAGER, 5, seed=0)]).past is None


def test_copying_is_a_mixture_over_whole_trials():
    data = repeaters(0, 1, 60).in_sequence()
    [(_, trials)] = data
    afresh = np.exp([irl.log_likelihood(Z, trials[number], FORAGER) for number in range(len(trials))])
    routes = [states.tolist() for states in trials.states]
    expected = [afresh[0]]
    for last, route, probability in zip(routes, routes[1:], afresh[1:], strict=False):
        expected.append(0.3 * (route == last) + 0.7 * probability if route[0] == last[0] else probability)
    assert irl.log_likelihood(data, FORAGER | {"repeat": 0.3}) == pytest.approx(np.log(expected).sum())


class Keen(irl.Wrapper):
    def own_parameters(self, task):
        return [irl.Parameter("keen")]

    def adjust(self, logits, values, task, situations):
        state, _, _ = situations
        is_first = np.zeros((task.n_actions, len(state)))
        is_first[0] = 1
        return irl.Logits(logits.values + values[0] * is_first, np.concatenate([logits.slopes, [is_first]]))


CASES = {
    "everything": (
        extended(irl.Planner(), ["habit", "repeat", "lapse", "interruption", "stay", "leave"]),
        Z,
        TRUTH | {"repeat": 0.5, "lapse": 0.05, "interruption": 0.02, "stay": 3, "leave": 2},
    ),
    "a horizon on a grid": (Repetition(irl.Habit(irl.Planner(horizon=4))), GRID, AGENT | HABIT | {"repeat": 0.5}),
    "two animals": (irl.Habit(irl.LevelK(levels=(1, 2))), GAME, TWO_HABITS),
    "a wrapper outside": (Keen(irl.Habit()), Z, TRUTH | {"keen": 1}),
}


@pytest.mark.parametrize("name", CASES)
def test_slopes_are_right_and_simulation_agrees_with_the_likelihood(name):
    model, task, truth = CASES[name]
    likelihood = model.bind(irl.Dataset([(task, model.simulate(task, truth, 1000, seed=0))]))
    check_slopes(likelihood.terms[0], name)
    at_truth = likelihood.evaluate(as_vector(likelihood.parameters, truth), irl.Workspace())
    assert np.abs(at_truth.gradient / np.sqrt(at_truth.information.diagonal())).max() < 3.5


def test_each_role_remembers_only_its_own_moves():
    sheet = pd.DataFrame({"a": ["C1 C2", "C3 C4"], "b": ["C3 C4", "C1 C2"], "role": "dominant"})
    options = {"array": "pentagon", "focal": "a", "competitor": "b", "role": "role", "sequence": "rows"}
    swapped, repeated = irl.read_ethograms(sheet, **options), irl.read_ethograms(sheet.iloc[[0, 0]], **options)
    assert irl.log_likelihood(swapped, TRUTH) == pytest.approx(irl.log_likelihood(swapped, FORAGER))
    assert irl.log_likelihood(repeated, TRUTH) > irl.log_likelihood(repeated, FORAGER) + 0.1


def test_the_logits_without_lapses_keep_the_bonus():
    decisions = Decisions(Z, irl.simulate(Z, TRUTH, 20, seed=0))
    alone, mixed = irl.Habit().choice_term(decisions), irl.Lapse(irl.Habit()).choice_term(decisions)
    theta = as_vector(alone.parameters, TRUTH)
    unmixed = mixed.unmixed(np.append(theta, 0.3), irl.Workspace(), with_slopes=False)
    assert unmixed.values == pytest.approx(alone.logits(theta, irl.Workspace(), with_slopes=False).values)


def test_the_policy_is_that_of_a_first_trial():
    assert irl.policy(Z, TRUTH) == pytest.approx(irl.policy(Z, FORAGER))
    assert irl.policy(Z, TRUTH, optimal=True) == pytest.approx(irl.policy(Z, FORAGER, optimal=True))


def test_habit_without_an_order_is_refused():
    sheet = made_up_sheet()
    with pytest.raises(irl.InputError, match="--sequence"):
        irl.fit(read(sheet, sequence=None, features=["food", "distance", "habit"]))
    for fixed in ({"habit": 1}, {"habit_memory": 0.5}):
        with pytest.raises(irl.InputError, match="--sequence"):
            irl.fit(read(sheet, sequence=None), fixed=fixed)


@pytest.mark.parametrize(
    ("order", "message"), [([1, 2], "3 trials"), ([1, 2, 1], "0 and 2"), ([1, np.nan, 2], "1 has")]
)
def test_an_order_given_by_hand_must_be_complete(order, message):
    with pytest.raises(irl.InputError, match=message):
        irl.Dataset([(Z, irl.simulate(Z, FORAGER, 3, seed=0))]).in_sequence(order)


def test_the_default_adds_habit_only_given_the_order_and_the_need():
    trials = irl.simulate(Z, TRUTH, 300, seed=0)
    fit = irl.fit(Z, trials)
    assert list(fit.additions) == ["habit"] and "Habit was added" in fit.verdict and not fit.misfit
    assert all(fit.intervals[key][0] < value < fit.intervals[key][1] for key, value in TRUTH.items())
    assert "habit" not in irl.fit(Z, trials.with_past(None), intervals=False)
    assert "habit" not in irl.fit(Z, trials, intervals=False, plain=True)
    sound = (irl.Dataset([(Z, irl.simulate(Z, FORAGER, 100, seed=seed))]).in_sequence() for seed in range(20))
    assert sum("habit" in irl.fit(data, intervals=False) for data in sound) <= 1


def test_the_memory_of_no_habit_is_not_identified():
    fit = irl.fit(Z, irl.simulate(Z, TRUTH, 50, seed=0), fixed={"habit": 0}, plain=True)
    assert fit.converged and fit.status["habit_memory"] == "not_identified" and "how long habit lasts" in fit.verdict


def test_ties_that_are_always_broken_alike_are_not_habit():
    policy = np.eye(GRID.n_actions)[irl.policy(GRID, AGENT, optimal=True).argmax(axis=1)]
    fit = irl.fit(irl.Dataset([(GRID, irl.rollout(GRID, policy, 30, seed=0, max_steps=10))]).in_sequence())
    assert "optimal planner" in fit.verdict and "habit" not in fit


@pytest.mark.slow
def test_a_myopic_animal_that_repeats_its_routes_is_not_called_far_sighted():
    samples = [repeaters(seed, 2, 100).in_sequence() for seed in range(8)]
    fits = [irl.fit(data, intervals=["discount"]) for data in samples]
    assert all(list(fit.additions) == ["habit", "repeat"] for fit in fits)
    assert any("fit without habit" in fit.verdict for fit in fits)
    assert sum(map(is_far_sighted, fits)) <= 1
    misled = [
        data for data in samples if is_far_sighted(irl.fit(irl.Habit(), data, intervals=["discount"], plain=True))
    ]
    assert len(misled) >= 3

    asked = irl.fit(irl.Habit(), misled[-1], intervals=["discount"])
    assert "repeat" in asked.allowances and "repeat" not in asked and not is_far_sighted(asked)
    assert "Whole routes" in asked.verdict


def test_repeating_the_last_route_is_a_baseline_that_sees_only_the_past():
    die = TabularModel(np.ones((1, 4, 1)), np.eye(4)[None, :, :1], ["first"])
    splits = [np.arange(400) % 2 == fold for fold in range(2)]

    def mean_scores(actions):
        data = irl.Dataset([(die, irl.Trajectories([[0]] * 400, actions[:, None]))])
        assert "repeating the last route" not in baseline_scores(data, splits)
        return baseline_scores(data.in_sequence(), splits)["repeating the last route"].mean()

    rng = np.random.default_rng(0)
    assert mean_scores(rng.integers(4, size=400)) == pytest.approx(np.log(1 / 4), abs=0.02)
    in_fives = np.repeat(np.arange(80) % 4, 5)
    assert mean_scores(in_fives) == pytest.approx(0.8 * np.log(0.8) + 0.2 * np.log(0.2 / 3), abs=0.02)


def test_a_fit_with_habit_goes_through_every_study(tmp_path):
    trials = irl.simulate(Z, TRUTH | {"habit": 2.5}, 120, seed=0)
    routes = [" ".join(Z.layout.start_label(state) for state in states) for states in trials.states]
    data = irl.read_trials(pd.DataFrame({"route": routes}), array="z", route="route", sequence="rows")
    ranking = irl.compare_models(data, ["thesis", "habit"], folds=2, workers=1)
    fit = ranking.best.fit
    assert ranking.best.name == "habit" and sum("habit" in one.fit for one in ranking.candidates) == 1
    validation = irl.validate(fit, folds=2, workers=1)
    assert validation.leads["repeating the last route"].total > 0
    resamples = irl.bootstrap(fit, 4, workers=1)
    assert resamples.intervals["habit"][0] > 1
    irl.report([fit, validation, resamples], tmp_path / "report.html", workers=1)
    assert "Habit added a bonus" in (tmp_path / "report.html").read_text(encoding="utf-8")

    fit.save(tmp_path / "fit.json")
    loaded = irl.Fit.load(tmp_path / "fit.json")
    assert json.loads((tmp_path / "fit.json").read_text())["fits"][0]["extensions"] == ["habit"]
    assert loaded.verdict == fit.verdict and irl.log_likelihood(data, loaded) == pytest.approx(fit.log_likelihood)
    assert len(with_saved_trials(loaded).data) == 120


@pytest.mark.parametrize(
    ("memory", "log_likelihood", "values"),
    [(0, -1081.035, [12.56, 1.523, 0.660, 0.480]), (0.9, -1040.851, [11.75, 1.380, 2.377, 0.457])],
)
def test_the_real_vervets_match_an_independent_fit(real_data, memory, log_likelihood, values):
    data = irl.read_trials(
        real_data / "primate_routes/Visits Raw.csv",
        array="z",
        route="Trial",
        where={"Array": "Zarray", "Species": "Vervet"},
        individual="ID",
        sequence="rows",
        features=["food", "distance", "habit"],
    )
    fit = irl.fit(data, fixed={"habit_memory": memory}, plain=True, intervals=False)
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=0.001)
    assert [fit[key] for key in ("food", "distance", "habit", "discount")] == pytest.approx(values, rel=0.001)
