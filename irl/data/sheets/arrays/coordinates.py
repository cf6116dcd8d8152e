"""Where an array file's platforms stand: choosing its columns of coordinates, and turning them into metres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.sheets.arrays.titles import DEGREES, METRES, PIXELS, Axis, X, Y, pairs_of_axes
from irl.data.sheets.table.numbers import number_in
from irl.data.sheets.table.sheet import Sheet

_METRES_IN = {
    METRES: 1.0,
    "centimetres": 0.01,
    "millimetres": 0.001,
    "kilometres": 1000.0,
    "inches": 0.0254,
    "feet": 0.3048,
    "yards": 0.9144,
    PIXELS: 1.0,  # they have no known size, so they are kept
}
_FURTHEST = 1_000_000  # metres from a map's centre; within that, its distances are right to 0.5%
_DECIMALS = 6  # of a metre. Rounding hides the last bits, in which machines' sines and cosines differ.
# An origin that people choose lies near their array. That of longitude and latitude is many times its width away.
_LEAST_WIDTHS_TO_ORIGIN = 10
_MOST_MEASURED_DECIMALS = 3  # millimetres, whereas a thousandth of a degree is 100 m


class Coordinates(NamedTuple):
    """The titles of x and y, their unit, and each row's (x, y) in that unit."""

    titles: Sequence[str]
    unit: str
    points: Array


def read_coordinates(table: Sheet, layouts: Sequence[Array], beside: Sequence[str]) -> Coordinates:
    """Read the first pair of columns whose meaning is clear.

    Args:
        table: The array file.
        layouts: The places of each layout's rows.
        beside: Other columns of numbers, which may show the decimal mark.
    """
    columns = table.titles_of([X, Y])
    pairs = pairs_of_axes(columns)
    if not pairs:
        raise InputError(f"{table.name} has {listed(map(repr, columns))}, which are not a pair. Head two 'x' and 'y'.")
    for axes in pairs:
        unit = _stated_unit(table.name, axes)
        titles = [axis.title for axis in axes]
        points = np.column_stack(
            table.numbers(titles, _degrees_in) if unit == DEGREES else table.numbers([*titles, *beside])[:2]
        )
        if unit == DEGREES:
            _report_impossible_degrees(table, titles, points)
        if unit or not all(_look_like_degrees(points[places]) for places in layouts):
            return Coordinates(titles, unit or METRES, points)
    x, y = titles
    raise InputError(
        f"{table.name} has what look like degrees under {x!r} and {y!r}, such as {points[0, 0]:.9g} and "
        f"{points[0, 1]:.9g} in row {table.rows[0]}. If they are, head the columns 'longitude' and 'latitude', "
        "whichever is which. If they are lengths, add the unit, as in 'x (m)' and 'y (m)'."
    )


def in_metres(points: Array, unit: str, origin: Array) -> Array:
    """Convert (x, y) points. Longitudes and latitudes become metres east and north of `origin`."""
    if unit != DEGREES:
        return points * _METRES_IN[unit]
    from pyproj import Geod

    # This is the azimuthal equidistant projection, which has no seam at the 180th meridian or at a pole.
    origins = np.broadcast_to(origin, points.shape)
    azimuths, _, distances = Geod(ellps="WGS84").inv(*origins.T.tolist(), *points.T.tolist())
    if max(distances) > _FURTHEST:
        longitude, latitude = points[np.argmax(distances)]
        raise InputError(
            f"The point at longitude {longitude:.9g}, latitude {latitude:.9g} is {max(distances) / 1000:,.0f} km from "
            f"the first platform; the limit is {_FURTHEST / 1000:,.0f} km. Look for a lost sign or a missing fix."
        )
    angles = np.radians(azimuths)
    return np.column_stack([distances * np.sin(angles), distances * np.cos(angles)]).round(_DECIMALS)


def about_unit(unit: str) -> str:
    """Say what was done with coordinates in this unit, as the end of a sentence."""
    if unit == METRES:
        return ""
    if unit == PIXELS:
        return ", in pixels, so distances are in pixels too"
    if unit == DEGREES:
        return ", as longitude and latitude, projected to metres"
    return f", converted from {unit} to metres"


def _degrees_in(text: str, mark: str) -> float:
    """Read a number of degrees, which has no thousands whatever the rest of its column shows."""
    return number_in(text.replace(",", "."), mark=".")


def _stated_unit(file: str, axes: Sequence[Axis]) -> str | None:
    titles = listed(repr(axis.title) for axis in axes)
    if len(axes) > 2:
        raise InputError(f"{file} has several columns that could be the coordinates: {titles}. Head two 'x' and 'y'.")
    x, y = axes
    if x.unit != y.unit:
        raise InputError(f"The columns {titles} of {file} do not state the same unit. Give both in one unit.")
    return x.unit


def _report_impossible_degrees(table: Sheet, titles: Sequence[str], points: Array) -> None:
    advice = "Longitude and latitude must be in decimal degrees. Check that they are not swapped."
    table.report(f"column {titles[0]!r} holds no longitude.", np.abs(points[:, 0]) > 360, advice)
    table.report(f"column {titles[1]!r} holds no latitude.", np.abs(points[:, 1]) > 90, advice)


def _look_like_degrees(points: Array) -> bool:
    """Say whether points could be longitudes and latitudes, in either order, and are oddly placed for lengths."""
    smaller, larger = np.sort(np.abs(points).max(axis=0))
    # Shares of a screen stay within 1. As degrees, they would be in the open sea.
    if not (smaller <= 90 and 1 < larger <= 360):
        return False
    width = np.minimum(np.ptp(points, axis=0), np.ptp(points % 360, axis=0)).max()
    is_too_fine = (points.round(_MOST_MEASURED_DECIMALS) != points).any()
    return bool(larger > _LEAST_WIDTHS_TO_ORIGIN * width and (width < 1 or is_too_fine))
