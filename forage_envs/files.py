"""Writing a file whole or not at all, and never in place of one that is not an earlier output of its kind."""

import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from forage_envs.errors import InputError

PathLike = str | os.PathLike[str]

MAKER = "forage-irl"  # as the metadata of a picture or an animation names it
GLANCE = 2**20  # bytes: more than the opening of any output, and quick to read of a file of any size

_OWNER_ONLY = 0o600
_ANYONE = 0o666  # less the umask, as for any new file


class Kind(NamedTuple):
    """A kind of output, and how to know an earlier one by its content."""

    name: str  # completes "it is not …"
    recognises: Callable[[BinaryIO], bool]


def begins_with(pattern: str) -> Callable[[BinaryIO], bool]:
    """Make the test that a file begins with a regular expression. Each character of it stands for one byte."""
    return lambda file: re.match(pattern.encode("latin-1"), file.read(GLANCE), re.DOTALL) is not None


def require_replaceable(path: PathLike, kind: Kind) -> None:
    """Refuse a path unless it is free, or holds a writable file that is empty or of this kind."""
    try:
        status = Path(path).stat()
    except FileNotFoundError, NotADirectoryError:
        return
    if not stat.S_ISREG(status.st_mode):  # before it is opened, since a pipe would wait for ever
        raise InputError(f"Cannot write {path}: it must be a file, and not a folder, a pipe or a device.")
    with Path(path).open("rb") as file:
        if status.st_size and not kind.recognises(file):
            raise InputError(f"{path} is not {kind.name}, so it was left alone. Move it, or write somewhere else.")
    # The system would let an administrator write to anything, so the file's own mode is asked too.
    if not status.st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only, so it was left alone. Make it writable, or write somewhere else.")


def require_writable_folder(folder: Path, path: PathLike) -> None:
    """Refuse a path whose folder cannot take a new file."""
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: the folder {folder} is read-only.")


def require_writable(path: PathLike, kind: Kind) -> None:
    """Refuse whatever `replacing` would, so that no work is done in vain."""
    require_replaceable(path, kind)
    require_writable_folder(Path(path).resolve().parent, path)


@contextmanager
def replacing(path: PathLike, kind: Kind) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path`, and its permissions, only if the block finishes."""
    require_writable(path, kind)
    target = Path(path).resolve()  # a symbolic link stays, and leads to the new file
    scratch = target.with_name(f".{secrets.token_hex(8)}.part")  # the target's name may be as long as a name can be
    scratch.touch(_OWNER_ONLY if target.exists() else _ANYONE, exist_ok=False)
    try:
        yield scratch
        if target.exists():
            _copy_permissions(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """Hand on the group, the owner, the mode and any access list, as far as the user and the disk may."""
    status = old.stat()
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)  # last, as only an administrator can
    with suppress(OSError):  # some disks have no permissions to set
        shutil.copystat(old, new)
        os.utime(new)  # since the old file's times were copied too
    if new.stat().st_gid != status.st_gid:  # one group's rights must not pass to another
        new.chmod(status.st_mode & ~stat.S_IRWXG)
