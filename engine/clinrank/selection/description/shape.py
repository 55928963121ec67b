"""The outcome across a few bins or levels of one feature, none of under five patients."""

from dataclasses import replace
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Target, Task
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code, rounded_cut
from clinrank.core.table import Table
from clinrank.selection.result import ShapeBin
from clinrank.stats.bins import quantile_bins, sorted_values

_BINS = 5
# A column with no more values than this may be a coded category, so each value stands alone.
_FEW_VALUES = 8
_MOST_LEVELS = 12


class Shape(NamedTuple):
    bins: list[ShapeBin]
    # The variance of each bin's value, were the feature unrelated to the outcome.
    variances: Floats
    # Each row's bin, or -1 if it was too rare to have one.
    codes: Ints
    # The names of the bins that hold the feature's values, in order. A bin of gaps may follow.
    labels: list[str]
    # The middle half of a measurement's range; 0 for a category, or a number with two values.
    spread: float
    # With more than two classes, this is one of them against the rest.
    outcome: Outcome
    outcome_class: str | None


def shape_of(table: Table, outcome: Outcome, position: int) -> Shape | None:
    """None if fewer than two bins have enough patients to be shown."""
    values, levels = table.values[position], table.columns[position].levels
    if levels:
        codes, labels, spread = np.nan_to_num(values).astype(np.int64), list(levels), 0.0
    else:
        codes, labels, spread = _bin_numbers(table, outcome, position)
    codes[np.isnan(values)] = len(labels)
    codes, labels, has_gaps = _without_rare_bins(codes, labels, outcome, pool=bool(levels))
    shown = labels + ["missing"] * has_gaps
    if len(shown) < 2:
        return None
    counted = codes
    if (codes < 0).any():
        # Left out, their outcomes could be had by subtracting the bins from the class totals.
        largest = np.bincount(codes[codes >= 0]).argmax()
        counted = np.where(codes < 0, largest, codes)
        shown[largest] += " (with a few other rows)"
    outcome, outcome_class = _most_telling_class(counted, outcome)
    rows = np.bincount(counted)
    exposure = rows if outcome.time is None else np.bincount(counted, outcome.time)
    exposure = np.where(exposure > 0, exposure, np.inf)
    rates = np.bincount(counted, outcome.y) / exposure
    unit_variance = (
        outcome.y.var() if outcome.time is None else outcome.y.sum() / outcome.time.sum()
    )
    bins = [
        ShapeBin(label=label, rows=size, value=rate)
        for label, size, rate in zip(shown, rows.tolist(), rates.tolist(), strict=True)
    ]
    return Shape(bins, unit_variance / exposure, codes, labels, spread, outcome, outcome_class)


def _bin_numbers(table: Table, outcome: Outcome, position: int) -> tuple[Ints, list[str], float]:
    values, ordered = table.values[position], sorted_values(table)[position]
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(distinct) < 2:
        return np.zeros(len(values), np.int64), ["present"], 0.0
    spread = float(ordered[3 * len(ordered) // 4] - ordered[len(ordered) // 4] or ordered.std())
    if len(distinct) <= _FEW_VALUES:
        codes = np.searchsorted(distinct, values)
        patients = patients_by_code(codes, len(distinct) + 1, outcome)[:-1]
        if len(distinct) == 2 or patients.min() >= MIN_PATIENTS:
            return codes, [f"{value:.12g}" for value in distinct], spread * (len(distinct) > 2)
    cuts = quantile_bins(table, _BINS).cuts[position]
    whole = not (distinct % 1).any()
    rounded = np.array([rounded_cut(cut, spread) for cut in cuts[np.isfinite(cuts)]])
    edges = np.unique(np.floor(rounded) if whole else rounded).tolist()
    while edges:
        codes = np.searchsorted([*edges, np.inf], values)
        patients = patients_by_code(codes, len(edges) + 2, outcome)[:-1]
        if patients.min() >= MIN_PATIENTS:
            return codes, _bin_names(edges, whole, distinct[0]), spread
        del edges[min(patients.argmin(), len(edges) - 1)]
    return np.zeros(len(values), np.int64), ["present"], 0.0


def _bin_names(edges: list[float], whole: bool, lowest: float) -> list[str]:
    def between(low: float, high: float) -> str:
        if not whole:
            return f"over {low:.12g} to {high:.12g}"
        return f"{high:.12g}" if high == low + 1 else f"{low + 1:.12g} to {high:.12g}"

    last = f"{edges[-1] + 1:.12g} or more" if whole else f"over {edges[-1]:.12g}"
    first = f"{lowest:.12g}" if lowest == edges[0] else f"up to {edges[0]:.12g}"
    return [first, *starmap(between, pairwise(edges)), last]


def _without_rare_bins(
    codes: Ints, labels: list[str], outcome: Outcome, pool: bool
) -> tuple[Ints, list[str], bool]:
    """New codes and labels, and whether the gaps, coded last, keep a bin."""
    patients = patients_by_code(codes, len(labels) + 1, outcome)
    commonest = np.argsort(-patients[:-1], kind="stable")[:_MOST_LEVELS]
    kept = np.sort(commonest[patients[commonest] >= MIN_PATIENTS])
    renumbered = np.full(len(patients), -1)
    renumbered[kept] = np.arange(len(kept))
    labels = [labels[code] for code in kept]
    others = np.flatnonzero(renumbered[:-1] < 0)
    if pool and patients[others].sum() >= MIN_PATIENTS:
        in_pool = np.isin(codes, others).astype(np.int64)
        if patients_by_code(in_pool, 2, outcome)[1] >= MIN_PATIENTS:
            renumbered[others] = len(labels)
            labels.append("(rarer levels)")
    has_gaps = bool(patients[-1] >= MIN_PATIENTS)
    renumbered[-1] = len(labels) if has_gaps else -1
    return renumbered[codes], labels, has_gaps


def _most_telling_class(codes: Ints, outcome: Outcome) -> tuple[Outcome, str | None]:
    if outcome.target is not Target.MULTICLASS:
        return outcome, None
    cells = (codes.max() + 1) * outcome.classes
    counts = np.bincount(codes * outcome.classes + outcome.y, minlength=cells)
    counts = counts.reshape(-1, outcome.classes)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(codes)
    departure = ((counts - expected) ** 2 / np.maximum(expected, 1)).sum(axis=0)
    label = int(departure.round(9).argmax())
    name, y = outcome.labels[label], (outcome.y == label).astype(np.int32)
    return replace(outcome, task=Task.CLASSIFICATION, y=y, labels=("rest", name)), name
