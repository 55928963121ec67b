"""Chooses how a skewed quantity, such as a count, a stay or a cost, is modelled."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools
from clinrank.core.outcome import Outcome, Task
from clinrank.selection.panel.likelihood import Likelihood
from clinrank.selection.panel.search import Sample, search
from clinrank.selection.panel.terms import Dictionary

_SKEWED, _VERY_SKEWED = 0.7, 4.0
# Effects multiply if the size of an additive model's errors has this correlation with its
# predictions.
_SPREADING = 0.12
# The largest values are taken for noise if that model leaves more than this share of the variance.
_MOSTLY_NOISE = 0.7


class Scale(NamedTuple):
    # The outcome that the search sees.
    outcome: Outcome
    log_link: bool = False
    is_capped: bool = False


def scale_of_outcome(outcome: Outcome, dictionary: Dictionary, kept: Bools) -> Scale:
    """Return the outcome as it is, unless it is a skewed quantity that is never negative.

    That gets the log link if it varies more where it is higher. If a few huge values would drown
    every effect, the largest √rows of them are capped.
    """
    y = outcome.y
    if outcome.task is not Task.REGRESSION or y.min() < 0 or not y.std() > 0:
        return Scale(outcome)
    if (skewness := (((y - y.mean()) / y.std()) ** 3).mean()) < _SKEWED:
        return Scale(outcome)
    cap = np.quantile(y, 1 - len(y) ** -0.5)
    may_cap = skewness > _VERY_SKEWED and cap > y.min()
    capped = replace(outcome, y=np.minimum(y, cap)) if may_cap else outcome

    likelihood = Likelihood.of(capped)
    fit = search(dictionary, Sample(likelihood), kept, thorough=False).fitted.regression
    errors = fit.derivatives.gradient / fit.derivatives.weight
    sizes, predicted = np.abs(errors), likelihood.outcome.y - errors
    covariance = (sizes - sizes.mean()) @ (predicted - predicted.mean()) / len(sizes)
    log_link = bool(covariance > _SPREADING * sizes.std() * predicted.std() + 1e-6)
    if may_cap and errors.var() > _MOSTLY_NOISE:
        return Scale(capped, log_link, is_capped=True)
    return Scale(outcome, log_link)
