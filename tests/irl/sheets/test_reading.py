"""Sheets as people keep them: what is read, what is refused, and where the rows go."""

import datetime

import numpy as np
import pandas as pd
import pytest

import irl
from forage_envs.worlds.platforms import PENTAGON, polygon
from irl.data.sheets.files import body, sources
from irl.data.sheets.routes.platforms import read_route
from irl.data.sheets.routes.vocabulary import Vocabulary
from tests.irl.sheets.samples import CLEAN, LONG, NAMES, ROUTES, contents, read, workbook, written

VISITS = [
    (name, trial, step, visit)
    for trial, (name, route) in enumerate(zip(NAMES, ROUTES, strict=True))
    for step, visit in enumerate(route)
]
SHUFFLED = [VISITS[i] for i in np.random.default_rng(0).permutation(len(VISITS))]


def spelt(spell):
    return "ID,Route\n" + "".join(f'{name},"{spell(route)}"\n' for name, route in zip(NAMES, ROUTES, strict=True))


def one_visit_a_row(when, visits=SHUFFLED):
    return "ID,Trial,When,Route\n" + "".join(
        f"{name},{trial},{when(step)},{visit}\n" for name, trial, step, visit in visits
    )


FORMS = {
    "semicolons": (CLEAN.replace(",", ";"), {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    **{encoding: (CLEAN.encode(encoding), {}) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    **{repr(end): (CLEAN.replace("\n", end), {}) for end in ("\r\n", "\r", "\n\n,\n", ",,\n")},
    "title": ("Route\nSeason 2, site A, by hand, 2019\n\n" + CLEAN, {}),
    "spaces and case": (CLEAN.replace("ID,Route", " id , ROUTE\xa0").replace(",", " , "), {}),
    "repeated header": (CLEAN.replace("007,", "ID,Route\n007,"), {}),
    **{f"between {gap!r}": (spelt(gap.join), {}) for gap in ("-", ", ", " ", ">", " -> ", "→")},
    "decimal": (spelt("{}.0".format), {}),
    "full-width": (CLEAN.replace("1", "１"), {}),
    "decimal trial numbers": (one_visit_a_row(str).replace(",0,1,", ",0.0,1,"), LONG),
    "thousands": (spelt(lambda route: f"{int(route):,}"), {}),
    "end codes": (spelt("{}f".format), {"ignore": "F"}),
    "pattern": (spelt(lambda route: "-".join(route) + "-x12"), {"ignore": "x*"}),
    "ordered rows": (one_visit_a_row(lambda step: step + 7), LONG),
    "timed rows": (one_visit_a_row(lambda step: f"{9 + step // 3}:{step}0"), LONG),
    "twelve-hour rows": (one_visit_a_row(lambda step: f"{(step + 9) % 12 + 1}:00 {'AM' if step < 2 else 'PM'}"), LONG),
    "dated rows": (
        one_visit_a_row(lambda step: datetime.datetime(2020, 1, 31, 23, 57) + datetime.timedelta(minutes=step)),
        LONG,
    ),
    "rows as they stand": (one_visit_a_row(str, VISITS), {"trial": "Trial"}),
    "columns": (
        "ID,V1,V2,V3,V4,V5,V6,V7\n" + "".join(f"{n},{','.join(r)}\n" for n, r in zip(NAMES, ROUTES, strict=True)),
        {"route": "v*"},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_trials_and_accounts_for_every_row(form):
    content, options = FORMS[form]
    trials = read(written(content), **options)
    assert contents(trials) == contents(read(written(CLEAN, "clean.csv")))
    rows = np.sort(np.concatenate(list(trials.ledger.values())))
    assert rows.tolist() == list(range(1, rows[-1] + 1)) and {name for name, *_ in contents(trials)} == set(NAMES)


def test_workbooks_and_dataframes():
    expected = contents(read(written(CLEAN)))
    rows = [
        ["A title"],
        [],
        [None, "ID", "Route"],
        *([None, name, int(route)] for name, route in zip(NAMES, ROUTES, strict=True)),
    ]
    assert contents(read(workbook(notes=[["nothing here"]], trials=rows))) == expected
    assert contents(read(workbook(old=rows[:4], new=rows), sheet="NEW")) == expected
    assert contents(read(pd.DataFrame({"ID": [*NAMES, None], "Route": [*map(float, ROUTES), np.nan]}))) == expected
    assert contents(read(pd.DataFrame({"ID": NAMES, "Route": [list(map(int, route)) for route in ROUTES]}))) == expected
    with pytest.raises(irl.InputError, match="sheet 'old', sheet 'new'"):
        read("book.xlsx")
    with pytest.raises(irl.InputError, match=r"(?s)row 5: .* a date.*row 6: .* rounded"):
        read(workbook(trials=[*rows[:4], [None, "a", datetime.date(2005, 2, 1)], [None, "a", 12345612345612345]]))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("ID,Route\na,3124\n", {"array": 12}, "row 2: .* '3124' is ambiguous"),
        ("ID,Route\na,12\n", {"array": 12}, "ambiguous"),
        ("ID,Route\na,1.23457E+11\n", {}, "rounded"),
        *((f"ID,Route\na,{date}\n", {}, "into a date") for date in ("2/1/2005", "2005-02-01", "01-Feb", "2/1/05")),
        ("ID,Route\na,12\n", {"array": {"0": (0, 0, 1), "1": (1, 0, 1), "2": (2, 0, 1)}}, "leading platform 0"),
        ("ID,Route\na,2, 1, 5\n", {}, "row 2: there are more cells"),
        ("ID,Route,\na,2, 1\n", {}, "row 2: .*unnamed column"),
        ('ID,Route\na,"21\nb,12\n', {}, "row 2: a quotation mark"),
        ("Title\n\nID,Route\na,17\n\nb,12\nc,1x\nd,71\n", {}, r"(?s)rows 4, 8: .*'7'.*row 7: .*'x'.*--ignore"),
        ("ID,Route\n,12\n", {}, "row 2: column 'ID' is empty"),
        ("ID,Route,route\na,12,13\n", {}, "more than one column"),
        ("ID,Route\n", {}, "no rows below"),
        ("", {}, "empty"),
        ("ID,V1,V2,V3\na,1,,3\n", {"route": "V?"}, "missing between"),
        ("ID,Trial,When,Route\na,1,9:05,1\na,1,9:05,2\n", LONG, "rows 2, 3: column 'When' is tied"),
        ("ID,Trial,When,Route\na,1,0:01,1\na,1,23:59,2\n", LONG, "midnight"),
        ("ID,Trial,When,Route\na,1,1:00,1\na,1,12:59,2\n", LONG, "noon"),
        ("ID,Trial,When,Route\na,1,1.9,1\na,1,1.10,2\n", LONG, "rows 2, 3: column 'When' is ambiguous"),
        ("ID,Route\na,12?4\nb,127\n", {"ignore": "?"}, "row 3: .*'7'"),
        ("ID,Route\na,12\n", {"individuals": "ID"}, "no setting individuals"),
        ("ID,Trial,Route\na,1,1\na,2,1\na,1,2\n", {"trial": "Trial"}, "row 4: .* not together"),
        (
            "ID,Trial,Route,Site\na,1,1,x\na,1,2,\n",
            {"trial": "Trial", "where": {"Site": "x"}},
            "row 3: column 'Site' is empty.* every row of a trial",
        ),
        ("ID,Route,B\na,12,\n", {"array": "pentagon", "bait": "B"}, "row 2: column 'B' is empty"),
        ("ID,Route,B\na,12,1\n", {"bait": "B"}, "no bait to move"),
    ],
)
def test_what_is_ambiguous_is_refused_by_name(content, options, message):
    with pytest.raises(irl.InputError, match=message):
        read(written(content), **options)


def test_a_filter_that_cuts_into_a_trial_says_so():
    sheet = written("ID,Trial,When,Route,Ok\na,1,1,1,y\na,1,2,2,n\na,1,3,3,y\na,2,1,1,y\na,2,1,4,n\n")
    ledger = read(sheet, **LONG, where={"Ok": "y"}).ledger
    assert ledger["filtered out from within a trial"].tolist() == [3] and ledger["filtered out"].tolist() == [6]


def test_a_file_past_a_limit_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr(sources, "MOST_ROWS", 6)
    with pytest.raises(irl.InputError, match="7 rows; the limit is 6"):
        read(written(CLEAN))


def test_array_files():
    array = irl.read_array(
        written("Site B\nPlatform;X;Y;Food;Kind\nBig Oak;1,5;-2,250;1;fig\nA-2;0;0,5;0,05;corn\n".encode("cp1252"))
    )
    assert (array.positions, array.food, array.kinds) == (((1.5, -2.25), (0, 0.5)), (1, 0.05), ("fig", "corn"))
    assert read_route(Vocabulary(array), "a-2 - big oak, A-2").visits == (1, 0, 1)
    for rows, message in (
        ("a;1,234;0;1\nb;0;0;1", "row 2: .* a decimal or a thousand"),
        ("a;1;0;1\nA;0;;1", "(?s)more than once.*row 3: .* empty"),
    ):
        with pytest.raises(irl.InputError, match=message):
            irl.read_array(written("platform;x;y;food\n" + rows))


def test_several_arrays_and_baits_in_one_sheet():
    sheet = written("ID,Route,Site,Bait\na,1234,north,2\na,4321,North,3\nb,C1 C2 C3,south,B5\n")
    trials = read(
        sheet, array={"NORTH": polygon(4, food=[2, 1, 1, 1]), "south": "pentagon"}, array_column="Site", bait="Bait"
    )
    assert [model.layout.array.food for model, _ in trials] == [(1, 2, 1, 1), (1, 1, 2, 1), PENTAGON.food]
    assert irl.fit(trials).n_trials == 3


@pytest.mark.parametrize("array", ["Zarray", "Pentagon", "DT"])
def test_the_two_published_files_agree(real_data, array):
    def by_animal(name, **options):
        trials = read(real_data / "primate_routes" / name, where={"Array": array}, leave=False, **options)
        return {name: contents(own) for name, own in trials.by_individual().items()}

    cleaned = by_animal("Visits Cleaned.csv", route="Location", trial="Trial", order="Order", ignore="1???")
    assert cleaned == by_animal("Visits Raw.csv", route="Trial", ignore="F")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["§¶†‡", "Ã©", "太郎"]),
        ("utf-8-sig", ["Zoé", "太郎"]),
        ("utf-16", ["Zoé", "太郎"]),
        ("cp1252", ["Œil", "Šárka", "§¶†‡"]),
    ],
)
def test_names_keep_their_spelling_however_odd_they_look(encoding, names):
    text = "coding: latin_1\nID,Route\n" + "".join(f"{name},12\n" for name in names)
    assert read(written(text.encode(encoding))).table["individual"].tolist() == names


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1251", ["Ќира", "Мира", "Лада"]), ("cp437", ["ì", "Å", "É"]), ("shift_jis", ["サクラ", "モモ", "花子"])],
)
def test_names_in_other_code_pages_stay_distinct(encoding, names):
    text = "ID,Route\n" + "".join(f"{name},12\n" for name in names * 400)
    assert [len(own) for own in read(written(text.encode(encoding))).by_individual().values()] == [400] * 3


def test_a_workbook_s_numbers_are_neither_its_titles_nor_its_flags():
    rows = [["ID", "Wet", 1, 2, 3], ["a", True, 1, 2, 3], ["a", False, 3, 2, 1]]
    trials = read(workbook(trials=rows), route=["1", "2", "3"], individual=None)
    assert trials.table[["Wet", "1"]].to_numpy().tolist() == [["True", "1"], ["False", "3"]]


def test_rows_are_accounted_for_across_batches(monkeypatch):
    monkeypatch.setattr(body, "_CELLS_IN_A_BATCH", 4)
    trials = read(written("ID,Route\na,123456\n\nID,Route\nb\n\n,,\nc,12\nc,654321\n"))
    assert {fate: rows.tolist() for fate, rows in trials.ledger.items()} == {
        "used": [2, 9],
        "used, but incomplete": [8],
        "title or header": [1, 4],
        "blank": [3, 6, 7],
        "with no route": [5],
    }
