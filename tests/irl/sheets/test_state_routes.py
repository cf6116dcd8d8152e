"""Routes of states alone, where the action follows from the move."""

import numpy as np
import pandas as pd
import pytest

import irl
from forage_envs import TabularModel, blank_model
from forage_envs.transitions import from_successors
from tests.oracles import model_of

ROOMS = ["den", "big oak", "pond-2"]
RING = TabularModel(
    from_successors(np.array([[1, 2], [2, 0], [0, 1]])[..., None]), [[0], [1], [0]], ["acorns"], state_labels=ROOMS
)


def actions(trials):
    [(_, own)] = trials
    return [taken.tolist() for taken in own.actions]


@pytest.mark.parametrize("gap", [" > ", ">", " -> ", ", ", ";", " → "])
def test_routes_in_one_cell(gap):
    table = pd.DataFrame({"path": [gap.join(["den", "Big Oak", "den", "pond-2"]), None, gap.join(["2", "0"])], "x": 1})
    trials = irl.read_decisions(table, RING, route="path")
    assert actions(trials) == [[0, 1, 1], [0]] and trials.ledger["with no route"].tolist() == [3]
    assert "The first route, in row 2, was read as den > big oak > den > pond-2." in trials.notes


def test_the_other_layouts():
    wide = pd.DataFrame([["den", "big oak", "den"], ["pond-2", "den", None]], columns=["s1", "s2", "s3"])
    long = pd.DataFrame({"trial": [1, 1, 1, 2, 2], "step": [3, 2, 1, 1, 2], "s": [0, 1, 0, 2, 0]})
    assert actions(irl.read_decisions(wide, RING, route="s?")) == [[0, 1], [0]]
    for column in ({"state": "s"}, {"route": "s"}):
        assert actions(irl.read_decisions(long, RING, **column, trial="trial", order="step")) == [[0, 1], [0]]


def test_states_alone_give_the_fit_that_the_actions_give():
    grid = model_of("GridWorld", size=4, success=1)
    weights = dict.fromkeys(grid.feature_names, 2.0)
    simulated = irl.simulate(grid, weights | {"discount": 0.7}, 60, seed=0, max_steps=12)
    table = pd.DataFrame({"path": ["-".join(map(str, states)) for states in simulated.states]})
    trials = irl.read_decisions(table, grid, route="path")
    assert any("several actions that are alike" in note for note in trials.notes)  # walking into a wall is staying
    from_states, from_actions = irl.fit(trials, plain=True), irl.fit(grid, simulated, plain=True)
    assert from_states.estimates == pytest.approx(from_actions.estimates, rel=1e-5)
    assert not from_states.misfit


def test_actions_that_make_one_move_at_different_costs_are_not_guessed():
    model = TabularModel([[[0, 1], [0, 1]], [[1, 0], [1, 0]]], [[[0], [1]], [[0], [0]]], ["run"])
    assert irl.read_decisions(pd.DataFrame({"path": ["1-0"]}), model, route="path").n_decisions == 1
    with pytest.raises(irl.InputError, match="row 3: several actions can lead from 0 to 1"):
        irl.read_decisions(pd.DataFrame({"path": ["1-0", "0-1"]}), model, route="path", skip_faulty=True)


@pytest.mark.parametrize(
    ("model", "columns", "options", "message"),
    [
        (RING, {"p": ["0>1", "1>1"]}, {"route": "p"}, "row 3: no action leads from big oak to big oak"),
        (RING, {"t": 1, "p": [0, 1, 1, 2]}, {"state": "p", "trial": "t"}, "row 4: no action leads"),
        (RING, {"p": ["0 > 1 > > 0"]}, {"route": "p"}, "row 2: .*seems to be missing"),
        (RING, {"p": ["0>cave"]}, {"route": "p"}, "row 2: .*unknown state 'cave'"),
        (RING, {"p": [0, 1]}, {"route": "p"}, "--trial"),
        (RING, {"p": [0, 1]}, {"state": "p"}, "--trial"),
        (RING, {"p": [0, 1]}, {"state": "p", "route": "p"}, "or else give --route"),
        (model_of("GridWorld", size=3), {"p": ["0>1"]}, {"route": "p"}, "several actions"),
        (blank_model(2, 2, [[0], [1]], ["food"]), {"p": ["0>1"]}, {"route": "p"}, "cannot be learnt"),
    ],
)
def test_what_states_cannot_show_is_refused(model, columns, options, message):
    with pytest.raises(irl.InputError, match=message):
        irl.read_decisions(pd.DataFrame(columns), model, **options)
