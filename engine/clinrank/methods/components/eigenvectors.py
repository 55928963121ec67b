"""The correlation matrix's eigenvectors, and the scores of methods that are built on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.schema import Notice, Spec
from clinrank.core.table import Table, shared
from clinrank.methods.details import MOST_LISTED, Components, Details, Loading
from clinrank.methods.projection import Projection, unused_names
from clinrank.methods.scores import Scores, order_of_tiers, ranks_of
from clinrank.methods.terms import design, encoding, term_labels
from clinrank.stats.design import streamed_gram
from clinrank.stats.glm import NEGLIGIBLE

MOST_BY_DEFAULT = 20


class ComponentOptions(Spec):
    components: int | None = Field(None, ge=1, le=1000)
    """How many to rank by and to give. By default the eigenvalues decide the first, and the
    cut-off the second."""
    output: Literal["components", "columns"] = "components"
    """Whether a selection turns into components, or keeps the best-ranked columns themselves."""


class Spectrum(NamedTuple):
    """The positive eigenvalues, largest first, and a way to multiply by their eigenvectors."""

    values: Floats
    combined: Callable[[Floats], Floats]  # the eigenvectors times a matrix

    def vectors(self, count: int) -> Floats:
        """Return the first `count` eigenvectors, as (terms, count).

        Equal eigenvalues, which categories give, would leave their vectors to rounding error. They
        are instead chosen to lie on the earliest terms.
        """
        ends = np.flatnonzero(self.values[:-1] - self.values[1:] > 1e-9 * self.values[:-1]) + 1
        runs = [run for run in pairwise([0, *ends.tolist(), len(self.values)]) if run[0] < count]
        found = self.combined(np.eye(len(self.values), runs[-1][1] if runs else 0))
        for own in (found[:, a:b] for a, b in runs if b - a > 1):
            own[:] = own @ np.linalg.eigh(own.T * np.log1p(np.arange(len(own))) @ own)[1]
        return found[:, :count]


@dataclass(frozen=True, eq=False)
class Correlations:
    """A table's correlation matrix, with categories scaled as in factor analysis of mixed data.

    A category of k levels then counts as k - 1 uncorrelated variables, however it was coded.
    """

    table: Table
    source: Ints  # each term's column
    weights: Floats  # each standardised term's factor
    dimensions: Floats  # each column's total variance: 0 if it is constant

    def per_dimension(self, by_term: Floats) -> Floats:
        """Sum over each column's terms, and divide by the column's total variance."""
        summed = np.bincount(self.source, by_term, self.table.width)
        return summed / np.where(self.dimensions > 0, self.dimensions, np.nan)

    def scaled_spectrum(self, scale: Floats | float) -> Spectrum:
        """Return the spectrum after each term is multiplied by its `scale`."""
        factors = self.weights * scale / np.sqrt(max(self.table.rows - 1, 1))
        if len(factors) <= self.table.rows:
            values, vectors = _eigen(self._gram * np.outer(factors, factors))
            return Spectrum(values, partial(np.matmul, vectors))
        # The vectors of a wide table would be as large as it is, so they are never formed.
        terms, factors = design(self.table, True), factors[:, None]

        def fill(first: int, out: Floats) -> None:
            own = slice(first, first + out.shape[1])
            np.multiply(terms[own], factors[own], out=out.T)

        values, by_row = _eigen(streamed_gram(fill, self.table.rows, len(terms), order="F"))
        by_row /= np.sqrt(values)
        return Spectrum(values, lambda weights: terms @ (by_row @ weights) * factors)

    @cached_property
    def spectrum(self) -> Spectrum:
        return self.scaled_spectrum(1.0)

    @cached_property
    def _gram(self) -> Floats:
        fill = partial(encoding(self.table, True).fill, self.table.values)
        return streamed_gram(fill, len(self.source), self.table.rows)


@shared
def correlations(table: Table) -> Correlations:
    fitted = encoding(table, True)
    terms = fitted.sizes(table.width)
    weights = np.sqrt(np.where(terms[fitted.source] > 1, 1 - fitted.center, 1.0))
    return Correlations(table, fitted.source, weights, terms - (terms > 1) * 1.0)


class Solution(NamedTuple):
    """The loadings and weights of the terms of `Correlations`, as (terms, components)."""

    loadings: Floats
    weights: Floats  # that give the components' values


def component_scores(
    name: str,
    prefix: str,
    table: Table,
    outcome: Outcome,
    options: ComponentOptions,
    ranked_by: int,
    solve: Callable[[int], Solution],
    total: float = 1.0,
) -> Scores:
    """Score each column by its share of variance in `solve(ranked_by)`, divided by `total`."""
    matrix = correlations(table)

    @cache
    def solution(count: int) -> Solution:
        count = min(count, len(matrix.spectrum.values))
        return _signed(solve(count)) if count else Solution(*np.zeros((2, len(matrix.source), 0)))

    def given(selected: Ints) -> tuple[Solution, list[str]]:
        count = len(selected) if options.output == "components" else ranked_by
        solved = solution(options.components or count)
        return solved, unused_names(
            table, [f"{prefix}_{k + 1}" for k in range(solved.weights.shape[1])]
        )

    def derive(selected: Ints) -> Projection:
        solved, names = given(selected)
        weights = solved.weights.T * matrix.weights
        return Projection.of(table, encoding(table, True), weights, names, beside_selected=False)

    def details(selected: Ints) -> Details:
        solved, names = given(selected)
        loadings, values = solved.loadings[:, :MOST_BY_DEFAULT], matrix.spectrum.values
        terms = order_of_tiers(scores.tiers[matrix.source])[:MOST_LISTED]
        labels = term_labels(table, outcome, terms, every_level=True)
        rows = (loadings[terms] / matrix.weights[terms, None]).tolist()
        components = Components(
            eigenvalues=values[:MOST_LISTED].tolist(),
            explained=(values[:MOST_LISTED] / values.sum()).tolist(),
            ranked_by=used,
            names=names[:MOST_BY_DEFAULT],
            shares=((loadings**2).sum(axis=0) / values.sum()).tolist(),
            loadings=[
                Loading.model_validate(label | {"values": row})
                for label, row in zip(labels, rows, strict=True)
            ],
        )
        return Details(components=components)

    loadings = solution(ranked_by).loadings
    used = loadings.shape[1]
    value = matrix.per_dimension((loadings**2).sum(axis=1)) / total
    message = (
        f"The method {name!r} ignores the outcome: it ranks columns by the variance they share."
    )
    scores = Scores(
        value,
        subset=ranks_of(Scores(value).order) <= used,
        derive=derive if options.output == "components" else None,
        warnings=[Notice(code="ignores_outcome", message=message)],
        details=details,
    )
    return scores


def _eigen(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    rank = np.count_nonzero(values > NEGLIGIBLE * values.max(initial=0))
    return values[::-1][:rank], np.ascontiguousarray(vectors[:, ::-1][:, :rank])


def _signed(solution: Solution) -> Solution:
    """Turn each component so that its largest loading is positive."""
    size = np.abs(solution.loadings)
    largest = np.argmax(size >= size.max(axis=0) * (1 - 1e-7), axis=0)
    sign = np.where(solution.loadings[largest, np.arange(len(largest))] < 0, -1.0, 1.0)
    return Solution(solution.loadings * sign, solution.weights * sign)
