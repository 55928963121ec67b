"""Each column's own evidence: the weighted harmonic mean of its tests' p-values."""

from dataclasses import dataclass

import numpy as np

from clinrank.arrays import Bools, Floats, Ints, summing_kernel
from clinrank.methods.auto.baseline import Baseline, Response
from clinrank.methods.auto.patterns import SHAPES, TREND, Patterns, tally
from clinrank.methods.auto.tails import calibrated_z
from clinrank.methods.common.significance import log_p_chi2, log_p_normal

# A rough z below this cannot lead to a selection, so it is left rough.
_WORTH_CALIBRATING = 1.8765
# Covariates and repeated patients make the rough z rougher, so small tables look further.
_WORTH_CALIBRATING_IF_ADJUSTED = 0.6789
# If no row can move z by more than this, the normal tail is right.
_SMALL_LEVERAGE = 0.0321
# Also left rough: a test this far behind its column's best, or with less weighted evidence.
_OUTCLASSED = 3.0
_NEGLIGIBLE = -0.5


@dataclass(frozen=True, eq=False)
class Singles:
    patterns: Patterns
    # Minus the natural log of each column's p-value.
    evidence: Floats
    # The test that gave most of it; one past the last stands for all levels together.
    best: Ints
    # (series, columns, tests).
    z: Floats

    def bin_scores(self, columns: Ints) -> Floats:
        """The pattern that was found in each of these columns."""
        patterns, best = self.patterns, self.best[columns]
        together = best == patterns.weights.shape[1]
        scores = patterns.bin_scores(columns, np.where(together, TREND, best))
        for row in np.flatnonzero(together):
            z, shares = self.z[:, columns[row], len(SHAPES) :], patterns.shares[columns[row]]
            z = z[np.round((z**2).sum(axis=1), 6).argmax()]
            scores[row] = z * np.sqrt((1 - shares) / np.maximum(shares, 1e-12))
        return scores

    def z_beside(self, later: "Singles") -> tuple[Floats, Floats]:
        """The size of z for each column's pattern here, and its z in a `later` scan."""
        tests = np.arange(self.z.shape[2])
        found = np.where(
            self.best[:, None] == len(tests), tests >= len(SHAPES), tests == self.best[:, None]
        )
        own = self.z * found
        size = np.sqrt(np.einsum("cjt,cjt->j", own, own))
        return size, np.einsum("cjt,cjt->j", own, later.z) / np.maximum(size, 1e-9)

    def words(self, column: int) -> str:
        best = self.best[column]
        if best == len(SHAPES) + self.patterns.gap[column]:
            return "informative gaps"
        if np.count_nonzero(self.patterns.shares[column, : self.patterns.gap[column]]) == 2:
            return "differs between its two values"
        return SHAPES[best].words if best < len(SHAPES) else "differs between levels"


def scan_singles(
    patterns: Patterns, response: Response, baselines: list[Baseline], wanted: Bools
) -> Singles:
    """The evidence of the `wanted` columns."""
    outcome = response.outcome
    adjusted = outcome.covariates is not None or outcome.groups is not None
    tested = (patterns.weights > 0) & wanted[:, None]
    z = np.array([_z(patterns, baseline, tested, adjusted) for baseline in baselines])

    # Covariates can tie levels or classes together, which leaves a sum fewer free parts.
    tied = 1 if outcome.covariates is None else 2
    parts = np.full((len(tested), tested.shape[1] + 1), -np.inf)
    parts[:, :-1][tested] = patterns.log_weights[tested] + _over_series(
        z[:, tested], response.shares, tied
    )
    leveled = np.flatnonzero((patterns.levels_weight > 0) & wanted)
    if len(leveled):
        shares = patterns.shares[leveled]
        squares = response.shares @ (z[:, leveled, len(SHAPES) :] ** 2 * (1 - shares)).sum(axis=2)
        df = ((shares > 0).sum(axis=1) - 1) * max(len(z) - 1, 1)
        parts[leveled, -1] = np.log(patterns.levels_weight[leveled]) + _of_sum(squares, df, tied)
    # Rounded, so that the last bits cannot choose between tests that are the same.
    best = parts.round(6).argmax(axis=1)
    top = np.maximum(parts.max(axis=1), 0)
    evidence = top + np.log(np.exp(parts - top[:, None]).sum(axis=1) + 1e-300)
    return Singles(patterns, _corrected(np.maximum(evidence, 0)), best, z)


def _corrected(evidence: Floats) -> Floats:
    """A harmonic mean is a p-value only far into the tail. Its excess was fitted on shuffles."""
    return evidence - np.log1p(0.6 * np.exp(-evidence / 3))


def _over_series(z: Floats, shares: Floats, tied: int) -> Floats:
    """The evidence of each test in (series, tests): for one class alone, or for all together."""
    alone = -log_p_normal(z)
    if len(z) == 1:
        return alone[0]
    together = _of_sum(shares @ z**2, len(z) - 1, tied)
    return np.logaddexp(np.logaddexp.reduce(alone) - np.log(len(z)), together) - np.log(2)


def _of_sum(squares: Floats, df: Ints | int, tied: int) -> Floats:
    return -log_p_chi2(squares / tied, df / tied)


def _z(patterns: Patterns, baseline: Baseline, tested: Bools, adjusted: bool) -> Floats:
    z, leverage = _rough_z(patterns, baseline, tested)
    lumpy = leverage > _SMALL_LEVERAGE
    if adjusted:
        doubtful = np.abs(z) > np.where(lumpy, _WORTH_CALIBRATING_IF_ADJUSTED, _WORTH_CALIBRATING)
        doubtful[:, TREND] = tested[:, TREND]
    else:
        doubtful = (np.abs(z) > _WORTH_CALIBRATING) & lumpy
        doubtful &= _in_contention(z, leverage, patterns.log_weights)
    columns, tests = np.nonzero(doubtful)

    def terms(part: slice) -> Floats:
        return patterns.terms(columns[part], patterns.bin_scores(columns[part], tests[part]))

    z[doubtful] = calibrated_z(terms, np.ones(len(tests)), baseline)
    return z


def _in_contention(z: Floats, leverage: Floats, log_weights: Floats) -> Bools:
    """Whether a test might rival the least that its column's best shows, by Bernstein's bound."""
    least = log_weights + z**2 / (2 + np.abs(z) * leverage * 2 / 3)
    bar = np.maximum(least.max(axis=1, keepdims=True) - _OUTCLASSED, _NEGLIGIBLE)
    return log_weights + z**2 / 2 > bar


def _rough_z(patterns: Patterns, baseline: Baseline, tested: Bools) -> tuple[Floats, Floats]:
    """Every test from one pass over the table, and about the most that one row adds to each."""
    width = patterns.shares.shape[1]
    sums, spread = tally(patterns.codes, width, baseline.residual, baseline.variance)
    z, leverage = np.zeros((2, *tested.shape))
    _standardise(patterns.scores, tested, sums, spread, z, leverage)
    return z, leverage * np.abs(baseline.residual).max()


@summing_kernel
def _standardise(
    scores: Floats, tested: Bools, sums: Floats, spread: Floats, z: Floats, leverage: Floats
) -> None:
    """From each bin's sum of residuals and of their variances."""
    for j in range(len(scores)):
        total = 0.0
        for b in range(spread.shape[1]):
            total += spread[j, b]
        for test in range(tested.shape[1]):
            if not tested[j, test]:
                continue
            level = test - scores.shape[1]
            if level >= 0:
                score, reach = sums[j, level], 1.0
                first = second = spread[j, level]
            else:
                score = first = second = reach = 0.0
                for b in range(scores.shape[2]):
                    value = scores[j, test, b]
                    score += value * sums[j, b]
                    first += value * spread[j, b]
                    second += value * value * spread[j, b]
                    reach = max(reach, abs(value))
            variance = second - first**2 / total
            if variance > 1e-9 * second:
                z[j, test] = score / np.sqrt(variance)
                leverage[j, test] = reach / np.sqrt(variance)
