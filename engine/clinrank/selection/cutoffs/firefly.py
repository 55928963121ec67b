"""Algorithm 3 of "A novel technique based on mutual information weighted feature selection to
predict chronic kidney disease": fireflies that move towards brighter ones, with annealing.

A firefly is a point in the unit cube, and its subset is the coordinates above one half.
"""

import math
from collections.abc import Callable

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Bools, Floats
from clinrank.models.subset_scorer import PENALTY, SubsetScorer, searchable
from clinrank.selection.cutoffs.registry import Candidates, Choice, cutoff

BUDGET = 300  # different subsets scored
_MOST_CANDIDATES = 40
_FIREFLIES = 8
_GENERATIONS = 40
_ATTRACTION = 0.6  # beta at distance 0
_ABSORPTION = 1.0  # gamma, for a squared distance that is a mean over the coordinates
_JUMPING_COORDINATES = 1.5  # how many of them a move's random term changes, on average
_JUMP = 2.0  # alpha
_RETRIES = 10
_FIRST_TEMPERATURE = 0.005
_COOLING = 0.8


@cutoff(name="firefly", fits_models=True)
def firefly(candidates: Candidates) -> Choice:
    """The subset of the top 40 features whose cross-validated score, less a penalty for each, is
    the highest that a firefly search finds."""
    order = searchable(candidates.table, candidates.scores.order, _MOST_CANDIDATES)
    scorer = SubsetScorer(candidates.table, candidates.outcome, order, candidates.seed)
    best, curve = search(
        lambda subset: scorer.score(np.flatnonzero(subset)) - PENALTY * int(subset.sum()),
        len(order),
        candidates.seed,
    )
    chosen = order[best] if scorer.beats_chance(np.flatnonzero(best)) else order[:0]
    return Choice(chosen, [round(value, 9) for value in curve])


def search(objective: Callable[[Bools], float], width: int, seed: int) -> tuple[Bools, list[float]]:
    """The brightest subset, and the highest brightness at the start and after each generation."""
    rng = np.random.default_rng(seed)
    seen: dict[bytes, float] = {}

    def brightness(point: Floats) -> float:
        subset = point > 0.5
        key = subset.tobytes()
        if key not in seen and len(seen) < BUDGET:
            seen[key] = objective(subset)
        return seen.get(key, -math.inf)

    # They start at heads of the ranking, so the search ends no worse than any of those.
    heads = np.geomspace(1, width, _FIREFLIES).round()
    swarm = ((np.arange(width) < heads[:, None]) + rng.uniform(0.1, 0.9, (_FIREFLIES, width))) / 2
    light = np.array([brightness(point) for point in swarm])
    curve = [max(seen.values())]
    for generation in range(_GENERATIONS):
        temperature = _FIRST_TEMPERATURE * _COOLING**generation
        for i, j in np.ndindex(_FIREFLIES, _FIREFLIES):
            if light[j] <= light[i] and not (i == j == light.argmax()):
                continue  # only the brightest moves by itself, at random
            moved = _move(swarm[i], swarm[j], rng)
            for _ in range(_RETRIES):  # or a swarm that has gathered would stop exploring
                if (moved > 0.5).tobytes() in seen:
                    moved = _move(swarm[i], swarm[j], rng)
            gain = brightness(moved) - light[i]
            if gain >= 0 or math.exp(gain / temperature) > rng.random():
                swarm[i], light[i] = moved, brightness(moved)
        curve.append(max(seen.values()))
        progress.advance(len(seen) / BUDGET)
        if len(seen) == min(BUDGET, 2**width):
            break
    return np.frombuffer(max(seen, key=seen.__getitem__), np.bool_), curve


def _move(point: Floats, towards: Floats, rng: np.random.Generator) -> Floats:
    """The paper's equation 10. A random term on every coordinate would drown the attraction."""
    gap = towards - point
    attraction = _ATTRACTION * math.exp(-_ABSORPTION * (gap**2).mean())
    jumps = rng.random(len(point)) < _JUMPING_COORDINATES / len(point)
    return np.clip(point + attraction * gap + _JUMP * jumps * (rng.random(len(point)) - 0.5), 0, 1)
