"""The rules that `validate` sets beside a fit, against hand calculations. All trials are simulated."""

from collections import Counter

import numpy as np
import pytest
from scipy import optimize, special

import irl
from forage_envs import TabularModel
from irl.studies.baselines import baseline_scores
from tests.oracles import model_of

PENTAGON = model_of("ForagingAlone")
LEAVING = model_of("ForagingAlone", leave=True, stay_cost=1)
WANDERER = {"food": 1, "distance": 0.3, "discount": 0.8}


def first_trials_scores(task, trials):
    scores = baseline_scores(irl.Dataset([(task, trials)]), [np.arange(len(trials)) == 0])
    return {name: by_trial[0] for name, by_trial in scores.items()}


def kinds(task, trials):
    places = task.layout.places[trials.state, 0]
    return [
        "leave" if a == 5 else "stay" if a == here else "move" for a, here in zip(trials.action, places, strict=True)
    ]


def test_uniform_choice_learns_the_rates_of_leaving_and_staying():
    trials = irl.simulate(LEAVING, WANDERER | {"leave": 1}, 40, seed=3)
    seen = Counter(kinds(LEAVING, trials[1:]))
    leave = (seen["leave"] + 0.5) / (seen.total() + 1)
    stay = (seen["stay"] + 0.5) / (seen["stay"] + seen["move"] + 1)
    chance = {"leave": leave, "stay": (1 - leave) * stay, "move": (1 - leave) * (1 - stay) / 4}
    assert min(seen.values()) > 5 and len(seen) == 3
    expected = sum(np.log(chance[kind]) for kind in kinds(LEAVING, trials[0]))
    assert first_trials_scores(LEAVING, trials)["uniform choice"] == pytest.approx(expected)


def test_the_nearest_neighbour_rule_is_the_best_mixture_on_the_training_trials():
    layout, trials = PENTAGON.layout, irl.simulate(PENTAGON, WANDERER, 8, seed=0)

    def log_chances(trials, shares):
        total = 0
        for state, action in zip(trials.state, trials.action, strict=True):
            food = layout.has_food(state)
            metres = np.linalg.norm(layout.points - layout.points[layout.places[state, 0]], axis=1)
            nearest = food & np.isclose(metres, metres[food].min())
            total += np.log(shares @ [nearest[action] / nearest.sum(), food[action] / food.sum(), 1 / 4])
        return total

    def loss(logits):
        shares = special.softmax(logits)
        return -log_chances(trials[1:], shares) - 0.5 * np.log(shares).sum()

    best = special.softmax(optimize.minimize(loss, np.zeros(3), tol=1e-9).x)
    not_staying = np.log(1 - 0.5 / (trials[1:].n_decisions + 1)) * trials[0].n_decisions
    expected = log_chances(trials[0], best) + not_staying
    assert first_trials_scores(PENTAGON, trials)["nearest neighbour"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("concentration", "most_lost"), [(0.3, 0.06), (1000, 0.005)])
def test_the_table_of_counts_comes_near_any_policy_whether_peaked_or_flat(concentration, most_lost):
    rng = np.random.default_rng(0)
    task = TabularModel(rng.dirichlet(np.ones(30), (30, 4)), np.zeros((30, 1)), ["nothing"])
    policy = rng.dirichlet([concentration] * 4, 30)
    trials = irl.rollout(task, policy, 100, seed=0, max_steps=20)
    scores = irl.validate(irl.fit(task, trials, fixed={"nothing": 0, "discount": 0}, plain=True)).log_likelihoods
    truth = np.log(policy[trials.state, trials.action]).sum()
    assert list(scores) == ["the fit", "uniform choice", "a table of counts"]
    assert abs(truth - scores["a table of counts"]) / trials.n_decisions < most_lost


def test_random_leavers_give_the_fit_no_lead():
    policy = np.tile([0.16] * 5 + [0.2], (LEAVING.n_states, 1))
    validation = irl.validate(irl.fit(LEAVING, irl.rollout(LEAVING, policy, 300, seed=0)))
    assert all(lead.total < lead.margin for lead in validation.leads.values())
