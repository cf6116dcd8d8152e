"""The zone that follows a clock time. The machine's own zone has no part in it."""

import re
from typing import NamedTuple

from irl.data.sheets.trials.times.interpretation import HOUR, MINUTE

# Each is hours ahead of UTC. Names that several zones share, such as CST and IST, are left out, but for BST, which
# shares a column with another zone only in Britain.
_HOURS_AHEAD = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "BST": 1, "WET": 0, "WEST": 1},
    **{"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "SAST": 2, "EAT": 3},
    **{"EST": -5, "MST": -7, "PST": -8, "JST": 9, "AEST": 10, "NZST": 12},
}
_ZONE = re.compile(
    r" ?(?:\(?(?P<name>[A-Z]{2,5}|[Zz]|utc|gmt)\)?)?"
    r" ?(?:(?P<sign>[+-])(?P<hours>0?\d|1[0-4])(?::?(?P<minutes>00|30|45))?)?"
    r"(?(sign)(?: \([A-Za-z ]+\)| [A-Z]{2,5})?)"  # an offset's name adds nothing
    r"(?P<year> \d{4})?"
)


class Zone(NamedTuple):
    """A clock that is `seconds` ahead of `base`, which is "UTC", a name that cannot be placed, or "" for no zone."""

    base: str
    seconds: float


def split_zone(text: str) -> tuple[Zone, str]:
    """Split what follows a clock time into its zone and the rest."""
    written = _ZONE.fullmatch(text)
    if not written or not (written["name"] or written["sign"]):
        return Zone("", 0), text
    rest = written["year"] or ""
    if not written["sign"]:
        return _named(written["name"].upper()), rest
    seconds = int(written["hours"]) * HOUR + int(written["minutes"] or 0) * MINUTE
    return Zone("UTC", -seconds if written["sign"] == "-" else seconds), rest


def _named(name: str) -> Zone:
    if name in _HOURS_AHEAD:
        return Zone("UTC", _HOURS_AHEAD[name] * HOUR)
    if name.endswith("DT"):  # wherever CST is, CDT is an hour ahead of it
        standard = _named(name.removesuffix("DT") + "ST")
        return Zone(standard.base, standard.seconds + HOUR)
    return Zone(name, 0)
