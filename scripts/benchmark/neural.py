"""One step of training a reward network, beside imitation and beside autograd through value iteration."""

import math
import time
from functools import partial

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import irl
from scripts.benchmark.gradients import imitation_step_time
from scripts.benchmark.measure import Row, require_same, seconds
from scripts.benchmark.problems import bumpy_grid

HORIZON = 50
DISCOUNT = 0.9
BUDGET = 5  # seconds for each median, since a shared machine can run slow for a second at a time
SWEEPS = math.ceil(math.log(1e-6, DISCOUNT))


def rows():
    model, data, _ = bumpy_grid(32)
    ours = partial(irl.neural.log_policy, model)

    step = TrainingStep(model, data, partial(ours, discount=1.0, horizon=HORIZON))
    layers = [weight.detach().numpy() for weight in step.network.parameters()]
    theirs = imitation_step_time(model, data, layers, step.log_policy().detach().double().softmax(dim=-1).numpy())
    yield Row("A training step, horizon 50, 1,024 states", seconds(step, BUDGET), "imitation", theirs, faster=50)

    yield _beside_unrolled("A training step, no horizon, 1,024 states", model, data, horizon=None, faster=5)
    yield _beside_unrolled("The same, horizon 50", model, data, horizon=HORIZON)
    yield _beside_unrolled("The same, no horizon, 10,000 states", *bumpy_grid(100)[:2], horizon=None)

    for size in (32, 64):
        env = gym.make("forage/BinaryWorld-v0", size=size).unwrapped
        data = irl.simulate(env.model, {**env.weights, "discount": DISCOUNT}, 128, seed=0, max_steps=8, optimal=True)
        model = gym.make("forage/BinaryWorld-v0", size=size, features="discrete").unwrapped.model
        began = time.perf_counter()
        irl.neural.fit(model, data, fixed={"discount": DISCOUNT})
        taken = time.perf_counter() - began
        yield Row(f"`irl.neural.fit`, 128 demonstrations, BinaryWorld of {model.n_states:,} states", taken)


def _beside_unrolled(work, model, data, horizon, faster=None):
    ours = TrainingStep(model, data, partial(irl.neural.log_policy, model, discount=DISCOUNT, horizon=horizon))
    theirs = TrainingStep(model, data, Unrolled(model, horizon))
    require_same("The gradient", ours(), theirs(), 1e-5)
    return Row(work, seconds(ours, BUDGET), "unrolled value iteration", seconds(theirs, BUDGET), faster=faster)


class TrainingStep:
    """Adam's rate is 0, so that every step is the same one. Calling it gives the first layer's gradient."""

    def __init__(self, model, data, planner):
        torch.manual_seed(0)
        self.network = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))
        self._optimiser = torch.optim.Adam(self.network.parameters(), lr=0)
        self._features = torch.tensor(model.features[:: model.n_actions], dtype=torch.float32)
        self._choices = tuple(torch.tensor(column, dtype=torch.long) for column in (data.step, data.state, data.action))
        self._planner = planner

    def log_policy(self):
        return self._planner(self.network(self._features))

    def __call__(self):
        self._optimiser.zero_grad()
        log_policy = self.log_policy()
        loss = -log_policy[self._choices[-log_policy.ndim :]].mean()
        loss.backward()
        self._optimiser.step()
        return self.network[0].weight.grad.numpy()


class Unrolled:
    """Soft value iteration in torch, for autograd to go back through. Torch's sparse product is slower."""

    def __init__(self, model, horizon):
        table = model.transitions
        widths = np.diff(table.indptr)
        place = np.arange(widths.max())[:, None]
        entries = table.indptr[:-1] + np.minimum(place, widths - 1)
        shape = len(place), model.n_states, model.n_actions

        def outcome_major(values):
            return torch.tensor(values.reshape(shape).swapaxes(1, 2).copy())

        self._successors = outcome_major(table.indices[entries]).long().flatten()
        self._weights = outcome_major(DISCOUNT * table.data[entries] * (place < widths)).float()
        self._horizon = horizon

    def __call__(self, reward):
        value = torch.zeros(len(reward))
        last_to_first = []
        for _ in range(self._horizon or SWEEPS):
            later = value.index_select(0, self._successors).view_as(self._weights)
            q = reward.T + (self._weights * later).sum(dim=0)
            value = q.logsumexp(dim=0)
            if self._horizon:
                last_to_first.append(q - value)
        return torch.stack(last_to_first[::-1]).transpose(1, 2) if self._horizon else (q - value).T
