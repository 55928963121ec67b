"""The loss, gradient and curvature of least squares and of logistic regression.

Terms are (terms, rows). Coefficients are (terms, responses), and a curvature matrix is over the
flattened coefficients, so that those of one column lie together.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clinrank.arrays import Floats, Ints
from clinrank.methods.common.design import sum_over_rows

# A sum of squares below this share of the one that it was subtracted from is rounding error.
NEGLIGIBLE = 1e-10

_LARGEST_EXPONENT = 700.0


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The loss is half the residual sum of squares."""

    terms: Floats
    targets: Floats  # (responses, rows), with mean 0
    rows: int

    @classmethod
    def of_gram(cls, gram: Floats, responses: int, rows: int) -> "LeastSquares":
        """From the products of the terms and then the targets, as a few rows that have the same."""
        from scipy.linalg.lapack import dpstrf

        factor, pivots, rank, _ = dpstrf(gram, lower=True)
        root = np.empty((len(gram), rank))
        root[pivots - 1] = np.tril(factor)[:, :rank]
        return cls(root[:-responses], root[-responses:], rows)

    @property
    def responses(self) -> int:
        return len(self.targets)

    def on(self, terms: Floats) -> "LeastSquares":
        return replace(self, terms=terms)

    def null(self) -> tuple[Floats, Floats]:
        """The coefficients that use only the first term, an intercept, and a row's curvature."""
        return np.zeros((len(self.terms), self.responses)), np.eye(self.responses)

    def slope(self, coefficients: Floats) -> tuple[float, Floats]:
        residuals = _predict(self.terms, coefficients) - self.targets
        return float(np.vdot(residuals, residuals)) / 2, self.terms @ residuals.T

    def curvature(self, coefficients: Floats) -> Floats:
        return self.terms @ self.terms.T

    def deviance(self, loss: float) -> float:
        """Up to a constant, with the error variance estimated."""
        return self.rows * np.log(max(loss, NEGLIGIBLE * self.rows))


@dataclass(frozen=True, eq=False)
class Logistic:
    """The loss is the negative log-likelihood. Every class must occur in `y`."""

    terms: Floats
    y: Ints
    classes: int

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def responses(self) -> int:
        return self.classes - 1

    @cached_property
    def contrasts(self) -> Floats:
        """(classes, responses), which turns responses into each class's log odds.

        With three or more classes it is orthonormal and sums to zero, so that a penalty on the
        coefficients treats all classes alike.
        """
        from scipy.linalg import helmert

        return np.array([[0.0], [1.0]]) if self.classes == 2 else helmert(self.classes).T

    def on(self, terms: Floats) -> "Logistic":
        return replace(self, terms=terms)

    def null(self) -> tuple[Floats, Floats]:
        """The coefficients that use only the first term, an intercept, and a row's curvature."""
        shares = np.bincount(self.y) / self.rows
        coefficients = np.zeros((len(self.terms), self.responses))
        coefficients[0] = np.log(shares / shares[0]) @ self.contrasts
        centred = self.contrasts - shares @ self.contrasts
        return coefficients, centred.T * shares @ centred

    def slope(self, coefficients: Floats) -> tuple[float, Floats]:
        def of_rows(terms: Floats, y: Ints) -> Floats:
            loss, residuals = self._errors(_predict(terms, coefficients), y)
            return np.append(terms @ residuals.T, loss)

        total = self._summed(of_rows, len(self.terms), work=self.terms.size / 4)
        return float(total[-1]), total[:-1].reshape(coefficients.shape)

    def curvature(self, coefficients: Floats) -> Floats:
        def of_two(terms: Floats, y: Ints) -> Floats:
            root_odds = np.exp(-np.abs(_predict(terms, coefficients)) / 2)
            weighted = terms * (root_odds / (1 + root_odds**2))
            return weighted @ weighted.T

        def of_many(terms: Floats, y: Ints) -> Floats:
            shares = _softmax(self.contrasts @ _predict(terms, coefficients))[0]
            by_class = np.array([(part := terms * root) @ part.T for root in np.sqrt(shares)])
            pairs = self.contrasts[:, :, None] * self.contrasts[:, None, :]
            second = np.tensordot(by_class, pairs, (0, 0)).transpose(0, 2, 1, 3)
            mean = (terms[:, None] * (self.contrasts.T @ shares)).reshape(coefficients.size, -1)
            return second.reshape(len(mean), -1) - mean @ mean.T

        size = coefficients.size
        work = self.rows * size * (1 + size / 60) / 2
        return self._summed(of_two if self.classes == 2 else of_many, size, work=work)

    def deviance(self, loss: float) -> float:
        return 2 * loss

    def _errors(self, predicted: Floats, y: Ints) -> tuple[float, Floats]:
        """The loss, and its derivative by each prediction."""
        if self.classes == 2:
            sign = 1.0 - 2.0 * y
            odds_of_wrong = np.exp(np.minimum(predicted * sign, _LARGEST_EXPONENT))
            return np.log1p(odds_of_wrong).sum(), sign * odds_of_wrong / (1 + odds_of_wrong)
        log_odds = self.contrasts @ predicted
        shares, log_total = _softmax(log_odds)
        own = y, np.arange(len(y))
        shares[own] -= 1
        return (log_total - log_odds[own]).sum(), self.contrasts.T @ shares

    def _summed(self, part: Callable[[Floats, Ints], Floats], width: int, work: float) -> Floats:
        return sum_over_rows(
            lambda a, b: part(self.terms[:, a:b], self.y[a:b]), self.rows, width, work
        )


Likelihood = LeastSquares | Logistic


def _predict(terms: Floats, coefficients: Floats) -> Floats:
    if 4 * np.count_nonzero(coefficients) < coefficients.size:
        used = np.flatnonzero(coefficients.any(axis=1))
        return coefficients[used].T @ terms[used]
    return coefficients.T @ terms


def _softmax(log_odds: Floats) -> tuple[Floats, Floats]:
    """Each class's probability, and the log of the sum of the odds."""
    largest = log_odds.max(axis=0)
    odds = np.exp(log_odds - largest)
    total = odds.sum(axis=0)
    return odds / total, largest + np.log(total)
