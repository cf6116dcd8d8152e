"""The ways to read the clock times and dates of an order column."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.trials.times.cycles import clock_cycles, summer_time_cycles, year_cycle
from irl.data.sheets.trials.times.dates import DATE_ORDERS, Day, day_in
from irl.data.sheets.trials.times.interpretation import (
    DAY,
    HOUR,
    LONG_PAUSE,
    MINUTE,
    Cycle,
    Interpretation,
    in_same_group,
    spans,
)
from irl.data.sheets.trials.times.shapes import Shape
from irl.data.sheets.trials.times.stamps import Setting, Stamps, split_stamps

_DATE_ADVICE = "Write dates as in 2024-01-31, and times as in 23:59:00."
_STOPWATCH_ADVICE = "Write hours, minutes and seconds in every cell, as in 0:07:10."
_DOTTED_CLOCK = re.compile(r"00?\.00\.00")
_FIRST_HOUR_OF_WORK = 5  # in a column with no hour past 12, an earlier one may well be in the afternoon
_FLOAT_DECIMALS = 6  # a float holds today's date to the microsecond


class _Days(NamedTuple):
    """What the setting of each row says, under one order of the day, the month and the year."""

    numbers: Array  # NaN if it cannot be read
    scales: Array
    is_dated: Array
    is_duration: Array
    lacks_year: Array
    has_zone: Array
    seconds_ahead: Array


def moment_interpretations(n_texts: int, shapes: Sequence[Shape], codes: Array, group: Array) -> list[Interpretation]:
    """List the ways to read a column's times and dates. Row `i` holds text `codes[i]`, and is in `group[i]`."""
    interpretations = _interpretations(n_texts, shapes, codes, group)
    # 10.05.24 is also how some countries write a time.
    if any(_DOTTED_CLOCK.fullmatch(shape.pattern) for shape in shapes):
        with_colons = [_with_colons(shape) for shape in shapes]
        for interpretation in _interpretations(n_texts, with_colons, codes, group):
            values = np.where(interpretation.values < DAY, interpretation.values, np.nan)
            interpretations.append(interpretation._replace(manner="as clock times", values=values))
    return interpretations


def _with_colons(shape: Shape) -> Shape:
    is_dotted = _DOTTED_CLOCK.fullmatch(shape.pattern)
    return shape._replace(pattern=shape.pattern.replace(".", ":")) if is_dotted else shape


def _interpretations(n_texts: int, shapes: Sequence[Shape], codes: Array, group: Array) -> list[Interpretation]:
    stamps, settings = split_stamps(n_texts, shapes)
    stamps = stamps.take(codes)
    interpretations = []
    for manner, days in _days_by_order(settings, stamps.setting):
        is_stopwatch, may_be_stopwatch = _stopwatch_rows(stamps, days, group)
        interpretations.append(_interpretation(manner, _DATE_ADVICE, stamps, days, is_stopwatch, group))
        if may_be_stopwatch.any():
            interpretations[-1] = interpretations[-1]._replace(
                manner="with 07:10 as hours and minutes", advice=_STOPWATCH_ADVICE
            )
            manner = "with 07:10 as minutes and seconds"
            interpretations.append(
                _interpretation(manner, _STOPWATCH_ADVICE, stamps, days, is_stopwatch | may_be_stopwatch, group)
            )
    return interpretations


def _days_by_order(settings: Sequence[Setting], setting_of_row: Array) -> Iterator[tuple[str, _Days]]:
    """Read the settings in each order of the day, the month and the year that says something new."""
    import pandas as pd

    bases = np.array([setting.zone.base for setting in settings], dtype=object)
    seconds_ahead = np.array([setting.zone.seconds for setting in settings], dtype=float)
    for days, manner in _distinct_days(settings).items():
        numbers = np.array([day.number if day else np.nan for day in days])
        kinds = np.array([day.kind if day else "" for day in days], dtype=object)
        is_duration = kinds == "duration"
        kinds[is_duration] = "clock"  # Python writes 23:59:00, and then 1 day, 0:01:00
        scales, _ = pd.factorize(kinds + " " + bases)
        lacks_year = kinds == "date with no year"
        by_setting = _Days(numbers, scales, kinds != "clock", is_duration, lacks_year, bases != "", seconds_ahead)
        yield manner, _Days._make(part[setting_of_row] for part in by_setting)


def _distinct_days(settings: Sequence[Setting]) -> dict[tuple[Day | None, ...], str]:
    """Read the dates in each order. If any fits them all, drop the rest here, before they cost work for every row."""
    manners: dict[tuple[Day | None, ...], str] = {}
    for order, manner in DATE_ORDERS.items():
        days = tuple(day_in(setting.date, order, has_clock=setting.has_clock) for setting in settings)
        manners.setdefault(days, manner)
    n_readable = sum(map(any, zip(*manners, strict=True)))
    complete = {days: manner for days, manner in manners.items() if sum(map(bool, days)) == n_readable}
    return complete or manners


def _stopwatch_rows(stamps: Stamps, days: _Days, group: Array) -> tuple[Array, Array]:
    """Flag the clocks of two parts that must be minutes and seconds, and those that may be.

    It matters only beside clocks of three parts: 9:05 may have its seconds left off, and 59:30 its hours.
    """
    is_bare = ~days.is_dated & ~days.has_zone & ~stamps.has_am_pm & (days.numbers == 0)
    is_short = is_bare & (stamps.n_parts == 2)
    if not is_short.any():
        return np.zeros(len(group), bool), np.zeros(len(group), bool)
    has_fraction = is_short & (stamps.n_decimals > 0)
    is_stopwatch = is_short & in_same_group(has_fraction, group)
    is_long = is_bare & (stamps.n_parts == 3)
    if not is_long.any():
        return is_stopwatch, np.zeros(len(group), bool)

    as_hours = np.where(is_bare, _on_clock(stamps), np.nan)
    as_minutes = np.where(is_short, as_hours / 60, as_hours)
    may_be = is_short & in_same_group(is_long, group) & (spans(as_minutes, group) < spans(as_hours, group))[group]
    may_be &= ~in_same_group(is_long & (stamps.hours >= 12), group)  # such a group is more likely near midnight
    if np.any(has_fraction | (is_short & (stamps.hours >= 24))):
        is_stopwatch |= may_be
    return is_stopwatch, may_be & ~is_stopwatch


def _on_clock(stamps: Stamps) -> Array:
    """Give the whole seconds on each clock."""
    return np.asarray(stamps.hours * float(HOUR) + stamps.minutes * float(MINUTE) + stamps.seconds)


def _interpretation(
    manner: str, advice: str, stamps: Stamps, days: _Days, is_stopwatch: Array, group: Array
) -> Interpretation:
    on_clock = _on_clock(stamps)
    on_clock[is_stopwatch] /= 60
    # Rounding can leave 60 in either place.
    is_valid = (stamps.minutes <= 60) & (stamps.seconds <= 60) & ~(days.is_dated & (on_clock > DAY))
    whole_seconds = np.where(is_valid, days.numbers * DAY + on_clock - days.seconds_ahead, np.nan)
    is_of_minute = (stamps.n_parts == 2) & ~is_stopwatch
    fraction = np.where(is_of_minute, stamps.fraction * MINUTE, stamps.fraction)
    values = whole_seconds + fraction
    remainders = whole_seconds - values + fraction if stamps.n_decimals.max() > _FLOAT_DECIMALS else None
    return Interpretation(
        manner,
        advice,
        values,
        days.scales,
        is_in_seconds=True,
        cycles=partial(_cycles, values, stamps, days, is_stopwatch),
        remainders=remainders,
        vague_rows=partial(_vague_rows, stamps, days, values, group),
    )


def _cycles(values: Array, stamps: Stamps, days: _Days, is_stopwatch: Array) -> Iterator[Cycle]:
    is_read = ~np.isnan(values)
    is_time_of_day = (stamps.n_parts > 0) & (stamps.hours < 24) & ~is_stopwatch & ~days.is_duration
    times = np.where(is_time_of_day, values, np.nan)
    # A date says where the day ends, unless it was filled down or is only a spreadsheet's day zero.
    has_dates = bool(days.is_dated[is_read].any() or np.ptp(days.numbers[is_read]) > 0)
    dates = days.numbers if has_dates else None
    may_be_twelve_hour = _may_be_twelve_hour(stamps) & ~days.has_zone
    suggests_afternoon = may_be_twelve_hour[is_read].all() and stamps.hours[is_read].min() < _FIRST_HOUR_OF_WORK
    is_likely = bool(suggests_afternoon or not has_dates)
    yield from clock_cycles(times, is_read, may_be_twelve_hour=may_be_twelve_hour, is_likely=is_likely, dates=dates)
    yield from summer_time_cycles(
        np.where(days.has_zone, np.nan, times), stamps.hours, days.is_dated & ~days.lacks_year
    )
    yield year_cycle(np.where(days.lacks_year, values, np.nan))


def _may_be_twelve_hour(stamps: Stamps) -> Array:
    return np.asarray(~stamps.has_am_pm & (stamps.hours >= 1) & (stamps.hours <= 12))


def _vague_rows(stamps: Stamps, days: _Days, values: Array, group: Array) -> Array:
    """Flag the cells that lack the time, or the AM or PM, that others of their day have, and lie far from them.

    Close to the others, a date alone is midnight, and an hour alone is in the morning.
    """
    import pandas as pd

    is_read = ~np.isnan(values)
    is_vague = np.zeros(len(values), bool)
    for lacks, has in ((stamps.n_parts == 0, stamps.n_parts > 0), (_may_be_twelve_hour(stamps), stamps.has_am_pm)):
        if np.any(lacks & is_read) and has.any():
            times = pd.Series(np.where(has, values, np.nan))
            earliest = times.groupby([group, days.numbers]).transform("min")
            is_vague |= lacks & np.asarray(earliest - values > LONG_PAUSE)
    return is_vague
