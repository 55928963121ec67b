"""What a result may show of the cells."""

import math
from typing import Protocol

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table

MIN_PATIENTS = 5


class Grouped(Protocol):
    """An outcome, or anything else that knows each row's patient."""

    @property
    def groups(self) -> Ints | None: ...


def patients_by_code(codes: Floats | Ints, size: int, outcome: Grouped) -> Ints:
    """Return how many different patients have each code in `range(size)`. NaN is no code."""
    present = ~np.isnan(codes) if codes.dtype.kind == "f" else slice(None)
    found = codes[present].astype(np.int64)
    if outcome.groups is not None:
        # Sorting is many times quicker here than `np.unique`, which hashes.
        pairs = np.sort(outcome.groups[present].astype(np.int64) * size + found)
        found = pairs[np.diff(pairs, prepend=-1) > 0] % size
    return np.bincount(found, minlength=size)


def public_levels(table: Table, outcome: Outcome, position: int) -> list[str]:
    """Return a column's levels, with a stand-in for each that too few patients share."""
    levels = table.columns[position].levels
    patients = patients_by_code(table.column(position), len(levels), outcome)
    rare = np.cumsum(patients < MIN_PATIENTS)
    return [
        level if patients[code] >= MIN_PATIENTS else f"(rare level {rare[code]})"
        for code, level in enumerate(levels)
    ]


def rounded_cut(cut: float, spread: float) -> float:
    """Return a cut point, rounded to the second significant digit of its column's spread."""
    if not spread > 0:
        return float(f"{cut:.2g}")
    return round(float(cut), 1 - math.floor(math.log10(spread)))
