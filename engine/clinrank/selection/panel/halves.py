"""What the panel would be on half of the patients, approximated at a small share of the cost.

Half of the patients hold half of the information, and their own share of the residuals. So the
search can be redone on the shortlist, in the quadratic approximation, with no new fit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.selection.panel.core import strongest_first
from clinrank.selection.panel.fitting import FittedPanel
from clinrank.selection.panel.posterior import Posterior, first_best
from clinrank.selection.panel.search import Sample, Search, started
from clinrank.stats import glm

# Where a model all but separates the outcomes, the approximation sees too little of its gain.
# Below this share, each half gets a search of its own.
_FAITHFUL = 0.35


class HalfPanel(NamedTuple):
    core_positions: list[int]
    # The core and then the support.
    positions: list[int]
    # Each column's log Bayes factor alone, which orders the other columns.
    association: Floats


def half_panels(panel: FittedPanel, halves: list[Ints]) -> Iterator[HalfPanel]:
    """Yield the panel of each of these sets of rows, with as much support as the whole has."""
    found = panel.core.explored
    if not len(found.dictionary.blocks):
        yield from [HalfPanel([], [], np.zeros(panel.table.width))] * len(halves)
        return
    inside = np.zeros((len(halves), panel.table.rows))
    for mask, rows in zip(inside, halves, strict=True):
        mask[rows] = 1
    inside = inside[:, panel.rows]
    associations = _associations(found, inside)
    for (half, columns, start), association in zip(
        _posteriors(found, inside), associations, strict=True
    ):
        model = half.climb([]) if start is None else start
        core = strongest_first(half, model) if found.kept.any() else _columns(half, model)
        while len(_columns(half, model)) < len(core) + len(panel.support):
            odds = half.quadratic.log_bayes_factors(model, half.information[model])[-1]
            odds[np.isin(half.prior.columns, _columns(half, model)).any(axis=0)] = -np.inf
            if not np.isfinite(odds.max()):
                break
            model = [*model, first_best(odds + half.prior.log_priors)]
        yield HalfPanel(
            columns[core].tolist(),
            columns[core + _columns(half, model)[len(core) :]].tolist(),
            association,
        )


def _posteriors(
    found: Search, inside: Floats
) -> Iterator[tuple[Posterior, Ints, list[int] | None]]:
    """Yield each half's posterior, the columns that it numbers, and its best model if known."""
    (whole, columns), model = found.surroundings, list(range(len(found.terms)))
    approximate_gain = (whole.coefficients(model).T * whole.quadratic.scores[:, model]).sum() / 2
    if approximate_gain < _FAITHFUL * (found.fitted.evidence - found.baseline):
        for rows in map(np.flatnonzero, inside):
            sample = Sample(found.sample.likelihood.take(rows), rows)
            half = started(found.dictionary, sample, found.kept).converged()
            yield *half.surroundings, list(range(len(half.terms)))
        return
    values, diagonal = found.dictionary.values(found.shortlist), whole.quadratic.diagonal / 2
    for change in _changes(found, inside):
        scores = whole.quadratic.scores / 2 + (values @ change.T).T
        quadratic = whole.quadratic._replace(scores=scores, diagonal=diagonal)
        yield Posterior(quadratic, whole.information / 2, whole.prior), columns, None


def _columns(posterior: Posterior, model: list[int]) -> list[int]:
    return list(dict.fromkeys(posterior.prior.columns[:, model].T.ravel().tolist()))


def _changes(found: Search, inside: Floats) -> Floats:
    """Return each half's gradient less half of the whole's, as (halves, responses, rows), once
    its own intercepts and covariates have taken their part."""
    likelihood, weight = found.sample.likelihood, found.expansion.weight + 1e-12
    changes = ((inside[:, None] - 0.5) * found.expansion.gradient).reshape(-1, len(weight))
    strata = np.zeros(len(weight), np.int64) if likelihood.strata is None else likelihood.strata
    changes = glm.centre_within(changes / weight, strata, weight)
    if len(likelihood.covariates):
        fixed = glm.centre_within(likelihood.covariates, strata, weight)
        information = glm.gram(fixed, weight) + 1e-6 * np.eye(len(fixed))
        changes -= glm.solve(information, glm.gram(fixed, weight, changes)).T @ fixed
    return (changes * weight).reshape(len(inside), -1, len(weight))


def _associations(found: Search, inside: Floats) -> Iterator[Floats]:
    """Yield for each half the log Bayes factor of each column's best term, given no other."""
    dictionary, likelihood = found.dictionary, found.sample.likelihood
    alone = started(dictionary, found.sample, found.kept)
    weight, gradient = alone.expansion.weight, alone.expansion.gradient
    gradients = (gradient / 2 + _changes(alone, inside)).reshape(-1, len(weight))
    sums = dictionary.sums(np.concatenate([weight[None], gradients]))
    variances = np.maximum(sums[-1] - sums[0] ** 2 / weight.sum(), 0) / 2 + likelihood.ridge
    first, second = dictionary.columns
    log_priors = np.where(first == second, dictionary.log_priors, -np.inf)
    for scores in sums[1:-1].reshape(len(inside), len(gradient), -1):
        best = np.full(dictionary.width, -np.inf)
        np.maximum.at(best, first, (scores**2).sum(axis=0) / variances / 2 + log_priors)
        yield np.where(np.isfinite(best), best.round(3), np.nan)
