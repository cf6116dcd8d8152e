"""The check of fit, and the other doubts that a verdict raises. All trials are simulated, unless from `real_data`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irl
from forage_envs import TabularModel, competition_game
from irl.data.decisions import Decisions
from irl.models.logits import Situations
from irl.models.term import Tally
from irl.results.fit_check import check_fit, check_probabilities
from scripts.studies.departures import AGENT, FORAGER, GRID, Z, foragers
from tests.oracles import model_of

DIE = TabularModel(np.ones((1, 4, 1)), np.eye(4)[None, :, :1], ["first"])
CLAIMS = "look beyond the next move", "looking beyond the next move"


def rolls(*counts):
    actions = np.repeat(np.arange(4), counts)
    return irl.Trajectories([[0]] * len(actions), actions[:, None])


def test_one_situation_gives_pearsons_statistic_and_names_the_worst_cell():
    counts = 40, 25, 20, 15
    check = irl.fit(DIE, rolls(*counts), fixed={"first": 0, "discount": 0}, plain=True).check
    pearson = stats.chisquare(counts)
    assert check.dispersion == pytest.approx(pearson.statistic / 3) and check.p_value == pytest.approx(
        3 * pearson.pvalue
    )
    assert check.departures[0][1:] == ("0", 100, 40, pytest.approx(25))


@pytest.mark.parametrize(("times", "is_misfit"), [(1, False), (3, True)])
def test_a_rare_choice_is_judged_by_its_exact_tail(times, is_misfit):
    # It is expected 0.02 times, so once is seven standard errors, and yet happens in one study of fifty.
    fit = irl.fit(DIE, rolls(times, 100, 100, 100), fixed={"first": np.log(0.0002), "discount": 0}, plain=True)
    assert fit.misfit == is_misfit


def with_a_situation_for_each_decision(task, trials):
    decisions = Decisions(task, trials)
    zeros = np.zeros(trials.n_decisions, int)
    return replace(
        irl.Planner().choice_term(decisions),
        situations=Situations(decisions.state, zeros, zeros),
        tally=Tally.of(np.arange(trials.n_decisions), decisions.action, task.n_actions),
        allowed=task.allowed(decisions.state).T,
    )


def test_copies_of_a_situation_are_pooled():
    trials = irl.simulate(Z, FORAGER, 300, seed=0)
    wrong = FORAGER | {"discount": 0.2}
    probability = irl.Planner().policy(Z, wrong)[trials.state].T
    copied = check_probabilities([(with_a_situation_for_each_decision(Z, trials), probability)])
    counted = check_fit(irl.Planner(), irl.Dataset([(Z, trials)]), wrong)
    assert copied[:2] == pytest.approx(counted[:2]) and copied.departures[0][:4] == counted.departures[0][:4]


def test_pooled_copies_keep_their_own_variances():
    # Each roll is all but certain, so three surprises are far too many. With the mean probability they would be few.
    probability = np.where(np.repeat(np.eye(4), 25, axis=1), 1 - 3e-5, 1e-5)
    for counts, is_misfit in [((25, 25, 25, 25), False), ((28, 22, 25, 25), True)]:
        term = with_a_situation_for_each_decision(DIE, rolls(*counts))
        assert check_probabilities([(term, probability)]).is_misfit == is_misfit


GAME = competition_game(4)
WORLDS = {
    "few trials": (Z, FORAGER, 10),
    "many trials": (Z, FORAGER, 2000),
    "rare states": (model_of("ForagingAlone", array=9), FORAGER, 100),
    "grid": (GRID, AGENT, 50),
    "two animals": (GAME, FORAGER, 100),
}


@pytest.mark.parametrize("name", WORLDS)
def test_the_check_keeps_its_level_at_the_true_values(name):
    task, truth, n = WORLDS[name]
    model = irl.LevelK() if task.roles else irl.Planner()
    everything = model.simulate(task, truth, 200 * n, seed=0, max_steps=20)
    studies = (irl.Dataset([(task, everything[first::200])]) for first in range(200))
    p_values = np.array([check_fit(model, study, truth).p_value for study in studies])
    assert (p_values < 0.01).sum() <= 4 and (p_values < 0.1).sum() <= 26


def test_a_missing_feature_comes_first_and_silences_the_claim():
    turning = model_of("ForagingAlone", array="z", features=["food", "distance", "turn"])
    routes = irl.simulate(turning, FORAGER | {"turn": 2, "discount": 0}, 600, seed=0)
    starts = [turning.layout.start_label(state) for state in routes.starts]
    frame = {
        "route": [" ".join([start, *map(str, moves + 1)]) for start, moves in zip(starts, routes.actions, strict=True)]
    }
    fit = irl.fit(irl.read_trials(pd.DataFrame(frame), array="z", route="route"))
    assert fit.misfit and fit.verdict.startswith("The choices clearly depart from this model")
    assert "where the model expects" in fit.verdict and not any(claim in fit.verdict for claim in CLAIMS)
    assert not irl.fit(turning, routes).misfit


def test_memory_that_no_state_shows_is_found():
    actions = np.repeat(np.tile(np.arange(4), 25), 2).reshape(20, 10)  # even overall, but each action comes twice
    fit = irl.fit(DIE, irl.Trajectories(np.zeros_like(actions), actions), fixed={"discount": 0})
    assert fit.misfit and fit.check.dispersion < 0.01 and "Just after the action" in fit.verdict


def test_a_sound_fit_says_so_and_makes_its_claim():
    verdict = irl.fit(*foragers(seed=0)).verdict
    assert verdict.startswith("The discount is") and "finds nothing amiss" in verdict and CLAIMS[0] in verdict


# One decision between two patches, of which only the second leads on to more food. Some animals avoid it.
FORK = TabularModel(
    [[[0, 0, 1], [0, 1, 0]], [[0, 0, 1]] * 2, [[0, 0, 1]] * 2],
    [[[0], [0]], [[1], [1]], [[0], [0]]],
    ["food"],
    terminal=[False, False, True],
)


@pytest.mark.parametrize(("towards", "is_pressing"), [(80, True), (95, False)])
def test_a_discount_of_zero_that_presses_below_it_is_no_finding(towards, is_pressing):
    actions = [[1]] * towards + [[0]] * (200 - towards)
    fit = irl.fit(FORK, irl.Trajectories([[0]] * 200, actions), fixed={"food": 3}, plain=True)
    assert fit["discount"] == 0
    assert fit.profiles["discount"].p_below_zero == pytest.approx(stats.norm.cdf((towards - 100) / np.sqrt(50)))
    assert ("below 0" in fit.verdict) == is_pressing and ("no clear sign" in fit.verdict) != is_pressing


def read_z(real_data, species):
    where = {"Array": "Zarray", "Species": species}
    return irl.read_trials(real_data / "primate_routes/Visits Raw.csv", array="z", route="Trial", where=where)


@pytest.mark.parametrize("plain", [False, True])
def test_the_real_vervets_depart_from_the_model(real_data, plain):
    fit = irl.fit(read_z(real_data, "Vervet"), plain=plain)
    assert fit.misfit and not any(claim in fit.verdict for claim in CLAIMS)


def test_a_rival_peak_is_judged_by_the_noise_between_trials(real_data):
    data = read_z(real_data, "Japanese macaque")
    fit, rival = (irl.fit(data, fixed=fixed, plain=True) for fixed in (None, {"discount": 0}))
    leads = [
        irl.log_likelihood(data[trial], fit) - irl.log_likelihood(data[trial], rival) for trial in range(len(data))
    ]
    assert fit.intervals["discount"][0] > 0.5 and stats.ttest_1samp(leads, 0).pvalue > 0.05
    assert fit.profiles["discount"].close_peaks == (0,) and "within the noise between trials" in fit.verdict

    tenfold = irl.fit(data.take(np.tile(np.arange(len(data)), 10)), plain=True)
    assert len(tenfold.profiles["discount"].peaks) == 2 and not tenfold.profiles["discount"].close_peaks
