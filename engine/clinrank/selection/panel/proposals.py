"""Terms that are too many to list: products of two columns, and splits of a category's levels.

Those that best match a model's residuals join the dictionary. Each keeps the small prior
probability that it would have in the full list, so that choosing it here is paid for.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.selection.panel.terms import (
    Dictionary,
    Form,
    Levels,
    MatrixBlock,
    Product,
    Singles,
    scale_of,
)
from clinrank.stats.glm import Matrix, dense

# The prior probability of one product, and of all splits of one category together.
_PRODUCT, _SPLITS = 0.03, 0.5
_MOST_PROPOSED = 16
# All pairs of as many plain terms are tried as this many operations allow.
_PAIR_OPERATIONS = 1.5e9
_MOST_FACTORS = 300


class _Proposal(NamedTuple):
    odds: float
    form: Form
    columns: tuple[int, int]
    prior: float
    # The plain terms that it multiplies or adds.
    parts: list[int]


class _Residuals(NamedTuple):
    """A model's weights and gradients by row, and their sums over each plain term."""

    weight: Floats
    gradient: Floats
    # The rows are the weights, each response's gradients, and the weights under the squared term.
    sums: Floats
    # About what the prior charges for each plain term's column.
    costs: Floats


def proposals(
    dictionary: Dictionary,
    model: list[int],
    vectors: Floats,
    residualised: Callable[[Singles], Singles],
    least_odds: float,
) -> MatrixBlock | None:
    """Return the new products and splits whose rough log odds of joining a model are at least
    `least_odds`, or None if there are none.

    `vectors` holds the model's weight for each row, and then its gradients.
    """
    plain, held = dictionary.plain, np.zeros(dictionary.width, bool)
    held[dictionary.columns[:, model]] = True
    costs = ~held[plain.columns[0]] * np.log(max(dictionary.width / (held.sum() + 1), 1.1))
    residuals = _Residuals(vectors[0], vectors[1:], plain.sums(vectors), costs)
    found = [
        *_products(plain, residuals, residualised, least_odds),
        *_splits(plain, residuals, least_odds),
    ]
    found = [one for one in found if (one.form, one.columns) not in dictionary.proposed]
    found = sorted(found, key=lambda one: -round(one.odds, 3))[:_MOST_PROPOSED]
    if not found:
        return None
    matrix = np.array([_values(plain, one) for one in found], np.float32)
    matrix -= matrix.mean(axis=1, keepdims=True)
    matrix /= scale_of(matrix.std(axis=1), np.ptp(matrix, axis=1) / 3)[:, None]
    _, forms, columns, priors, _ = zip(*found, strict=True)
    return MatrixBlock(np.array(columns).T, np.array(priors), matrix, forms)


def _values(plain: Dictionary, proposal: _Proposal) -> Floats:
    parts = dense(plain.values(proposal.parts))
    if isinstance(proposal.form, Product):
        return (parts - parts.mean(axis=1, keepdims=True)).prod(axis=0)
    return np.sign(parts.sum(axis=0))


def _products(
    plain: Dictionary,
    residuals: _Residuals,
    residualised: Callable[[Singles], Singles],
    least_odds: float,
) -> Iterator[_Proposal]:
    """Try all pairs of the model's columns and of those that follow its residuals most."""
    weight, gradient, sums, costs = residuals
    count = min(int(np.sqrt(_PAIR_OPERATIONS / gradient.size)), _MOST_FACTORS)
    variances = np.maximum(sums[-1] - sums[0] ** 2 / max(weight.sum(), 1e-300), 0) + 1
    # A factor's prior probability is its share among the plain terms of its column.
    totals = np.bincount(plain.columns[0], np.exp(plain.log_priors))
    shares = plain.log_priors - np.log(totals[plain.columns[0]])
    merits = (sums[1:-1] ** 2).sum(axis=0) / variances / 2 + shares + 100 * (costs == 0)
    factors = np.argsort(-merits.round(3), kind="stable")[:count]

    values: Matrix = dense(plain.values(factors))
    # A column that only tracks a site or a covariate must not carry that one's interactions.
    values = residualised(values - values.mean(axis=1, keepdims=True))
    squares = sum(((values * part) @ values.T) ** 2 for part in gradient.astype(np.float32))
    # As in Bernstein's inequality, the residuals' third keeps a few rows from steering this.
    values *= values
    values *= np.sqrt(weight * 2 / 3 + (gradient**2).mean(axis=0) / 3).astype(np.float32)
    variance = values @ values.T + 2
    own, columns = (shares - costs)[factors], plain.columns[0, factors]
    odds = (squares / variance - len(gradient) * np.log(variance / 2)) / 2
    odds = odds + own + own[:, None] + np.log(_PRODUCT)
    pairs = np.argwhere(np.triu((odds > least_odds) & (columns != columns[:, None])))
    for a, b in pairs[np.argsort(-odds[*pairs.T].round(3), kind="stable")[:_MOST_PROPOSED]]:
        parts = sorted(factors[[a, b]].tolist())
        first, second = plain.columns[0, parts].tolist()
        prior = _PRODUCT * np.exp(shares[parts].sum())
        yield _Proposal(odds[a, b], Product(*parts), (first, second), prior, parts)


def _splits(plain: Dictionary, residuals: _Residuals, least_odds: float) -> Iterator[_Proposal]:
    """For each category of four or more levels, find the split that best fits the residuals."""
    weight, _, sums, costs = residuals
    for column in np.flatnonzero(np.bincount(plain.columns[0]) >= 4).tolist():
        forms = {t: plain.form(t) for t in np.flatnonzero(plain.columns[0] == column).tolist()}
        codes = {t: form.codes[0] for t, form in forms.items() if isinstance(form, Levels)}
        if len(terms := np.array(list(codes))) < 4:
            continue
        heights = np.maximum(sums[-1, terms], 1e-30) / np.maximum(sums[0, terms], 1e-30)
        weights, scores = sums[0, terms] / heights + 1, sums[1:-1, terms] / heights
        leading = scores[(scores**2 / weights).sum(axis=1).argmax()]
        order = np.argsort(leading / weights, kind="stable")
        below = weights[order].cumsum()[1:-2]
        squares = (scores[:, order].cumsum(axis=1)[:, 1:-2] ** 2).sum(axis=0)
        gains = squares / np.maximum(below * (1 - below / (weight.sum() + len(terms))), 0.5) / 2
        prior = _SPLITS * 0.5 ** (len(terms) - 1)
        if (odds := gains.max() + np.log(prior) - costs[terms[0]]) > least_odds:
            parts = terms[order[: gains.argmax() + 2]].tolist()
            form = Levels(tuple(sorted(codes[term] for term in parts)))
            yield _Proposal(odds, form, (column, column), prior, parts)
