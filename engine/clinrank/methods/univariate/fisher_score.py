import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import CLASSES, Outcome
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.univariate.chance import allowing_for_gaps
from clinrank.methods.univariate.indicators import averaged_contrast
from clinrank.stats.moments import Moments, class_moments


@ranker(name="fisher_score", targets=CLASSES, cost=per_cell(0.5))
def fisher_score(table: Table, outcome: Outcome) -> Scores:
    """The squared gap between the class means over the sum of the class variances.

    This form gives Table 3 of "Filter Variable Selection Algorithm Using Risk Ratios for
    Dimensionality Reduction of Healthcare Data for Classification"; its Eq. 1 is misprinted.
    """
    rows = class_moments(table, outcome).count.sum(axis=1)
    return allowing_for_gaps(Scores(averaged_contrast(table, outcome, _fisher)), rows, power=1)


def _fisher(one: Moments, rest: Moments) -> Floats:
    variances = one.squares / (one.count - 1) + rest.squares / (rest.count - 1)
    return np.where(one.count > 1, (one.mean - rest.mean) ** 2 / variances, np.nan)
