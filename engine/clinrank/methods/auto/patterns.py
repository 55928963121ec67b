"""The patterns looked for in each column, as a score for each of its bins, and their weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from clinrank import threads
from clinrank.arrays import Floats, Ints, kernel
from clinrank.methods.common.bins import quantile_bins
from clinrank.tables.table import Table, shared

BINS = 32


class Shape(NamedTuple):
    words: str
    weight: float
    # Of a value's normal score and its share of rows below.
    curve: Callable[[Floats, Floats], Floats]


def _step(bins_below: int, weight: float) -> Shape:
    return Shape("a step", weight, lambda z, u: np.where(u > bins_below / BINS, 1.0, 0.0))


SHAPES = (
    Shape("a trend", 0.34, lambda z, u: z),
    _step(16, 0.03),
    *(_step(bins_below, 0.022) for bins_below in (5, 9, 13, 19, 22, 25, 27, 29)),
    Shape("U-shaped", 0.07, lambda z, u: z**2),
    Shape("U-shaped", 0.07, lambda z, u: np.abs(u - 0.5)),
    Shape("mostly at high values", 0.09, lambda z, u: np.exp(z)),
    Shape("mostly at high values", 0.04, lambda z, u: np.abs(z + 0.5) ** 1.5),
    Shape("mostly at low values", 0.025, lambda z, u: np.abs(z - 0.5) ** 1.5),
    Shape("mostly at low values", 0.02, lambda z, u: np.exp(-z)),
    Shape("rises and falls", 0.018, lambda z, u: np.sin(2.4 * z)),
    Shape("rises and falls", 0.008, lambda z, u: np.exp(-60 * (u - 0.3) ** 2)),
    Shape("rises and falls", 0.008, lambda z, u: np.exp(-60 * (u - 0.7) ** 2)),
    Shape("rises and falls", 0.004, lambda z, u: np.cos(4 * np.pi * u)),
)
TREND, HALVES = 0, 1
_SHAPE_WEIGHTS = np.array([shape.weight for shape in SHAPES])
# Beside the shapes' total of about 1.
_GAP_WEIGHT = 0.3
_CODES_WEIGHT = 0.6
_MOST_CODES = 12
_MANY_CODES_WEIGHT = 0.15
# Of the levels' weight, what goes to single levels that stand out rather than to all together.
_SINGLE_LEVELS = 0.25
_CURVE_POINTS = 1024


@dataclass(frozen=True, eq=False)
class Patterns:
    """A column's tests are its shapes and then each of its bins against the rest."""

    codes: Ints
    # The code of each column's gaps.
    gap: Ints
    # (columns, codes): the share of the rows.
    shares: Floats
    # (columns, shapes, BINS + 1), with mean 0 and variance 1 over the rows, and 0 for a gap.
    scores: Floats
    # (columns, tests). With `levels_weight`, a column's add up to 1, or to 0 if it is constant.
    weights: Floats
    # Of the test of all levels together.
    levels_weight: Floats

    @cached_property
    def log_weights(self) -> Floats:
        return np.log(self.weights + 1e-300)

    def bin_scores(self, columns: Ints, tests: Ints) -> Floats:
        """(tests, codes)."""
        scores = np.zeros((len(tests), self.shares.shape[1]))
        shaped = tests < len(SHAPES)
        scores[shaped, : BINS + 1] = self.scores[columns[shaped], tests[shaped]]
        scores[~shaped, tests[~shaped] - len(SHAPES)] = 1
        return scores

    def terms(self, columns: Ints, bin_scores: Floats, start: int = 0, stop: int = 0) -> Floats:
        """(terms, rows): each row's score. `stop` limits the rows."""
        terms = np.empty((len(columns), (stop or self.codes.shape[1]) - start))
        _look_up(self.codes, np.ascontiguousarray(columns), bin_scores, start, terms)
        return terms


@kernel
def _look_up(codes: Ints, columns: Ints, bin_scores: Floats, start: int, terms: Floats) -> None:
    for t in range(len(terms)):
        coded, scores, term = codes[columns[t], start:], bin_scores[t], terms[t]
        for i in range(len(term)):
            term[i] = scores[coded[i]]


@kernel
def _tally(codes: Ints, first: Floats, second: Floats, sums: Floats) -> None:
    # A few columns at a time, since each addition to a bin must wait for the one before.
    for start in range(0, len(codes), 4):
        coded, of_columns = codes[start : start + 4], sums[start : start + 4]
        for i in range(len(first)):
            one, other = first[i], second[i]
            for j in range(len(coded)):
                code = coded[j, i]
                of_columns[j, code, 0] += one
                of_columns[j, code, 1] += other


def tally(codes: Ints, width: int, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The sums of two series in each bin, as (columns, width)."""
    sums = np.zeros((len(codes), width, 2))
    threads.blocks(
        lambda a, b: _tally(codes[a:b], first, second, sums[a:b]), len(codes), work=codes.size
    )
    return sums[..., 0], sums[..., 1]


@cache
def _integrals() -> Floats:
    u = (np.arange(_CURVE_POINTS) + 0.5) / _CURVE_POINTS
    curves = np.array([shape.curve(special.ndtri(u), u) for shape in SHAPES])
    curves -= curves.mean(axis=1, keepdims=True)
    return np.pad(curves.cumsum(axis=1) / _CURVE_POINTS, ((0, 0), (1, 1)))


@kernel
def _score_bins(counts: Floats, gap: Ints, shapes: Ints, integrals: Floats, scores: Floats) -> None:
    """Average each curve over each bin's span of ranks, which gives ties their due."""
    for j in range(len(counts)):
        present = 0.0
        for b in range(gap[j]):
            present += counts[j, b]
        for s in range(shapes[j]):
            below = before = squares = 0.0
            bins = 0
            for b in range(gap[j]):
                if counts[j, b] > 0:
                    below += counts[j, b]
                    place = below / present * _CURVE_POINTS
                    k = int(place)
                    upto = integrals[s, k] + (place - k) * (integrals[s, k + 1] - integrals[s, k])
                    scores[j, s, b] = (upto - before) * present / counts[j, b]
                    squares += counts[j, b] * scores[j, s, b] ** 2
                    before, bins = upto, b + 1
            varies = squares > 1e-12 * present
            factor = np.sqrt((present + counts[j, gap[j]]) / squares) if varies else 0.0
            for b in range(bins):
                scores[j, s, b] *= factor


@shared
def patterns_of(table: Table) -> Patterns:
    codes, gap, _ = quantile_bins(table, BINS)
    ones, each = np.ones(table.rows), np.arange(table.width)
    counts = tally(codes, max(gap.max(initial=0), BINS) + 1, ones, ones)[0].copy()
    occupied = counts > 0
    has_gaps = occupied[each, gap]
    occupied[each, gap] = False
    values = occupied.sum(axis=1)

    # Two values have one shape, whatever their order.
    shapes = np.where(values > 2, len(SHAPES) * ~table.categorical, (values == 2) & (gap <= BINS))
    scores = np.zeros((table.width, len(SHAPES), BINS + 1))
    _score_bins(counts, gap, shapes, _integrals(), scores)
    shape_weights = scores.any(axis=2) * np.where(shapes[:, None] == 1, 1, _SHAPE_WEIGHTS)

    # A number with few values may be a code.
    as_codes = np.where(values <= _MOST_CODES, _CODES_WEIGHT, _MANY_CODES_WEIGHT * (values < BINS))
    levels = np.where(shapes > 1, as_codes, (shapes == 0) & (values > 1))
    level_weights = occupied * (_SINGLE_LEVELS * levels / np.maximum(values, 1))[:, None]
    level_weights[each, gap] = _GAP_WEIGHT * (has_gaps & (values > 0))
    weights, levels = np.hstack([shape_weights, level_weights]), levels * (1 - _SINGLE_LEVELS)
    total = np.maximum(weights.sum(axis=1) + levels, 1e-300)
    shares = counts / table.rows
    return Patterns(codes, gap, shares, scores, weights / total[:, None], levels / total)
