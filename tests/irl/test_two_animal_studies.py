"""Every study takes two animals, as it takes one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irl
from forage_envs import competition_game
from forage_envs.worlds.competitors import level0

GAME = competition_game(4)
TRUTH = {"food": 4, "distance": 0.5, "dominant.discount": 0.8, "subordinate.discount": 0.5}
WEIGHTS = {"food": 4, "distance": 0.5}
PLAY = irl.simulate_play(GAME, TRUTH, 300, levels=(1, 2), seed=0, max_steps=8)


def test_the_log_likelihood_is_that_of_each_role_against_the_level_below():
    views = {"dominant": GAME.model("dominant", level0(GAME, "subordinate"))}
    views["subordinate"] = GAME.model("subordinate", irl.policy(views["dominant"], WEIGHTS | {"discount": 0.8}))
    expected = sum(
        irl.log_likelihood(view, PLAY.view(GAME, role), WEIGHTS | {"discount": TRUTH[f"{role}.discount"]})
        for role, view in views.items()
    )
    assert irl.log_likelihood(GAME, PLAY, TRUTH, levels=(1, 2)) == pytest.approx(expected)


def test_fit_is_the_joint_fit_and_its_values_give_its_log_likelihood():
    fit = irl.fit(GAME, PLAY, fixed=WEIGHTS, intervals=False)
    assert fit.estimates == irl.fit_joint(GAME, PLAY, fixed=WEIGHTS, intervals=False).estimates
    assert irl.log_likelihood(GAME, PLAY, fit) == pytest.approx(fit.log_likelihood)
    with pytest.raises(irl.InputError, match="causal likelihood, and without a horizon"):
        irl.fit(GAME, PLAY, horizon=8)


def test_groups_are_compared_in_each_animals_discount():
    other = irl.simulate_play(GAME, TRUTH | {"dominant.discount": 0.1}, 300, levels=(1, 2), seed=1, max_steps=8)
    comparison = irl.compare({"a": (GAME, PLAY), "b": (GAME, other)}, fixed=WEIGHTS, levels=(1, 2), plain=True)
    dominant, subordinate = comparison.differences
    assert (dominant.owner, subordinate.owner) == GAME.roles and "of the dominant is higher for a" in str(comparison)
    assert dominant.p_adjusted == pytest.approx(2 * dominant.p_value) and subordinate.low < 0 < subordinate.high

    def best(play, **held):
        return irl.fit(GAME, play, fixed=WEIGHTS | held, levels=(1, 2), intervals=False, plain=True)

    apart = best(PLAY), best(other)
    assert dominant.estimate == pytest.approx(apart[0]["dominant.discount"] - apart[1]["dominant.discount"], abs=2e-3)
    grid = np.linspace(*sorted(fit["subordinate.discount"] for fit in apart), 9)
    tied = max(sum(best(play, **{"subordinate.discount": x}).log_likelihood for play in (PLAY, other)) for x in grid)
    deviance = 2 * (sum(fit.log_likelihood for fit in apart) - tied)
    assert subordinate.p_value == pytest.approx(stats.chi2.sf(deviance, 1), rel=0.03)


def test_each_group_gets_its_own_likeliest_levels():
    other = irl.simulate_play(GAME, TRUTH, 300, levels=(2, 1), seed=1, max_steps=8)
    held = TRUTH.copy()
    del held["distance"]
    comparison = irl.compare({"a": (GAME, PLAY), "b": (GAME, other)}, "dominant.distance", fixed=held)
    (difference,) = comparison.differences
    assert "a (1, 2), b (2, 1)" in comparison.notes[-1] and difference.low < 0 < difference.high


def test_models_of_two_animals_are_ranked():
    candidates = {"true": irl.LevelK(levels=(1, 2)), "shallow": {"levels": (1, 1)}}
    ranking = irl.compare_models([(GAME, PLAY)], candidates, fixed=WEIGHTS, folds=2)
    first, second = ranking.candidates
    assert (first.name, second.name) == ("true", "shallow") and first.n_parameters == 2
    assert first.in_sample.sum() == pytest.approx(first.fit.log_likelihood)


def test_leaving_cannot_be_in_only_some_models_of_two_animals():
    frame = pd.DataFrame({"focal": ["C1 C2 C3"] * 2, "competitor": ["C4 B5"] * 2, "role": ["dominant"] * 2})
    trials = irl.read_ethograms(frame, array="pentagon", focal="focal", competitor="competitor", role="role")
    held = {"food": 4, "distance": 0.5, "discount": 0.5}
    with pytest.raises(irl.InputError, match="all or none must have it"):
        irl.compare_models(trials, ["thesis", "leave"], fixed=held, levels=(1, 1))


def test_the_predicted_count_of_a_joint_route_is_the_exact_one():
    start = GAME.layout.locate(("1", "2"))
    play = irl.LevelK().simulate(GAME, TRUTH, 400, seed=0, starts=start, max_steps=8)
    fit = irl.fit(GAME, play, fixed=TRUTH, levels=(1, 1))
    counts = {count.route: count for count in irl.route_frequencies(fit)}
    ran_it = [actions.tolist() == [[3, 2]] for actions in play.actions]
    chance = np.exp(irl.log_likelihood(GAME, play[ran_it.index(True)], fit))
    assert counts["1 and 2, 4 and 3"].observed == sum(ran_it)
    assert counts["1 and 2, 4 and 3"].predicted == pytest.approx(400 * chance, rel=0.05)


def test_a_plan_is_for_the_harder_discount():
    (design,) = irl.plan(GAME, TRUTH, levels=(1, 2), max_steps=8).designs
    n = 40_000
    play = irl.simulate_play(GAME, TRUTH, n, levels=(1, 2), seed=0, max_steps=8)
    fit = irl.fit(GAME, play, levels=(1, 2), intervals=["discount"])
    widest = max(np.ptp(row.interval) for row in fit.discounts)
    assert design.precision(n) == pytest.approx(widest / 2, rel=0.1)


def test_one_roles_view_is_validated_from_its_own_place():
    view = GAME.model("subordinate", level0(GAME, "dominant"))
    start = GAME.layout.locate(("1", "2"))  # food on 3 and 4; 3 is nearer the subordinate, and 4 the dominant
    scores = {}
    for platform in (2, 3):
        trials = irl.Trajectories([[start]] * 20, [[2]] * 19 + [[platform]])
        fit = irl.fit(view, trials, fixed=WEIGHTS | {"discount": 0.5})
        scores[platform] = irl.validate(fit, folds=20).scores["nearest neighbour"][-1]
    assert np.exp(scores[2]) > 0.9 and np.exp(scores[3]) < 0.05
