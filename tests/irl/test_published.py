"""The papers' objective, searches and measures, on simulated trials."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from forage_envs import TabularModel
from irl import published
from irl.published.gradients import Objective
from scripts import replicate_giwa_lee, replicate_thesis
from scripts.small_examples import THREE_PATHS, THREE_STATES
from tests.irl.test_own_models import FirstAction
from tests.oracles import covers, model_of, random_problem, softmax, swept

PENTAGON = model_of("ForagingAlone")
TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
DATA = irl.simulate(PENTAGON, TRUTH, 200, seed=0)


class Path(NamedTuple):
    steps: tuple  # its states and actions, interleaved
    chance: float  # of its outcomes, given its actions

    @property
    def moves(self):
        return list(zip(self.steps[:-1:2], self.steps[1::2], self.steps[2::2], strict=True))


def all_paths(problem, start, horizon):
    paths = [Path((start,), 1.0)]
    for _ in range(horizon):
        longer = []
        for path in paths:
            state = path.steps[-1]
            if problem.terminal[state]:
                longer.append(path)
                continue
            for action, outcome in np.argwhere(problem.transitions[state] * problem.mask[state, :, None]):
                chance = path.chance * problem.transitions[state, action, outcome]
                longer.append(Path((*path.steps, action, outcome), chance))
        paths = longer
    return paths


def paths_like(paths, states, actions):
    """Those that begin as a trial did."""
    seen = np.empty(len(states) + len(actions), int)
    seen[::2] = states
    seen[1::2] = actions
    return [path for path in paths if path.steps[: len(seen)] == tuple(seen)]


def path_weight(problem, path, step_weights):
    utility = sum(step_weights[t] * problem.reward[move] for t, move in enumerate(path.moves))
    return path.chance * np.exp(utility)


def enumerated_log_likelihood(problem, data, step_weights):
    """The trajectory likelihood, with as many steps in its horizon as there are weights."""
    total = 0
    for states, actions in zip(data.states, data.actions, strict=True):
        paths = all_paths(problem, states[0], len(step_weights))
        matching = sum(path_weight(problem, path, step_weights) for path in paths_like(paths, states, actions))
        total += np.log(matching / sum(path_weight(problem, path, step_weights) for path in paths))
    return total


def mean_utility_gradient(problem, paths, step_weights):
    model, discount = problem.model, problem.params["discount"]
    gradients = np.zeros((len(paths), 3))
    for gradient, path in zip(gradients, paths, strict=True):
        for t, move in enumerate(path.moves):
            (entry,) = model.find(*np.reshape(move, (3, 1)))
            gradient[:2] += discount**t * model.transition_features[entry]
            gradient[2] += t * discount ** (t - 1) * problem.reward[move]
    return np.average(gradients, axis=0, weights=[path_weight(problem, path, step_weights) for path in paths])


@given(st.integers(0, 10**6), st.integers(0, 2), st.booleans())
def test_the_trajectory_likelihood_equals_enumeration(seed, n_terminal, drop_final_states):
    problem = random_problem(seed, n_terminal, n_states=4, n_actions=2, masked=True, by_transition=True)
    model = problem.model
    parts = [irl.simulate(model, problem.params, 2, seed=seed, max_steps=cut) for cut in (1, 2, 3)]
    data = irl.Trajectories.join(parts)
    if drop_final_states:
        data = irl.Trajectories([states[:-1] for states in data.states], data.actions)

    step_weights = problem.params["discount"] ** np.arange(3)
    expected = enumerated_log_likelihood(problem, data, step_weights)
    expected_gradient = np.zeros(3)
    for states, actions in zip(data.states, data.actions, strict=True):
        paths = all_paths(problem, states[0], 3)
        expected_gradient += mean_utility_gradient(problem, paths_like(paths, states, actions), step_weights)
        expected_gradient -= mean_utility_gradient(problem, paths, step_weights)

    settings = {"likelihood": "trajectory", "horizon": 3}
    value, gradient = irl.differentiate(model, data, **settings)(problem.params)
    assert value == pytest.approx(expected, abs=1e-9)
    assert irl.log_likelihood(model, data, problem.params, **settings) == pytest.approx(expected, abs=1e-9)
    assert list(gradient.values()) == pytest.approx(expected_gradient, abs=1e-9)


@given(st.integers(0, 10**6), st.integers(0, 2))
def test_the_two_pass_causal_gradient_matches_finite_differences(seed, n_terminal):
    problem = random_problem(seed, n_terminal, masked=True)
    model, params = problem.model, problem.params
    data = irl.simulate(model, params, 10, seed=seed, max_steps=4)
    value, gradient = irl.differentiate(model, data, horizon=6)(params)
    assert value == pytest.approx(irl.log_likelihood(model, data, params, horizon=6))
    for name, x in params.items():
        above, below = (irl.log_likelihood(model, data, params | {name: x + h}, horizon=6) for h in (1e-6, -1e-6))
        assert gradient[name] == pytest.approx((above - below) / 2e-6, abs=1e-5)


def test_the_three_state_example_and_proposition_3_5_1():
    params = {"reward": 1, "discount": 0.1}
    paths = [irl.Trajectories([path], [path[1:]]) for path in THREE_PATHS]
    whole = np.exp(
        [irl.log_likelihood(THREE_STATES, path, params, likelihood="trajectory", horizon=2) for path in paths]
    )
    discounted = np.exp([published.discounted_log_likelihood(THREE_STATES, path, params, horizon=2) for path in paths])
    assert whole == pytest.approx([0.5636, 0.2291, 0.2073], abs=1e-4)
    assert discounted / discounted.sum() == pytest.approx(whole, abs=1e-12)


def test_each_likelihood_recovers_its_own_animal_only():
    data = irl.simulate(PENTAGON, TRUTH, 1000, seed=0, likelihood="trajectory", horizon=6)
    widest = {"food": 1.1, "distance": 0.1, "discount": 0.03}
    assert covers(irl.fit(PENTAGON, data, likelihood="trajectory"), TRUTH, widest)
    grid = model_of("GridWorld")
    data = irl.simulate(grid, {"goal": 10, "discount": 0.45}, 2000, seed=0, max_steps=15)
    assert irl.fit(grid, data, likelihood="trajectory", intervals=False).status["discount"] == "at_bound"


def test_the_visitation_gradient_vanishes_at_the_truth_and_the_summed_one_does_not():
    objective = Objective(PENTAGON, irl.simulate(PENTAGON, TRUTH, 100_000, seed=0))
    theta = np.array(list(TRUTH.values()))
    assert np.abs(objective.visitation_gradient(theta, irl.Workspace())).max() < 0.15
    assert np.abs(objective.summed_gradient(theta, irl.Workspace())).max() > 3


def test_one_runs_evaluations_leave_no_trace_in_anothers():
    objective = Objective(PENTAGON, DATA)
    theta = np.array(list(TRUTH.values()))
    before = objective.visitation_gradient(theta, irl.Workspace())
    objective.visitation_gradient(theta + 1e-7, irl.Workspace())
    assert objective.visitation_gradient(theta, irl.Workspace()).tolist() == before.tolist()


def test_the_thesis_search_stays_near_its_start_and_says_so():
    run = published.vanilla_ascent(PENTAGON, DATA, seed=0)
    assert run["food"] > 9.5 and not run.converged and "did not converge" in str(run)
    assert len(run.trace["food"]) == 61 and run.log_likelihood == run.trace["log_likelihood"].max()
    assert run.log_likelihood == pytest.approx(irl.log_likelihood(PENTAGON, DATA, run, likelihood="trajectory") / 200)


def test_exact_ascent_converges_on_the_maximum():
    best = irl.fit(PENTAGON, DATA, likelihood="trajectory", intervals=False)
    start = dict(best) | {"distance": best["distance"] + 0.002}
    run = published.vanilla_ascent(PENTAGON, DATA, gradient="exact", start=start, rates=0.01, iterations=600)
    assert run.converged and dict(run) == pytest.approx(dict(best), abs=0.02)


def test_the_other_searches_move_as_published():
    trace = published.iterative_ascent(PENTAGON, DATA, rounds=2, inner=3, rates=1e-4, seed=0).trace
    is_turn_of_weights = [True, True, True, False, False, False] * 2
    assert (np.diff(trace["food"]) != 0).tolist() == is_turn_of_weights
    assert (np.diff(trace["discount"]) == 0).tolist() == is_turn_of_weights
    drawn = published.random_search(PENTAGON, DATA, seed=0).trace
    assert 10 < drawn["food"].min() < drawn["food"].max() < 11 and 0.5 < drawn["distance"].max() < 1
    pushed = published.giwa_lee_ascent(
        PENTAGON, DATA, iterations=1, rate=1e-7, penalty=1e6, start=TRUTH | {"discount": 0.99}
    )
    assert pushed["discount"] == pytest.approx(0.89, abs=1e-3)


def test_the_protocol():
    folded = published.fold_mirror_starts(PENTAGON, DATA)
    assert irl.log_likelihood(PENTAGON, folded, TRUTH) == pytest.approx(irl.log_likelihood(PENTAGON, DATA, TRUTH))
    training, test = published.split_within_starts(folded, seed=0)
    assert np.bincount(test.starts).tolist() == np.round(0.2 * np.bincount(folded.starts)).tolist()
    runs = published.learning_schemes(PENTAGON, training, seed=0)
    steps = {name: len(run.trace["food"]) - 1 for name, run in runs.items()}
    assert steps == {"LS1": 20, "LS2-C1": 60, "LS2-C2": 60, "LS2-B5": 60}


@pytest.mark.parametrize("task", [model_of("GridWorld"), model_of("ForagingAlone", leave=True)])
def test_only_the_plain_pentagon_is_folded(task):
    with pytest.raises(irl.InputError, match="thesis's pentagon"):
        published.fold_mirror_starts(task, DATA)


def test_giwa_and_lees_measures():
    grid, truth = model_of("GridWorld", success=1), {"goal": 10, "discount": 0.5}
    assert published.value_difference(grid, truth, truth | {"goal": 11})[-1] == pytest.approx(2)
    assert published.policy_disagreement(grid, truth, truth | {"discount": 0.9}) == 0
    assert published.policy_disagreement(grid, truth, truth | {"goal": -1}) == 25


def test_only_the_footnoted_claims_fail():
    for claim, _, _, verdict in (*replicate_thesis.exact_claims(), *replicate_giwa_lee.claims()):
        assert (verdict == "yes") != claim.endswith(("(a)", "(b)")), claim


# What a fit brings with it

SMALL = random_problem(3, n_states=4, n_actions=2, masked=True, by_transition=True)
SMALL_DATA = irl.simulate(SMALL.model, SMALL.params, 8, seed=0, max_steps=3)


def held_fit(model, values, task=SMALL.model, trials=SMALL_DATA):
    """A fit of a model, with every parameter held at a known value."""
    return irl.fit(model, (task, trials), fixed=values, intervals=False)


@pytest.mark.parametrize("likelihood", ["causal", "trajectory"])
@pytest.mark.parametrize("horizon", [None, 4])
@pytest.mark.parametrize(
    ("shape", "further", "step_weight"),
    [
        ("exponential", {}, lambda discount, t: discount**t),
        ("hyperbolic", {}, lambda discount, t: 1 / (1 + (1 / discount - 1) * t)),
        ("present_biased", {"present_bias": 0.6}, lambda discount, t: np.where(t == 0, 1, 0.6 * discount**t)),
    ],
)
def test_the_discount_curve_follows_a_fits_shape_and_horizon(shape, further, step_weight, horizon, likelihood):
    fit = held_fit(irl.Planner(likelihood=likelihood, horizon=horizon, discounting=shape), SMALL.params | further)
    discounts, curve = published.discount_curve(SMALL.model, SMALL_DATA, fit, [0.3, 0.7])
    steps = np.arange(horizon or SMALL_DATA.lengths.max())
    totals = [enumerated_log_likelihood(SMALL, SMALL_DATA, step_weight(discount, steps)) for discount in discounts]
    assert curve == pytest.approx(np.divide(totals, len(SMALL_DATA)), abs=1e-9)


USES = {
    "discount_curve": lambda task, trials, params: published.discount_curve(task, trials, params)[1],
    "discounted_log_likelihood": published.discounted_log_likelihood,
    "feature_differences": published.feature_differences,
    "value_difference": lambda task, trials, params: published.value_difference(task, TRUTH, params),
    "policy_disagreement": lambda task, trials, params: published.policy_disagreement(task, TRUTH, params),
    "vanilla start": lambda task, trials, params: dict(published.vanilla_ascent(task, trials, start=params)),
    "iterative start": lambda task, trials, params: dict(published.iterative_ascent(task, trials, start=params)),
    "giwa_lee start": lambda task, trials, params: dict(
        published.giwa_lee_ascent(task, trials, iterations=5, start=params)
    ),
}
STATIONARY_USES = ["feature_differences", "vanilla start", "iterative start", "giwa_lee start"]
EXPONENTIAL_USES = ["discounted_log_likelihood", *STATIONARY_USES]


@pytest.mark.parametrize("use", USES)
def test_a_fit_of_the_papers_objective_is_read_as_its_bare_values(use):
    values = {"food": 2, "distance": 0.9, "discount": 0.95}
    fit = held_fit(irl.Planner(likelihood="trajectory"), values, PENTAGON, DATA)
    np.testing.assert_equal(USES[use](PENTAGON, DATA, fit), USES[use](PENTAGON, DATA, values))


@pytest.mark.parametrize(
    ("model", "further", "uses", "cause"),
    [
        (FirstAction(), {"bias": 1}, list(USES), "the model FirstAction"),
        (irl.Planner(discounting="hyperbolic"), {}, [*EXPONENTIAL_USES, "value_difference"], "hyperbolic"),
        (irl.Planner(discounting="elapsed"), {}, [*EXPONENTIAL_USES, "discount_curve"], "elapsed"),
        (irl.Planner(horizon=50), {}, STATIONARY_USES, "a horizon of 50"),
    ],
)
def test_a_fit_that_cannot_be_followed_is_refused(model, further, uses, cause):
    timed = model_of("ForagingAlone", speed=2, handling=1)
    fit = held_fit(model, TRUTH | further, timed, DATA)
    for use in uses:
        with pytest.raises(irl.InputError, match=cause):
            USES[use](timed, DATA, fit)


def test_a_causal_fit_brings_its_horizon():
    fit = held_fit(irl.Planner(horizon=3), SMALL.params)
    discount = SMALL.params["discount"]
    chances = softmax(swept(SMALL, [discount] * 3))[SMALL_DATA.step, SMALL_DATA.state, SMALL_DATA.action]
    expected = discount**SMALL_DATA.step @ np.log(chances)
    assert published.discounted_log_likelihood(SMALL.model, SMALL_DATA, fit) == pytest.approx(expected)

    short, endless = (swept(SMALL, [discount] * span, reduce=np.max)[0].max(axis=1) for span in (3, 400))
    expected_gap = np.where(SMALL.terminal, 0, np.abs(short - endless))
    assert published.value_difference(SMALL.model, SMALL.params, fit) == pytest.approx(expected_gap)


def now_or_later():
    """In state 0, "now" pays 1 and ends the trial. "later" takes 2 units of time, and pays 6 three moves on."""
    successors = [[4, 1], [2, 2], [3, 3], [4, 4], [4, 4]]
    pay = np.zeros((5, 2, 1))
    pay[0, 0] = 1
    pay[3] = 6
    durations = np.ones((5, 2))
    durations[0, 1] = 2
    return TabularModel(
        np.eye(5)[successors],
        pay,
        ["pay"],
        terminal=np.arange(5) == 4,
        durations=durations,
        state_labels=["choice", "a", "b", "c", "end"],
        action_labels=["now", "later"],
    )


@pytest.mark.parametrize(
    ("model", "discount", "bare_choice", "fitted_choice"),
    [
        (irl.Planner(discounting="hyperbolic"), 0.5, "now", "later"),  # 6/8 < 1 < 6/4
        (irl.Planner(discounting="elapsed"), 0.6, "later", "now"),  # 6·0.6⁴ < 1 < 6·0.6³
        (irl.Planner(horizon=3), 0.6, "later", "now"),
    ],
)
def test_routes_and_disagreements_follow_how_a_fit_plans(model, discount, bare_choice, fitted_choice):
    task = now_or_later()
    values = {"pay": 100, "discount": discount}
    fit = held_fit(model, values, task, irl.Trajectories([[0, 4]], [[0]]))
    route = partial(published.likeliest_route, task, start="choice", max_steps=1)
    assert route(values) == [bare_choice]
    assert route(fit) == [fitted_choice]
    assert published.policy_disagreement(task, values, fit) == 1


def test_values_follow_elapsed_time_and_routes_follow_a_wrapper():
    task = now_or_later()
    trials = irl.Trajectories([[0, 4]], [[0]])
    values = {"pay": 1, "discount": 0.9}
    timed = held_fit(irl.Planner(discounting="elapsed"), values, task, trials)
    assert published.value_difference(task, values, timed)[0] == pytest.approx(6 * 0.9**3 - 6 * 0.9**4)
    biased = held_fit(FirstAction(), values | {"bias": 20}, task, trials)
    assert published.likeliest_route(task, values, "choice")[0] == "later"
    assert published.likeliest_route(task, biased, "choice") == ["now"]
