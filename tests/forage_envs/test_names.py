"""The name of a feature or a weight is looked up, and nothing is read into it."""

from types import MappingProxyType

import gymnasium as gym
import numpy as np
import pytest

from forage_envs import InputError, TabularModel, TabularVectorEnv, competition_v0, load_model, make_env, save_model
from forage_envs.game import values_of

BUILT_IN_NAMES = ["turn", "stay", "leave", "food", "distance", "separation", "kinds", "food_corn"]


def northerly_feature(name):
    def northerly(move):
        return move.y

    northerly.__name__ = name
    return northerly


@pytest.mark.parametrize("name", BUILT_IN_NAMES)
@pytest.mark.parametrize("world", ["ForagingAlone", "ForagingCompetition"])
def test_a_function_is_never_taken_for_the_built_in_feature_of_its_name(world, name):
    env, plain = (
        gym.make(f"forage/{world}-v0", features=[northerly_feature(called)], stay_cost=7).unwrapped
        for called in (name, "northerly")
    )
    assert env.weights == {name: 0}
    assert env.model.state_labels == plain.model.state_labels
    assert env.model.action_labels == plain.model.action_labels
    assert env.model.layout.leave_action is None
    assert np.array_equal(env.model.features, plain.model.features)
    assert np.array_equal(env.model.base_reward, plain.model.base_reward)
    assert env.model.base_reward.min() == pytest.approx(-7)


@pytest.mark.parametrize("name", BUILT_IN_NAMES)
def test_nor_is_it_when_both_animals_play(name):
    env = competition_v0.parallel_env(features=[northerly_feature(name)], stay_cost=7)
    env.reset(options={"start": ("C1", "C2")})
    _, rewards, _, _, _ = env.step({"dominant_0": 0, "subordinate_0": 4})
    assert env.weights == {f"dominant.{name}": 0, f"subordinate.{name}": 0}
    assert rewards == {"dominant_0": -7, "subordinate_0": 0}


def test_the_built_in_features_have_the_thesiss_weights():
    env = gym.make("forage/ForagingAlone-v0", features=["kinds", "distance", "stay", "turn"], stay_cost=7).unwrapped
    expected = {"food_banana": 10.6, "food_corn": 0.53, "distance": 0.65, "stay": 7, "turn": 0}
    assert env.weights == pytest.approx(expected)
    assert not env.model.base_reward.any()


def test_dotted_names_are_ordinary_features_of_one_animal(tmp_path):
    weights = {"price.discount": 100, "dominant.x": 10, "x": 1}
    save_model(TabularModel([[[1]]], [[1, 2, 3]], list(weights)), tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    env = make_env(model, weights | {"discount": 0.5})
    env.reset()
    assert env.step(0)[1] == 123
    assert TabularVectorEnv(model, weights).weights == weights

    features = [northerly_feature(name) for name in weights]
    assert gym.make("forage/ForagingAlone-v0", features=features, weights=weights).unwrapped.weights == weights


def test_a_roles_own_value_comes_before_a_shared_one():
    values = {"dominant.food": 1, "food": 2, "subordinate.stay": 3, "dominant.price.discount": 4}
    names = ["food", "stay", "price.discount"]
    assert values_of("dominant", values, names) == {"food": 1, "price.discount": 4}
    assert values_of("subordinate", values, names) == {"food": 2, "stay": 3}
    assert values_of(None, values, names) == {"food": 2}


def subordinate_weights(weights):
    return gym.make("forage/ForagingCompetition-v0", role="subordinate", weights=weights).unwrapped.weights


MAKERS = {
    "alone": lambda weights: gym.make("forage/ForagingAlone-v0", weights=weights),
    "vector": lambda weights: gym.make_vec("forage/ForagingAlone-v0", 2, weights=weights),
    "one role": subordinate_weights,
    "both roles": lambda weights: competition_v0.parallel_env(weights=weights),
}


@pytest.mark.parametrize("unknown", ["fod", "subordinate.fod", "dominant.fod", "boss.food"])
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_an_unknown_weight_is_refused(make, unknown):
    with pytest.raises(InputError, match=f"Unknown weights {unknown}"):
        make({"food": 1, "distance": 1, unknown: 1})


def test_one_animal_has_no_roles():
    with pytest.raises(InputError, match=r"Unknown weights dominant\.food"):
        MAKERS["alone"]({"dominant.food": 1})


def test_one_role_takes_its_own_weights_from_those_of_both():
    both = {"dominant.food": 1, "subordinate.food": 2, "dominant.discount": 0.5, "subordinate.discount": 0.9}
    assert subordinate_weights(both) == {"food": 2, "distance": 0.65}


def test_a_mapping_such_as_a_fit_may_hold_other_weights_if_it_lacks_none():
    fit = {"subordinate.food": 2, "subordinate.turn": 3}
    assert subordinate_weights(MappingProxyType(fit | {"distance": 1})) == {"food": 2, "distance": 1}
    with pytest.raises(InputError, match="Unknown weights"):
        subordinate_weights(MappingProxyType(fit))
