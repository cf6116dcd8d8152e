"""A folder of tidy tables, with one CSV file for each kind.

The folder always holds the tables of one run. An earlier table is known by its name and its exact header, and no other
file is ever replaced or removed.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from forage_envs.files import Kind, begins_with, replacing, require_writable
from irl.data.sheets.table.cells import as_text_cell
from irl.display import Result
from irl.results import rows
from irl.results.fit import Fit
from irl.results.tables import Tabular

RowTypes = Mapping[str, type]  # the type of a table's rows, by the name of its file

# A plan rests on no fit, so neither makes the other's tables stale.
OF_FITS: RowTypes = {
    "estimates.csv": rows.EstimateRow,
    "individuals.csv": rows.IndividualRow,
    "predictions.csv": rows.PredictionRow,
    "comparisons.csv": rows.DifferenceRow,
    "rankings.csv": rows.CandidateRow,
    "ladders.csv": rows.RungRow,
    "validations.csv": rows.PredictorRow,
    "bootstraps.csv": rows.BootstrapRow,
}
OF_PLANS: RowTypes = {"plans.csv": rows.DesignRow}

_GROUP = "group"


def table_kind(row_type: type) -> Kind:
    """Give the kind of file that holds these rows."""
    header = re.escape(",".join(rows.column_types(row_type)))
    return Kind("a table as forage-irl writes it", begins_with(rf"({_GROUP},)?{header}\r?\n"))


def write_tables(
    fits: Sequence[Fit], results: Sequence[Result], folder: Path, row_types: RowTypes, pending: ExitStack
) -> list[Path]:
    """Write the tables, which take their places when `pending` closes. Give those of an earlier run that remain."""
    by_row_type: dict[type, list[pd.DataFrame]] = {}
    for row_type, group, table in _tables(fits, results):
        if len(table):
            table.insert(0, _GROUP, pd.Series(group, table.index, "string"))
            by_row_type.setdefault(row_type, []).append(table)

    stale = []
    for name, row_type in row_types.items():
        path, kind = folder / name, table_kind(row_type)
        if row_type in by_row_type:
            _write(pd.concat(by_row_type[row_type]), pending.enter_context(replacing(path, kind)))
        elif path.exists():
            require_writable(path, kind)
            stale.append(path)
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
