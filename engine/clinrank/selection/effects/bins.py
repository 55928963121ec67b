"""Cuts one feature into a few named bins, none with fewer than five patients."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code, rounded_cut
from clinrank.core.table import Column
from clinrank.stats.bins import bin_by_quantiles

MISSING = "missing"
_BINS = 5
# A number with no more values than this may be a coded category, so each value is a bin.
_FEW_VALUES = 8
_MOST_LEVELS = 12
# Cut points are rounded, so this many evenly spaced ranks are enough to find them.
_ROWS_FOR_CUTS = 5000
# Up to this share of the values at either end are far, if the gap that parts them from the others
# is this many times the others' range. A short scale skips values easily, so it needs more.
_MOST_FAR = 0.05
_FAR_GAP = 2
_FAR_GAP_OF_FEW_VALUES = 10


@dataclass(frozen=True, eq=False)
class Measurement:
    """A number that takes more than two values."""

    # These are NaN where the value is missing, in a heap, or far from all the others.
    values: Floats
    # The values that are not NaN, in rising order.
    ordered: Floats
    # The interquartile range, or the standard deviation if that is 0.
    spread: float
    # A round rise that an effect can be stated for.
    step: float
    has_far_values: bool


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins of a feature's ordinary values in order, then its heaps, then its missing values."""

    # Each row's bin, or -1 if too few patients share its value.
    codes: Ints
    labels: list[str]
    # How many bins hold ordinary values.
    ordinary: int
    # Whether those are ranges of a number, rather than single values or levels.
    are_ranges: bool
    measurement: Measurement | None

    @cached_property
    def shown(self) -> tuple[Ints, list[str]]:
        """The codes and labels, with the rows that have no bin counted in the largest.

        If they were left out, subtracting the bins from the totals would reveal their outcomes.
        """
        if self.codes.min() >= 0:
            return self.codes, self.labels
        largest, labels = np.bincount(self.codes[self.codes >= 0]).argmax(), self.labels.copy()
        labels[largest] += " (with a few other rows)"
        return np.where(self.codes < 0, largest, self.codes), labels


def bins_of(column: Column, values: Floats, outcome: Outcome) -> Bins | None:
    """Return the feature's bins, or None if fewer than two have enough patients."""
    apart = {_range(low, high): (low <= values) & (values <= high) for low, high in column.heaps}
    apart[MISSING] = np.isnan(values)
    for rows in list(apart.values())[:-1]:
        values = np.where(rows, np.nan, values)
    codes: Ints
    if column.levels:
        codes, labels = np.nan_to_num(values).astype(np.int64), list(column.levels)
        are_ranges, measurement = False, None
    else:
        codes, labels, are_ranges, measurement = _bin_numbers(values, outcome)
    for code, rows in enumerate(apart.values(), len(labels)):
        codes[rows] = code

    patients = patients_by_code(codes, len(labels) + len(apart), outcome)
    commonest = np.argsort(-patients[: len(labels)], kind="stable")[:_MOST_LEVELS]
    kept = np.sort(commonest[patients[commonest] >= MIN_PATIENTS])
    renumbered, shown = np.full(len(patients), -1), [labels[code] for code in kept]
    renumbered[kept] = np.arange(len(kept))
    rarer = np.flatnonzero(renumbered[: len(labels)] < 0)
    if column.levels and patients[rarer].sum() >= MIN_PATIENTS:
        in_pool = np.isin(codes, rarer).astype(np.int64)
        if patients_by_code(in_pool, 2, outcome)[1] >= MIN_PATIENTS:
            renumbered[rarer] = len(shown)
            shown.append("(rarer levels)")
    ordinary = len(shown)
    for code, label in enumerate(apart, len(labels)):
        if patients[code] >= MIN_PATIENTS:
            renumbered[code] = len(shown)
            shown.append(label)
    if len(shown) < 2:
        return None
    return Bins(renumbered[codes], shown, ordinary, are_ranges, measurement)


def _bin_numbers(
    values: Floats, outcome: Outcome
) -> tuple[Ints, list[str], bool, Measurement | None]:
    """Return the codes, their labels, whether they are ranges, and the number as a measurement."""
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    codes: Ints
    measurement = _measurement(values, ordered, distinct) if len(distinct) > 2 else None
    if 2 <= len(distinct) <= _FEW_VALUES:
        codes = np.searchsorted(distinct, values)
        patients = patients_by_code(codes, len(distinct) + 1, outcome)[:-1]
        if measurement is None or patients.min() >= MIN_PATIENTS:
            return codes, [f"{value:.12g}" for value in distinct], False, measurement
    if measurement is not None:
        ranks = ordered[:: len(ordered) // _ROWS_FOR_CUTS + 1].copy()
        cuts = bin_by_quantiles(ranks[None], np.zeros(1, np.int64), _BINS).cuts[0]
        whole = (distinct == distinct.round()).all()
        rounded = np.array([rounded_cut(cut, measurement.spread) for cut in cuts[cuts < np.inf]])
        edges = np.unique(np.floor(rounded) if whole else rounded).tolist()
        while edges:
            codes = np.count_nonzero(values > np.array(edges)[:, None], axis=0)
            codes[np.isnan(values)] = len(edges) + 1
            patients = patients_by_code(codes, len(edges) + 2, outcome)[:-1]
            if patients.min() >= MIN_PATIENTS:
                lowest = distinct[0] if ordered[MIN_PATIENTS - 1] == distinct[0] else -np.inf
                return codes, _range_names(edges, whole, lowest), True, measurement
            del edges[min(patients.argmin(), len(edges) - 1)]
    return np.zeros(len(values), np.int64), ["present"], True, None


def _measurement(values: Floats, ordered: Floats, distinct: Floats) -> Measurement:
    gap = _FAR_GAP if len(distinct) > _FEW_VALUES else _FAR_GAP_OF_FEW_VALUES
    outer = max(int(_MOST_FAR * len(ordered)), 1)
    low, high = ordered[outer], ordered[-1 - outer]
    high = _last_near(distinct[distinct >= high], low, gap)
    low = -_last_near(-distinct[distinct <= low][::-1], -high, gap)
    has_far_values = bool(low > ordered[0] or high < ordered[-1])
    if has_far_values:
        values = np.where((low <= values) & (values <= high), values, np.nan)
        ordered, distinct = (part[(low <= part) & (part <= high)] for part in (ordered, distinct))
    spread = float(ordered[3 * len(ordered) // 4] - ordered[len(ordered) // 4] or ordered.std())
    return Measurement(
        values, ordered, spread, _round_step(spread, np.diff(distinct)), has_far_values
    )


def _last_near(rising: Floats, other_end: float, gap: float) -> float:
    """Return the last of these values before a gap of `gap` times the range up to there."""
    ranges = rising[:-1] - other_end
    far = np.flatnonzero((ranges > 0) & (np.diff(rising) > gap * ranges))
    return float(rising[far[0] if len(far) else -1])


def _round_step(spread: float, differences: Floats) -> float:
    """Return 1, 2 or 5 times a power of ten, nearest below the spread.

    On a scale of whole units it is a whole number of them, and on a short scale it is one.
    """
    spread *= 1 + 1e-6
    power = 10.0 ** math.floor(math.log10(spread))
    step = max(size for size in (1, 2, 5) if size * power <= spread) * power
    unit = float(f"{differences.min():.3g}")
    if unit > step / 100 and np.allclose(differences / unit, (differences / unit).round(), 0, 1e-3):
        units = 1 if len(differences) < _FEW_VALUES else math.floor(step / unit + 1e-6)
        step = unit * max(units, 1)
    return float(f"{step:.3g}")


def _range(low: float, high: float) -> str:
    return f"{low:.12g}" if low == high else f"{low:.12g} to {high:.12g}"


def _range_names(edges: list[float], whole: bool, lowest: float) -> list[str]:
    def between(low: float, high: float) -> str:
        return _range(low + 1, high) if whole else f"over {_range(low, high)}"

    last = f"{edges[-1] + 1:.12g} or more" if whole else f"over {edges[-1]:.12g}"
    first = f"{lowest:.12g}" if lowest == edges[0] else f"up to {edges[0]:.12g}"
    return [first, *starmap(between, pairwise(edges)), last]
