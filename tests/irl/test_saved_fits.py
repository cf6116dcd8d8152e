"""A saved fit loads as it was saved, or gives one clear message."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from scripts.figures import ROOT

RELEASED = ROOT / "tests/released/format-1"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fits") / "fit.json"


def saved_today(path, name="alone.json"):
    path.unlink(missing_ok=True)
    irl.Fit.load(RELEASED / name).save(path)
    return json.loads(path.read_text())


def places_in(value, place=()):
    """The path to every value in a document, except within long lists."""
    yield place
    children = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    for key, child in children:
        yield from places_in(child, (*place, key))


def write_with(path, document, place, value):
    parent = document
    for key in place[:-1]:
        parent = parent[key]
    if value is ...:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    path.write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("converged",), "no", "converged: Input should be a valid boolean"),
        (("converged",), ..., "converged: Field required"),
        (("n_trials",), -1, "n_trials"),
        (("log_likelihood",), "-354", "log_likelihood"),
        (("notes",), "one note", "notes"),
        (("parameters", "food", "status"), "fine", r"food\.status"),
        (("parameters", "food", "low"), 99.0, "low is above high"),
        (("parameters", "food", "definition", "name"), "drink", "definition of food"),
        (("working_values", "food"), ..., "different parameters"),
        (("working_values", "food"), 1.0, "not its working value"),
        (("working_values", "food"), float("nan"), "finite"),
        (("settings", "discounting"), "linear", "discounting must be one of"),
        (("settings", "horizon"), 0, "horizon"),
        (("levels",), {"dominant": 1}, "two levels"),
        (("profiles", "discount", "fall"), [0.0], "differ in length"),
        (("source", "rows"), [], r"source\.rows"),
    ],
)
def test_damage_is_named_in_one_line(place, value, message, path):
    write_with(path, saved_today(path), ("fits", 0, *place), value)
    with pytest.raises(irl.InputError, match=rf"^[^\n]*fit\.json is not a saved fit[^\n]*{message}[^\n]*$"):
        irl.Fit.load(path)


@pytest.mark.parametrize("text", [b"", b"\xff\xfe\x00", b'{"format": 1, "fits": [{"gro', b"[" * 100_000, b"null"])
def test_what_is_not_json_of_a_fit_is_refused(text, path):
    path.write_bytes(text)
    with pytest.raises(irl.InputError, match="not a saved fit"):
        irl.Fit.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_still_loads(encoding, path):
    path.write_text(json.dumps(saved_today(path), indent=4).replace("\n", "\r\n"), encoding=encoding)
    assert str(irl.Fit.load(path)) == str(irl.Fit.load(RELEASED / "alone.json"))


@given(st.data(), st.sampled_from(["alone.json", "joint.json", "grid-horizon.json"]))
def test_any_damage_gives_our_error_or_a_fit_that_prints_and_saves(path, data, name):
    document = saved_today(path, name)
    place = data.draw(st.sampled_from(list(places_in(document))[1:]))
    write_with(path, document, place, data.draw(st.sampled_from([..., None, "x", -1, 2.5, True, [], {}])))
    try:
        fit = irl.Fit.load(path)
    except irl.InputError as error:
        assert "\n" not in str(error)
    else:
        path.unlink()
        fit.save(path)
        assert str(irl.Fit.load(path)) == str(fit)
