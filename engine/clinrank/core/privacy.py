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
    """How many different patients have each code in `range(size)`; NaN is no code."""
    present = codes == codes
    found = codes[present].astype(np.int64)
    if outcome.groups is not None:
        found = np.unique(outcome.groups[present].astype(np.int64) * size + found) % size
    return np.bincount(found, minlength=size)


def public_levels(table: Table, outcome: Outcome, position: int) -> list[str]:
    """A column's levels, with a stand-in for each that too few patients share."""
    levels = table.columns[position].levels
    patients = patients_by_code(table.values[position], len(levels), outcome)
    rare = np.cumsum(patients < MIN_PATIENTS)
    return [
        level if patients[code] >= MIN_PATIENTS else f"(rare level {rare[code]})"
        for code, level in enumerate(levels)
    ]


def rounded_cut(cut: float, spread: float) -> float:
    """A cut point, to the second significant digit of its column's spread."""
    if not spread > 0:
        return float(f"{cut:.2g}")
    return round(float(cut), 1 - math.floor(math.log10(spread)))
