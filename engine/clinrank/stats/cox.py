"""Cox's partial likelihood, with Efron's rule for tied times, strata and delayed entry."""

from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.glm import Derivatives, Family, Matrix, dense, times

_PLAIN_STEPS = 7


class BaselineHazard(NamedTuple):
    """The cumulative hazard just after each event time, sorted by stratum and then by time."""

    strata: Ints
    times: Floats
    cumulative: Floats


class Cox(Family):
    """A row is at risk after its `entry`, up to and including its `time`, within its stratum.

    A row's `gradient` is its martingale residual and its `weight` its expected number of events,
    each times its sample weight. That weight is only the diagonal part of the Hessian.
    """

    def __init__(
        self,
        time: Floats,
        event: Ints,
        weights: Floats | None = None,
        strata: Ints | None = None,
        entry: Floats | None = None,
    ):
        from scipy.sparse import csc_array

        self.rows = len(time)
        self.weights = np.ones(self.rows) if weights is None else weights
        self._observed = self.weights * event
        dying = np.flatnonzero(self._observed)

        # A moment is a stratum and a time at which it has an event. Moments are numbered in that
        # order, so that a row is at risk in a run of them, from `_first` up to `_stop`.
        clock, ticks = np.unique(time, return_inverse=True)
        span = len(clock) + 1
        base = np.zeros(self.rows, np.int64) if strata is None else strata.astype(np.int64) * span
        keys = base + ticks + 1
        dying = dying[np.argsort(keys[dying], kind="stable")]
        moments, starts, ties = np.unique(keys[dying], return_index=True, return_counts=True)
        entered = 0 if entry is None else np.searchsorted(clock, entry, "right")
        self._stop = np.searchsorted(moments, keys, "right")
        self._first = np.minimum(np.searchsorted(moments, base + entered, "right"), self._stop)
        self._strata, self._times = moments // span, clock[moments % span - 1]

        # Efron's rule gives each event a risk set of its own, from which a share of those who
        # die at the same moment is gone.
        self._dying, self._starts, self._ties = dying, starts, ties
        self._moment = np.repeat(np.arange(len(moments)), ties)
        self._gone = (np.arange(len(dying)) - starts[self._moment]) / ties[self._moment]
        self._deaths = np.bincount(self._moment, self.weights[dying])
        self._event_weights = (self._deaths / ties)[self._moment]
        ends = np.column_stack([self._first, self._stop]).ravel()
        signs = np.tile([-1.0, 1.0], self.rows) * np.repeat(self._first < self._stop, 2)
        edges = np.arange(0, len(ends) + 1, 2)
        self._changes = csc_array((signs, ends, edges), (len(moments) + 1, self.rows))

    def at(self, predictor: Floats) -> Derivatives:
        predictor, hazard, totals = self._hazards(predictor)
        expected = hazard * self._over_follow_up(self._event_weights / totals)
        return Derivatives(
            float(self._observed @ predictor - self._event_weights @ np.log(totals)),
            self._observed - expected,
            expected,
            lambda terms: self._over_risk_sets(times(terms, hazard)) / totals,
            -self._event_weights,
        )

    def scores(self, terms: Floats, predictor: Floats) -> Floats:
        _, hazard, totals = self._hazards(predictor)
        means = self._over_risk_sets(terms * hazard) / totals
        jumps = self._event_weights / totals
        scores = terms * (self._observed - hazard * self._over_follow_up(jumps))
        for score, mean in zip(scores, means, strict=True):
            score += hazard * self._over_follow_up(jumps * mean)
            tied_mean = (np.bincount(self._moment, mean) / self._ties)[self._moment]
            score[self._dying] -= self.weights[self._dying] * tied_mean
        return scores

    def wald_z_alone(self, terms: Floats) -> Floats:
        """Return Wald's z of each of standardised (terms, rows) in a model of its own.

        All take their Newton steps at once, which for a wide table is far quicker than a fit for
        each. A term that does not settle within a few plain steps gets NaN, and needs `glm.fit`.
        """
        z, coefficients = np.full(len(terms), np.nan), np.zeros(len(terms))
        left = np.arange(len(terms))
        for _ in range(_PLAIN_STEPS):
            x = terms[left]
            with np.errstate(all="ignore"):
                hazard = self.weights * np.exp(coefficients[left, None] * x)
                totals = self._over_risk_sets(hazard)
                means = self._over_risk_sets(hazard * x) / totals
                variances = self._over_risk_sets(hazard * x * x) / totals - means**2
                information = variances @ self._event_weights
                step = (x @ self._observed - means @ self._event_weights) / information
                coefficients[left] += step
                tame = (information > 1e-3) & (np.abs(coefficients[left]) * np.ptp(x, axis=1) < 10)
                settled = tame & (step**2 * information < 1e-12)
            z[left[settled]] = coefficients[left[settled]] * np.sqrt(information[settled])
            if not len(left := left[tame & ~settled]):
                break
        return z

    def baseline_hazard(self, predictor: Floats) -> BaselineHazard:
        """Return Breslow's cumulative hazard for a patient whose linear predictor is 0."""
        totals = self._hazards(predictor)[2][self._starts]
        running = np.append(0.0, np.cumsum(self._deaths / totals))
        within = running[1:] - running[np.searchsorted(self._strata, self._strata)]
        return BaselineHazard(self._strata, self._times, within * np.exp(-predictor.max()))

    def _hazards(self, predictor: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the predictor less its maximum, the weighted hazards, and each risk set's sum."""
        predictor = np.maximum(predictor - predictor.max(), -300.0)
        hazard = self.weights * np.exp(predictor)
        # Rounding must not leave a risk set with less than the hazard of its own event.
        own = hazard[self._dying] / self._ties[self._moment]
        return predictor, hazard, np.maximum(self._over_risk_sets(hazard[None])[0], own)

    def _over_risk_sets(self, values: Matrix) -> Floats:
        """Sum (terms, rows) over each event's risk set, giving (terms, events)."""
        sums = dense(self._changes @ values.T)[:0:-1].cumsum(axis=0)[::-1].T
        if len(self._ties) == len(self._dying):
            return sums
        tied = np.add.reduceat(dense(values[:, self._dying]), self._starts, axis=1)
        return sums[:, self._moment] - self._gone * tied[:, self._moment]

    def _over_follow_up(self, values: Floats) -> Floats:
        """Sum one value for each event over the risk sets that each row is in."""
        running = np.append(0.0, np.bincount(self._moment, values).cumsum())
        sums = running[self._stop] - running[self._first]
        sums[self._dying] -= np.bincount(self._moment, values * self._gone)[self._moment]
        return sums
