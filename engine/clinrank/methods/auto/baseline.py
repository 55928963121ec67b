"""What is expected of each row before a column is looked at, and what is left unexplained.

Every kind of outcome is cast as binomial counts, so that one tail formula serves them all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from clinrank.arrays import Floats, Ints
from clinrank.methods.common.design import gram
from clinrank.methods.common.survival import RiskSets
from clinrank.tables.outcome import Outcome, Target

# Keeps a fit finite when a term separates the classes.
_RIDGE = 0.25
_MOST_STEPS = 25
# The final projection is one more Newton step, so the fit can stop early.
_SETTLED = 0.1
# A Poisson count is a binomial one with many trials at a tiny risk.
_TINY_RISK = 1e-7
_FURTHEST_RESIDUAL = 3.2
# How far a noisy estimate may lower a variance below the model's.
_MOST_SHRINKAGE = 0.3

# From a linear predictor to each row's mean and variance.
Link = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Baseline:
    residual: Floats
    trials: Floats
    risk: Floats
    # (terms, rows), orthonormal under `weight`.
    basis: Floats
    # Of each residual. With repeated patients, whose rows count less, this is not `weight`.
    variance: Floats
    groups: Ints | None

    @cached_property
    def weight(self) -> Floats:
        return self.trials * self.risk * (1 - self.risk)

    @cached_property
    def likeness(self) -> float:
        return _likeness(self.residual, self.groups)

    @cached_property
    def _weighted_basis(self) -> Floats:
        return self.basis * self.weight

    def beyond(self, terms: Floats) -> Floats:
        """What the baseline's own terms cannot express of each of these."""
        expressed = np.dot(terms @ self._weighted_basis.T, self.basis)
        return np.subtract(terms, expressed, out=expressed)


class Response:
    """The outcome as one series, or with more than two classes as one for each class."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.risk_sets = RiskSets.of(outcome) if outcome.target is Target.SURVIVAL else None
        self.series = _series(outcome)
        rows = len(outcome.y)
        self.row_weight = np.ones(rows)
        if outcome.groups is not None and self.series:
            # A patient's rows count for less, the more alike they are.
            likeness = max(baseline.likeness for baseline in self.fit(np.empty((0, rows))))
            self.row_weight /= 1 + likeness * (np.bincount(outcome.groups)[outcome.groups] - 1)

    @cached_property
    def shares(self) -> Floats:
        """What each series' squared z counts for in a chi-square over them all."""
        return np.array([1 - y.mean() for y in self.series] if len(self.series) > 1 else [1.0])

    @cached_property
    def information(self) -> float:
        """About how many independent rows of a balanced outcome this one is worth."""
        rows = self.row_weight.sum()
        if self.outcome.target is Target.CONTINUOUS:
            return rows
        if self.outcome.target is Target.SURVIVAL:
            return 2 * float(self.row_weight @ self.series[0])
        return 2 * (rows - np.bincount(self.outcome.y, self.row_weight).max())

    def fit(self, terms: Floats) -> list[Baseline]:
        design = _design(terms)
        return [self._fit(y, design) for y in self.series]

    def _fit(self, y: Floats, design: Floats) -> Baseline:
        counted = self.row_weight
        trials: Floats | float
        risk: Floats | float
        if self.outcome.target is Target.CONTINUOUS:
            residual, trials, risk = self._as_binomial(y, design)
        elif risk_sets := self.risk_sets:
            expected = _fitted(
                y, design, counted, 0, lambda eta: (risk_sets.expected(eta, counted),) * 2
            )
            residual, trials, risk = y - expected, expected / _TINY_RISK, _TINY_RISK
        else:
            start = special.logit(counted @ y / counted.sum())
            risk = _fitted(y, design, counted, start, _logistic)
            residual, trials = y - risk, 1.0
        weight = counted * trials * risk * (1 - risk)
        basis = _orthonormal(design, weight)
        residual = counted * residual
        residual -= weight * (basis @ residual @ basis)
        variance = counted * weight
        spare = max(1 - len(basis) / len(y), 0.1)
        variance *= max(1, residual @ residual / (spare * variance.sum()))
        if self.risk_sets and self.outcome.covariates is not None:
            # Where a covariate's hazards are not proportional, some residuals vary more.
            excess = basis @ ((residual**2 - variance) / counted) @ basis
            variance *= 1 + excess.clip(-_MOST_SHRINKAGE, None)
        risks = np.full(len(y), risk)
        return Baseline(residual, counted * trials, risks, basis, variance, self.outcome.groups)

    def _as_binomial(self, y: Floats, design: Floats) -> tuple[Floats, float, float]:
        """Residuals, with the trials and risk of a binomial count of their range and variance."""
        counted = self.row_weight
        basis = _orthonormal(design, counted)

        def smooth(values: Floats) -> Floats:
            return basis @ (counted * values) @ basis

        residual = y - smooth(y)
        if residual.std() < 1e-9:
            return np.zeros(len(y)), 1.0, 0.5
        if self.outcome.covariates is not None:  # they may change the spread too
            size = np.abs(residual)
            residual /= np.maximum(smooth(size), size.mean() / 2)
        if len(basis) > 1:
            furthest = _FURTHEST_RESIDUAL * residual.std()
            residual = residual.clip(-furthest, furthest)
            residual -= smooth(residual)
        residual /= np.ptp(residual)
        risk = -residual.min()
        trials = risk * (1 - risk) / np.average(residual**2, weights=counted)
        return trials * residual, trials, risk


def _series(outcome: Outcome) -> list[Floats]:
    """Empty if the outcome does not vary."""
    if outcome.target is Target.SURVIVAL:
        return [outcome.y.astype(np.float64)] if outcome.y.any() else []
    if outcome.target is Target.CONTINUOUS:
        _, value, ties = np.unique(outcome.y, return_inverse=True, return_counts=True)
        normal_scores = special.ndtri((ties.cumsum() - ties / 2) / len(value))
        return [normal_scores[value]] if len(ties) > 1 else []
    labels = np.flatnonzero(outcome.class_sizes)
    return [(outcome.y == k).astype(np.float64) for k in labels[len(labels) <= 2 :]]


def _design(terms: Floats) -> Floats:
    """An intercept, and the terms that vary, standardised."""
    design = np.ones((len(terms) + 1, terms.shape[1]))
    if len(terms):
        np.subtract(terms, terms.mean(axis=1, keepdims=True), out=design[1:])
        spread = np.sqrt(np.einsum("ij,ij->i", design, design) / terms.shape[1])
        design /= np.where(spread > 1e-9, spread, np.inf)[:, None]
    return design


def _logistic(eta: Floats) -> tuple[Floats, Floats]:
    risk = special.expit(eta.clip(-20, 20))
    return risk, risk * (1 - risk)


def _fitted(y: Floats, design: Floats, counted: Floats, start: float, link: Link) -> Floats:
    """Each row's mean under a lightly penalised model, by damped Newton steps."""
    penalty = np.full(len(design), _RIDGE)
    penalty[0] = 0
    coefficients, eta = np.zeros(len(design)), np.full(len(y), float(start))
    mean, variance = link(eta)
    for _ in range(_MOST_STEPS if len(design) > 1 else 0):
        curvature = _products(design, counted * variance) + np.diag(penalty)
        step = np.linalg.solve(curvature, design @ (counted * (y - mean)) - penalty * coefficients)
        change = step @ design
        largest = np.abs(change).max()
        damping = 4 / max(largest, 4)
        coefficients += damping * step
        eta += damping * change
        mean, variance = link(eta)
        if largest < _SETTLED:
            break
    return mean


def _products(design: Floats, weight: Floats) -> Floats:
    def fill(start: int, some: Floats) -> None:
        rows = slice(start, start + some.shape[1])
        np.multiply(design[:, rows], np.sqrt(weight[rows]), out=some)

    return gram(fill, *design.shape)


def _orthonormal(design: Floats, weight: Floats) -> Floats:
    if len(design) == 1:
        return design / np.sqrt(weight.sum())
    sizes, directions = np.linalg.eigh(_products(design, weight))
    kept = sizes > 1e-7 * sizes[-1]
    return (directions[:, kept] / np.sqrt(sizes[kept])).T @ design


def _likeness(residual: Floats, groups: Ints | None) -> float:
    """The correlation between two rows of one patient, from 0 to 1."""
    if groups is None:
        return 0.0
    rows = np.maximum(np.bincount(groups), 1)
    squares = np.bincount(groups, residual**2)
    products = ((np.bincount(groups, residual) ** 2 - squares) / rows).sum()
    return float(np.clip(products / max((squares * (1 - 1 / rows)).sum(), 1e-300), 0, 1))
