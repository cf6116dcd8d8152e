"""The sheets in tests/irl/cases, each of which stands for a kind of fault. All of them are made up."""

import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import irl
from irl.cli import app
from tests.irl.sheets.samples import routes

CASES = Path(__file__).parents[1] / "cases"
DAMAGED = shlex.quote(str(CASES.parents[1] / "forage_envs" / "damaged.npz"))
TIMED = {"route": "p", "trial": "trial", "order": "t"}


@pytest.fixture(autouse=True)
def cases(scratch_folder):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("merged-where.xlsx", {"route": "route", "where": {"species": "Vervet"}}, ["123456", "654321", "346521"]),
        ("hidden-sheet.xlsx", {"route": "route", "sheet": "old"}, ["654321"]),
        ("hidden-rows.xlsx", {"route": "route"}, ["123456", "654321"]),
        ("long-id.xlsx", {"route": "p", "trial": "trial"}, ["123", "654"]),
        ("restart.csv", TIMED | {"trial": ["trial", "day"], "individual": "id"}, ["123", "654"]),
        ("hhmm.csv", TIMED, ["123"]),
        ("mmss.csv", TIMED, ["123"]),
        ("day-first.csv", TIMED, ["123"]),
        ("long-pause.csv", TIMED, ["123"]),
        ("tie.csv", TIMED | {"route": "site", "skip_faulty": True}, ["134", "23"]),
        ("visit-pattern.csv", {"route": "Visit[0-9]*"}, ["124", "654"]),
    ],
)
def test_the_right_routes_are_read(file, options, expected):
    assert routes(irl.read_trials(file, array="z", **options)) == expected


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit ditto.csv --route route", "row 3: a quotation mark"),
        ("fit error-cells.xlsx --route 'V*' --leave", r"(?s)rows? 2.*#REF!"),
        ("fit unnamed-tail.xlsx --route 'Visit*'", "row 2: the unnamed column after 'Visit3'"),
        ("fit hidden-sheet.xlsx --route route", "hidden"),
        ("fit restart.csv --route p --trial trial --order t --individual id", "add --trial 'day'"),
        ("fit split-trial.csv --route p --trial trial --order t --individual id", "rows 3, 4, 5"),
        ("fit tie.csv --route site --trial trial --order t", "rows 7, 8: .* tied.*--skip-faulty"),
        ("fit visit-pattern.csv --route 'Visit*'", "also matches 'Visits'"),
        ("compete ranks.csv --array pentagon --focal f --competitor c --rank r1 --rank r2", "--dominant"),
        ("fit routes.csv --route route --array array-degrees.csv", "degrees"),
        ("fit routes.csv --route route --array array-thousands.csv", "a decimal or a thousand"),
        (f"fit-table tie.csv --model {DAMAGED} --state t --action site", "damaged.npz"),
    ],
)
def test_a_refusal_is_short_and_names_the_cause(command, message):
    arguments = shlex.split(command)
    if arguments[0] == "fit" and "--array" not in arguments:
        arguments += ["--array", "z"]
    with pytest.raises(irl.InputError, match=message) as refusal:
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert len(str(refusal.value)) < 800


@pytest.mark.parametrize("array", ["array-metres.csv", "array-total.csv", "with-titles.csv"])
def test_the_same_array_gives_the_same_discount(array):
    Path("with-titles.csv").write_text(Path("array-degrees.csv").read_text().replace("x,y", "lon,lat"))
    fit = irl.fit(irl.read_trials("routes.csv", array=array, route="route"))
    assert [fit["discount"], *fit.intervals["discount"]] == pytest.approx([0.577, 0.537, 0.615], abs=0.001)


def test_a_hidden_row_is_used_and_the_verdict_says_so():
    assert any(
        "Hidden" in note and "3" in note for note in irl.read_trials("hidden-rows.xlsx", array="z", route="route").notes
    )


def test_names_in_an_old_code_page_stay_distinct():
    assert len(irl.read_trials("code-page.csv", array="z", route="route", individual="id").by_individual()) == 5


def test_a_lone_platform_among_delimited_routes_is_one_visit():
    trials = irl.read_trials("one-visit.csv", array="array-12.csv", route="route")
    assert routes(trials, gap="-") == ["2-5-10", "1-11-12-2", "12"]


def test_two_groupings_are_crossed():
    trials = irl.read_trials("two-groupings.csv", array="z", route="route", by=["species", "sex"])
    assert list(trials.groups()) == ["A / f", "A / m", "B / f", "B / m"]


def test_ethograms_in_any_letter_case_are_the_same_trial():
    [(_, play)] = irl.read_ethograms(
        "ethogram-case.csv", array="array-letters.csv", focal="f", competitor="c", role="role"
    )
    assert [actions.tolist() for actions in play.actions] == [[[1, 3], [2, 3]]] * 3
