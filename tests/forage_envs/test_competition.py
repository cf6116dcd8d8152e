import gymnasium as gym
import numpy as np
import pettingzoo
import pettingzoo.test as zoo
import pytest
from scipy import stats

import irl
from forage_envs import InputError, competition_game, competition_v0
from forage_envs.worlds.competitors import empirical, level0
from tests.oracles import model_of

GAME = competition_game()
TRIANGLE = competition_game({"C1": (0, 0, 1), "C2": (1, 0, 1), "C3": (0, 1, 1)})


def outcomes(model, state, action):
    row = model.transitions[[state * model.n_actions + action]].toarray()[0]
    return {model.state_labels[s]: round(row[s], 3) for s in np.flatnonzero(row)}


def test_states_and_the_ten_starts():
    starts = {GAME.layout.label(state).partition(",")[0] for state in np.flatnonzero(GAME.initial)}
    others = {"C1": "C2 C3 C4 B5", "C2": "C1 C3 C4 B5", "B5": "C1 C2"}
    assert GAME.n_states == 240
    assert starts == {f"{first} and {second}" for first in others for second in others[first].split()}


def test_tables_5_3_and_5_6():
    start = TRIANGLE.layout.locate(("C1", "C2"))
    play = irl.Play([[start]] * 3, [[2]] * 3, [[2], [2], [1]])
    counted = TRIANGLE.model("dominant", irl.empirical_competitor(TRIANGLE, play, "subordinate"))
    planned = TRIANGLE.model("dominant", np.tile([0.01, 0.09, 0.9], (TRIANGLE.n_states, 1)))
    for action, (name, food) in enumerate([("C1", "food on C3"), ("C2", "food on C3"), ("C3", "no food left")]):
        to_c1, to_c2, to_c3 = f"{name} and C1, {food}", f"{name} and C2, {food}", f"{name} and C3, no food left"
        assert outcomes(counted, start, action) == {to_c2: 0.333, to_c3: 0.667}
        assert outcomes(planned, start, action) == {to_c1: 0.01, to_c2: 0.09, to_c3: 0.9}


def test_renormalisation_and_its_corner_case():
    policy, labels = empirical(GAME, "dominant"), GAME.joint.state_labels
    assert policy[labels.index("C2 and C3, food on C1 B5")] == pytest.approx([0.609, 0.131, 0, 0, 0.260], abs=1e-3)
    assert empirical(GAME, "dominant", np.zeros((5, 5)))[labels.index("C4 and C3, food on C2")].tolist() == [
        0,
        0.5,
        0,
        0.5,
        0,
    ]


def test_thesis_probabilities():
    def policy(role, competitor, *values):
        model = model_of("ForagingCompetition", role=role, competitor=competitor)
        return irl.policy(model, dict(zip(("food", "distance", "discount"), values, strict=True)))

    dominant = policy("dominant", "level0", 10.24, 0.335, 0.855)
    subordinate = policy("subordinate", dominant, 10.101, 0.65, 0.654)
    start, _ = gym.make("forage/ForagingCompetition-v0", role="subordinate").reset(options={"start": ("C2", "C1")})
    assert (dominant[start, 4], *subordinate[start, [1, 4]]) == pytest.approx((0.9475, 0.8952, 0.0079), abs=1e-4)
    states = np.flatnonzero(~GAME.layout.has_food(slice(None))[:, 4] & ~GAME.joint.terminal)
    stays = [np.median(own[states, GAME.layout.places[states, i]]) for i, own in enumerate((dominant, subordinate))]
    assert stays == pytest.approx((0.652, 0.907), abs=1e-3)


def test_the_dominant_takes_shared_food():
    env = competition_v0.parallel_env(weights={"food": 10, "distance": 0, "subordinate.distance": 1})
    env.reset(options={"start": ("C1", "C4")})
    assert env.step({"dominant_0": 4, "subordinate_0": 4})[1] == pytest.approx({"dominant_0": 10, "subordinate_0": -5})
    assert env.step({"dominant_0": 4, "subordinate_0": 2})[1]["subordinate_0"] == pytest.approx(0.5 - 8.09, abs=1e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("settings", [{}, {"observation": "factored"}, {"leave": True, "array": "z"}])
def test_pettingzoo_conformance(settings):
    def make(kind):
        return lambda **more: pettingzoo.make(kind, "forage/competition-v0", **settings, **more)

    zoo.parallel_api_test(make("parallel")(), 300)
    zoo.api_test(make("aec")(), 300)
    zoo.parallel_seed_test(make("parallel"))
    zoo.seed_test(make("aec"), 50)
    zoo.state_test(make("aec")(), make("parallel")())
    assert make("aec")().unwrapped.game.n_actions == (7 if "leave" in settings else 5)


def test_pettingzoo_rendering():
    zoo.render_test(competition_v0.env)


@pytest.mark.parametrize(("role", "other"), [("dominant", "subordinate"), ("subordinate", "dominant")])
def test_playing_a_fixed_competitor_matches_the_single_agent_model(role, other):
    env, rng, competitor = competition_v0.parallel_env(), np.random.default_rng(0), level0(GAME, other)
    single = gym.make("forage/ForagingCompetition-v0", role=role, competitor=competitor).unwrapped
    model, start, seen = single.model, GAME.layout.locate(("C1", "C3")), np.zeros((5, 240))
    rewards = model.transition_reward(single.weights)
    for action in np.arange(5000) % 5:
        env.reset(options={"start": start})
        states, paid, *_ = env.step({f"{role}_0": action, f"{other}_0": rng.choice(5, p=competitor[start])})
        seen[action, states[f"{role}_0"]] += 1
        assert paid[f"{role}_0"] == pytest.approx(
            rewards[model.find(*np.array([[start], [action], [states[f"{role}_0"]]]))][0]
        )
    expected = 1000 * model.transitions[start * 5 : start * 5 + 5].toarray()
    assert stats.chisquare(seen[expected > 0], expected[expected > 0], ddof=4).pvalue > 1e-3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"array": "z", "competitor": "empirical"}, "published"),
        ({"competitor": np.ones((240, 5))}, "not a distribution"),
        ({"array": 14}, "GB"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        model_of("ForagingCompetition", **settings)
