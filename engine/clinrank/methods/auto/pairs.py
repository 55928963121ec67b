"""Evidence for columns that matter only together, corrected for all the pairs that were tried."""

from dataclasses import dataclass

import numpy as np

from clinrank.arrays import Bools, Floats, Ints
from clinrank.methods.auto.baseline import Baseline
from clinrank.methods.auto.patterns import BINS, HALVES, SHAPES, TREND, Patterns
from clinrank.methods.auto.tails import calibrated_z
from clinrank.methods.common.design import sum_over_rows
from clinrank.methods.common.significance import log_p_normal

_MOST_PRODUCTS = 1_000_000
_MOST_MULTIPLICATIONS = 1e10
_FEWEST_LEADS = 4
_LEVELS_PAIRED = 4
_RAREST_LEVEL = 0.1
# A pair with less rough evidence than this, after the correction, is dropped.
_WORTH_CALIBRATING = 1.5
# So is one that trails the column's own evidence by more than this.
_MOST_BEHIND = 1.0
# Each pair is tested as a product of trends and as a product of upper and lower halves.
_FORM_WEIGHTS = np.log([[0.6], [0.4]])


def lead_count(factors: int, rows: int) -> int:
    """How many factors, the strongest first, are tried with every other."""
    affordable = min(_MOST_PRODUCTS, _MOST_MULTIPLICATIONS / rows) / max(factors, 1)
    return min(factors, max(int(affordable), _FEWEST_LEADS))


@dataclass(frozen=True, eq=False)
class Factors:
    """What is multiplied: a number, a flag, or a common level of a category."""

    patterns: Patterns
    columns: Ints
    # (forms, factors, codes): the bin scores.
    forms: Floats

    @classmethod
    def of(cls, patterns: Patterns, strength: Floats) -> "Factors":
        """The strongest first."""
        ordered = patterns.weights[:, TREND] > 0
        numbers, categories = np.flatnonzero(ordered), np.flatnonzero(~ordered)
        shares = patterns.shares[categories] * (patterns.weights[categories, len(SHAPES) :] > 0)
        commonest = np.argsort(-shares, axis=1, kind="stable")[:, :_LEVELS_PAIRED]
        row, place = np.nonzero(np.take_along_axis(shares, commonest, axis=1) > _RAREST_LEVEL)
        level = commonest[row, place, None]
        share = shares[row[:, None], level]

        columns = np.concatenate([numbers, categories[row]])
        forms = np.zeros((2, len(columns), shares.shape[1]))
        halves = np.where(patterns.weights[numbers, HALVES] > 0, HALVES, TREND)
        forms[0, : len(numbers), : BINS + 1] = patterns.scores[numbers, TREND]
        forms[1, : len(numbers), : BINS + 1] = patterns.scores[numbers, halves]
        flags = np.arange(shares.shape[1]) == level
        forms[:, len(numbers) :] = (flags - share) / np.sqrt(share * (1 - share))
        order = np.argsort(-strength[columns].round(6), kind="stable")
        return cls(patterns, columns[order], forms[:, order])

    def products(self, form: Ints, first: Ints, second: Ints) -> Floats:
        """(products, rows)."""
        terms = self.patterns.terms(self.columns[first], self.forms[form, first])
        terms *= self.patterns.terms(self.columns[second], self.forms[form, second])
        return terms


@dataclass(frozen=True, eq=False)
class Pairs:
    factors: Factors
    evidence: Floats
    # (3, columns): the form, own factor and partner's factor of each column's best pair.
    best: Ints

    def partners(self, columns: Ints) -> Ints:
        return self.factors.columns[self.best[2, columns]]

    def terms(self, columns: Ints) -> Floats:
        return self.factors.products(*self.best[:, columns])


def scan_pairs(
    patterns: Patterns, baselines: list[Baseline], strength: Floats, anchored: Bools
) -> Pairs:
    """Half of the weight goes to partners that are `anchored`: known to matter themselves."""
    width, rows = patterns.codes.shape
    factors = Factors.of(patterns, strength)
    found = Pairs(factors, np.full(width, -np.inf), np.zeros((3, width), np.int64))
    columns = factors.columns
    if len(columns) < 2:
        return found
    leads = lead_count(len(columns), rows)
    # The log of each factor's weight as a partner. On average, a column's partners add up to 1.
    even = len(columns) / (leads * (2 * len(columns) - leads - 1))
    favoured = anchored[columns] / max(anchored[columns].sum(), 1)
    total = (1 + favoured.sum()) * len(baselines) * len(columns) / len(np.unique(columns))
    weight = np.log((even + favoured) / total)
    needed = np.maximum(strength[columns] - _MOST_BEHIND, _WORTH_CALIBRATING)

    for baseline in baselines:
        z, inflation = _rough_z(factors, baseline, leads)
        z[columns[:leads, None] == columns] = 0
        own, other, rough = _best_partners(z, weight)
        kept = weight[other] - log_p_normal(rough) > needed
        if not kept.any():
            continue
        own, other = own[kept], other[kept]
        by_form = _calibrated(factors, baseline, own, other, inflation)
        evidence, form = np.logaddexp(*by_form) + weight[other], by_form.round(6).argmax(axis=0)
        for k in np.flatnonzero(evidence > 0):
            column = columns[own[k]]
            if evidence[k] > found.evidence[column] + 1e-6:
                found.evidence[column] = evidence[k]
                found.best[:, column] = form[k], own[k], other[k]
    return found


def _best_partners(z: Floats, weight: Floats) -> tuple[Ints, Ints, Floats]:
    """Each factor, its likeliest partner and their z, from the z of (leads, factors)."""
    leads, own = len(z), np.arange(len(weight))
    gain = z**2 / 2
    of_leads = (gain + weight).round(6).argmax(axis=1)
    of_rest = (gain[:, leads:] + weight[:leads, None]).round(6).argmax(axis=0)
    rough = np.concatenate([z[own[:leads], of_leads], z[of_rest, own[leads:]]])
    return own, np.concatenate([of_leads, of_rest]), rough


def _rough_z(factors: Factors, baseline: Baseline, leads: int) -> tuple[Floats, Floats]:
    """(leads, factors), and how much each factor's rows vary beyond what the baseline expects."""
    columns, scores, rows = factors.columns, factors.forms.mean(axis=0), len(baseline.residual)
    spreads = np.array([baseline.residual**2, baseline.variance])

    def of_rows(start: int, stop: int) -> Floats:
        terms = factors.patterns.terms(columns, scores, start, stop)
        products = (terms[:leads] * baseline.residual[start:stop]) @ terms.T
        return np.vstack([products, spreads[:, start:stop] @ np.square(terms, out=terms).T])

    sums = sum_over_rows(of_rows, rows, len(columns), work=rows * len(columns) * (1 + leads / 20))
    products, (seen, expected) = sums[:leads], sums[leads:]
    scale = np.sqrt(np.where(expected > 0, expected, np.inf))
    products *= np.sqrt(baseline.variance.sum()) / scale[:leads, None]
    return products / scale, np.maximum(seen / scale**2, 1)


def _calibrated(
    factors: Factors, baseline: Baseline, own: Ints, other: Ints, inflation: Floats
) -> Floats:
    """The weighted evidence of each form of each pair, as (forms, pairs)."""
    tests = np.array([np.repeat([0, 1], len(own)), np.tile(own, 2), np.tile(other, 2)])
    inflated = inflation[tests[1:]].max(axis=0)
    z = calibrated_z(lambda part: factors.products(*tests[:, part]), inflated, baseline)
    return _FORM_WEIGHTS - log_p_normal(z).reshape(2, -1)
