"""The ladder, the joint fit and the PettingZoo environments."""

import numpy as np

import irl
from forage_envs import competition_game, competition_v0
from scripts.benchmark.measure import Row, isolated, memory_row, seconds
from scripts.benchmark.problems import RIVALS, foraging, scattered_array


def rows():
    game, (model, data, _) = competition_game(), foraging()
    play, alone = (
        irl.simulate_play(game, RIVALS, 126, levels=(1, 2), seed=0),
        seconds(lambda: irl.fit(model, data, intervals=False)),
    )
    yield Row(
        "Ladder to level 2, both roles, 126 trials",
        seconds(lambda: irl.fit_ladder(game, play)),
        "one fit alone, 753 trials",
        alone,
        within=20,
    )
    yield Row("Joint fit, four pairs of levels, with intervals", seconds(lambda: irl.fit_joint(game, play)))
    yield memory_row("Ladder and joint fit on 8 platforms", isolated(_eight_platforms)[1], 2)
    moves = [
        dict(zip(("dominant_0", "subordinate_0"), pair, strict=True))
        for pair in np.random.default_rng(0).integers(5, size=(5000, 2))
    ]
    parallel, turns = competition_v0.parallel_env(), competition_v0.env()
    yield Row("PettingZoo parallel step", seconds(lambda: _run_parallel(parallel, moves)) / len(moves))
    yield Row("PettingZoo AEC turn", seconds(lambda: _run_turns(turns, moves)) / len(moves))


def _eight_platforms():
    game = competition_game(scattered_array(8))
    play = irl.simulate_play(game, RIVALS, 300, levels=(1, 2), seed=0)
    assert (
        irl.fit_ladder(game, play).best("dominant").fit.converged and irl.fit_joint(game, play, levels=(1, 2)).converged
    )


def _run_parallel(env, moves):
    for move in moves:
        if not env.agents:
            env.reset()
        env.step(move)


def _run_turns(env, moves):
    env.reset()
    for move in moves:
        if any(env.last()[2:4]):
            env.reset()
        env.step(move[env.agent_selection])
