"""A folder of tidy tables, with one CSV file for each kind.

The folder always holds the tables of one run. An earlier table is known by its name and its exact header, and no other
file is ever replaced or removed.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from forage_envs.errors import InputError
from forage_envs.files import replacing
from irl.data.sheets.cells import as_text_cell
from irl.display import Result
from irl.results import rows
from irl.results.fit import Fit
from irl.results.tables import Tabular

Kinds = Mapping[str, type]  # the type of a table's rows, by the name of its file

# A plan rests on no fit, so neither makes the other's tables stale.
OF_FITS: Kinds = {
    "estimates.csv": rows.EstimateRow,
    "individuals.csv": rows.IndividualRow,
    "predictions.csv": rows.PredictionRow,
    "comparisons.csv": rows.DifferenceRow,
    "rankings.csv": rows.CandidateRow,
    "ladders.csv": rows.RungRow,
    "validations.csv": rows.PredictorRow,
    "bootstraps.csv": rows.BootstrapRow,
}
OF_PLANS: Kinds = {"plans.csv": rows.DesignRow}

_GROUP = "group"
_LONGEST_HEADER = 1000  # bytes; far more than any of ours, and little to read of a file that is not text


def require_only_tables(folder: Path, kinds: Kinds) -> None:
    """Refuse a folder in which something else has the name of a table."""
    for name, row_type in kinds.items():
        path = folder / name
        if path.exists() and not _is_table(path, row_type):
            raise InputError(
                f"{path} is not a table as forage-irl writes it, so it will not be replaced. "
                "Move it, or choose another folder."
            )


def write_tables(fits: Sequence[Fit], results: Sequence[Result], folder: Path, kinds: Kinds) -> list[str]:
    """Write every table or none, and then remove those of an earlier run. Give the names of the removed files."""
    by_row_type: dict[type, list[pd.DataFrame]] = {}
    for row_type, group, table in _tables(fits, results):
        if len(table):
            table.insert(0, _GROUP, pd.Series(group, table.index, "string"))
            by_row_type.setdefault(row_type, []).append(table)

    require_only_tables(folder, kinds)
    with ExitStack() as files:  # no file takes its place until all have been written
        for name, row_type in kinds.items():
            if row_type in by_row_type:
                _write(pd.concat(by_row_type[row_type]), files.enter_context(replacing(folder / name)))

    stale = [name for name, row_type in kinds.items() if row_type not in by_row_type and (folder / name).exists()]
    for name in stale:
        (folder / name).unlink()
    return stale


def _tables(fits: Sequence[Fit], results: Sequence[Result]) -> Iterator[tuple[type, str | None, pd.DataFrame]]:
    for fit in fits:
        yield rows.EstimateRow, fit.group, fit.table()
        yield rows.IndividualRow, fit.group, fit.individuals
        yield rows.PredictionRow, fit.group, fit.predictions()
    for result in results:
        if isinstance(result, Tabular):
            yield result.row_type, getattr(result, "group", None), result.table()


def _write(table: pd.DataFrame, path: Path) -> None:
    if table[_GROUP].isna().all():
        table = table.drop(columns=_GROUP)
    texts = {name: table[name].map(as_text_cell, na_action="ignore") for name in table.select_dtypes("string")}
    # R reads Python's True and False as text.
    flags = {name: table[name].map({True: "TRUE", False: "FALSE"}) for name in table.select_dtypes("bool")}
    table.assign(**texts, **flags).to_csv(path, index=False, encoding="utf-8", compression=None)


def _is_table(path: Path, row_type: type) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline(_LONGEST_HEADER).decode(errors="replace").rstrip("\r\n")
    return header.removeprefix(f"{_GROUP},") == ",".join(rows.column_types(row_type))
