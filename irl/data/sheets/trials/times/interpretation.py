"""What the readers of numbers and of times have in common: the ways to read a column, and the groups of its rows."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
YEAR = 366 * DAY  # dates with no year are put in a leap year, so that 29 February is one of them

LONG_PAUSE = 6 * HOUR  # a longer one may be the clock going round
BRIEF_SHARE = 1 / 8  # of a cycle: three hours of a day


class Scope(NamedTuple):
    """The words for what a column puts in order.

    Attributes:
        group: What the order holds within, such as "trial".
        remedy: A way round any doubt, in a sentence.
    """

    group: str
    remedy: str


class Cycle(NamedTuple):
    """A way in which a column's values may go round and start again, as a clock does at midnight.

    Attributes:
        event: When they start again.
        advice: How to write them so that there is no doubt.
        period: The seconds in one turn.
        seconds: Each row's time, or NaN if it cannot be on this cycle.
        least_jump: Only a longer pause between sorted rows suggests that the cycle went round.
        suits_column: Whether the column as a whole could be on this cycle.
        within: If given, the cycle goes round only between rows that agree in it, such as those of one date.
        may_be_followed: Whether the order of the rows can show that it went round, and not only raise a doubt.
    """

    event: str
    advice: str
    period: float
    seconds: Array
    least_jump: float
    suits_column: bool
    within: Array | None = None
    may_be_followed: bool = True

    @property
    def least_step_back(self) -> float:
        """Only a longer step back, from one row to the next, suggests that the cycle went round."""
        return min(self.least_jump, self.period / 2)


class Interpretation(NamedTuple):
    """One way to read a column.

    Attributes:
        manner: How it reads the cells, to follow "could be read".
        advice: How to write them so that no other reading fits.
        values: Each row's number, or its time in seconds. It is NaN where this reading does not fit the cell.
        scales: A code for each row. Only values on one scale can be compared, so not a date with a number.
        is_in_seconds: Whether the values are times, and not numbers.
        cycles: Gives the ways in which the values may go round.
        remainders: What each value lost in being rounded to a float, if that could tie two of them.
        vague_rows: For times and dates, gives flags for the cells that say too little to be placed.
    """

    manner: str
    advice: str
    values: Array
    scales: Array
    is_in_seconds: bool
    cycles: Callable[[], Iterable[Cycle]]
    remainders: Array | None = None
    vague_rows: Callable[[], Array] | None = None


def in_same_group(flags: Array, group: Array) -> Array:
    """Flag every row of each group that has a flagged row."""
    return np.asarray(np.bincount(group, weights=flags) > 0)[group]


def spans(values: Array, group: Array) -> Array:
    """Give the range of each group's values, leaving out NaN."""
    lowest = np.full(group.max() + 1, np.inf)
    highest = -lowest
    np.fmin.at(lowest, group, values)
    np.fmax.at(highest, group, values)
    return np.asarray(highest - lowest)
