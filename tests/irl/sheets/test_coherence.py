"""With one visit a row, a trial is one coherent thing: not several under one name, nor one that has lost rows."""

import numpy as np
import pandas as pd
import pytest

import irl
from tests.irl.sheets.samples import routes

BY_TIME = {"route": "site", "trial": "trial", "order": "time"}
BY_NUMBER = {"route": "site", "trial": "trial", "order": "visit"}
AS_THEY_STAND = {"route": "site", "trial": "trial"}


def log(*trials, **columns):
    """Make up a row for each visit. A trial is its name, its route, and the minute at which it starts."""
    rows = [
        {"trial": name, "site": site, "visit": step + 1, "time": f"{9 + start // 60}:{start % 60:02}:{step * 7:02}"}
        for name, route, start in trials
        for step, site in enumerate(route)
    ]
    return pd.DataFrame(rows).assign(**columns)


def read(table, **options):
    return routes(irl.read_trials(table, array="z", **options))


def by_trial(*values, sizes):
    return np.repeat(values, sizes)


TWO_ROUNDS = [(1, "123", 0), (2, "345", 10), (1, "654", 60), (2, "213", 70)]
ROUND = by_trial("a", "b", sizes=[6, 6])


@pytest.mark.parametrize("options", [BY_NUMBER, AS_THEY_STAND], ids=["tied", "apart"])
def test_the_column_that_separates_trials_is_named_whatever_it_is_called(options):
    table = log(*TWO_ROUNDS, line=range(12), weather=["dry"] * 12, rep=ROUND)
    with pytest.raises(irl.InputError, match="add --trial 'rep'"):
        read(table, **options)
    assert read(table, **options | {"trial": ["trial", "rep"]}) == ["123", "345", "654", "213"]


def test_a_value_that_is_written_once_for_many_trials_separates_them_too():
    with pytest.raises(irl.InputError, match="add --trial 'rep'"):
        read(log(*TWO_ROUNDS, rep=["a", *[None] * 5, "b", *[None] * 5]), **BY_NUMBER)


def test_a_trial_that_comes_back_after_the_clock_was_reset_is_refused_without_any_column():
    table = log((1, "123", 5), (2, "345", 10), (1, "654", 0), (2, "213", 15))
    with pytest.raises(irl.InputError, match=r"rows 8, 11: this trial starts again.* add a column"):
        read(table, **BY_TIME)


@pytest.mark.parametrize("title", ["day", "Session no.", "DATE", "block_id", "Animal ID", "id", "bee", "PIT tag"])
@pytest.mark.parametrize("options", [BY_TIME, AS_THEY_STAND], ids=["timed", "as they stand"])
def test_trials_that_follow_each_other_under_one_name_are_told_by_a_column_s_title(title, options):
    table = log((1, "123", 0), (1, "654", 60), **{title: by_trial(1, 2, sizes=[3, 3])})
    with pytest.raises(irl.InputError, match=f"rows 2-7: column '{title}' changes"):
        read(table, **options)
    assert read(table, **options | {"order": "rows"}) == ["123654"]


@pytest.mark.parametrize(
    "columns",
    [
        {"phase": ["early"] * 3 + ["late"] * 3},
        {"behaviour": ["eat", "look"] * 3},
        {"id": range(6)},
        {"flower id": [1, 1, 1, 2, 2, 2]},
        {"notes": [None, "rain", None, None, "sun", None]},
        {"day": ["Mon", None, "MON", None, None, None]},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_columns_that_describe_visits_may_change(columns):
    assert read(log((1, "123456", 0), **columns), **BY_TIME) == ["123456"]


def test_numbered_visits_show_that_a_trial_is_one_though_the_date_changes():
    assert read(log((1, "123456", 0), date=by_trial(1, 2, sizes=[3, 3])), **BY_NUMBER) == ["123456"]


def dated(*stamps, **columns):
    return pd.DataFrame({"trial": 1, "site": range(1, len(stamps) + 1), "time": stamps, **columns})


def test_a_night_between_visits_that_are_minutes_apart_parts_two_trials():
    stamps = [f"2024-03-0{day} 09:0{minute}" for day in (1, 2) for minute in (1, 2, 3)]
    with pytest.raises(irl.InputError, match=r"rows 4, 5: column 'time' pauses.*add --trial 'rep'"):
        read(dated(*stamps, rep=list("aaabbb")), **BY_TIME)
    assert read(dated("2024-03-01 09:00", "2024-03-01 14:00", "2024-03-02 09:00"), **BY_TIME) == ["123"]


def test_the_date_may_change_at_midnight():
    assert read(dated("23:58", "23:59", "00:01", "00:02", date=[1, 1, 2, 2]), **BY_TIME) == ["1234"]


def test_times_that_were_sorted_as_text_do_not_start_again():
    table = dated("11:57 AM", "11:58 AM", "11:59 AM", "01:01 PM", "01:02 PM", "01:03 PM")
    assert read(table.sort_values("time"), **BY_TIME) == ["123456"]


THREE = [(1, "123456", 0), (2, "654321", 10), (3, "345621", 20)]


@pytest.mark.parametrize(
    "places",
    [
        np.arange(18)[::-1],
        [0, 1, 3, 2, *range(4, 18)],
        [0, 1, *range(3, 18), 2],
        [*range(12, 18), *range(12)],
        *(np.random.default_rng(seed).permutation(18) for seed in range(20)),
    ],
)
@pytest.mark.parametrize("options", [BY_TIME, BY_NUMBER], ids=["timed", "numbered"])
def test_rows_that_are_merely_out_of_order_are_read(places, options):
    table = log(*THREE, phase=["early", "early", "early", "late", "late", "late"] * 3).iloc[places]
    assert sorted(read(table, **options)) == ["123456", "345621", "654321"]


def test_animals_that_forage_at_once_may_take_turns_in_a_running_log():
    turns = "AAABBBAABABB"
    sites = {"A": iter("123456"), "B": iter("654321")}
    table = pd.DataFrame(
        {"trial": 1, "who": who, "site": next(sites[who]), "time": f"9:{minute + 10}"}
        for minute, who in enumerate(turns)
    )
    assert read(table, **BY_TIME, individual="who") == ["123456", "654321"]
    assert read(table, **BY_TIME | {"order": "rows"}, individual="who") == ["123456", "654321"]


def test_a_missing_row_is_not_joined_over():
    with pytest.raises(irl.InputError, match="rows 9, 10: column 'visit' skips a number"):
        read(log(*THREE).drop(8), **BY_NUMBER)
    with pytest.raises(irl.InputError, match="row 8: column 'visit' does not start from 1"):
        read(log(*THREE, (4, "12", 30)).drop(6), **BY_NUMBER)


@pytest.mark.parametrize(
    "numbers",
    [[0, 4, 5, 19, 30, 31] * 3, range(1, 19), [10, 20, 30, 40, 50, 60] * 3, [1, 2, 2.5, 3, 4, 5] * 3],
    ids=["seconds", "a running count", "tens", "one put in later"],
)
def test_numbers_that_do_not_count_each_trial_s_visits_have_no_gaps(numbers):
    assert read(log(*THREE).assign(visit=numbers), **BY_NUMBER) == ["123456", "654321", "345621"]


def test_a_filter_may_leave_gaps_in_the_numbers_but_hides_no_others():
    table = log(*THREE, event=["look"] + ["visit"] * 2 + ["look"] + ["visit"] * 14)
    assert read(table, **BY_NUMBER, where={"event": "visit"}) == ["2356", "654321", "345621"]
    with pytest.raises(irl.InputError, match="skips a number"):
        read(table.drop(8), **BY_NUMBER, where={"event": "visit"})


@pytest.mark.parametrize(("column", "slip"), [("who", "Bruna"), ("who", "Bruno."), ("trial", 3), ("trial", 11)])
@pytest.mark.parametrize("options", [BY_TIME, BY_NUMBER, AS_THEY_STAND], ids=["timed", "numbered", "as they stand"])
def test_a_mistyped_name_does_not_split_a_trial(column, slip, options):
    table = log(*THREE, who="Bruno")
    table.loc[2, column] = slip
    with pytest.raises(irl.InputError, match="rows 3, 4, 5: one row has another"):
        read(table, **options, individual="who")
    expected = ["654321"] if slip == 3 else ["654321", "345621"]
    assert read(table, **options, individual="who", skip_faulty=True) == expected


@pytest.mark.parametrize("rows", [[0], [5], [2, 3]])
def test_a_stray_full_stop_does_not_make_another_animal(rows):
    table = log(*THREE, who="Bruno")
    table.loc[rows, "who"] = "Bruno."
    with pytest.raises(irl.InputError, match="two spellings"):
        read(table, **BY_TIME, individual="who")


def test_names_that_look_alike_stay_distinct_and_the_verdict_says_so():
    table = pd.DataFrame({"who": ["A+", "A", "1.1", "11"], "route": "12"})
    trials = irl.read_trials(table, array="z", route="route", individual="who")
    assert len(trials.individuals.names) == 4
    assert "kept apart: '1.1', '11', 'A+', 'A'." in str(trials)


@pytest.mark.parametrize("options", [{"trial": "who"}, {"individual": "who"}])
def test_names_that_a_spreadsheet_has_rounded_are_refused(options):
    table = pd.DataFrame({"who": ["2.02403E+15"] * 4, "site": [1, 2, 6, 5]})
    with pytest.raises(irl.InputError, match="rows 2-5: a spreadsheet has rounded the names"):
        read(table, route="site", **options)


@pytest.mark.parametrize("row", [0, 2, 5])
@pytest.mark.parametrize("slip", ["Adda", "Ada, limping"])
def test_a_slip_in_any_row_does_not_make_another_animal(row, slip):
    table = log((1, "123456", 0), who="Ada")
    table.loc[row, "who"] = slip
    with pytest.raises(irl.InputError, match="two spellings"):
        read(table, **BY_TIME, individual="who")


def test_numbered_animals_are_no_slips_for_each_other():
    table = log((1, "123", 0), (1, "6", 5), who=["bee12"] * 3 + ["bee13"])
    assert read(table, **BY_TIME, individual="who") == ["123", "6"]


def test_rows_between_trials_do_not_make_a_trial_called_na():
    table = log((1, "12", 0), ("NA", "3", 1), (2, "45", 2), ("NA", "6", 3))
    with pytest.raises(irl.InputError, match="rows 4, 7: column 'trial' does not name a trial"):
        read(table, **BY_TIME)
    assert read(table, **BY_TIME, where={"trial": {"!=": "NA"}}) == ["12", "45"]
    assert read(log(("NA", "12", 0), ("VP", "45", 2)), **BY_TIME) == ["12", "45"]


def test_the_verdict_names_a_time_that_reorders_a_trial_and_trials_that_letter_case_joined():
    table = log(*THREE)
    table.loc[1, "time"] = "9:05:00"
    assert "reverses the sheet's order of rows 3, 4" in str(irl.read_trials(table, array="z", **BY_TIME))
    assert "read as one: a, A." in str(irl.read_trials(log(("a", "12", 0), ("A", "34", 1)), array="z", **BY_TIME))


@pytest.mark.parametrize("mark", ['"', "〃", "ditto"])
@pytest.mark.parametrize("column", ["trial", "who", "species", "site"])
def test_a_ditto_mark_is_no_value(mark, column):
    table = log(*THREE, who="Ada", species="Vervet").astype(object)
    table.loc[1, column] = mark
    with pytest.raises(irl.InputError, match=r"row 3: .* is a ditto mark"):
        read(table, **BY_TIME, individual="who", where={"species": "Vervet"})
