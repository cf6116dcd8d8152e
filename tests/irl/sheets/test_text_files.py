"""Text files and DataFrames: every line is read, accounted for or refused."""

import csv
import io
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irl
from irl.data.sheets.files.loading import load_sheet
from irl.data.sheets.table.cells import are_tidy, text_of
from tests.irl.sheets.samples import CLEAN, contents, read, written

CASES = Path(__file__).parents[1] / "cases"
NOTES = [
    "sunny\nwindy",
    "sunny\r\nwindy, cold, wet",
    "\nleft early",
    "hot, dry\n\nfed at 9:30, then slept\n",
    'said "no"\n2 others came',
    "1) ate\n2) left",
]


def cells(source, needed=("ID", "Route")):
    sheet = load_sheet(source, needed)
    return sheet.cells[sheet.titles_of(needed)].to_numpy().tolist()


def as_csv(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\n" + CLEAN.replace(",", ";"),
        '"sep=:"\r\n' + CLEAN.replace(",", ":"),
        CLEAN.replace(",", "|"),
        CLEAN + "\x1a",
        CLEAN.rstrip() + "\x1a",
        CLEAN.replace("Zoé", '"Zoé" '),
        CLEAN.encode("utf-32"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        "Observer,Jane\nSeason,2\nYear,2019\n" + CLEAN,
        "Title\n" * 100 + CLEAN,
        CLEAN.replace("ID,Route", 'ID,Route,"Notes\n(free, if any)"'),
        CLEAN.replace("ID,Route", "ID,Route,Notes").replace("3456\n", '3456,a 5" fig\n'),
        CLEAN.replace("ID,Route", "ID,Route,Notes").replace("3456\n", '3456,"big" fig\n'),
    ],
)
def test_how_a_file_is_saved_does_not_change_its_trials(content):
    assert contents(read(written(content))) == contents(read(written(CLEAN, "clean.csv")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((CASES / "ditto.csv").read_text(), "row 3: a quotation mark makes one cell of several lines"),
        ('ID,Route\na,123\n",321\n",213\n', "row 3: a quotation mark makes"),
        ('ID,Route,Notes\na,123,"big fig\nb,321,x\nc,213,about 5"\n', "row 2: a quotation mark makes"),
        ('ID,Notes,Route\na,x,123\nb,",none\nc,",213\n', "row 3: a quotation mark makes"),
        ('ID,Route,Notes\na,123,x\nb,321,"\nc,213,x\n', "row 3: a quotation mark is not closed"),
        ('ID,Route\na,123\nb,"321\n' + "c,213\n" * 30_000, "row 3: a quotation mark is not closed"),
        ('ID,Route,"Notes\na,123,x\nb,321,"\nc,213,x\n', "row 1: this looks like data"),
        ("a,123\nb,321\nID,Route\nc,213\n", "rows 1, 2: this looks like data, but is not below the header in row 3"),
        ("ID,Rout\na,123\n\nID,Route\nc,213\n", "row 2: this looks like data"),
        ("ID,Route,Score\na,123,4\n321,5\nc,213,6\n", "row 3: there are fewer cells"),
        ("ID,Route\na,123\nb;321\n", "row 3: there are fewer cells .* Write ','"),
        (CLEAN.encode("utf-16-le"), "Save it as CSV UTF-8"),
    ],
    ids=range(12),
)
def test_rows_that_would_be_lost_are_refused_and_cannot_be_skipped(content, message):
    with pytest.raises(irl.InputError, match=message):
        read(written(content), skip_faulty=True)


@pytest.mark.parametrize("seed", range(40))
def test_notes_of_several_lines_are_read_but_ditto_marks_never_swallow_a_row(seed):
    rng = random.Random(seed)
    titles = rng.sample(["ID", "Route", "Notes", "Day"], 4)
    delimiter = rng.choice(",;\t")
    alphabet = rng.choice(["123456", "ABCDEF"])
    records = [
        {"ID": rng.choice(["Ada", "Bo"]), "Route": "".join(rng.sample(alphabet, 4)), "Notes": "", "Day": str(day)}
        for day in range(6)
    ]
    rows = [titles, *([record[title] for title in titles] for record in records)]
    noted = [list(row) for row in rows]
    for row in noted[1:]:
        row[titles.index("Notes")] = rng.choice(NOTES)
    assert cells(written(as_csv(noted, delimiter))) == [[record["ID"], record["Route"]] for record in records]

    place = rng.randrange(4)
    for row in rng.sample(rows[1:], rng.randint(1, 4)):
        row[place] = '"'
    with pytest.raises(irl.InputError, match="quotation mark"):
        cells(written("".join(delimiter.join(row) + "\n" for row in rows)))


def test_ditto_marks_in_a_single_column():
    with pytest.raises(irl.InputError, match="row 3: a quotation mark makes"):
        cells(written('Route\n123\n"\n321\n"\n'), ["Route"])


def test_a_sum_of_routes_is_no_trial_but_an_animal_may_be_called_suma():
    trials = read(written("ID,Route\na,123\nb,312\nTotal,435\n"))
    assert trials.table["individual"].tolist() == ["a", "b"] and trials.ledger["a total"].tolist() == [4]
    assert len(read(written("ID,Route\na,123\nb,312\nSuma,436\n")).table) == 3


def test_the_delimiter_is_the_one_that_splits_the_rows():
    assert cells(written("V1;V2;Notes, by whom, when, why\n1;2;x\n3;4;y, z\n"), ["V*"]) == [["1", "2"], ["3", "4"]]
    assert cells(written("Route, season 2, site A\nID;Route\n1;123\n2;321\n"), ["Route"]) == [["123"], ["321"]]
    two_ways = "Route;a,b;c,Route\n12;1,2;3,21\n"
    with pytest.raises(irl.InputError, match=r"split at ',' or at ';'.*sep=,"):
        cells(written(two_ways), ["Route"])
    assert cells(written("sep=;\n" + two_ways), ["Route"]) == [["12"]]


def test_a_title_that_matches_a_pattern_is_not_the_header():
    assert cells(written("Vervets,site A\n\nID,V1,V2\na,1,2\n"), ["V*"]) == [["1", "2"]]


def test_the_verdict_says_only_what_is_not_plain():
    assert load_sheet(written(CLEAN), ["Route"]).remarks == []
    assert load_sheet(written("Title\nID,Route,Notes,\na,12,,\nb,21\nc,12,,late\n"), ["Route"]).remarks == [
        "The header is in row 2.",
        "Rows with fewer cells than the header were taken to end in empty ones: row 4.",
        "Columns with no name were not read: D, with text in row 5.",
    ]


def test_names_stay_distinct_in_any_code_page():
    assert len(read(CASES / "code-page.csv").by_individual()) == 5
    text = "ID,Route\nNicol,12\nNicolà,12\nNicolì,12\n"
    assert len(read(written(text.encode("cp850"))).by_individual()) == 3


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#NAME?", "#¡VALOR!", "Err:502", "#####", "#N/A"])
def test_an_error_is_not_an_animal_s_name(error):
    with pytest.raises(irl.InputError, match=r"row 3: in column 'ID', .* is a spreadsheet's error"):
        read(written(f"ID,Route\n#1,12\n{error},21\n"))


def test_the_quick_test_of_tidiness_agrees_with_tidying():
    rng = random.Random(0)
    batches = [["".join(rng.choices("aaa1| \t\n\xa0\x1f", k=rng.randrange(4))) for _ in range(2)] for _ in range(3000)]
    tidy = list(filter(are_tidy, batches))
    assert len(tidy) > 100 and all(list(map(text_of, batch)) == batch for batch in tidy)


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        (pd.Series([2**62 + 1, 2**62 + 2]), ["4611686018427387905", "4611686018427387906"]),
        (pd.Series([2**62 + 1, None], dtype="Int64"), ["4611686018427387905", ""]),
        (pd.Series([2024030109150011.0, 12345612345612344.0]), ["2024030109150011", "1.2345612345612344E+16"]),
        (pd.Series([0.1, 123456123], dtype=np.float32), ["0.1", "1.2345612E+08"]),
        (pd.Series([0.5, None], dtype="Float32"), ["0.5", ""]),
        (pd.Series([True, 1], dtype=object), ["True", "1"]),
        (pd.Series(["a", None], dtype="category"), ["a", ""]),
        (pd.Series([[1, None, 3], ()]), ["1 > nan > 3", ""]),
        (pd.Series(pd.to_datetime(["2024-03-01 06:00:00", None])), ["2024-03-01 06:00:00", ""]),
        (pd.Series(pd.to_timedelta(["26:03:04.5", None])), ["26:03:04.5", ""]),
        (pd.Series(pd.to_timedelta([-5, 0], unit="s")), ["-00:00:05", "00:00:00"]),
    ],
)
def test_a_dataframe_s_cells_keep_all_that_they_hold(column, texts):
    assert cells(pd.DataFrame({"ID": ["a", "b"], "Route": column})) == [["a", texts[0]], ["b", texts[1]]]


def test_a_float_too_large_to_be_exact_is_no_route():
    with pytest.raises(irl.InputError, match="rounded the route"):
        read(pd.DataFrame({"ID": ["a"], "Route": [12345612345612344.0]}))


def test_a_pivoted_dataframe_is_read_with_its_index_and_its_titles():
    visits = pd.DataFrame({"ID": ["a", "a", "b", "b"], "step": [1, 2, 1, 2], "Visit": [1, 2, 6, 5]})
    pivoted = visits.pivot(index="ID", columns="step")
    for frame in (pivoted, pivoted.reset_index()):
        assert cells(frame, ["ID", "Visit*"]) == [["a", "1", "2"], ["b", "6", "5"]]
    assert cells(visits.set_index("ID", drop=False), ["ID"]) == [["a"], ["a"], ["b"], ["b"]]


def test_a_header_that_is_written_twice_running_is_not_data():
    feeders = {"F1": (0, 0, 1), "F2": (1, 0, 1)}
    trials = irl.read_trials(written("Animal,V1,V2\nAnimal,V1,V2\nAda,F2,F1\n"), array=feeders, route="V*")
    assert trials.ledger["title or header"].tolist() == [1, 2]


@pytest.mark.parametrize("titles", ["1,2,3", "A,B,C"])
def test_a_route_that_reads_like_the_titles_is_data(titles):
    names = titles.split(",")
    array = {name: (place, 0, 1) for place, name in enumerate(names)}
    sheet = written(f"animal,{titles}\nAda,{titles[::-1]}\nBo,{titles}\nanimal,{titles}\n")
    trials = irl.read_trials(sheet, array=array, route=names)
    assert trials.table["animal"].tolist() == ["Ada", "Bo"] and "The header stands again in row 4." in trials.notes


def test_a_shifted_row_is_found_after_any_number_of_short_ones():
    sheet = written("ID,Route,mass,note\n" + "Ada,123,5,ok\n" * 9 + "Ada,123,5\n" * 2000 + "123,21,ok\n")
    with pytest.raises(irl.InputError, match="row 2011: there are fewer cells"):
        read(sheet)


@pytest.mark.parametrize("footer", ["Total,24", "Count,3\nMean,222", "Total,33\nby hand,"])
def test_a_count_or_a_mean_is_no_trial(footer):
    trials = read(written(f"ID,Route\na,123\nb,312\n{footer}\n"))
    assert trials.table["individual"].tolist() == ["a", "b"] and 4 in trials.ledger["a total"]
