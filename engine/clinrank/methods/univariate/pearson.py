import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.univariate.chance import allowing_for_gaps
from clinrank.methods.univariate.indicators import averaged_contrast, level_moments, mean_size
from clinrank.stats.moments import Moments, class_moments, comoments


@ranker(name="pearson", targets=CLASSES_OR_CONTINUOUS, cost=per_cell(0.5))
def pearson(table: Table, outcome: Outcome) -> Scores:
    """Linear correlation with the outcome.

    For a category or many classes, the frequency-weighted mean size of r over the indicators.
    """
    if outcome.target is Target.CONTINUOUS:
        r, rows = _with_continuous(table, outcome.y)
    else:
        r = averaged_contrast(table, outcome, _point_biserial)
        rows = class_moments(table, outcome).count.sum(axis=1)
    r = np.clip(r, -1, 1)
    return allowing_for_gaps(Scores(r, strength=np.abs(r)), rows, power=0.5)


def _point_biserial(one: Moments, rest: Moments) -> Floats:
    gap = (one.mean - rest.mean) * np.sqrt(one.count * rest.count / (one.count + rest.count))
    r = gap / np.sqrt(gap**2 + one.squares + rest.squares)
    return np.where(one.count > 0, r, np.nan)


def _with_continuous(table: Table, y: Floats) -> tuple[Floats, Floats]:
    sums = comoments(table.values, y)
    spread = np.sqrt(sums.xx * sums.yy)
    r = sums.xy / np.where(spread > 0, spread, np.nan)
    for position in np.flatnonzero(table.categorical).tolist():
        r[position] = mean_size(level_moments(table, y, position), _point_biserial)[0]
    return r, sums.count
