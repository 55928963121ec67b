"""Pearson's r and Fisher's score, which both contrast one class with the rest.

As in Weka, a category or several classes are scored one indicator at a time, and then averaged.
"""

from collections.abc import Callable

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import CLASSES, CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Noise, Scores
from clinrank.methods.summaries import class_moments, level_counts_by_class
from clinrank.stats.moments import Moments, class_deviations, comoments, moments_by_level

# It scores the moments of each class against those of the others, as (variables, classes).
Contrast = Callable[[Moments, Moments], Floats]


@ranker(
    name="pearson",
    targets=CLASSES_OR_CONTINUOUS,
    cost=per_cell(0.5),
    flags="blocks",
    noise=Noise(0.5),
)
def pearson(table: Table, outcome: Outcome) -> Scores:
    """Linear correlation with the outcome.

    For a category or many classes, the frequency-weighted mean size of r over the indicators.
    """
    if outcome.classes:
        r = _averaged(table, outcome, _point_biserial)
        rows = class_moments(table, outcome).count.sum(axis=1)
    else:
        sums = comoments(table.values, outcome.y)
        r, rows = sums.correlation, sums.count
        for j in np.flatnonzero(table.categorical):
            by_level = moments_by_level(outcome.y[None], table.values[j], table.level_counts[j])
            r[j] = _mean_size(by_level, _point_biserial)[0]
    r = np.clip(r, -1, 1)
    return Scores(r, strength=np.abs(r), rows=rows)


@ranker(name="fisher_score", targets=CLASSES, cost=per_cell(0.5), flags="blocks", noise=Noise(1))
def fisher_score(table: Table, outcome: Outcome) -> Scores:
    """The squared difference of the class means over the sum of the class variances.

    This form gives Table 3 of "Filter Variable Selection Algorithm Using Risk Ratios for
    Dimensionality Reduction of Healthcare Data for Classification"; its Eq. 1 is misprinted.
    """
    rows = class_moments(table, outcome).count.sum(axis=1)
    return Scores(_averaged(table, outcome, _fisher), rows=rows)


def _point_biserial(one: Moments, rest: Moments) -> Floats:
    difference = (one.mean - rest.mean) * np.sqrt(one.count * rest.count / (one.count + rest.count))
    r = difference / np.sqrt(difference**2 + one.squares + rest.squares)
    return np.where(one.count > 0, r, np.nan)


def _fisher(one: Moments, rest: Moments) -> Floats:
    variances = one.squares / (one.count - 1) + rest.squares / (rest.count - 1)
    return np.where(one.count > 1, (one.mean - rest.mean) ** 2 / variances, np.nan)


def _averaged(table: Table, outcome: Outcome, contrast: Contrast) -> Floats:
    """Return the signed contrast of a number and two classes, or else the mean of its sizes."""
    value = _over_classes(class_moments(table, outcome), contrast)
    if table.categorical.any():
        counts = level_counts_by_class(table, outcome)
        columns, levels, classes = counts.shape
        in_class = np.repeat(counts.sum(axis=1), levels, axis=0)
        hits = counts.reshape(-1, classes)
        share = hits / np.maximum(in_class, 1)
        indicators = Moments(np.zeros(len(hits)), in_class, share, hits * (1 - share))
        by_level = np.abs(_over_classes(indicators, contrast)).reshape(columns, levels)
        value[table.categorical] = _weighted_mean(by_level, counts.sum(axis=2))
    return value


def _mean_size(moments: Moments, contrast: Contrast) -> Floats:
    """Return the size of each class's contrast with the rest, averaged by class frequency."""
    return _weighted_mean(np.abs(_against_rest(moments, contrast)), moments.count)


def _over_classes(moments: Moments, contrast: Contrast) -> Floats:
    if moments.count.shape[1] == 2:
        return _against_rest(moments, contrast)[:, 1]
    return _mean_size(moments, contrast)


def _against_rest(moments: Moments, contrast: Contrast) -> Floats:
    origin, count, _, squares = moments
    deviation = class_deviations(moments)
    others = 1 - np.eye(count.shape[1])
    rest_count = count @ others
    with np.errstate(divide="ignore", invalid="ignore"):
        rest_mean = (count * deviation) @ others / rest_count
        between = (count * deviation**2) @ others - rest_count * rest_mean**2
        rest_squares = squares @ others + (np.maximum(between, 0) if len(others) > 2 else 0)
        return contrast(
            Moments(origin, count, deviation, squares),
            Moments(origin, rest_count, rest_mean, rest_squares),
        )


def _weighted_mean(values: Floats, weights: Floats) -> Floats:
    weights = np.where(np.isnan(values), 0, weights)
    with np.errstate(invalid="ignore"):
        return (np.where(weights > 0, values, 0) * weights).sum(axis=1) / weights.sum(axis=1)
