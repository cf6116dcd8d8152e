"""Simulate, fit, then train on the recovered reward with default settings: three seeds in every world and role."""

import gymnasium as gym

import irl
from irl.studies.parallel import run_all
from scripts.figures import markdown, numbers, publish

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


def replicate(job):
    (world, settings, truth), algorithm, seed = job
    env = gym.make(f"forage_envs:forage/{world}-v0", **settings)
    model = env.unwrapped.model
    fit = irl.fit(
        model, irl.simulate(model, truth, 750, seed=seed, max_steps=env.spec.max_episode_steps), intervals=False
    )
    result = irl.check(model, fit, seed=seed, truth=truth, algorithm=algorithm)
    return result.regret, result.greedy_regret, result.seconds, result.passed, type(result.agent).__name__


if __name__ == "__main__":
    rows = []
    for name, algorithm in (*((name, "ppo") for name in CASES), ("ForagingAlone", "dqn"), ("GridWorld", "dqn")):
        found = run_all(replicate, [(CASES[name], algorithm, seed) for seed in range(3)], name, -1)
        regrets, greedy, seconds, passed, (agent, *_) = zip(*found, strict=True)
        rows.append([name, agent, numbers(regrets), numbers(greedy), f"{max(seconds):.0f} s", f"{sum(passed)} of 3"])
    publish(
        "agents", "agents", markdown(("World", "Agent", "Regret", "Greedy regret", "Longest training", "Passed"), rows)
    )
