"""Array files as people write them: other headers, units, degrees and rows that are not platforms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import irl
from forage_envs.worlds.platforms import Z_ARRAY
from tests.irl.sheets.samples import workbook, written

CASES = Path(__file__).parents[1] / "cases"
POINTS = np.array(Z_ARRAY.positions)
NAMES = list(Z_ARRAY.names)
ROUTES = pd.DataFrame({"route": ["123456", "654321"]})


def array_file(columns):
    pd.DataFrame(columns).to_csv("array.csv", index=False)
    return "array.csv"


def z_file(**more):
    return array_file({"x": POINTS[:, 0], "y": POINTS[:, 1]} | more)


def read(array, routes=ROUTES, **options):
    trials = irl.read_trials(routes, array=array, route="route", **options)
    return trials.tasks[0].layout.array, " ".join(trials.notes)


def on_the_globe(points, longitude, latitude):
    """Lay metres east and north on the plane that touches the WGS84 ellipsoid, without the library under test."""
    radius, squared_eccentricity = 6378137, 0.00669437999014
    lon, lat = np.radians([longitude, latitude])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    centre = radius / np.sqrt(1 - squared_eccentricity * np.sin(lat) ** 2) * up * [1, 1, 1 - squared_eccentricity]
    x, y, z = (centre + points @ [east, np.cross(up, east)]).T
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, (1 - squared_eccentricity) * np.hypot(x, y)))


@pytest.mark.parametrize(
    ("name", "x", "y", "metres"),
    [
        ("site", "x", "y", 1),
        ("ID", "Easting", "Northing", 1),
        ("FlowerID", "x (m)", "y (m)", 1),
        ("Feeder no.", "X_m", "Y_m", 1),
        ("name", "x [cm]", "y in cm", 0.01),
        ("Tree", "UTM E", "UTM N", 1),
        ("label", "pos.x.mm", "pos.y.mm", 0.001),
        ("station", "X coordinate (ft)", "Y coordinate (feet)", 0.3048),
        ("patch", "east_km", "north_km", 1000),
        ("target", "x_px", "y_px", 1),
    ],
)
def test_other_headers_and_units_give_the_same_array(name, x, y, metres):
    array, notes = read(array_file({y: POINTS[:, 1] / metres, name: NAMES, x: POINTS[:, 0] / metres}))
    assert (array.names, array.food) == (Z_ARRAY.names, Z_ARRAY.food)
    np.testing.assert_allclose(array.positions, POINTS)
    assert f"names from {name!r}, and positions from {x!r} and {y!r}" in notes


def test_the_standard_headers_win_and_need_no_remark():
    others = {"id": NAMES[::-1], "lon": range(6), "lat": range(6), "x_cm": 1, "y_cm": 2, "reward": range(6)}
    array, notes = read(z_file(**others, platform=NAMES, food=1))
    assert array == Z_ARRAY and "Read from" not in notes


def test_two_columns_of_names():
    assert read(z_file(id=NAMES, site=NAMES))[0] == read(z_file(site="Kibale", id=NAMES))[0] == Z_ARRAY
    with pytest.raises(irl.InputError, match="could name the platforms: 'site', 'id'"):
        read(z_file(id=NAMES, site=NAMES[::-1]))
    lettered = z_file(id=NAMES, site=list("ABCDEF"))
    assert read(lettered, pd.DataFrame({"route": ["ABCDEF"]}))[0].names == tuple("ABCDEF")
    with pytest.raises(irl.InputError, match="If the routes use 'id', head it 'platform'"):
        read(lettered)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("id,x (cm),y (m)", "do not state the same unit"),
        ("id,x (cm),y", "do not state the same unit"),
        ("id,x,lat", "not a pair"),
        ("id,x_px,y_px,x_cm,y_cm", "several columns that could be the coordinates"),
        ("id,x (furlongs),y (furlongs)", "no column 'x', 'y'"),
        ("id,x,y,food (g),food (kcal)", "several columns of food"),
    ],
)
def test_headers_that_could_be_read_two_ways_are_refused(header, message):
    rows = [",".join([str(n)] * len(header.split(","))) for n in (1, 2)]
    with pytest.raises(irl.InputError, match=message):
        irl.read_array(written("\n".join([header, *rows])))


@pytest.mark.parametrize("title", ["reward", "Amount", "sucrose (%)", "nectar_ul", "baited"])
def test_what_seems_to_be_the_food_is_not_replaced_by_1(title):
    source = z_file(id=NAMES, **{title: [1, 2, 1, 1, 3, 0]})
    with pytest.raises(irl.InputError, match=r"no column 'food', but it has .* --food 1"):
        read(source)
    assert read(source, food=[1])[0] == irl.read_array(source, food=[1]) == Z_ARRAY


def test_any_other_column_that_could_be_the_food_is_named():
    source = z_file(id=NAMES, Futter=[1, 2, 1, 1, 3, 1], notes=list("abcdef"), year=2020)
    assert "another column ('Futter')" in read(source)[1]
    with pytest.warns(UserWarning, match="Futter"):
        irl.read_array(source)
    assert read(z_file(id=NAMES, **{"Food (g)": range(1, 7)}))[0].food == (1, 2, 3, 4, 5, 6)


def test_degrees_become_metres_anywhere():
    random = np.random.default_rng(0)
    anywhere = random.uniform([-180, -90], [180, 90], (12, 2))
    for place in [(179.9999, -17), (-180, 65), (0, 0), (30, 89.9999), (0, -90), *anywhere]:
        points = random.uniform(-300, 300, (6, 2))
        longitudes, latitudes = on_the_globe(points, *place)
        array = irl.read_array(array_file({"lat": latitudes, "long": longitudes, "id": NAMES}))
        np.testing.assert_allclose(pdist(array.positions), pdist(points), atol=1e-4)


@pytest.mark.parametrize(
    "header",
    ["lon,lat", "Longitude (°),Latitude (°)", "decimalLongitude,decimalLatitude", "lon (decimal degrees),lat_dd"],
)
def test_headers_that_say_degrees_give_the_fit_of_metres(header):
    source = written((CASES / "array-degrees.csv").read_text().replace("x,y", header))
    trials = irl.read_trials(CASES / "routes.csv", array=source, route="route")
    assert irl.fit(trials, plain=True).estimates["discount"] == pytest.approx(0.577, abs=1e-3)


@pytest.mark.parametrize("place", [(10, 45), (-122.3, 47.6), (179.99999, -17), (32.1, -0.4), (-0.1, 51.5)])
@pytest.mark.parametrize("scale", [1, 20_000])
def test_degrees_under_x_and_y_are_refused(place, scale):
    longitudes, latitudes = on_the_globe(POINTS * scale, *place)
    for x, y in [(longitudes, latitudes), (latitudes, longitudes)]:
        with pytest.raises(irl.InputError, match=r"look like degrees.*'longitude'.*'x \(m\)'"):
            irl.read_array(array_file({"id": NAMES, "x": x, "y": y}))
    assert irl.read_array(array_file({"id": NAMES, "x (m)": x, "y (m)": y})).positions[0] == (x[0], y[0])
    both = irl.read_array(array_file({"id": NAMES, "x": x, "y": y, "lon": longitudes, "lat": latitudes}))
    np.testing.assert_allclose(pdist(both.positions), pdist(POINTS * scale), rtol=1e-3)


@pytest.mark.parametrize(
    "points", [POINTS / 9, POINTS / 333 + 0.9, POINTS + np.array([512345.67, 9912345.6]), POINTS / 2 + 80, POINTS / 7]
)
def test_flat_coordinates_are_not_taken_for_degrees(points):
    array = irl.read_array(array_file({"id": NAMES, "x": points[:, 0], "y": points[:, 1]}))
    np.testing.assert_allclose(array.positions, points)


@pytest.mark.parametrize(
    ("rows", "message"), [("a,47,-122\nb,47.1,-122", "holds no latitude"), ("a,31,-25\nb,31,25", "a lost sign")]
)
def test_impossible_degrees_are_refused(rows, message):
    with pytest.raises(irl.InputError, match=message):
        irl.read_array(written(f"id,lon,lat\n{rows}"))


def test_an_approach_is_in_the_units_of_the_array():
    longitudes, latitudes = on_the_globe(np.vstack([POINTS, [4, -3]]), 31, -25)
    in_degrees = {"lon": longitudes[:-1], "lat": latitudes[:-1]}, longitudes[-1], latitudes[-1]
    in_centimetres = {"x_cm": POINTS[:, 0] * 100, "y_cm": POINTS[:, 1] * 100}, 400, -300
    for columns, x, y in (in_degrees, in_centimetres):
        routes = ROUTES.assign(a=x, b=y)
        trials = irl.read_trials(routes, array=array_file({"id": NAMES} | columns), route="route", approach=["a", "b"])
        points = trials.tasks[0].layout.points
        np.testing.assert_allclose(points[-1] - points[0], [0, -3], atol=1e-4)
    with pytest.raises(irl.InputError, match="is in centimetres"):
        read("array.csv", ROUTES.assign(a_m=4, b_m=-3), approach=["a_m", "b_m"])


@pytest.mark.parametrize("row", ["Total,12,24,9", "SUM:,,,9", "Grand Total,,,", "Mittelwert,2,4,1.5", "合計,12,24,9"])
def test_a_labelled_summary_is_left_out(row):
    clean = (CASES / "array-metres.csv").read_text()
    array, notes = read(written(clean + row))
    assert array == irl.read_array(CASES / "array-metres.csv") and "as a total or a mean: row 8" in notes


@pytest.mark.parametrize(
    ("row", "message"),
    [("Yhteensä,12,24,9", "row 8: .* sums"), (",12,24,9", "row 8: .* empty"), ("Keskiarvo,2,4,1.5", "no trial goes")],
)
def test_any_other_summary_is_refused(row, message):
    with pytest.raises(irl.InputError, match=message):
        read(written((CASES / "array-metres.csv").read_text() + row), CASES / "routes.csv")


def test_a_platform_may_stand_at_the_sum_or_the_mean_of_the_others():
    assert len(irl.read_array(written("id,x,y\n1,0,0\n2,1,0\n3,0,1\n4,1,1"))) == 4
    assert len(irl.read_array(written("id,x,y\n1,1,0\n2,-1,0\n3,0,1\n4,0,-1\ncentre,0,0"))) == 5


def test_two_platforms_at_one_place_are_pointed_out():
    source = z_file(id=NAMES, x=[4, 0, 1, 2, 0, 0], y=[0, 0, 3, 5, 8, 8])
    assert "no distance away: platforms 5, 6." in read(source)[1]


def test_names_that_would_be_read_as_one_are_refused():
    with pytest.raises(irl.InputError, match=r"rows 2, 4: .* more than once.*final \.0"):
        irl.read_array(written("id,x,y\n7,0,0\n8,1,0\n7.0,0,1"))
    with pytest.raises(irl.InputError, match=r"final \.0"):
        read({"7": (0, 0, 1), "7.0": (1, 0, 1)})


def test_the_array_may_be_another_worksheet():
    sites = [["site", "x", "y"], *([name, *point] for name, point in zip(NAMES, POINTS.tolist(), strict=True))]
    routes = [["route"], ["1-2-3-4-5-6"]]
    book = workbook(Routes=routes, Sites=sites)
    assert read(book, book, sheet="Routes")[0] == read(book, book)[0] == Z_ARRAY
    book = workbook(Routes=routes, Old=sites[:4], New=sites)
    assert read(f"{book}:new", book)[0] == irl.read_array(book, sheet="New") == Z_ARRAY
    with pytest.raises(irl.InputError, match="--array FILE:SHEET"):
        read(book, book)


def test_names_and_layouts_may_look_like_words_for_a_sum():
    assert irl.read_array(written("site,x,y\nKita,0,0\nSoma,1,0\nNara,0,2\n")).names == ("Kita", "Soma", "Nara")
    layouts = written("plot,site,x,y\naverage,1,0,0\naverage,2,1,0\nsparse,1,0,0\nsparse,2,9,0\n", "sites.csv")
    assert len(irl.read_trials(written("plot,route\naverage,12\n"), array=layouts, array_column="plot", route="route"))


def test_degrees_have_no_thousands():
    array = irl.read_array(written("site;lat;lon\nA;52,430;13,770\nB;52,431;13,770\n"))
    assert array.positions[1] == pytest.approx((0, 111.3), abs=0.1)


def test_a_platform_far_out_of_place_is_named():
    array = written("site,lat,lon\nA,-0.43,31.77\nB,0.4301,31.77\nC,-0.43,31.7702\nD,-0.4302,31.7702\n", "sites.csv")
    assert "check the coordinates: platform B." in str(
        irl.read_trials(written("route\nABCD\n"), array=array, route="route")
    )


def test_a_baited_list_is_a_set_and_the_verdict_shows_the_first():
    options = {"array": "z", "route": "site", "trial": "trial", "baited": "baited"}
    trials = irl.read_trials(written("trial,site,baited\n1,1,1-4\n1,4,4 1\n"), **options)
    assert "The trial in row 2 had food only on 1, 4." in trials.notes
    with pytest.raises(irl.InputError, match="changes within one trial"):
        irl.read_trials(written("trial,site,baited\n1,1,1-4\n1,4,4 2\n"), **options)
