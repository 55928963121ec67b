"""Harrell's C of each column ("Evaluating the yield of medical tests", 1982)."""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.univariate.chance import allowing_for_gaps
from clinrank.stats.moments import column_moments
from clinrank.stats.ranks import midranks
from clinrank.stats.significance import Z_95, log_p_normal
from clinrank.stats.survival import RiskSets

_CELLS_AT_ONCE = 100_000


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    return 3e5 + table.values.size * (30 + 5 * np.log2(table.rows + 1))


@ranker(name="concordance", targets={Target.SURVIVAL}, cost=_cost)
def concordance(table: Table, outcome: Outcome) -> Scores:
    """Harrell's C: how often, of two patients, the one with the higher value has the event first.

    For a category, that of the level whose C against the others lies furthest from one half.
    """
    risk_sets, ranks = RiskSets.of(outcome), midranks(table)
    found = np.empty((3, table.width))
    at_once = max(_CELLS_AT_ONCE // table.rows, 1)

    def score(start: int, stop: int) -> None:
        for first in range(start, stop, at_once):
            part = slice(first, min(first + at_once, stop))
            found[:, part] = _concordance(ranks[part], risk_sets)

    threads.blocks(score, table.width, work=_cost(table, outcome, None))
    for column in np.flatnonzero(table.level_counts > 2):
        found[:, column] = _of_levels(table.values[column], risk_sets)
    c, error, log_p = found
    c[table.categorical] = np.maximum(c, 1 - c)[table.categorical]
    low, high = np.clip([c - Z_95 * error, c + Z_95 * error], 0, 1)
    scores = Scores(c, np.maximum(c, 1 - c), log_p=log_p, ci_low=low, ci_high=high)
    return allowing_for_gaps(scores, column_moments(table).count, power=0.5, null=0.5)


def _of_levels(codes: Floats, risk_sets: RiskSets) -> tuple[float, float, float]:
    """The p-value is Bonferroni's for the choice of level."""
    present = ~np.isnan(codes)
    levels, counts = np.unique(codes[present], return_counts=True)
    if len(levels) < 2:
        return np.nan, np.nan, np.nan
    found = []
    for level, count in zip(levels, counts, strict=True):
        ranks = (codes == level) * present.sum() / 2 + (present.sum() - count + 1) / 2
        found.append(_concordance(np.where(present, ranks, np.nan)[None], risk_sets)[:, 0])
    c, error, log_p = max(found, key=lambda of_level: round(abs(of_level[0] - 0.5), 12))
    return c, error, min(log_p + np.log(len(levels)), 0)


@kernel
def _compare(
    ranks: Floats, stage: Ints, counts: Ints, tree: Ints, net: Floats, met: Floats
) -> None:
    """Compare each row with those at an earlier `stage` that count, in a Fenwick tree of ranks.

    `net` gets how many of them it lies above, less how many below, and `met` how many there are.
    """
    for j in range(len(ranks)):
        rank, start, held = ranks[j], 0, 0
        tree.fill(0)
        lower, equal = tree[0], tree[1]
        for i in range(len(rank)):
            while stage[start] != stage[i]:
                if counts[start] and rank[start] == rank[start]:
                    at = int(rank[start])
                    equal[at] += 1
                    held += 1
                    while at < len(lower):
                        lower[at] += 1
                        at += at & -at
                start += 1
            if rank[i] == rank[i]:
                at, below = int(rank[i]) - 1, 0
                while at > 0:
                    below += lower[at]
                    at &= at - 1
                net[j, i], met[j, i] = 2 * below + equal[int(rank[i])] - held, held


def _pairs(ranks: Floats, stage: Ints, counts: Ints) -> Floats:
    found, tree = np.zeros((2, *ranks.shape)), np.empty((2, ranks.shape[1] + 1), np.int32)
    _compare(np.ascontiguousarray(ranks), stage.copy(), counts.copy(), tree, *found)
    return found


def _concordance(ranks: Floats, risk_sets: RiskSets) -> Floats:
    """C, its standard error and its log p, as (3, columns), from mid-ranks with gaps."""
    order = risk_sets.latest_first
    ranks, event = ranks.take(order, axis=1), risk_sets.event[order]
    stage = 2 * risk_sets.moment[order] - event
    above_later, later = _pairs(ranks, stage, np.ones_like(event)) * event
    above_earlier, earlier = _pairs(ranks[:, ::-1], stage[::-1], event[::-1])[:, :, ::-1]
    net, pairs = above_later.sum(axis=1), later.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        somers = net / pairs
        # The infinitesimal jackknife, as in R's survival package.
        influence = above_later - above_earlier - somers[:, None] * (later + earlier)
        error = np.sqrt((influence**2).sum(axis=1)) / pairs
        z = net / np.sqrt(_shuffled_variance(ranks, later - earlier, pairs))
    return np.where(np.isfinite(z), [(1 + somers) / 2, error / 2, log_p_normal(z)], np.nan)


def _shuffled_variance(ranks: Floats, standing: Floats, pairs: Floats) -> Floats:
    """Of concordant less discordant pairs, when the column is shuffled (Daniels, 1944)."""
    present = ~np.isnan(ranks)
    rows = present.sum(axis=1).astype(np.float64)
    slots = ranks.shape[1] + 1
    places = np.where(present, ranks, 0).astype(np.int64) + slots * np.arange(len(ranks))[:, None]
    ties = np.bincount(places.ravel(), minlength=slots * len(ranks)).reshape(-1, slots)[:, 1:]
    squares = ties.astype(np.float64) ** 2
    unequal, spread = rows**2 - squares.sum(axis=1), (rows**3 - (squares * ties).sum(axis=1)) / 3
    triples = ((standing**2).sum(axis=1) - 2 * pairs) * (spread - unequal) / np.maximum(rows - 2, 1)
    return (triples + pairs * unequal) / (rows * (rows - 1))
