"""Counts of rows by bin and class, from which no count of under five patients can be worked out.

Hiding a small cell is not enough, since the totals of its bin and of its class would give it back.
So it is taken to hold two rows, and one large bin takes up the difference from the class totals.
What is shown then depends on which cells are small, but not on what they hold.
"""

from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code

_ASSUMED = MIN_PATIENTS // 2


class Counts(NamedTuple):
    """Each array is (bins, classes)."""

    rows: Ints
    # The cells with too few patients.
    small: Bools
    # The cells that must not be shown.
    hidden: Bools
    approximate: Bools
    # The bin that takes up the differences, if there is one.
    balancing_bin: int | None


def protected_counts(codes: Ints, bins: int, y: Ints, classes: int, outcome: Outcome) -> Counts:
    """Count the rows of each bin and class. `outcome` says whose patient each row is.

    Every cell is hidden if all bins have a small one, or if one of more than two classes has.
    """
    cells = codes * classes + y
    rows = np.bincount(cells, minlength=bins * classes).reshape(bins, classes)
    patients = rows if outcome.groups is None else patients_by_code(cells, rows.size, outcome)
    small = patients.reshape(rows.shape) < MIN_PATIENTS
    affected = small.sum(axis=1) > 0
    if not affected.any():
        return Counts(rows, small, small, small, None)
    if affected.all() or classes > 2:
        return Counts(rows, small, np.ones_like(small), small, None)

    sizes, events = rows.sum(axis=1), rows[:, 1]
    shown = np.select([small[:, 1], small[:, 0]], [_ASSUMED, sizes - _ASSUMED], events)
    balancing = int(np.where(affected, 0, rows.min(axis=1)).argmax())
    balanced = shown[balancing] + (events - shown).sum()
    shown[balancing] = np.clip(balanced, MIN_PATIENTS, sizes[balancing] - MIN_PATIENTS)
    # The other cell of a bin is hidden too, as it would read as the small one's complement.
    hidden = np.column_stack([affected, affected])
    approximate = np.zeros_like(hidden)
    approximate[balancing] = True
    return Counts(np.column_stack([sizes - shown, shown]), small, hidden, approximate, balancing)
