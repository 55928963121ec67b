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
from clinrank.selection.panel.likelihood import Likelihood, pearson
from clinrank.selection.panel.model import AdditiveScore, Interaction, Link, PanelModel
from clinrank.selection.panel.ordinal import ProportionalOdds
from clinrank.selection.panel.search import Search
from clinrank.selection.panel.terms import (
    Form,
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
        return max(0.0, *(float(weights @ one @ weights) for one in self._covariances)) ** 0.5

    @cached_property
    def _covariances(self) -> list[Floats]:
        """The covariance is cluster-robust if patients repeat. A quantity often varies more where
        it is higher, so it gets the larger of the robust and the usual variance."""
        if self.outcome.groups is not None:
            return [self.fit.robust_covariance(self.outcome.groups)]
        if self.outcome.target is not Target.CONTINUOUS:
            return [self.fit.covariance]
        usual = self.fit.covariance
        if self.likelihood.log_link:
            usual = usual * pearson(self.fit) / max(self.fit.residual_degrees_of_freedom, 1)
        return [usual] if self.is_sparse else [usual, self.fit.robust_covariance()]

    def model(self, fills: dict[str, float | str], horizon: float | None) -> PanelModel:
        """Return the model to store. It has no term for a stratum, so it is for an average one."""
        outcome, slopes, log_link = self.outcome, self.fit.coefficients, self.likelihood.log_link
        predictor = (self.design.T @ slopes).T
        family = Likelihood(outcome, np.empty((0, len(outcome.y))), None, None, log_link).family
        intercept = self.fit.intercept
        if log_link or (self.likelihood.strata is not None and outcome.time is None):
            intercept = glm.fit(family, np.empty((0, family.rows)), offset=predictor).intercept
        link: Link = "logistic" if outcome.classes else "log" if log_link else "identity"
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
    core: Search,
    columns: list[int],
) -> Regression:
    """Fit the core's terms, and the plain terms of the other `columns`, on all rows of the table.

    `searched` holds the rows that the dictionary was made from, which may be fewer.
    """
    dictionary, core_terms, log_link = core.dictionary, core.terms, core.sample.likelihood.log_link
    made = {at: ColumnFunctions(searched[0], at, searched[1], table.column(at)) for at in columns}
    has_support = len(columns) > len(core.columns)

    def factor(term: int) -> Factor:
        column = made[int(dictionary.columns[0, term])]
        return Factor(column, column.of(dictionary.form(term)))

    terms = []
    for position, column in made.items():
        own = {t: dictionary.form(t) for t in core_terms if dictionary.columns[0, t] == position}
        for term, form in own.items():
            if isinstance(form, Product):
                terms.append(Term(tuple(_centred(factor(part)) for part in form), _CORE))
            else:
                terms.append(Term((factor(term),), _CORE))
        # Without support, the other plain terms are known to add nothing.
        plain = np.flatnonzero((dictionary.plain.columns[0] == position) & has_support).tolist()
        others = [dictionary.form(term) for term in plain if term not in own]
        for function in _shrunk_functions(column, list(own.values()), others):
            terms.append(Term((Factor(column, function),), _SUPPORT))

    strata = outcome.strata if outcome.covariates is None else adjustment_for(outcome).strata
    terms += _covariate_terms(outcome, strata)
    outcome = replace(outcome, covariates=None)
    scaled = replace(outcome, y=outcome.y / outcome.y.mean()) if log_link else outcome
    likelihood = Likelihood(scaled, np.empty((0, table.rows)), strata, None, log_link)
    return Regression(terms, outcome, likelihood, dictionary.prefers_sparse)


def _shrunk_functions(
    column: ColumnFunctions, own: list[Form], others: list[Form]
) -> list[Function]:
    """Return the functions of a column's other plain terms, unless its own terms repeat them.

    A category gets one for each level, though the search needed only some levels apart.
    """
    kinds, levels = {type(form) for form in own}, []
    if any(isinstance(form, Levels) for form in own + others):
        levels = column.levels()
    functions = [] if Levels in kinds and len(levels) == 1 else levels
    repeated = {Levels} | (kinds & {Line})
    return functions + [column.of(form) for form in others if type(form) not in repeated]


def _centred(factor: Factor) -> Factor:
    return Factor(factor.column, factor.column.shifted(factor.function, -factor.at().mean()))


def _covariate_terms(outcome: Outcome, strata: Ints | None) -> list[Term]:
    """Return terms for each covariate, except those that the strata already hold constant."""
    table, terms = outcome.covariates, []
    for position in range(0 if table is None else table.width):
        assert table is not None
        column = ColumnFunctions(table, position, outcome, table.column(position))
        if strata is not None:
            in_stratum = np.empty(strata.max() + 1)
            in_stratum[strata] = column.values
            if (in_stratum[strata] == column.values).all():
                continue
        if column.labels:
            parts = [(level, _COVARIATE) for level in column.levels()]
        else:
            forms: list[Form] = [Line(), *(Heap(*ends) for ends in column.heaps)]
            parts = [(column.of(form), _COVARIATE) for form in forms]
            parts += [(bend, _BEND) for bend in column.bends(int((table.rows / 20) ** (1 / 3)))]
        terms += [Term((Factor(column, function),), prior, True) for function, prior in parts]
    return terms
