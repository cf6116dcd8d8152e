"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Wrap imports so that, if a package is missing, the error says what to install.

    Args:
        extra: The extra of forage-irl that provides the packages, such as "sb3".

    Raises:
        ModuleNotFoundError: If an import within the block finds no module.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        problem = f"This needs {error.name}, from the extra {extra!r}."
        remedy = f'In the forage-irl folder, run: pip install ".[{extra}]"'
        raise ModuleNotFoundError(f"{problem} {remedy}", name=error.name) from None
