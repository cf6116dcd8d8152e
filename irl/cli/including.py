"""Sharing a group of options among commands.

Typer makes an option of each parameter in a command's signature, and has no way to share several at once. So a group
is written as a function, whose parameters are the options and whose result is what the command needs of them:

    def rows(by: str | None = None, sheet: str | None = None) -> Rows: ...

    @including(rows=rows)
    def count(file: Path, rows: Rows) -> None: ...

Typer then sees `count(file, by, sheet)`, and running that calls `count(file, rows=rows(by, sheet))`.
"""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature


def including[T](**groups: Callable[..., object]) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Replace each named parameter of a command by the options of its group. A group may itself include others."""

    def decorate(command: Callable[..., T]) -> Callable[..., T]:
        own_options = [option for option in _options_of(command) if option.name not in groups]
        shared_options = [option for group in groups.values() for option in _options_of(group)]

        @wraps(command)
        def run(**values: object) -> T:
            arguments = {option.name: values[option.name] for option in own_options}
            for name, group in groups.items():
                group_values = {option.name: values[option.name] for option in _options_of(group)}
                arguments[name] = group(**group_values)
            return command(**arguments)

        _declare_options(run, own_options + shared_options)
        return run

    return decorate


def _options_of(function: Callable[..., object]) -> list[Parameter]:
    return list(signature(function).parameters.values())


def _declare_options(function: Callable[..., object], options: list[Parameter]) -> None:
    """Set the signature that Typer reads. `--help` keeps its order, so the required options go first."""
    required = [option for option in options if option.default is Parameter.empty]
    optional = [option for option in options if option.default is not Parameter.empty]
    function.__signature__ = Signature(required + optional)  # type: ignore[attr-defined]
    function.__annotations__ = {option.name: option.annotation for option in options}
