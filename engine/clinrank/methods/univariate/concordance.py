"""Harrell's C of each column ("Evaluating the yield of medical tests", 1982)."""

from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Noise, Scores
from clinrank.stats.blocks import over_columns
from clinrank.stats.ranks import midranks
from clinrank.stats.significance import Z_95, log_p_normal


class _FollowUp(NamedTuple):
    """The rows from the last to leave to the first, and the place and event of each."""

    order: Ints
    stage: Ints
    event: Ints


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    return 3e5 + table.rows * table.width * (30 + 5 * np.log2(table.rows + 1))


@ranker(
    name="concordance", targets={Target.SURVIVAL}, cost=_cost, flags="blocks", noise=Noise(0.5, 0.5)
)
def concordance(table: Table, outcome: Outcome) -> Scores:
    """Harrell's C: how often, of two patients, the one with the higher value has the event first.

    For a category, that of the level whose C against the others lies furthest from one half.
    """
    assert outcome.time is not None
    # A row that is censored at an event's time outlived that event.
    stage = 2 * np.unique(outcome.time, return_inverse=True)[1] - outcome.y
    order = np.argsort(-stage)
    follow_up, found = _FollowUp(order, stage[order], outcome.y[order]), np.empty((3, table.width))

    def score(part: slice) -> None:
        found[:, part] = _concordance(midranks(table.values[part]), follow_up)

    over_columns(score, table.width, table.rows, cost=100)
    for column in np.flatnonzero(table.level_counts > 2):
        found[:, column] = _of_levels(table.values[column], follow_up)
    c, error, log_p = found
    c[table.categorical] = np.maximum(c, 1 - c)[table.categorical]
    low, high = np.clip([c - Z_95 * error, c + Z_95 * error], 0, 1)
    rows = table.rows - np.isnan(table.values).sum(axis=1)
    return Scores(c, np.maximum(c, 1 - c), log_p=log_p, ci_low=low, ci_high=high, rows=rows)


def _of_levels(codes: Floats, follow_up: _FollowUp) -> tuple[float, float, float]:
    """Return the result of a category's strongest level, with Bonferroni's correction."""
    levels = np.unique(codes[~np.isnan(codes)])
    if len(levels) < 2:
        return np.nan, np.nan, np.nan
    indicators = (np.where(np.isnan(codes), np.nan, codes == level) for level in levels)
    found = [_concordance(midranks(each[None]), follow_up)[:, 0] for each in indicators]
    c, error, log_p = max(found, key=lambda of_level: round(abs(of_level[0] - 0.5), 12))
    return c, error, min(log_p + np.log(len(levels)), 0)


@kernel
def _compare(
    ranks: Floats, stage: Ints, counts: Ints, tree: Ints, net: Floats, met: Floats
) -> None:
    """Compare each row's rank with the counted rows of earlier stages, through a Fenwick tree.

    `met` gets how many of those there are, and `net` how many it lies above less how many below.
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


def _concordance(ranks: Floats, follow_up: _FollowUp) -> Floats:
    """Return C, its standard error and its log p as (3, columns), from mid-ranks."""
    order, stage, event = follow_up
    ranks = ranks.take(order, axis=1)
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
    """Return the variance of concordant less discordant pairs over all shuffles (Daniels, 1944)."""
    present = ~np.isnan(ranks)
    rows = present.sum(axis=1).astype(np.float64)
    slots = ranks.shape[1] + 1
    places = np.where(present, ranks, 0).astype(np.int64) + slots * np.arange(len(ranks))[:, None]
    ties = np.bincount(places.ravel(), minlength=slots * len(ranks)).reshape(-1, slots)[:, 1:]
    squares = ties.astype(np.float64) ** 2
    unequal, spread = rows**2 - squares.sum(axis=1), (rows**3 - (squares * ties).sum(axis=1)) / 3
    triples = ((standing**2).sum(axis=1) - 2 * pairs) * (spread - unequal) / np.maximum(rows - 2, 1)
    return (triples + pairs * unequal) / (rows * (rows - 1))
