"""Times one gradient of imitation's MCEIRL on a saved problem, and prints its answers as JSON."""

import json
import sys
import time

import numpy as np
import torch
from imitation.algorithms.mce_irl import MCEIRL
from imitation.rewards.reward_nets import BasicRewardNet
from seals.base_envs import TabularModelPOMDP

saved = np.load(sys.argv[1])
env = TabularModelPOMDP(
    transition_matrix=saved["transitions"],
    observation_matrix=saved["features"].astype(np.float32),
    reward_matrix=np.zeros(len(saved["features"])),
    horizon=int(saved["horizon"]),
    initial_state_dist=saved["initial"],
)
net = BasicRewardNet(env.observation_space, env.action_space, use_action=False, hid_sizes=[])
weights, bias = net.parameters()
weights.data[0], bias.data[0] = torch.tensor(saved["weights"]), 0
learner = MCEIRL(saved["visits"], env, net, np.random.default_rng(0), optimizer_kwargs={"lr": 0}, log_interval=None)
times = []
for _ in range(6):
    start = time.perf_counter()
    visits = learner.train(max_iter=1)
    times.append(time.perf_counter() - start)
print(json.dumps({"seconds": float(np.median(times[1:])), "visits": visits.tolist()}))
