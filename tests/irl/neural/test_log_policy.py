import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

import irl
from irl.neural import log_policy
from irl.planning import linear
from tests.oracles import model_of, random_problem, swept

HORIZONS = [None, 4]


def variable(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def random_reward(model, *batch):
    return variable(np.random.default_rng(0).normal(size=(*batch, model.n_states, model.n_actions)))


def unrolled(problem, reward, discount, n_sweeps):
    """The first decision's log-policy, by plain value iteration that autograd follows."""
    transitions, value = torch.tensor(problem.transitions), torch.zeros(len(reward), dtype=torch.float64)
    for _ in range(n_sweeps):
        q = (reward + discount * transitions @ value).masked_fill(torch.tensor(~problem.mask), -torch.inf)
        value = q.logsumexp(dim=1) * torch.tensor(~problem.terminal)
    return q.log_softmax(dim=1)


@given(
    seed=st.integers(0, 10**6), n_terminal=st.integers(0, 2), masked=st.booleans(), horizon=st.sampled_from(HORIZONS)
)
def test_it_matches_plain_value_iteration(seed, n_terminal, masked, horizon):
    problem = random_problem(seed, n_terminal, masked=masked)
    discount = problem.params["discount"]
    ours = log_policy(problem.model, torch.tensor(problem.mean_reward), discount, horizon=horizon).numpy()
    expected = log_softmax(swept(problem, [discount] * (horizon or 300)), axis=-1)[: horizon or 1].reshape(ours.shape)
    is_choice = problem.mask & ~problem.terminal[:, None]
    assert np.allclose(ours[..., is_choice], expected[..., is_choice], atol=1e-9)
    assert np.allclose(np.exp(ours), irl.policy(problem.model, problem.params, horizon=horizon))


@given(seed=st.integers(0, 10**6), masked=st.booleans(), horizon=st.sampled_from(HORIZONS))
def test_its_gradient_is_that_of_unrolled_value_iteration(seed, masked, horizon):
    problem = random_problem(seed, masked=masked)
    inputs = variable(problem.mean_reward), variable(0.6)
    is_choice = torch.tensor(problem.mask & ~problem.terminal[:, None])
    counts = torch.tensor(np.random.default_rng(seed).poisson(3.0, int(is_choice.sum()))).double()
    ours = log_policy(problem.model, *inputs, horizon=horizon).reshape(-1, *is_choice.shape)[0]
    theirs = unrolled(problem, *inputs, horizon or 50)
    gradients = [torch.autograd.grad(counts @ table[is_choice], inputs) for table in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("horizon", HORIZONS)
@pytest.mark.parametrize("discount", [0.05, 0.9, 0.99])
@pytest.mark.parametrize(
    ("world", "settings"),
    [("GridWorld", {"size": 3, "mask_walls": True, "terminals": [(0, 0)]}), ("ForagingAlone", {"array": 3})],
)
def test_gradcheck_passes_in_the_reward_and_the_discount(world, settings, discount, horizon):
    model = model_of(world, **settings)
    inputs = random_reward(model), variable(discount)
    assert torch.autograd.gradcheck(lambda *both: log_policy(model, *both, horizon=horizon), inputs)


def test_gradcheck_passes_where_the_band_is_too_wide_to_eliminate(monkeypatch):
    monkeypatch.setattr(linear, "_SUPERLU_ABOVE", 0)
    model = model_of("GridWorld", size=3)
    assert torch.autograd.gradcheck(lambda *both: log_policy(model, *both), (random_reward(model), variable(0.9)))


@pytest.mark.parametrize("horizon", HORIZONS)
@pytest.mark.parametrize(("rewards", "discounts"), [((2,), 0.7), ((), [0.3, 0.8]), ((2, 1), [0.3, 0.8, 0.9])])
def test_a_batch_is_its_members_one_by_one(rewards, discounts, horizon):
    model = random_problem(0, masked=True).model
    reward, discount = random_reward(model, *rewards), variable(discounts)
    together = log_policy(model, reward, discount, horizon=horizon)
    batch = np.broadcast_shapes(rewards, discount.shape)
    for member in np.ndindex(batch):
        alone = log_policy(
            model, reward.expand(*batch, -1, -1)[member], discount.expand(batch)[member], horizon=horizon
        )
        assert torch.equal(together[member], alone)
    function = lambda *both: log_policy(model, *both, horizon=horizon).exp()  # noqa: E731
    assert torch.autograd.gradcheck(function, (reward, discount), fast_mode=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_the_result_and_the_gradient_have_the_type_of_the_reward(dtype):
    model = model_of("GridWorld", mask_walls=True)
    reward = torch.rand(25, 1, generator=torch.Generator().manual_seed(0)).to(dtype).requires_grad_()
    result = log_policy(model, reward, 0.9)
    total = (torch.tensor(model.action_mask) * result).sum()
    total.backward()
    assert result.dtype == reward.grad.dtype == dtype
    assert total.isfinite() and reward.grad.isfinite().all()
    expected = log_policy(model, reward.double().expand(25, 5), 0.9).exp()
    assert torch.allclose(result.exp().double(), expected, atol=0.01)


@pytest.mark.parametrize(
    ("world", "settings"),
    [("GridWorld", {"size": 8, "mask_walls": True, "terminals": [(0, 0)]}), ("ForagingAlone", {})],
    ids=["on a few diagonals", "scattered"],
)
def test_single_precision_over_a_long_horizon_agrees_with_double(world, settings):
    model = model_of(world, **settings)
    counts = torch.tensor(np.random.default_rng(0).poisson(1.0, (100, *model.action_mask.shape)) * model.action_mask)
    results = []
    for dtype in (torch.float32, torch.float64):
        inputs = random_reward(model).to(dtype), variable(0.99)
        table = log_policy(model, *inputs, horizon=100)
        results.append([table.exp(), *torch.autograd.grad((counts * table).sum() / counts.sum(), inputs)])
    torch.testing.assert_close(*results, check_dtype=False, atol=1e-4, rtol=1e-3)


def test_a_hopeless_action_keeps_its_log_probability_and_its_gradient():
    model = model_of("GridWorld", size=1)
    reward = variable([[0, -5000, 0, 0, 0]])
    hopeless = log_policy(model, reward, 0.5)[0, 1]
    hopeless.backward()
    assert hopeless.item() == pytest.approx(-5000 - np.log(4))
    assert reward.grad[0].tolist() == pytest.approx([-0.25, 1, -0.25, -0.25, -0.25])


def test_a_workspace_changes_nothing_and_an_earlier_result_keeps_its_gradient():
    model, workspace = model_of("GridWorld"), irl.Workspace()
    reward = random_reward(model)
    first = log_policy(model, reward, 0.9, workspace=workspace)
    second = log_policy(model, -3 * reward, 0.5, workspace=workspace)
    torch.testing.assert_close(second, log_policy(model, -3 * reward, 0.5))
    expected = torch.autograd.grad(log_policy(model, reward, 0.9)[0, 0], reward)
    for _ in range(2):
        torch.testing.assert_close(torch.autograd.grad(first[0, 0], reward, retain_graph=True), expected)


@pytest.mark.parametrize("horizon", HORIZONS)
def test_the_result_may_be_edited_in_place(horizon):
    model = model_of("GridWorld", size=2)
    reward = random_reward(model)
    [once] = torch.autograd.grad(log_policy(model, reward, 0.9, horizon=horizon).sum(), reward)
    [twice] = torch.autograd.grad(log_policy(model, reward, 0.9, horizon=horizon).mul_(2).sum(), reward)
    torch.testing.assert_close(twice, 2 * once)


def test_second_derivatives_are_refused():
    model = model_of("GridWorld", size=2)
    reward = random_reward(model)
    with pytest.raises(RuntimeError, match="second derivatives"):
        torch.autograd.functional.hessian(lambda table: log_policy(model, table, 0.9)[0, 0], reward)


@pytest.mark.parametrize(
    ("reward", "discount", "settings", "message"),
    [
        (np.zeros((25, 5)), 0.9, {}, "torch tensor of floats"),
        (torch.zeros(25, 5, dtype=torch.long), 0.9, {}, "torch tensor of floats"),
        (torch.zeros(25), 0.9, {}, r"reward\[..., None\]"),
        (torch.zeros(5, 25), 0.9, {}, r"which is \(25, 5\)"),
        (torch.zeros(2, 25, 5), torch.zeros(3), {}, "does not match the batch"),
        (torch.zeros(25, 5), 1.0, {}, "or 1 with a horizon"),
        (torch.zeros(25, 5), torch.tensor(torch.nan), {}, "finite"),
        (torch.zeros(25, 5), "high", {}, "discount must be"),
        (torch.zeros(25, 5).index_fill(0, torch.tensor([7]), torch.nan), 0.9, {}, r"state 7 \(\(1, 2\)\), action 0"),
        (torch.zeros(25, 5), 0.9, {"horizon": 0}, "horizon must be"),
        (torch.zeros(25, 5), 0.9, {"horizon": 10**7}, "too large"),
    ],
)
def test_bad_input_is_named(reward, discount, settings, message):
    with pytest.raises(irl.InputError, match=message):
        log_policy(model_of("GridWorld"), reward, discount, **settings)
