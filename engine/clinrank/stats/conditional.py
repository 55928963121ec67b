"""The conditional logistic likelihood, for matched sets and sites.

A stratum's likelihood is the probability of its outcomes given its number of events: their joint
probability, over the probability of that number. The latter is a Poisson-binomial probability,
which a discrete Fourier transform gives. With the stratum's intercept set so that the observed
number is the expected one, 13 frequencies give nine digits, whatever the stratum's size.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.glm import Derivatives, Family, Logistic, Matrix, centre_within, dense

# A stratum of n rows with an intercept of its own inflates a coefficient by about 1/n of itself.
# Above this size that is negligible, and the intercept is several times as quick.
LARGEST_EXACT = 500
_FREQUENCIES = 13
_MOST_STEPS = 200


class _Part(NamedTuple):
    """The derivatives of some strata. Their rows are in the order of `_Strata.rows`."""

    log_likelihood: float
    gradient: Floats
    weight: Floats
    # Each vector's outer product within a stratum adds to the negative Hessian, times its sign.
    vectors: Callable[[], Floats]
    signs: Floats


class _Strata:
    """Some strata, each with both outcomes, with their rows laid side by side."""

    def __init__(self, rows: Ints, y: Ints, strata: Ints):
        self.rows = rows[np.argsort(strata[rows], kind="stable")]
        self.starts = np.flatnonzero(np.diff(strata[self.rows], prepend=-1))
        self.sizes = np.diff(self.starts, append=len(rows))
        self.logistic = Logistic(y[self.rows])
        self.events = self.total(self.logistic.y)

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, values: Floats) -> Floats:
        return np.repeat(values, self.sizes, axis=-1)

    def with_intercepts(self, predictor: Floats) -> Derivatives:
        """Return the logistic derivatives, with each stratum's intercept at its best value."""
        predictor = predictor[self.rows]
        step = np.log(self.events / (self.sizes - self.events)) - self.total(predictor) / self.sizes
        for _ in range(_MOST_STEPS):
            predictor = predictor + self.spread(step)
            found = self.logistic.at(predictor)
            excess, weight = self.total(found.gradient), self.total(found.weight) + 1e-300
            if (np.abs(excess) < 1e-10 * (weight + 1e-4)).all():
                break
            step = np.clip(excess / weight, -1.5, 1.5)
        return found

    def profiled(self, predictor: Floats) -> _Part:
        """Return the profile likelihood, shifted to equal the conditional one under no effect."""
        from scipy.special import betaln

        found = self.with_intercepts(predictor)
        events, others, sizes = self.events, self.sizes - self.events, self.sizes
        null = events * np.log(events / sizes) + others * np.log(others / sizes)
        shift = (np.log(sizes + 1) + betaln(events + 1, others + 1) - null).sum()
        vector = found.weight / self.spread(np.sqrt(self.total(found.weight) + 1e-300))
        return _Part(
            found.log_likelihood + shift, found.gradient, found.weight, lambda: vector, -np.ones(1)
        )

    def exact(self, predictor: Floats) -> _Part:
        """Return the conditional likelihood."""
        found = self.with_intercepts(predictor)
        risk = self.logistic.y - found.gradient
        # The transform also counts totals that differ by a period, so these must be impossible
        # or lie six standard deviations away. An odd period keeps every factor away from zero.
        possible = np.maximum(self.events, self.sizes - self.events) + 1
        periods = np.minimum(possible, 7 + 6 * np.sqrt(self.total(found.weight))) // 2 * 2 + 1
        k = np.arange(min(_FREQUENCIES, int(periods.max()) // 2 + 1))[:, None]
        angles = 2j * np.pi * k / periods
        risks = self.spread(np.exp(angles)) * risk
        factors = risks + (1 - risk)
        risks /= factors
        shares = np.multiply.reduceat(factors, self.starts, axis=1) * np.exp(-angles * self.events)
        shares *= np.where(k == 0, 1, 2 * (2 * k < periods)) / periods
        probability = shares.real.sum(axis=0)
        shares /= probability
        weighted = np.multiply(self.spread(shares), risks, out=factors)
        expected = weighted.real.sum(axis=0)

        def vectors() -> Floats:
            scaled = self.spread(np.sqrt(shares)) * (risks - expected)
            return np.concatenate([scaled.real, scaled.imag])

        return _Part(
            found.log_likelihood - np.log(probability).sum(),
            self.logistic.y - expected,
            expected - np.einsum("ki,ki->i", weighted, risks).real,
            vectors,
            np.repeat([1.0, -1.0], len(k)),
        )

    def summing_matrix(self, vectors: Floats, columns: int) -> Matrix:
        """Return the sparse matrix that sums a term times each vector within each stratum."""
        from scipy.sparse import csr_array

        copies = vectors.size // len(self.rows)
        edges = np.append(0, np.tile(self.sizes, copies).cumsum())
        shape = len(edges) - 1, columns
        return csr_array((vectors.ravel(), np.tile(self.rows, copies), edges), shape)


class ConditionalLogistic(Family):
    """Logistic regression that compares rows only within a stratum.

    Strata are numbered from 0. One whose rows all have the same outcome says nothing, so its rows
    get a gradient and a weight of 0. A row's `weight` is only the diagonal part of the Hessian.
    """

    def __init__(self, y: Ints, strata: Ints):
        self.y, self.strata, self.rows = y, strata, len(y)
        sizes, events = np.bincount(strata), np.bincount(strata, y)
        mixed = (events > 0) & (events < sizes)
        self._groups = [
            (_Strata(np.flatnonzero(chosen[strata]), y, strata), likelihood)
            for chosen, likelihood in (
                (mixed & (sizes <= LARGEST_EXACT), _Strata.exact),
                (mixed & (sizes > LARGEST_EXACT), _Strata.profiled),
            )
            if chosen.any()
        ]

    def at(self, predictor: Floats) -> Derivatives:
        gradient, weight = np.zeros((2, self.rows))
        if not self._groups:
            return Derivatives(0.0, gradient, weight)
        parts = [(strata, likelihood(strata, predictor)) for strata, likelihood in self._groups]
        for strata, part in parts:
            gradient[strata.rows], weight[strata.rows] = part.gradient, part.weight

        @cache
        def matrices() -> list[Matrix]:
            return [strata.summing_matrix(part.vectors(), self.rows) for strata, part in parts]

        return Derivatives(
            sum(part.log_likelihood for _, part in parts),
            gradient,
            weight,
            lambda terms: np.vstack([dense(matrix @ terms.T) for matrix in matrices()]).T,
            np.concatenate([np.repeat(part.signs, len(strata.sizes)) for strata, part in parts]),
        )

    def scores(self, terms: Floats, predictor: Floats) -> Floats:
        gradient = self.at(predictor).gradient
        expected = self.y - gradient
        return centre_within(terms, self.strata, expected * (1 - expected)) * gradient
