"""What the scores amount to, in words."""

import math

import numpy as np

from clinrank.core.outcome import Task
from clinrank.core.schema import Notice
from clinrank.evaluation.grid import Run
from clinrank.evaluation.result import BaselineComparison, VariantName
from clinrank.evaluation.scoreboard import Scoreboard
from clinrank.models import METRICS

# A metric whose scale is the same on every table, its name in prose, and its value for a guess.
_YARDSTICK = {Task.CLASSIFICATION: ("roc_auc", "ROC AUC", 0.5), Task.REGRESSION: ("r2", "R²", 0.0)}
_MARGIN = 0.02
_WORDS = {
    "better": "The selection does better than all features",
    "as_good": "The selection does as well as all features",
    "worse": "The selection does worse than all features",
    "unclear": "There are too few patients to tell whether the selection matches all features",
}


def compare_with_baseline(
    runs: list[Run], board: Scoreboard, task: Task
) -> BaselineComparison | None:
    selects = np.array([run.selector.method is not None for run in runs])
    sides = np.flatnonzero(selects), np.flatnonzero(~selects)
    if not all(map(len, sides)):
        return None
    name, spoken, _ = _YARDSTICK[task]
    selection, baseline = (board.corrected(METRICS[name], side) for side in sides)
    gain = selection.less(baseline)
    low, high = gain.interval
    if math.isnan(low):
        return None
    tests = {"better": low > 0, "as_good": low >= -_MARGIN, "worse": high < 0, "unclear": True}
    verdict = next(verdict for verdict, holds in tests.items() if holds)
    names = [VariantName(**runs[board.winners(side)[0]].name) for side in sides]
    return BaselineComparison(
        verdict=verdict,
        summary=f"{_WORDS[verdict]}: its {spoken} differs by {gain.value:+z.3f} "
        f"(95% interval {low:+z.3f} to {high:+z.3f}).",
        metric=name,
        selection=names[0],
        baseline=names[1],
        difference=gain.value,
        ci_low=low,
        ci_high=high,
        margin=_MARGIN,
    )


def chance_warning(board: Scoreboard, task: Task) -> list[Notice]:
    name, spoken, chance = _YARDSTICK[task]
    low, _ = board.corrected(METRICS[name], np.arange(len(board.sizes))).interval
    if low > chance:
        return []
    message = (
        f"The best variant is not shown to beat chance: the interval of its {spoken} reaches "
        f"{chance:g}. Its features may be noise."
    )
    return [Notice(code="no_better_than_chance", message=message)]
