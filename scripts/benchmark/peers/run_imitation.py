"""Times one training step of imitation's MCEIRL on a saved problem, and prints its answers as JSON."""

import json
import sys
import time

import numpy as np
import torch
from imitation.algorithms.mce_irl import MCEIRL
from imitation.rewards.reward_nets import BasicRewardNet
from seals.base_envs import TabularModelPOMDP

N_STEPS = 16  # one to warm up, and then about five seconds of them, as long as our own step is timed

saved = np.load(sys.argv[1])
env = TabularModelPOMDP(
    transition_matrix=saved["transitions"],
    observation_matrix=saved["features"].astype(np.float32),
    reward_matrix=np.zeros(len(saved["features"])),
    horizon=int(saved["horizon"]),
    initial_state_dist=saved["initial"],
)
# The saved layers are a weight and then a bias for each, as `parameter_0` and so on.
layers = [saved[name] for name in saved.files if name.startswith("parameter_")]
hidden_sizes = [len(bias) for bias in layers[1:-2:2]]
net = BasicRewardNet(env.observation_space, env.action_space, use_action=False, hid_sizes=hidden_sizes)
for parameter, values in zip(net.parameters(), layers, strict=True):
    parameter.data[...] = torch.tensor(values)
learner = MCEIRL(saved["visits"], env, net, np.random.default_rng(0), optimizer_kwargs={"lr": 0}, log_interval=None)
times = []
for _ in range(N_STEPS):
    start = time.perf_counter()
    visits = learner.train(max_iter=1)
    times.append(time.perf_counter() - start)
print(json.dumps({"seconds": float(np.median(times[1:])), "visits": visits.tolist()}))
