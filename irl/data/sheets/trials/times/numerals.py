"""The ways to read the numbers of an order column."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.trials.times.cycles import clock_cycles, possible_midnight
from irl.data.sheets.trials.times.interpretation import DAY, HOUR, MINUTE, Cycle, Interpretation
from irl.data.sheets.trials.times.shapes import Shape

_DECIMAL = re.compile(r"[+-]?(0+[.,]?0*|[.,]0+)([eE][+-]?00?)?")
_WITH_THOUSANDS = {
    ",": re.compile(r"[+-]?(0+|0{1,3}(,000)+)(\.0+)?"),
    ".": re.compile(r"[+-]?(0+|0{1,3}(\.000)+)(,0+)?"),
}
_TWO_COUNTS = re.compile(r"0{1,9}(?:\.(0{1,6}))?")
_MORE_THAN_A_SECOND_COUNT = 10**6
_FLOAT_DIGITS = 15
_SCALE_OF_NUMBERS = -1  # those of times and dates count from 0
_TELLING_MINUTES = 20  # so many different endings, all below 60, are no accident
_PLAIN_ADVICE = "Write the numbers with no separator of thousands, and with the same number of decimals."


def is_number(shape: Shape) -> bool:
    """Say whether some reading takes texts of this shape as numbers."""
    return any(form.fullmatch(shape.pattern) for form in (_DECIMAL, *_WITH_THOUSANDS.values()))


def number_interpretations(texts: Sequence[str], shapes: Sequence[Shape], codes: Array) -> list[Interpretation]:
    """List the ways to read a column's numbers. Row `i` holds `texts[codes[i]]`."""

    def interpretation(manner: str, advice: str, numbers: Array) -> Interpretation:
        values = numbers[codes]
        scales = np.full(len(codes), _SCALE_OF_NUMBERS)
        return Interpretation(
            manner, advice, values, scales, is_in_seconds=False, cycles=partial(_digit_cycles, values)
        )

    decimals = _numbers(len(texts), shapes, _DECIMAL, separator="")
    interpretations = [interpretation("as decimals", _PLAIN_ADVICE, decimals)]
    if any(len(shape.pattern) > _FLOAT_DIGITS for shape in shapes):
        interpretations[0] = interpretations[0]._replace(remainders=_remainders(texts, decimals)[codes])
    for separator, form in _WITH_THOUSANDS.items():
        if any(separator in shape.pattern and form.fullmatch(shape.pattern) for shape in shapes):
            numbers = _numbers(len(texts), shapes, form, separator)
            interpretations.append(interpretation(f"with {separator!r} between thousands", _PLAIN_ADVICE, numbers))
    if _may_be_two_counts(shapes):
        advice = "Write 1.09 if it comes before 1.10, or 1.90 if it comes after."
        interpretations.append(interpretation("with 1.10 after 1.9", advice, _two_counts(len(texts), shapes)))
    return interpretations


def _digit_cycles(values: Array) -> Iterator[Cycle]:
    """Give the cycles on which numbers such as 2358, 235810 or 23.58 would be clock times."""
    largest = np.nanmax(values)
    has_fractions = np.any(np.floor(values) < values)
    # Each notation is scaled to hhmmss.
    if largest >= 10_000:
        yield from _cycles_of_hhmmss(values)
    if largest >= 100 and not has_fractions:
        yield from _cycles_of_hhmmss(values * 100)
    if has_fractions:
        scaled = np.round(values * 10_000, decimals=6)
        yield from _cycles_of_hhmmss(np.where(scaled % 100 > 0, -1, scaled))  # a third decimal rules a clock out
        # A spreadsheet holds a time as a share of a day, and some people write decimal hours.
        if largest < 24 and np.nanmin(values) >= 0:
            yield possible_midnight(values * (DAY if largest < 1 else HOUR))


def _cycles_of_hhmmss(numbers: Array) -> Iterator[Cycle]:
    hours = np.floor(numbers / 10_000)
    is_time = (hours >= 0) & (hours < 24)
    if not is_time.any():
        return
    minutes = np.floor(numbers / 100) - hours * 100
    seconds = numbers - hours * 10_000 - minutes * 100
    is_time &= (minutes < 60) & (seconds < 60)
    times = np.where(is_time, hours * HOUR + minutes * MINUTE + seconds, np.nan)
    is_read = ~np.isnan(numbers)
    is_likely = is_time[is_read].all() and len(np.unique(minutes[is_time & (hours > 0)])) >= _TELLING_MINUTES
    yield from clock_cycles(times, is_read, may_be_twelve_hour=(hours >= 1) & (hours <= 12), is_likely=bool(is_likely))


def _numbers(n_texts: int, shapes: Sequence[Shape], form: re.Pattern[str], separator: str) -> Array:
    """Read the texts of one form, dropping any separator of thousands. The others give NaN."""
    numbers = np.full(n_texts, np.nan)
    for pattern, places, characters in shapes:
        if not form.fullmatch(pattern):
            continue
        kept = np.ascontiguousarray(characters[:, [character != separator for character in pattern]])
        kept[kept == ord(",")] = ord(".")
        numbers[places] = kept.view(f"S{kept.shape[1]}").ravel().astype(float)
        if separator and separator in pattern:
            has_leading_zero = characters[:, pattern.index("0")] == ord("0")
            numbers[places[has_leading_zero]] = np.nan
    return numbers


def _remainders(texts: Sequence[str], numbers: Array) -> Array:
    """Give what rounding took from each number that it made equal to another, such as a time in nanoseconds."""
    import pandas as pd

    remainders = np.zeros(len(texts))
    for place in np.flatnonzero(pd.Index(numbers).duplicated(keep=False) & np.isfinite(numbers)).tolist():
        exact = Decimal(texts[place].replace(",", ".").replace("\u2212", "-"))
        remainders[place] = exact - Decimal(numbers[place])
    return remainders


def _may_be_two_counts(shapes: Sequence[Shape]) -> bool:
    """Say whether there are numbers like 1.9 and like 1.10. Whoever meant decimals would write 1.90, or else 1.1."""
    has_one_decimal = has_needless_zero = False
    for shape in shapes:
        if shape.pattern.endswith(".0"):
            has_one_decimal |= bool(shape.integers([-1]).any())
        if shape.pattern.endswith(".00"):
            has_needless_zero |= bool(np.isin(shape.integers([-2, -1]), range(10, 100, 10)).any())
    return has_one_decimal and has_needless_zero


def _two_counts(n_texts: int, shapes: Sequence[Shape]) -> Array:
    """Read 1.10 as the tenth part of the first."""
    numbers = np.full(n_texts, np.nan)
    for shape in shapes:
        written = _TWO_COUNTS.fullmatch(shape.pattern)
        if written:
            first = shape.integers(range(len(shape.pattern.partition(".")[0])))
            second = shape.integers(range(*written.span(1)))
            numbers[shape.places] = first + second / _MORE_THAN_A_SECOND_COUNT
    return numbers
