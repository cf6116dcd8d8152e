import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from forage_envs import competition_game
from tests.oracles import model_of

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
PENTAGON, Z = model_of("ForagingAlone"), model_of("ForagingAlone", array="z")
PAIRS = [
    (PENTAGON, irl.simulate(PENTAGON, TRUTH, 4, seed=0).named(list("abab"))),
    (Z, irl.simulate(Z, TRUTH, 3, seed=1).named(list("bcc"))),
]
DATA = irl.Dataset(PAIRS, columns=pd.DataFrame({"number": range(7), "sex": list("fmfmmff")}))
ROUTES = [actions.tolist() for _, trials in PAIRS for actions in trials.actions]


@given(st.lists(st.integers(0, 6), min_size=1))
def test_a_subset_keeps_each_trial_with_its_task_and_its_columns(numbers):
    subset = DATA[numbers]
    table = subset.table
    assert sorted(table["number"]) == sorted(numbers)
    assert [actions.tolist() for _, trials in subset for actions in trials.actions] == [ROUTES[n] for n in table.number]
    assert [subset.tasks[task] for task in table["task"]] == [PENTAGON if n < 4 else Z for n in table["number"]]
    assert table["individual"].tolist() == ["ababbcc"[n] for n in table["number"]]


def test_groups_come_from_any_column_or_from_the_individuals():
    assert {name: part.table["number"].tolist() for name, part in DATA.groups("sex").items()} == {
        "f": [0, 2, 5, 6],
        "m": [1, 3, 4],
    }
    assert {part.group: len(part) for part in DATA.by_individual().values()} == {"a": 2, "b": 3, "c": 2}
    with pytest.raises(irl.InputError, match="no column 'age'"):
        DATA.groups("age")
    with pytest.raises(irl.InputError, match="Trial 6 has no label"):
        irl.Dataset(PAIRS, labels=[*"aaabbb", None]).groups()
    assert DATA.subset([0, 0, 1, 0, 0, 1, 0], "not wanted").table["number"].tolist() == [2, 5]


def test_the_log_likelihood_of_a_dataset_is_the_sum_over_its_tasks():
    expected = sum(np.log(irl.policy(task, TRUTH)[trials.state, trials.action]).sum() for task, trials in PAIRS)
    assert irl.log_likelihood(DATA, TRUTH) == pytest.approx(expected)
    assert irl.differentiate(DATA)(TRUTH)[0] == pytest.approx(expected)


def test_trials_that_do_not_suit_their_task_are_refused():
    game = competition_game()
    play = irl.simulate_play(game, TRUTH, 3, seed=0)
    for arguments, message in (
        ((PENTAGON, play), "Two animals need a TabularGame"),
        ((game, PAIRS[0][1]), "need a TabularModel"),
        (([(game, play), (PENTAGON, PAIRS[0][1].named(None))],), "Two animals need a TabularGame"),
        (([PENTAGON, Z], [PAIRS[0][1]]), "a list of such pairs"),
        ((PENTAGON,), "a list of such pairs"),
    ):
        with pytest.raises(irl.InputError, match=message):
            irl.fit(*arguments)
    with pytest.raises(irl.InputError, match="7 trials, but columns has 1 rows"):
        irl.Dataset(PAIRS, columns=pd.DataFrame({"sex": ["f"]}))


def test_flags_from_a_sorted_table_pick_their_own_trials_and_the_ledger_holds_the_rest():
    frame = pd.DataFrame({"route": ["123", "21", "345"], "bait": ["5", "1", "3"], "sex": ["f", "m", "m"]})
    trials = irl.read_trials(frame, array="pentagon", route="route", bait="bait")
    females = trials[trials.table.sort_values("row")["sex"] == "f"]
    assert females.table["route"].tolist() == ["123"] and females.ledger["not selected"].tolist() == [3, 4]
    assert females.under(leave=True).n_decisions == 3 and len(trials[[]].table) == 0
    for wrong in ("sex", [9], [True], trials.table["sex"][1:] == "f"):
        with pytest.raises(irl.InputError, match=r"3 trials|not indexed as"):
            trials[wrong]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA, pd.NaT])
def test_a_missing_name_is_refused_by_position(missing):
    _, trials = PAIRS[0]
    names = ["a", missing, "nan", missing]
    for form in (names, pd.Series(names)):
        with pytest.raises(irl.InputError, match=r"counting from 0: 1, 3\."):
            trials.named(form)
    with pytest.raises(irl.InputError, match=r"counting from 0: 1, 3\."):
        irl.Trajectories(trials.states, trials.actions, individuals=names)
