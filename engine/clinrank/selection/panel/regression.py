"""The panel's final regression: its stored model, and each core column's adjusted effect."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.auto.baseline import adjustment_for
from clinrank.models.tasks import TimeToEvent, default_horizon
from clinrank.selection.panel.functions import ColumnFunctions, Function
from clinrank.selection.panel.likelihood import Likelihood
from clinrank.selection.panel.model import AdditiveScore, Interaction, Link, PanelModel
from clinrank.selection.panel.ordinal import ProportionalOdds
from clinrank.selection.panel.terms import (
    Dictionary,
    Heap,
    Levels,
    Line,
    Product,
    as_sparse,
    scale_of,
)
from clinrank.stats import glm

# Prior standard deviations for a standardised term. The core's barely shrinks an effect, but
# keeps it finite ("A Weakly Informative Default Prior Distribution for Logistic and Other
# Regression Models"). Support is not sure by itself, so it is shrunk.
_CORE, _SUPPORT, _COVARIATE, _BEND = 2.5, 0.3, 10.0, 0.3
_TOLERANCE = 1e-6


class Factor(NamedTuple):
    column: ColumnFunctions
    function: Function

    def at(self, values: Floats | None = None) -> Floats:
        return self.column.at(self.function, self.column.values if values is None else values)


class Term(NamedTuple):
    """One function of one column, or the product of two."""

    factors: tuple[Factor, ...]
    prior_deviation: float
    is_covariate: bool = False


@dataclass(frozen=True, eq=False)
class Regression:
    """The panel's terms and the covariates', fitted together on all rows."""

    terms: list[Term]
    outcome: Outcome
    likelihood: Likelihood
    is_sparse: bool

    @cached_property
    def design(self) -> glm.Matrix:
        rows = (reduce(np.multiply, map(Factor.at, term.factors)) for term in self.terms)
        if self.is_sparse and self.terms:
            return sparse.vstack([as_sparse(row[None]) for row in rows], format="csr")
        return np.array(list(rows)).reshape(len(self.terms), len(self.outcome.y))

    @cached_property
    def ridge(self) -> Floats:
        design, rows = self.design, len(self.outcome.y)
        means, squares = design.sum(axis=1) / rows, glm.times(design, design).sum(axis=1) / rows
        spans = glm.dense(design.max(axis=1) - design.min(axis=1)) if self.terms else means
        scales = scale_of(np.sqrt(np.maximum(squares - means**2, 0)), np.ravel(spans) / 2)
        ridge = (scales / [term.prior_deviation for term in self.terms]) ** 2
        # A quantity's error is the unit of its prior, in which an effect is about half as large.
        return ridge * (4 if self.outcome.target is Target.CONTINUOUS else 1)

    @cached_property
    def fit(self) -> glm.Fit:
        design = self.likelihood.within(self.design)
        return glm.fit(self.likelihood.family, design, ridge=self.ridge, tolerance=_TOLERANCE)

    def error_of(self, weights: Floats) -> float:
        """Return the standard error of this weighted sum of the coefficients."""
        return float(np.sqrt(max(0, *(weights @ one @ weights for one in self._covariances))))

    @cached_property
    def _covariances(self) -> list[Floats]:
        """The covariance is cluster-robust if patients repeat. A quantity often varies more where
        it is higher, so it gets the larger of the robust and the usual variance."""
        if self.outcome.groups is not None:
            return [self.fit.robust_covariance(self.outcome.groups)]
        if self.outcome.target is Target.CONTINUOUS and not self.is_sparse:
            return [self.fit.robust_covariance(), self.fit.covariance]
        return [self.fit.covariance]

    def model(self, fills: dict[str, float | str], horizon: float | None) -> PanelModel:
        """Return the model to store. It has no term for a stratum, so it is for an average one."""
        outcome, slopes = self.outcome, self.fit.coefficients
        predictor = (self.design.T @ slopes).T
        family = Likelihood(outcome, np.empty((0, len(outcome.y))), None, None).family
        intercept = self.fit.intercept
        if self.likelihood.strata is not None and outcome.time is None:
            intercept = glm.fit(family, np.empty((0, family.rows)), offset=predictor).intercept
        link: Link = "logistic" if outcome.classes else "identity"
        thresholds = []
        if outcome.time is not None:
            link, horizon = "cox", horizon or default_horizon(outcome)
            intercept = TimeToEvent(outcome, horizon).log_baseline_hazard(predictor)
        elif isinstance(family, ProportionalOdds):
            link, intercept = "cumulative_logistic", 0.0
            thresholds = family.of_classes(predictor, outcome.classes).tolist()
        if isinstance(family, glm.Multinomial):
            link, by_class = "softmax", zip(family.contrasts, outcome.labels, strict=True)
            scores = [self._score(slopes @ c, intercept @ c, fills, name) for c, name in by_class]
        else:
            scores = [self._score(slopes, float(intercept), fills, None)]
        return PanelModel(
            link=link,
            scores=scores,
            classes=list(outcome.labels),
            thresholds=thresholds,
            horizon=horizon if link == "cox" else None,
        )

    def _score(
        self, slopes: Floats, intercept: float, fills: dict[str, float | str], label: str | None
    ) -> AdditiveScore:
        by_column: dict[ColumnFunctions, list[int]] = {}
        interactions = []
        for place, term in enumerate(self.terms):
            if len(term.factors) == 1:
                by_column.setdefault(term.factors[0].column, []).append(place)
                continue
            first, second = (c.published(f, fills.get(c.name)) for c, f in term.factors)
            interactions.append(Interaction(coefficient=slopes[place], first=first, second=second))
        contributions = []
        for column, places in by_column.items():
            functions = [self.terms[place].factors[0].function for place in places]
            total = column.total(functions, slopes[places])
            at_reference = column.at(total, np.array([column.reference]))[0]
            intercept += at_reference
            shown = column.published(column.shifted(total, -at_reference), fills.get(column.name))
            shown.reference = column.in_words(column.reference)
            contributions.append(shown)
        return AdditiveScore(
            outcome_class=label,
            intercept=intercept,
            contributions=contributions,
            interactions=interactions,
        )


def final_regression(
    table: Table,
    outcome: Outcome,
    searched: tuple[Table, Outcome],
    dictionary: Dictionary,
    core_terms: list[int],
    columns: list[int],
) -> Regression:
    """Fit the core's terms, and the plain terms of the other `columns`, on all rows of the table.

    `searched` holds the rows that the dictionary was made from, which may be fewer.
    """
    made = {position: ColumnFunctions(searched[0], position, searched[1]) for position in columns}
    for position, column in made.items():
        column.values = table.column(position)

    has_support = len(columns) > len(np.unique(dictionary.columns[:, core_terms]))

    def factor(term: int) -> Factor:
        column = made[int(dictionary.columns[0, term])]
        return Factor(column, column.of(dictionary.form(term)))

    terms = []
    for position, column in made.items():
        own = {t: dictionary.form(t) for t in core_terms if dictionary.columns[0, t] == position}
        for term, form in own.items():
            parts = (
                [_centred(factor(t)) for t in form] if isinstance(form, Product) else [factor(term)]
            )
            terms.append(Term(tuple(parts), _CORE))
        # The other plain terms are shrunk. Without support, the search has found that they add
        # nothing, and they only serve to give each level of a category its own value.
        kinds = {type(form) for form in own.values()}
        if Levels in kinds and len(column.levels()) == 1:
            continue
        if column.labels and (has_support or Levels in kinds):
            terms += [Term((Factor(column, level),), _SUPPORT) for level in column.levels()]
        for term in (
            np.flatnonzero(dictionary.plain.columns[0] == position).tolist() if has_support else ()
        ):
            kind = type(dictionary.form(term))
            if kind is not Levels and term not in own and not (kind is Line and Line in kinds):
                terms.append(Term((factor(term),), _SUPPORT))

    strata = outcome.strata if outcome.covariates is None else adjustment_for(outcome).strata
    terms += _covariate_terms(outcome, strata)
    outcome = replace(outcome, covariates=None)
    likelihood = Likelihood(outcome, np.empty((0, table.rows)), strata, None)
    return Regression(terms, outcome, likelihood, dictionary.prefers_sparse)


def _centred(factor: Factor) -> Factor:
    return Factor(factor.column, factor.column.shifted(factor.function, -factor.at().mean()))


def _covariate_terms(outcome: Outcome, strata: Ints | None) -> list[Term]:
    """Return terms for each covariate, except those that the strata already hold constant."""
    table, terms = outcome.covariates, []
    for position in range(0 if table is None else table.width):
        assert table is not None
        column = ColumnFunctions(table, position, outcome)
        if strata is not None:
            in_stratum = np.empty(strata.max() + 1)
            in_stratum[strata] = column.values
            if (in_stratum[strata] == column.values).all():
                continue
        if column.labels:
            parts = [(level, _COVARIATE) for level in column.levels()]
        else:
            parts = [
                (column.of(form), _COVARIATE)
                for form in (Line(), *(Heap(*h) for h in column.heaps))
            ]
            parts += [(bend, _BEND) for bend in column.bends(int((table.rows / 20) ** (1 / 3)))]
        terms += [Term((Factor(column, function),), prior, True) for function, prior in parts]
    return terms
