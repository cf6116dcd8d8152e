import pickle

import numpy as np
import pytest

from forage_envs import TabularModel, TabularVectorEnv, animate, load_model, make_env, save_model, to_dense, to_toy_text
from forage_envs.model import require_model


class Ring(TabularModel):
    """Cells in a ring, with one action that goes to the next. Each cell pays its number."""

    def __init__(self, length):
        self.length = length
        self.visits = np.zeros(length)
        super().__init__(np.roll(np.eye(length), 1, axis=1)[:, None], np.arange(length)[:, None], ["number"])
        self.notes = ["simulated"]


@pytest.fixture(params=["built", "unpickled"])
def ring(request):
    return Ring(3) if request.param == "built" else pickle.loads(pickle.dumps(Ring(3)))


def test_its_own_attributes_are_kept_and_not_frozen(ring):
    assert (type(ring), ring.length, ring.notes) == (Ring, 3, ["simulated"])
    ring.visits[0] = 1
    ring.length = 4
    del ring.notes
    assert (ring.visits[0], ring.length) == (1, 4) and not hasattr(ring, "notes")


def test_its_tables_are_frozen(ring):
    for name in ("transitions", "features", "durations", "n_states", "feature_names", "layout", "sampler"):
        with pytest.raises(AttributeError, match="frozen"):
            setattr(ring, name, None)
        with pytest.raises(AttributeError, match="frozen"):
            delattr(ring, name)
    for table in (ring.transitions.data, ring.transitions.indices, ring.features, ring.base_reward, ring.action_mask):
        with pytest.raises(ValueError, match="read-only"):
            table[0] = 0


def test_it_makes_environments(ring):
    require_model(ring)
    env = make_env(ring, {"number": 10})
    env.reset(options={"start": 1})
    assert env.step(0)[:2] == (2, 10)
    unpickled = pickle.loads(pickle.dumps(env))
    assert unpickled.step(0)[:2] == (0, 20)
    assert unpickled.unwrapped.model.length == 3

    envs = TabularVectorEnv(ring, {"number": 10}, num_envs=2)
    envs.reset(options={"start": 2})
    assert envs.step([0, 0])[1].tolist() == [20, 20]


def test_it_is_exported_saved_and_drawn(ring, tmp_path):
    assert to_toy_text(ring, [10])[2] == {0: [(1, 0, 20, False)]}
    save_model(ring, tmp_path / "ring.npz")
    for loaded, original in zip(to_dense(load_model(tmp_path / "ring.npz")), to_dense(ring), strict=True):
        assert np.array_equal(loaded, original)
    animate(ring, [10], [0], tmp_path / "ring.gif")
    assert (tmp_path / "ring.gif").read_bytes().startswith(b"GIF")
