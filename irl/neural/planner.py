"""The soft planner as a torch function."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from forage_envs.errors import InputError, as_numbers, require_count, require_size
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.models.tables import action_tables
from irl.parameters.parameter import Discount
from irl.planning.backwards import FinitePlan, Plan, StationaryPlan
from irl.planning.workspace import Workspace

type _Context = Any  # torch's store between the two passes, which takes any attribute

_MOST_ENTRIES = 200_000_000  # in the result; docs/limits.md states it
_BYTES_AN_ENTRY = 24  # the result, the policies that are kept, and the slopes that come back


def log_policy(
    model: TabularModel,
    reward: Tensor,
    discount: Tensor | float,
    *,
    horizon: int | None = None,
    workspace: Workspace | None = None,
) -> Tensor:
    """Plan on any reward, differentiably in the reward and the discount.

    The policy is that of `irl.policy`: Q = R + γ·P·V, V = logsumexp Q and log π = Q − V. Its gradient is exact, and
    takes one solve with the factors that planning made, or one pass over the horizon. It has no second derivatives.
    The result has the type and the device of `reward`. The work is done on the CPU, and in double precision unless
    there is a horizon and the reward is not double.

    Args:
        model: The task. Only its transitions, terminal states and masks are used.
        reward: (S, A), or (S, 1) for a reward by state, after any batch dimensions. It is the whole reward, so add
            `torch.tensor(model.base_reward)` if you want that. Those of terminal states and masked actions are ignored.
        discount: A number or a scalar tensor in [0, 1), or up to 1 with a horizon. For a batch, it may be one each.
        horizon: The number of decisions to plan for. By default there is no last one.
        workspace: An `irl.Workspace`, to start from the last call's values. That saves a few steps of planning.

    Returns:
        (S, A) log-probabilities, or (T, S, A) with a horizon, after the batch dimensions. A masked action has the
        lowest finite number in place of −∞, so that multiplying it by 0 gives 0.

    Example:
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> reward = torch.tensor([[0.0, 1.0]], requires_grad=True)
        >>> log_policy(task, reward, 0.5)[0, 1].backward()
        >>> reward.grad
        tensor([[-0.2689,  0.2689]])
    """
    task = require_model(model)
    if horizon is not None:
        require_count("horizon", horizon)
    if not isinstance(workspace, Workspace | None):
        raise InputError(f"workspace must be an irl.Workspace(), not {workspace!r}.")
    rewards, discounts = _broadcast(task, reward, discount)
    n_entries = rewards.numel() * (horizon or 1)
    require_size("This policy", n_entries, _MOST_ENTRIES, _BYTES_AN_ENTRY, "Use a smaller batch or a shorter horizon.")
    planner = _BatchPlanner(task, horizon, workspace or Workspace())
    result: Tensor = _SoftPlanning.apply(rewards, discounts, planner)
    return result


def _broadcast(task: TabularModel, reward: Tensor, discount: Tensor | float) -> tuple[Tensor, Tensor]:
    """Give the reward as (…, S, A) and the discount as (…), with the same batch dimensions."""
    if not isinstance(reward, Tensor):
        raise InputError(f"reward must be a torch tensor of floats, not a {type(reward).__name__}. Use torch.tensor.")
    if not reward.is_floating_point():
        raise InputError(f"reward must be a torch tensor of floats, not of {reward.dtype}.")
    table = task.n_states, task.n_actions
    if reward.shape[-2:] not in (table, (task.n_states, 1)):
        raise InputError(
            f"reward has shape {tuple(reward.shape)}, but must end in (states, actions), which is {table}. "
            "For a reward by state, give reward[..., None]."
        )
    discounts = discount if isinstance(discount, Tensor) else torch.from_numpy(as_numbers("discount", discount))
    try:
        batch = np.broadcast_shapes(reward.shape[:-2], discounts.shape)
    except ValueError:
        shapes = f"{tuple(discounts.shape)} does not match the batch of rewards, {tuple(reward.shape[:-2])}"
        raise InputError(f"The discount's shape {shapes}.") from None
    return reward.expand(*batch, *table), discounts.expand(batch)


class _BatchPlanner:
    """One call's problems, as NumPy arrays in the user's layout. The solvers take them action-major."""

    def __init__(self, task: TabularModel, horizon: int | None, workspace: Workspace) -> None:
        table = task.n_states, task.n_actions
        self.shape = table if horizon is None else (horizon, *table)  # of one member's result
        self._task = task
        self._tables = action_tables(task)
        self._horizon = horizon
        self._discount = Discount(may_be_one=horizon is not None)
        self._last_values: dict[int, Array] = workspace.slot((log_policy, task), dict)
        self._is_choice = (task.action_mask & ~task.terminal[:, None]).T
        self._are_all_choices = bool(self._is_choice.all())
        self._plans: list[Plan] = []

    def forward(self, rewards: Array, discounts: Array, lowest: float) -> Array:
        """Give (B, T, S, A) log-probabilities from (B, S, A) rewards and (B,) discounts, with `lowest` for −∞."""
        result = np.empty((len(rewards), self._horizon or 1, *self._is_choice.shape), rewards.dtype)
        for member, (reward, discount) in enumerate(zip(rewards, discounts.tolist(), strict=True)):
            self._plans.append(
                self._plan(member, self._checked(reward), self._discount.check(discount), result[member])
            )
        if not self._are_all_choices:
            np.copyto(result, self._without_choice(lowest), where=~self._is_choice)
        return result.swapaxes(-1, -2)

    def backward(self, slopes: Array) -> tuple[Array, Array]:
        """Give the (B, S, A) and (B,) gradients, from those of a loss in the log-probabilities."""
        slopes = slopes.swapaxes(-1, -2)
        if self._horizon is None:
            slopes = slopes[:, None]
        if not self._are_all_choices:
            slopes = np.where(self._is_choice, slopes, 0)
        by_reward = np.empty((len(slopes), *self._is_choice.shape))
        by_discount = np.empty(len(slopes))
        for member, plan in enumerate(self._plans):
            by_reward[member], by_discount[member] = plan.gradient(slopes[member])
        by_reward *= self._is_choice
        return by_reward.swapaxes(-1, -2), by_discount

    def _plan(self, member: int, reward: Array, discount: float, out: Array) -> Plan:
        if self._horizon is not None:
            return FinitePlan(self._tables.dynamics, reward, discount, out)
        plan = StationaryPlan(self._tables.dynamics, reward, discount, self._last_values.get(member), out)
        self._last_values[member] = plan.value
        return plan

    def _checked(self, reward: Array) -> Array:
        """Give an (S, A) reward as the solvers take it."""
        table = np.array(np.where(self._is_choice, reward.T, 0), dtype=float, order="C")
        if not math.isfinite(table.sum()):
            row = int(np.argmin(np.isfinite(table.T)))
            raise InputError(f"The reward of {self._task.describe(row)} is {reward.flat[row]}. It must be finite.")
        table += self._tables.prior
        return table

    def _without_choice(self, lowest: float) -> Array:
        """Give the (A, S) log-probabilities that no reward moves: a terminal state's are even, as in `irl.policy`."""
        allowed = self._task.action_mask.T
        return np.where(allowed, -np.log(allowed.sum(axis=0)), lowest)


class _SoftPlanning(torch.autograd.Function):
    """Hands both of autograd's passes to a `_BatchPlanner`."""

    @staticmethod
    def forward(context: _Context, rewards: Tensor, discounts: Tensor, planner: _BatchPlanner) -> Tensor:
        context.planner = planner
        context.save_for_backward(rewards, discounts)
        result = planner.forward(
            _as_batch(rewards, n_own=2), _as_batch(discounts, n_own=0), lowest=torch.finfo(rewards.dtype).min
        )
        # Reshaped by NumPy, since torch would forbid editing a view of its own in place.
        return torch.from_numpy(result.reshape(*discounts.shape, *planner.shape)).to(rewards)

    @staticmethod
    def backward(context: _Context, slopes: Tensor) -> tuple[Tensor, Tensor, None]:
        if torch.is_grad_enabled():  # as with create_graph. Torch would take the missing terms for 0
            raise RuntimeError("log_policy has no second derivatives, so it cannot be used with create_graph=True.")
        rewards, discounts = context.saved_tensors
        by_reward, by_discount = context.planner.backward(_as_batch(slopes, n_own=len(context.planner.shape)))
        return _shaped_like(rewards, by_reward), _shaped_like(discounts, by_discount), None


def _as_batch(tensor: Tensor, n_own: int) -> Array:
    """Merge all but the last `n_own` dimensions into one. Half precision is widened, as NumPy lacks one kind of it."""
    array = tensor.to(torch.promote_types(tensor.dtype, torch.float32)).numpy(force=True)
    n_batch = array.ndim - n_own
    return array.reshape(math.prod(array.shape[:n_batch]), *array.shape[n_batch:])


def _shaped_like(tensor: Tensor, array: Array) -> Tensor:
    return torch.from_numpy(array).reshape(tensor.shape).to(tensor)
