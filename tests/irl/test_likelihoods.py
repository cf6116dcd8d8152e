import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from forage_envs import TabularModel
from tests.oracles import central_differences, model_of, random_problem, softmax, swept


@pytest.mark.parametrize("n_terminal", [0, 1, 3])
@pytest.mark.parametrize("discounting", ["exponential", "present_biased", "hyperbolic"])
@pytest.mark.parametrize(("likelihood", "horizon"), [("causal", None), ("causal", 5), ("trajectory", 5)])
def test_derivatives_match_finite_differences(n_terminal, discounting, likelihood, horizon):
    problem = random_problem(n_terminal, n_terminal, masked=True, by_transition=True)
    data = irl.simulate(problem.model, problem.params, 40, seed=0, max_steps=4)
    data = irl.Trajectories([states[: len(states) - i % 2] for i, states in enumerate(data.states)], data.actions)
    planner = irl.Planner(likelihood=likelihood, horizon=horizon, discounting=discounting)
    bound = planner.bind(irl.Dataset([(problem.model, data)]))
    objective = bound.objective()
    theta = np.array([0.4, -0.7, 0.8, 0.6])[: len(bound.parameters)]
    found, possible = objective(theta), objective(theta).log_p > -1e9
    assert np.allclose(found.gradient, central_differences(lambda t: objective(t).value, theta), atol=1e-5)
    assert np.allclose(
        found.slopes[:, possible], central_differences(lambda t: objective(t).log_p[possible], theta), atol=1e-6
    )


@given(st.integers(0, 10**6))
def test_the_causal_likelihood_is_the_sum_of_log_policies_however_states_are_numbered(seed):
    problem = random_problem(seed)
    data = irl.simulate(problem.model, problem.params, 10, seed=seed, max_steps=6)
    policy = softmax(swept(problem, [problem.params["discount"]] * 300)[0])
    expected = pytest.approx(np.log(policy[data.state, data.action]).sum())
    assert irl.log_likelihood(problem.model, data, problem.params) == expected

    order = np.random.default_rng(seed).permutation(6)
    shuffled = TabularModel(
        problem.transitions[order][..., order],
        problem.mean_reward[order, :, None],
        ["r"],
        terminal=problem.terminal[order],
    )
    renamed = irl.Trajectories([np.argsort(order)[states] for states in data.states], data.actions)
    assert irl.log_likelihood(shuffled, renamed, {"r": 1, "discount": problem.params["discount"]}) == expected


@pytest.mark.parametrize("goal", [-1000, 1000])
@pytest.mark.parametrize("settings", [{}, {"horizon": 10_000}, {"likelihood": "trajectory"}])
def test_huge_rewards_and_long_trials_stay_finite(goal, settings):
    model = model_of("GridWorld")
    data = irl.simulate(model, {"goal": 1, "discount": 0.5}, 1, seed=0, max_steps=10_000)
    assert -np.inf < irl.log_likelihood(model, data, {"goal": goal, "discount": 0.999}, **settings) < -1000


@pytest.mark.parametrize(
    ("states", "actions", "message"),
    [
        ([[0, 1], [0, 1, 24]], [[3], [3, 3]], r"Trial 1, step 1: impossible move; state 1 .* action 3 \(east\)"),
        ([[0, 25]], [[3]], "no state 25"),
        ([[0]], [[7]], "no action 7"),
        ([[24]], [[0]], "after the trial has ended"),
        ([[0]], [[0]], "is masked"),
        ([[0, 1, 2]], [[3]], "3 states and 1 actions"),
        ([[0.5]], [[3]], "0.5 among its states"),
        ([0, 1], [3, 3], "one sequence"),
        ([], [], "no decisions"),
    ],
)
def test_bad_demonstrations(states, actions, message):
    with pytest.raises(irl.InputError, match=message):
        irl.fit(model_of("GridWorld", terminals=[(4, 4)], mask_walls=True), irl.Trajectories(states, actions))
