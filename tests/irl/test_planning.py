from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import logsumexp

import irl
from forage_envs.transitions import from_successors
from irl.planning import linear, optimal, soft, sweeps
from irl.planning.dynamics import Dynamics
from tests.oracles import model_of, random_problem, softmax, swept

problems = st.builds(
    random_problem,
    seed=st.integers(0, 10**6),
    n_terminal=st.sampled_from([0, 1, 3]),
    n_states=st.integers(4, 12),
    masked=st.booleans(),
    by_transition=st.booleans(),
    sparsity=st.sampled_from([0.5, 0.9, 1]),
)


@given(problems)
def test_policies_match_plain_value_iteration(problem):
    model, params, live = problem.model, problem.params, ~problem.terminal
    factors = [params["discount"]] * 300
    assert np.allclose(irl.policy(model, params)[live], softmax(swept(problem, factors)[0])[live], atol=1e-9)
    assert np.allclose(irl.policy(model, params, horizon=4)[:, live], softmax(swept(problem, factors[:4]))[:, live])
    best = swept(problem, factors, np.max)
    values = irl.evaluate(model, params, irl.policy(model, params, optimal=True))
    assert np.allclose(values[live], best[0].max(axis=1)[live], atol=1e-9)
    finite = irl.policy(model, params, optimal=True, horizon=3)
    assert (finite.argmax(axis=2) == best[-3:].argmax(axis=2))[:, live].all()


@given(problems)
def test_occupancies_match_matrix_powers(problem):
    model, discount = problem.model, problem.params["discount"]
    policy = irl.policy(model, problem.params) * ~problem.terminal[:, None]
    chain = discount * np.einsum("sa,sat->st", policy, problem.transitions)
    visits = model.initial @ np.linalg.inv(np.eye(len(chain)) - chain)
    assert np.allclose(irl.occupancy(model, policy, discount=discount), visits[:, None] * policy)
    third = model.initial @ chain @ chain
    assert np.allclose(irl.occupancy(model, policy, discount=discount, horizon=3)[2], third[:, None] * policy)


def dynamics_of(world, **settings):
    model = model_of(world, **settings)
    return Dynamics(model.transitions, model.terminal)


def randomly_connected(n_states):
    """Two actions, each leading to four states anywhere."""
    successors = np.random.default_rng(0).integers(n_states, size=(n_states, 2, 4))
    return Dynamics(from_successors(successors, 0.25), np.zeros(n_states, bool))


def dense_transitions(dynamics):
    """(S, A, S)."""
    return dynamics.by_state.toarray().reshape(dynamics.n_states, dynamics.n_actions, dynamics.n_states)


def assert_matches_a_dense_solve(dynamics, n_sides=3):
    rng = np.random.default_rng(0)
    policy = rng.dirichlet(np.ones(dynamics.n_actions), dynamics.n_states).T
    right_sides = rng.normal(size=(n_sides, dynamics.n_states))
    chain = np.einsum("as,sat->st", policy, dense_transitions(dynamics))
    system = np.eye(dynamics.n_states) - 0.999 * chain
    solve = dynamics.factorise(policy, 0.999)
    assert np.allclose(solve(right_sides), np.linalg.solve(system, right_sides.T).T, atol=1e-9)
    assert np.allclose(solve(right_sides, transposed=True), np.linalg.solve(system.T, right_sides.T).T, atol=1e-9)


@pytest.mark.parametrize("superlu_above", [0, 10**9])
@pytest.mark.parametrize(
    ("world", "settings"), [("GridWorld", {"size": (3, 40)}), ("ForagingAlone", {}), ("MountainCar", {})]
)
def test_both_eliminations_match_a_dense_solve(world, settings, superlu_above, monkeypatch):
    monkeypatch.setattr(linear, "_SUPERLU_ABOVE", superlu_above)
    assert_matches_a_dense_solve(dynamics_of(world, **settings))


@pytest.mark.parametrize("n_sides", [2, linear._GMRES_MOST_SIDES + 1])
def test_a_well_connected_model_matches_a_dense_solve(n_sides):
    dynamics = randomly_connected(600)
    assert dynamics.elimination.is_iterative
    assert_matches_a_dense_solve(dynamics, n_sides)


def test_a_system_on_which_iteration_fails_is_factorised(monkeypatch):
    monkeypatch.setattr(linear, "_GMRES_RESTART", 1)
    assert_matches_a_dense_solve(randomly_connected(600))


def test_a_shuffled_corridor_is_reordered_into_a_narrow_band():
    n_states = 1000
    state_at = np.random.default_rng(0).permutation(n_states)
    neighbours = np.clip(np.arange(n_states)[:, None] + [-1, 1], 0, n_states - 1)
    successors = np.empty((n_states, 2, 1), int)
    successors[state_at, :, 0] = state_at[neighbours]
    dynamics = Dynamics(from_successors(successors), np.zeros(n_states, bool))
    assert not dynamics.elimination.is_costly
    assert_matches_a_dense_solve(dynamics)


def test_other_probabilities_leave_the_original_dynamics_alone():
    transitions = sparse.csr_array([[0.5, 0.5], [0, 1], [1, 0], [0, 1]])
    original = Dynamics(transitions, terminal=np.array([False, True]))
    values, flow = np.array([4.0, 8.0]), np.ones((2, 2))
    assert original.advance(flow).tolist() == [0.5, 1.5]

    changed = original.with_probabilities(np.array([0.25, 0.75, 1, 1, 1]))
    assert changed.expect(values).tolist() == [[7, 0], [8, 0]]
    assert changed.advance(flow).tolist() == [0.25, 1.75]
    assert original.expect(values).tolist() == [[6, 0], [8, 0]]
    assert changed.elimination is original.elimination


@pytest.mark.parametrize("superlu_above", [0, 10**9])
def test_threads_may_share_dynamics(superlu_above, monkeypatch):
    monkeypatch.setattr(linear, "_SUPERLU_ABOVE", superlu_above)
    model = model_of("GridWorld", size=12)

    def plan(dynamics, seed):
        rng = np.random.default_rng(seed)
        dynamics = dynamics.with_probabilities(model.transitions.data * rng.uniform(0.5, 1))
        reward = rng.normal(size=dynamics.shape)
        result, solve = soft.stationary(dynamics, reward, 0.9)
        return [result.value, *solve(reward), dynamics.advance(reward), optimal.stationary(dynamics, reward, 0.9)]

    shared = Dynamics(model.transitions, model.terminal)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda seed: plan(shared, seed), range(24)))
    alone = [plan(Dynamics(model.transitions, model.terminal), seed) for seed in range(24)]
    assert np.array_equal(together, alone)


@pytest.mark.parametrize("superlu_above", [0, 10**9])
@pytest.mark.parametrize(("scale", "discount"), [(1, 0.9), (1, 0.9999), (1e9, 0.999)])
def test_soft_values_solve_their_equation(scale, discount, superlu_above, monkeypatch):
    monkeypatch.setattr(linear, "_SUPERLU_ABOVE", superlu_above)
    dynamics = dynamics_of("GridWorld", size=9)
    reward = scale * np.random.default_rng(0).normal(size=dynamics.shape)
    value = soft.stationary(dynamics, reward, discount)[0].value
    q = reward + discount * (dense_transitions(dynamics) @ value).T
    assert np.abs(logsumexp(q, axis=0) - value).max() < 1e-12 * (1 + np.abs(value).max())


def test_costly_factors_are_reused_but_those_returned_are_new(monkeypatch):
    monkeypatch.setattr(linear, "_SUPERLU_ABOVE", 0)
    dynamics = dynamics_of("GridWorld", size=9)
    reward = np.random.default_rng(0).normal(size=dynamics.shape)
    nearby, nearby_solve = soft.stationary(dynamics, 1.001 * reward, 0.9)
    reuses = []

    def counting_solve(right_sides):
        reuses.append(right_sides)
        return nearby_solve(right_sides)

    result, solve = soft.stationary(dynamics, reward, 0.9, nearby.value, counting_solve)
    chain = np.einsum("as,sat->st", result.policy, dense_transitions(dynamics))
    assert reuses
    assert np.allclose(solve(reward) @ (np.eye(dynamics.n_states) - 0.9 * chain).T, reward, rtol=0, atol=1e-10)


def test_sweeps_alone_solve_a_grid_whose_actions_differ_in_length():
    dynamics = dynamics_of("GridWorld", size=9)
    rng = np.random.default_rng(0)
    reward, discount = rng.normal(size=dynamics.shape), rng.uniform(0.5, 0.95, dynamics.shape)
    value, converged = sweeps.approximate_values(dynamics, reward, discount, tolerance=1e-11)
    q = reward + discount * (dense_transitions(dynamics) @ value).T
    assert converged
    assert np.allclose(q.max(axis=0), value, rtol=0, atol=1e-9)


def test_optimal_planning_with_one_very_long_row():
    """State 0 jumps anywhere. The others stay put, and pay their own number."""
    n_states = 50
    transitions = np.eye(n_states)
    transitions[0] = 1 / n_states
    dynamics = Dynamics(sparse.csr_array(transitions), np.zeros(n_states, bool))
    reward = np.arange(n_states, dtype=float)
    expected = np.linalg.solve(np.eye(n_states) - 0.9 * transitions, reward)
    assert np.allclose(optimal.stationary(dynamics, reward[None], 0.9), expected)


def test_optimal_planning_near_a_discount_of_one_and_its_ties():
    model, params = model_of("GridWorld", success=1), {"goal": 1, "discount": 0.9999}
    policy = irl.policy(model, params, optimal=True)
    assert policy[0].tolist() == [0, 0, 0.5, 0.5, 0]
    assert irl.evaluate(model, params, policy)[0] == pytest.approx(0.9999**8 / 1e-4)


def test_simulation_is_seeded_and_must_end():
    model, params = model_of("GridWorld"), {"goal": 1, "discount": 0.9}
    first, again, other = (irl.simulate(model, params, 20, seed=seed, max_steps=7).action for seed in (0, 0, 1))
    assert len(first) == 140 and (first == again).all() and (first != other).any()
    assert (irl.simulate(model, params, 5, horizon=3).lengths == 3).all()
    with pytest.raises(irl.InputError, match="max_steps"):
        irl.simulate(model, params, 1)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"goal": 1}, "No value was given for discount"),
        ({"goal": 1, "discount": 1}, "or 1 with a horizon"),
        ({"goal": np.nan, "discount": 0.5}, "finite"),
        ({"goal": 1, "discount": 0.5, "present_bias": 0.5}, "present_biased"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(irl.InputError, match=message):
        irl.policy(model_of("GridWorld"), params)


@pytest.mark.parametrize("size", [5, 30])
@pytest.mark.parametrize("discount", [0.1, 0.45, 0.9, 0.99])
def test_a_mirrored_grid_has_a_mirrored_optimal_policy(size, discount):
    policy = irl.policy(model_of("GridWorld", size=size), {"goal": 10, "discount": discount}, optimal=True).reshape(
        size, size, 5
    )
    assert np.array_equal(policy, policy.swapaxes(0, 1)[..., [1, 0, 3, 2, 4]]) and policy[0, 0, 2] == 0.5
