import gymnasium as gym
import numpy as np
import pytest

import irl
from tests.oracles import covers, model_of

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}


def test_collected_episodes_can_be_fitted():
    env = gym.make("forage/ForagingAlone-v0", observation="factored")
    model = env.unwrapped.model
    fit = irl.fit(model, irl.collect(env, irl.policy(model, TRUTH), 500, seed=0))
    assert covers(fit, TRUTH, widest={"food": 2.5, "distance": 0.13, "discount": 0.12})
    assert irl.collect(env, lambda seen: 0, 2, max_steps=3).action.tolist() == [0] * 6
    with pytest.raises(irl.InputError, match="state_of"):
        irl.collect(gym.make("MountainCar-v0"), lambda seen: 0, 1)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_minari_round_trip_and_validation(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    model = model_of("ForagingAlone")
    data = irl.simulate(model, TRUTH, 6, seed=0, max_steps=4).named(["007", "NA"] * 3)
    dataset = irl.to_minari(data, model, TRUTH, "forage/simulated-v0")
    assert np.allclose(dataset[0].rewards, model.reward(TRUTH)[data.states[0][:-1], data.actions[0]])
    again = irl.from_minari("forage/simulated-v0", model)
    assert np.array_equal(again.next_state, data.next_state) and list(again.individuals) == list(data.individuals)
    assert dataset[0].truncations.tolist() == [False] * 3 + [not dataset[0].terminations[-1]]
    with pytest.raises(irl.InputError, match="Trial"):
        irl.from_minari(dataset, model_of("GridWorld", size=9))
