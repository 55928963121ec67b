"""The Newton solver for every regression, and the linear, logistic and multinomial likelihoods.

A `Family` holds an outcome and gives its log-likelihood as a function of the linear predictor.
`fit` maximises it. The other families are in `conditional.py` and `cox.py`. A design matrix,
`terms`, has the shape (terms, rows), is dense or SciPy sparse, and has no row of ones.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.stats.blocks import sum_over_rows

# A dense array or a SciPy sparse matrix.
Matrix = Any

# The ridge on every standardised term. It is too weak to move an estimate that exists, yet it
# keeps a separated or collinear one finite.
FAINT_RIDGE = 1e-8
# The squared length of a Newton step, in standard errors, at which a fit has converged.
CONVERGED = 1e-13
# A sum of squares below this share of the one that it was subtracted from is rounding error.
NEGLIGIBLE = 1e-10
# A standardised coefficient with a larger variance than this is held only by the faint ridge.
_UNBOUNDED_VARIANCE = 1e3
_MOST_STEPS = 100
_MOST_HALVINGS = 30
# A step may move a row's linear predictor by this much, or by the predictor's present range.
_LONGEST_STEP = 8.0


def dense(matrix: Matrix) -> Floats:
    """Return a dense or sparse matrix as a dense array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def times(matrix: Matrix, factors: Matrix) -> Matrix:
    """Multiply a dense or sparse matrix element by element, keeping it as it is stored."""
    return matrix * factors if isinstance(matrix, np.ndarray) else matrix.multiply(factors).tocsr()


def gram(terms: Matrix, weights: Floats | None = None, others: Matrix | None = None) -> Floats:
    """Return `terms @ diag(weights) @ others.T`, where `others` defaults to `terms`."""
    if others is not None:
        return dense(terms @ (others if weights is None else times(others, weights)).T)
    if not isinstance(terms, np.ndarray):
        # A sparse matrix's full rows, such as the intercept's, are far quicker as dense ones.
        terms = terms.tocsr()
        is_full = np.diff(terms.indptr) > terms.shape[1] // 4
        full, rare = terms[is_full].toarray(), terms[~is_full]
        cross = gram(rare, weights, full)
        total = np.block([[gram(rare, weights, rare), cross], [cross.T, gram(full, weights)]])
        places = np.argsort(np.argsort(is_full, kind="stable"))
        return total[np.ix_(places, places)]

    def of_rows(rows: slice) -> Floats:
        block = terms[:, rows]
        if weights is not None and weights[rows].min(initial=0) < 0:
            return (block * weights[rows]) @ block.T
        # BLAS multiplies a matrix by itself in half the time.
        block = block if weights is None else block * np.sqrt(weights[rows])
        return block @ block.T

    size, rows = terms.shape
    return sum_over_rows(of_rows, rows, size, work=terms.size * (1 + size / 60))


def group_sums(values: Floats, groups: Ints) -> Floats:
    """Sum each row of `values` within groups numbered from 0, giving (len(values), groups)."""
    size = groups.max(initial=-1) + 1
    return np.array([np.bincount(groups, row) for row in values], float).reshape(len(values), size)


def centre_within(values: Floats, groups: Ints, weights: Floats) -> Floats:
    """Subtract from each row of `values` its weighted mean in each group."""
    totals = np.maximum(np.bincount(groups, weights), np.finfo(float).tiny)
    return values - (group_sums(values * weights, groups) / totals)[:, groups]


@dataclass(frozen=True, eq=False)
class Derivatives:
    """A log-likelihood and its derivatives with respect to each row's linear predictor.

    The negative Hessian is `diag(weight)` where rows are independent. Strata and risk sets tie
    rows together, and add `C.T @ diag(factors) @ C`, where `coupling(terms)` is `terms @ C.T`.
    """

    log_likelihood: float
    # Observed less expected, times the sample weight. A multinomial's is (responses, rows).
    gradient: Floats
    weight: Floats
    coupling: Callable[[Matrix], Floats] | None = None
    factors: Floats | None = None

    def information(self, terms: Matrix, others: Matrix | None = None) -> Floats:
        """Return the information matrix of `terms`, or its block between them and `others`."""
        total = gram(terms, self.weight, others)
        if self.coupling is not None and self.factors is not None:
            coupled = None if others is None else self.coupling(others)
            total += gram(self.coupling(terms), self.factors, coupled)
        return total

    def information_diagonal(self, terms: Matrix) -> Floats:
        """Return each term's own information, without forming the matrix."""
        total = times(terms, terms) @ self.weight
        if self.coupling is not None and self.factors is not None:
            total += self.coupling(terms) ** 2 @ self.factors
        return total


class Family(ABC):
    """An outcome and its likelihood."""

    rows: int
    # The intercept of the model with no terms, or None if strata or a baseline hazard absorb it.
    null_intercept: Any = None
    # The shape of one term's coefficients.
    shape: tuple[int, ...] = ()

    @abstractmethod
    def at(self, predictor: Floats) -> Derivatives:
        """Return the log-likelihood and its derivatives at this linear predictor."""

    def scores(self, terms: Floats, predictor: Floats) -> Floats:
        """Return each row's share of each coefficient's gradient, as (coefficients, rows)."""
        return (terms[:, None] * self.at(predictor).gradient).reshape(-1, self.rows)


class Linear(Family):
    """Least squares, with an intercept for each stratum. `at` takes the error variance as 1."""

    def __init__(self, y: Floats, weights: Floats | None = None, strata: Ints | None = None):
        self.y, self.rows, self.strata = y, len(y), strata
        self.weights = np.ones(len(y)) if weights is None else weights
        if strata is None:
            self.null_intercept = np.average(y, weights=weights)

    @cached_property
    def degrees_of_freedom(self) -> int:
        """The number of rows that count, less the intercepts of the strata."""
        absorbed = () if self.strata is None else np.bincount(self.strata, self.weights)
        return int(np.count_nonzero(self.weights) - np.count_nonzero(absorbed))

    @cached_property
    def _coupling(self) -> tuple[Any, ...]:
        if self.strata is None:
            return ()
        from scipy.sparse import csc_array

        sums = csc_array((self.weights, self.strata, np.arange(self.rows + 1)))
        totals = np.bincount(self.strata, self.weights)
        return lambda terms: dense(sums @ terms.T).T, -1 / np.where(totals > 0, totals, np.inf)

    def at(self, predictor: Floats) -> Derivatives:
        residuals = self._within((self.y - predictor)[None])[0]
        gradient = self.weights * residuals
        return Derivatives(-(gradient @ residuals) / 2, gradient, self.weights, *self._coupling)

    def scores(self, terms: Floats, predictor: Floats) -> Floats:
        return super().scores(self._within(terms), predictor)

    def _within(self, values: Floats) -> Floats:
        return values if self.strata is None else centre_within(values, self.strata, self.weights)


class Logistic(Family):
    """Logistic regression of an outcome that is 0 or 1."""

    def __init__(self, y: Ints | Floats, weights: Floats | None = None):
        self.y, self.rows, self.weights = y.astype(np.float64), len(y), weights
        share = np.clip(np.average(self.y, weights=weights), 1e-12, 1 - 1e-12)
        self.null_intercept = np.log(share / (1 - share))

    def at(self, predictor: Floats) -> Derivatives:
        # The odds of the less likely class cannot overflow.
        odds = np.exp(-np.abs(predictor))
        smaller = odds / (1 + odds)
        excess = self.y - (predictor > 0)
        each = excess * predictor - np.log1p(odds)
        gradient = excess + np.where(predictor > 0, smaller, -smaller)
        weight = smaller * (1 - smaller)
        if self.weights is None:
            return Derivatives(each.sum(), gradient, weight)
        return Derivatives(
            float(each @ self.weights), gradient * self.weights, weight * self.weights
        )


@dataclass(frozen=True, eq=False)
class _MultinomialDerivatives(Derivatives):
    """Its `weight` is (responses, responses, rows), and a term's coefficients lie together."""

    def information(self, terms: Matrix, others: Matrix | None = None) -> Floats:
        size, other_size = terms.shape[0], (terms if others is None else others).shape[0]
        responses = len(self.weight)
        total = np.empty((size, responses, other_size, responses))
        for a, b in zip(*np.tril_indices(responses), strict=True):
            total[:, a, :, b] = total[:, b, :, a] = gram(terms, self.weight[a, b], others)
        return total.reshape(size * responses, other_size * responses)

    def information_diagonal(self, terms: Matrix) -> Floats:
        """Return each term's own block, as (terms, responses, responses)."""
        blocks = times(terms, terms) @ self.weight.reshape(-1, self.weight.shape[-1]).T
        return blocks.reshape(-1, *self.weight.shape[:2])


class Multinomial(Family):
    """Multinomial logistic regression, with `classes - 1` responses for each term.

    `contrasts @ predictor` gives the classes' log odds. With three or more classes the contrasts
    are orthonormal and sum to zero, so that a penalty treats all classes alike.
    """

    def __init__(self, y: Ints, classes: int, weights: Floats | None = None):
        from scipy.linalg import helmert

        self.y, self.rows, self.shape = y, len(y), (classes - 1,)
        self.weights = np.ones(len(y)) if weights is None else weights
        self.contrasts = np.array([[0.0], [1.0]]) if classes == 2 else helmert(classes).T
        sizes = np.maximum(np.bincount(y, weights, classes), 1e-12)
        self.null_intercept = np.log(sizes / sizes[0]) @ self.contrasts

    def probabilities(self, predictor: Floats) -> Floats:
        """Return each class's probability, as (classes, rows)."""
        log_odds = self.contrasts @ predictor
        odds = np.exp(log_odds - log_odds.max(axis=0))
        return odds / odds.sum(axis=0)

    def at(self, predictor: Floats) -> Derivatives:
        shares = self.probabilities(predictor)
        own = np.maximum(shares[self.y, np.arange(self.rows)], np.finfo(float).tiny)
        mean = self.contrasts.T @ shares
        weight = (self.contrasts.T[:, None] * self.contrasts.T) @ shares - mean[:, None] * mean
        gradient = (self.contrasts.T[:, self.y] - mean) * self.weights
        return _MultinomialDerivatives(
            float(np.log(own) @ self.weights), gradient, weight * self.weights
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted regression. Its covariances are over the terms, without the intercept."""

    family: Family
    # The shape is (terms,), or (terms, responses) for a multinomial.
    coefficients: Floats
    # It is 0 for a family that has none.
    intercept: Any
    # This is `intercept + coefficients.T @ terms + offset`.
    predictor: Floats
    derivatives: Derivatives
    converged: bool
    # The penalised information of `_design`, which is centred and has the intercept.
    _information: Floats
    _design: Matrix
    _variances: Floats

    @property
    def log_likelihood(self) -> float:
        """The unpenalised log-likelihood. A linear model's has its error variance estimated."""
        if not isinstance(self.family, Linear):
            return float(self.derivatives.log_likelihood)
        rows = max(self.family.degrees_of_freedom, 1)
        variance = max(-2 * self.derivatives.log_likelihood / rows, np.finfo(float).tiny)
        return float(-rows / 2 * (np.log(2 * np.pi * variance) + 1))

    @property
    def residual_degrees_of_freedom(self) -> int:
        """The degrees of freedom of a linear model's t and F tests."""
        rows = self.family.degrees_of_freedom if isinstance(self.family, Linear) else None
        rank = len(self._inverse) - round(self._ridge_shares.sum())
        return (self.family.rows if rows is None else rows) - rank

    @property
    def dispersion(self) -> float:
        """A linear model's error variance, and 1 for any other."""
        if not isinstance(self.family, Linear):
            return 1.0
        left = self.residual_degrees_of_freedom
        return -2 * self.derivatives.log_likelihood / left if left > 0 else np.nan

    @property
    def covariance(self) -> Floats:
        """The model-based covariance of the flattened coefficients."""
        return self.dispersion * self.inverse_information

    @property
    def inverse_information(self) -> Floats:
        """The covariance before a linear model's error variance scales it."""
        return self._inverse[self._own, self._own]

    @property
    def unbounded(self) -> Bools:
        """Which coefficients are infinite, or are left undefined by the other terms."""
        unbounded = self._ridge_shares > _UNBOUNDED_VARIANCE * FAINT_RIDGE
        return unbounded[self._own].reshape(self.coefficients.shape)

    def influence(self) -> Floats:
        """Return how far each row moves each coefficient (dfbeta), as (coefficients, rows)."""
        return self._inverse[self._own] @ self.family.scores(dense(self._design), self.predictor)

    def robust_covariance(self, clusters: Ints | None = None) -> Floats:
        """Return the sandwich covariance, with no small-sample factor."""
        influence = self.influence() if clusters is None else group_sums(self.influence(), clusters)
        return influence @ influence.T

    @cached_property
    def _inverse(self) -> Floats:
        return solve(self._information, np.eye(len(self._information)))

    @property
    def _own(self) -> slice:
        return slice(len(self._inverse) - self.coefficients.size, None)

    @property
    def _ridge_shares(self) -> Floats:
        """The share of each coefficient's precision that comes from the faint ridge."""
        return self._inverse.diagonal() * self._variances * FAINT_RIDGE


def fit(
    family: Family,
    terms: Matrix,
    *,
    offset: Floats | None = None,
    ridge: float | Floats = 0.0,
    start: Floats | None = None,
    tolerance: float = CONVERGED,
    intercept: bool = True,
) -> Fit:
    """Maximise the log-likelihood less `sum(ridge * coefficients**2) / 2` by Newton's method.

    `ridge` is one number or one for each term. The intercept is added here if the family has
    one, and is not penalised. Without `intercept`, standardised terms are used as they are, which
    saves a copy. `start` is a guess at the coefficients.
    """
    first = int(intercept and family.null_intercept is not None)
    size = terms.shape[0]
    design, means, variances = (
        _design(terms, first) if intercept else (terms, np.zeros(size), np.ones(size))
    )
    at = np.zeros((design.shape[0], *family.shape))
    if start is not None:
        at[first:] = start
    predictor = (design.T @ at).T + (0.0 if offset is None else offset)
    if first:
        at[0] = family.null_intercept - predictor.mean(axis=-1)
        predictor += at[0][..., None]

    responses = int(np.prod(family.shape))
    penalty = FAINT_RIDGE * variances
    penalty[:first] = 0.0 if isinstance(family, Linear) else FAINT_RIDGE / 1e4
    penalty[first:] += ridge
    penalty = np.repeat(penalty, responses)
    derivatives = family.at(predictor)

    def objective(at: Floats) -> float:
        return float(derivatives.log_likelihood - penalty @ at.ravel() ** 2 / 2)

    def objective_at(length: float) -> float:
        nonlocal derivatives
        derivatives = family.at(predictor + length * move)
        return objective(at + length * step)

    for _ in range(_MOST_STEPS):
        information = derivatives.information(design) + np.diag(penalty)
        gradient = (design @ derivatives.gradient.T).ravel() - penalty * at.ravel()
        step = solve(information, gradient).reshape(at.shape)
        move = (design.T @ step).T
        converged = isinstance(family, Linear) or gradient @ step.ravel() < tolerance
        longest = max(_LONGEST_STEP, np.ptp(predictor))
        length = 1.0 if converged else longest / max(np.abs(move).max(), longest)
        length = backtrack(objective_at, -np.inf if converged else objective(at), length)
        at, predictor = at + length * step, predictor + length * move
        if converged or not length:
            break

    shift = means @ at[first:]
    return Fit(
        family,
        at[first:],
        at[0] - shift if first else 0.0,
        predictor if first else predictor + np.asarray(shift)[..., None],
        derivatives,
        bool(converged),
        information,
        design,
        np.repeat(variances, responses),
    )


def backtrack(objective_at: Callable[[float], float], before: float, length: float = 1.0) -> float:
    """Halve a step's length until the objective does not fall, and return it, or else 0.

    The last call of `objective_at` is at the length that is returned.
    """
    for halvings in range(_MOST_HALVINGS):
        if objective_at(length / 2**halvings) >= before - 1e-12 * (1 + abs(before)):
            return length / 2**halvings
    objective_at(0.0)
    return 0.0


def solve(information: Floats, right: Floats) -> Floats:
    """Solve a positive definite system. The diagonal is raised if rounding has spoilt that."""
    from scipy.linalg.lapack import dposv

    if not len(information):
        return right
    for lift in (0.0, 1e-12, 1e-9, 1e-6, 1e-3, 1.0, 3.0):
        _, solution, failed = dposv(
            information + np.diag(lift * (abs(information.diagonal()) + 1e-100)), right
        )
        if not failed:
            return solution
    raise np.linalg.LinAlgError("The information matrix is not finite.")


def _design(terms: Matrix, intercepts: int) -> tuple[Matrix, Floats, Floats]:
    """Return the terms under a row of ones, the means taken out, and each row's mean square.

    Dense terms are centred, so that a large mean, such as a date's, costs no precision.
    """
    size, rows = terms.shape
    if isinstance(terms, np.ndarray):
        means = terms.mean(axis=1)
        if size and rows:  # A constant term must become exactly zero.
            means = np.where(np.ptp(terms, axis=1) > 0, means, terms[:, 0])
        design = np.empty((intercepts + size, rows))
        design[:intercepts] = 1.0
        np.subtract(terms, means[:, None], out=design[intercepts:])
        squares = np.einsum("ij,ij->i", design, design)
    else:
        from scipy import sparse

        cells, means = np.arange(intercepts * rows), np.zeros(size)
        edges = rows * np.arange(intercepts + 1)
        ones = sparse.csr_array((np.ones(len(cells)), cells, edges), (intercepts, rows))
        design = sparse.vstack([ones, terms], format="csr", dtype=np.float64)
        squares = times(design, design) @ np.ones(rows)
    return design, means, np.where(squares > 0, squares / rows, 1.0)
