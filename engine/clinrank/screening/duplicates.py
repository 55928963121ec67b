"""Finds rows that repeat, and tells copies from patients who are alike by chance."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.ingest.names import Hint
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import by_content, with_flags

_MOST_COLUMNS_VARIED = 40
# How many chance matches in the whole table may be taken for copies.
_FALSE_COPIES = 0.01


class Duplicates(NamedTuple):
    # A hash of each row, which is equal for rows that differ in nothing but their keys.
    hashes: Ints
    # How many rows repeat an earlier one exactly, keys and all.
    exact: int
    # The rows that match another, and are too unusual to do so by chance.
    copies: Ints


def find_duplicates(
    typed: Typed, outcome: Outcome | None, keys: list[int], guess: bool
) -> Duplicates:
    """Count the rows that repeat and, if asked to `guess`, find the copies among them."""
    described, none = by_content(typed, ~typed.mask(keys)), np.empty(0, np.int64)
    outcomes = [] if outcome is None else [outcome.y, outcome.time]
    columns = [typed.values[at] for at in described.tolist()]
    columns += [y.astype(np.float64) for y in outcomes if y is not None]
    # Fine measurements come first, and a few of them mostly show that all rows differ.
    hashes = _hashes(columns[: 6 if typed.rows > len(columns) else 200], typed.rows)
    if _all_differ(hashes):
        return Duplicates(hashes, 0, none)
    hashes = _hashes(columns, typed.rows)
    if (flags := with_flags(typed).flags) is not None:
        weights = np.random.default_rng(0).integers(2**64, size=flags.shape[0], dtype=np.uint64)
        hashes += weights @ flags
    if _all_differ(hashes):
        return Duplicates(hashes, 0, none)

    equals = _count_equals(hashes, hashes)
    twins = np.flatnonzero(equals > 1)
    named = [at for at in keys if typed.hints.get(typed.names[at]) is not Hint.ROW]
    whole = hashes[twins] + _hashes([typed.values[at, twins] for at in named], len(twins))
    exact = len(twins) - len(np.unique(whole))
    if not guess:
        return Duplicates(hashes, exact, none)

    # The surprise, in nats, of meeting a row's values again if the columns were independent.
    _, firsts, cluster = np.unique(hashes[twins], return_index=True, return_inverse=True)
    rows, others = twins[firsts], equals[twins[firsts]] - 1
    surprise = np.zeros(len(rows))
    bar = math.log(typed.rows**2 / 2 / _FALSE_COPIES)
    for column in columns:
        if surprise.min() <= 3 * bar:
            sharing = _count_equals(column, column[rows])
            surprise -= np.log((sharing - others) / (typed.rows - others))
    if flags is not None:
        surprise -= np.log(np.diff(flags.indptr).clip(1) / typed.rows) @ flags[:, rows]
    # Columns may be far from independent, as a patient's codes always are.
    doubtful = rows[(surprise > bar) & (surprise <= 3 * bar)]
    if len(doubtful) and (flags is not None or _near_misses_abound(doubtful, columns)):
        bar *= 3
    return Duplicates(hashes, exact, twins[surprise[cluster] > bar])


def _hashes(columns: list[Floats], rows: int, seed: int = 0) -> Ints:
    if not columns:
        return np.zeros(rows, np.uint64)
    frame = pl.DataFrame([pl.Series(str(place), column) for place, column in enumerate(columns)])
    return frame.hash_rows(seed).to_numpy(writable=True)


def _all_differ(hashes: Ints) -> bool:
    ordered = np.sort(hashes)
    return not np.any(ordered[1:] == ordered[:-1])


def _count_equals(values: Floats | Ints, wanted: Floats | Ints) -> Ints:
    """Return how often each wanted value occurs. A missing value equals another."""
    distinct, counts = np.unique(values, return_counts=True)
    return counts[np.searchsorted(distinct, wanted)]


def _near_misses_abound(rows: Ints, columns: list[Floats]) -> bool:
    """Where rows match by chance, many of them also match some other row in all but one column."""

    def hashed(place: int) -> Ints:
        return _hashes([columns[place]], len(columns[0]), seed=place)

    whole = sum(map(hashed, range(1, len(columns))), hashed(0))
    equals, near = _count_equals(whole, whole[rows]), np.zeros(len(rows), bool)
    for place in range(min(len(columns), _MOST_COLUMNS_VARIED)):
        rest = whole - hashed(place)
        near |= _count_equals(rest, rest[rows]) > equals
    return bool(near.mean() > 0.25)


def link_rows(keys: Floats | None, duplicates: Duplicates) -> Ints | None:
    """Return a number for each row that it shares with its copies and with the rows of its key.

    The numbers run from 0, whatever the rows' order. It is None if no two rows are linked.
    """
    hashes, copies, rows = duplicates.hashes, duplicates.copies, len(duplicates.hashes)
    keyed = np.empty(0, np.int64) if keys is None else np.flatnonzero(~np.isnan(keys))
    own = np.empty(0, np.int64) if keys is None else keys[keyed].astype(np.int64)
    if not len(copies) and np.bincount(own, minlength=1).max() < 2:
        return None
    # Keyed rows come first, so that the keys alone decide their patients' numbers.
    node = np.empty(rows, np.int64)
    node[keyed], unkeyed = own, np.setdiff1d(np.arange(rows), keyed, assume_unique=True)
    node[unkeyed[np.argsort(hashes[unkeyed])]] = own.max(initial=-1) + 1 + np.arange(len(unkeyed))
    if len(copies):
        from scipy.sparse import coo_array, csgraph

        order = copies[np.argsort(hashes[copies])]
        same = np.diff(hashes[order]) == 0
        edges = node[order[:-1][same]], node[order[1:][same]]
        graph = coo_array((np.ones(same.sum()), edges), shape=(node.max() + 1,) * 2)
        node = csgraph.connected_components(graph, directed=False)[1][node]
    return (np.cumsum(np.bincount(node) > 0) - 1)[node]
