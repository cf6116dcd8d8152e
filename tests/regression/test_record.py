"""Holds plain fits to the released version's results. `scripts/compare_with_release.py --record` writes the record."""

import json

import pytest

from tests.regression.catalogue import CASES, REAL_CASES, plainly
from tests.regression.outcomes import RECORD, differences, outcome

RECORDED = json.loads(RECORD.read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def plain_fits():
    with plainly():
        yield


def assert_as_recorded(name, call):
    lines = differences(outcome(call()), RECORDED[name]["outcome"])
    assert not lines, "\n".join(lines)


@pytest.mark.parametrize("name", CASES)
def test_simulated_trials_give_the_recorded_result(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_as_recorded(name, CASES[name]())


@pytest.mark.parametrize("name", REAL_CASES)
def test_real_routes_give_the_recorded_result(name, real_data):
    assert_as_recorded(name, REAL_CASES[name](real_data))


def test_no_recorded_case_has_left_the_catalogue():
    assert set(RECORDED) == {*CASES, *REAL_CASES}


@pytest.mark.parametrize(
    ("recorded", "near", "far"),
    [
        ({"log_likelihood": -1000.0}, {"log_likelihood": -1000.0000005}, {"log_likelihood": -1000.00001}),
        ({"food": [4.0, "inf"]}, {"food": [4.002, "inf"]}, {"food": [4.01, "inf"]}),
        ({"food": [4.0, "inf"]}, {"food": [4.0, "inf"]}, {"food": [4.0, 1e9]}),
        ({"p_zero": 1e-30}, {"p_zero": 1.01e-30}, {"p_zero": 2e-30}),
        ({"gaps": {}}, {"gaps": {}}, {"gaps": {"discount": [[0.1, 0.2]]}}),
        ("leads by 2.4 ± 1.0", "leads by 2.5 ± 1.0", "leads by 2.6 ± 1.0"),
        ("5 trials", "5 trials", "6 trials"),
        ("leads by 2.4", "leads by 2.4", "leads by -2.4"),
    ],
)
def test_only_rounding_is_forgiven(recorded, near, far):
    assert not differences(near, recorded)
    assert differences(far, recorded)
