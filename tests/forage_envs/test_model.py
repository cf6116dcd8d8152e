import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from forage_envs import InputError, TabularModel, sampling
from tests.oracles import random_problem

P = np.array([[[0.5, 0.5, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 0]], [[0, 0, 1], [0, 0, 1]]])
FEATURES = np.array([[1.0], [2.0], [3.0]])
ENDS = [False, False, True]


def changed(place, value):
    table = P.copy()
    table[place] = value
    return table


def test_every_form_of_the_tables_gives_one_reward():
    by_action = np.repeat(FEATURES[:, None], 2, axis=1)
    forms = FEATURES, by_action, sparse.csr_array(FEATURES), sparse.csr_array(by_action.reshape(6, 1))
    for transitions in (P, sparse.coo_matrix(P.reshape(6, 3))):
        for features in (*forms, lambda s, a, n: FEATURES[s]):
            model = TabularModel(transitions, features, ["f"], terminal=ENDS, base_reward=[1, 0, 9])
            assert model.reward({"f": 2}).tolist() == [[3, 3], [4, 4], [0, 0]]
            assert (model.transitions.toarray() == P.reshape(6, 3)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": changed((1, 0, 0), 0.9)}, r"state 1 \(b\), action 0 \(go\) sum to 0.9"),
        ({"transitions": changed((0, 1), [-1, 1, 1])}, r"state 0 \(a\), action 1 \(rest\) hold -1"),
        ({"transitions": changed((0, 1, 0), np.nan)}, "hold nan"),
        ({"transitions": P[:, :, :2]}, r"\(3, 2, 2\)"),
        ({"features": np.ones((4, 1))}, r"\(4, 1\)"),
        ({"features": [[0], [np.inf], [0]]}, "finite: see state 1"),
        ({"features": [[0], [0], [1]]}, "only on terminal states"),
        ({"feature_names": ["discount"]}, "cannot name a feature"),
        ({"terminal": [2]}, "booleans"),
        ({"initial": [0.5, 0.4, 0]}, "sums to 0.9"),
        ({"action_mask": [[1, 1], [0, 0], [1, 1]]}, "State b .* allows no action"),
    ],
)
def test_bad_tables_are_refused_by_place(change, message):
    good = {"transitions": P, "features": FEATURES, "feature_names": ["f"], "terminal": ENDS}
    with pytest.raises(InputError, match=message):
        TabularModel(**good | change, state_labels=list("abc"), action_labels=["go", "rest"])


def test_a_model_is_frozen_even_after_pickling():
    given = P.copy()
    model = pickle.loads(pickle.dumps(TabularModel(given, FEATURES, ["f"])))
    with pytest.raises(AttributeError, match="frozen"):
        model.n_states = 4
    for table in (model.transitions.data, model.initial, model.features, model.terminal):
        with pytest.raises(ValueError, match="read-only"):
            table[0] = 0
    assert given.flags.writeable


def test_next_state_features_are_averaged():
    problem = random_problem(0, by_transition=True)
    assert np.allclose(problem.model.reward(problem.params)[:-1], problem.mean_reward[:-1])


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_alias_tables_hold_exactly_the_probabilities(seed, width):
    rng = np.random.default_rng(seed)
    dense = rng.integers(0, 4, (25, width)) ** rng.choice([1.0, 9.5]) + np.eye(1, width)
    table = sparse.csr_array(dense / dense.sum(axis=1, keepdims=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "_CHUNK", 64)
        sampler = sampling.Sampler(table)
    widths = np.diff(table.indptr)
    kept = sampler.cut - (np.arange(table.nnz) - np.repeat(sampler.first, widths))
    implied = (kept + np.bincount(sampler.alias, 1 - kept, table.nnz)) / np.repeat(widths, widths)
    assert np.allclose(implied, table.data, rtol=0, atol=1e-10)
