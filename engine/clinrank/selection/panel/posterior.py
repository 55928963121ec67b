"""The posterior over models, in the quadratic approximation of the likelihood at one fit.

A model is a list of terms. In this approximation the odds of every model that is one step away
(one term added, dropped or swapped) cost a few small matrix products, and no pass over the rows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.stats.glm import solve

# The constants were set on the tuning suite of benchmarks/panel.py. The first two are the prior
# odds of one column against none, and of each larger panel against one with a column fewer.
_FIRST_COLUMN = 1.6
_FURTHER_COLUMN = 3.5
# The first column is priced as if the table had this many more, or a narrow one would select noise.
_NARROW = 5
# However few columns are left, the prior odds of any one are at most these.
GREATEST_ODDS = 0.4
# The prior odds of a further term for a column that is already in.
_FURTHER_TERM = 0.1
# In log odds. It is more than any term can cost, so a kept column is in every likely model.
_KEPT = 60.0
# The prior of a model is multiplied by this power of the determinant of its terms' correlations,
# so that near-copies do not enter together ("Dilution Priors: Compensating for Model Space
# Redundancy").
DILUTION = 0.35
MOST_TERMS = 100
_ROUNDING = 1e-6


def size_prior(width: int) -> Floats:
    """Return the log prior of one set of 0, 1, 2, ... of so many columns, against the empty set.

    A column costs more the more there are to choose from.
    """
    sizes = np.arange(2 * MOST_TERMS + 8)
    odds = _FURTHER_COLUMN * (sizes + 1)
    odds = np.minimum(odds / np.maximum(width - sizes, 1), GREATEST_ODDS)
    odds[0] = _FIRST_COLUMN / (width + _NARROW)
    # A column's first term is not a further one, so it is given that price back.
    return np.append(0.0, np.log(odds / _FURTHER_TERM).cumsum())


class Prior:
    """The prior over models, which is that of their columns times that of each term.

    `columns` holds each term's two columns, numbered as in `kept`.
    """

    def __init__(self, columns: Ints, log_priors: Floats, kept: Bools, by_size: Floats):
        self.columns, self.log_priors, self.kept = columns, log_priors, kept
        self._by_size, self._by_step = by_size, np.diff(by_size)
        self._of_terms = log_priors + np.log(_FURTHER_TERM)
        self._pairs = np.flatnonzero(columns[0] != columns[1])
        self._free, self._bonus = 1.0 * ~kept, _KEPT * kept

    def of(self, model: list[int]) -> float:
        """Return a model's log prior."""
        kept = self.kept[np.unique(self.columns[:, model])]
        return self._of_terms[model].sum() + self._by_size[(~kept).sum()] + _KEPT * kept.sum()

    def absent(self, model: list[int] | Ints) -> Bools:
        """Return which columns the model lacks without each term in turn, and then with all."""
        own = np.zeros((len(model) + 1, len(self.kept)))
        own[np.arange(len(model)), self.columns.take(model, 1)] = 1
        return own == own.sum(axis=0)

    def odds(self, model: list[int] | Ints) -> Floats:
        """Return the log odds of adding each term to the model less each term in turn, and then
        to all of it, as (len(model) + 1, terms)."""
        absent = self.absent(model)
        size = (~absent @ self._free).astype(np.int64)[:, None]
        by_column = absent * (self._by_step[size] * self._free + self._bonus)
        odds = by_column.take(self.columns[0], 1) + self._of_terms
        if len(self._pairs):
            first, second = self.columns[:, self._pairs]
            new = absent * self._free
            both = new[:, first] * new[:, second] * (self._by_step[size + 1] - self._by_step[size])
            odds[:, self._pairs] += by_column[:, second] + both
        return odds

    def among(self, terms: Ints, log_factors: Floats) -> tuple["Prior", Ints]:
        """Return the prior over only these terms, and the columns that they have."""
        present, columns = np.unique(self.columns[:, terms], return_inverse=True)
        log_priors = self.log_priors[terms] + log_factors
        return Prior(columns.reshape(2, -1), log_priors, self.kept[present], self._by_size), present


class Quadratic(NamedTuple):
    """With coefficients b, the log-likelihood is `sum(scores * b) - b.T @ information @ b / 2`."""

    # The shape is (responses, terms).
    scores: Floats
    diagonal: Floats
    ridge: float
    degrees: float

    def log_bayes_factors(self, model: list[int] | Ints, rows: Floats) -> Floats:
        """Return the log Bayes factor of adding each term to the model less each term in turn,
        and then to all of it. `rows` are the model's rows of the information matrix."""
        if not len(model):
            variances = np.maximum(self.diagonal, 0)[None] + self.ridge
            return self._log_factors((self.scores**2).sum(axis=0), variances)
        identity = np.identity(len(model))
        inverse = dgesv(rows.take(model, 1) + self.ridge * identity, identity)[2]
        projected, coefficients = inverse @ rows, self.scores.take(model, 1) @ inverse
        scores = self.scores - coefficients @ rows
        # Leaving one term out changes the scores and variances by a matrix of rank one.
        scaled = projected / inverse.diagonal()[:, None]
        variances, squares = np.zeros((2, len(model) + 1, len(self.diagonal)))
        np.multiply(scaled, projected, out=variances[:-1])
        variances += np.maximum(self.diagonal - (projected * rows).sum(axis=0), 0) + self.ridge
        for score, coefficient in zip(scores, coefficients, strict=True):
            squares[:-1] += (score + coefficient[:, None] * scaled) ** 2
            squares[-1] += score**2
        return self._log_factors(squares, variances)

    def _log_factors(self, squares: Floats, variances: Floats) -> Floats:
        alone = np.log1p(np.maximum(self.diagonal, 0) / self.ridge)
        given = np.log(variances / self.ridge)
        return squares / variances / 2 + (DILUTION - self.degrees / 2) * given - DILUTION * alone


@dataclass(frozen=True, eq=False)
class Posterior:
    """The approximate posterior over the models that a shortlist of terms can make."""

    quadratic: Quadratic
    information: Floats
    prior: Prior

    def odds(self, model: list[int]) -> Floats:
        """Return the log odds of adding each term to the model less each term in turn, and then
        to all of it. A term that is already there has none."""
        terms, places = np.array(model, np.int64), np.arange(len(model))
        odds = self.quadratic.log_bayes_factors(terms, self.information.take(terms, 0))
        odds += self.prior.odds(terms)
        own = odds[places, terms]
        odds[:, terms] = -np.inf
        odds[places, terms] = own
        return odds

    def steps(self, model: list[int], odds: Floats | None = None) -> Floats:
        """Return what each step gains, as (len(model) + 1, terms).

        Row i swaps the model's i-th term for another, or drops it if that is the term itself.
        The last row adds a term.
        """
        gains = self.odds(model) if odds is None else odds
        places = np.arange(len(model)), np.array(model, np.int64)
        own = gains[places]
        gains[places] = 0
        gains[:-1] -= own[:, None]
        if len(model) >= MOST_TERMS:
            gains[-1] = -np.inf
        return gains

    def after(self, model: list[int], step: int) -> list[int]:
        """Return the model after a step, given as an index into the flattened `steps`."""
        place, term = divmod(step, len(self.information))
        return model[:place] + [term] * (term not in model) + model[place + 1 :]

    def climb(self, model: list[int]) -> list[int]:
        """Take the best step for as long as one gains."""
        for _ in range(4 * MOST_TERMS):
            gains = self.steps(model)
            if not gains.max() > _ROUNDING:
                break
            model = self.after(model, first_best(gains.ravel()))
        return model

    def coefficients(self, model: list[int]) -> Floats:
        """Return the model's coefficients, as (terms, responses)."""
        block = self.information[np.ix_(model, model)] + self.quadratic.ridge * np.eye(len(model))
        return solve(block, self.quadratic.scores[:, model].T)

    def walk(self, model: list[int], length: int, seed: int) -> list["Visit"]:
        """Sample models by a Metropolis chain that skips its rejections.

        It always moves, and weights each model by how long the plain chain would have stayed
        ("Rapid Convergence of Informed Importance Tempering").
        """
        visits: dict[frozenset[int], tuple[Visit, Floats, Floats]] = {}
        height = 0.0
        for chance in np.random.default_rng(seed).random(length).tolist():
            if (key := frozenset(model)) not in visits:
                odds = self.odds(model)
                gains = self.steps(model, odds.copy()).ravel()
                rates = np.exp(np.minimum(gains, 0)).cumsum()
                visits[key] = Visit(model, height, odds[:-1]), gains, rates
            visit, gains, rates = visits[key]
            visit.weight += 1 / max(rates[-1], 1e-200)
            if not rates[-1] > 0:
                break
            step = int(rates.searchsorted(chance * rates[-1]))
            model, height = self.after(visit.model, step), height + gains[step]
        return [visit for visit, _, _ in visits.values()]


@dataclass
class Visit:
    """A model that a walk has reached."""

    model: list[int]
    # The log posterior, less that of the first model of the walk.
    height: float
    # The log odds of each term in the place of each of the model's.
    odds: Floats
    weight: float = 0.0


def first_best(gains: Floats) -> int:
    """Return the first place whose gain equals the greatest but for rounding."""
    return int((gains >= gains.max() - _ROUNDING).argmax())
