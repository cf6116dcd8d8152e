"""The `forage-irl` command: it parses, calls and prints. Heavy libraries load only when a command runs."""

import sys

import typer

from forage_envs.errors import InputError
from irl.cli import check, compete, demo, fit, simulate, studies
from irl.display import printable

app = typer.Typer(
    help="What an animal values and how far ahead it looks, from the routes that it took.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    fit.fit,
    compete.compete,
    fit.fit_table,
    studies.compare,
    studies.compare_models,
    check.check,
    studies.plan,
    simulate.simulate,
):
    app.command()(command)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="forage-irl")
    except (InputError, OSError, ModuleNotFoundError, ArithmeticError) as error:
        sys.exit(f"Error: {printable(str(error))}")
    except MemoryError:
        sys.exit("Error: this machine ran out of memory. Use fewer platforms, states or features.")
