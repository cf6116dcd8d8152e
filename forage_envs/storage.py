"""Models to and from files."""

import zipfile
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, require_size
from forage_envs.files import Kind, PathLike, begins_with, replacing
from forage_envs.layout import Array
from forage_envs.learnt import LearntModel
from forage_envs.model import TabularModel
from forage_envs.outcomes import OutcomeModel

FORMAT = 1
_MOST_STORED_BYTES = 4 * 10**9
_COPIES_WHILE_LOADING = 3  # for the estimate of memory: what was read, the model's copy, and scratch space

_OPENING = r"PK\x03\x04.{26}format\.npy"  # a zip archive's first header, and the name of its first member
_TELLING_MEMBERS = {"transitions_indptr.npy", "feature_names.npy", "action_mask.npy"}


def _is_saved_model(file: BinaryIO) -> bool:
    """Judge by the names of the members, none of which is read."""
    if not begins_with(_OPENING)(file):
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return _TELLING_MEMBERS.issubset(archive.namelist())
    except Exception:  # zipfile raises several kinds of error on bad bytes
        return False


_SAVED_MODEL = Kind("a model written by save_model", _is_saved_model)


def save_model(model: TabularModel, path: PathLike) -> None:
    """Write a model's tables and labels as a compressed NumPy archive, without pickles.

    A world's geometry is not kept, and nor is anything that a subclass adds, except a `LearntModel`'s counts and
    the separate outcomes that `from_gymnasium` found.

    Args:
        model: The model.
        path: The file to write, by convention ending in `.npz`. It replaces only an earlier saved model.
    """
    members = {
        "format": np.array(FORMAT),
        "initial": model.initial,
        "terminal": model.terminal,
        "base_reward": model.base_reward,
        "action_mask": model.action_mask,
    }
    if model.durations is not None:
        members["durations"] = model.durations
    members["feature_names"] = np.array(model.feature_names)
    members["state_labels"] = np.array(model.state_labels)
    members["action_labels"] = np.array(model.action_labels)
    members |= _sparse_members("transitions", model.transitions)
    if model.transition_features is not None:
        members["transition_features"] = model.transition_features
    elif isinstance(model.features, np.ndarray):
        members["features"] = model.features
    else:
        members |= _sparse_members("features", model.features)
    if isinstance(model, LearntModel):
        members |= _learnt_members(model)
    if isinstance(model, OutcomeModel):
        members |= _sparse_members("outcomes", model.outcomes) | {"outcomes_features": model.outcome_features}

    with replacing(path, _SAVED_MODEL) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **members)  # type: ignore[arg-type]  # its types take a member for `allow_pickle`


def _learnt_members(model: LearntModel) -> dict[str, Array]:
    if model.transition_features is not None:
        raise InputError(
            "A learnt task whose features depend on the next state cannot be saved, since a file holds those of "
            "stored moves only. Save a TabularModel that stores every possible move, and learn after loading it."
        )
    return _sparse_members("counts", model.counts)


def _sparse_members(name: str, table: sparse.csr_array) -> dict[str, Array]:
    return {
        f"{name}_data": table.data,
        f"{name}_indices": table.indices,
        f"{name}_indptr": table.indptr,
        f"{name}_shape": np.array(table.shape),
    }


def load_model(path: PathLike) -> TabularModel:
    """Read a model that `save_model` wrote. Nothing in the file is ever unpickled.

    Args:
        path: The file, which may hold up to 4 GB of tables.

    Returns:
        The model, with its states known by their labels alone.

    Raises:
        InputError: If the file is damaged, holds something else, or has a format that this version does not read.
        OSError: If the file cannot be opened.
    """
    from forage_envs.archive import counts_from_members, model_from_members  # imports pydantic

    with Path(path).open("rb") as file:
        members = _read_members(file, path)
    version = members.get("format", np.array(None)).tolist()
    if type(version) is not int:
        raise _damaged(path, "it has no format number")
    if version != FORMAT:
        raise InputError(f"{path} has format {version}; this version reads format {FORMAT}.")
    try:
        model = model_from_members(members)
        is_learnt = any(name.startswith("counts_") for name in members)
        return LearntModel(model, counts_from_members(members, model)) if is_learnt else model
    except InputError as error:
        raise _damaged(path, str(error).removesuffix(".")) from None


def _read_members(file: BinaryIO, path: PathLike) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(file) as archive:
            _check_directory(archive.infolist(), path)
            return {name.removesuffix(".npy"): _read_array(archive, name) for name in archive.namelist()}
    except InputError:
        raise
    except Exception:  # zipfile, each decompressor and NumPy's parser raise their own kinds of error on bad bytes
        raise _damaged(path, "it cannot be read as a zip archive of plain arrays") from None


def _check_directory(entries: list[zipfile.ZipInfo], path: PathLike) -> None:
    # The directory has no checksum, and one wrong length in it can pass a whole entry off as a comment.
    if any(entry.comment for entry in entries):
        raise _damaged(path, "its list of members is corrupt")
    size = sum(entry.file_size for entry in entries)
    remedy = "The limit is 4 GB of tables."
    require_size(f"The model in {path}", size, _MOST_STORED_BYTES, _COPIES_WHILE_LOADING, remedy)


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    content = archive.read(name)  # read whole, so that its checksum is tested before anything is parsed
    return np.lib.format.read_array(BytesIO(content), allow_pickle=False)


def _damaged(path: PathLike, reason: str) -> InputError:
    return InputError(f"{path} is damaged, or is not a model written by save_model ({reason}).")
