import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from scipy import stats

import forage_envs
import irl
from tests.oracles import random_problem

IDS = [name for name in gym.registry if name.startswith("forage/")]
each_id = pytest.mark.parametrize("name", IDS)
MASKED = "forage/GridWorld-v0", {"mask_walls": True, "terminals": [(4, 4)], "reward": "dense"}


def trace(env, seed=None, steps=60):
    if seed is not None:
        env.reset(seed=seed)
    seen = []
    for action in np.random.default_rng(0).integers(env.action_space.n, size=steps):
        state, reward, terminated, truncated, _ = env.step(action)
        seen.append((state, reward, env.reset()[0] if terminated or truncated else None))
    return seen


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["index", "factored"])
@pytest.mark.parametrize(("name", "settings"), [*((name, {}) for name in IDS), MASKED])
def test_gymnasium_checker(name, settings, observation):
    check_env(gym.make(name, observation=observation, **settings).unwrapped)


@each_id
def test_seeding_pickling_and_specs(name):
    env = gym.make(name)
    assert trace(env, 1) == trace(env, 1) != trace(env, 2)
    assert trace(pickle.loads(pickle.dumps(env))) == trace(env)
    assert trace(gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())), 3) == trace(env, 3)


def test_a_fresh_process_makes_every_id_without_heavy_libraries():
    program = f"""
import sys, gymnasium as gym
for name in {IDS}:
    env = gym.make("forage_envs:" + name); env.reset(); env.step(0)
print(sorted({{"matplotlib", "pandas", "torch", "numba", "irl", "pygame", "pydantic"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def run_single(name, settings, policy):
    env, rng, moves, returns = gym.make(name, **settings), np.random.default_rng(0), [], []
    env.reset(seed=0)
    for _ in range(500):
        state, total = env.reset()[0], 0
        for t in range(20):
            action = rng.choice(len(policy[state]), p=policy[state])
            following, reward, terminated, *_ = env.step(action)
            moves.append((state, action, following))
            state, total = following, total + 0.9**t * reward
            if terminated:
                break
        returns.append(total)
    return np.transpose(moves), np.array(returns)


def run_vector(name, settings, policy):
    envs, rng, moves = gym.make_vec(name, 3000, **settings), np.random.default_rng(0), []
    states, alive, returns = envs.reset(seed=0)[0], np.ones(3000, bool), np.zeros(3000)
    for t in range(20):
        actions = rng.multinomial(1, policy[states]).argmax(axis=1)
        following, rewards, terminated, *_ = envs.step(actions)
        moves.append(np.stack([states, actions, following])[:, alive])
        returns += 0.9**t * rewards * alive
        states, alive = following, alive & ~terminated
    return np.hstack(moves), returns


@pytest.mark.parametrize("run", [run_single, run_vector])
@pytest.mark.parametrize(("name", "settings"), [*((name, {}) for name in IDS), MASKED])
def test_sampling_matches_the_model(name, settings, run):
    env = gym.make(name, **settings).unwrapped
    model, params = env.model, env.weights | {"discount": 0.9}
    policy = irl.policy(model, params | {name: value / 5 for name, value in env.weights.items()})
    (states, actions, following), returns = run(name, settings, policy)

    assert (model.find(states, actions, following) >= 0).all()
    rows, table = states * model.n_actions + actions, model.transitions.toarray()
    seen = np.zeros(table.shape)
    np.add.at(seen, (rows, following), 1)
    expected = seen.sum(axis=1, keepdims=True) * table
    tested = (expected > 3) & (table < 1)
    assert tested.any() or model.sampler.certain
    assert stats.chi2.sf(((seen - expected)[tested] ** 2 / expected[tested]).sum(), max(tested.sum(), 1)) > 1e-3
    predicted = model.initial @ irl.evaluate(model, params, policy, horizon=20)
    assert abs(returns.mean() - predicted) < 4 * stats.sem(returns) + 1e-3


@each_id
def test_pictures_and_text_show_the_state(name):
    for mode in ("ansi", "rgb_array"):
        env = gym.make(name, render_mode=mode)
        starts = np.flatnonzero(env.unwrapped.model.initial)[[0, -1]]
        first, last = (env.reset(options={"start": start}) and env.render() for start in starts)
        assert not np.array_equal(first, last)


def test_actions_of_every_integer_type_and_no_others():
    env = gym.make("forage/GridWorld-v0", success=1).unwrapped
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset(options={"start": 0})
    seen = [env.step(action)[0] for action in (3, np.int64(3), np.array(3))]
    assert seen == [1, 2, 3] and all(type(state) is np.int64 for state in seen)
    envs = gym.make_vec("forage/GridWorld-v0", 2)
    envs.reset()
    for step, action in ((env.step, 5), (env.step, -1), (envs.step, [0, -1]), (envs.step, [0.5, 1]), (envs.step, [1])):
        with pytest.raises(forage_envs.InputError):
            step(action)


def test_a_masked_action_acts_as_the_first_allowed():
    env = gym.make("forage/GridWorld-v0", success=1, mask_walls=True)
    assert env.reset(options={"start": (0, 0)})[1]["action_mask"].tolist() == [0, 0, 1, 1, 1]
    assert env.step(0)[0] == 5


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_autoreset_agrees_with_gymnasiums_own_vector_environment(mode):
    # One start and certain moves leave nothing to chance.
    corridor = np.eye(4)[[[0, 1], [0, 2], [1, 3], [3, 3]]]
    model = forage_envs.TabularModel(corridor, [[1], [2], [3], [0]], ["f"], initial=np.eye(4)[0], terminal=np.eye(4)[3])
    ours = forage_envs.TabularVectorEnv(model, [1], 4, max_episode_steps=5, autoreset_mode=mode)
    theirs = gym.vector.SyncVectorEnv(
        [lambda: forage_envs.make_env(model, [1], max_episode_steps=5)] * 4, autoreset_mode=mode
    )
    assert np.array_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    for actions in np.random.default_rng(0).integers(2, size=(200, 4)):
        (*got, info), (*wanted, wanted_info) = ours.step(actions), theirs.step(actions)
        assert np.array_equal(got, wanted) and info.keys() == wanted_info.keys()
        done = got[2] | got[3]
        if info:
            assert list(info["final_obs"][done]) == list(wanted_info["final_obs"][done])
        if mode is AutoresetMode.DISABLED and done.any():
            assert np.array_equal(*(envs.reset(options={"reset_mask": done.copy()})[0] for envs in (ours, theirs)))


def test_a_fit_serves_as_weights():
    problem = random_problem(0)
    fit = irl.fit(problem.model, irl.simulate(problem.model, problem.params, 50, seed=0, max_steps=9))
    assert forage_envs.make_env(problem.model, fit).unwrapped.weights == {"a": fit["a"], "b": fit["b"]}
