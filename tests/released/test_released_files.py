"""Files saved by released versions open whole.

`format-1/` was written by commit a1883d1, from simulated trials, and must never be written again.
Its `policies.npz` holds each fit's policy in single precision, under the name of the fit's file.
"""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest

import forage_envs
import irl
from tests.oracles import model_of
from tests.regression.outcomes import saved_record

FOLDER = Path(__file__).with_name("format-1")
POLICIES = {
    "alone": lambda fit: irl.policy(model_of("ForagingAlone", array="z"), fit),
    "trajectory": lambda fit: irl.policy(model_of("ForagingAlone", array="z"), fit),
    "hyperbolic-turn": lambda fit: irl.policy(
        model_of("ForagingAlone", array="z", features=["food", "distance", "turn"]), fit
    ),
    "grid-horizon": lambda fit: irl.policy(forage_envs.load_model(FOLDER / "grid.npz"), fit),
    "joint": lambda fit: irl.level_policy(forage_envs.competition_game("pentagon"), fit, "subordinate"),
}
FITS = [(name, None) for name in POLICIES] + [("groups", f"sim{number}") for number in range(1, 7)]

each_fit = pytest.mark.parametrize(("name", "group"), FITS)


def load(name, group=None):
    return irl.Fit.load(FOLDER / f"{name}.json", group=group)


def stored_record(name, group):
    records = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))["fits"]
    return next(record for record in records if record["group"] == group)


def without_new_keys(new, old):
    """`new`, less any key, at any depth, that `old` does not have."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_new_keys(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [without_new_keys(item, old_item) for item, old_item in zip(new, old, strict=True)]
    return new


def on_one_line(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", POLICIES)
def test_a_fit_gives_its_stored_policy(name):
    with np.load(FOLDER / "policies.npz") as stored:
        np.testing.assert_allclose(POLICIES[name](load(name)), stored[name], rtol=1e-6, atol=1e-30)


@each_fit
def test_a_fit_has_its_stored_values(name, group):
    fit, record = load(name, group), stored_record(name, group)
    assert fit.estimates == record["working_values"]
    assert (fit.log_likelihood, fit.converged) == (record["log_likelihood"], record["converged"])
    assert fit.levels == record["levels"]
    assert (fit.n_trials, fit.n_decisions) == (record["n_trials"], record["n_decisions"])
    assert fit.n_individuals == record["n_individuals"]
    for parameter, row in record["parameters"].items():
        assert fit.status[parameter] == row["status"]
        assert [list(gap) for gap in fit.gaps.get(parameter, [])] == row["gaps"]
        assert (parameter in fit.intervals) == row["profiled"]
        if row["profiled"]:
            low = -np.inf if row["low"] is None else row["low"]
            high = np.inf if row["high"] is None else row["high"]
            assert fit.intervals[parameter] == (low, high)


@each_fit
def test_saving_again_keeps_every_key_and_value(name, group):
    record = stored_record(name, group)
    assert without_new_keys(saved_record(load(name, group)), record) == record


@each_fit
def test_a_fit_prints_its_stored_verdict(name, group):
    fit, verdict = load(name, group), stored_record(name, group)["verdict"]
    assert fit.verdict == verdict
    assert on_one_line(verdict) in on_one_line(str(fit))


@pytest.mark.parametrize(("name", "group"), FITS[: len(POLICIES) + 1])
def test_a_loaded_fit_can_be_reported(name, group, tmp_path):
    irl.report(load(name, group), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    text = html.unescape(re.sub(r"<[^>]+>", " ", page))
    assert on_one_line(stored_record(name, group)["verdict"]) in on_one_line(text)


def test_a_file_of_groups_needs_one_to_be_named():
    with pytest.raises(irl.InputError, match="sim6"):
        load("groups")


def test_a_model_is_saved_as_it_was_loaded(tmp_path):
    forage_envs.save_model(forage_envs.load_model(FOLDER / "grid.npz"), tmp_path / "grid.npz")
    with np.load(FOLDER / "grid.npz") as stored, np.load(tmp_path / "grid.npz") as saved:
        for key in stored:
            if key == "transitions_data":  # a model rescales its rows to sum to 1, which can move the last bit
                np.testing.assert_allclose(saved[key], stored[key], rtol=1e-15)
            else:
                np.testing.assert_array_equal(saved[key], stored[key], err_msg=key)
