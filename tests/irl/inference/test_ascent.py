import math

import numpy as np
import pytest

from irl.inference import ascent
from irl.inference.ascent import Budget, ascend
from irl.inference.evaluation import Evaluation
from irl.inference.line_search import Line, Trial
from irl.inference.step import solve_within
from tests.irl.inference.known import (
    PROPORTION,
    SCANNED,
    WEIGHT,
    Parameter,
    Watched,
    binary_choices,
    brute_maximum,
    logistic,
    quadratic,
    space_of,
)


def climb(objective, *parameters, **options):
    """The optimum, and the number of evaluations that it took."""
    space = space_of(*parameters)
    watched = Watched(objective, space)
    optimum = ascend(watched, space, Trial(space.start, watched(space.start)), Budget(), **options)
    return optimum, watched.calls


def misinformed(objective, factor):
    """The same likelihood, with an information that is wrong by a factor."""

    def evaluate(theta):
        true = objective(theta)
        return Evaluation(true.value, true.gradient, factor * true.information)

    return evaluate


def tried_along(objective, step, parameter=WEIGHT):
    """The points that one line search tries, and the one that it chooses."""
    space = space_of(parameter)
    tried = []

    def recording(theta):
        tried.append(theta[0])
        return objective(theta)

    move = Line(recording, space, Trial(space.start, objective(space.start)), np.array([step])).search(1e-9, None)
    return tried, None if move is None else move.trial.theta[0]


def saturating(theta):
    remainder = math.exp(-theta[0])
    return Evaluation(-remainder, np.array([remainder]), np.array([[remainder]]))


def test_a_quadratic_takes_one_step():
    optimum, calls = climb(quadratic([3e4, -2], [[2, 1], [1, 5]]), WEIGHT, WEIGHT)
    assert optimum.theta == pytest.approx([3e4, -2], abs=1e-4)
    assert optimum.converged
    assert calls == 2


@pytest.mark.parametrize("factor", [0.3, 0.55, 1.3])
def test_the_secant_update_makes_up_for_a_wrong_information(factor):
    optimum, calls = climb(misinformed(quadratic(1, 1), factor), WEIGHT)
    assert optimum.theta == pytest.approx([1], abs=1e-4)
    assert calls <= 6


@pytest.mark.parametrize("start", [-600, -40, 40, 600])
def test_a_start_at_which_the_outcome_is_certain_is_escaped(start):
    optimum, calls = climb(logistic([[1]], [3], 10), Parameter(start))
    assert optimum.theta == pytest.approx([math.log(3 / 7)], abs=1e-4)
    assert calls < 40


@pytest.mark.parametrize("seed", range(20))
def test_a_bounded_quadratic_ends_where_the_optimality_conditions_hold(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(4, 4))
    objective = quadratic(rng.normal(0, 2, 4), root @ root.T + 0.1 * np.eye(4))
    optimum, _ = climb(objective, Parameter(0, -1, 1), Parameter(0, 0, math.inf), Parameter(0, -math.inf, 0.3), WEIGHT)
    bounds = [(-1, 1), (0, None), (None, 0.3), (None, None)]
    assert optimum.converged
    assert optimum.theta == pytest.approx(brute_maximum(objective, np.zeros(4), bounds)[0], abs=1e-4)


def test_a_curved_ridge_is_followed_in_few_steps():
    # The first situation pins the product of the two; the second says a little about the scanned one alone.
    def log_odds(theta):
        weight, share = theta
        return np.array([weight * share, share]), np.array([[share, 0], [weight, 1]])

    objective = binary_choices(log_odds, [88_080, 51], [100_000, 100])
    optimum, calls = climb(objective, Parameter(2 / 0.9), SCANNED._replace(start=0.9))
    assert optimum.theta == pytest.approx([2 / math.log(51 / 49), math.log(51 / 49)], rel=1e-3)
    assert calls < 120


def test_a_climb_far_below_a_rival_stops_sooner():
    objective = quadratic(1, 1)  # the gain is 0.5
    assert climb(objective, WEIGHT, rival=100)[0].theta == pytest.approx([1])
    optimum, calls = climb(objective, WEIGHT, rival=1000)
    assert calls == 1
    assert optimum.next_step == pytest.approx([1])


@pytest.mark.parametrize(("gradient", "converged"), [(0.04, True), (0.05, False)])
def test_a_gain_that_never_shows_is_put_down_to_rounding_only_if_it_is_small(gradient, converged):
    optimum, _ = climb(lambda theta: Evaluation(0.0, np.array([gradient]), np.eye(1)), WEIGHT)
    assert optimum.converged is converged
    assert optimum.theta == 0 and optimum.next_step == 0


@pytest.mark.parametrize("limit", ["_MOST_STEPS", "_MOST_TRIALS"])
def test_a_climb_that_is_cut_short_has_not_converged(monkeypatch, limit):
    monkeypatch.setattr(ascent, limit, 2)
    optimum, calls = climb(logistic([[1]], [90], 100), WEIGHT)
    assert not optimum.converged
    assert calls == 3


def test_a_singular_system_is_solved_without_moving_along_its_flat_direction():
    information = np.array([[1.0, 1, 0, 5], [1, 1, 0, 5], [0, 0, 0, 0], [5, 5, 0, 99]])
    solution = solve_within(information, np.array([2.0, 2, 0, 7]), moving=np.array([True, True, True, False]))
    assert solution == pytest.approx([1, 1, 0, 0], abs=1e-3)


def test_an_information_that_rounding_made_indefinite_is_damped_until_it_is_not():
    solution = solve_within(np.array([[1, 1 + 1e-6], [1 + 1e-6, 1]]), np.array([4.0, 4.0]), moving=np.ones(2, bool))
    assert solution == pytest.approx([2, 2], rel=1e-3)


def test_a_step_that_is_too_long_is_cut_to_a_third_until_it_gains():
    tried, chosen = tried_along(quadratic(1, 1), 9.0)
    assert tried == pytest.approx([9, 3, 1])
    assert chosen == tried[-1]


def test_a_step_is_doubled_towards_a_supremum_as_far_as_the_limit_or_a_bound():
    assert tried_along(saturating, 1.0) == ([1, 2, 4, 8, 16], 16)
    assert tried_along(saturating, 1.0, Parameter(0, -1, 7))[0] == pytest.approx([1, 2, 4])


def test_a_doubling_that_loses_is_taken_back():
    def cliff(theta):
        return saturating(theta if theta[0] < 3 else -theta)

    assert tried_along(cliff, 1.0) == ([1, 2, 4], 2)


def test_a_step_through_a_bound_ends_exactly_on_it():
    for start in np.linspace(0.01, 0.99, 50):
        assert tried_along(quadratic(-5, 1), -5 - start, PROPORTION._replace(start=start)) == ([0], 0)


def test_a_loss_within_rounding_is_accepted_only_for_a_tiny_step_or_one_to_a_bound():
    def rounded(theta):
        return Evaluation(-1e-7 if theta[0] else 0.0, np.ones(1), np.eye(1))

    assert tried_along(rounded, 1e-7)[1] == 1e-7
    assert tried_along(rounded, 1.0, Parameter(0, 0, 0.5))[1] == 0.5
    assert tried_along(rounded, 1.0)[1] is None
