"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Round an import: if it fails, say what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f'In the forage-irl folder, run: pip install ".[{extra}]"'
        raise ModuleNotFoundError(
            f"This needs {error.name}, from the extra {extra!r}. {remedy}", name=error.name
        ) from None
