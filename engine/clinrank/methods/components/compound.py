"""Keep the informative columns, and fold the rest into one.

From "A novel technique based on mutual information weighted feature selection to predict chronic
kidney disease".
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import CLASSES, Outcome
from clinrank.core.table import Table
from clinrank.methods.details import MOST_LISTED, Compound, Details, Weight
from clinrank.methods.forest.forest import ForestOptions, forest, forest_cost
from clinrank.methods.information.spacing_mutual_info import spacing_mutual_info
from clinrank.methods.linear.predictors import targets
from clinrank.methods.projection import Projection, unused_names
from clinrank.methods.registry import RANKERS, ranker
from clinrank.methods.scores import Scores, order_of_tiers, tiers_of
from clinrank.methods.terms import design, encoding, public_terms, term_count, term_labels

_INFORMATION = RANKERS[spacing_mutual_info.__name__]


def _cwcf_cost(table: Table, outcome: Outcome, options: object) -> float:
    return (
        3e5 + _INFORMATION.operations(table, outcome) + 4 * table.rows * term_count(table, outcome)
    )


def _fswcf_cost(table: Table, outcome: Outcome, options: ForestOptions) -> float:
    return _cwcf_cost(table, outcome, None) + forest_cost(table, outcome, options)


@ranker(name="cwcf", targets=CLASSES, cost=_cwcf_cost)
def cwcf(table: Table, outcome: Outcome) -> Scores:
    """Keeps the columns with more than the mean information, and sums the rest, weighted by their
    correlation with the outcome."""
    return _with_compound(table, outcome, lambda: _correlations(table, outcome))


@ranker(name="fswcf", targets=CLASSES, cost=_fswcf_cost, instead="'cwcf'", ensemble=True)
def fswcf(table: Table, outcome: Outcome, options: ForestOptions, seed: int) -> Scores:
    """Keeps the columns with more than the mean information, and sums the rest, weighted by their
    importance in a random forest."""

    def weigh() -> Floats:
        source, weights = encoding(table, True).source, _correlations(table, outcome)
        sizes = np.maximum(forest(table, outcome, options, seed).value, 0)
        # A category has no direction of its own, so it takes the outcome's, with variance 1.
        for column in np.flatnonzero(table.categorical):
            own = slice(*np.searchsorted(source, [column, column + 1]))
            spread = np.std(weights[own] @ design(table, True)[own], ddof=1)
            weights[own] /= spread if spread > 1e-12 else np.inf
        return np.where(table.categorical[source], weights, 1) * sizes[source]

    return _with_compound(table, outcome, weigh)


def _correlations(table: Table, outcome: Outcome) -> Floats:
    """Return each term's correlation with the outcome, scoring many classes to maximise it."""
    fitted, contrasts = encoding(table, True), targets(outcome)
    by_contrast = design(table, True) @ contrasts.T / (table.rows - 1)
    direction = np.linalg.eigh(by_contrast.T @ by_contrast)[1][:, -1]
    last_class = np.argmax(outcome.y)
    correlation = by_contrast @ direction * np.copysign(1, direction @ contrasts[:, last_class])
    # So scaled, a category's levels add up to its own best prediction of the outcome.
    several = fitted.sizes(table.width)[fitted.source] > 1
    return correlation * np.where(several, 1 - fitted.center, 1)


def _with_compound(table: Table, outcome: Outcome, weigh: Callable[[], Floats]) -> Scores:
    """Score by information. `weigh` gives every term's weight, if a compound is asked for."""
    scores, weigh = _INFORMATION.score(table, outcome), cache(weigh)
    names = unused_names(table, ["compound"])

    def weights_without(selected: Ints) -> Floats:
        return np.where(np.isin(encoding(table, True).source, selected), 0, weigh())

    def derive(selected: Ints) -> Projection:
        weights = weights_without(selected)[None]
        count = int(weights.any())
        fitted = encoding(table, True)
        return Projection.of(table, fitted, weights[:count], names[:count], beside_selected=True)

    def details(selected: Ints) -> Details:
        weights = weights_without(selected)
        terms: Ints = np.flatnonzero(weights)
        if not len(terms):
            return Details()
        columns = len(np.unique(encoding(table, True).source[terms]))
        terms = terms[order_of_tiers(tiers_of(np.abs(weights[terms])))[:MOST_LISTED]]
        terms = public_terms(table, outcome, terms, every_level=True)
        listed = [
            Weight.model_validate(label | {"weight": weights[term]})
            for term, label in zip(
                terms, term_labels(table, outcome, terms, every_level=True), strict=True
            )
        ]
        return Details(compound=Compound(name=names[0], columns=columns, weights=listed))

    above_mean = scores.strengths > np.nanmean(scores.strengths) * (1 + 1e-11)
    return replace(scores, subset=above_mean, derive=derive, details=details)
