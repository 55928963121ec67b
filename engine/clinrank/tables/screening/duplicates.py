"""Finds rows that repeat, and tells copies from patients who are alike by chance."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinrank import threads
from clinrank.arrays import Bools, Floats, Ints
from clinrank.tables.codes import all_different, count_codes, encode_numbers
from clinrank.tables.sampling import mix_rows

Hashes = NDArray[np.uint64]

_QUICK_LOOK = 512
_ROWS_IN_CACHE = 16_384
_MOST_COLUMNS_VARIED = 40
# How many chance matches in the whole table may be taken for copies.
_FALSE_COPIES = 0.01


class Twins(NamedTuple):
    """The rows that have an equal, and for each a number shared with its equals."""

    rows: Ints
    cluster: Ints


NO_TWINS = Twins(np.empty(0, np.int64), np.empty(0, np.int64))


def row_hashes(columns: list[Floats], rows: Ints | None = None) -> Hashes:
    hashes = np.zeros(len(columns[0]) if rows is None else len(rows), np.uint64)

    def mix(start: int, stop: int) -> None:
        for low in range(start, stop, _ROWS_IN_CACHE):
            span = slice(low, min(low + _ROWS_IN_CACHE, stop))
            for column in columns:
                part = column[span] if rows is None else column[rows[span]]
                mix_rows(part.reshape(1, -1), hashes[span], 0, len(part))

    threads.blocks(mix, len(hashes), work=len(columns) * len(hashes) * (len(hashes) > 50_000))
    return hashes


def find_twins(columns: list[Floats], among: Ints | None = None) -> Twins:
    """A few varied columns rule out most rows, so a table without twins costs little."""
    if among is None:
        telling = _enough_to_tell_apart(columns)
        hashes = row_hashes(telling)
        if all_different(hashes):
            return NO_TWINS
        twins = _repeated(hashes)
        if len(telling) == len(columns):
            return twins
        among = twins.rows
    twins = _repeated(row_hashes(columns, among))
    return Twins(among[twins.rows], twins.cluster)


def _repeated(hashes: Hashes) -> Twins:
    codes, firsts = encode_numbers(hashes)
    cluster = codes.astype(np.int64)
    rows = np.flatnonzero(count_codes(codes, len(firsts))[cluster] > 1)
    return Twins(rows, cluster[rows])


def _enough_to_tell_apart(columns: list[Floats]) -> list[Floats]:
    wanted, chosen = 1.7 * math.log(len(columns[0])), []
    for column in columns:
        chosen.append(column)
        counts = np.unique(column[:_QUICK_LOOK], return_counts=True)[1]
        wanted += math.log((counts @ (counts - 1) + 1) / counts.sum() ** 2)
        if wanted < 0:
            break
    return chosen


def copies_among(twins: Twins, columns: list[Floats]) -> Twins:
    """The twins whose values are too unusual to have come together twice."""
    rows = len(columns[0])
    bar = math.log(rows * rows / 2 / _FALSE_COPIES)
    surprise = np.zeros(len(twins.rows))
    own = np.bincount(twins.cluster)[twins.cluster]
    for column in columns:
        codes, firsts = encode_numbers(np.where(np.isnan(column), np.inf, column + 0.0))
        sharing = count_codes(codes, len(firsts))[codes[twins.rows].astype(np.int64)]
        surprise -= np.log((sharing - own + 1) / (rows - own + 1))
        if surprise.min() > 3 * bar:
            return twins
    unusual = surprise > bar
    # That sum takes the columns for independent, and they may be far from it.
    if unusual.any() and _near_misses_abound(twins.rows[unusual], columns):
        unusual = surprise > 3 * bar
    return Twins(twins.rows[unusual], twins.cluster[unusual])


def _near_misses_abound(rows: Ints, columns: list[Floats]) -> bool:
    """Where rows match by chance, many of them also match some other row in all but one column."""
    whole = sum(_own_hashes(column, place) for place, column in enumerate(columns))
    equals = _equals(np.asarray(whole), rows)
    near: Bools = np.zeros(len(rows), np.bool_)
    for place, column in enumerate(columns[:_MOST_COLUMNS_VARIED]):
        near |= _equals(whole - _own_hashes(column, place), rows) > equals
    return bool(near.mean() > 0.25)


def _own_hashes(column: Floats, place: int) -> Hashes:
    hashes = np.full(len(column), 2 * place + 1, np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mix_rows(column[None], hashes, 0, len(column))
    return hashes


def _equals(hashes: Hashes, rows: Ints) -> Ints:
    ordered = np.sort(hashes)
    return np.searchsorted(ordered, hashes[rows], "right") - np.searchsorted(ordered, hashes[rows])
