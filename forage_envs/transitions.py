"""Sparse transition tables, with row s·A + a."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.layout import Array

_MOST_ENTRIES_GATHERED = 20_000  # measured: up to about here, NumPy takes rows faster than SciPy's indexing does


def row_of_entries(table: sparse.csr_array) -> Array:
    """Give the row of each stored entry, in the order of `table.data`."""
    rows = np.arange(table.shape[0], dtype=table.indptr.dtype)
    return np.repeat(rows, np.diff(table.indptr))


def from_successors(successors: Array, chances: ArrayLike = 1.0) -> sparse.csr_array:
    """Build sparse transitions from a list of the next states of each state and action.

    Args:
        successors: (S, A, W) next states, W for each state and action.
        chances: Their probabilities, in any shape that broadcasts to (S, A, W). Those of a repeated state add up.

    Returns:
        The (S·A, S) table that `TabularModel` takes.
    """
    n_states, n_actions, width = successors.shape
    probabilities = np.broadcast_to(np.asarray(chances, float), successors.shape).flatten()
    columns = successors.astype(np.int32).ravel()
    row_bounds = np.arange(0, successors.size + 1, width, dtype=np.int32)
    table = sparse.csr_array((probabilities, columns, row_bounds), shape=(n_states * n_actions, n_states))
    table.sum_duplicates()
    table.eliminate_zeros()
    return table


def take_rows(table: sparse.csr_array, rows: Array) -> sparse.csr_array:
    """Give `table[rows]`, without the fixed cost of SciPy's indexing, which dominates a small batch."""
    mean_width = table.nnz / table.shape[0]
    if len(rows) * mean_width > _MOST_ENTRIES_GATHERED:
        return table[rows]
    starts = table.indptr[:-1].take(rows)
    widths = table.indptr[1:].take(rows) - starts
    row_bounds = np.zeros(len(rows) + 1, table.indptr.dtype)
    widths.cumsum(out=row_bounds[1:])
    shifts = starts - row_bounds[:-1]  # from each row's place in the result to its place in the table
    entries = np.arange(row_bounds[-1]) + shifts.repeat(widths)
    parts = table.data.take(entries), table.indices.take(entries), row_bounds
    return sparse.csr_array(parts, shape=(len(rows), table.shape[1]))


def with_loops(table: sparse.csr_array, is_replaced: Array, n_actions: int) -> sparse.csr_array:
    """Copy the table, with each flagged row replaced by a certain return to its own state."""
    old_widths = np.diff(table.indptr)
    new_widths = np.where(is_replaced, 1, old_widths)
    is_kept = np.repeat(~is_replaced, old_widths)  # for each old entry
    is_loop = np.repeat(is_replaced, new_widths)  # for each new entry

    probabilities = np.ones(len(is_loop))
    probabilities[~is_loop] = table.data[is_kept]
    columns = np.empty(len(is_loop), np.int32)
    columns[~is_loop] = table.indices[is_kept]
    columns[is_loop] = np.flatnonzero(is_replaced) // n_actions
    row_bounds = np.append(0, np.cumsum(new_widths)).astype(np.int32)
    return sparse.csr_array((probabilities, columns, row_bounds), shape=table.shape)
