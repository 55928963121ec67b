"""What the scores amount to, in words."""

import math
from typing import Literal

import numpy as np

from clinrank.core.arrays import Bools
from clinrank.core.schema import Notice
from clinrank.evaluation.result import BaselineComparison, BestVariant, VariantName
from clinrank.evaluation.scoreboard import Scoreboard
from clinrank.models import METRICS
from clinrank.models.tasks import PredictionTask
from clinrank.stats.significance import Z_95

MARGIN = 0.02
# A calibration slope outside this range moves a risk enough to change a decision.
_USUAL_SLOPES = 0.8, 1.25
_WORDS = {
    "better": "The selection does better than all features",
    "as_good": "The selection does as well as all features",
    "worse": "The selection does worse than all features",
    "unclear": f"The data cannot tell whether the selection comes within {MARGIN} of all features",
}


def verdict(
    difference: float, low: float, high: float
) -> Literal["better", "as_good", "worse", "unclear"]:
    """Judge a difference and its interval. `worse` is always a larger loss than `as_good`."""
    if difference > MARGIN and low > 0:
        return "better"
    if difference < -MARGIN and high < 0:
        return "worse"
    return "as_good" if low >= -MARGIN else "unclear"


def compare_with_baseline(
    names: list[VariantName], reduces: Bools, board: Scoreboard, task: PredictionTask
) -> BaselineComparison | None:
    """Compare the leader of the variants marked in `reduces` with the leading baseline."""
    baseline = np.array([name.method is None for name in names])
    if not (reduces.any() and baseline.any()):
        return None
    metric = METRICS[task.yardstick]
    gain = board.corrected(metric, reduces).less(board.corrected(metric, baseline))
    reach = Z_95 * board.standard_error(gain)
    low, high = gain.value - reach, gain.value + reach
    if math.isnan(low):
        return None
    found = verdict(gain.value, low, high)
    return BaselineComparison(
        verdict=found,
        summary=f"{_WORDS[found]}: its {task.yardstick_in_words} differs by {gain.value:+z.3f} "
        f"(95% interval {low:+z.3f} to {high:+z.3f}).",
        metric=metric.name,
        selection=names[board.winners(reduces)[0]],
        baseline=names[board.winners(baseline)[0]],
        difference=gain.value,
        ci_low=low,
        ci_high=high,
        margin=MARGIN,
    )


def chance_warning(board: Scoreboard, task: PredictionTask) -> list[Notice]:
    """Return a warning if the best variant's interval reaches the score of a guess."""
    metric = METRICS[task.yardstick]
    low = board.interval(metric, board.corrected(metric)).ci_low
    if low is not None and low > task.chance:
        return []
    message = (
        f"The best variant is not shown to beat chance: the interval of its "
        f"{task.yardstick_in_words} reaches {task.chance:g}. Its features may be noise."
    )
    return [Notice(code="no_better_than_chance", message=message)]


def calibration_warning(best: BestVariant) -> list[Notice]:
    """Return a warning if the best variant's predictions are clearly too extreme or cautious."""
    slope, (lowest, highest) = best.metrics.get("calibration_slope"), _USUAL_SLOPES
    if slope is None or slope.ci_low is None or slope.ci_high is None:
        return []
    if slope.ci_high >= lowest and slope.ci_low <= highest:
        return []
    message = (
        f"The best variant orders patients better than it sizes their predictions, which are too "
        f"{'extreme' if slope.ci_high < lowest else 'cautious'}: the calibration slope is "
        f"{slope.mean:.2f}, where 1 is ideal. To use the predictions themselves, choose by their "
        "error, with `cluster_on` set to `brier`, or to `rmse` for a quantity."
    )
    return [Notice(code="poorly_calibrated", message=message)]
