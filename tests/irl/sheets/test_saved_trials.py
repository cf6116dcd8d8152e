"""What a saved fit keeps of its sheet. All the trials here are made up."""

import json

import numpy as np
import pandas as pd
import pytest

import irl
from irl.data.sheets.records.saved import saved_dataset
from irl.data.sheets.records.schema import SavedSource
from tests.oracles import model_of

ROUTES = pd.DataFrame(
    {"route": ["12345", "531", "12345", "24"], "bait": [2, 1, 2, 2], "x": [0, 1, 0, 1], "y": 9, "near": [1, 5, 1, 3]}
)
CONTESTS = pd.DataFrame({"focal": ["C1 C2 B5", "C1 vo C3"], "rival": ["C3 C4", "C2 C4 B5"], "role": ["dom", "sub"]})


def routes(**options):
    return irl.read_trials(ROUTES, array="pentagon", route="route", bait="bait", **options)


def contests(**options):
    return irl.read_ethograms(CONTESTS, array="pentagon", focal="focal", competitor="rival", role="role", **options)


def decisions():
    return irl.read_decisions(pd.DataFrame({"s": [0], "a": [1]}), model_of("GridWorld"), state="s", action="a")


def labelled_trials(dataset):
    return sorted(
        (task.layout.array.food, [task.layout.label(state) for state in states])
        for task, trials in dataset
        for states in trials.states
    )


@pytest.mark.parametrize(
    ("read", "options"),
    [
        (routes, {}),
        (routes, {"leave": True, "stay_cost": np.int64(3), "features": ("food", "turn")}),
        (routes, {"approach": "equidistant", "speed": 1.5, "handling": 2}),
        (routes, {"approach": "near"}),
        (routes, {"approach": ["x", "y"]}),
        (contests, {}),
        (contests, {"leave": True}),
    ],
)
def test_a_record_passes_the_schema_and_gives_back_its_trials(read, options):
    dataset = read(**options)
    record = dataset.origin.record()
    for saved in (SavedSource.model_validate(record), SavedSource.model_validate_json(json.dumps(record))):
        assert saved.model_dump(mode="json", exclude_unset=True) == record
    rebuilt = saved_dataset(record)
    assert labelled_trials(rebuilt) == labelled_trials(dataset)
    assert rebuilt.tasks[0].feature_names == dataset.tasks[0].feature_names


def test_a_fit_that_was_not_made_on_arrays_cannot_be_rebuilt():
    for record in ({}, decisions().origin.record()):
        assert SavedSource.model_validate(record).model_dump(mode="json", exclude_unset=True) == record
        with pytest.raises(irl.InputError, match="--env or --model"):
            saved_dataset(record)


def test_a_function_named_like_a_built_in_feature_does_not_become_it():
    def turn(move):
        return move.x

    record = routes(features=["food", turn]).origin.record()
    assert record["options"]["features"] == ["food", "turn"]
    with pytest.raises(irl.InputError, match=r"own functions \(turn\).*from Python"):
        saved_dataset(record)


@pytest.mark.parametrize(
    ("read", "damage", "message"),
    [
        (routes, {"records": [[None, [0, 5]]]}, "platform number 5"),
        (routes, {"records": [[None, [0, -1]]]}, "at arrays.0.records.0.1.1"),
        (routes, {"records": [[None, [0, "1"]]]}, "valid integer"),
        (routes, {"records": [[None, []]]}, "at least 1 item"),
        (routes, {"records": [[[0, 1]]]}, "at arrays"),
        (routes, {"counts": [1, 1]}, "1 records but 2 counts"),
        (routes, {"counts": [10**30]}, "more trials"),
        (routes, {"counts": [50]}, "more trials"),
        (routes, {"food": [1]}, "1 amounts of food"),
        (contests, {"records": [[[0, 9]]], "counts": [1]}, "platform number 9"),
        (contests, {"records": [[[0, None], [1, 2]]], "counts": [1]}, "without one of its animals"),
        (contests, {"records": [[None, [0, 1]]], "counts": [1]}, "not trials of the world"),
    ],
)
def test_damaged_trials_are_refused(read, damage, message):
    record = read().origin.record()
    record["arrays"][0] |= damage
    with pytest.raises(irl.InputError, match=f"damaged.*{message}"):
        saved_dataset(record)
