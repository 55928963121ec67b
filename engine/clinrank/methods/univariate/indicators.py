"""Weka's way to score categories and many classes: one indicator at a time, then averaged."""

from collections.abc import Callable

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.stats.bins import level_counts_by_class
from clinrank.stats.moments import Moments, class_deviations, class_moments, moments_by

# From the moments of each class and of all the others, as (variables, classes), to a score.
Contrast = Callable[[Moments, Moments], Floats]


def averaged_contrast(table: Table, outcome: Outcome, contrast: Contrast) -> Floats:
    """Signed for a numeric column and two classes; else sizes, weighted by frequency."""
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


def level_moments(table: Table, y: Floats, position: int) -> Moments:
    """Of a continuous outcome within each level of one column, as (1, levels)."""
    codes, levels = table.values[position], table.level_counts[position]
    labels = np.where(np.isnan(codes), levels, codes).astype(np.int32)
    origin, *by_level = moments_by(y[None], labels, levels + 1)
    return Moments(origin, *(part[:, :levels] for part in by_level))


def mean_size(moments: Moments, contrast: Contrast) -> Floats:
    """The size of each class's contrast with the rest, weighted by its frequency."""
    return _weighted_mean(np.abs(_against_rest(moments, contrast)), moments.count)


def _over_classes(moments: Moments, contrast: Contrast) -> Floats:
    if moments.count.shape[1] == 2:
        return _against_rest(moments, contrast)[:, 1]
    return mean_size(moments, contrast)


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
