import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from forage_envs import InputError, load_model, save_model, to_dense
from tests.oracles import model_of, random_problem

HERE = Path(__file__).parent
RELEASED = HERE.parent / "released" / "format-1" / "grid.npz"
MODELS = {
    "by transition": random_problem(0, masked=True, by_transition=True).model,
    "sparse": model_of("GridWorld", size=3, features="cells"),
    "dense, with durations": model_of("ForagingAlone", array=3, speed=2, handling=1),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def members_of(path):
    with np.load(path) as archive:
        return dict(archive)


def assert_same(loaded, model):
    for name in ("feature_names", "state_labels", "action_labels"):
        assert getattr(loaded, name) == getattr(model, name)
    for name in ("terminal", "action_mask", "base_reward", "durations", "transition_features"):
        assert np.array_equal(getattr(loaded, name), getattr(model, name)), name
    assert sparse.issparse(loaded.features) == sparse.issparse(model.features)
    # Loading normalises the distributions again.
    for got, wanted in zip((loaded.initial, *to_dense(loaded)), (model.initial, *to_dense(model)), strict=True):
        assert np.abs(got - wanted).max() < 1e-15


def assert_refused(path, reason=None):
    with pytest.raises(InputError, match=reason) as caught:
        load_model(path)
    assert_short_and_names_the_file(caught.value, path)


def assert_short_and_names_the_file(error, path):
    message = str(error)
    assert str(path) in message and "\n" not in message
    assert len(message) < len(str(path)) + 200


@pytest.mark.parametrize(
    "model", [*MODELS.values(), model_of("GridWorld", features="cells"), model_of("ForagingAlone")]
)
def test_a_saved_model_opens_whole(model, path):
    save_model(model, path)
    assert_same(load_model(path), model)


def test_a_released_file_opens_whole_and_is_saved_with_the_same_members(path):
    save_model(load_model(RELEASED), path)
    released, saved = members_of(RELEASED), members_of(path)
    assert list(saved) == list(released)
    for name, member in released.items():
        assert (saved[name].dtype, saved[name].shape) == (member.dtype, member.shape)
        if member.dtype == float:
            assert np.abs(saved[name] - member).max() < 1e-15
        else:
            assert np.array_equal(saved[name], member)


class LeavesATrace:
    def __init__(self, trace):
        self.trace = trace

    def __reduce__(self):
        return Path.touch, (self.trace,)


def test_a_pickle_is_never_loaded(path):
    trace = path.with_name("unpickled")
    np.savez(path, format=np.array([LeavesATrace(trace)], object))
    assert_refused(path, "not a model")
    assert not trace.exists()


def test_corrupt_compressed_data_is_refused():
    assert_refused(HERE / "damaged.npz", "damaged")


@pytest.mark.parametrize("content", [b"", b"state,action\n0,1\n", RELEASED.read_bytes()[:-30]], ids=len)
def test_what_is_not_a_whole_zip_is_refused(content, path):
    path.write_bytes(content)
    assert_refused(path, "zip archive")


def test_a_zip_of_other_files_is_refused(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format.npy", "1")
    assert_refused(path, "plain arrays")


def test_a_missing_file_is_not_called_damaged(path):
    with pytest.raises(FileNotFoundError):
        load_model(path)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("format", lambda number: number + 1, "has format 2; this version reads format 1"),
        ("format", lambda number: np.array(True), "no format number"),
        ("terminal", lambda flags: flags.astype(int), "terminal: expected a list of booleans"),
        ("base_reward", lambda table: table[:, 0], "base_reward: expected a table"),
        ("transitions_indices", lambda columns: columns + 1, "parts of transitions"),
        ("transitions_indices", lambda columns: columns - 1, "parts of transitions"),
        ("transitions_indices", lambda columns: columns[::-1], "out of order"),
        ("transitions_indptr", lambda bounds: np.append(bounds[:-1], 0), "parts of transitions"),
        ("transitions_shape", lambda shape: shape * 10**9, "transitions should have shape"),
        ("transitions_data", lambda probabilities: probabilities / 2, "sum to 0.5"),
    ],
)
def test_a_bad_member_is_named(name, change, reason, path):
    members = members_of(RELEASED)
    np.savez(path, **members | {name: change(members[name])})
    assert_refused(path, reason)


@each_model
def test_every_member_is_checked_for_presence_type_and_shape(model, path):
    save_model(model, path)
    members = members_of(path)
    for name, member in members.items():
        mistyped = np.ones(member.shape) if member.dtype.kind == "U" else member.astype(str)
        too_short = np.atleast_1d(member)[:-1]
        for wrong in (mistyped, too_short, member[..., None]):
            np.savez(path, **members | {name: wrong})
            assert_refused(path)
        if name != "durations":  # which a model may lack
            np.savez(path, **{other: members[other] for other in members if other != name})
            assert_refused(path)


def test_durations_are_not_lost_to_one_wrong_length_in_the_directory(path):
    save_model(MODELS["dense, with durations"], path)
    content = bytearray(path.read_bytes())
    # A directory entry is 46 bytes and a name, and holds the length of its comment at byte 32.
    entry_before = content.rindex(b"action_mask.npy") - 46
    content[entry_before + 32] = 46 + len("durations.npy")
    path.write_bytes(content)
    assert "durations" not in members_of(path)
    assert_refused(path, "list of members")


def damaged(content, rng):
    """Flip a bit, or else overwrite, remove or insert some bytes, or cut the file short."""
    start = int(rng.integers(len(content)))
    length = int(rng.integers(1, 20))
    before, after = content[:start], content[start + length :]
    flipped = bytes([content[start] ^ (1 << int(rng.integers(8)))])
    versions = [
        before + flipped + content[start + 1 :],
        before + rng.bytes(length) + after,
        before + bytes(length) + after,
        before + after,
        before + rng.bytes(length) + content[start:],
        before,
    ]
    return versions[rng.integers(len(versions))]


@each_model
def test_random_damage_gives_the_same_model_or_an_input_error(model, path):
    save_model(model, path)
    content, rng = path.read_bytes(), np.random.default_rng(0)
    n_tries, n_refused = 400, 0
    for _ in range(n_tries):
        path.write_bytes(damaged(content, rng))
        try:
            loaded = load_model(path)
        except InputError as error:
            assert_short_and_names_the_file(error, path)
            n_refused += 1
        else:
            assert_same(loaded, model)
    assert n_tries / 2 < n_refused < n_tries  # damage to a date or a spare field is harmless
