"""Samples of rows that follow the rows' content, so that the file's row order changes nothing."""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome, Task
from clinrank.core.table import Column, Table, shared

_BITS_OF_ONE = np.float64(1).view(np.uint64)
# The first round tells columns apart, the second rows, and the third rows with like rare flags.
_ROUNDS = 3


@kernel
def _scrambled(state: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64, in which every input bit moves every output bit."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _hash_dense(
    values: Floats, column_keys: Ints, row_keys: Ints, by_column: Ints, by_row: Ints
) -> None:
    cell = np.empty(values.shape[1])
    bits = cell.view(np.uint64)
    for column in range(len(values)):
        source, total = values[column], np.uint64(0)
        for row in range(len(cell)):
            # NaN and zero each have several bit patterns.
            cell[row] = np.inf if np.isnan(source[row]) else source[row] + 0.0
        for row in range(len(cell)):
            mixed = _scrambled(bits[row] + column_keys[column] + row_keys[row])
            mixed = mixed if bits[row] else np.uint64(0)
            by_row[row] += mixed
            total += mixed
        by_column[column] = total


@kernel
def _hash_flags(
    starts: Ints, rows: Ints, column_keys: Ints, row_keys: Ints, by_column: Ints, by_row: Ints
) -> None:
    for column in range(len(starts) - 1):
        for row in rows[starts[column] : starts[column + 1]]:
            mixed = _scrambled(_BITS_OF_ONE + column_keys[column] + row_keys[row])
            by_row[row] += mixed
            by_column[column] += mixed


def _hashes(table: Table, column_keys: Ints, row_keys: Ints) -> tuple[Ints, Ints]:
    """Hash each cell with its column's and its row's key, and sum by column and by row.

    A sum ignores order, and a zero adds nothing, so it cannot matter how a flag is stored.
    """
    dense_keys = column_keys[~table.sparse]
    dense_sums = np.zeros(len(dense_keys), np.uint64)

    def hash_block(start: int, stop: int) -> Ints:
        part, sums = slice(start, stop), np.zeros(table.rows, np.uint64)
        _hash_dense(table.dense[part], dense_keys[part], row_keys, dense_sums[part], sums)
        return sums

    by_row = sum(threads.blocks(hash_block, len(dense_keys), work=table.dense.size), row_keys)
    by_column = np.zeros(table.width, np.uint64)
    by_column[~table.sparse] = dense_sums
    if (flags := table.flags) is not None:
        keys, sums = column_keys[table.sparse], by_column[table.sparse]
        _hash_flags(flags.indptr, flags.indices, keys, row_keys, sums, by_row)
        by_column[table.sparse] = sums
    return by_column, by_row


def row_hashes(table: Table) -> Ints:
    """A uint64 for each row, equal for rows that hold the same values in the same columns."""
    keys = np.random.default_rng(0).integers(2**64, size=table.width, dtype=np.uint64)
    return _hashes(table, keys, np.zeros(table.rows, np.uint64))[1]


def _unnamed(*columns: Floats | Ints | None) -> Table:
    values = np.array([column for column in columns if column is not None], np.float64)
    return Table([Column("")] * len(values), values)


@shared
def content_order(table: Table, outcome: Outcome) -> Ints:
    """The rows in a pseudo-random order that depends only on what they hold.

    Columns are told apart by their contents, in rounds of colour refinement, so that renaming
    them changes nothing. Their positions only settle what is still tied after that.
    """
    hashes = row_hashes(_unnamed(outcome.y, outcome.time, outcome.entry))
    tables = [table] if outcome.covariates is None else [outcome.covariates, table]
    for part in tables:
        keys: Ints = np.zeros(part.width, np.uint64)
        for _ in range(_ROUNDS):
            keys, hashes = _hashes(part, keys, hashes)
    order = np.argsort(hashes)
    if np.diff(hashes[order]).all():
        return order
    numbers = _unnamed(outcome.y, outcome.groups, outcome.strata)
    return np.lexsort([*map(row_hashes, [numbers, *tables]), hashes])


def shuffled_rows(table: Table, outcome: Outcome, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(content_order(table, outcome))


def one_row_per_patient(table: Table, outcome: Outcome, seed: int) -> Ints:
    rows = shuffled_rows(table, outcome, seed)
    if outcome.groups is None:
        return rows
    return rows[np.unique(outcome.groups[rows], return_index=True)[1]]


def balanced_rows(table: Table, outcome: Outcome, seed: int) -> Ints:
    """As many rows of each class as the rarest has."""
    rows = shuffled_rows(table, outcome, seed)
    if outcome.task is not Task.CLASSIFICATION:
        return rows
    sizes = outcome.class_sizes
    rarest = sizes[sizes > 0].min()
    labels = outcome.y[rows]
    return np.concatenate([rows[labels == label][:rarest] for label in range(outcome.classes)])
