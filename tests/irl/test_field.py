import datetime
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import forage_envs
import irl
from forage_envs.worlds.platforms import PENTAGON, Z_ARRAY, polygon
from irl.data.sheets import ethograms, sources
from irl.data.sheets.routes import Vocabulary
from irl.simulation.sheets import write_ethograms
from tests.oracles import covers, model_of

ROUTES = ["123456", "654321", "13456", "2565431", "1234565", "543216", "134562"]
NAMES = ["Zoé", "NA", "007", "Zoé", "7", "NA", "Zoé"]
CLEAN = "ID,Route\n" + "".join(f"{name},{route}\n" for name, route in zip(NAMES, ROUTES, strict=True))
VISITS = [
    (name, trial, step, visit)
    for trial, (name, route) in enumerate(zip(NAMES, ROUTES, strict=True))
    for step, visit in enumerate(route)
]
SHUFFLED = [VISITS[i] for i in np.random.default_rng(0).permutation(len(VISITS))]
LONG = {"trial": "Trial", "order": "When"}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(content, name="sheet.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def read(source, **options):
    return irl.read_trials(source, **{"array": "z", "route": "Route", "individual": "ID"} | options)


def contents(trials):
    return sorted(
        (name, *map(int, states))
        for _, data in trials
        for name, states in zip(data.individuals, data.states, strict=True)
    )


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
        ("Title\n\nID,Route\na,17\n\nb,12\nc,1x\nd,71\n", {}, r"(?s)rows 4, 8: .*'7'.*--ignore '7'.*row 7: .*'x'"),
        ("ID,Route\n,12\n", {}, "row 2: column 'ID' is empty"),
        ("ID,Route,route\na,12,13\n", {}, "more than one column"),
        ("ID,Route\n", {}, "no rows below"),
        ("", {}, "empty"),
        ("ID,V1,V2,V3\na,1,,3\n", {"route": "V?"}, "missing between"),
        ("ID,Trial,When,Route\na,1,9:05,1\na,1,9:05,2\n", LONG, "rows 2, 3: column 'When' is tied"),
        ("ID,Trial,When,Route\na,1,23:59,1\na,1,0:01,2\n", LONG, "midnight"),
        ("ID,Trial,When,Route\na,1,12:59,1\na,1,1:00,2\n", LONG, "noon"),
        ("ID,Trial,When,Route\na,1,1.9,1\na,1,1.10,2\n", LONG, "row 3: column 'When' is ambiguous"),
        ("ID,Route\na,12?4\nb,127\n", {"ignore": "?"}, "row 3: .*'7'"),
        ("ID,Route\na,12\n", {"individuals": "ID"}, "no setting individuals"),
        ("ID,Trial,Route\na,1,1\na,2,1\na,1,2\n", {"trial": "Trial"}, "row 4: .* not together"),
        (
            "ID,Trial,Route,Site\na,1,1,x\na,1,2,\n",
            {"trial": "Trial", "where": {"Site": "x"}},
            "row 3: Site must be filled",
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


def test_a_file_past_a_limit_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr(sources, "MOST_ROWS", 6)
    with pytest.raises(irl.InputError, match="7 rows; the limit is 6"):
        read(written(CLEAN))


def test_array_files():
    array = irl.read_array(
        written("Site B\nPlatform;X;Y;Food;Kind\nBig Oak;1,5;-2,250;1;fig\nA-2;0;0,5;0,05;corn\n".encode("cp1252"))
    )
    assert (array.positions, array.food, array.kinds) == (((1.5, -2.25), (0, 0.5)), (1, 0.05), ("fig", "corn"))
    assert Vocabulary(array).route("a-2 - big oak, A-2").visits == (1, 0, 1)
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


names = st.lists(st.text("abcXYZ0123é", min_size=1, max_size=3), min_size=2, max_size=14, unique_by=str.casefold)


@given(names, st.sampled_from(["-", ", ", " ", ">", ";", ""]), st.data())
def test_routes_round_trip_or_are_refused(names, gap, data):
    words = Vocabulary(forage_envs.PlatformArray(names, [(0, i) for i in range(len(names))], [1] * len(names)))
    visits = data.draw(st.lists(st.integers(0, len(names) - 1), min_size=2, max_size=12))
    with suppress(*[irl.InputError] * (not gap)):
        assert list(words.route(gap.join(names[i] for i in visits).upper()).visits) == visits


@given(st.lists(st.lists(st.tuples(st.sampled_from(["", "rs", "ae-n."]), st.integers(0, 4)), max_size=3), max_size=5))
def test_ethograms_round_trip(moments):
    text = " ".join(".".join(code + PENTAGON.names[i] for code, i in moment) or "vo" for moment in moments)
    assert ethograms.parse(Vocabulary(PENTAGON), text).moments == tuple(
        tuple(i for _, i in moment) for moment in moments
    )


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


junk = st.text(st.sampled_from('12 5C,;"\n\r\t.-:eE+/*[²٣İ\0') | st.characters(codec="utf-8"), max_size=14)


@settings(max_examples=300)
@given(st.lists(st.tuples(junk, junk, junk, junk), min_size=1, max_size=3), st.binary(max_size=6), st.booleans())
@example([("1", "1", "1-1-99999999999999", "1")], b"", True)
def test_arbitrary_text_raises_only_our_error(rows, tail, as_frame):
    text = "\n".join(["platform,x,y,food", *map(",".join, rows)])
    source = (
        pd.DataFrame(rows, columns=["platform", "x", "y", "food"], dtype=object)
        if as_frame
        else written(text.encode() + tail)
    )
    for attempt in (
        lambda: irl.read_array(source),
        lambda: list(irl.read_trials(source, array=12, route="x", ignore=rows[0][0], individual="y")),
        lambda: list(irl.read_trials(source, array="pentagon", route="x", trial="platform", order="y", bait="food")),
        lambda: list(irl.read_trials(source, array=Z_ARRAY, route="platform", approach=["x", "y"])),
        lambda: list(irl.read_ethograms(source, array="z", focal="platform", competitor="food", ranks=["x", "y"])),
        lambda: list(irl.read_decisions(source, model_of("GridWorld", size=2), state="x", action="y", trial="food")),
    ):
        with suppress(irl.InputError):
            attempt()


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


@pytest.mark.parametrize("array", ["Zarray", "Pentagon", "DT"])
def test_the_two_published_files_agree(real_data, array):
    def by_animal(name, **options):
        trials = read(real_data / "primate_routes" / name, where={"Array": array}, **options)
        return {name: contents(own) for name, own in trials.by_individual().items()}

    cleaned = by_animal("Visits Cleaned.csv", route="Location", trial="Trial", order="Order", ignore="1???")
    assert cleaned == by_animal("Visits Raw.csv", route="Trial", ignore="F")
