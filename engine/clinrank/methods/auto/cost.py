"""About how many nanoseconds `auto` takes on one core when it needs all of its rounds."""

import numpy as np

from clinrank.methods.auto.covariates import knot_counts
from clinrank.methods.auto.pairs import lead_count
from clinrank.tables.outcome import Outcome, Target
from clinrank.tables.table import Table

_TYPICAL_ANCHORS = 6


def cost(table: Table, outcome: Outcome, options: None) -> float:
    rows, width = table.rows, table.width
    terms = _TYPICAL_ANCHORS + _covariate_term_count(outcome)
    # In a large table, few tests need calibrating.
    calibrated = 20 + width * min(1, 1e5 / rows)
    if outcome.covariates is not None or outcome.groups is not None:
        calibrated = 8 * calibrated + 4 * width + table.level_counts.sum() / 2
    per_calibrated_row = 6 + terms / 3 + (0 if outcome.groups is None else 10)
    per_series = (
        1.5e6
        + width * (15_000 + 3 * rows)
        + rows * (100 + 20 * terms + terms**2 / 2)
        + calibrated * (5_000 + rows * per_calibrated_row)
        + lead_count(width, rows) * width * (20 + rows / 12)
    )
    series = outcome.classes if outcome.target is Target.MULTICLASS else 1
    return float(width * (3_000 + 9 * rows) + series * per_series)


def _covariate_term_count(outcome: Outcome) -> int:
    if outcome.covariates is None:
        return 0
    levels = outcome.covariates.level_counts
    knots, crossed_knots = knot_counts(len(levels), len(outcome.y))
    return int(np.where(levels > 0, levels, knots + 2).sum()) + 2 * (crossed_knots + 1) ** 2
