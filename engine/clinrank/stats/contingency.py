"""Contingency tables, shaped (columns, levels, classes), and their tests and entropies."""

from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.blocks import over_columns

# Information below this is the rounding error of a difference of entropies.
_ROUNDING = 1e-13


def cross_counts(codes: Floats | Ints, y: Ints, size: int, classes: int) -> Floats:
    """Count the rows with each code and class, for each row of the (columns, rows) `codes`.

    Codes lie below `size`, and NaN counts as the last. `y` is one vector, or one for each column.
    """
    counts = np.empty((len(codes), size, classes))

    def count(part: slice) -> None:
        own = np.fmin(codes[part], size - 1) if codes.dtype.kind == "f" else codes[part]
        cells = own.astype(np.intp)
        if len(cells) > 1:
            cells += size * np.arange(len(cells))[:, None]
        cells *= classes
        cells += y if y.ndim == 1 else y[part]
        counts[part].reshape(-1)[:] = np.bincount(cells.ravel(), minlength=counts[part].size)

    over_columns(count, len(codes), codes.shape[1] + size * classes, cost=3)
    return counts


def present_counts(codes: Floats | Ints, sizes: Ints, y: Ints, classes: int) -> Floats:
    """Return `cross_counts` without the missing values, which are NaN or the column's size."""
    counts = cross_counts(codes, y, sizes.max(initial=0) + 1, classes)
    counts[np.arange(len(codes)), sizes] = 0
    return counts[:, :-1]


def chi_square(counts: Floats) -> tuple[Floats, Ints, Ints]:
    """Return each table's Pearson statistic, and how many of its levels and classes occur."""
    by_level, by_class = counts.sum(axis=2), counts.sum(axis=1)
    expected = by_level[:, :, None] * by_class[:, None, :]
    expected /= np.maximum(by_level.sum(axis=1), 1)[:, None, None]
    statistic = ((counts - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=(1, 2))
    return statistic, (by_level > 0).sum(axis=1), (by_class > 0).sum(axis=1)


def cramers_v(counts: Floats) -> Floats:
    """Return each table's Cramér's V, or NaN if either side is constant."""
    statistic, levels, classes = chi_square(counts)
    most = counts.sum(axis=(1, 2)) * (np.minimum(levels, classes) - 1)
    return np.sqrt(np.minimum(statistic / np.where(most > 0, most, np.nan), 1))


class Entropies(NamedTuple):
    """The entropies of each table's two margins, and their mutual information, in nats."""

    column: Floats
    outcome: Floats
    mutual: Floats


def entropy(counts: Floats) -> Floats:
    """Return the entropy, in nats, of the counts along the last axis."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), np.finfo(float).tiny)
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=-1)


def entropies(counts: Floats) -> Entropies:
    """Return the entropies of each table."""
    columns, levels, classes = counts.shape
    column, outcome = entropy(counts.sum(axis=2)), entropy(counts.sum(axis=1))
    mutual = column + outcome - entropy(counts.reshape(columns, levels * classes))
    return Entropies(column, outcome, np.where(mutual > _ROUNDING, mutual, 0.0))


def count_log_counts(rows: int) -> Floats:
    """Return n log n for each count up to `rows`, for a compiled loop to look up."""
    counts = np.arange(rows + 1.0)
    return counts * np.log(np.maximum(counts, 1))
