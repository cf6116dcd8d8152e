"""What users do to Gymnasium's and PettingZoo's own environments has the same effect on ours, or is refused."""

import copy
import json
import operator
import pickle
from functools import partial
from types import MappingProxyType

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import supersuit

from forage_envs import InputError, TabularVectorEnv, competition_v0, from_gymnasium, make_env

GRID, ALONE, RIVALS = "forage/GridWorld-v0", "forage/ForagingAlone-v0", "forage/ForagingCompetition-v0"
LAKE = from_gymnasium(gym.make("FrozenLake-v1"))

MAKERS = {
    "single": partial(gym.make, RIVALS, role="subordinate"),
    "vector": partial(gym.make_vec, RIVALS, 3, role="subordinate"),
    "parallel": competition_v0.parallel_env,
}
each_maker = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
each_copier = pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])


def play(env, seed=None, steps=30):
    """Give the observations and rewards of fixed actions, in an environment of any kind."""
    seen = [env.reset(seed=seed)[0]]
    for actions in np.random.default_rng(0).integers(4, size=(steps, 3)):
        if isinstance(env, gym.vector.VectorEnv):
            seen.append([part.tolist() for part in env.step(actions)[:2]])
            continue
        is_game = isinstance(env, pettingzoo.ParallelEnv)
        result = env.step(dict(zip(env.agents, actions, strict=False)) if is_game else actions[0])
        seen.append(result[:2])
        if not env.agents if is_game else result[2] or result[3]:
            seen.append(env.reset()[0])
    return repr(seen)


def sync(name, num_envs=3, **settings):
    return gym.make_vec(name, num_envs, vectorization_mode="sync", **settings)


# Weights, and other attributes


@each_maker
@pytest.mark.parametrize("as_given", [dict, MappingProxyType], ids=["dict", "fit"])
@pytest.mark.parametrize("weights", [{"food": 2}, {"subordinate.food": 3, "dominant.food": 1, "discount": 0.5}])
def test_assigned_weights_are_paid_and_the_rest_keep_their_values(make, as_given, weights):
    env = make(weights={"distance": 7})
    before = play(env, seed=0)
    old_weights = env.unwrapped.weights
    env.unwrapped.weights = as_given(weights)
    made_so = make(weights={"distance": 7} | weights)
    assert env.unwrapped.weights == made_so.unwrapped.weights
    assert play(env, seed=0) == play(made_so, seed=0) != before
    env.unwrapped.weights = old_weights
    assert play(env, seed=0) == before


def test_assigned_weights_are_paid_at_once_as_in_gymnasiums_vector_environment():
    rewards = []
    for envs in (gym.make_vec(ALONE, 3), sync(ALONE)):
        envs.reset(options={"start": "C1"})
        envs.step(np.array([1, 1, 1]))
        if isinstance(envs, TabularVectorEnv):
            envs.weights = [2, 0]
        else:
            envs.set_attr("weights", {"food": 2, "distance": 0})
        rewards.append(envs.step(np.array([4, 4, 4]))[1].tolist())
    assert rewards == [[2, 2, 2]] * 2


def test_the_table_and_the_picture_follow_the_weights():
    env, made_so = (gym.make(GRID, weights={"goal": goal}, render_mode="ansi").unwrapped for goal in (10, -1))
    for each in (env, made_so):
        each.reset(options={"start": 0})
    assert env.P != made_so.P and env.render() != made_so.render()
    env.weights = {"goal": -1}
    assert env.P == made_so.P and env.render() == made_so.render()


@each_maker
@pytest.mark.parametrize("weights", [{"fod": 1}, {"food": np.nan}, [1], None])
def test_bad_weights_are_refused_and_change_nothing(make, weights):
    env = make()
    before = play(env, seed=0)
    with pytest.raises(InputError):
        env.unwrapped.weights = weights
    assert play(env, seed=0) == before


def test_a_weight_that_both_roles_override_is_refused():
    env = competition_v0.env().unwrapped
    with pytest.raises(InputError, match="food would be ignored"):
        env.weights = env.weights | {"food": 4}


@each_maker
@each_copier
def test_weights_cannot_be_edited_in_place_but_their_copies_can(make, copier):
    weights = copier(make()).unwrapped.weights
    name = next(iter(weights))
    edits = [
        partial(operator.setitem, weights, name, 0),
        partial(operator.delitem, weights, name),
        partial(operator.ior, weights, {name: 0}),
        partial(weights.update, {name: 0}),
        partial(weights.pop, name),
        weights.clear,
    ]
    for edit in edits:
        with pytest.raises(InputError, match="assign to its weights"):
            edit()
    for own in (copier(weights), weights.copy(), weights | {}, json.loads(json.dumps(weights))):
        assert own == weights and type(own) is dict


@each_copier
def test_the_tables_cannot_be_edited_or_replaced(copier):
    env = make_env(LAKE, [1]).unwrapped
    own = copier(env.P)
    own[0][0].append(None)
    table = copier(env).P
    for part in (table, table[0], table[0][0]):
        with pytest.raises(InputError, match="in place"):
            part[0] = None
    holders = [(env, "P"), (env, "model"), (gym.make_vec(GRID), "model"), (competition_v0.parallel_env(), "game")]
    for holder, name in holders:
        with pytest.raises(AttributeError, match=name):
            setattr(holder, name, getattr(holder, name))


def test_assigning_s_moves_the_agent_as_in_toy_text():
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    for env in (lake, make_env(from_gymnasium(lake), [1])):
        env.reset()
        env.unwrapped.s = 14
        assert env.step(2)[:3] == (15, 1, True) and env.unwrapped.s == 15


@pytest.mark.parametrize("make", [partial(gym.make, "FrozenLake-v1"), *MAKERS.values()])
def test_an_assigned_render_mode_is_used_as_in_toy_text(make):
    env, made_so = make().unwrapped, make(render_mode="ansi").unwrapped
    env.render_mode = "ansi"
    for each in (env, made_so):
        each.reset(seed=0)
    assert env.render() == made_so.render() is not None


# Random numbers

each_maker_and_taxi = pytest.mark.parametrize(
    "make", [lambda: gym.make(next(name for name in gym.registry if "Taxi" in name)), *MAKERS.values()]
)


@each_maker_and_taxi
def test_an_assigned_generator_is_used_at_once(make):
    env = make()
    play(env, seed=1)
    env.unwrapped.np_random = np.random.default_rng(2)
    assert play(env) == play(make(), seed=2)


@each_maker_and_taxi
@each_copier
def test_copies_share_random_numbers_only_after_seeding(make, copier):
    env = make()
    assert len({play(copier(env), steps=100) for _ in range(5)}) > 1
    play(env, seed=0)
    assert play(copier(env)) == play(env)


@pytest.mark.parametrize("was_reset", [False, True])
def test_supersuits_copies_have_their_own_starts(was_reset):
    def starts_of_copies(seed):
        env = competition_v0.parallel_env()
        if was_reset:
            env.reset()
        envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 4)
        envs.reset(seed=seed)
        return np.transpose([envs.reset()[0][::2] for _ in range(20)])

    assert len(np.unique(starts_of_copies(None), axis=0)) == 4
    assert np.array_equal(starts_of_copies(0), starts_of_copies(0))


@pytest.mark.parametrize("make", [gym.make_vec, sync])
def test_a_list_of_seeds_may_have_gaps(make):
    def first_copys_starts(*seeds):
        envs = make(GRID, 3)
        return [envs.reset(seed=seed)[0][0] for seed in (*seeds, *[None] * 9)]

    assert first_copys_starts([1, None, None]) == first_copys_starts([1, None, None])
    assert first_copys_starts([1, None, None]) != first_copys_starts([2, None, None])
    assert first_copys_starts(0, [None] * 3) == first_copys_starts(0, None)


@pytest.mark.parametrize("seed", [[1, 2], [], -1, 1.5, [1, 2.5, 3], "abc"])
def test_seeds_that_gymnasium_refuses_are_refused(seed):
    with pytest.raises((TypeError, ValueError, gym.error.Error)):
        sync(GRID).reset(seed=seed)
    for env in (gym.make_vec(GRID, 3), competition_v0.parallel_env()):
        with pytest.raises(InputError, match="seed"):
            env.reset(seed=seed)


# Resets and actions


@pytest.mark.parametrize("mask", [np.array([0, 2]), np.array([0, 1, 1]), np.array([True]), np.ones(4, bool), None])
def test_reset_masks_that_gymnasium_refuses_are_refused(mask):
    for envs, error in ((sync(GRID), (TypeError, ValueError)), (gym.make_vec(GRID, 3), InputError)):
        envs.reset()
        with pytest.raises(error, match="reset_mask"):
            envs.reset(options={"reset_mask": mask})


@each_maker
def test_a_refused_reset_changes_nothing(make):
    env, untouched = make(), make()
    for each in (env, untouched):
        each.reset(seed=0)
    with pytest.raises(InputError):
        env.reset(seed=1, options={"start": "nowhere"})
    assert play(env) == play(untouched)


def test_a_start_may_be_an_array_and_a_bad_one_is_refused():
    env = gym.make(RIVALS)
    state = env.reset(options={"start": ("C1", "C2")})[0]
    for start in (np.array(["C1", "C2"]), np.array(state)):
        assert env.reset(options={"start": start})[0] == state
    car = gym.make("forage/MountainCar-v0")
    for start in ("valley", np.zeros((2, 2))):
        with pytest.raises(InputError, match="Unknown start"):
            car.reset(options={"start": start})


@pytest.mark.parametrize("action", [1.5, "1", None, [1, 2], np.array([1]), -1, 5])
def test_what_is_outside_the_action_space_is_refused_at_once(action):
    single, vector, parallel = (make() for make in MAKERS.values())
    turns = competition_v0.env()
    assert action not in single.action_space
    both = {"dominant_0": 0, "subordinate_0": action}
    for env, given in ((single, action), (vector, [0, 0, action]), (parallel, both), (turns, action)):
        env.reset()
        with pytest.raises(InputError, match="whole number from 0 to 4"):
            env.step(given)


def test_a_game_needs_a_reset_and_a_dict_and_stands_still_at_its_end():
    env = competition_v0.parallel_env(max_cycles=1)
    with pytest.raises(gym.error.ResetNeeded):
        env.step({})
    env.reset(options={"start": ("C2", "C3")})
    for actions in (1, [1, 2], np.array([1, 2]), {"dominant_0": 1}):
        with pytest.raises(InputError, match="a dict"):
            env.step(actions)
    env.step({"dominant_0": 3, "subordinate_0": 4})
    last_state = env.state()
    assert not any(env.step({})) and env.state() == last_state


# Time limits


def steps_until_truncation(env):
    """Stay put, which never ends an episode. Give None if 120 steps pass without truncation."""
    env.reset(options={"start": "C1"})
    for step in range(1, 121):
        if np.all(env.step(np.zeros(env.action_space.shape, int))[3]):
            return step
    return None


def cycles_until_truncation(env):
    """Likewise for a game, whether or not it has turns."""
    env = pettingzoo.utils.aec_to_parallel(env) if isinstance(env, pettingzoo.AECEnv) else env
    env.reset(options={"start": ("C1", "C2")})
    for cycle in range(1, 121):
        if all(env.step(dict(zip(env.agents, (0, 1), strict=True)))[3].values()):
            return cycle
    return None


@pytest.mark.parametrize(("limit", "expected"), [(None, 100), (-1, None), (3, 3)])
def test_time_limits_mean_what_they_do_in_gym_make(limit, expected):
    for make in (gym.make, gym.make_vec, sync):
        assert steps_until_truncation(make(ALONE, max_episode_steps=limit)) == expected
    for make in (
        competition_v0.parallel_env,
        competition_v0.env,
        partial(pettingzoo.make, "parallel", "forage/competition-v0"),
        partial(pettingzoo.make, "aec", "forage/competition-v0"),
    ):
        assert cycles_until_truncation(make(max_cycles=limit)) == expected
    game = competition_v0.parallel_env(max_cycles=7)
    game.max_cycles = limit
    assert cycles_until_truncation(game) == expected


def test_cycles_are_counted_as_in_pettingzoos_own_game():
    ours, theirs = competition_v0.env(max_cycles=4), pettingzoo.make("aec", "classic/rps-v2", max_cycles=4)
    assert cycles_until_truncation(ours) == cycles_until_truncation(theirs)


@pytest.mark.parametrize("limit", [None, -1])
def test_a_bare_model_has_no_time_limit_of_its_own(limit):
    world = gym.make(ALONE).unwrapped
    for make in (make_env, TabularVectorEnv):
        assert steps_until_truncation(make(world.model, world.weights, max_episode_steps=limit)) is None


@pytest.mark.parametrize("limit", [0, -2, 2.5, "5"])
def test_time_limits_that_gym_make_refuses_are_refused(limit):
    with pytest.raises((AssertionError, TypeError, ValueError)):
        gym.make("FrozenLake-v1", max_episode_steps=limit)
    for make in (partial(gym.make_vec, GRID), partial(make_env, LAKE, [1])):
        with pytest.raises(InputError, match="max_episode_steps"):
            make(max_episode_steps=limit)
    with pytest.raises(InputError, match="max_cycles"):
        competition_v0.parallel_env(max_cycles=limit)
