import math
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from irl.display import Display, Result, chance, counted, number, printable, titled


def test_text_has_a_verdict_a_table_and_a_footer():
    rows = [("food", "4.000", "3.1 to 4.9"), ("discount", "0.800", "")]
    display = Display(["First.", "", "Second."], ("", "estimate", "interval"), rows, footer="Simulated.", title="Fit")
    assert display.text().split("\n") == [
        "== Fit ==",
        "First.",
        "Second.",
        "",
        "            estimate  interval",
        "  food      4.000     3.1 to 4.9",
        "  discount  0.800",
        "",
        "Simulated.",
    ]


def test_parts_that_are_absent_leave_no_trace():
    assert Display(["Only this."]).text() == "Only this."
    assert Display([], ("name", "count")).text() == "  name  count"
    assert Display([""]).html() == '<div class="tex2jax_ignore mathjax_ignore"></div>'


def test_cells_that_look_like_numbers_are_left_as_written():
    cells = ["007", "1.50", "1e3", "1,000", "nan", "True"]
    text = Display([], ["1.0"], [[cell] for cell in cells]).text()
    assert text.split("\n") == [f"  {cell}" for cell in ["1.0", *cells]]


def test_sentences_wrap_between_words_and_never_within_one():
    path = "a-long-name/" * 12
    lines = Display(["word " * 30 + path]).text().split("\n")
    assert lines == [" ".join(["word"] * 20), " ".join(["word"] * 10), path]


def test_control_characters_never_reach_the_terminal():
    name, spelt = "\x1b[31mred\u202e", r"\x1b[31mred\u202e"
    assert printable(name) == spelt
    assert Display([name], [name], [[name]], name, name).text().count(spelt) == 5
    assert Display([], ["name"], [["two\n\tlines"], ["\x01"]]).text() == "  name\n  two lines\n  \\x01"


def test_users_text_is_text_in_html():
    name = """<b class="x">R&D's {{ 1 + 1 }}</b>"""
    root = ElementTree.fromstring(Display([name], [name], [[name]], name, name).html())
    texts = [(element.tag, element.text) for element in root.iter() if element.text]
    assert texts == [(tag, name) for tag in ("h3", "p", "th", "td", "small")]


def test_html_keeps_empty_cells_and_adds_no_padding():
    html = Display([], ("", "estimate"), [("food", "")]).html()
    assert "<table><tr><th></th><th>estimate</th></tr><tr><td>food</td><td></td></tr></table>" in html


def test_a_result_shows_its_display_and_must_have_a_record():
    class Unsaved(Result):
        def display(self):
            return Display(["Done."])

    class Saved(Unsaved):
        def record(self):
            return {}

    assert repr(Saved()) == "Done."
    assert "<p>Done.</p>" in Saved()._repr_html_()
    with pytest.raises(TypeError, match="record"):
        Unsaved()


def test_the_table_libraries_wait_until_a_table_is_shown():
    script = "import sys, irl.display; irl.display.Display(['No table.']).text(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tabulate", "jinja2"} & set(modules)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(4, "4.000"), (-0.012345, "-0.01235"), (-12345.6, "-12,346"), (2e9, "2.000e+09"), (-math.inf, "-inf")],
)
def test_numbers(value, expected):
    assert number(value) == expected


@pytest.mark.parametrize(("value", "expected"), [(0.8, "0.800"), (0.999, "0.999"), (0.9996, "0.9996"), (1, "1.000")])
def test_fractions(value, expected):
    assert number(value, fraction=True) == expected


def test_phrases():
    assert [counted(count, "trial") for count in (0, 1, 1200)] == ["0 trials", "1 trial", "1,200 trials"]
    assert [titled(group, "Fit") for group in (None, "adults")] == ["Fit", "adults: Fit"]
    assert [chance(p) for p in (0.0009, 0.001, 0.25)] == ["p < 0.001", "p = 0.001", "p = 0.250"]
