"""Times that go round and start again: at noon, at midnight, at the end of summer time and at the new year."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.trials.times.interpretation import BRIEF_SHARE, DAY, HOUR, LONG_PAUSE, YEAR, Cycle

_CLOCK_ADVICE = "Write the date and the 24-hour clock, as in 2024-01-31 23:59, or a stopwatch's hours, as in 0:23:59."
_DATED_ADVICE = "Check the dates, and write AM and PM or the zone, as in 2024-01-31 11:59 PM."
_ZONE_ADVICE = "Write each time's zone, as in 02:59+02:00 and 02:01+01:00."
# Summer time ends on the Sunday among these days: in Europe, North America, and Australia and New Zealand.
_WEEKS_OF_CHANGE = ((10, 25, 31), (11, 1, 7), (4, 1, 7))
_REPEATED_HOURS = (1, 2, 3)
_SUNDAY = 6


def clock_cycles(
    times: Array, is_read: Array, *, may_be_twelve_hour: Array, is_likely: bool, dates: Array | None = None
) -> Iterator[Cycle]:
    """Give the cycles of the 12-hour and the 24-hour clock.

    Args:
        times: Each row's seconds, or NaN if it is no time of day.
        is_read: Flags the rows that have a value.
        may_be_twelve_hour: Flags the rows that could be on the 12-hour clock.
        is_likely: Whether the cells look like such times. If not, sorted rows are doubted only very near the top.
        dates: Each row's day, if the cells give it.
    """
    advice = _CLOCK_ADVICE if dates is None else _DATED_ADVICE
    for event, period, seconds in (
        ("noon", DAY / 2, np.where(may_be_twelve_hour, times, np.nan)),
        ("midnight", DAY, times),
    ):
        least_jump = LONG_PAUSE if is_likely else (1 - BRIEF_SHARE) * period
        suits_column = not np.isnan(seconds[is_read]).any() and (dates is None or period < DAY)
        yield Cycle(event, advice, period, seconds, least_jump, suits_column, dates)


def possible_midnight(seconds: Array) -> Cycle:
    """Give the cycle of numbers that only might be times of day. Nothing but a step far back raises a doubt."""
    return Cycle("midnight", _CLOCK_ADVICE, DAY, seconds, least_jump=DAY, suits_column=False)


def summer_time_cycles(times: Array, hours: Array, has_date: Array) -> Iterator[Cycle]:
    """Give the cycles of the hour that comes twice, for times with no zone. It is likely only on a few dates."""
    import pandas as pd

    seconds = np.where(np.isin(hours, _REPEATED_HOURS), times, np.nan)
    places = np.flatnonzero(has_date & ~np.isnan(seconds))
    dates = pd.DatetimeIndex(seconds[places].astype("datetime64[s]"))
    month, day, is_sunday = dates.month, dates.day, dates.day_of_week == _SUNDAY
    on_night_of_change = np.full(len(times), np.nan)
    for month_of_change, first, last in _WEEKS_OF_CHANGE:
        chosen = places[is_sunday & (month == month_of_change) & (day >= first) & (day <= last)]
        on_night_of_change[chosen] = seconds[chosen]

    hour = np.floor(times / HOUR)
    # Following it would take moving every later row too, and a step back of minutes may be a mere slip.
    cycle = partial(Cycle, "the end of summer time", _ZONE_ADVICE, HOUR, within=hour, may_be_followed=False)
    yield cycle(on_night_of_change, least_jump=0, suits_column=True)
    yield cycle(seconds, least_jump=HOUR / 2, suits_column=False)


def year_cycle(seconds: Array) -> Cycle:
    """Give the cycle of dates that have no year."""
    advice = "Write the year too, as in 2024-01-31."
    return Cycle("the new year", advice, YEAR, seconds, least_jump=YEAR / 4, suits_column=True)
