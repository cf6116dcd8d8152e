"""Fit 2,000 small, odd samples with the default settings, and count the fits that go wrong.

Each sample's seed decides its task, how the agent plans, how it really behaves, and how many trials there are.
"""

import math
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np

import irl
from forage_envs import TabularModel, competition_game
from forage_envs.task import Task
from forage_envs.transitions import from_successors
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld
from irl.data.trials import Trials
from irl.models.rollouts import play_out
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish

N_SAMPLES = 2000
TRIAL_COUNTS = (1, 2, 3, 5, 10, 30)
HELD_OUT_TRIALS = 10
BEHAVIOURS = ("soft", "optimal", "random", "constant", "lapsing")
LAPSE = 0.2

SAME_LOG_LIKELIHOOD = 1e-6
HUGE_WEIGHT = 1e3  # the features are of order 1, and the true weights under 10
# A move that a sample never shows is rightly given almost no chance, so this is far below any sensible prediction.
# It is far above the scores of weights that have run off.
ABSURD_SCORE = -1e4  # the mean log-probability of a held-out decision

CRASH = "Crash or warning"
NOT_REPRODUCED = "Log-likelihood not reproduced"
BAD_POLICY = "Policy not a distribution"
ABSURD_PREDICTION = "Absurd held-out score"
HUGE_ESTIMATE = "Huge weight called estimated"
FAULTS = (CRASH, NOT_REPRODUCED, BAD_POLICY, ABSURD_PREDICTION, HUGE_ESTIMATE)
NOT_CONVERGED = "Says it did not converge"  # honest, so it is counted but is no fault


class Sample(NamedTuple):
    family: str
    task: Task
    settings: dict
    trials: Trials
    held_out: Trials


def pick(rng, options):
    return options[rng.integers(len(options))]


def scattered_platforms(rng, count):
    return {f"p{number}": (*rng.uniform(0, 8, 2), pick(rng, (0.3, 1))) for number in range(count)}


def foraging(rng):
    extras = [name for name in ("turn", "stay") if rng.random() < 0.3]
    array = scattered_platforms(rng, rng.integers(3, 6))
    leave = bool(rng.random() < 0.4)
    return foraging_alone(array, features=["food", "distance", *extras], leave=leave, speed=4, handling=0.5).model


def grid_with_a_map(rng):
    size = int(rng.integers(2, 6))
    return gridworld(size, success=pick(rng, (0.7, 1)), reward=pick(rng, ("sparse", "dense"))).model


def grid_with_cell_rewards(rng):
    return gridworld(pick(rng, (2, 3, 5)), success=pick(rng, (0.7, 1)), features="cells").model


def binary_tree(n_states):
    """Give a tree with a reward for each state. The actions go up, left and right, and trials start at the root."""
    states = np.arange(n_states)
    successors = np.column_stack([(states - 1) // 2, 2 * states + 1, 2 * states + 2])
    exists = (successors >= 0) & (successors < n_states)
    transitions = from_successors(np.where(exists, successors, states[:, None])[..., None])
    names = [f"node_{state}" for state in states]
    return TabularModel(transitions, np.eye(n_states), names, initial=np.eye(n_states)[0], action_mask=exists)


def tree(rng):
    return binary_tree(pick(rng, (3, 7, 15, 31)))


def random_table(rng):
    n_states, n_actions, n_features = rng.integers((2, 2, 1), (9, 5, 5))
    transitions = rng.dirichlet(np.full(n_states, pick(rng, (0.1, 1))), size=(n_states, n_actions))
    features = rng.normal(size=pick(rng, ((n_states, n_features), (n_states, n_actions, n_features))))
    durations = rng.uniform(0.5, 2, (n_states, n_actions))
    return TabularModel(transitions, features, [f"f{number}" for number in range(n_features)], durations=durations)


def game(rng):
    return competition_game(scattered_platforms(rng, 3))


# Each family's builder, and its share of the samples. The slow ones are rarer.
FAMILIES = {
    "Foraging": (foraging, 0.35),
    "Grid, one map": (grid_with_a_map, 0.2),
    "Grid, a reward for each cell": (grid_with_cell_rewards, 0.07),
    "Tree, a reward for each node": (tree, 0.07),
    "Random table": (random_table, 0.3),
    "Two animals": (game, 0.01),
}


def draw_settings(rng, task, n_steps):
    """Draw how the fitted model plans. Half of the samples get the default."""
    if task.roles:
        return {"levels": pick(rng, ((1, 1), (1, 2), (2, 1)))}
    if rng.random() < 0.5:
        return {}
    options = [
        {"horizon": n_steps},
        {"horizon": n_steps, "likelihood": "trajectory"},
        {"horizon": n_steps, "discounting": "hyperbolic"},
        {"discounting": pick(rng, ("present_biased", "hyperbolic"))},
    ]
    if task.durations is not None:
        options.append({"discounting": "elapsed"})
    return pick(rng, options)


def draw_policies(rng, task):
    """Draw how each animal really behaves."""
    behaviour = pick(rng, BEHAVIOURS)
    truth = {name: rng.normal(0, 2) for name in task.feature_names} | {"discount": pick(rng, (0, 0.5, 0.9, 0.99))}
    if task.roles:
        planned = irl.LevelK(levels=(1, 1)).policies(task, truth)
    else:
        planned = [irl.policy(task, truth, optimal=behaviour in ("optimal", "lapsing"))]
    allowed = task.allowed(np.arange(task.n_states))
    uniform = allowed / allowed.sum(axis=1, keepdims=True)
    if behaviour == "random":
        return [uniform for _ in planned]
    if behaviour == "constant":
        favourite = (allowed * rng.uniform(1, 2, task.n_actions)).argmax(axis=1)
        return [np.eye(task.n_actions)[favourite] for _ in planned]
    if behaviour == "lapsing":
        return [(1 - LAPSE) * policy + LAPSE * uniform for policy in planned]
    return planned


def draw_sample(seed):
    rng = np.random.default_rng(seed)
    family = str(rng.choice(list(FAMILIES), p=[share for _, share in FAMILIES.values()]))
    build, _ = FAMILIES[family]
    task = build(rng)
    n_steps = pick(rng, (2, 5, 10))
    settings = draw_settings(rng, task, n_steps)
    policies = draw_policies(rng, task)
    trials = play_out(task, policies, pick(rng, TRIAL_COUNTS), seed=rng, max_steps=n_steps)
    held_out = play_out(task, policies, HELD_OUT_TRIALS, seed=rng, max_steps=n_steps)
    return Sample(family, task, settings, trials, held_out)


def faults_of(fit, task, trials, held_out):
    """Yield each check that a fit fails."""
    recomputed = irl.log_likelihood(task, trials, fit)
    if not math.isclose(recomputed, fit.log_likelihood, abs_tol=SAME_LOG_LIKELIHOOD):
        yield NOT_REPRODUCED
    if not all((policy >= 0).all() and np.allclose(policy.sum(axis=-1), 1) for policy in fit.model.policies(task, fit)):
        yield BAD_POLICY
    if not fit.model.scores(task, held_out, fit).mean() > ABSURD_SCORE:
        yield ABSURD_PREDICTION
    if any(fit.status[name] == "estimated" and abs(value) > HUGE_WEIGHT for name, value in fit.estimates.items()):
        yield HUGE_ESTIMATE


def examine(seed):
    """Give one sample's family, and what is to be counted against its fit."""
    sample = draw_sample(seed)
    with warnings.catch_warnings(action="error"):
        try:
            fit = irl.fit(sample.task, sample.trials, **sample.settings)
            str(fit)  # the verdict must be printable too
            findings = list(faults_of(fit, sample.task, sample.trials, sample.held_out))
        except Exception:
            return sample.family, [CRASH]
    return sample.family, findings if fit.converged else [*findings, NOT_CONVERGED]


def table_row(label, findings_by_sample):
    counts = Counter(finding for findings in findings_by_sample for finding in findings)
    return [label, f"{len(findings_by_sample):,}", *(counts[finding] for finding in (*FAULTS, NOT_CONVERGED))]


if __name__ == "__main__":
    outcomes = run_all(examine, range(N_SAMPLES), "Fitting odd samples", workers=-1)
    for seed, (_, findings) in enumerate(outcomes):
        if findings:
            print(f"Seed {seed}: {', '.join(findings)}")
    rows = [table_row(name, [findings for family, findings in outcomes if family == name]) for name in FAMILIES]
    rows.append(table_row("All", [findings for _, findings in outcomes]))
    publish("limits", "odd samples", markdown(("Task", "Samples", *FAULTS, NOT_CONVERGED), rows))
