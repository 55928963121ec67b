"""Tail probabilities of score tests that stay right however rare the outcome or the term is."""

import numpy as np
from scipy import special

from clinrank.core.arrays import Floats, Ints

# Rows whose risks lie in one band are pooled. The edges are not round, so that no small table's
# risk lands exactly on one, where rounding would choose its band.
_BAND_EDGES = np.array([0.1013, 0.3107, 0.6893, 0.8987])
# A term's values are pooled on a grid that is fine near zero and coarse far from it.
_STEPS_PER_UNIT = 4
_HALF_GRID = 32
# The most extreme score that is possible has no saddlepoint, so it is moved just inside.
_INSIDE = 0.999
# At that edge the Wald statistic vanishes. This floor leaves the edge about half of its mass.
_LEAST_WALD = 0.25
# A count's short tail gives at most about this many times the normal z, when it has no event at
# all. Any more could only come from cells that describe the rows badly.
_MOST_GAIN = np.sqrt(2)
_MOST_STEPS = 60
_CONVERGED = 1e-6
# A p-value of 1, which discrete data can give, would cancel any evidence in a Cauchy combination.
_LARGEST_P = 0.99


def risk_bands(risk: Floats) -> Ints:
    """Return each row's band of similar risks, numbered from 0 with no number unused."""
    bands = np.searchsorted(_BAND_EDGES, risk)
    return (np.bincount(bands) > 0).cumsum()[bands] - 1


def pooled_rows(
    terms: Floats, trials: Floats, risk: Floats, bands: Ints
) -> tuple[Floats, Floats, Floats]:
    """Pool centred (terms, rows) into cells, and return their values, trials and expected events.

    A cell takes the mean of its rows' values, so a far value is never blurred with the rest.
    """
    weight = trials * risk * (1 - risk)
    spread = np.sqrt(terms**2 @ weight / weight.sum())
    steps = np.rint(_STEPS_PER_UNIT * np.arcsinh(terms / spread[:, None]))
    steps = steps.clip(-_HALF_GRID, _HALF_GRID).astype(np.int64) + _HALF_GRID
    size = (2 * _HALF_GRID + 1) * (bands.max() + 1)
    cells = (steps + (2 * _HALF_GRID + 1) * bands + size * np.arange(len(terms))[:, None]).ravel()

    def total(values: Floats) -> Floats:
        each = np.broadcast_to(values, terms.shape).ravel()
        return np.bincount(cells, each, size * len(terms)).astype(np.float64).reshape(-1, size)

    weights = total(weight)
    used = weights.any(axis=0)
    values = total(terms * weight) / np.where(weights > 0, weights, 1)
    return values[:, used], total(trials)[:, used], total(trials * risk)[:, used]


def saddlepoint_z(
    values: Floats, trials: Floats, expected: Floats, score: Floats, variance: Floats
) -> Floats:
    """Return, for each test, the normal deviate that has the same tail as its score.

    The first three arrays are (tests, cells). A cell's events are binomial, and the score is the
    sum of its value times its observed less expected events. Where `variance` differs from the
    cells' own, they are taken as overdispersed.

    This is Skovgaard's approximation, given the total of events ("Saddlepoint expansions for
    conditional distributions", 1987). It is close to the mid-p of the permutation test.
    """
    used = trials > 1e-9
    risk = np.where(used, expected / np.where(used, trials, 1), 0.5).clip(1e-12, 1 - 1e-12)
    trials = trials * used
    weight = trials * risk * (1 - risk)
    total = weight.sum(axis=1)
    # Centre the values, and turn them so that every score is positive.
    x = values - (_dot(values, weight) / total)[:, None]
    x *= used * np.where(score < 0, -1.0, 1.0)[:, None]
    scaling = _dot(x * x, weight) / variance
    reached = np.minimum(np.abs(score), _INSIDE * _largest_score(x, trials, risk))

    shift, slope, determinant = _saddlepoint(x, trials, risk, reached)
    tilt = np.minimum(shift[:, None] + slope[:, None] * x, 300)
    gain = slope * reached - _dot(trials, np.log1p(risk * np.expm1(tilt)) - risk * tilt)
    root = np.sqrt(np.maximum(2 * gain * scaling, 1e-12))
    wald = np.maximum(slope * np.sqrt(determinant.clip(0) * scaling / total), _LEAST_WALD)
    z = np.where(root < 0.5, root, root + np.log(wald / root) / root)
    return np.copysign(z.clip(0, _MOST_GAIN * np.abs(score) / np.sqrt(variance)), score)


def _largest_score(x: Floats, trials: Floats, risk: Floats) -> Floats:
    """Return the score that results when all events fall into the cells of the highest values."""
    order = np.arange(len(x))[:, None], np.argsort(-x, axis=1)
    room = trials[order]
    events = (_dot(trials, risk)[:, None] - (room.cumsum(axis=1) - room)).clip(0, room)
    return _dot(x[order], events) - _dot(x, trials * risk)


def _saddlepoint(x: Floats, trials: Floats, risk: Floats, score: Floats) -> Floats:
    """Find the tilt of the log odds that makes the score expected, and keeps the total.

    Return each test's shift, its slope, and the determinant of the Hessian there.
    """
    found, active = np.zeros((3, len(x))), np.arange(len(x))
    log_odds, events = special.logit(risk), _dot(trials, risk)
    goal = score + _dot(x, trials * risk)
    for _ in range(_MOST_STEPS):
        tilted = special.expit(log_odds)
        expected = trials * tilted
        weight = expected * (1 - tilted)
        moment = weight * x
        h, hx, hxx = weight.sum(axis=1), moment.sum(axis=1), _dot(moment, x)
        excess, short = expected.sum(axis=1) - events, goal - _dot(expected, x)
        found[2, active] = determinant = h * hxx - hx * hx
        determinant = np.where(determinant > 1e-12 * h * hxx, determinant, np.inf)
        step = np.array([-excess * hxx - short * hx, short * h + excess * hx]) / determinant
        going = short * step[1] - excess * step[0] > _CONVERGED
        if not going.all():
            if not going.any():
                break
            step, active, events, goal = step[:, going], active[going], events[going], goal[going]
            x, trials, log_odds = x[going], trials[going], log_odds[going]
        move = step[0, :, None] + step[1, :, None] * x
        # A long step is cut to the logarithm of its length, so that it never overshoots.
        longest = np.abs(move).max(axis=1)
        damping = np.where(longest < 1, 1, np.log1p(longest) / np.maximum(longest, 1))
        found[:2, active] += damping * step
        log_odds += damping[:, None] * move
    return found


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)


def cauchy_combination(log_p: Floats, weights: Floats) -> Floats:
    """Combine the tests along the last axis, whose weights add up to 1, into one log p-value.

    It holds however the tests are correlated. See Liu and Xie, "Cauchy combination test: a powerful
    test with analytic p-value calculation under arbitrary dependency structures", 2020.
    """
    log_p = np.minimum(np.where(weights > 0, log_p, 0), np.log(_LARGEST_P))
    # The sum of cotangents is scaled by the smallest p-value, so that it cannot overflow.
    smallest, p = log_p.min(axis=-1), np.exp(np.maximum(log_p, -50))
    total = (weights * np.exp(smallest[..., None] - log_p) * p / np.tan(np.pi * p)).sum(axis=-1)
    floored = np.maximum(smallest, -50)
    return np.log(np.arctan2(np.exp(floored), total) / np.pi) + (smallest - floored)


def chi_square_scale(correlations: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the scale and degrees of freedom of a weighted sum of squared normal deviates.

    `correlations` is (..., deviates, deviates). The scale leans towards the largest eigenvalue,
    which governs the far tail. The result is exact for Pearson's chi-square.
    """
    root = np.sqrt(weights)
    matrix = correlations * root[..., None] * root[..., None, :]
    squares = np.maximum((matrix * matrix).sum(axis=(-2, -1)), 1e-12)
    scale = np.maximum((matrix @ matrix * matrix).sum(axis=(-2, -1)) / squares, 1e-6)
    return scale, np.maximum(np.trace(matrix, axis1=-2, axis2=-1) / scale, 1.0)
