"""Finds rows that repeat, and tells copies from patients who are alike by chance."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints, kernel
from clinrank.core.sampling import mix_rows
from clinrank.ingest.codes import count_codes, encode_numbers

Hashes = NDArray[np.uint64]

_QUICK_LOOK = 256
# In nats: one pair of rows in a billion.
_RARE_MATCH = 21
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


def possible_twins(values: Floats, columns: Ints) -> Ints:
    """The rows that match another in a few varied columns, which is cheap and rules out most."""
    if not len(columns):
        return NO_TWINS.rows
    keys = row_hashes([values[column] for column in _enough_to_tell_apart(values, columns)])
    # Sorting with each row's number in the low bits is several times quicker than `argsort`.
    low_bits = np.uint64(2 ** len(keys).bit_length() - 1)
    keys &= ~low_bits
    keys |= np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    equal = np.flatnonzero(keys[1:] ^ keys[:-1] <= low_bits)
    found = np.zeros(len(keys), np.bool_)
    found[keys[equal] & low_bits] = found[keys[equal + 1] & low_bits] = True
    return np.flatnonzero(found)


def _enough_to_tell_apart(values: Floats, columns: Ints) -> Ints:
    """The most varied of the first columns, or all columns if those are not enough."""
    first = columns[:_MOST_COLUMNS_VARIED]
    surprise = _surprise_of_a_match(np.sort(values[first, :_QUICK_LOOK]))
    order = np.argsort(-surprise)
    enough = np.searchsorted(np.cumsum(surprise[order]), _RARE_MATCH) + 1
    return first[order[:enough]] if enough <= len(first) else columns


@kernel
def _surprise_of_a_match(ordered: Floats) -> Floats:
    """For each sorted column, in nats."""
    pairs = np.ones(len(ordered))
    for j, column in enumerate(ordered):
        run = 0
        for row in range(1, len(column)):
            run = 0 if column[row] != column[row - 1] == column[row - 1] else run + 1
            pairs[j] += 2 * run
    return np.log(ordered.shape[1] ** 2 / pairs)


def find_twins(columns: list[Floats], among: Ints) -> Twins:
    codes, firsts = encode_numbers(row_hashes(columns, among))
    cluster = codes.astype(np.int64)
    repeated = count_codes(codes, len(firsts))[cluster] > 1
    return Twins(among[repeated], cluster[repeated])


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
