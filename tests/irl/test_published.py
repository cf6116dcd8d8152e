import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from irl import published
from irl.published.gradients import Demonstrated
from scripts import replicate_giwa_lee, replicate_thesis
from scripts.small_examples import THREE_PATHS, THREE_STATES
from tests.oracles import covers, model_of, random_problem

PENTAGON, TRUTH = model_of("ForagingAlone"), {"food": 4, "distance": 0.65, "discount": 0.8}
DATA = irl.simulate(PENTAGON, TRUTH, 200, seed=0)


def enumerated(problem, features, start, horizon):
    """Every path as (its states and actions interleaved, its weight q·exp(U), and ∂U)."""
    discount = problem.params["discount"]
    paths = [((start,), 1.0, np.zeros(3))]
    for t in range(horizon):
        grown = [path for path in paths if problem.terminal[path[0][-1]]]
        for steps, weight, slope in paths:
            s = steps[-1]
            for a, n in np.argwhere(problem.transitions[s] * problem.mask[s, :, None] * ~problem.terminal[s]):
                paid = problem.reward[s, a, n]
                gain = np.append(discount**t * features(s, a, n), t * discount ** (t - 1) * paid)
                grown.append(
                    ((*steps, a, n), weight * problem.transitions[s, a, n] * np.exp(discount**t * paid), slope + gain)
                )
        paths = grown
    return paths


@given(st.integers(0, 10**6), st.integers(0, 2), st.booleans())
def test_the_trajectory_likelihood_equals_enumeration(seed, n_terminal, drop_final_states):
    problem = random_problem(seed, n_terminal, n_states=4, n_actions=2, masked=True, by_transition=True)
    model = problem.model
    data = irl.Trajectories.join(
        [irl.simulate(model, problem.params, 2, seed=seed, max_steps=cut) for cut in (1, 2, 3)]
    )
    data = irl.Trajectories([states[: len(states) - drop_final_states] for states in data.states], data.actions)
    value, gradient = 0, 0
    for states, actions in zip(data.states, data.actions, strict=True):
        paths = enumerated(
            problem, lambda *move: model.transition_features[model.find(*np.c_[list(move)])[0]], states[0], 3
        )
        seen = [x for pair in zip(states, [*actions, None], strict=False) for x in pair if x is not None]
        for sign, chosen in ((1, [p for p in paths if list(p[0][: len(seen)]) == seen]), (-1, paths)):
            total = sum(weight for _, weight, _ in chosen)
            value += sign * np.log(total)
            gradient += sign * sum(weight * slope for _, weight, slope in chosen) / total
    settings = {"likelihood": "trajectory", "horizon": 3}
    ours, slopes = irl.differentiate(model, data, **settings)(problem.params)
    assert (ours, irl.log_likelihood(model, data, problem.params, **settings)) == pytest.approx(
        (value, value), abs=1e-9
    )
    assert list(slopes.values()) == pytest.approx(gradient, abs=1e-9)


@given(st.integers(0, 10**6), st.integers(0, 2))
def test_the_two_pass_causal_gradient_matches_finite_differences(seed, n_terminal):
    model, params, *_ = random_problem(seed, n_terminal, masked=True)
    data = irl.simulate(model, params, 10, seed=seed, max_steps=4)
    value, gradient = irl.differentiate(model, data, horizon=6)(params)
    assert value == pytest.approx(irl.log_likelihood(model, data, params, horizon=6))
    for name, x in params.items():
        above, below = (irl.log_likelihood(model, data, params | {name: x + h}, horizon=6) for h in (1e-6, -1e-6))
        assert gradient[name] == pytest.approx((above - below) / 2e-6, abs=1e-5)


def test_the_three_state_example_and_proposition_3_5_1():
    params, paths = {"reward": 1, "discount": 0.1}, [irl.Trajectories([path], [path[1:]]) for path in THREE_PATHS]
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
    shown = Demonstrated(PENTAGON, irl.simulate(PENTAGON, TRUTH, 100_000, seed=0))
    theta = np.array(list(TRUTH.values()))
    assert np.abs(shown.time_indexed(theta)).max() < 0.15 and np.abs(shown.summed(theta)).max() > 3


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
    assert (
        (np.diff(trace["food"]) != 0).tolist()
        == (np.diff(trace["discount"]) == 0).tolist()
        == ([True] * 3 + [False] * 3) * 2
    )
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
    steps = {
        name: len(run.trace["food"]) - 1 for name, run in published.learning_schemes(PENTAGON, training, seed=0).items()
    }
    assert steps == {"LS1": 20, "LS2-C1": 60, "LS2-C2": 60, "LS2-B5": 60}


def test_giwa_and_lees_measures():
    grid, truth = model_of("GridWorld", success=1), {"goal": 10, "discount": 0.5}
    assert published.value_difference(grid, truth, truth | {"goal": 11})[-1] == pytest.approx(2)
    assert published.policy_disagreement(grid, truth, truth | {"discount": 0.9}) == 0
    assert published.policy_disagreement(grid, truth, truth | {"goal": -1}) == 25


def test_only_the_footnoted_claims_fail():
    for claim, _, _, verdict in (*replicate_thesis.exact_claims(), *replicate_giwa_lee.claims()):
        assert (verdict == "yes") != claim.endswith(("(a)", "(b)")), claim
