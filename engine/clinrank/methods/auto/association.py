"""Each column's one p-value, combined from its tests over all of its patterns and classes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats
from clinrank.core.table import Table
from clinrank.methods.auto.baseline import Baseline
from clinrank.methods.auto.patterns import Patterns, pattern_blocks
from clinrank.methods.auto.score_tests import score_tests
from clinrank.stats.significance import log_p_chi2, log_p_normal
from clinrank.stats.tails import cauchy_combination, chi_square_scale

# A column's pattern is named up to this p-value, and shown up to this q-value.
WORTH_NAMING = 0.05


class Associations(NamedTuple):
    # The natural log of each column's p-value, or NaN for a constant column.
    log_p: Floats
    # By position, the name of the pattern that gave the most evidence.
    patterns: dict[int, str]


class _Classes(NamedTuple):
    """How the responses' squared z add up to a chi-square. One response is its own sum."""

    weights: Floats
    scale: float
    df: float


def associations(table: Table, baselines: list[Baseline]) -> Associations:
    """Test every column against the baselines of an outcome's responses."""
    classes = _classes(baselines)
    log_p, words = np.full(table.width, np.nan), dict[int, str]()

    def test(build: Callable[[], Patterns]) -> None:
        patterns = build()
        each = _log_p_of_tests(patterns, baselines, classes)
        combined = cauchy_combination(each, patterns.weights)
        log_p[patterns.positions] = np.where(patterns.weights.any(axis=1), combined, np.nan)
        # Rounding keeps the last bits from choosing between tests that are the same.
        best = (np.log(patterns.weights + 1e-300) - each).round(6).argmax(axis=1)
        for column in np.flatnonzero(combined <= np.log(WORTH_NAMING)).tolist():
            words[int(patterns.positions[column])] = patterns.words(column, best[column])

    threads.each(test, pattern_blocks(table), work=table.stored_cells)
    return Associations(log_p, words)


def _classes(baselines: list[Baseline]) -> _Classes:
    if len(baselines) == 1:
        return _Classes(np.ones(1), 1.0, 1.0)
    residuals = np.array([baseline.residual for baseline in baselines])
    weights = np.array([1 - baseline.risk.mean() for baseline in baselines])
    scale, df = chi_square_scale(_correlations(residuals @ residuals.T), weights)
    return _Classes(weights, float(scale), float(df))


def _log_p_of_tests(patterns: Patterns, baselines: list[Baseline], classes: _Classes) -> Floats:
    """Return (columns, tests + 1), where the last test is that of all levels together."""
    leveled = np.flatnonzero(patterns.weights[:, -1])
    tested = patterns.weights[:, :-1] > 0
    z, covariance, shares = map(
        np.array, zip(*(score_tests(patterns, b) for b in baselines), strict=True)
    )
    squares = np.tensordot(classes.weights, z**2, 1) / classes.scale

    log_p = np.zeros(patterns.weights.shape)
    alone = log_p_normal(z[:, tested].T)
    if len(baselines) == 1:
        log_p[:, :-1][tested] = alone[:, 0]
    else:
        # Half of the weight goes to the classes one by one, and half to all of them together.
        each = np.column_stack([alone, log_p_chi2(squares[tested], classes.df)])
        weights = np.append(np.full(len(baselines), 0.5 / len(baselines)), 0.5)
        log_p[:, :-1][tested] = cauchy_combination(each, weights)

    if len(leveled):
        # These weights make the sum Pearson's chi-square where there are no covariates.
        weights = (1 - shares[:, leveled].mean(axis=0)).clip(0) * tested[leveled, patterns.shapes :]
        scale, df = chi_square_scale(_correlations(covariance[:, leveled].sum(axis=0)), weights)
        total = (weights * squares[leveled, patterns.shapes :]).sum(axis=1)
        log_p[leveled, -1] = log_p_chi2(total / scale, df * classes.df)
    return log_p


def _correlations(covariance: Floats) -> Floats:
    variances = covariance.diagonal(axis1=-2, axis2=-1)
    spreads = np.sqrt(np.where(variances > 1e-9, variances, np.inf))
    return covariance / spreads[..., None] / spreads[..., None, :]
