"""Rounds of tests, each against what the clear effects found so far leave unexplained."""

from dataclasses import dataclass

import numpy as np

from clinrank.arrays import Bools, Floats, Ints
from clinrank.methods.auto.baseline import Baseline, Response
from clinrank.methods.auto.covariates import covariate_terms
from clinrank.methods.auto.pairs import Pairs, scan_pairs
from clinrank.methods.auto.patterns import Patterns
from clinrank.methods.auto.singles import Singles, scan_singles

ROUNDS = 3
MOST_ANCHORS = 24
_INFORMATION_PER_ANCHOR = 15
# The chance that noise alone yields an anchor.
_ANCHOR_LEVEL = 0.04
# The share of a column's error rate that is spent on pairs.
_PAIR_SHARE = 0.15
# What a column keeps of evidence that the anchors account for.
_REPEATED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Round:
    singles: Singles
    pairs: Pairs | None

    @property
    def evidence(self) -> Floats:
        own = self.singles.evidence + np.log1p(-_PAIR_SHARE)
        if self.pairs is None:
            return own
        return np.logaddexp(own, self.pairs.evidence + np.log(_PAIR_SHARE))

    def paired(self, columns: Ints) -> Bools:
        if self.pairs is None:
            return np.zeros(np.shape(columns), bool)
        return self.pairs.evidence[columns] + np.log(_PAIR_SHARE) > self.singles.evidence[columns]

    def terms(self, columns: Ints) -> Floats:
        """The pattern found in each column, as (columns, rows)."""
        patterns, paired = self.singles.patterns, self.paired(columns)
        terms = patterns.terms(columns, self.singles.bin_scores(columns))
        if self.pairs is not None and paired.any():
            terms[paired] = self.pairs.terms(patterns, columns[paired])
        return terms


@dataclass(frozen=True, eq=False)
class Findings:
    evidence: Floats
    rounds: list[Round]
    # The round that gave each column its evidence.
    source: Ints
    anchored: Bools


def search(patterns: Patterns, response: Response) -> Findings:
    width, rows = patterns.codes.shape
    covariates = response.outcome.covariates
    terms = np.empty((0, rows))
    if covariates is not None:
        terms = covariate_terms(covariates, response.information)
    room = len(terms) + min(MOST_ANCHORS, int(response.information / _INFORMATION_PER_ANCHOR))
    clear = np.log(width / _ANCHOR_LEVEL)

    evidence, source = np.zeros(width), np.zeros(width, np.int64)
    anchored, rounds = np.zeros(width, bool), list[Round]()
    while True:
        baselines = response.fit(terms)
        singles = scan_singles(patterns, response, baselines, ~anchored)
        latest = Round(singles, None)
        # Pairs wait for the next round if there is sure to be one.
        if rounds or len(terms) == room or latest.evidence.max() <= clear:
            strength = np.where(anchored, evidence, singles.evidence)
            latest = Round(singles, scan_pairs(patterns, baselines, strength, anchored))
        found = np.where(anchored, -np.inf, latest.evidence)
        evidence[~anchored], source[~anchored] = found[~anchored], len(rounds)
        rounds.append(latest)

        best = np.argsort(-found.round(6), kind="stable")[: 2 * (room - len(terms))]
        best = best[found[best] > clear]
        if not len(best) or len(rounds) == ROUNDS:
            break
        candidates = latest.terms(best)
        new = _distinct(candidates, found[best] / clear, baselines)[: room - len(terms)]
        terms = np.vstack([terms, candidates[new]])
        anchors = best[new]
        anchored[anchors] = True
        if latest.pairs is not None:
            partners = latest.pairs.partner[anchors[latest.paired(anchors)]]
            anchored[partners[found[partners] > clear]] = True

    for number, earlier in enumerate(rounds[:-1]):
        repeated = _REPEATED_SHARE * earlier.evidence
        better = ~anchored & (repeated > np.maximum(evidence, _LEAST_REPEATED))
        evidence[better], source[better] = repeated[better], number
    return Findings(np.maximum(evidence, 0), rounds, source, anchored)


_LEAST_REPEATED = 0.0


def _distinct(terms: Floats, clearness: Floats, baselines: list[Baseline]) -> list[int]:
    """The terms, in order, whose evidence stays clear beside those taken before them."""
    terms = baselines[0].beyond(terms)
    gram = (terms * baselines[0].weight) @ terms.T
    scores = np.array([terms @ b.residual / np.sqrt(b.variance.sum()) for b in baselines])
    sizes = gram.diagonal().copy()
    alone = (scores**2).sum(axis=0) / sizes
    taken = []
    for k in range(len(terms)):
        left = gram[k, k]
        if k and (
            left < 1e-6 * sizes[k] or (scores[:, k] ** 2).sum() / left < alone[k] / clearness[k]
        ):
            continue
        taken.append(k)
        along = gram[k] / left
        scores -= scores[:, k, None] * along
        gram -= gram[:, k, None] * along
    return taken
