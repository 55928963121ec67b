"""The group lasso along a path of penalties, by proximal Newton steps on a working set."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from clinrank.core import progress
from clinrank.core.arrays import Bools, Floats, Ints, summing_kernel
from clinrank.core.outcome import Outcome, Target
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.details import Details
from clinrank.methods.linear.predictors import Regression, regression
from clinrank.methods.linear.ridge import Ridge
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores, tiers_of
from clinrank.methods.terms import gram_cost, serial_if_thin, term_count
from clinrank.stats.glm import CONVERGED, FAINT_RIDGE, backtrack

# As shares of the smallest penalty that keeps every column out.
PATH = np.geomspace(1, 1e-3, 46)
_PATH_TOLERANCE = 1e-2
_STRIDE = 8  # along the path, on the way to a given penalty
# Past twice the best model's columns and this many more, the BIC is taken not to fall again.
_PATIENCE = 10
_SAME_BIC = 1e-6
_MOST_STEPS = 200
_MOST_SWEEPS = 2000
_ROUNDING = 1 + 1e-10
_COPY = "left out: it repeats another column exactly"


class LassoOptions(Spec):
    penalty: float | None = Field(None, ge=1e-6, le=10)
    """The weight of the standardised coefficients against the mean loss. By default, the one on
    the path whose columns, refitted without it, have the lowest BIC. On a wide table it is lower
    if that is expected to predict clearly better."""


@summing_kernel
def _descend_by_groups(
    hessian: Floats, gradient: Floats, at: Floats, starts: Ints, penalties: Floats, tolerance: float
) -> None:
    """Minimise a quadratic plus each group's penalty times its length, by coordinate descent.

    The Hessian is diagonal within groups. `at`, and the `gradient` there, are updated in place.
    """
    pull = np.empty(len(at))
    for _ in range(_MOST_SWEEPS):
        moved = 0.0
        for group in range(len(penalties)):
            first, stop, penalty, strength = starts[group], starts[group + 1], penalties[group], 0.0
            for i in range(first, stop):
                pull[i] = hessian[i, i] * at[i] - gradient[i]
                strength += pull[i] ** 2
            length = 0.0
            while strength > (penalty * _ROUNDING) ** 2:  # Newton's method for the group's length
                total = derivative = 0.0
                for i in range(first, stop):
                    divisor = hessian[i, i] * length + penalty
                    total += (pull[i] / divisor) ** 2
                    derivative += (pull[i] / divisor) ** 2 * hessian[i, i] / divisor
                step = total * (np.sqrt(total) - 1) / derivative
                length += step
                if not step > 1e-9 * length or stop - first == 1:
                    break
            for i in range(first, stop):
                change = pull[i] * length / (hessian[i, i] * length + penalty) - at[i]
                if change != 0:
                    at[i] += change
                    moved += hessian[i, i] * change**2
                    for j in range(len(at)):
                        gradient[j] += hessian[i, j] * change
        if moved < tolerance:
            return


class _Lasso:
    """The solution at one penalty after another, each started from the last."""

    def __init__(self, model: Regression) -> None:
        self.model = model
        self.weights = np.sqrt(np.maximum(model.sizes, 1)) * model.rows
        fixed = model.terms_of(np.zeros(len(self.weights), np.bool_))
        start = np.zeros((len(fixed), model.responses))
        start[fixed] = Ridge.of(model.keeping(fixed)).coefficients
        self.move_to(start)

    def move_to(self, coefficients: Floats) -> None:
        model, used = self.model, np.flatnonzero(coefficients.any(axis=1))
        few = used if 4 * len(used) < len(coefficients) else slice(None)
        predictor = coefficients[few].T @ model.terms[few]
        self.coefficients = coefficients
        self.derivatives = model.family.at(predictor.reshape(*model.family.shape, -1))
        self.loss = -self.derivatives.log_likelihood
        self.gradient = -(model.terms @ np.atleast_2d(self.derivatives.gradient).T)
        self.sizes = model.norms(coefficients)
        # For each column that is out, the penalty below which it would come in.
        self.entry_penalties = model.norms(self.gradient) / self.weights

    def solve(self, penalty: float, tolerance: float) -> None:
        working = np.zeros(len(self.weights), np.bool_)
        stale, previous = True, np.inf
        for _ in range(_MOST_STEPS):
            entering = self._entering(penalty, working)
            if stale or entering.any():
                working = entering | (self.sizes > 0)
                self._quadratic = _Quadratic(self, working)
            penalties = penalty * self.weights[working]
            step, decrement = self._quadratic.step(self, penalties, tolerance)
            if decrement < tolerance and not entering.any():
                if tolerance <= CONVERGED:
                    self.move_to(self.coefficients + step)
                return
            self._take(step, penalty)
            if tolerance > CONVERGED:  # on the path, it is enough to be far nearer than before
                tolerance = max(tolerance, decrement * _PATH_TOLERANCE)
            stale, previous = decrement > previous / 20, decrement

    def refitted_loss(self) -> float:
        """Return the unpenalised loss of the columns in use, as one Newton step predicts it."""
        return self.loss - self._quadratic.expected_fall(self)

    def _entering(self, penalty: float, working: Bools) -> Bools:
        """Find the columns that should join the working set, or the strongest if they are many."""
        entry_penalties = np.where(working | (self.sizes > 0), 0, self.entry_penalties)
        entering, room = entry_penalties > penalty * _ROUNDING, 50 + np.count_nonzero(self.sizes)
        if np.count_nonzero(entering) > room:
            entering = entry_penalties * _ROUNDING >= np.partition(entry_penalties, -room)[-room]
        return entering

    def _take(self, step: Floats, penalty: float) -> None:
        def objective() -> float:
            return -self.loss - penalty * self.weights @ self.sizes

        def objective_at(length: float) -> float:
            self.move_to(start + length * step)
            return objective()

        start = self.coefficients
        backtrack(objective_at, objective())


class _Quadratic:
    """The Hessian of the working columns, rotated so that it is diagonal within each column.

    The fixed terms are solved for exactly, which leaves only penalised groups to sweep over.
    """

    def __init__(self, lasso: _Lasso, working: Bools) -> None:
        model = lasso.model
        self._terms = model.terms_of(working)
        whole = lasso.derivatives.information(model.terms[self._terms])
        whole.flat[:: len(whole) + 1] += FAINT_RIDGE
        self._whole = whole
        fixed = self._fixed = model.fixed * model.responses
        self._fixed_inverse = np.linalg.inv(whole[:fixed, :fixed])
        self._follow = self._fixed_inverse @ whole[:fixed, fixed:]
        self._hessian = whole[fixed:, fixed:] - whole[fixed:, :fixed] @ self._follow
        sizes = model.sizes[working] * model.responses
        self._starts = np.concatenate([[0], sizes.cumsum()])
        self._rotations = []
        for group in np.flatnonzero(sizes > 1):
            own = slice(self._starts[group], self._starts[group + 1])
            rotation = np.linalg.eigh(self._hessian[own, own])[1]
            self._hessian[own] = rotation.T @ self._hessian[own]
            self._hessian[:, own] = self._hessian[:, own] @ rotation
            self._rotations.append((own, rotation))

    def expected_fall(self, lasso: _Lasso) -> float:
        """Return how far the quadratic's minimum, over the columns in use, lies below the loss."""
        used = lasso.model.terms_of(lasso.sizes > 0)
        own = np.repeat(used[self._terms], lasso.model.responses)
        gradient = lasso.gradient[used].ravel()
        return float(gradient @ np.linalg.solve(self._whole[own][:, own], gradient)) / 2

    def step(self, lasso: _Lasso, penalties: Floats, tolerance: float) -> tuple[Floats, float]:
        """Return the proximal Newton step, and its squared length in standard errors."""
        gradient = lasso.gradient[self._terms].ravel()
        fixed_gradient, gradient = gradient[: self._fixed], gradient[self._fixed :]
        start = lasso.coefficients[self._terms].ravel()[self._fixed :]
        gradient, at = gradient - fixed_gradient @ self._follow, start.copy()
        for own, rotation in self._rotations:
            gradient[own], at[own] = gradient[own] @ rotation, at[own] @ rotation
        before = at.copy()
        _descend_by_groups(self._hessian, gradient, at, self._starts, penalties, tolerance * 1e-4)
        settle = self._fixed_inverse @ fixed_gradient
        decrement = (at - before) @ self._hessian @ (at - before) + settle @ fixed_gradient
        for own, rotation in self._rotations:
            at[own] = rotation @ at[own]
        step = np.zeros(lasso.coefficients.shape)
        moves = np.concatenate([-settle - self._follow @ (at - start), at - start])
        step[self._terms] = moves.reshape(-1, lasso.model.responses)
        return step, float(decrement)


class _Point(NamedTuple):
    """One solution on the path."""

    penalty: float
    coefficients: Floats
    columns: int
    # The deviance of its columns without the penalty.
    refitted: float
    bic: float
    # The penalised fit's deviance on new rows, as the corrected AIC estimates it.
    aic: float


def _choose_penalty(lasso: _Lasso, penalties: Floats) -> float:
    """Walk down the penalties, and go back to the one with the lowest BIC.

    On a wide table, the BIC charges so much for a column that it can reject many weak or
    correlated ones that together predict well. If the AIC of some penalty beats the deviance of
    the BIC's choice by a standard error, the highest penalty within a standard error of the best
    AIC is taken instead, as cross-validation's one-standard-error rule would.
    """
    model, path = lasso.model, list[_Point]()
    error = np.sqrt(2 * model.rows if model.linear else model.rows)
    for done, penalty in enumerate(penalties):
        lasso.solve(penalty, _PATH_TOLERANCE)
        columns, terms = int(np.count_nonzero(lasso.sizes)), model.sizes[lasso.sizes > 0].sum()
        refitted = model.deviance(-max(lasso.refitted_loss(), 0))
        bic = refitted + model.bic_penalty(columns, terms)
        # "On the degrees of freedom of the lasso" shows that they are its nonzero coefficients.
        optimism = 2 * terms * model.responses * model.rows / max(model.rows - terms - 1, 1)
        aic = model.deviance(-lasso.loss) + optimism if model.wide and bic < np.inf else np.inf
        path.append(_Point(penalty, lasso.coefficients, columns, refitted, float(bic), aic))
        lowest = min(point.bic for point in path)
        best = [point for point in path if point.bic < lowest + _SAME_BIC][-1]
        predictive = min(path, key=lambda point: point.aic)
        if columns > 2 * max(best.columns, predictive.columns) + _PATIENCE or np.isinf(bic):
            break
        progress.advance(done / len(penalties))
    if predictive.aic + error < best.refitted:
        near = next(point for point in path if point.aic <= predictive.aic + error)
        best = min(best, near, key=lambda point: point.penalty)
    lasso.move_to(best.coefficients)
    return float(best.penalty)


def _copies(model: Regression) -> Bools:
    """Find the columns that repeat an earlier one, and so could share its coefficient in any way.

    They are recognised by having the same products with two arbitrary vectors.
    """
    terms = model.terms
    products = np.random.default_rng(0).random((2, terms.shape[1])) @ terms.T
    first, second = (tiers_of(model.norms(each[:, None]), 1e-9) for each in products)
    copies = model.sizes > 0
    copies[np.unique(first * len(first) + second, return_index=True)[1]] = False
    return copies


def _cost(table: Table, outcome: Outcome, options: LassoOptions) -> float:
    terms, responses = term_count(table, outcome), max(outcome.classes - 1, 1)
    rows = table.rows if outcome.classes else min(table.rows, terms)
    working = min(terms, rows // 2, 25 if options.penalty is None else 500) * responses
    passes = rows * (terms + 20 * responses) + gram_cost(rows, working)
    step = 2e5 + passes / 3 + 20 * working**2
    return gram_cost(table.rows, terms) + len(PATH) * step


@ranker(
    name="lasso",
    targets=frozenset(Target),
    cost=_cost,
    gaps="filled",
    adjusts=True,
    cannot_stratify={Target.MULTICLASS},
)
@serial_if_thin
def lasso(table: Table, outcome: Outcome, options: LassoOptions) -> Scores:
    """The size of each standardised coefficient under an L1 penalty, which sets most to 0."""
    model = regression(table, outcome).orthonormal()
    copies = _copies(model)
    solver = _Lasso(model.keeping(model.terms_of(~copies)))
    penalties, penalty = max(solver.entry_penalties.max(initial=0), 1e-9) * PATH, options.penalty
    if penalty is None:
        penalty = _choose_penalty(solver, penalties)
    else:
        for higher in penalties[penalties > penalty][_STRIDE::_STRIDE]:
            solver.solve(higher, _PATH_TOLERANCE)
    solver.solve(penalty, CONVERGED)
    value = np.where(model.sizes > 0, solver.sizes, np.nan)
    return Scores(
        value,
        priority=np.where(value == 0, (solver.entry_penalties / penalty).round(7) - 2, value),
        subset=value > 0,
        notes=dict.fromkeys(np.flatnonzero(copies).tolist(), _COPY),
        details=lambda selected: Details(penalty=penalty),
    )
