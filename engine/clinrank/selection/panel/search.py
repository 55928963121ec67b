"""Finds the most probable model by adding, dropping and swapping terms.

Each round fits the present model exactly, scans the whole dictionary once, and climbs among a
shortlist of terms in the quadratic approximation. Only an exact fit can accept the result.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Target
from clinrank.selection.panel.likelihood import Expansion, Fitted, Likelihood
from clinrank.selection.panel.posterior import Posterior, Prior, Quadratic, size_prior
from clinrank.selection.panel.proposals import proposals
from clinrank.selection.panel.shapes import CURVES
from clinrank.selection.panel.terms import Dictionary, Singles
from clinrank.stats import glm
from clinrank.stats.glm import Matrix

_MOST_ROUNDS = 25
_MOST_PROPOSALS = 2
# A thorough shortlist has as many further terms as its information matrix can afford, within
# these limits. Any other has the lower limit.
_SHORTLIST = 40, 160
_SHORTLIST_OPERATIONS = 3e8
_SHORTLISTED_FOR_A_COLUMN = 7
# The approximation can be wrong by this much in log odds, so a thorough search gives an exact fit
# to some steps that it just rejects.
_NEAR_MISS = 1.0
_STEPS_TRIED = 3
# A product or a split is proposed if its rough log odds are above this, in a quick search and in
# a thorough one.
_PROMISING = {False: 0.0, True: -2.5}
# The prior is widened until no effect is more than this many of its standard deviations. Terms
# that are correlated above `_ALIKE` count as one effect.
_WIDEST_EFFECT, _ALIKE = 2.0, 0.8
# A term must gain this share of what the whole model gains. Otherwise a huge table would have a
# huge panel, since no model is exactly right and every column corrects it a little.
_LEAST_SHARE = 5e-4
# The prior share of curves counts as much as this many terms of the model.
_PRIOR_TERMS = 3


class Sample(NamedTuple):
    """The rows that a search may learn from."""

    likelihood: Likelihood
    # Their positions in the dictionary, or None for all.
    rows: Ints | None = None

    def values(self, dictionary: Dictionary, terms: list[int] | Ints) -> Matrix:
        values = dictionary.values(terms)
        if self.rows is None:
            return values
        return values.take(self.rows, 1) if isinstance(values, np.ndarray) else values[:, self.rows]

    def spread(self, vectors: Matrix, size: int) -> Matrix:
        """Return vectors over these rows as vectors over all rows, with 0 for the others."""
        if self.rows is None:
            return vectors
        whole = np.zeros((len(vectors), size), vectors.dtype)
        whole[:, self.rows] = vectors
        return whole

    def residualised(self, terms: Singles) -> Singles:
        """Return terms over all rows less what the strata and the covariates explain of them."""
        strata, fixed = self.likelihood.strata, self.likelihood.covariates
        if strata is None and not len(fixed):
            return terms
        own: Matrix = terms if self.rows is None else terms[:, self.rows]
        if strata is not None:
            own, fixed = (glm.centre_within(m, strata, np.ones(len(strata))) for m in (own, fixed))
        own = own - glm.solve(fixed @ fixed.T + np.eye(len(fixed)), fixed @ own.T).T @ fixed
        return self.spread(own.astype(np.float32), terms.shape[1])

    def information(self, expansion: Expansion, terms: Matrix) -> Floats:
        """Return the terms' information, given the intercept and the covariates."""
        terms = self.likelihood.within(terms)
        fixed = self.likelihood.within(self.likelihood.covariates)
        fixed = np.concatenate([np.ones((1, fixed.shape[1])), fixed])
        cross = expansion.information(terms, fixed)
        own = expansion.information(fixed) + 1e-6 * np.eye(len(fixed))
        return expansion.information(terms) - cross @ glm.solve(own, cross.T)


@dataclass(frozen=True, eq=False)
class Search:
    """A model, its exact fit, and the approximate posterior around it."""

    dictionary: Dictionary
    sample: Sample
    kept: Bools
    terms: list[int]
    fitted: Fitted
    # The evidence of the model with no terms.
    baseline: float
    # A quick search takes only clear steps. A thorough one also gives the probabilities.
    thorough: bool = False

    @cached_property
    def columns(self) -> Ints:
        """The model's columns."""
        return np.unique(self.dictionary.columns[:, self.terms])

    @cached_property
    def expansion(self) -> Expansion:
        return self.sample.likelihood.expand(self.fitted)

    @cached_property
    def prior(self) -> Prior:
        gained = self.fitted.evidence - self.baseline if self.terms else 0.0
        log_priors = self.dictionary.log_priors - _LEAST_SHARE * max(gained, 0.0)
        # Where many of the model's terms are curves, further curves are likelier.
        is_curve = self.dictionary.is_curve
        curves = is_curve[self.terms].sum() / CURVES + _PRIOR_TERMS
        log_priors += is_curve * np.log(curves / (len(self.terms) + _PRIOR_TERMS))
        by_size = size_prior(int((~self.kept).sum()))
        return Prior(self.dictionary.columns, log_priors, self.kept, by_size)

    @cached_property
    def shortlist(self) -> Ints:
        """The model's terms, and then those most likely to join it or to replace one of them."""
        expansion, size, rows = self.expansion, len(self.terms), self.dictionary.rows
        weight, total = expansion.weight, max(expansion.weight.sum(), 1e-300)
        own = glm.dense(self.sample.values(self.dictionary, self.terms))
        weight32 = weight.astype(np.float32)
        own = (own - (own @ weight32 / np.float32(total))[:, None]) * weight32
        vectors = np.concatenate([weight32[None], own, expansion.gradient], dtype=np.float32)
        sums = self.dictionary.sums(self.sample.spread(vectors, rows))
        products, scores = sums[1 : size + 1], sums[size + 1 : -1]
        quadratic = self._quadratic(scores, products, sums[-1] - sums[0] ** 2 / total)
        odds = quadratic.log_bayes_factors(self.terms, products) + self.prior.odds(self.terms)
        odds[:, self.terms] = -np.inf
        # A replacement is judged against the best one, as the scan leaves out the covariates.
        odds[:-1] -= odds[:-1].max(axis=1, keepdims=True, initial=-1e300)
        useful = _SHORTLISTED_FOR_A_COLUMN * self.dictionary.width * self.thorough
        length = int(np.clip(min(np.sqrt(_SHORTLIST_OPERATIONS / rows), useful), *_SHORTLIST))
        best = _varied_best(odds.max(axis=0), self.dictionary.columns[0], length + size)
        return np.concatenate([self.terms, best]).astype(np.int64)

    @cached_property
    def surroundings(self) -> tuple[Posterior, Ints]:
        """The posterior over the shortlist, and the columns that it numbers from 0."""
        expansion, size = self.expansion, len(self.terms)
        values = self.sample.values(self.dictionary, self.shortlist)
        information = self.sample.information(expansion, values)
        scores = (values @ expansion.gradient.T).T
        quadratic = self._quadratic(scores, information[:size], information.diagonal())
        prior, columns = self.prior.among(
            self.shortlist, -self._overstatement(values, quadratic, information)
        )
        return Posterior(quadratic, information, prior), columns

    def _quadratic(self, gradients: Floats, rows: Floats, diagonal: Floats) -> Quadratic:
        coefficients = self.fitted.coefficients @ self.expansion.whitening
        ridge = self.sample.likelihood.ridge
        return Quadratic(gradients + coefficients.T @ rows, diagonal, ridge, self.expansion.degrees)

    def _overstatement(self, values: Matrix, quadratic: Quadratic, information: Floats) -> Floats:
        """Return by how much the approximation overstates the gain of adding each term.

        Three events among five carriers of a rare flag are far less surprising than a normal
        tail makes them. Bernstein's inequality corrects that by adding to the variance a third of
        the amount by which the squared residuals exceed it. A quantity's errors may have any
        distribution, so it gets the whole amount, which is the sandwich estimate.
        """
        expansion, size = self.expansion, len(self.terms)
        variances = np.array([(expansion.gradient**2).sum(axis=0), expansion.weight], np.float32)
        seen, expected = (glm.times(values, values) @ variances.T).T
        excess = np.maximum(seen / np.maximum(expected, 1e-30) - expansion.degrees, 0)
        if self.sample.likelihood.target is not Target.CONTINUOUS:
            excess /= 3
        rows = information[:size]
        projected = np.linalg.solve(rows[:, :size] + quadratic.ridge * np.eye(size), rows)
        squares = ((quadratic.scores - quadratic.scores[:, :size] @ projected) ** 2).sum(axis=0)
        variance = np.maximum(quadratic.diagonal - (projected * rows).sum(axis=0), 0)
        squares[:size] = 0
        plain, corrected = (variance * factor + quadratic.ridge for factor in (1, 1 + excess))
        return squares / 2 * (1 / plain - 1 / corrected)

    def at(self, model: list[int]) -> "Search":
        """Return the search at this model of the shortlist, fitted exactly."""
        terms, likelihood = self.shortlist[model].tolist(), self.sample.likelihood
        if terms == self.terms:
            return self
        guess = self.surroundings[0].coefficients(model) @ np.linalg.inv(self.expansion.whitening)
        fitted = likelihood.fit(self.sample.values(self.dictionary, terms), self.fitted, guess)
        return replace(self, terms=terms, fitted=fitted)

    def gain_of(self, other: "Search") -> float:
        """Return the other model's log posterior less this one's."""
        before, after = (one.fitted.evidence + self.prior.of(one.terms) for one in (self, other))
        return after - before

    def moved_to(self, model: list[int]) -> "Search | None":
        """Return the search at this model of the shortlist, if an exact fit finds it better."""
        moved = self.at(model)
        return moved if self.gain_of(moved) > 1e-3 else None

    def refitted(self, sample: Sample) -> "Search":
        """Return the same model, fitted on other rows."""
        values, near = sample.values(self.dictionary, self.terms), self.fitted
        return replace(
            self, sample=sample, fitted=sample.likelihood.fit(values, near, near.coefficients)
        )

    def improved(self) -> "Search | None":
        """Return the search after one round, or None if that finds no better model."""
        if not len(self.shortlist):
            return None
        posterior, model = self.surroundings[0], list(range(len(self.terms)))
        gains = posterior.steps(model).ravel()
        steps = np.flatnonzero(gains > -_NEAR_MISS * self.thorough)
        steps = steps[np.argsort(-gains[steps].round(6), kind="stable")[:_STEPS_TRIED]]
        trials = [posterior.after(model, step) for step in steps.tolist()]
        if gains.max() > 0 and (top := posterior.climb(trials[0])) != trials[0]:
            trials.insert(0, top)
        return next(filter(None, map(self.moved_to, trials)), None)

    def widened(self) -> "Search | None":
        """Return the search under a wider prior if an effect is too large for this one, or None.

        A narrow prior would favour sharing such an effect among copies of its column.
        """
        likelihood, slopes = self.sample.likelihood, self.fitted.coefficients
        if np.abs(slopes).sum() ** 2 * likelihood.ridge < _WIDEST_EFFECT**2:
            return None
        size = len(self.terms)
        information = self.surroundings[0].information[:size, :size] + 1e-9 * np.eye(size)
        deviations = np.sqrt(information.diagonal())
        correlations = information / deviations / deviations[:, None]
        effects = (correlations * (np.abs(correlations) > _ALIKE)) @ slopes
        ridge = max(
            _WIDEST_EFFECT**2 / (effects**2).mean(axis=1).max(), likelihood.usual_ridge / 25
        )
        if not ridge < likelihood.ridge / 1.5:
            return None
        return self.refitted(self.sample._replace(likelihood=likelihood.with_ridge(ridge)))

    def converged(self) -> "Search":
        """Return the search after as many rounds as improve the model."""
        search = self
        for _ in range(_MOST_ROUNDS):
            if (better := search.widened() or search.improved()) is None:
                break
            search = better
        return search


def started(dictionary: Dictionary, sample: Sample, kept: Bools) -> Search:
    """Return the search at the model with no terms."""
    empty = sample.likelihood.fit(sample.likelihood.covariates[:0])
    return Search(dictionary, sample, kept, [], empty, empty.evidence)


def search(dictionary: Dictionary, sample: Sample, kept: Bools, *, thorough: bool) -> Search:
    """Return the most probable model that can be reached from the one with no terms."""
    found = started(dictionary, sample, kept)
    if not dictionary.blocks:
        return found
    found = found.converged()
    for _ in range(_MOST_PROPOSALS):
        vectors = np.concatenate([found.expansion.weight[None], found.expansion.gradient])
        vectors, before = sample.spread(vectors, dictionary.rows), found.terms
        block = proposals(
            found.dictionary, before, vectors, sample.residualised, _PROMISING[thorough]
        )
        if block is not None or thorough != found.thorough:
            extended = found.dictionary if block is None else found.dictionary.extended(block)
            found = replace(found, dictionary=extended, thorough=thorough).converged()
        if found.terms == before:
            break
    return found


def _varied_best(merits: Floats, columns: Ints, length: int) -> Ints:
    """Return the best terms in order. Up to half are each the best of its column, or a few
    strong columns would fill the list with their shapes."""
    merits = merits.round(4)
    tops = np.full(columns.max(initial=0) + 1, -np.inf)
    np.maximum.at(tops, columns, merits)
    leaders = np.flatnonzero(merits == tops[columns])
    leaders = np.sort(leaders[np.unique(columns[leaders], return_index=True)[1]])
    keys = merits.copy()
    keys[leaders[np.argsort(-merits[leaders], kind="stable")[: length // 2]]] = np.inf
    chosen = np.sort(np.argpartition(-keys, min(length, len(keys) - 1))[:length])
    chosen = chosen[np.isfinite(merits[chosen])]
    return chosen[np.argsort(-merits[chosen], kind="stable")]
