import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irl
from forage_envs import competition_game
from forage_envs.worlds.competitors import empirical, level0
from irl.simulation.sheets import write_ethograms
from tests.oracles import central_differences, covers

GAME = competition_game()
OWN = {
    "dominant": {"food": 10, "distance": 0.33, "discount": 0.85},
    "subordinate": {"food": 10, "distance": 0.65, "discount": 0.65},
}
TRUTH = {f"{role}.{name}": value for role, own in OWN.items() for name, value in own.items()}
PLAY = irl.simulate_play(GAME, TRUTH, 126, levels=(1, 2), seed=0)
COLUMNS = {"array": "pentagon", "focal": "focal", "competitor": "competitor"}


@pytest.mark.parametrize("discounting", ["exponential", "present_biased", "hyperbolic", "elapsed"])
def test_levels_are_single_agent_plans_and_their_derivatives_are_exact(discounting):
    game = competition_game(4, leave=True, speed=4, handling=0.5)
    extra = {"leave": -1} | ({"present_bias": 0.6} if discounting == "present_biased" else {})
    policy = level0(game, "subordinate")
    for role in ("dominant", "subordinate", "dominant"):
        policy = irl.policy(game.model(role, policy), OWN[role] | extra, discounting=discounting)
    assert np.allclose(irl.level_policy(game, TRUTH | extra, "dominant", 3, discounting=discounting), policy)

    play = irl.simulate_play(game, TRUTH | extra, 30, seed=0, discounting=discounting)
    likelihood = irl.LevelK(levels=(3, 2), discounting=discounting).bind(irl.Dataset([(game, play)]))
    objective = likelihood.objective()
    theta = np.random.default_rng(0).uniform(0.3, 0.8, len(likelihood.parameters))
    assert np.allclose(objective(theta).gradient, central_differences(lambda t: objective(t).value, theta), atol=1e-5)


def test_the_joint_fit_recovers_both_animals_and_their_levels(tmp_path):
    fit = irl.fit_joint(GAME, irl.simulate_play(GAME, TRUTH, 2000, levels=(1, 2), seed=1))
    assert fit.levels == {"dominant": 1, "subordinate": 2} and fit.converged
    widest = {"dominant.food": 11, "dominant.distance": 0.015, "dominant.discount": 0.75}
    widest |= {"subordinate.food": 7, "subordinate.distance": 0.03, "subordinate.discount": 0.9}
    assert covers(fit, TRUTH, widest)
    fit.save(tmp_path / "fit.json")
    again = irl.Fit.load(tmp_path / "fit.json")
    assert np.array_equal(*(irl.level_policy(GAME, params, "subordinate") for params in (fit, again)))


def test_the_ladder_learns_nothing_from_held_out_trials():
    ladder = irl.fit_ladder(GAME, PLAY, depth=3)
    (held,) = ladder.held_out
    assert [rung.name for rung in ladder.rungs[::2]] == ["empirical", "level 1", "level 2", "level 3"]
    assert held.sum() == 26
    swapped = irl.fit_ladder(GAME, PLAY[np.where(held, 0, np.arange(126))], depth=3)
    for before, after in zip(ladder.rungs, swapped.rungs, strict=True):
        assert before.fit.estimates == after.fit.estimates and before.scores.sum() != after.scores.sum()


def test_the_ladder_finds_the_subordinates_depth():
    play = irl.simulate_play(GAME, TRUTH, 4000, levels=(1, 2), seed=0)
    assert irl.fit_ladder(GAME, play).best("subordinate").name == "level 2"


def test_a_move_that_the_competitor_never_makes_is_used_or_counted():
    model, data = GAME.model("dominant", empirical(GAME, "subordinate")), PLAY.view(GAME, "dominant")
    unexpected = model.transitions.data[model.find(data.state, data.action, data.next_state)] == 0
    count = len(set(data.trial[unexpected]))
    assert count and irl.fit(model, data, intervals=False).n_trials == 126
    fit = irl.fit(model, data, likelihood="trajectory", fixed={"discount": 0.9}, intervals=False)
    assert fit.n_trials == 126 - count and f"{count} trials with zero probability" in fit.verdict
    assert irl.log_likelihood(model, data, fit) == -np.inf


@pytest.mark.parametrize(
    ("focal", "competitor", "expected"),
    [
        ("C3 C4 C2", "C1 B5", ["C3 and C1, food on C2 C4 B5", "C4 and B5, food on C2", "C2 and B5, no food left"]),
        (
            "C3 rsC4.rsC2",
            "ae-n.paC1.paB5",
            [
                "C3 and C1, food on C2 C4 B5",
                "C3 and B5, food on C2 C4",
                "C4 and B5, food on C2",
                "C2 and B5, no food left",
            ],
        ),
        (
            "C3 ap-ag.vo C4.B5",
            "ae-n.rsC1 rt rsC2",
            ["C3 and C1, food on C2 C4 B5", "C4 and C2, food on B5", "B5 and C2, no food left"],
        ),
    ],
)
def test_the_thesis_ethograms_from_either_side(focal, competitor, expected):
    frame = pd.DataFrame(
        {"focal": [focal, competitor], "competitor": [competitor, focal], "role": ["Dom", "subordinate"]}
    )
    ((game, play),) = irl.read_ethograms(frame, **COLUMNS, role="role")
    assert [[game.layout.label(state) for state in states] for states in play.sides[0].states] == [expected] * 2


def test_trials_that_cannot_be_expressed_are_counted():
    rows = [
        ("C1 vo C2", "C3 C4", "", 900, 800),
        ("C1 C2", "C3 C4", "B5", 900, 800),
        ("C1 C2", "ae-n C4", "", 900, 800),
        ("C1 C2", "", "", 900, 800),
        ("C1 C2", "C3 C4", "", 900, 900),
        ("C1", "C3", "", 900, 800),
        ("C1 C2", "vo", "", 900, 800),
    ]
    frame = pd.DataFrame(rows, columns=["focal", "competitor", "competitor 2", "mine", "theirs"])
    trials = irl.read_ethograms(frame, **COLUMNS | {"competitor": "competitor*"}, ranks=["mine", "theirs"])
    fates = {int(rows[0]): fate for fate, rows in trials.ledger.items()}
    for row, word in enumerate(["used", "three", "late", "fewer than two", "equal", "no move", "no platform"], 2):
        assert word in fates[row]
    assert "'vo' ×1" in repr(trials)
    with pytest.raises(irl.InputError, match="--dominant lower"):
        irl.read_ethograms(frame.assign(mine=1, theirs=2), **COLUMNS, ranks=["mine", "theirs"])
    with pytest.raises(irl.InputError, match="rows 2-8: in column 'focal', unknown platform 'rsC5'"):
        irl.read_ethograms(frame.assign(focal="C1 rsC5", competitor="C2"), **COLUMNS, ranks=["mine", "theirs"])


def test_the_command_matches_python(cli):
    write_ethograms("sheet.csv", GAME, PLAY)
    result = cli(
        "compete", "sheet.csv", *(f"--{k}={v}" for k, v in COLUMNS.items()), "--role", "role", "--json", "fit.json"
    )
    saved = json.loads(Path("fit.json").read_text())
    assert "likeliest levels" in result.out and len(saved["ladders"][0]["rungs"]) == 6
    assert saved["fits"][0]["log_likelihood"] == pytest.approx(
        irl.fit_joint(GAME, PLAY, intervals=False).log_likelihood
    )


def test_the_demo(cli):
    out = cli("demo", "--competition").out
    assert "simulated" in out and "dominant at level 1 and the subordinate at level 2" in out
