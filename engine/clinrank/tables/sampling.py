"""Samples of rows that follow the rows' content, so that the file's row order changes nothing."""

import numpy as np

from clinrank import threads
from clinrank.arrays import Floats, Ints, kernel
from clinrank.tables.outcome import Outcome, Task
from clinrank.tables.table import Table, shared


@kernel
def mix_rows(values: Floats, hashes: Ints, start: int, stop: int) -> None:
    """Fold each column of `values` into the uint64 `hashes` of rows `start` to `stop`."""
    cell = np.empty(stop - start)
    bits = cell.view(np.uint64)
    mixed = hashes[start:stop]
    for column in range(values.shape[0]):
        source = values[column, start:stop]
        for row in range(len(cell)):
            # NaN and zero each have several bit patterns.
            cell[row] = np.inf if np.isnan(source[row]) else source[row] + 0.0
        for row in range(len(cell)):
            state = mixed[row] ^ bits[row]
            state = (state ^ (state >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            state = (state ^ (state >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
            mixed[row] = state + np.uint64(1)


@shared
def content_order(table: Table, outcome: Outcome) -> Ints:
    """The rows in a pseudo-random order that depends only on what they hold."""
    about = [part for part in (outcome.y, outcome.time, outcome.groups) if part is not None]
    parts = [table.values, np.array(about, dtype=np.float64)]
    if outcome.covariates is not None:
        parts.append(outcome.covariates.values)
    hashes = np.zeros(table.rows, np.uint64)

    def mix(start: int, stop: int) -> None:
        for part in parts:
            mix_rows(part, hashes, start, stop)

    threads.blocks(mix, table.rows, work=table.values.size)
    return np.argsort(hashes)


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
