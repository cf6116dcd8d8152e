"""Codes that are not platforms' names, and columns of routes that are read one way as a whole."""

import json

import numpy as np
import pandas as pd
import pytest

import irl
from irl.data.sheets.records.saved import saved_dataset
from irl.data.stops import stops_early
from tests.irl.sheets.samples import routes, workbook, written
from tests.oracles import model_of


def read(*cells, array="z", **options):
    return irl.read_trials(pd.DataFrame({"route": cells}), array=array, route="route", **options)


@pytest.mark.parametrize(
    ("cell", "options", "expected"),
    [
        ("2-1*-3", {"recode": {"1*": 1}}, "213"),
        ("21*3", {"recode": {"1*": "1"}}, "213"),
        ("2 Stump 3", {"recode": {"stump": 6}}, "263"),
        ("2-7-3", {"recode": {7: 6.0}}, "263"),
        ("1-2-3", {"recode": {1: 2, 2: 1}}, "213"),
        ("2-1*-3", {"ignore": "*"}, "213"),
        ("1-2-vo-4", {"ignore": "vo"}, "124"),
        ("0-1-2-4-1789", {"ignore": ["0", "1???"]}, "124"),
        ("1-2-99-4", {"recode": {99: ""}}, "124"),
        ("1-2-NA-NA", {"ignore": "NA"}, "12"),
    ],
)
def test_codes_are_recoded_or_passed_over(cell, options, expected):
    trials = read(cell, **options)
    assert routes(trials) == [expected] and "used, but incomplete" in trials.ledger


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("12?45", {"ignore": "?"}),
        ("1-2-?", {"ignore": "?"}),
        ("1-2-NA-4", {"ignore": "na"}),
        ("1-2-X-4", {"ignore": "x"}),
        ("1-2-99-4", {"ignore": "99"}),
        ("1-2-7-4", {"ignore": "[7-9]"}),
        ("1-2-3*-4", {"ignore": "3*"}),
        ("1-2-lost-4", {"recode": {"lost": "?"}}),
    ],
)
def test_an_unknown_visit_ends_the_route_and_is_no_decision_to_leave(cell, options):
    trials = read(cell, "12", **options)
    assert routes(trials) == ["12", "12"] and trials.ledger["used up to an unknown visit"].tolist() == [2]
    assert trials.under(leave=True).table["steps"].tolist() == [1, 2]
    [(task, own)] = trials
    for taken in (own, own.named(["a", "b"]), type(own).join([own[1:], own[:1]])[::-1]):
        assert stops_early(task, taken, horizon=None).tolist() == [False, True]


def test_an_unknown_visit_in_any_layout_and_at_either_end():
    wide = pd.DataFrame([[1, 2, "?", 4], ["?", 2, 3, 4]], columns=["V1", "V2", "V3", "V4"])
    long = pd.DataFrame({"trial": [1] * 4 + [2] * 4, "V": wide.to_numpy().ravel()})
    for trials in (
        irl.read_trials(wide, array="z", route="V*", ignore="?"),
        irl.read_trials(long, array="z", route="V", trial="trial", ignore="?"),
    ):
        assert routes(trials) == ["12"] and "starting with an unknown visit" in trials.ledger
    assert "used" in read("123456?", ignore="?").ledger


def test_a_saved_fit_remembers_which_routes_were_cut_short():
    trials = read("12?45", "12", ignore="?", leave=True)
    rebuilt = saved_dataset(json.loads(json.dumps(trials.origin.record())))
    assert sorted(rebuilt.table["steps"]) == [1, 2]


def test_unknown_visits_do_not_bend_the_estimates_as_joining_over_them_does():
    truth = {"food": 8, "distance": 1.5, "discount": 0.5}
    task = model_of("ForagingAlone", array="z")
    rng = np.random.default_rng(0)
    simulated = routes(irl.Dataset([(task, irl.simulate(task, truth, 1500, seed=0))]))
    cells = ["".join("?" if rng.random() < 0.15 else visit for visit in route) for route in simulated]

    def holds_truth(trials):
        intervals = irl.fit(trials, plain=True).intervals
        return [low < truth[name] < high for name, (low, high) in intervals.items()]

    assert all(holds_truth(read(*cells, ignore="?")))
    assert not all(holds_truth(read(*cells, recode={"?": ""})))
    assert "leave" not in irl.fit(read(*cells, ignore="?")).estimates


def test_unknown_visits_raise_the_weight_of_leaving_by_about_their_share_but_not_the_discount():
    truth = {"food": 6, "distance": 1.0, "leave": 1.0, "discount": 0.5}
    task = model_of("ForagingAlone", array="z", leave=True)
    simulated = irl.simulate(task, truth, 20_000, seed=0)
    rng = np.random.default_rng(0)
    whole, with_unknown = [], []
    for start, actions in zip(simulated.starts, simulated.actions, strict=True):
        places = [task.layout.places[start, 0], *actions[actions != task.layout.leave_action]]
        whole.append("".join(str(place + 1) for place in places))
        with_unknown.append("".join("?" if rng.random() < 0.15 else visit for visit in whole[-1]))

    before, after = (irl.fit(read(*cells, ignore="?", leave=True), plain=True) for cells in (whole, with_unknown))
    assert after["leave"] - before["leave"] == pytest.approx(0.15, abs=0.12)
    assert after["food"] == pytest.approx(before["food"], rel=0.02)
    for name in ("distance", "discount"):
        low, high = after.intervals[name]
        assert low < truth[name] < high, name


@pytest.mark.parametrize(
    ("recode", "message"),
    [({"x": 9}, "row 2: .*'x' is recoded as '9', which is not"), ({"x": 1, "X": 2}, "two ways"), (["x"], "a dict")],
)
def test_a_recoding_that_makes_no_sense_is_refused(recode, message):
    with pytest.raises(irl.InputError, match=message):
        read("2-x", recode=recode)


def test_a_column_of_delimited_routes_is_read_as_delimited():
    array = {str(name): (name, 0, name < 4) for name in range(1, 13)}
    assert routes(read("2-5", "12", "1-12-2F", array=array, ignore="F"), gap="-") == ["2-5", "12", "1-12-2"]
    for cells, message in (
        (["2-5", "345", "12"], "row 4: .*ambiguous"),
        (["2-13-5"], "unknown platform '13'"),
        (["2-5", "13"], "row 3: .*unknown platform '13'"),
    ):
        with pytest.raises(irl.InputError, match=message):
            read(*cells, array=array)


@pytest.mark.parametrize(
    ("titles", "message"),
    [
        (["Visit1", "Visit2", "Visit count"], "also matches 'Visit count'"),
        (["Visit1", "Visit1 time", "Visit2"], "also matches 'Visit1 time'"),
        (["Visit1", "Visit10", "Visit2"], "'Visit1' and then 'Visit10'"),
        (["Visit1", "Visit2", "Visit4"], "'Visit2' and then 'Visit4'"),
    ],
)
def test_a_pattern_must_match_one_series_of_columns(titles, message):
    table = pd.DataFrame([[1, 2, 3]], columns=titles)
    with pytest.raises(irl.InputError, match=message):
        irl.read_trials(table, array="z", route="Visit*")
    assert routes(irl.read_trials(table, array="z", route=titles)) == ["123"]


@pytest.mark.parametrize(
    "titles",
    [["Visit 1", "visit_2", "VISIT3"], ["1st visit", "2nd visit", "3rd visit"], ["visit a", "visit b", "visit c"]],
)
def test_the_verdict_says_what_a_pattern_matched_and_how_the_first_route_was_read(titles):
    trials = irl.read_trials(pd.DataFrame([[None] * 3, [3, 1, 2]], columns=titles), array="z", route="*visit*")
    assert f"'*visit*' matched the columns {', '.join(titles)}." in trials.notes
    assert "The first route, in row 3, was read as 3 > 1 > 2." in trials.notes


def test_a_column_that_is_named_twice_is_refused():
    with pytest.raises(irl.InputError, match="'V1' more than once"):
        irl.read_trials(pd.DataFrame({"V1": [1], "V2": [2]}), array="z", route=["V1", "V*"])


def test_visits_under_no_title_are_refused_but_notes_are_not():
    for source in (written("V1,V2,\n1,2,3\n"), workbook(trials=[["V1", "V2"], [1, 2, 3]])):
        with pytest.raises(irl.InputError, match="row 2: the unnamed column after 'V2'"):
            irl.read_trials(source, array="z", route="V*")
    assert routes(irl.read_trials(written("V1,V2,\n1,2,rain\n"), array="z", route="V*")) == ["12"]


LETTERS = {name: (place, place**2, 1) for place, name in enumerate("ABCDE")}


def contests(*focal, **options):
    table = pd.DataFrame({"f": focal, "c": "E D", "role": "d"})
    return irl.read_ethograms(table, array=LETTERS, focal="f", competitor="c", role="role", **options)


def dominant_s_moves(trials):
    [(_, play)] = trials
    return ["".join("ABCDE"[action] for action in actions[:, 0]) for actions in play.actions]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["A rs-B rsC", "a rsb c"], {}, ["BC", "BC"]),
        (["A B FEED", "a b feed"], {}, ["B", "B"]),
        (["A paB pa", "a pab pa"], {}, ["B", "B"]),
        (["A RSB RSC"], {"recode": {"rsb": "B", "rsc": "C"}}, ["BC"]),
        (["A pB pa"], {"ignore": "pa"}, ["B"]),
    ],
)
def test_an_ethogram_s_code_means_the_same_in_any_letter_case(cells, options, expected):
    assert dominant_s_moves(contests(*cells, **options)) == expected


@pytest.mark.parametrize("cell", ["A RSB RSC", "A rsb rsC"])
def test_a_code_that_may_or_may_not_be_a_visit_is_asked_about(cell):
    with pytest.raises(irl.InputError, match=r"(?i)row 2: .*'rsb' could be a behaviour, or 'rs' at platform B"):
        contests(cell)


def test_a_contest_with_an_unknown_visit_is_set_aside():
    assert contests("A ? C", "A B C").ledger["with an unknown visit"].tolist() == [2]


def ranked(focal, rival, **options):
    table = pd.DataFrame({"f": "C1 C2", "c": "C3 C4", "r1": focal, "r2": rival})
    return irl.read_ethograms(table, array="pentagon", focal="f", competitor="c", ranks=["r1", "r2"], **options)


@pytest.mark.parametrize("odd", [0, 250, 2.3, 999, -1])
def test_one_odd_rank_does_not_decide_which_end_is_dominant(odd):
    with pytest.raises(irl.InputError, match="--dominant lower"):
        ranked([1, 3, 2], [2, 1, odd])


@pytest.mark.parametrize("code", [99, 999, -99, -1])
def test_a_code_for_a_missing_rank_is_not_a_rank(code):
    with pytest.raises(irl.InputError, match=f"row 4: the rank {code} is far from"):
        ranked([1, 3, 2], [2, 1, code], dominant="lower")
    assert len(ranked([1100, 999, 850], [999, 1010, 900])) == 3


@pytest.mark.parametrize("cell", ["1,2,,4", "1,,4", "1-2--4", "1,2,-,4", "1 > - > 3", "1-2...5-6", "3,2,-1,4"])
def test_a_hole_in_a_cell_is_not_closed_up(cell):
    with pytest.raises(irl.InputError, match=r"row 2: .*a visit seems to be missing"):
        read(cell)


@pytest.mark.parametrize("cell", ["1--2--4", "1 --> 2 -> 4", "1, 2; 4,,", "1-2 > 4", "1>>2>>4", "'1', '2', '4'"])
def test_a_long_delimiter_is_no_hole(cell):
    assert routes(read(cell)) == ["124"]


@pytest.mark.parametrize("titles", [["Visit", "Visit.1", "Visit.2"], ["Visit", "Visit 2", "Visit 3"]])
def test_a_series_may_begin_without_a_number(titles):
    assert routes(irl.read_trials(pd.DataFrame([[3, 1, 2]], columns=titles), array="z", route="Visit*")) == ["312"]


def test_the_pattern_that_is_advised_fits_the_sheet():
    table = pd.DataFrame([[1, 2, 2]], columns=["Visit 1", "Visit 2", "Visits"])
    with pytest.raises(irl.InputError, match=r"--route 'Visit \[0-9\]\*'"):
        irl.read_trials(table, array="z", route="Visit*")
    assert routes(irl.read_trials(table, array="z", route="Visit [0-9]*")) == ["12"]


def test_a_word_for_a_missing_value_is_an_unknown_visit_in_an_ethogram_too():
    assert contests("A NA C", "A - C", "A B x").ledger["with an unknown visit"].tolist() == [2]
    assert dominant_s_moves(contests("A x C", recode={"x": ""})) == ["AC"]
