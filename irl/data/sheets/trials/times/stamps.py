"""Taking dates and clock times apart: the clocks of all texts at once, and what is round them once for each date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.trials.times.shapes import Shape
from irl.data.sheets.trials.times.zones import Zone, split_zone

# These match shapes, in which every digit is 0.
_FRACTION = r"[.,](?P<fraction>0{1,12})0*"
_ENDING = r"(?: ?(?P<am_pm>[ap])(?:\.? ?m)?\.?(?![a-z]))?(?P<after>|[ ,+a-z-].*)"
_WITH_COLONS = re.compile(
    r"(?:(?P<before>.*?)(?:[ ,_]\+?|(?<=0)[T-]|(?<=[-/a-z]0000):))??"
    r"(?!0000:00:00 )"  # a camera's date
    rf"(?P<hours>0{{1,6}}):(?P<minutes>00?)(?::(?P<seconds>00?))?(?:{_FRACTION}|[:;](?P<frames>000?))?{_ENDING}",
    re.IGNORECASE,
)
# After a whole date, a clock needs no colons: 23.58, 23h58, 235810 or 11pm.
_AFTER_A_DATE = re.compile(
    r"(?P<before>0+[-/.]\w+[-/.]0+|0{8}|.*[a-z].* 0000),?(?: at)?[ T_]"
    rf"(?P<hours>00?)(?:[.h]?(?P<minutes>00)(?:[.m]?(?P<seconds>00)(?:{_FRACTION})?s?)?)?{_ENDING}",
    re.IGNORECASE,
)
_MOST_DIGITS_ROUND_A_CLOCK = 12  # a date has eight, and an offset four
_MOST_FRAMES = 1000  # in a second of a video's time code, which may count milliseconds


class Setting(NamedTuple):
    """What stands round a clock time."""

    date: str
    zone: Zone
    has_clock: bool


class Stamps(NamedTuple):
    """The parts of each text. A clock of two parts is held as hours and minutes, though it may not mean them.

    Attributes:
        hours: On the 24-hour clock, if AM or PM is written.
        minutes: The second part of the clock.
        seconds: The third, or 0.
        fraction: What follows the last part.
        n_parts: 2 or 3, or 0 if there is no clock.
        n_decimals: The number of digits in the fraction.
        has_am_pm: Whether AM or PM is written.
        setting: A place in the list of settings.
    """

    hours: Array
    minutes: Array
    seconds: Array
    fraction: Array
    n_parts: Array
    n_decimals: Array
    has_am_pm: Array
    setting: Array

    def take(self, places: Array) -> Stamps:
        """Give the stamps at these places."""
        return Stamps._make(part[places] for part in self)


def split_stamps(n_texts: int, shapes: Sequence[Shape]) -> tuple[Stamps, list[Setting]]:
    """Take apart the texts of some shapes, and list their settings. Any other text gets one that cannot be read."""
    types = (np.int32, np.int8, np.int8, float, np.int8, np.int8, bool, np.int32)
    stamps = Stamps._make(np.zeros(n_texts, dtype) for dtype in types)
    settings = [Setting("", Zone("", 0), has_clock=False)]
    for shape in shapes:
        clock = _WITH_COLONS.fullmatch(shape.pattern) or _AFTER_A_DATE.fullmatch(shape.pattern)
        if clock:
            _enter_clocks(stamps, shape, clock)
        codes, distinct = _settings(shape, clock)
        if distinct:
            stamps.setting[shape.places] = len(settings) + codes
            settings += distinct
    return stamps, settings


def _enter_clocks(stamps: Stamps, shape: Shape, clock: re.Match[str]) -> None:
    def part(name: str) -> Array:
        return shape.integers(range(*clock.span(name)))

    hours = part("hours")
    if clock["am_pm"]:
        hours = hours % 12 + (12 if clock["am_pm"].lower() == "p" else 0)
    places = shape.places
    stamps.hours[places] = hours
    stamps.minutes[places] = part("minutes")
    stamps.seconds[places] = part("seconds")
    stamps.n_parts[places] = 3 if clock["seconds"] else 2
    stamps.has_am_pm[places] = bool(clock["am_pm"])
    if clock["fraction"]:
        stamps.fraction[places] = part("fraction") / 10 ** len(clock["fraction"])
        stamps.n_decimals[places] = len(clock["fraction"])
    elif clock.groupdict().get("frames"):
        stamps.fraction[places] = part("frames") / _MOST_FRAMES


def _settings(shape: Shape, clock: re.Match[str] | None) -> tuple[Array, list[Setting]]:
    """List the distinct settings of a shape, and give each text's place in that list."""
    import pandas as pd

    width = len(shape.pattern)
    clock_start = max(clock.end("before"), 0) if clock else width
    clock_end = clock.start("after") if clock else width
    digits = [column for column in (*range(clock_start), *range(clock_end, width)) if shape.pattern[column] == "0"]
    if len(digits) > _MOST_DIGITS_ROUND_A_CLOCK:
        return np.zeros(0, int), []
    codes, distinct = pd.factorize(shape.integers(digits))
    examples = np.empty(len(distinct), int)
    examples[codes] = np.arange(len(codes))

    settings = []
    for characters in shape.characters[examples]:
        text = characters.tobytes().decode()
        zone, rest = split_zone(text[clock_end:])
        settings.append(Setting(f"{text[:clock_start]} {rest}", zone, has_clock=clock is not None))
    return codes, settings
