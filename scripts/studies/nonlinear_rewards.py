"""The value that a linear reward and a network lose on ObjectWorld and BinaryWorld. All data are simulated."""

from itertools import product
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import irl
from forage_envs.envs.drawing import BLUE, ORANGE
from irl.studies.parallel import run_all
from scripts.figures import PICTURES, holds, markdown, publish

SEEDS = range(10, 15)  # the default network was chosen on layouts 0 to 4
NEW_LAYOUT = 100  # added to a seed
SIZES = (8, 16, 32, 64, 128)  # demonstrations
STEPS = 8  # in each, as in Levine's
DISCOUNT = 0.9
RANDOM_SHARE = 0.3


class Case(NamedTuple):
    world: str
    features: str
    target: float  # the most that the network may lose, as a share of the linear loss

    @property
    def name(self):
        return f"{self.world}, {self.features}"


CASES = (
    Case("ObjectWorld", "continuous", 0.2),
    Case("ObjectWorld", "discrete", 0.2),
    Case("BinaryWorld", "discrete", 0.1),
)
NOISY, NOISE_FREE, NOT_GIVEN, SOFT = KINDS = ("30% random", "Noise-free", "30% random, discount not given", "Soft")


class Run(NamedTuple):
    case: Case
    kind: str
    size: int
    seed: int


class Layout:
    """One layout: its true task, the same task as a learner sees it, and the best policy."""

    def __init__(self, case, seed):
        settings = {"size": 32, "layout_seed": seed} | ({"n_objects": 50} if case.world == "ObjectWorld" else {})
        env = gym.make(f"forage_envs:forage/{case.world}-v0", **settings).unwrapped
        self.true_task = env.model
        self.truth = {**env.weights, "discount": DISCOUNT}
        self.task = gym.make(env.spec.id, features=case.features, **settings).unwrapped.model
        self.best = irl.policy(self.true_task, self.truth, optimal=True)

    def demonstrations(self, kind, size, seed):
        if kind == SOFT:
            policy = irl.policy(self.true_task, self.truth)
        elif kind == NOISE_FREE:
            policy = self.best
        else:
            policy = (1 - RANDOM_SHARE) * self.best + RANDOM_SHARE / self.task.n_actions
        return irl.rollout(self.task, policy, size, seed=seed, max_steps=STEPS)

    def value_lost(self, fit):
        """The true value that the fit's optimal policy gives up, as a mean over the cells."""
        learnt = irl.policy(self.task, fit, optimal=True)
        best, earned = (irl.evaluate(self.true_task, self.truth, policy).mean() for policy in (self.best, learnt))
        return best - earned


def losses(run):
    """What the linear fit, the linear fit with a ridge and the network lose, each on its own layout and a new one."""
    own, new = Layout(run.case, run.seed), Layout(run.case, run.seed + NEW_LAYOUT)
    data = own.demonstrations(run.kind, run.size, run.seed)
    known = {"discount": DISCOUNT}
    fits = (
        irl.fit(own.task, data, fixed=known, intervals=False),
        irl.fit(own.task, data, fixed=known, intervals=False, plain=True, ridge="auto"),
        irl.neural.fit(own.task, data, fixed=None if run.kind == NOT_GIVEN else known, seed=run.seed),
    )
    return [[own.value_lost(fit), new.value_lost(fit)] for fit in fits]


def medians(results, case, kind, size):
    """The better linear fit's median losses, and the network's."""
    plain, penalised, network = np.median([results[Run(case, kind, size, seed)] for seed in SEEDS], axis=0)
    return np.minimum(plain, penalised), network


def table(results):
    rows = []
    for case, kind in product(CASES, KINDS):
        linear, network = medians(results, case, kind, SIZES[-1])
        shares = network / linear
        cells = [", ".join(f"{value:.2f}" for value in pair) for pair in (linear, network, shares)]
        rows.append([case.name, kind, *cells, f"≤ {case.target}: {holds((shares <= case.target).all())}"])
    return markdown(("World and features", "Demonstrations", "Linear", "Network", "Ratio", "Target"), rows)


def draw(results):
    figure = Figure(figsize=(10, 3.3), layout="constrained")
    for axes, case in zip(figure.subplots(1, len(CASES)), CASES, strict=True):
        by_size = np.array([medians(results, case, NOISY, size) for size in SIZES])
        for method, (name, colour, marker) in enumerate([("linear", ORANGE, "s"), ("network", BLUE, "o")]):
            axes.plot(SIZES, by_size[:, method, 0], color=colour, marker=marker, label=f"{name}, own layout")
            axes.plot(
                SIZES, by_size[:, method, 1], "--", color=colour, marker=marker, mfc="white", label=f"{name}, new"
            )
        axes.set_xscale("log", base=2)
        axes.set(title=case.name, xlabel="simulated demonstrations", ylim=(0, None))
        axes.set_xticks(SIZES, labels=map(str, SIZES))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("value lost")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(PICTURES / "value-lost.png", dpi=110)


if __name__ == "__main__":
    settings = [(NOISY, size) for size in SIZES[:-1]] + [(kind, SIZES[-1]) for kind in KINDS]
    runs = [Run(case, kind, size, seed) for case in CASES for kind, size in settings for seed in SEEDS]
    results = dict(zip(runs, run_all(losses, runs, "Fitting", None), strict=True))
    publish("neural", "value lost", table(results))
    draw(results)
