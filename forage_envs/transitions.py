"""Sparse transition tables, with row s·A + a."""

from typing import Any

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, as_numbers
from forage_envs.layout import Array


def row_of_entries(table: sparse.csr_array) -> Array:
    return np.repeat(np.arange(table.shape[0], dtype=table.indptr.dtype), np.diff(table.indptr))


def from_successors(successors: Array, chances: Any = 1.0) -> sparse.csr_array:
    """Sparse transitions from (S, A, W) next states and their chances. Repeated next states add up."""
    n_states, n_actions, width = successors.shape
    data = np.broadcast_to(np.asarray(chances, float), successors.shape).flatten()
    bounds = np.arange(0, successors.size + 1, width, dtype=np.int32)
    table = sparse.csr_array((data, successors.astype(np.int32).ravel(), bounds), (n_states * n_actions, n_states))
    table.sum_duplicates()
    table.eliminate_zeros()
    return table


def as_rows(transitions: Any) -> sparse.csr_array:
    if sparse.issparse(transitions):
        table = sparse.csr_array(transitions, dtype=float, copy=True)
        if table.ndim != 2 or 0 in table.shape or table.shape[0] % table.shape[1]:
            raise InputError(f"Sparse transitions have shape {table.shape}; expected (S·A, S).")
        table.sum_duplicates()
    else:
        dense = as_numbers("transitions", transitions)
        if dense.ndim != 3 or dense.shape[0] != dense.shape[2] or not dense.size:
            raise InputError(f"transitions has shape {dense.shape}; expected (S, A, S), or sparse (S·A, S).")
        table = sparse.csr_array(dense.reshape(-1, len(dense)))
    table.indices, table.indptr = sparse.safely_cast_index_arrays(table, np.int32)
    return table


def with_loops(table: sparse.csr_array, rows: Array, n_actions: int) -> sparse.csr_array:
    """The table with each flagged row replaced by a certain return to its own state."""
    kept = ~np.repeat(rows, np.diff(table.indptr))
    widths = np.where(rows, 1, np.diff(table.indptr))
    loops = np.repeat(rows, widths)
    data, columns = np.ones(len(loops)), np.empty(len(loops), np.int32)
    data[~loops], columns[~loops] = table.data[kept], table.indices[kept]
    columns[loops] = np.flatnonzero(rows) // n_actions
    return sparse.csr_array((data, columns, np.append(0, np.cumsum(widths)).astype(np.int32)), shape=table.shape)
