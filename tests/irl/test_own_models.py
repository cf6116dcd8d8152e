"""Models that a user writes get every analysis, and the right answers from them."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import optimize, special, stats

import irl
from forage_envs import TabularModel, competition_game
from scripts.figures import ROOT
from tests.oracles import central_differences, model_of, random_problem, softmax, swept

PENTAGON = model_of("ForagingAlone")
TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}


class FirstAction(irl.Wrapper):
    """A bias towards action 0."""

    def own_parameters(self, task):
        return [irl.Parameter("bias")]

    def adjust(self, logits, values, task, situations):
        is_first = np.zeros(logits.values.shape)
        is_first[0] = 1
        return irl.Logits(logits.values + values[0] * is_first, np.concatenate([logits.slopes, [is_first]]))


class Lapse(irl.Wrapper):
    """A share of the choices is uniform among the allowed actions."""

    def own_parameters(self, task):
        return [irl.Parameter("lapse", lower=0, upper=0.9, searched_globally=True)]

    def adjust(self, logits, values, task, situations):
        log_p, slopes = logits.normalised()
        allowed = task.allowed(situations.state).T
        planned, uniform = np.exp(log_p), allowed / allowed.sum(axis=0)
        mixed = np.maximum((1 - values[0]) * planned + values[0] * uniform, 1e-200)
        slopes = np.concatenate([(1 - values[0]) * planned * slopes, [uniform - planned]]) / mixed
        return irl.Logits(np.log(mixed), slopes)


@dataclass(frozen=True)
class Odds(irl.Model):
    """No planning at all: action 1 is `odds` times as likely as action 0."""

    lower: float = 1e-9

    def parameters(self, task):
        return [irl.Parameter("odds", lower=self.lower)]

    def logits(self, task, situations):
        is_second = np.outer([0.0, 1.0], np.ones(len(situations.state)))
        return lambda theta, workspace, with_slopes: irl.Logits(np.log(theta) * is_second, is_second[None] / theta)


COIN = TabularModel([[[1], [1]]], [[[0], [1]]], ["unused"])
TOSSES = irl.Dataset([(COIN, irl.Trajectories([[0]] * 50, [[1]] * 15 + [[0]] * 35))])


def test_the_model_in_the_manual_takes_under_forty_lines():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    (block,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "class LeftBias" in code]
    assert len(block.splitlines()) < 40


def test_a_wrapper_has_the_policy_scores_and_gradient_that_it_describes():
    problem = random_problem(0, masked=True)
    model, params = Lapse(FirstAction()), problem.params | {"bias": 0.7, "lapse": 0.2}
    planned = softmax(swept(problem, [params["discount"]] * 300)[0] + [0.7, 0, 0])
    expected = 0.8 * planned + 0.2 * problem.mask / problem.mask.sum(axis=1, keepdims=True)
    live = ~problem.terminal
    assert model.policy(problem.model, params)[live] == pytest.approx(expected[live])

    trials = model.simulate(problem.model, params, 30, seed=0, max_steps=8)
    scores = np.log(expected[trials.state, trials.action])
    assert model.scores(problem.model, trials, params) == pytest.approx(scores)
    total, gradient = irl.differentiate(model, (problem.model, trials))(params)
    assert total == pytest.approx(scores.sum())

    def log_likelihood(values):
        return irl.log_likelihood(model, (problem.model, trials), dict(zip(params, values, strict=True)))

    numerical = central_differences(log_likelihood, np.array([*params.values()]))
    assert [gradient[name] for name in params] == pytest.approx(numerical, abs=1e-5)


@pytest.mark.parametrize("settings", [{}, {"horizon": 6}, {"likelihood": "trajectory", "horizon": 6}])
def test_a_neutral_wrapper_chooses_as_its_planner_does(settings):
    problem, planner = random_problem(1, masked=True), irl.Planner(**settings)
    wrapped = FirstAction(planner).policy(problem.model, problem.params | {"bias": 0})
    assert wrapped == pytest.approx(planner.policy(problem.model, problem.params))


@pytest.fixture(scope="module")
def biased_fit():
    trials = FirstAction().simulate(PENTAGON, TRUTH | {"bias": 1}, 300, seed=0)
    return irl.fit(FirstAction(), [(PENTAGON, trials)])


def test_a_wrappers_interval_ends_where_its_profile_crosses_the_cutoff(biased_fit):
    ((_, trials),) = biased_fit.data

    def best_at(bias):
        def loss(values):
            q = np.log(irl.policy(PENTAGON, dict(zip(TRUTH, values, strict=True)))) + np.array([bias, 0, 0, 0, 0])
            return -special.log_softmax(q, axis=1)[trials.state, trials.action].sum()

        return -optimize.minimize(loss, [*TRUTH.values()], bounds=[(1, 9), (0.3, 1), (0.5, 0.95)], tol=1e-12).fun

    assert best_at(biased_fit["bias"]) == pytest.approx(biased_fit.log_likelihood, abs=1e-4)
    shortfalls = [biased_fit.log_likelihood - best_at(end) for end in biased_fit.intervals["bias"]]
    assert shortfalls == pytest.approx([1.92, 1.92], abs=0.01)


def test_every_study_refits_and_scores_the_wrapper_itself(biased_fit):
    data = biased_fit.data
    assert irl.log_likelihood(data, biased_fit) == pytest.approx(biased_fit.log_likelihood)
    ranking = irl.compare_models(data, {"plain": {}, "biased": FirstAction()})
    assert [candidate.name for candidate in ranking.contenders] == ["biased"]
    assert irl.validate(biased_fit).scores["the fit"] == pytest.approx(ranking.best.held_out)
    resampled = irl.bootstrap(biased_fit, 40).intervals["bias"]
    assert resampled == pytest.approx(biased_fit.intervals["bias"], abs=0.15)

    unbiased = PENTAGON, irl.simulate(PENTAGON, TRUTH, 300, seed=1)
    (difference,) = irl.compare({"biased": data, "not": unbiased}, "bias", model=FirstAction()).differences
    assert 0.5 < difference.low < 1 < difference.high < 1.5


def test_a_fit_brings_its_wrapper_to_simulation_and_planning(biased_fit):
    expected = FirstAction().policy(PENTAGON, dict(biased_fit))
    assert irl.policy(PENTAGON, biased_fit) == pytest.approx(expected)
    (design,) = irl.plan(PENTAGON, biased_fit).designs
    assert design.precision(300) == pytest.approx(np.ptp(biased_fit.intervals["discount"]) / 2, rel=0.1)


def test_a_saved_fit_needs_its_own_model_to_predict(biased_fit, tmp_path):
    biased_fit.save(path := tmp_path / "fit.json")
    without_model = irl.Fit.load(path)
    assert str(without_model) == str(biased_fit)
    with pytest.raises(irl.InputError, match=r"your own class FirstAction.*model="):
        irl.policy(PENTAGON, without_model)
    for other in (Lapse(), FirstAction(Lapse()), irl.Planner()):
        with pytest.raises(irl.InputError, match="is the class FirstAction round the planner, and not the"):
            irl.Fit.load(path, model=other)
    restored = irl.Fit.load(path, model=FirstAction())
    assert np.array_equal(irl.policy(PENTAGON, restored), irl.policy(PENTAGON, biased_fit))


def test_a_model_is_never_set_aside_in_silence(biased_fit):
    with pytest.raises(irl.InputError, match="model is the class FirstAction"):
        irl.differentiate(biased_fit.data)(biased_fit)
    for fit_two_animals in (irl.fit_joint, irl.fit_ladder):
        with pytest.raises(irl.InputError, match=r"use irl\.fit\(model, data\)"):
            fit_two_animals(FirstAction(irl.LevelK()), biased_fit.data)


def test_a_models_own_settings_come_before_a_fits_and_before_common_ones(biased_fit):
    data, shaped = biased_fit.data[:30], irl.Planner(discounting="hyperbolic")
    fit = irl.fit(shaped, data, fixed=TRUTH)
    assert irl.log_likelihood(irl.Planner(), data, fit) == pytest.approx(fit.log_likelihood)
    assert irl.fit(FirstAction(), data, fixed=fit).model.base == shaped
    assert irl.fit(irl.Planner(horizon=50), data, fixed=fit).model == irl.Planner(horizon=50)
    candidates = {"own": shaped, "common": {"fixed": None}}
    ranking = irl.compare_models(data, candidates, fixed=TRUTH, discounting="present_biased", folds=2)
    shapes = {candidate.name: candidate.fit.settings.discounting for candidate in ranking.candidates}
    assert shapes == {"own": "hyperbolic", "common": "present_biased"}


def test_a_share_is_searched_globally_and_is_no_discount():
    trials = Lapse().simulate(PENTAGON, TRUTH | {"lapse": 0.2}, 400, seed=0)
    fit = irl.fit(Lapse(), (PENTAGON, trials), fixed={"discount": 0.8})
    low, high = fit.intervals["lapse"]
    assert 0.14 < low < 0.2 < high < 0.26 and "lapse" in fit.profiles
    assert "The lapse is 0." in fit.verdict and "next move" not in fit.verdict


def test_a_wrapper_round_two_animals_still_chooses_their_levels():
    game, truth = competition_game(), {"food": 10, "distance": 0.5, "discount": 0.8, "bias": 1}
    play = FirstAction(irl.LevelK(levels=(1, 2))).simulate(game, truth, 500, seed=0, max_steps=10)
    fit = irl.fit(FirstAction(irl.LevelK()), (game, play), fixed={"discount": 0.8}, intervals=["bias"])
    low, high = fit.intervals["bias"]
    assert fit.levels == {"dominant": 1, "subordinate": 2} and 0.7 < low < 1 < high < 1.3


def test_a_model_from_scratch_matches_the_binomial():
    fit = irl.fit(Odds(), TOSSES)
    assert fit["odds"] == pytest.approx(15 / 35, rel=1e-4) and fit.status == {"odds": "estimated"}
    deviances = [2 * np.diff(stats.binom.logpmf(15, 50, [odds / (1 + odds), 0.3])) for odds in fit.intervals["odds"]]
    assert np.ravel(deviances) == pytest.approx([3.841, 3.841], abs=0.01)


def test_a_parameter_stops_at_its_bound():
    fit = irl.fit(Odds(lower=0.5), TOSSES)
    assert fit["odds"] == fit.intervals["odds"][0] == 0.5 and fit.status["odds"] == "at_bound"


def test_a_wrapper_keeps_its_own_setting_when_its_planner_changes():
    class Towards(FirstAction):
        def __init__(self, action):
            super().__init__()
            self.action = action

        def adjust(self, logits, values, task, situations):
            favoured = np.zeros(logits.values.shape)
            favoured[self.action] = 1
            return irl.Logits(logits.values + values[0] * favoured, np.concatenate([logits.slopes, [favoured]]))

    fit = irl.fit(Towards(1), TOSSES, fixed={"unused": 0, "discount": 0}, horizon=3)
    assert fit["bias"] == pytest.approx(np.log(15 / 35), abs=1e-4) and fit.settings.horizon == 3


def test_what_a_wrapper_makes_of_a_masked_action_is_ignored():
    class Sharper(irl.Wrapper):
        def own_parameters(self, task):
            return [irl.Parameter("sharpness", lower=0.01)]

        def adjust(self, logits, values, task, situations):
            return irl.Logits(values[0] * logits.values, np.concatenate([values[0] * logits.slopes, [logits.values]]))

    problem = random_problem(0, masked=True)
    trials = Sharper().simulate(problem.model, problem.params | {"sharpness": 2}, 300, seed=0, max_steps=10)
    low, high = irl.fit(Sharper(), (problem.model, trials), fixed=problem.params).intervals["sharpness"]
    assert 1.4 < low < 2 < high < 2.6


@pytest.mark.parametrize(("row", "factor", "name"), [(-1, 0, "bias"), (-1, -1, "bias"), (0, 1.1, "food")])
def test_a_wrong_slope_is_named_before_the_fit(row, factor, name, biased_fit):
    class Slip(FirstAction):
        def adjust(self, *arguments):
            logits = super().adjust(*arguments)
            logits.slopes[row] *= factor
            return logits

    data = biased_fit.data
    for study in (
        lambda: irl.fit(Slip(), data),
        lambda: irl.compare({"a": data, "b": data}, model=Slip()),
        lambda: irl.plan(PENTAGON, dict(biased_fit), model=Slip()),
    ):
        with pytest.raises(irl.InputError, match=f"slopes that Slip gives for {name} are not"):
            study()


def test_mistakes_in_a_model_are_named():
    class NoSlope(FirstAction):
        def adjust(self, logits, values, task, situations):
            return logits

    class NotANumber(FirstAction):
        def adjust(self, logits, values, task, situations):
            return super().adjust(logits, values * np.nan, task, situations)

    with pytest.raises(irl.InputError, match=r"slopes of shape \(2, 2, 1\)"):
        irl.fit(NoSlope(), TOSSES)
    with pytest.raises(irl.InputError, match=r"not a number at .*bias="):
        irl.fit(NotANumber(), TOSSES)
    with pytest.raises(irl.InputError, match="adds bias, but that name is taken"):
        irl.fit(FirstAction(FirstAction()), TOSSES)
    with pytest.raises(irl.InputError, match="wraps a model"):
        FirstAction(irl.Planner)
    with pytest.raises(irl.InputError, match=r"use irl\.LevelK\(\), or wrap that"):
        FirstAction().simulate(competition_game(), TRUTH, 1)
    with pytest.raises(irl.InputError, match="Odds has no likelihood, horizon"):
        irl.fit(Odds(), TOSSES, horizon=3)
    with pytest.raises(irl.InputError, match=r"Odds\(\), and not the class"):
        irl.fit(Odds, TOSSES)
    with pytest.raises(irl.InputError, match="discounting must be one of"):
        irl.Planner(discounting="typo")
    with pytest.raises(TypeError, match="Wrapper"):
        type("Mine", (irl.Planner,), {})
