"""The `forage-irl` command: it parses, calls and prints. Heavy libraries load only when a command runs."""

import sys

import typer

from forage_envs.errors import InputError
from irl.cli import check, compare, compete, demo, fit, plan, simulate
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
    compare.compare,
    compare.compare_models,
    check.check,
    plan.plan,
    simulate.simulate,
):
    app.command()(command)


def main() -> None:
    """Run the command. A fault that the user can mend ends it with one message, and no traceback."""
    # Users' names may hold characters that the terminal's encoding lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        # A pattern such as Visit* is for columns. On Windows, Typer would put the names of files in its place.
        app(prog_name="forage-irl", windows_expand_args=False)
    except (InputError, OSError, ModuleNotFoundError, ArithmeticError) as error:
        sys.exit(f"Error: {printable(str(error))}")
    except MemoryError:
        sys.exit("Error: this machine ran out of memory. Use fewer platforms, states or features.")
