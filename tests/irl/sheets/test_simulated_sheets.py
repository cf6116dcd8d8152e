"""What is simulated can be read back."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forage_envs
import irl
from forage_envs.worlds.platforms import Z_ARRAY
from irl.simulation.sheets import simulate_sheet, write_ethograms
from tests.irl.sheets.samples import CLEAN, written
from tests.oracles import covers, model_of


def test_simulate_spares_real_data_and_an_idle_group_stops_no_other(cli):
    command = (
        "simulate",
        written(CLEAN + "idle,6\n"),
        "--array=z",
        "--param=food=1",
        "--param=distance=1",
        "--param=discount=0",
    )
    assert "left alone" in cli(*command).error
    assert "hold no choice: idle" in cli("fit", "sheet.csv", "--array=z", "--route=Route", "--by=ID").out
    Path("sheet.csv").unlink()
    assert cli(*command).error is None and cli(*command).error is None


@pytest.mark.parametrize("leave", [False, True])
def test_simulated_play_survives_a_sheet(leave):
    game = forage_envs.competition_game(leave=leave)
    play = irl.simulate_play(
        game, {"food": 5, "distance": 0.3, "discount": 0.7, **({"leave": -1} if leave else {})}, 200, seed=0
    )
    write_ethograms("sheet.csv", game, play)
    ((_, again),) = irl.read_ethograms(
        "sheet.csv", array="pentagon", focal="focal", competitor="competitor", role="role", leave=leave
    )
    assert np.array_equal(again.sides[0].next_state, play.sides[0].next_state)


def test_fit_reads_back_what_simulate_writes(cli):
    written("platform,x,y,food\n=A1,0,0,1\n+B,5,0,0.2\nBig C,0,6,0.2\n@D,4,4,0.2\n", "array.csv")
    truth = {"food": 5, "distance": 0.6, "discount": 0.7}
    cli("simulate", "sheet.tsv", "--array=array.csv", "--move-bait", *(f"--param={k}={v}" for k, v in truth.items()))
    cells = Path("sheet.tsv").read_text().replace("\n", "\t").split("\t")
    assert "simulated" in cells and not any(cell.startswith(tuple("=+@")) for cell in cells)
    cli("fit", "sheet.tsv", "--array=array.csv", "--route=route", "--bait=bait", "--json=fit.json")
    assert covers(irl.Fit.load("fit.json"), truth, widest={"food": 2.2, "distance": 0.15, "discount": 0.16})


def test_a_table_of_decisions_with_a_saved_model(cli):
    model = model_of("GridWorld")
    data = irl.simulate(model, {"goal": 5, "discount": 0.7}, 40, seed=0, max_steps=20)
    frame = pd.DataFrame(
        {"s": data.state, "a": np.array(model.action_labels)[data.action], "trial": data.trial, "t": data.step}
    )
    forage_envs.save_model(model, "grid.npz")
    command = "fit-table table.csv --model grid.npz --state s --action a --trial trial --order t --json fit.json"
    frame.sample(frac=1, random_state=0).to_csv("table.csv")
    cli(*command.split())
    assert json.loads(Path("fit.json").read_text())["fits"][0]["log_likelihood"] == pytest.approx(
        irl.fit(model, data).log_likelihood
    )
    frame[:2].assign(s=[0, 24]).to_csv("table.csv")
    assert "row 2: impossible move; state 0" in cli(*command.split()).error


@pytest.mark.parametrize("approach", [None, "equidistant", "nearest"])
def test_a_simulated_sheet_holds_the_simulated_trials(approach):
    params = {"food": 6, "distance": 0.5, "leave": -3, "discount": 0.5}
    simulate_sheet("sheet.csv", Z_ARRAY, params, 40, seed=0, approach=approach, leave=True)
    model = model_of("ForagingAlone", array="z", approach=approach, leave=True)
    expected = irl.simulate(model, params, 40, seed=0)
    ((_, trials),) = irl.read_trials("sheet.csv", array="z", route="route", approach=approach, leave=True)
    assert trials.state.tolist() == expected.state.tolist()
    assert trials.action.tolist() == expected.action.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--no-leave --param=leave=3", "Leaving is ruled out"),
        ("--no-leave --param=leave=3 --individuals=5 --spread=food=1", "Leaving is ruled out"),
        ("--stay-cost=2 --param=stay=-1", "given twice"),
    ],
)
def test_a_value_that_the_world_rules_out_is_not_simulated_or_planned(cli, options, message):
    values = "--param=food=4", "--param=distance=1", "--param=discount=0.5"
    assert message in cli("simulate", "new.csv", "--array=z", *values, *options.split()).error
    assert message in cli("plan", "--array=z", *values, *options.split()).error
