"""Finds the columns that predict by being missing, which may not hold at another site."""

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Table
from clinrank.models.tasks import PredictionTask
from clinrank.stats.contingency import chi_square, cross_counts
from clinrank.stats.significance import log_p_chi2

_SIGNIFICANCE = 0.001
_QUANTILES = [0.2, 0.4, 0.6, 0.8]


def informative_missing(table: Table, names: list[str], task: PredictionTask) -> list[str]:
    """Return those of `names` whose being missing goes with the outcome more than their values."""
    y, found = task.split_groups(), []
    for name in names:
        position = table.position[name]
        if table.sparse[position]:
            continue
        values = table.column(position)
        missing = np.isnan(values)
        if missing.all() or task.count_patients(np.flatnonzero(missing)) < MIN_PATIENTS:
            continue
        codes: Floats | Ints = values[~missing]
        if not table.categorical[position]:
            codes = np.quantile(codes, _QUANTILES).searchsorted(codes)
        if _log_p(missing, y) < min(np.log(_SIGNIFICANCE), _log_p(codes, y[~missing])):
            found.append(name)
    return found


def _log_p(codes: Floats | Ints | Bools, y: Ints) -> float:
    """Return the log p-value of Pearson's test of the codes against the outcome's groups."""
    counts = cross_counts(codes.astype(np.int64)[None], y, int(codes.max()) + 1, y.max() + 1)
    statistic, levels, classes = chi_square(counts)
    return float(log_p_chi2(statistic, np.maximum((levels - 1) * (classes - 1), 1))[0])
