"""Ridge and maximum-likelihood fits by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.likelihood import Likelihood, Logistic

# Too weak to move an estimate that exists, yet it keeps a separated or collinear one finite.
FAINT_RIDGE = 1e-8

# The squared length of a step, in standard errors, at which the fit has converged.
CONVERGED = 1e-14
_MOST_STEPS = 500
_MOST_SECANTS = 40
_MOST_HALVINGS = 40
_STEP_OVERHEAD = 50_000  # in cells


@dataclass(frozen=True, eq=False)
class Fit:
    model: Likelihood
    ridge: Floats  # for each coefficient
    coefficients: Floats  # (terms, responses)
    loss: float  # without the penalty
    # The penalised curvature as it was last computed, which is enough to start a similar fit.
    rough_curvature: Floats

    @cached_property
    def covariance(self) -> Floats:
        """The inverse of the penalised curvature, over the flattened coefficients."""
        curvature = self.model.curvature(self.coefficients) + np.diag(self.ridge)
        return _solver(curvature)(np.eye(len(curvature)))


def fit_logistic(terms: Floats, y: Ints, classes: int = 2, ridge: float = FAINT_RIDGE) -> Fit:
    """Of standardised (terms, rows). The first coefficient is an intercept, which is added here.

    The penalty is `ridge / 2` times the other coefficients' sum of squares.
    """
    model = Logistic(np.vstack([np.ones(len(y)), terms]), y, classes)
    return fit_ridge(model, np.append(FAINT_RIDGE, np.full(len(terms), ridge)))


def fit_ridge(
    model: Likelihood,
    ridge: Floats,
    start: Floats | None = None,
    curvature: Floats | None = None,
    tolerance: float = CONVERGED,
) -> Fit:
    """Minimise the loss plus half of each term's `ridge` times its squared coefficients.

    The curvature costs far more than a gradient, so it is corrected by BFGS updates, and computed
    anew only when those converge slowly. `curvature` is a guess at it near `start`.
    """
    shape = len(model.terms), model.responses
    ridge = np.repeat(ridge, model.responses)

    def evaluate(at: Floats) -> tuple[float, Floats]:
        loss, gradient = model.slope(at.reshape(shape))
        return loss + float(ridge * at @ at) / 2, gradient.ravel() + ridge * at

    at = np.zeros(len(ridge)) if start is None else start.ravel()
    objective, gradient = evaluate(at)
    arithmetic = model.terms.size / (model.terms.size + _STEP_OVERHEAD)  # its share of a step
    steps_worth_a_curvature = min(int(arithmetic * len(at) / 20), _MOST_SECANTS)
    secants: list[tuple[Floats, Floats]] = []
    solve = None if curvature is None else _solver(curvature)
    previous = np.inf
    for _ in range(_MOST_STEPS):
        if solve is None:
            curvature = model.curvature(at.reshape(shape)) + np.diag(ridge)
            solve, secants = _solver(curvature), []
        step = -_corrected(solve, secants, gradient)
        decrement = float(-gradient @ step)
        if decrement < tolerance:
            at, objective = at + step, objective - decrement / 2
            break
        length, objective, moved = descend(evaluate, at, step, objective)
        at = at + length * step
        if (moved - gradient) @ step > 0:
            secants.append((length * step, moved - gradient))
        slow = decrement > previous / 100 and len(secants) > steps_worth_a_curvature
        if slow or length < 0.25:
            solve = None
        gradient, previous = moved, decrement
    assert curvature is not None
    return Fit(model, ridge, at.reshape(shape), objective - float(ridge * at @ at) / 2, curvature)


def descend(
    evaluate: Callable[[Floats], tuple[float, Floats]], at: Floats, step: Floats, objective: float
) -> tuple[float, float, Floats]:
    """Halve `step` until it does no harm. Gives its share, and the objective and gradient there."""
    for halvings in range(_MOST_HALVINGS):
        length = 0.5**halvings
        reached, gradient = evaluate(at + length * step)
        if reached <= objective + 1e-12 * (1 + abs(objective)):
            break
    return length, reached, gradient


def _solver(curvature: Floats) -> Callable[[Floats], Floats]:
    from scipy.linalg.lapack import dpotrf, dpotrs

    factor, failed = dpotrf(curvature.T)
    if failed:  # rounding outweighed the ridge
        return _solver(curvature + 1e-12 * curvature.max() * np.eye(len(curvature)))
    return lambda right: dpotrs(factor, right)[0]


def _corrected(
    solve: Callable[[Floats], Floats], secants: list[tuple[Floats, Floats]], gradient: Floats
) -> Floats:
    """Nocedal's two-loop recursion."""
    weights = []
    for step, change in reversed(secants):
        weights.append(step @ gradient / (step @ change))
        gradient = gradient - weights[-1] * change
    direction = solve(gradient)
    for step, change in secants:
        direction += (weights.pop() - change @ direction / (step @ change)) * step
    return direction
