"""`moves` and `allowed`, against the tables that they read."""

import numpy as np
import pytest

from forage_envs import InputError, competition_game
from forage_envs.worlds.foraging_states import foraging_layout
from tests.oracles import model_of, random_problem


@pytest.mark.parametrize("n_pairs", [0, 1, 300, 10_000])
@pytest.mark.parametrize("by_transition", [False, True])
def test_a_models_moves_match_the_arrays_it_was_built_from(by_transition, n_pairs):
    problem = random_problem(1, masked=True, by_transition=by_transition)
    model, rng = problem.model, np.random.default_rng(0)
    states = rng.choice(np.flatnonzero(~problem.terminal), n_pairs)
    actions = rng.integers(model.n_actions, size=n_pairs)

    moves = model.moves(states, actions)
    reward = moves.features @ [problem.params["a"], problem.params["b"]] + moves.base_reward
    assert moves.successors.shape == (n_pairs, model.n_states)
    assert np.allclose(moves.successors.toarray(), problem.transitions[states, actions])
    assert np.allclose(reward, problem.mean_reward[states, actions])
    assert moves.durations is None
    assert np.array_equal(model.allowed(states), problem.mask[states])


def test_sparse_features_and_narrow_integers():
    model = model_of("GridWorld", size=10, features="cells", success=1)
    states, north = np.array([99, 0, 99], np.int8), np.zeros(3, np.int8)
    moves = model.moves(states, north)
    assert np.array_equal(moves.features, np.eye(100)[[99, 0, 99]])
    assert np.array_equal(moves.successors.toarray(), np.eye(100)[[89, 0, 89]])


def test_durations_are_travel_and_handling():
    model = model_of("ForagingAlone", speed=2, handling=1)
    moves = model.moves(np.full(2, model.layout.locate("C1")), np.array([0, 1]))
    assert moves.durations == pytest.approx([1, 5 / 2 + 1])


@pytest.mark.parametrize("mover", [0, 1])
def test_a_games_moves_match_its_model_against_a_competitor_with_one_move(mover):
    game = competition_game(4, stay_cost=3, leave=True, features=["food", "separation"], speed=2, handling=1)
    states = np.flatnonzero(~game.sides["dominant"].terminal & ~game.sides["subordinate"].terminal)
    actions = np.random.default_rng(0).integers(game.n_actions, size=(game.n_states, 2))
    model = game.model(game.roles[mover], competitor=np.eye(game.n_actions)[actions[:, 1 - mover]])

    moves = game.moves(states, actions[states], mover)
    rows = states * game.n_actions + actions[states, mover]
    assert np.array_equal(moves.successors.toarray(), model.transitions.toarray()[rows])
    assert np.allclose(moves.features, model.features[rows])
    assert np.array_equal(moves.base_reward, model.base_reward.ravel()[rows])
    assert np.array_equal(moves.durations, model.durations.ravel()[rows])
    assert np.array_equal(game.allowed(states), model.action_mask[states])


def test_approach_positions_are_numbered_both_ways():
    layout = foraging_layout(model_of("ForagingAlone", approach={"gate": (0, 9), "den": (9, 0)}, leave=True))
    starts = np.array([layout.start_at_approach(1), layout.start_at_approach(0)])
    assert [layout.start_label(state) for state in starts] == ["den", "gate"]
    assert layout.approach_of(starts).tolist() == [1, 0]
    assert layout.has_approach and layout.leave_action == 5


def test_only_a_foraging_world_has_a_foraging_layout():
    with pytest.raises(InputError, match="foraging world"):
        foraging_layout(model_of("GridWorld"))
