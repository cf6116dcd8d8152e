"""The order of trials, crossed groups and comparisons in `where`. All sheets are made up."""

import pandas as pd
import pytest

import irl
from forage_envs import TabularModel
from irl.cli.parsing import filters


def read(options, **columns):
    return irl.read_trials(pd.DataFrame({"route": "123"} | columns), array="z", route="route", **options)


def n_earlier(data):
    [(_, trials)] = data
    return trials.past.history.n_earlier[trials.past.position].tolist()


@pytest.mark.parametrize(
    "when",
    [
        ["10", "9", "11"],
        ["2,5", "2,25", "3"],
        ["12:30 pm", "9:05 am", "1:00 pm"],
        ["2024-02-01", "2024-01-02", "2025-01-01 08:00"],
        ["10 Feb 2024", "Jan 11, 2024", "1-Mar-24"],
        ["01/02/2024", "02/01/2024", "13/02/2024"],
        ["02/01/2024", "01/02/2024", "02/13/2024"],
        ["1.2.24 10:00", "1.2.24 9:00", "1.2.24 23:00"],
    ],
)
def test_trials_are_put_in_order_by_numbers_times_or_dates(when):
    assert n_earlier(read({"sequence": "when"}, when=when)) == [1, 0, 2]


def test_each_individual_has_its_own_order():
    columns = {"who": list("abAb"), "when": [2, 2, 1, 3]}
    assert n_earlier(read({"sequence": "when", "individual": "who"}, **columns)) == [1, 0, 0, 1]
    assert n_earlier(read({"sequence": "rows", "individual": "who"}, **columns)) == [0, 0, 1, 1]
    assert not read({"individual": "who"}, **columns).has_sequence


@pytest.mark.parametrize(
    ("when", "message"),
    [
        (["1", "2", "1.0"], r"rows 2, 4: .* is tied .*--individual"),
        (["1", "", "2"], "row 3: column 'when' is empty"),
        (["", "", ""], "rows 2, 3, 4: column 'when' is empty"),
        (["1", "soon", "2"], "row 3: .*'soon'"),
        (["1", "2", "9:00"], "rows 3, 4: .* mixes"),
        (["1.9", "1.10", "2"], "rows 2, 3: .* ambiguous"),
        (["01/02/2024", "02/01/2024", "03/03/2024"], "rows 2, 3: .* the day first or with the month"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "row 4: .* as the others"),
    ],
)
def test_an_order_that_is_in_doubt_is_refused_by_row(when, message):
    with pytest.raises(irl.InputError, match=message):
        read({"sequence": "when"}, when=when)


def test_with_one_visit_a_row_the_order_is_written_once_or_is_each_visits_time():
    options, columns = {"trial": "trial", "sequence": "when"}, {"route": [1, 2, 3, 4], "trial": list("xxyy")}
    for when in (["", "2", "1", ""], [2, 2, 1, 1], ["9:10", "9:11", "9:00", "9:05"]):
        assert n_earlier(read(options, when=when, **columns)) == [1, 0]
    with pytest.raises(irl.InputError, match="before another has ended"):
        read(options, when=[1, 3, 2, 4], **columns)


def test_decisions_take_a_sequence_too():
    task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
    sheet = pd.DataFrame({"s": 0, "a": [0, 1, 1], "when": [3, 1, 2]})
    assert n_earlier(irl.read_decisions(sheet, task, state="s", action="a", sequence="when")) == [2, 0, 1]


def test_several_columns_are_crossed():
    columns = {"species": list("AABBb"), "sex": list("fmfmm")}
    groups = read({"by": ["species", "sex"]}, **columns).groups()
    assert {name: len(group) for name, group in groups.items()} == {"A / f": 1, "A / m": 1, "B / f": 1, "B / m": 2}
    assert list(read({"by": ["sex", "Sex"]}, **columns).groups()) == ["f", "m"]
    assert len(read({}, **columns).groups(["sex", "species"])) == 5
    with pytest.raises(irl.InputError, match="would be called 'a / b / c'"):
        read({"by": ["x", "y"]}, x=["a / b", "a"], y=["c", "b / c"])


ANIMALS = {"age": ["2", "10", "3.5", "NA"], "name": ["Ada", "Bo", "", "Cy"], "a>b": ["<5", "5", "5", "5"]}


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (["name!=ada"], [3, 4, 5]),
        (["name != Ada", "NAME!=Bo", "name!="], [5]),
        (["age!=NA", "age>2"], [3, 4]),
        (["name!=Cy", "age>=2", "age<10"], [2, 4]),
        (["name=Ada", "name=Bo", "name!=", "age<=3.5"], [2]),
        (["a>b=<5"], [2]),
    ],
)
def test_where_compares(where, rows):
    data = read({"where": filters(where)}, **ANIMALS)
    assert data.table["row"].tolist() == rows and len(data.ledger["filtered out"]) == 4 - len(rows)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"age": {">": 2}}, "row 5: in column 'age', 'NA' is not a number.*age!=NA"),
        ({"age": {">": "old"}}, "age> needs a number"),
        ({"age": {"=>": 2}}, "must be one of"),
        ({"name": {"!=": "Adda"}}, "That column holds Ada"),
        ({"age": {"!=": "NA", ">": 10}}, "match all of age!=NA, age>10"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(where, message):
    with pytest.raises(irl.InputError, match=message):
        read({"where": where}, **ANIMALS)


def test_a_value_written_once_for_a_trial_cannot_exclude_only_its_row():
    with pytest.raises(irl.InputError, match="row 3: sex must be filled in on every row"):
        read({"trial": "t", "where": {"sex": {"!=": "f"}}}, route=[1, 2, 3, 4], t=[1, 1, 2, 2], sex=["f", "", "m", ""])


@pytest.mark.parametrize(
    "masses", [["1,200.5", "950.5"], ["1.200,5", "950,5"], ["1 200,5", "950"], ["1'001'200.5", "950"]]
)
def test_a_number_with_both_its_marks_is_not_ambiguous(masses):
    table = pd.DataFrame({"mass": masses, "route": "12"})
    assert irl.read_trials(table, array="z", route="route", where={"mass": {">": 1200}}).table["row"].tolist() == [2]
