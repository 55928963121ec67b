"""Whether predictions are of the right size: slope, intercept, and observed over expected.

The definitions are those of Van Calster and others, "Calibration: the Achilles heel of predictive
analytics" (2019). Standard errors are sandwich estimates, clustered by patient.
"""

import math

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.evaluation.resampling import known
from clinrank.evaluation.result import Interval
from clinrank.models.links import Link
from clinrank.models.tasks import PredictionTask
from clinrank.stats import glm
from clinrank.stats.significance import Z_95

# A tree's risks of exactly 0 and 1 have no log odds.
_SMALLEST_RISK = 1e-9


def calibration(task: PredictionTask, predicted: Floats, output: int = 0) -> dict[str, Interval]:
    """Return the measures of calibration of one output's predictions."""
    truth, weights = task.observed[output], task.weights
    if not task.may_show(np.flatnonzero(weights), output):
        return {}

    def error(influence: Floats) -> float:
        return float(np.linalg.norm(np.bincount(task.patients, influence)))

    family: glm.Family = glm.Linear(truth, weights)
    predictor, measures = predicted, {}
    if task.link is not Link.IDENTITY:
        risk = predicted.clip(_SMALLEST_RISK, 1 - _SMALLEST_RISK)
        family, predictor = glm.Logistic(truth, weights), Link.LOGIT.predictor(risk)
        observed, expected = weights * truth, task.risk_weights * risk
        ratio = observed.sum() / expected.sum()
        influence = observed / observed.sum() - expected / expected.sum()
        reach = math.exp(Z_95 * error(influence - (weights - task.risk_weights) / len(weights)))
        measures["observed_over_expected"] = Interval(
            mean=ratio, ci_low=ratio / reach, ci_high=ratio * reach
        )

    level = glm.fit(family, predictor[None][:0], offset=predictor)
    influence = level.derivatives.gradient / level.derivatives.weight.sum()
    measures["calibration_intercept"] = _normal(float(level.intercept), error(influence))
    measures["calibration_slope"] = Interval(mean=None)
    if np.ptp(predictor) > 1e-9 * np.abs(predictor).max():
        fit = glm.fit(family, predictor[None])
        if task.link is Link.IDENTITY or not fit.unbounded[0]:
            measures["calibration_slope"] = _normal(fit.coefficients[0], error(fit.influence()[0]))
    return dict(reversed(measures.items()))


def _normal(value: float, error: float) -> Interval:
    reach = Z_95 * error
    return Interval(mean=known(value), ci_low=known(value - reach), ci_high=known(value + reach))
