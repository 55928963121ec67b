"""Loops over the matrix of cells, in which text is held as an index into its spellings."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clinrank.core.arrays import Floats, Ints, kernel


@kernel
def _factorise(keys: NDArray[np.uint64], codes: Floats, firsts: Ints, sizes: Ints) -> None:
    """Number each row's keys from 0, and list where each was first seen in the flat array."""
    rows = keys.shape[1]
    bits = 4
    while (1 << bits) < 2 * rows:
        bits += 1
    found = 0
    for column in range(len(keys)):
        slots = np.zeros(1 << bits, np.int32)
        seen = np.empty(rows, np.uint64)
        size = 0
        for row in range(rows):
            key = keys[column, row]
            mixed = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            slot = np.int64(mixed >> np.uint64(64 - bits))
            while slots[slot] and seen[slots[slot] - 1] != key:
                slot = (slot + 1) & ((1 << bits) - 1)
            if not slots[slot]:
                seen[size] = key
                firsts[found + size] = column * rows + row
                size += 1
                slots[slot] = size
            codes[column, row] = slots[slot] - 1
        sizes[column] = size
        found += size


def number_keys(keys: NDArray[np.uint64]) -> tuple[Floats, Ints, Ints]:
    """For each column: its codes, where in the flat array each first stands, and their number."""
    codes, firsts = np.empty(keys.shape), np.empty(keys.size, np.int64)
    sizes = np.empty(len(keys), np.int64)
    keys = np.ascontiguousarray(keys).view()
    keys.flags.writeable = False  # as polars' are, so that one compiled loop serves both
    _factorise(keys, codes, firsts, sizes)
    return codes, firsts[: sizes.sum()], sizes


def encode_text(cells: pl.Series, columns: int = 1) -> tuple[Floats, list[pl.Series]]:
    """The codes and spellings of equally long columns laid end to end. Null is spelt ``."""
    codes, firsts, sizes = number_keys(cells.hash().to_numpy().reshape(columns, -1))
    spellings = cells.gather(firsts).fill_null("")
    ends = np.cumsum(sizes).tolist()
    return codes, [
        spellings.slice(end - size, size) for end, size in zip(ends, sizes.tolist(), strict=True)
    ]


def all_different(hashes: NDArray[np.uint64]) -> bool:
    """Several times quicker than numbering them."""
    ordered = np.sort(hashes)
    return not np.any(ordered[1:] == ordered[:-1])


def merge_spellings(pieces: list[pl.Series], rows: int) -> tuple[pl.Series, list[Floats]]:
    """One list of spellings for several, and for each of those the new codes of its own."""
    spellings = pl.concat(pieces)
    if 2 * len(spellings) > rows and all_different(spellings.hash().to_numpy()):
        codes = np.arange(len(spellings), dtype=np.float64)
    else:
        (codes,), (spellings,) = encode_text(spellings)
    return spellings, np.split(codes, np.cumsum([len(piece) for piece in pieces[:-1]]))


def encode_numbers(values: NDArray[np.float64 | np.uint64]) -> tuple[Floats, Ints]:
    """A code for each distinct bit pattern, and the first position of each code."""
    codes, firsts, _ = number_keys(values.view(np.uint64)[None])
    return codes[0], firsts


@kernel
def recode(codes: Floats, lookup: Floats) -> None:
    """Replace each code by its entry in `lookup`, in place."""
    for row in range(len(codes)):
        if codes[row] == codes[row]:
            codes[row] = lookup[np.uint32(codes[row])]


@kernel
def count_codes(codes: Floats, size: int) -> Ints:
    # With few codes, one tally would keep waiting for its own last write.
    lanes = 8 if size < 256 else 1
    counts = np.zeros((lanes, size), np.int64)
    for row, code in enumerate(codes):
        if code == code:
            counts[row & (lanes - 1), np.uint32(code)] += 1
    for lane in range(1, lanes):
        for place in range(size):  # adding whole rows would take a second longer to compile
            counts[0, place] += counts[lane, place]
    return counts[0]


@kernel
def _pack_rows(flat: Floats, length: int, rows: Ints) -> None:
    for column in range(len(flat) // length):
        source, target = flat[column * length :], flat[column * len(rows) :]
        for row in range(len(rows)):
            target[row] = source[np.uint32(rows[row])]


@kernel
def _move_columns(values: Floats, sources: Ints, targets: Ints) -> None:
    for move in range(len(sources)):
        source, target = values[sources[move]], values[targets[move]]
        for row in range(len(source)):
            target[row] = source[row]


def pack(values: Floats, columns: Ints | None = None, rows: Ints | None = None) -> Floats:
    """`values[columns][:, rows]` for rising indices, overwriting `values` to spare a copy."""
    if columns is not None:
        # The longest run of columns stays where it is, and the others close up to it.
        skipped = columns - np.arange(len(columns))
        start = np.bincount(skipped, minlength=1).argmax()
        moved = np.append(np.flatnonzero(skipped < start)[::-1], np.flatnonzero(skipped > start))
        _move_columns(values, columns[moved], start + moved)
        values = values[start : start + len(columns)]
    if rows is not None and len(rows) < values.shape[1]:
        flat = values.reshape(-1)
        _pack_rows(flat, values.shape[1], rows)
        values = flat[: len(values) * len(rows)].reshape(len(values), len(rows))
    return values
