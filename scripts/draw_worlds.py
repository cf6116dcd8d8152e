"""Draws the manual's picture of the worlds."""

import gymnasium as gym
import numpy as np
from PIL import Image

from scripts.figures import PICTURES

WORLDS = [
    ("ForagingAlone", {}),
    ("ForagingCompetition", {}),
    ("GridWorld", {"reward": "dense", "walls": [(1, 1), (2, 1)], "terminals": [(4, 4)]}),
    ("ObjectWorld", {}),
    ("BinaryWorld", {"size": 11}),
    ("MountainCar", {}),
]

if __name__ == "__main__":
    frames = []
    for name, settings in WORLDS:
        env = gym.make(f"forage_envs:forage/{name}-v0", render_mode="rgb_array", **settings)
        env.reset(seed=2)
        frames.append(env.render())
    Image.fromarray(np.vstack([np.hstack(frames[:3]), np.hstack(frames[3:])])).resize((1152, 672)).save(
        PICTURES / "worlds.png"
    )
