"""The tables of docs/agents.md. Name some of them to run only those. All trials are simulated, but for the vervets'."""

import sys
import time
from itertools import product

import gymnasium as gym
import numpy as np

import irl
from irl.agents.regret import regret
from irl.studies.parallel import run_all
from scripts.figures import markdown, numbers, publish
from scripts.studies.primates import read

CASES = {
    "ForagingAlone": ("ForagingAlone", {}, {"food": 4, "distance": 0.65, "discount": 0.8}),
    "Competition, dominant": ("ForagingCompetition", {}, {"food": 10.24, "distance": 0.335, "discount": 0.855}),
    "Competition, subordinate": (
        "ForagingCompetition",
        {"role": "subordinate"},
        {"food": 10.1, "distance": 0.65, "discount": 0.654},
    ),
    "GridWorld": ("GridWorld", {}, {"goal": 10, "discount": 0.8}),
    "GridWorld, dense and masked": (
        "GridWorld",
        {"reward": "dense", "mask_walls": True},
        {"reward": 1, "discount": 0.9},
    ),
    "ObjectWorld": ("ObjectWorld", {}, {"near_both": 1, "near_first_only": -1, "discount": 0.88}),
    "MountainCar": ("MountainCar", {}, {"step": 5, "discount": 0.99}),
}
ARENAS = {  # the last is a usual number of trials
    "Pentagon": ("ForagingAlone", {}, {"food": 4, "distance": 0.65}, 750),
    "GridWorld": ("GridWorld", {}, {"goal": 10}, 200),
    "Z array": ("ForagingAlone", {"array": "z"}, {"food": 13.27, "distance": 1.645}, 631),
}
ROLLOUTS = {"Pentagon": 5000, "GridWorld": 1000}  # enough for a standard error of about 0.015 at a discount of 0.5
DISCOUNTS = 0.5, 0.8, 0.9
SHORT_TRAINING = 60_000  # steps, for the hundreds of checks behind the error rates


def make(world, settings):
    env = gym.make(f"forage_envs:forage/{world}-v0", **settings)
    return env, env.unwrapped.model


def holds(fit, discount):
    low, high = fit.intervals["discount"]
    return low <= discount <= high


def share(flags):
    return f"{sum(flags)} of {len(flags)}"


def fit_and_check(job):
    (world, settings, truth), algorithm, seed = job
    env, model = make(world, settings)
    fit = irl.fit(model, irl.simulate(model, truth, 750, seed=seed, max_steps=env.spec.max_episode_steps))
    began = time.process_time()
    result = irl.check(model, fit, seed=seed, truth=truth, algorithm=algorithm)
    seconds = time.process_time() - began
    return result.regret, seconds, result.passed, result.discount_tested, type(result.agent).__name__


def agents():
    """Fit, and then check with default steps: three seeds in every world and role."""
    rows = []
    for algorithm, name in (*product(("soft", "ppo"), CASES), ("dqn", "ForagingAlone"), ("dqn", "GridWorld")):
        found = run_all(fit_and_check, [(CASES[name], algorithm, seed) for seed in range(3)], name)
        regrets, seconds, passed, tested, (agent, *_) = zip(*found, strict=True)
        rows.append([name, agent, numbers(regrets), f"{max(seconds):.0f} s", share(passed), share(tested)])
    return markdown(("World", "Agent", "Regret", "Longest check", "Passed", "Discount tested"), rows)


def train_and_fit(job):
    """Fit an agent's rollouts, by default and plainly. After seed 0, each weight is scaled by a draw from 0.5 to 2."""
    name, algorithm, discount, seed = job
    world, settings, weights, _ = ARENAS[name]
    env, model = make(world, settings)
    rng = np.random.default_rng([seed, round(100 * discount)])
    truth = {key: weight * 2 ** rng.uniform(-1, 1) if seed else weight for key, weight in weights.items()}
    truth["discount"] = discount
    agent = irl.train(model, truth, algorithm=algorithm, seed=seed)
    trials = irl.collect(env, agent, ROLLOUTS[name] if algorithm == "soft" else 200, seed=seed)
    default, plain = irl.fit(model, trials), irl.fit(model, trials, plain=True)
    lost = regret(model, truth, irl.policy(model, default, optimal=True))
    return default.without_data(), plain.without_data(), lost


def recovery():
    rows = []
    for name, discount in product(ROLLOUTS, DISCOUNTS):
        found = run_all(train_and_fit, [(name, "soft", discount, seed) for seed in range(5)], name)
        default, plain, _ = zip(*found, strict=True)
        worst_plain = max(abs(fit["discount"] - discount) for fit in plain)
        held = share([holds(fit, discount) for fit in default])
        rows.append([name, discount, numbers(fit["discount"] for fit in default), held, f"{worst_plain:.3f}"])
    return markdown(("World", "Trained", "Default fits", "Intervals that hold it", "Worst error, plain fits"), rows)


def ordinary():
    def shown(fit):
        row = fit.parameters["discount"]
        low, high = row.interval
        return (f"{row.value:.2f} " if row.is_determined else "") + f"({low:.2f} to {high:.2f})"

    rows = []
    for name, algorithm in product(ROLLOUTS, ("ppo", "dqn")):
        found = run_all(train_and_fit, [(name, algorithm, discount, 0) for discount in DISCOUNTS], name)
        default, plain, lost = zip(*found, strict=True)
        rows.append([name, algorithm.upper(), "default", *map(shown, default), f"{max(lost):.3f}"])
        rows.append(["", "", "plain", *map(shown, plain), ""])
    return markdown(("World", "Agent", "Fit", *(f"Trained at {g}" for g in DISCOUNTS), "Most regret"), rows)


def check_wrong(job):
    name, discount, wrong, seed = job
    world, settings, weights, n = ARENAS[name]
    _, model = make(world, settings)
    truth = weights | {"discount": discount}
    trials = irl.simulate(model, truth, n, seed=seed, max_steps=50)
    refitted = irl.fit(model, trials, fixed={"discount": wrong})
    ways = (weights | {"discount": wrong}, {"data": trials}), (refitted, {}), (dict(refitted), {"truth": truth})
    results = [irl.check(model, params, seed=seed, steps=SHORT_TRAINING, **evidence) for params, evidence in ways]
    return [not result.passed for result in results], [result.passed and result.discount_tested for result in results]


def power():
    pairs = [(name, *pair) for name in ("Pentagon", "GridWorld") for pair in ((0.8, 0.5), (0.5, 0.8), (0.5, 0.2))]
    rows = []
    for name, discount, wrong in (*pairs, ("Z array", 0.472, 0.772), ("Z array", 0.472, 0.172)):
        found = run_all(check_wrong, [(name, discount, wrong, seed) for seed in range(20)], name)
        failed, vouched_for = np.sum(found, axis=0)
        rows.append([name, ARENAS[name][-1], discount, wrong, *failed, vouched_for.sum()])
    header = "World", "Trials", "True", "Checked", "True weights", "Refitted weights", "`truth=` alone", "Said to hold"
    return markdown(header, rows)


def check_right(job):
    name, discount, n, seed = job
    world, settings, weights, _ = ARENAS[name]
    _, model = make(world, settings)
    truth = weights | {"discount": discount}
    trials = irl.simulate(model, truth, n, seed=seed, max_steps=50)
    fitted = irl.check(model, irl.fit(model, trials), truth=truth, seed=seed, steps=SHORT_TRAINING)
    true = irl.check(model, truth, data=trials, seed=seed, steps=SHORT_TRAINING)
    return fitted.passed, true.passed, true.discount_tested


def alarms():
    rows = []
    for name, discount in (("Pentagon", 0.8), ("GridWorld", 0.5), ("Z array", 0.472)):
        for n, n_seeds in ((50, 50), (20_000, 5)):
            found = run_all(check_right, [(name, discount, n, seed) for seed in range(n_seeds)], name)
            rows.append([name, discount, f"{n:,}", *map(share, zip(*found, strict=True))])
    header = "World", "True", "Trials", "The fit passed", "The true values passed", "Their discount was tested"
    return markdown(header, rows)


def vervets():
    fits = {"Default": {}, "Plain": {"plain": True}}
    fits |= {f"Held at {wrong}": {"fixed": {"discount": wrong}} for wrong in (0.16, 0.76)}
    rows = []
    for sequence, name in product((None, "rows"), fits):
        data = read("Zarray", "Vervet", "z", sequence=sequence)
        result = irl.check(data.tasks[0], irl.fit(data, intervals=[], **fits[name]))
        test = result.discount
        shown = f"{test.demonstrated}, a misfit" if test.is_misfit else test.demonstrated
        order, tested = ("yes" if flag else "no" for flag in (sequence, test.is_tested))
        rows.append([order, name, test.claimed, shown, result.outcome, tested])
    return markdown(("In order", "Fit", "Its discount", "The routes show", "The check", "Discount tested"), rows)


if __name__ == "__main__":
    for table in (recovery, ordinary, power, alarms, vervets, agents):
        if table.__name__ in sys.argv or len(sys.argv) == 1:
            publish("agents", table.__name__, table())
