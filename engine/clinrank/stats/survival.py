"""Risk sets, and Cox models with Efron's rule for tied times."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints, kernel
from clinrank.core.outcome import Outcome

_MOST_STEPS = 40
_LONGEST_STEP = 1.0
_CONVERGED = 1e-13
# Keeps a step defined when terms repeat each other or a hazard ratio runs off to infinity.
_FAINT_RIDGE = 1e-7
# A standardised term's coefficient with a larger variance than this is not held by the data.
_UNBOUNDED_VARIANCE = 1e3


@dataclass(frozen=True, eq=False)
class RiskSets:
    # Each row's place among the distinct times.
    moment: Ints
    event: Ints

    @classmethod
    def of(cls, outcome: Outcome) -> "RiskSets":
        assert outcome.time is not None
        return cls(np.unique(outcome.time, return_inverse=True)[1], outcome.y)

    @cached_property
    def latest_first(self) -> Ints:
        """The rows by falling time. A row censored at an event's time outlived that event."""
        return np.argsort(self.event - 2 * self.moment)

    def at_risk(self, values: Floats) -> Floats:
        """The sum over the rows still followed at each time."""
        return np.bincount(self.moment, values)[::-1].cumsum()[::-1]

    def expected(self, log_hazard: Floats, weight: Floats) -> Floats:
        """Each row's expected events over its follow-up, under Breslow's baseline hazard."""
        hazard = np.exp(log_hazard.clip(-30, 30))
        events = np.bincount(self.moment, weight * self.event)
        return hazard * (events / self.at_risk(weight * hazard)).cumsum()[self.moment]


class CoxFits(NamedTuple):
    """Each part has one entry for each model."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: Floats

    @property
    def unbounded(self) -> Bools:
        """The coefficients that are infinite, or that the other terms leave undefined."""
        return self.covariance.diagonal(axis1=1, axis2=2) > _UNBOUNDED_VARIANCE


@kernel
def _add_derivatives(
    terms: Floats, hazard: Floats, moment: Ints, event: Ints, sums: Floats, out: Floats
) -> None:
    """Sum the risk sets' log sizes, means and covariances into one matrix for each model.

    Each matrix has the total at [0, 0], first moments at [1:, 0] and second ones at [1:, 1:].
    """
    size, rows = terms.shape[1], terms.shape[2]
    at_risk, dying = sums[0], sums[1]
    for m in range(len(terms)):
        x, found, deaths = terms[m], out[m], 0
        sums.fill(0.0)
        for i in range(rows):
            h = hazard[m, i]
            if h > 0:
                side = event[i]
                deaths += side
                sums[side, 0, 0] += h
                for a in range(size):
                    sums[side, a + 1, 0] += h * x[a, i]
                    for b in range(a + 1):
                        sums[side, a + 1, b + 1] += h * x[a, i] * x[b, i]
            if deaths == 0 or (i + 1 < rows and moment[i + 1] == moment[i]):
                continue
            for death in range(deaths):
                left = (death + 1) / deaths
                total = at_risk[0, 0] + left * dying[0, 0]
                found[0, 0] += np.log(total)
                for a in range(1, size + 1):
                    mean = (at_risk[a, 0] + left * dying[a, 0]) / total
                    found[a, 0] += mean
                    for b in range(1, a + 1):
                        other = at_risk[b, 0] + left * dying[b, 0]
                        found[a, b] += (at_risk[a, b] + left * dying[a, b] - mean * other) / total
            for a in range(size + 1):
                for b in range(a + 1):
                    at_risk[a, b] += dying[a, b]
                    dying[a, b] = 0.0
            deaths = 0


def fit_cox(terms: Floats, present: Bools, risk_sets: RiskSets) -> CoxFits:
    """Standardised (models, terms, rows), each model on the rows `present` in (models, rows)."""
    models, size, _ = terms.shape
    order = risk_sets.latest_first
    terms, present = terms.take(order, axis=2), present.take(order, axis=1)
    moment, event = risk_sets.moment[order], risk_sets.event[order]
    observed = (terms @ (present * event)[:, :, None].astype(np.float64))[:, :, 0]

    best, step = np.zeros((models, size)), np.zeros((models, size))
    fits = CoxFits(best, np.zeros((models, size, size)), np.full(models, -np.inf))
    active = np.arange(models)
    for _ in range(_MOST_STEPS):
        trial = best[active] + step[active]
        hazard = np.einsum("mk,mki->mi", trial, terms)
        np.exp(hazard.clip(-300, 300, out=hazard), out=hazard)
        hazard *= present
        sums = np.zeros((len(active), size + 1, size + 1))
        _add_derivatives(terms, hazard, moment, event, np.empty((2, size + 1, size + 1)), sums)
        likelihood = (trial * observed[active]).sum(axis=1) - sums[:, 0, 0]
        better = likelihood >= fits.log_likelihood[active] - 1e-10 * np.abs(likelihood)
        step[active[~better]] /= 2

        moved, lower = active[better], sums[better, 1:, 1:]
        information = lower + np.tril(lower, -1).swapaxes(1, 2) + _FAINT_RIDGE * np.eye(size)
        gradient = observed[moved] - sums[better, 1:, 0]
        best[moved], fits.log_likelihood[moved] = trial[better], likelihood[better]
        fits.covariance[moved] = np.linalg.inv(information)
        newton = (fits.covariance[moved] @ gradient[:, :, None])[:, :, 0]
        longest = np.abs(newton).max(axis=1, keepdims=True, initial=_LONGEST_STEP)
        step[moved] = newton * (_LONGEST_STEP / longest)

        going = ~better
        going[better] = (newton * gradient).sum(axis=1) > _CONVERGED
        if not going.any():
            break
        if not going.all():
            active, terms, present = active[going], terms[going], present[going]
    return fits


def cox_influence(terms: Floats, fits: CoxFits, risk_sets: RiskSets) -> Floats:
    """How far each row moves the first coefficient of one model of (terms, rows)."""
    eta, direction = fits.coefficients[0] @ terms, fits.covariance[0, 0] @ terms
    hazard, moment = np.exp(eta.clip(-300, 300)), risk_sets.moment
    at_risk = risk_sets.at_risk(hazard)
    mean = risk_sets.at_risk(hazard * direction) / at_risk
    jumps = np.bincount(moment, risk_sets.event) / at_risk
    expected = direction * jumps.cumsum()[moment] - (jumps * mean).cumsum()[moment]
    return risk_sets.event * (direction - mean[moment]) - hazard * expected
