import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from forage_envs.transitions import from_successors
from irl.planning import linear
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


@pytest.mark.parametrize("widest", [0, 10**9])
@pytest.mark.parametrize(
    ("world", "settings"), [("GridWorld", {"size": (3, 40)}), ("ForagingAlone", {}), ("MountainCar", {})]
)
def test_both_eliminations_match_a_dense_solve(world, settings, widest, monkeypatch):
    monkeypatch.setattr(linear, "_SUPERLU_ABOVE", widest)
    model, rng = model_of(world, **settings), np.random.default_rng(0)
    dynamics = Dynamics(model.transitions, model.terminal)
    weights, sides = (
        0.999 * rng.dirichlet(np.ones(model.n_actions), model.n_states).T,
        rng.normal(size=(3, model.n_states)),
    )
    expected = np.linalg.solve(np.eye(model.n_states) - dynamics.chain(weights).toarray(), sides.T).T
    assert np.allclose(dynamics.factorise(weights, 1.0)(sides), expected)


def test_a_tangled_model_is_solved_by_iteration():
    rng, size = np.random.default_rng(0), 600
    dynamics = Dynamics(from_successors(rng.integers(size, size=(size, 2, 4)), 0.25), np.zeros(size, bool))
    policy, sides = rng.dirichlet([1, 1], size).T, rng.normal(size=(2, size))
    expected = np.linalg.solve(np.eye(size) - 0.999 * dynamics.chain(policy).toarray(), sides.T).T
    assert dynamics.elimination.tangled and np.allclose(dynamics.factorise(policy, 0.999)(sides), expected, atol=1e-9)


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
