"""The loss, gradient and curvature of least squares and of logistic regression.

Terms are (terms, rows). Coefficients are (terms, responses), and a curvature matrix is over the
flattened coefficients, so that those of one column lie together.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clinrank.core.arrays import Floats, Ints, summing_kernel
from clinrank.stats import blocks


def sum_over_rows(part, rows, width, work):
    return blocks.sum_over_rows(lambda some: part(some.start, some.stop), rows, width, work)


# A sum of squares below this share of the one that it was subtracted from is rounding error.
NEGLIGIBLE = 1e-10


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

        # A pivot that is only rounding error would add its far larger root to exact dependences.
        factor, pivots, rank, _ = dpstrf(gram, tol=NEGLIGIBLE / 100 * rows, lower=True)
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
        def of_two(start: int, stop: int) -> Floats:
            return _binary_slope(self.terms, self.y, coefficients.ravel(), start, stop)

        def of_many(start: int, stop: int) -> Floats:
            terms, own = self.terms[:, start:stop], (self.y[start:stop], np.arange(stop - start))
            log_odds = self.contrasts @ _predict(terms, coefficients)
            shares, log_total = _softmax(log_odds)
            shares[own] -= 1
            return np.append(
                terms @ (self.contrasts.T @ shares).T, (log_total - log_odds[own]).sum()
            )

        part = of_two if self.classes == 2 else of_many
        total = sum_over_rows(
            part, self.rows, len(self.terms), work=self.terms.size + 10 * self.rows
        )
        return float(total[-1]), total[:-1].reshape(coefficients.shape)

    def curvature(self, coefficients: Floats) -> Floats:
        def of_two(start: int, stop: int) -> Floats:
            terms = self.terms[:, start:stop]
            root_odds = np.exp(-np.abs(_predict(terms, coefficients)) / 2)
            weighted = terms * (root_odds / (1 + root_odds**2))
            return weighted @ weighted.T

        def of_many(start: int, stop: int) -> Floats:
            terms = self.terms[:, start:stop]
            shares = _softmax(self.contrasts @ _predict(terms, coefficients))[0]
            by_class = np.array([(part := terms * root) @ part.T for root in np.sqrt(shares)])
            pairs = self.contrasts[:, :, None] * self.contrasts[:, None, :]
            second = np.tensordot(by_class, pairs, (0, 0)).transpose(0, 2, 1, 3)
            mean = (terms[:, None] * (self.contrasts.T @ shares)).reshape(coefficients.size, -1)
            return second.reshape(len(mean), -1) - mean @ mean.T

        size = coefficients.size
        work = self.rows * size * (1 + size / 60) / 2
        return sum_over_rows(of_two if self.classes == 2 else of_many, self.rows, size, work)

    def deviance(self, loss: float) -> float:
        return 2 * loss


Likelihood = LeastSquares | Logistic


@summing_kernel
def _binary_slope(terms: Floats, y: Ints, coefficients: Floats, start: int, stop: int) -> Floats:
    """The gradient of these rows' loss, and lastly that loss."""
    found, rows = np.zeros(len(terms) + 1), np.zeros(stop - start)
    for j in range(len(terms)):
        term, coefficient = terms[j, start:stop], coefficients[j]
        for i in range(len(rows) if coefficient else 0):
            rows[i] += coefficient * term[i]
    loss, product = 0.0, 1.0
    for i, label in enumerate(y[start:stop]):
        sign = 1.0 - 2.0 * label
        wrong = rows[i] * sign  # the log odds of the other class
        smaller = np.exp(-abs(wrong))
        rows[i] = sign * max(smaller, 1.0 * (wrong > 0)) / (1 + smaller)
        loss, product = loss + max(wrong, 0.0), product * (1 + smaller)
        if product > 1e100:  # one logarithm serves many rows
            loss, product = loss + np.log(product), 1.0
    for j in range(len(terms)):
        term, total = terms[j, start:stop], 0.0
        for i in range(len(rows)):
            total += term[i] * rows[i]
        found[j] = total
    found[-1] = loss + np.log(product)
    return found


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
