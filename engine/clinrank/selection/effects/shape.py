"""The outcome in each bin of a feature, and the feature in each group of the outcome."""

import math

import numpy as np

from clinrank.core.arrays import Bools, Floats
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code, rounded_cut
from clinrank.selection.effects.bins import Bins, Measurement
from clinrank.selection.effects.result import LevelCount, OutcomeGroup, ShapeBin
from clinrank.selection.effects.small_cells import Counts

# With fewer patients than this, quartiles would be the values of nearly all of them.
_FEWEST_SUMMARISED = 2 * MIN_PATIENTS


def risks(bins: Bins, counts: Counts) -> list[ShapeBin]:
    """Return the share of each bin's rows that have the event."""
    codes, labels = bins.shown
    shape = []
    for code, (label, rows) in enumerate(zip(labels, np.bincount(codes).tolist(), strict=True)):
        part = ShapeBin(label=label, rows=rows, value=None)
        if counts.small[code, 1]:
            part.bound = f"under {MIN_PATIENTS} of {rows:,}"
        elif counts.small[code, 0]:
            part.bound = f"all but under {MIN_PATIENTS} of {rows:,}"
        else:
            part.value = counts.rows[code, 1].item() / rows
            part.approximate = bool(counts.approximate[code, 1])
        shape.append(part)
    return shape


def means(bins: Bins, y: Floats) -> list[ShapeBin]:
    """Return the outcome's mean in each bin."""
    codes, labels = bins.shown
    parts = zip(labels, np.bincount(codes).tolist(), np.bincount(codes, y).tolist(), strict=True)
    return [ShapeBin(label=label, rows=rows, value=total / rows) for label, rows, total in parts]


def event_rates(bins: Bins, counts: Counts, outcome: Outcome) -> list[ShapeBin]:
    """Return the events per unit of time at risk in each bin."""
    assert outcome.time is not None
    codes, labels = bins.shown
    at_risk = np.bincount(codes, outcome.time - (0 if outcome.entry is None else outcome.entry))
    rates = np.bincount(codes, outcome.y) / np.where(at_risk > 0, at_risk, np.inf)
    overall = outcome.y.sum() / max(at_risk.sum(), 1e-300)
    sizes = np.bincount(codes).tolist()
    return [
        ShapeBin(label=label, rows=rows, value=None, bound=f"under {MIN_PATIENTS} of {rows:,}")
        if small
        else ShapeBin(label=label, rows=rows, value=rate, relative_rate=rate / overall)
        for label, rows, rate, small in zip(labels, sizes, rates, counts.small[:, 1], strict=True)
    ]


def by_outcome(bins: Bins, counts: Counts | None, outcome: Outcome) -> list[OutcomeGroup]:
    """Summarise the feature in all rows, and then in each class that has enough patients."""
    codes, labels = bins.shown
    listed, sizes = range(bins.ordinary if bins.are_ranges else 0, len(labels)), np.bincount(codes)
    levels = [LevelCount(label=labels[code], rows=int(sizes[code])) for code in listed]
    summary = _summary(bins.measurement, outcome, np.ones(len(codes), np.bool_))
    groups = [OutcomeGroup(outcome=None, rows=len(codes), levels=levels, **summary)]
    if counts is None:
        return groups
    names = outcome.labels if outcome.time is None else ("no event", "event")
    patients = patients_by_code(outcome.y, len(names), outcome)
    for label in np.flatnonzero(patients >= MIN_PATIENTS).tolist():
        levels = [
            LevelCount(label=labels[code], rows=None)
            if counts.hidden[code, label]
            else LevelCount(
                label=labels[code],
                rows=int(counts.rows[code, label]),
                approximate=bool(counts.approximate[code, label]),
            )
            for code in listed
        ]
        rows = outcome.y == label
        # A short scale's mean would give away its hidden counts.
        revealing = not bins.are_ranges and counts.hidden.any()
        summary = {} if revealing else _summary(bins.measurement, outcome, rows)
        size = int(np.count_nonzero(rows))
        groups.append(OutcomeGroup(outcome=names[label], rows=size, levels=levels, **summary))
    return groups


def _summary(measurement: Measurement | None, outcome: Outcome, rows: Bools) -> dict[str, float]:
    if measurement is None:
        return {}
    everyone, rows = rows.all(), rows & ~np.isnan(measurement.values)
    ordered = measurement.ordered if everyone else np.sort(measurement.values.compress(rows))
    patients = rows if outcome.groups is None else np.bincount(outcome.groups, rows)
    if np.count_nonzero(patients) < _FEWEST_SUMMARISED:
        return {}
    mean, places = ordered.mean(), (len(ordered) - 1) * np.array([0.25, 0.5, 0.75])
    below = ordered[places.astype(np.int64)]
    quartiles = below + places % 1 * (ordered[places.astype(np.int64) + 1] - below)
    centred = ordered - mean
    figures = mean, math.sqrt(centred @ centred / (len(ordered) - 1)), *quartiles
    names = "mean", "sd", "lower_quartile", "median", "upper_quartile"
    rounded = (rounded_cut(figure, measurement.spread / 10) for figure in figures)
    return dict(zip(names, rounded, strict=True))
