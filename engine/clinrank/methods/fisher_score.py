import numpy as np

from clinrank.arrays import Floats
from clinrank.methods.common.chance import allowing_for_gaps
from clinrank.methods.common.indicators import averaged_contrast
from clinrank.methods.common.moments import Moments, class_moments
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.tables.outcome import CLASSES, Outcome
from clinrank.tables.table import Table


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
