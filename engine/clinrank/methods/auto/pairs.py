"""Evidence for columns that matter only together, corrected for the partners that were tried."""

from dataclasses import dataclass

import numpy as np

from clinrank import threads
from clinrank.arrays import Bools, Floats, Ints
from clinrank.methods.auto.baseline import Baseline
from clinrank.methods.auto.patterns import BINS, HALVES, SHAPES, TREND, Patterns
from clinrank.methods.auto.tails import calibrated_z
from clinrank.methods.common.significance import log_p_normal

_MOST_PRODUCTS = 1_000_000
_MOST_MULTIPLICATIONS = 1e10
_FEWEST_LEADS = 4
_LEVELS_PAIRED = 4
_CELLS_AT_ONCE = 200_000
# A pair with less rough evidence than this, after the correction, is dropped.
_WORTH_CALIBRATING = 0.5
# Each pair is tested as a product of trends and as a product of upper and lower halves.
_FORM_WEIGHTS = np.log([0.6, 0.4])


def lead_count(factors: int, rows: int) -> int:
    """How many factors, the strongest first, are tried with every other."""
    affordable = min(_MOST_PRODUCTS, _MOST_MULTIPLICATIONS / rows) / max(factors, 1)
    return min(factors, max(int(affordable), _FEWEST_LEADS))


@dataclass(frozen=True, eq=False)
class Pairs:
    evidence: Floats
    # Each column's best partner, and the bin scores of the two factors as (columns, 2, codes).
    partner: Ints
    factors: Floats

    def terms(self, patterns: Patterns, columns: Ints) -> Floats:
        own = patterns.terms(columns, self.factors[columns, 0])
        return own * patterns.terms(self.partner[columns], self.factors[columns, 1])


def scan_pairs(
    patterns: Patterns, baselines: list[Baseline], strength: Floats, anchored: Bools
) -> Pairs:
    """Half of the weight goes to partners that are `anchored`: known to matter themselves."""
    width, rows = patterns.codes.shape
    found = Pairs(
        np.full(width, -np.inf),
        np.zeros(width, np.int64),
        np.zeros((width, 2, patterns.shares.shape[1])),
    )
    columns, forms = _factors(patterns, strength)
    leads = lead_count(len(columns), rows)
    if not leads:
        return found
    bonus = anchored[columns[:leads]] / max(anchored[columns[:leads]].sum(), 1)
    # Each factor meets the leads. A lead also meets the rest, which takes half of its weight.
    weight = np.log((1 / leads + bonus) / (1 + bonus.sum()))
    cost = np.log(np.bincount(columns)[columns] * len(baselines))
    for baseline in baselines:
        z, inflation = _rough_z(patterns, baseline, columns, forms.mean(axis=0), leads)
        z[columns[:leads, None] == columns] = 0
        gain = z**2 / 2 + weight[:, None]
        own, other = np.arange(len(columns)), gain.round(6).argmax(axis=0)
        price = cost - weight[other]
        if leads < len(columns):
            price[:leads] += np.log(2)
            own = np.concatenate([own, np.arange(leads)])
            other = np.concatenate([other, leads + np.abs(z[:, leads:]).round(6).argmax(axis=1)])
            price = np.concatenate([price, cost[:leads] + np.log(2 * (len(columns) - leads))])
        rough = np.where(other < leads, z[np.minimum(other, leads - 1), own], 0)
        rough[len(columns) :] = z[own[len(columns) :], other[len(columns) :]]
        kept = -log_p_normal(rough) - price > _WORTH_CALIBRATING
        if kept.any():
            pairs = np.array([own[kept], other[kept]])
            _test(found, patterns, baseline, columns, forms, pairs, price[kept], inflation)
    return found


def _factors(patterns: Patterns, strength: Floats) -> tuple[Ints, Floats]:
    """The column of each factor, strongest first, and its bin scores as (forms, factors, codes)."""
    order = np.argsort(-strength.round(6), kind="stable")
    ordered = patterns.weights[order, TREND] > 0
    columns = order[ordered]
    forms = np.zeros((2, len(columns), patterns.shares.shape[1]))
    forms[0, :, : BINS + 1] = patterns.scores[columns, TREND]
    halved = patterns.weights[columns, HALVES] > 0
    forms[1, :, : BINS + 1] = patterns.scores[columns, np.where(halved, HALVES, TREND)]
    unordered = order[~ordered]
    if not len(unordered):
        return columns, forms
    shares = patterns.shares[unordered] * (patterns.weights[unordered, len(SHAPES) :] > 0)
    commonest = np.argsort(-shares, axis=1, kind="stable")[:, :_LEVELS_PAIRED]
    row, place = np.nonzero(np.take_along_axis(shares, commonest, axis=1) > 0.1)
    level = commonest[row, place]
    share = shares[row, level][:, None]
    flags = ((np.arange(shares.shape[1]) == level[:, None]) - share) / np.sqrt(share * (1 - share))
    columns = np.concatenate([columns, unordered[row]])
    order = np.argsort(-strength[columns].round(6), kind="stable")
    return columns[order], np.concatenate([forms, [flags, flags]], axis=1)[:, order]


def _rough_z(
    patterns: Patterns, baseline: Baseline, columns: Ints, scores: Floats, leads: int
) -> tuple[Floats, Floats]:
    """(leads, factors), and how much each factor's rows vary beyond what the baseline expects."""
    rows, at_once = len(baseline.residual), max(_CELLS_AT_ONCE // len(columns), 256)
    spreads = np.array([baseline.residual**2, baseline.variance, np.ones(rows)]).T

    def add_up(start: int, stop: int) -> tuple[Floats, Floats]:
        products, squares = np.zeros((leads, len(columns))), np.zeros((len(columns), 3))
        for first in range(start, stop, at_once):
            last = min(first + at_once, stop)
            factors = patterns.terms(columns, scores, first, last)
            products += (factors[:leads] * baseline.residual[first:last]) @ factors.T
            squares += np.square(factors, out=factors) @ spreads[first:last]
        return products, squares

    # Few rows are not worth splitting, as each block has its own matrix of products.
    work = rows * leads * len(columns) / 20 if rows > 2000 else 0
    products, squares = map(sum, zip(*threads.blocks(add_up, rows, work=work), strict=True))
    seen, expected, size = np.transpose(squares)
    scale = np.sqrt(np.maximum(expected, 1e-300))
    z = products * np.sqrt(baseline.variance.sum()) / scale[:leads, None] / scale
    return z, np.maximum(seen / scale**2, 1)


def _test(
    found: Pairs,
    patterns: Patterns,
    baseline: Baseline,
    columns: Ints,
    forms: Floats,
    pairs: Ints,
    price: Floats,
    inflation: Floats,
) -> None:
    """Calibrate `pairs` of factors, as (2, pairs), and keep each first column's best."""
    form, (own, other) = np.repeat([0, 1], len(price)), np.tile(pairs, 2)

    def products(part: slice) -> Floats:
        first, second = (
            patterns.terms(columns[side[part]], forms[form[part], side[part]])
            for side in (own, other)
        )
        return first * second

    z = calibrated_z(products, np.maximum(inflation[own], inflation[other]), baseline)
    by_form = _FORM_WEIGHTS[:, None] - log_p_normal(z).reshape(2, -1)
    evidence, best = np.logaddexp(*by_form) - price, by_form.round(6).argmax(axis=0)
    for k in np.flatnonzero(evidence > 0):
        column, partner = columns[pairs[:, k]]
        if evidence[k] > found.evidence[column] + 1e-6:
            found.evidence[column], found.partner[column] = evidence[k], partner
            found.factors[column] = forms[best[k], pairs[:, k]]
