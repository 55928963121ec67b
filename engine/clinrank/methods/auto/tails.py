"""Score tests whose z keeps its meaning far into the tail, however rare the outcome or the term.

The tail is Skovgaard's double saddlepoint ("Saddlepoint expansions for conditional
distributions", 1987), which is close to the exact permutation test.
"""

from collections.abc import Callable

import numpy as np

from clinrank import threads
from clinrank.arrays import Floats, Ints, kernel
from clinrank.methods.auto.baseline import Baseline

# Rows are pooled on a grid of the term's values and bands of risk, so a tail costs one pass.
_GRID = 32
_BANDS = 5
_CELLS_AT_ONCE = 250_000
# A term with less than this share of its variance left is one that the baseline already holds.
_EXPLAINED = 1e-7
# The most extreme score that is possible has no saddlepoint, so each is moved just inside.
_INSIDE = 0.999
# A term's own effect makes a patient's rows agree. Leaving it in the variance costs power, and
# taking it all out gives Student's tails; this share keeps the error rate at its level.
_OWN_EFFECT = 0.2
# Not round, like the bands' edges, so that no small table lands exactly on it.
_WORTH_A_SADDLEPOINT = 1.2345


@kernel
def _pool(term: Floats, trials: Floats, risk: Floats, cells: Floats) -> int:
    """Fill `cells` with rows of (value, trials, risk), and count them."""
    low = high = term[0]
    for value in term:
        low, high = min(low, value), max(high, value)
    per_step = (_GRID - 1) / (high - low)
    for c in range(len(cells)):
        cells[c, 1] = cells[c, 2] = 0.0
    for i in range(len(term)):
        place, p = (term[i] - low) * per_step, risk[i]
        below = min(int(place), _GRID - 2)
        c = below + _GRID * (int(p > 0.1013) + int(p > 0.3107) + int(p > 0.6893) + int(p > 0.8987))
        upper = trials[i] * (place - below)
        cells[c, 1] += trials[i] - upper
        cells[c, 2] += (trials[i] - upper) * p
        cells[c + 1, 1] += upper
        cells[c + 1, 2] += upper * p
    used = 0
    for c in range(len(cells)):
        size, events = cells[c, 1], cells[c, 2]
        if size > 1e-9:
            cells[used, 0] = low + (c % _GRID) / per_step
            cells[used, 1], cells[used, 2] = size, events / size
            used += 1
    return used


@kernel
def _saddlepoint(cells: Floats, used: int, score: float, variance: float) -> float:
    """The z with the tail of `score`, when the cells are thinned to give it this variance."""
    shift = slope = total = thinning = determinant = 0.0
    for step in range(60):
        excess = excess_x = h = hx = hxx = 0.0
        for c in range(used):
            x, size, p = cells[c, 0], cells[c, 1], cells[c, 2]
            odds = p * np.exp(min(shift + slope * x, 300.0))
            tilted = odds / (1 - p + odds)
            spread = size * tilted * (1 - p) / (1 - p + odds)
            excess += size * (tilted - p)
            excess_x += size * (tilted - p) * x
            h += spread
            hx += spread * x
            hxx += spread * x * x
        determinant = h * hxx - hx * hx
        if step == 0:
            total, thinning = h, determinant / h / variance
        if not determinant > 1e-9 * h * hxx:
            break
        short = score - excess_x
        to_shift = (-excess * hxx - short * hx) / determinant
        to_slope = (short * h + excess * hx) / determinant
        if short * to_slope - excess * to_shift < 1e-5:
            break
        reach = 0.0
        for c in range(used):
            reach = max(reach, abs(to_shift + to_slope * cells[c, 0]))
        damping = 1.0 if reach < 1 else np.log1p(reach) / reach  # never overshoots
        shift += damping * to_shift
        slope += damping * to_slope
    gain = slope * score
    for c in range(used):
        tilt, p = min(shift + slope * cells[c, 0], 300.0), cells[c, 2]
        gain -= cells[c, 1] * (np.log1p(p * np.expm1(tilt)) - p * tilt)
    root = np.sqrt(2 * max(gain, 0.0) * thinning)
    if root < 0.5:
        return root
    # At the edge of what is possible the curvature vanishes; the floor leaves that edge's mass.
    wald = max(abs(slope) * np.sqrt(max(determinant, 0.0) * thinning / total), 0.25)
    return max(root + np.log(wald / root) / root, 0.0)


@kernel
def _calibrate(
    terms: Floats, scores: Floats, variances: Floats, trials: Floats, risk: Floats, cells: Floats
) -> None:
    """Turn `scores` into z in place."""
    for t in range(len(terms)):
        z = abs(scores[t]) / np.sqrt(variances[t])
        if z > _WORTH_A_SADDLEPOINT:
            used = _pool(terms[t], trials, risk, cells)
            z = _saddlepoint(cells, used, _INSIDE * scores[t], variances[t])
        scores[t] = z if scores[t] > 0 else -z


@kernel
def _add_within_patients(parts: Floats, groups: Ints, sums: Floats, products: Floats) -> None:
    for t in range(len(parts)):
        sums.fill(0.0)
        total = 0.0
        for i in range(len(groups)):
            total += parts[t, i] * sums[groups[i]]
            sums[groups[i]] += parts[t, i]
        products[t] = 2 * total


def _covariance_within_patients(
    terms: Floats, scores: Floats, baseline: Baseline, groups: Ints
) -> Floats:
    """The larger of what is seen and what is expected, since few events may show too little."""

    def over_pairs_of_rows(parts: Floats) -> Floats:
        products = np.empty(len(parts))
        _add_within_patients(parts, groups, np.empty(groups.max() + 1), products)
        return products

    expected = over_pairs_of_rows(terms * np.sqrt(baseline.variance * baseline.likeness))
    information = terms**2 * baseline.weight
    effects = _OWN_EFFECT * scores / np.maximum(information.sum(axis=1), 1e-300)
    seen = over_pairs_of_rows(terms * baseline.residual - effects[:, None] * information)
    return np.maximum(seen, expected)


def _tested(terms: Floats, baseline: Baseline, inflation: Floats) -> Floats:
    size = np.einsum("ij,ij->i", terms, terms) * baseline.variance.mean()
    terms = baseline.beyond(terms)
    scores, variances = terms @ baseline.residual, terms**2 @ baseline.variance
    explained = variances <= _EXPLAINED * size
    if baseline.groups is not None:
        variances += _covariance_within_patients(terms, scores, baseline, baseline.groups)
    variances[explained | (variances <= _EXPLAINED * size)] = np.inf
    cells = np.empty((_GRID * _BANDS, 3))
    _calibrate(terms, scores, variances * inflation, baseline.trials, baseline.risk, cells)
    return scores


def calibrated_z(terms: Callable[[slice], Floats], inflation: Floats, baseline: Baseline) -> Floats:
    """The z of each term, built a few at a time, with its variance multiplied by `inflation`."""
    rows, z = len(baseline.residual), np.empty(len(inflation))
    at_once = max(_CELLS_AT_ONCE // rows, len(baseline.basis) // 4, 1)

    def test(start: int, stop: int) -> None:
        for first in range(start, stop, at_once):
            part = slice(first, min(first + at_once, stop))
            z[part] = _tested(terms(part), baseline, inflation[part])

    threads.blocks(test, len(z), work=len(z) * rows * (4 + len(baseline.basis)) / 4)
    return z
