"""The score test of every pattern in a block of columns, against one baseline.

Sums over each column's bins give all of its scores and variances in one pass over the table. The
few tests that could matter, and whose normal tail is in doubt, then get a saddlepoint tail.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.methods.auto.baseline import Baseline
from clinrank.methods.auto.patterns import Patterns
from clinrank.stats.glm import group_sums
from clinrank.stats.tails import pooled_rows, saddlepoint_z

# A smaller z is no evidence, whatever its tail. It is not round, so that no table lands on it.
_SMALL_Z = 1.5432
# The normal tail is kept where Bernstein's inequality gives this share of the squared z.
_NEARLY_NORMAL = 0.97
# A shape whose log evidence is this far behind its column's best adds nothing to that column.
_OUTCLASSED = 3.0
# Where the covariates and strata leave less than this share of a term's variance, its bins no
# longer describe it, and its tail comes from its rows.
_MOSTLY_LEFT = 0.9013
# With less than this share left, the term is one that the baseline already holds.
_NOTHING_LEFT = 1e-7
_CELLS_AT_ONCE = 2**20

# Given a value for each row, and each row's group or None for a group each, this returns for each
# term the sum over groups of (the group's sum of term times value) squared.
SumOfSquares = Callable[[Floats, Ints | None], Floats]


class ScoreTests(NamedTuple):
    # The normal deviate with each test's tail, as (columns, tests). It is 0 if there is no test.
    z: Floats
    # The covariance of the bins' scores, as (columns, bins, bins).
    covariance: Floats
    # Each bin's share of the baseline's weight, as (columns, bins).
    shares: Floats


def score_tests(patterns: Patterns, baseline: Baseline) -> ScoreTests:
    """Return the z of each test in the block, and how the bins' scores vary together."""
    sums, scores = patterns.sums(baseline.row_statistics), patterns.scores
    banded = 2 + len(baseline.basis)
    weights, explained, by_band = sums[..., 1], sums[..., 2:banded], sums[..., banded:]
    shares = weights / max(baseline.totals[1], 1e-300)
    covariance = _diagonal(weights) - explained @ explained.mT
    if baseline.strata is not None:
        totals = np.maximum(np.bincount(baseline.strata, baseline.weight), 1e-300)
        scaled = baseline.weight / np.sqrt(totals)[baseline.strata]
        covariance -= _products_within(patterns, scaled, baseline.strata)

    mean = np.einsum("jtb,jb->jt", scores, shares)
    squares = np.einsum("jtb,jtb,jb->jt", scores, scores, weights)
    score, variance = np.einsum("jtb,jb->jt", scores, sums[..., 0]), _quadratic(scores, covariance)
    tested = (patterns.weights[:, :-1] > 0) & (variance > _NOTHING_LEFT * squares)
    needs_rows = variance < _MOSTLY_LEFT * (squares - mean**2 * baseline.totals[1])
    variance *= baseline.dispersion
    if baseline.patients is not None:
        variance *= _design_effect(_squares_by_bins(patterns, mean), baseline)
    error = np.sqrt(np.where(tested & (variance > 0), variance, np.inf))
    z = score / error

    # Bernstein's inequality gives a z that is safe however skewed the score is.
    reach = np.maximum(scores.max(axis=2), 0) - np.minimum(scores.min(axis=2), 0)
    leverage = reach * max(1, baseline.largest_residual) / error
    safe_share = 1 / (1 + np.abs(z) * leverage / 3)
    normal = (safe_share > _NEARLY_NORMAL) | (np.abs(z) < _SMALL_Z)
    if baseline.patients is not None:
        normal &= ~needs_rows | (np.abs(z) < _SMALL_Z)
    safe_z = z * np.sqrt(safe_share)
    doubtful = ~normal & _could_matter(patterns, z, safe_z)
    z = np.where(normal, z, safe_z)

    at_once = _CELLS_AT_ONCE // by_band[0].size
    for chosen in _batches(doubtful & ~needs_rows, at_once):
        cells = _cells_of_bins(scores[chosen], by_band[chosen[0]], baseline.totals[banded:])
        z[chosen] = saddlepoint_z(*cells, score[chosen], variance[chosen])
    at_once = _CELLS_AT_ONCE // max(len(baseline.residual), 300)
    for chosen in _batches(doubtful & needs_rows, at_once):
        z[chosen] = z_of_terms(patterns.terms(*chosen), baseline)
    return ScoreTests(z, covariance, shares)


def z_of_terms(terms: Floats, baseline: Baseline) -> Floats:
    """Return the z of each of (terms, rows), none of which the baseline already holds."""
    terms = baseline.adjusted(terms)
    variance = baseline.dispersion * (terms**2 @ baseline.weight)
    if baseline.patients is not None:

        def sum_of_squares(values: Floats, groups: Ints | None) -> Floats:
            parts = terms * values
            return ((parts if groups is None else group_sums(parts, groups)) ** 2).sum(axis=1)

        variance *= _design_effect(sum_of_squares, baseline)
    cells = pooled_rows(terms, baseline.trials, baseline.risk, baseline.bands)
    return saddlepoint_z(*cells, terms @ baseline.residual, variance)


def _could_matter(patterns: Patterns, z: Floats, safe_z: Floats) -> Bools:
    """Return which tests might rival their column's best. Every bin counts, in the sum of all."""
    log_weights = np.log(patterns.weights[:, :-1] + 1e-300)
    best = (log_weights + safe_z**2 / 2).max(axis=1, keepdims=True)
    is_bin = np.arange(z.shape[1]) >= patterns.shapes
    return is_bin | (log_weights + z**2 / 2 > best - _OUTCLASSED)


def _cells_of_bins(
    scores: Floats, by_band: Floats, totals: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the values, trials and expected events of each bin in each band of risk."""
    bands = by_band.shape[2] // 2
    rest = totals - by_band.sum(axis=1, keepdims=True)
    by_band = np.concatenate([by_band, np.where(rest > 1e-10 * totals, rest, 0)], axis=1)
    values = np.pad(scores, ((0, 0), (0, 1))).repeat(bands, axis=1)
    trials, expected = np.split(by_band, 2, axis=2)
    return values, trials.reshape(values.shape), expected.reshape(values.shape)


def _design_effect(sum_of_squares: SumOfSquares, baseline: Baseline) -> Floats:
    """Return how many times its model variance each score has, since patients repeat.

    It is the larger of what the residuals show, as in a sandwich estimator, and of what their
    intraclass correlation implies, since a few events may show too little.
    """
    root, patients = np.sqrt(baseline.sample_weight), baseline.patients
    seen = sum_of_squares(baseline.residual, patients)
    seen /= np.maximum(sum_of_squares(baseline.residual / root, None), 1e-300)
    spread, correlation = np.sqrt(baseline.weight), baseline.intraclass_correlation
    implied = correlation * sum_of_squares(root * spread, patients)
    implied += (1 - correlation) * sum_of_squares(root * spread, None)
    return np.maximum(seen, implied / np.maximum(sum_of_squares(spread, None), 1e-300))


def _squares_by_bins(patterns: Patterns, mean: Floats) -> SumOfSquares:
    """Return the sums of squares of the block's tests, each less its `mean`."""

    def sum_of_squares(values: Floats, groups: Ints | None) -> Floats:
        with_total = values * (values if groups is None else np.bincount(groups, values)[groups])
        sums = patterns.sums(with_total[:, None])[..., 0]
        products = _diagonal(sums) if groups is None else _products_within(patterns, values, groups)
        crossed = np.einsum("jtb,jb->jt", patterns.scores, sums)
        return _quadratic(patterns.scores, products) + mean * (
            mean * with_total.sum() - 2 * crossed
        )

    return sum_of_squares


def _products_within(patterns: Patterns, values: Floats, groups: Ints) -> Floats:
    """Sum `values` by bin and group, and return the products of two bins' sums over all groups."""
    rows, width, bins = len(groups), len(patterns.positions), patterns.bins
    by_group = sparse.csr_array((values, groups, np.arange(rows + 1)))
    sums = patterns.indicators @ by_group
    if bins == 1:
        return sums.power(2).sum(axis=1).reshape(width, 1, 1)
    products, at_once = np.zeros((width, bins, bins)), _CELLS_AT_ONCE // (width * bins) + 1
    for start in range(0, sums.shape[1], at_once):
        part = sums[:, start : start + at_once].toarray(order="C").reshape(width, bins, -1)
        products += part @ part.mT
    return products


def _diagonal(values: Floats) -> Floats:
    return values[..., None] * np.eye(values.shape[-1])


def _quadratic(scores: Floats, matrices: Floats) -> Floats:
    return np.einsum("jtb,jtb->jt", scores @ matrices, scores)


def _batches(chosen: Bools, at_once: int) -> list[tuple[Ints, Ints]]:
    """Return the columns and tests that are chosen, at most `at_once` at a time."""
    (columns, tests), size = np.nonzero(chosen), max(at_once, 1)
    return [(columns[k : k + size], tests[k : k + size]) for k in range(0, len(tests), size)]
