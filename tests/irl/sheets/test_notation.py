"""Routes and ethograms within a cell, and text that is neither."""

from contextlib import nullcontext, suppress

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

import forage_envs
import irl
from forage_envs.worlds.platforms import PENTAGON, Z_ARRAY
from irl.data.sheets.routes import ethograms
from irl.data.sheets.routes.platforms import read_route
from irl.data.sheets.routes.vocabulary import Vocabulary
from tests.irl.sheets.samples import written
from tests.oracles import model_of

names = st.lists(st.text("abcXYZ0123é", min_size=1, max_size=3), min_size=2, max_size=14, unique_by=str.casefold)


@given(names, st.sampled_from(["-", ", ", " ", ">", ";", ""]), st.data())
def test_routes_round_trip_or_are_refused(names, gap, data):
    words = Vocabulary(forage_envs.PlatformArray(names, [(0, i) for i in range(len(names))], [1] * len(names)))
    visits = data.draw(st.lists(st.integers(0, len(names) - 1), min_size=2, max_size=12))
    with nullcontext() if gap else suppress(irl.InputError):
        assert list(read_route(words, gap.join(names[i] for i in visits).upper()).visits) == visits


@given(st.lists(st.lists(st.tuples(st.sampled_from(["", "rs", "ae-n."]), st.integers(0, 4)), max_size=3), max_size=5))
def test_ethograms_round_trip(moments):
    text = " ".join(".".join(code + PENTAGON.names[i] for code, i in moment) or "vo" for moment in moments)
    assert ethograms.read_ethogram(Vocabulary(PENTAGON), text).moments == tuple(
        tuple(i for _, i in moment) for moment in moments
    )


junk = st.text(st.sampled_from('12 5C,;"\n\r\t.-:eE+/*[²٣İ\0') | st.characters(codec="utf-8"), max_size=14)


@settings(max_examples=100)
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
