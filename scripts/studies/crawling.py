"""Time the crawl of MiniGrid worlds, and recover a discount from simulated episodes that are run in each."""

import time

import gymnasium as gym
import numpy as np

import forage_envs
import irl
from scripts.figures import markdown, publish

WORLDS = "Empty-5x5", "Empty-16x16", "DoorKey-5x5", "DoorKey-6x6", "DoorKey-8x8"
TRUTH = {"goal": 100, "discount": 0.95}
SEEDS = range(20)


def row(name):
    env = gym.make(f"minigrid:MiniGrid-{name}-v0")
    started = time.process_time()
    model = forage_envs.crawl(env, features={"goal": lambda step: step.reward != 0})
    seconds = time.process_time() - started
    fits = [irl.fit(model, irl.collect(env, TRUTH, 100, seed=seed, model=model)) for seed in SEEDS]
    low, high = np.transpose([fit.intervals["discount"] for fit in fits])
    n_held = np.sum((low <= TRUTH["discount"]) & (TRUTH["discount"] <= high))
    median = np.median([fit["discount"] for fit in fits])
    return name, f"{model.n_states:,}", f"{seconds:.1f} s", f"{median:.3f}", f"{n_held} of {len(fits)}"


if __name__ == "__main__":
    header = "World", "States", "Crawl", "Median discount", "Intervals that held it"
    publish("bridges", "crawling", markdown(header, map(row, WORLDS)))
