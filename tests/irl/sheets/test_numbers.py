"""A column of numbers is read one way as a whole."""

import pandas as pd
import pytest

import irl
from tests.irl.sheets.samples import workbook, written


def array_file(xs, delimiter):
    rows = [["platform", "x", "y", "food"], *([f"p{i}", x, "0", "1"] for i, x in enumerate(xs.split()))]
    return written("\n".join(map(delimiter.join, rows)))


def xs_in(source):
    return [x for x, _ in irl.read_array(source).positions]


@pytest.mark.parametrize(
    ("xs", "delimiters"),
    [
        ("0.142 -1.437 1.250", ",;\t"),
        ("800 1.600 2.5", ",;\t"),
        ("800 1600 0", ",;\t"),
        ("0 3 1.250 -1.437", ",\t"),
        ("100 250.125 312.375", ","),
    ],
)
def test_ordinary_decimals_are_read(xs, delimiters):
    for delimiter in delimiters:
        assert xs_in(array_file(xs, delimiter)) == [float(x) for x in xs.split()]


@pytest.mark.parametrize(
    ("xs", "delimiters"),
    [("800 1.600", ",;\t"), ("800 1.625", ";\t"), ("50 1.625", ";"), ("0,5 1.625", ";\t"), ("800 1,625", ";\t")],
)
def test_what_may_be_thousands_is_refused(xs, delimiters):
    for delimiter in delimiters:
        with pytest.raises(irl.InputError, match=r"row 3: .* a decimal or a thousand"):
            irl.read_array(array_file(xs, delimiter))


def test_numbers_in_workbooks_and_frames_are_never_in_doubt():
    rows = [["platform", "x", "y", "food"], ["a", 800, 0, 1], ["b", 1.625, 100, 1], ["c", 2.125, 0, 1]]
    assert xs_in(workbook(sites=rows)) == xs_in(pd.DataFrame(rows[1:], columns=rows[0])) == [800, 1.625, 2.125]


def test_a_comparison_does_not_take_thousands_for_decimals():
    sheet = written("route;mass\n123456;950\n654321;1.025\n")
    with pytest.raises(irl.InputError, match=r"row 3: .* a decimal or a thousand"):
        irl.read_trials(sheet, array="z", route="route", where={"mass": {">": 900}})
