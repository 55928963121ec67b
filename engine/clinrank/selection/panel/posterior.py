"""The posterior over models, in the quadratic approximation of the likelihood at one fit.

A model is a list of terms. In this approximation the odds of every model that is one step away
(one term added, dropped or swapped) cost a few small matrix products, and no pass over the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints

# The constants were set on the tuning suite of benchmarks/panel.py. The first two are the prior
# odds of one column against none, and of each larger panel against one with a column fewer.
_FIRST_COLUMN = 0.8
_FURTHER_COLUMN = 1.5
# However few columns are left, the prior odds of any one are at most these.
_GREATEST_ODDS = 0.4
# The prior odds of a further term for a column that is already in.
_FURTHER_TERM = 0.2
# In log odds. It is more than any term can cost, so a kept column is in every likely model.
_KEPT = 60.0
MOST_TERMS = 100
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Prior:
    """The prior over models. It costs more to add a column the more there are to choose from."""

    # Each term's two columns, numbered among `kept`, and its own log prior probability.
    columns: Ints
    log_priors: Floats
    kept: Bools
    # How many columns the table has, and how many of those are kept.
    width: int
    all_kept: int

    @cached_property
    def _by_size(self) -> Floats:
        """The log prior of one set of columns of each size."""
        sizes = np.arange(2 * MOST_TERMS + 8)
        odds = np.where(sizes == 0, _FIRST_COLUMN, _FURTHER_COLUMN)
        others = np.maximum(self.width - self.all_kept - sizes, 1)
        steps = np.log(np.minimum(odds * (sizes + 1) / others, _GREATEST_ODDS) / _FURTHER_TERM)
        return np.append(0.0, steps.cumsum())

    @cached_property
    def _of_terms(self) -> Floats:
        return self.log_priors + np.log(_FURTHER_TERM)

    @cached_property
    def _is_pair(self) -> Bools:
        return self.columns[0] != self.columns[1]

    def of(self, model: list[int]) -> float:
        """Return a model's log prior."""
        kept = self.kept[np.unique(self.columns[:, model])]
        return self._of_terms[model].sum() + self._by_size[(~kept).sum()] + _KEPT * kept.sum()

    def holders(self, model: list[int]) -> Floats:
        """Count each column's terms in the model less each term in turn, and then in all of it."""
        own = np.zeros((len(model) + 1, len(self.kept)))
        own[np.arange(len(model)), self.columns[:, model]] = 1
        return own.sum(axis=0) - own

    def odds(self, model: list[int]) -> Floats:
        """Return the log odds of adding each term to the model less each term in turn, and then
        to all of it, as (len(model) + 1, terms)."""
        absent = self.holders(model) == 0
        new = absent & ~self.kept
        size = (~absent & ~self.kept).sum(axis=1)
        steps = self._by_size[size[:, None] + np.arange(3)] - self._by_size[size, None]
        by_column = new * steps[:, 1:2] + _KEPT * (absent & self.kept)
        odds = by_column[:, self.columns[0]] + self._of_terms
        if len(pairs := self._pairs):
            first, second = self.columns[:, pairs]
            both = new[:, first] & new[:, second]
            odds[:, pairs] += by_column[:, second] + both * (steps[:, 2:] - 2 * steps[:, 1:2])
        return odds

    @cached_property
    def _pairs(self) -> Ints:
        return np.flatnonzero(self._is_pair)

    def among(self, terms: Ints, log_factors: Floats) -> tuple["Prior", Ints]:
        """Return the prior over only these terms, and the columns that they have."""
        present, columns = np.unique(self.columns[:, terms], return_inverse=True)
        log_priors = self.log_priors[terms] + log_factors
        own = columns.reshape(2, -1), log_priors, self.kept[present], self.width, self.all_kept
        return Prior(*own), present


class Quadratic(NamedTuple):
    """With coefficients b, the log-likelihood is `sum(scores * b) - b.T @ information @ b / 2`."""

    # The shape is (responses, terms).
    scores: Floats
    diagonal: Floats
    ridge: float
    degrees: float

    def log_bayes_factors(self, model: list[int], rows: Floats) -> Floats:
        """Return the log Bayes factor of adding each term to the model less each term in turn,
        and then to all of it. `rows` are the model's rows of the information matrix."""
        inverse = np.linalg.inv(rows[:, model] + self.ridge * np.eye(len(model)))
        projected, coefficients = inverse @ rows, self.scores[:, model] @ inverse
        score = self.scores - coefficients @ rows
        variance = np.maximum(self.diagonal - np.einsum("ij,ij->j", projected, rows), 0)
        # Leaving one term out changes both by a matrix of rank one.
        scaled = projected / inverse.diagonal()[:, None]
        variances = np.empty((len(model) + 1, len(variance)))
        variances[:-1], variances[-1] = scaled * projected, 0
        variances += variance + self.ridge
        squares = np.empty_like(variances)
        squares[:-1] = ((score[:, None] + coefficients[:, :, None] * scaled) ** 2).sum(axis=0)
        squares[-1] = (score**2).sum(axis=0)
        return (squares / variances - self.degrees * np.log(variances / self.ridge)) / 2


@dataclass(frozen=True, eq=False)
class Posterior:
    """The approximate posterior over the models that a shortlist of terms can make."""

    quadratic: Quadratic
    information: Floats
    prior: Prior

    def odds(self, model: list[int]) -> Floats:
        """Return the log odds of adding each term to the model less each term in turn, and then
        to all of it. A term that is already there has none."""
        odds = self.quadratic.log_bayes_factors(model, self.information[model])
        odds += self.prior.odds(model)
        own = odds[np.arange(len(model)), model]
        odds[:, model] = -np.inf
        odds[np.arange(len(model)), model] = own
        return odds

    def steps(self, model: list[int], odds: Floats | None = None) -> Floats:
        """Return what each step gains, as (len(model) + 1, terms).

        Row i swaps the model's i-th term for another, or drops it if that is the term itself.
        The last row adds a term.
        """
        gains = self.odds(model) if odds is None else odds
        places = np.arange(len(model))
        own = gains[places, model]
        gains[places, model] = 0
        gains[:-1] -= own[:, None]
        if len(model) >= MOST_TERMS:
            gains[-1] = -np.inf
        return gains

    def after(self, model: list[int], step: int) -> list[int]:
        """Return the model after a step, given as an index into the flattened `steps`."""
        place, term = divmod(int(step), len(self.information))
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
        return np.linalg.solve(block, self.quadratic.scores[:, model].T)

    def walk(self, model: list[int], length: int, seed: int) -> Iterator["Visit"]:
        """Sample models by a Metropolis chain that skips its rejections.

        It always moves, and weights each model by how long the plain chain would have stayed
        ("Rapid Convergence of Informed Importance Tempering").
        """
        height = 0.0
        for chance in np.random.default_rng(seed).random(length):
            odds = self.odds(model)
            gains = self.steps(model, odds.copy()).ravel()
            rates = np.exp(np.minimum(gains, 0)).cumsum()
            yield Visit(model, height, 1 / max(rates[-1], 1e-200), odds[:-1])
            if not rates[-1] > 0:
                return
            step = int(rates.searchsorted(chance * rates[-1]))
            model, height = self.after(model, step), height + gains[step]


class Visit(NamedTuple):
    model: list[int]
    # The log posterior, less that of the first model of the walk.
    height: float
    weight: float
    # The log odds of each term in the place of each of the model's.
    odds: Floats


def first_best(gains: Floats) -> int:
    """Return the first place whose gain equals the greatest but for rounding."""
    return int((gains >= gains.max() - _ROUNDING).argmax())
