"""How often a simulated myopic animal that repeats itself is called far-sighted, with and without the trials' order."""

from functools import partial

import numpy as np

import irl
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish
from scripts.studies.departures import FORAGER, Z

MYOPIC = FORAGER | {"discount": 0}
SEEDS = range(3000, 3500)  # none that the tests use
HEADER = (
    "Myopic animals",
    "Studies",
    "No order",
    "Habit alone",
    "Default, with the order",
    "Its verdict says so",
    "Added habit",
    "Added `repeat`",
)


def repeaters(seed, n_individuals, n_trials, share=0.6):
    """Animals that copy the whole of their last route, with its start, in a share of their trials."""
    n = n_individuals * n_trials
    fresh = irl.simulate(Z, MYOPIC, n, seed=seed)
    numbers = np.arange(n)
    repeats = (np.random.default_rng([seed, 1]).random(n) < share) & (numbers % n_trials > 0)
    latest_fresh = np.maximum.accumulate(np.where(repeats, 0, numbers))
    return irl.Dataset([(Z, fresh[latest_fresh].named(numbers // n_trials))])


def wavering(seed, n_trials, share=0.6, break_off=0.1):
    """An animal that may break off a copy before each move, and then chooses afresh. No fitted model does that."""
    rng = np.random.default_rng(seed)
    policy = irl.policy(Z, MYOPIC)
    all_states, all_actions = [], []
    for trial in range(n_trials):
        is_copying = trial > 0 and rng.random() < share
        states = [all_states[-1][0] if is_copying else rng.choice(Z.n_states, p=Z.initial)]
        actions = []
        while not Z.terminal[states[-1]]:
            is_copying = is_copying and rng.random() > break_off
            actions.append(
                all_actions[-1][len(actions)] if is_copying else rng.choice(Z.n_actions, p=policy[states[-1]])
            )
            states.append(Z.transitions.indices[states[-1] * Z.n_actions + actions[-1]])
        all_states.append(states)
        all_actions.append(actions)
    return irl.Dataset([(Z, irl.Trajectories(all_states, all_actions))])


def habitual(seed, n_trials):
    trials = irl.simulate(Z, MYOPIC | {"habit": 2, "habit_memory": 0.7}, n_trials, seed=seed)
    return irl.Dataset([(Z, trials.with_past(None))])


PROMISED = {
    "One that copies 60% of 200 routes": partial(repeaters, n_individuals=1, n_trials=200),
    "Four that copy 60% of 100 each": partial(repeaters, n_individuals=4, n_trials=100),
}
SAMPLES = {
    **PROMISED,
    "One that copies 20% of 200": partial(repeaters, n_individuals=1, n_trials=200, share=0.2),
    "One that copies 60% of 200, and breaks off at 10% of moves": partial(wavering, n_trials=200),
    "One with a habit of 2 and a memory of 0.7, in 200": partial(habitual, n_trials=200),
    "One that chooses afresh in all of 80": partial(repeaters, n_individuals=1, n_trials=80, share=0),
}


def is_far_sighted(fit):
    """Say whether the test against 0 rejects. The verdict claims less than this, as after a misfit."""
    p_zero = fit.profiles["discount"].p_zero
    return p_zero is not None and p_zero < 0.05


def outcome(simulate, seed):
    data = simulate(seed)
    unordered = irl.fit(data, intervals=["discount"])
    habit_alone = irl.fit(irl.Habit(), data.in_sequence(), intervals=["discount"], plain=True)
    default = irl.fit(data.in_sequence(), intervals=["discount"])
    called = [is_far_sighted(fit) for fit in (unordered, habit_alone, default)]
    return *called, "choices look beyond" in default.verdict, "habit" in default, "repeat" in default


def row(name):
    seeds = SEEDS if name in PROMISED else SEEDS[:200]
    outcomes = run_all(partial(outcome, SAMPLES[name]), seeds, name, -1)
    return [name, len(seeds), *(f"{share:.1%}" for share in np.mean(outcomes, axis=0))]


if __name__ == "__main__":
    publish("defaults", "habit", markdown(HEADER, [row(name) for name in SAMPLES]))
