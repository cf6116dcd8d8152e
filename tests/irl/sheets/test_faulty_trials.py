"""Refusals that stay short, and faulty trials that are set aside on request."""

import numpy as np
import pandas as pd
import pytest

import irl
from tests.irl.sheets.samples import LONG, read, routes, written
from tests.oracles import model_of

FAULTY = "in a faulty trial"


def test_advice_is_given_once_and_a_refusal_fits_on_a_screen():
    table = pd.DataFrame({"ID": "a", "Route": [f"1-2-q{row % 40}" if row % 2 else "12" for row in range(20_000)]})
    with pytest.raises(irl.InputError) as refusal:
        read(table)
    message = str(refusal.value)
    assert message.count("--ignore") == message.count("The platforms are") == 1 and len(message) < 2000
    assert len(read(table, skip_faulty=True).ledger[FAULTY]) == 10_000


def test_faults_of_every_stage_are_set_aside_and_every_row_is_counted_once():
    sheet = written(
        "ID,Route,Site,Age\na,123456,z,3\nb,127,z,3\n,12,z,3\nc,1,2,3,4,5\nd,12,moon,3\ne,12,z,old\nf,9,z,0\ng,21,z,4\n"
    )
    trials = read(sheet, array={"z": "z"}, array_column="Site", where={"Age": {">": 1}}, skip_faulty=True)
    assert routes(trials) == ["123456", "21"]
    assert trials.ledger[FAULTY].tolist() == [3, 4, 5, 6, 7] and trials.ledger["filtered out"].tolist() == [8]
    assert np.sort(np.concatenate(list(trials.ledger.values()))).tolist() == list(range(1, 10))
    assert any(note.startswith("Set aside 5 faulty trials. Row") for note in trials.notes)


def test_a_whole_trial_goes_with_its_faulty_row():
    sheet = written("ID,Trial,When,Route\na,1,1,1\na,1,2,9\na,1,3,3\na,2,1,4\na,2,2,5\n")
    with pytest.raises(irl.InputError, match="use the others, give --skip-faulty"):
        read(sheet, **LONG)
    trials = read(sheet, **LONG, skip_faulty=True)
    assert routes(trials) == ["45"] and trials.ledger[FAULTY].tolist() == [2, 3, 4]


@pytest.mark.parametrize("row", ["a,,9:02,2", ",1,9:02,2", "a,#REF!,9:02,2", "a,1,9:02,2,x,y"])
def test_a_row_of_no_known_trial_is_never_skipped(row):
    sheet = written(f"ID,Trial,When,Route\na,1,9:01,1\n{row}\na,1,9:03,3\na,2,9:11,4\na,2,9:12,5\n")
    with pytest.raises(irl.InputError, match=r"(?s)row 3.*cannot be skipped"):
        read(sheet, **LONG, skip_faulty=True)


def test_skipping_is_not_offered_where_most_trials_are_faulty():
    sheet = written("ID,Route\na,17\nb,27\nc,12\n")
    with pytest.raises(irl.InputError) as refusal:
        read(sheet)
    assert "--skip-faulty" not in str(refusal.value)
    with pytest.raises(irl.InputError, match="would leave none"):
        read(sheet, where={"ID": ["a", "b"]}, skip_faulty=True)


def test_the_other_readers_skip_too():
    table = pd.DataFrame({"f": ["C1 C2", "C1 C9"], "c": "C3 C4", "role": "d"})
    contests = irl.read_ethograms(table, array="pentagon", focal="f", competitor="c", role="role", skip_faulty=True)
    assert contests.ledger[FAULTY].tolist() == [3]
    table = pd.DataFrame({"trial": [1, 1, 2, 2], "state": [0, 8, 0, 0], "action": 0})
    grid = model_of("GridWorld", size=3)
    decisions = irl.read_decisions(table, grid, state="state", action="action", trial="trial", skip_faulty=True)
    assert decisions.ledger[FAULTY].tolist() == [2, 3] and decisions.n_decisions == 2


SPECIES = "Species,Route\nVervet,12\n,13\nColobus,14\n,15\n"


@pytest.mark.parametrize(("wanted", "rows"), [("Vervet", "rows 3, 5"), ({"!=": "Vervet"}, "row 3")])
def test_an_empty_cell_in_a_filter_may_mean_as_above(wanted, rows):
    with pytest.raises(irl.InputError, match=f"{rows}: column 'Species' is empty"):
        read(written(SPECIES), individual=None, where={"Species": wanted})


@pytest.mark.parametrize(
    ("sheet", "where", "expected"),
    [
        (SPECIES, {"Species": {"=": "Vervet", "!=": ""}}, ["12"]),
        (SPECIES, {"Species": ["Vervet", ""]}, ["12", "13", "15"]),
        (SPECIES, {"Species": "Vervet", "Route": [12, 14]}, ["12"]),
        ("Bad,Route\nyes,12\n,13\n", {"Bad": {"!=": "yes"}}, ["13"]),
        ("Notes,Species,Route\n,Vervet,12\nA footnote,,\n", {"Species": "Vervet"}, ["12"]),
    ],
)
def test_an_empty_cell_in_a_filter_is_no_fault_where_its_meaning_is_clear(sheet, where, expected):
    assert routes(read(written(sheet), individual=None, where=where)) == expected


def test_an_animal_may_be_called_unknown():
    sheet = written("ID,Trial,When,Route\nunknown,1,1,1\nunknown,1,2,9\nunknown,2,1,4\nunknown,2,2,5\n")
    assert routes(read(sheet, **LONG, skip_faulty=True)) == ["45"]
