"""How often intervals hold the truth when the transitions are learnt, and how wide they are. All data are simulated."""

import sys
from functools import partial
from typing import NamedTuple

import numpy as np

import irl
from forage_envs import TabularModel, blank_model
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish

SEEDS = range(200)


class Case(NamedTuple):
    task: TabularModel
    truth: dict  # its first weight is the one that is reported
    steps: int  # the most in a trial
    sizes: tuple = (10, 50, 1000)  # the numbers of trials to try
    blank: TabularModel | None = None  # what the learner is given, where the task would give away its possible moves


def enters_goal(states, actions, next_states):
    return (next_states == 24)[:, None].astype(float)


def random_task():
    """Ten states and three actions, each of which leads to three states at random."""
    rng = np.random.default_rng(0)
    transitions = np.zeros((10, 3, 10))
    for row in transitions.reshape(-1, 10):
        row[rng.choice(10, 3, replace=False)] = rng.dirichlet(np.ones(3))
    return TabularModel(transitions, rng.normal(size=(10, 3, 2)), ["first", "second"])


def engine_task(n_states=30):
    """A small version of Rust's bus engines: keep a wearing engine, or pay to start again."""
    transitions = np.zeros((n_states, 2, n_states))
    for state in range(n_states):
        for wear, chance in enumerate((0.35, 0.6, 0.05)):
            transitions[state, 0, min(state + wear, n_states - 1)] += chance
            transitions[state, 1, wear] += chance
    features = np.zeros((n_states, 2, 2))
    features[:, 0, 0] = -np.arange(n_states) / 10
    features[:, 1, 1] = -1
    return TabularModel(transitions, features, ["wear", "replace"], initial=np.eye(n_states)[0])


ENDING = gridworld(terminals=[(4, 4)]).model
CASES = {
    "GridWorld, 0.8": Case(gridworld().model, {"goal": 10, "discount": 0.8}, 50, (10, 20, 50, 200, 1000)),
    "GridWorld, 0.5": Case(gridworld().model, {"goal": 10, "discount": 0.5}, 50),
    "No slipping, 0.8": Case(gridworld(success=1).model, {"goal": 10, "discount": 0.8}, 50),
    "Terminal goal, 0.8": Case(
        ENDING,
        {"goal": 10, "discount": 0.8},
        50,
        blank=blank_model(25, 5, enters_goal, ["goal"], terminal=ENDING.terminal),
    ),
    "Random task, 0.8": Case(random_task(), {"first": 1, "second": -1, "discount": 0.8}, 20),
    "Random task, 0": Case(random_task(), {"first": 1, "second": -1, "discount": 0}, 20, (50,)),
    "Engines, 0.9": Case(engine_task(), {"wear": 0.5, "replace": 5, "discount": 0.9}, 100),
    "15 × 15 dense grid, 0.8": Case(gridworld(15, reward="dense").model, {"reward": 1, "discount": 0.8}, 50, (2000,)),
    "Pentagon, 0.8": Case(foraging_alone().model, {"food": 4, "distance": 0.65, "discount": 0.8}, 50),
}


def one_sample(name, n_fitted, n_other, seed):
    """Give whether three intervals hold the truth, two widths, and the estimate of the discount."""
    task, truth, steps, _, blank = CASES[name]
    trials = irl.simulate(task, truth, n_fitted, seed=[seed, n_fitted], max_steps=steps)
    source = irl.simulate(task, truth, n_other, seed=[seed, n_other, 1], max_steps=steps) if n_other else trials
    learnt = irl.learn_transitions(blank or task, source)
    weight = next(iter(truth))
    fit = irl.fit(learnt, trials, intervals=[weight])
    known = irl.fit(task, trials, intervals=[], plain=True)
    unwidened = irl.fit(as_if_known(learnt), without_outcomes(trials), intervals=[], plain=True)
    return (
        holds(fit, "discount", truth),
        holds(fit, weight, truth),
        holds(unwidened, "discount", truth),
        np.ptp(fit.intervals["discount"]),
        np.ptp(known.intervals["discount"]),
        fit["discount"],
    )


def as_if_known(task):
    kept = {"terminal": task.terminal, "base_reward": task.base_reward, "action_mask": task.action_mask}
    return TabularModel(task.transitions, task.features, task.feature_names, **kept)


def without_outcomes(trials):
    """Hide where each step led, which a table that is taken as known might rule out."""
    unknown = np.full(trials.n_decisions, -1)
    return irl.Trajectories.from_decisions(trials.state, trials.action, unknown, trials.lengths, trials.starts)


def holds(fit, key, truth):
    low, high = fit.intervals[key]
    return low <= truth[key] <= high


def measure(name, n_fitted, n_other=0, workers=-1):
    samples = np.array(run_all(partial(one_sample, name, n_fitted, n_other), SEEDS, name, workers))
    coverages = [f"{share:.1%}" for share in samples[:, :3].mean(axis=0)]
    medians = [f"{median:.3f}" for median in np.median(samples[:, 3:], axis=0)]
    return [*coverages, *medians]


if __name__ == "__main__":
    workers = int(sys.argv[1]) if len(sys.argv) > 1 else -1
    measures = "Discount held", "Weight held", "Discount held, unwidened", "Width", "Width if known", "Estimate"
    rows = [[name, n, *measure(name, n, workers=workers)] for name, case in CASES.items() for n in case.sizes]
    publish("transitions", "own trials", markdown(("World, discount", "Trials", *measures), rows))

    rows = [
        [name, n_fitted, n_other, *measure(name, n_fitted, n_other, workers)]
        for name in ("GridWorld, 0.8", "No slipping, 0.8", "Engines, 0.9", "Pentagon, 0.8")
        for n_fitted, n_other in ((200, 20), (20, 200))
    ]
    publish("transitions", "other trials", markdown(("World, discount", "Fitted", "Learnt from", *measures), rows))
