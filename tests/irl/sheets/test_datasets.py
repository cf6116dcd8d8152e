"""The sheet's columns and rows follow their trials. All the sheets here are made up."""

import pandas as pd
import pytest

import irl
from tests.irl.sheets.samples import read, written
from tests.oracles import model_of

BAITED = """ID,Route,Bait,Tag,Sex,Note
a,12345,4,007,f,
b,21,1,NA,m,wet
a,,4,007,f,lost
c,543,4,1.0,f,
b,13524,1,NA,m,
"""
VISITS = """Trial,When,Route,ID,Weather,Posture
2,2,5,b,,sits
1,1,1,a,Rain,sits
2,1,6,b,sun,sits
1,3,3,a,rain,stands
1,2,2,a,,sits
"""


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def baited(**options):
    return read(written(BAITED), array="pentagon", bait="Bait", **options)


def test_every_column_follows_its_trial_to_its_task():
    table = baited().table
    assert list(table) == ["task", "individual", "steps", "row", "ID", "Route", "Bait", "Tag", "Sex", "Note"]
    assert table["row"].tolist() == [3, 6, 2, 5]
    assert table["task"].tolist() == [0, 0, 1, 1]
    assert table["steps"].tolist() == [len(route) - 1 for route in table["Route"]]
    assert cells(table["Tag"]) == ["NA", "NA", "007", "1.0"]
    assert cells(table["Note"]) == ["wet", None, None, None]


def test_only_repetitive_columns_are_categoricals_and_they_hold_only_what_was_used():
    table = baited(where={"Sex": "f"}).table
    assert table["Sex"].cat.categories.tolist() == ["f"]
    assert table["Route"].dtype != "category"


def test_a_column_that_changes_within_a_trial_is_kept_by_row():
    trials = read(written(VISITS), trial="Trial", order="When")
    assert trials.columns.to_dict("list") == {
        "row": [2, 3],
        "Trial": ["2", "1"],
        "ID": ["b", "a"],
        "Weather": ["sun", "Rain"],
    }
    assert trials.rows.index.tolist() == [(0, 4), (0, 2), (1, 3), (1, 6), (1, 5)]
    assert trials.rows["Posture"].tolist() == ["sits", "sits", "sits", "sits", "stands"]
    assert trials.groups("Weather")["Rain"].rows.index.tolist() == [(0, 3), (0, 6), (0, 5)]


def test_odd_headers_lose_no_column():
    titles = "ID,Route,note,note,note (2),NOTE,row,row (sheet),task,task (sheet),7,*"
    table = read(written(f"{titles},\na,12,{','.join('bcdefghijk')},unnamed\n")).table
    assert table.iloc[0].to_dict() == {
        "task": 0,
        "individual": "a",
        "steps": 1,
        "row": 2,
        "ID": "a",
        "Route": "12",
        "note": "b",
        "note (3)": "c",
        "note (2)": "d",
        "NOTE": "e",
        "row (sheet) (sheet)": "f",
        "row (sheet)": "g",
        "task (sheet) (sheet)": "h",
        "task (sheet)": "i",
        "7": "j",
        "*": "k",
    }


def test_a_group_of_a_group_accounts_for_every_row():
    ledger = baited().groups("Sex")["f"].by_individual()["c"].ledger
    assert {fate: rows.tolist() for fate, rows in ledger.items()} == {
        "used, but incomplete": [5],
        "title or header": [1],
        "with no route": [4],
        "in another group": [2, 3, 6],
    }


def test_another_world_keeps_the_trials_and_their_columns():
    later = baited().groups("Sex")["f"].under(leave=True)
    assert later.table[["individual", "row", "steps"]].to_numpy().tolist() == [["a", 2, 4], ["c", 5, 3]]
    assert later.ledger["used, ending with a decision to leave"].tolist() == [5]
    for options, message in (
        ({"approach": "nearest"}, "do not record that approach"),
        ({"leaf": 1}, "no setting leaf"),
    ):
        with pytest.raises(irl.InputError, match=message):
            later.under(**options)


def test_ethograms_keep_the_columns_of_the_trials_that_are_used():
    frame = pd.DataFrame({"f": ["C1 C2", "C1 C2"], "c": ["vo C4", "C3 C4"], "role": "dom", "day": [1, 2]})
    trials = irl.read_ethograms(frame, array="pentagon", focal="f", competitor="c", role="role")
    assert trials.table[["row", "day"]].to_numpy().tolist() == [[3, "2"]]


def test_decisions_keep_their_columns_and_their_one_model():
    frame = pd.DataFrame({"s": [0, 1], "a": [1, 1], "day": [1, 2]})
    trials = irl.read_decisions(frame, model_of("GridWorld"), state="s", action="a")
    assert trials.table["day"].tolist() == ["1", "2"]
    with pytest.raises(irl.InputError, match="leave can be changed only for trials on arrays"):
        trials.under(leave=True)


def test_a_printed_dataset_passes_no_control_code_to_the_terminal():
    array = {"\x1b[31mA": (0, 0, 1), "B": (1, 0, 1)}
    shown = str(irl.read_trials(pd.DataFrame({"route": ["\x1b[31mA > B"]}), array=array, route="route"))
    assert "\x1b" not in shown and r"read as \x1b[31mA > B" in shown
