"""The second stopping rule of "Filter Variable Selection Algorithm Using Risk Ratios for
Dimensionality Reduction of Healthcare Data for Classification", judged by cross-validation.
"""

import numpy as np

from clinrank.core import progress
from clinrank.models.subset_scorer import PENALTY, SubsetScorer, searchable
from clinrank.selection.cutoffs.registry import Candidates, Choice, cutoff

# A feature that only repeats a higher one adds nothing, yet the next may.
_PATIENCE = 4
_MOST_FEATURES = 60


@cutoff(name="plateau", fits_models=True)
def plateau(candidates: Candidates) -> Choice:
    """Features in rank order, until a cross-validated linear model stops improving."""
    order = searchable(candidates.table, candidates.scores.order, _MOST_FEATURES)
    scorer = SubsetScorer(candidates.table, candidates.outcome, order, candidates.seed)
    curve: list[float] = []
    kept = 1
    for size in range(1, len(order) + 1):
        curve.append(scorer.score(np.arange(size)))
        if curve[-1] > curve[kept - 1] + PENALTY:
            kept = size
        if size - kept == _PATIENCE:
            break
        progress.advance(size / len(order))
    return Choice(order[: kept if scorer.beats_chance(np.arange(kept)) else 0], curve)
