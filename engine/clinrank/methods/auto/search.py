"""Rounds of tests, each against what the clear effects found so far leave unexplained.

Evidence is minus the natural log of a p-value. An anchor is a column whose effect is so clear that
it joins the baseline of the later rounds.
"""

from dataclasses import dataclass, replace

import numpy as np

from clinrank.arrays import Bools, Floats, Ints
from clinrank.methods.auto.baseline import Baseline, Response
from clinrank.methods.auto.covariates import covariate_terms
from clinrank.methods.auto.pairs import Pairs, scan_pairs
from clinrank.methods.auto.patterns import Patterns
from clinrank.methods.auto.singles import Singles, scan_singles

_ROUNDS = 3
_MOST_ANCHORS = 24
_MOST_ANCHOR_CELLS = 50_000_000
_INFORMATION_PER_ANCHOR = 12
# The chance that noise alone yields a first anchor. Up to four share a looser bar.
_ANCHOR_LEVEL = 0.04
_MOST_SHARING = 4
# The share of a column's error rate that is spent on pairs.
_PAIR_SHARE = 0.15
# Of evidence that the anchors account for, a column keeps this share, and ever less once that is
# ample. A close rival of an anchor loses only this many times the evidence by which it trails.
_REPEATED_SHARE = 0.5
_AMPLE = 15
_RIVAL_LOSS = 2
# A term with less than this share of its z squared left beside the stronger ones is no anchor yet.
_LEAST_OWN_SHARE = 0.3
_MOSTLY_OWN = 0.7
# The share that is spent on the first round's test, for a column that looks like a marker.
_MARKER_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Round:
    # Of every series, end to end.
    residuals: Floats
    singles: Singles
    pairs: Pairs | None

    @property
    def evidence(self) -> Floats:
        own = self.singles.evidence + np.log1p(-_PAIR_SHARE)
        if self.pairs is None:
            return own
        return np.logaddexp(own, self.pairs.evidence + np.log(_PAIR_SHARE))

    def partners(self, columns: Ints) -> Ints:
        """-1 for a column whose evidence is mostly its own."""
        partners = np.full(len(columns), -1)
        if self.pairs is not None:
            paired = (self.pairs.evidence + np.log(_PAIR_SHARE) > self.singles.evidence)[columns]
            partners[paired] = self.pairs.partners(columns[paired])
        return partners

    def terms(self, columns: Ints) -> Floats:
        """The pattern found in each column, as (columns, rows)."""
        terms = self.singles.patterns.terms(columns, self.singles.bin_scores(columns))
        paired = self.partners(columns) >= 0
        if self.pairs is not None and paired.any():
            terms[paired] = self.pairs.terms(columns[paired])
        return terms


@dataclass(frozen=True, eq=False)
class Findings:
    evidence: Floats
    rounds: list[Round]
    # The round in which each column's pattern was clearest.
    source: Ints
    # Whether the anchors account for much of that evidence.
    repeated: Bools


def search(patterns: Patterns, response: Response) -> Findings:
    width, rows = patterns.codes.shape
    covariates, terms = response.outcome.covariates, np.empty((0, rows))
    if covariates is not None:
        terms = covariate_terms(covariates, response.information)
    room = min(
        _MOST_ANCHORS,
        int(response.information / _INFORMATION_PER_ANCHOR),
        _MOST_ANCHOR_CELLS // (rows * len(response.series)),
    )
    anchored, rounds = np.zeros(width, np.bool_), list[Round]()
    # What each column keeps of each round.
    kept = np.zeros((_ROUNDS, width))
    while True:
        baselines = response.fit(terms)
        residuals = np.concatenate([baseline.residual for baseline in baselines])
        latest = Round(residuals, scan_singles(patterns, response, baselines, ~anchored), None)
        # Pairs wait for the second round if there is sure to be one.
        if rounds or not room or latest.evidence.max() <= np.log(width / _ANCHOR_LEVEL):
            strength = np.where(anchored, np.inf, latest.singles.evidence)
            latest = replace(latest, pairs=scan_pairs(patterns, baselines, strength, anchored))
        found, keeps = latest.evidence, kept[len(rounds)]
        rounds.append(latest)

        bar = _bar(found, anchored)
        best = np.flatnonzero((found > bar) & ~anchored)
        best = best[np.argsort(-found[best].round(6), kind="stable")[: 2 * room]]
        if not len(best) or len(rounds) == _ROUNDS:
            keeps[~anchored] = _with_markers(rounds[0], latest)[~anchored]
            break
        candidates = latest.terms(best)
        rivals = _rivals(candidates, found[best] / bar, baselines)
        new = np.flatnonzero(rivals == np.arange(len(best)))[:room]
        terms, room = np.vstack([terms, candidates[new]]), room - len(new)

        keeps[:] = _REPEATED_SHARE * _AMPLE * np.arcsinh(found / _AMPLE)
        behind = found[best[rivals]] - found[best]
        keeps[best] = np.maximum(keeps[best], found[best] - _RIVAL_LOSS * behind)
        anchors = np.union1d(best[new], latest.partners(best[new]))
        anchors = anchors[anchors >= 0]
        keeps[anchors] = found[anchors]
        keeps[anchored] = 0
        anchored[anchors] = True
    evidence = kept.max(axis=0).clip(0)
    shown = np.array([one.evidence for one in rounds]) * (kept[: len(rounds)] > 0)
    repeated = evidence < _MOSTLY_OWN * shown.max(axis=0)
    return Findings(evidence, rounds, shown.round(6).argmax(axis=0), repeated)


def _with_markers(first: Round, last: Round) -> Floats:
    """The last round's evidence, mixed with the first's where the column looks like a marker.

    A marker follows the outcome and is otherwise unrelated to the anchors. They take a known share
    of its z, whereas a mere proxy loses it all.
    """
    if first is last:
        return last.evidence
    sizes = float(np.linalg.norm(first.residuals) * np.linalg.norm(last.residuals))
    left = float(first.residuals @ last.residuals) / max(sizes, 1e-300)
    before, after = first.singles.z_beside(last.singles)
    unlike = np.maximum(left * before - after, 0) ** 2 / max(2 * (1 - left**2), 1e-9)
    as_marker = first.singles.evidence - unlike + np.log(_MARKER_SHARE)
    return np.logaddexp(last.evidence + np.log1p(-_MARKER_SHARE), as_marker)


def _bar(evidence: Floats, anchored: Bools) -> float:
    """The evidence that makes an anchor."""
    first = np.log(len(evidence) / _ANCHOR_LEVEL)
    clear = int(np.count_nonzero(anchored | (evidence > first)))
    return first - np.log(min(clear + 1, _MOST_SHARING))


def _rivals(terms: Floats, clearness: Floats, baselines: list[Baseline]) -> Ints:
    """For each term, itself if it stays clear beside earlier ones, or else the one most like it.

    `clearness` is each term's evidence over the bar.
    """
    terms = baselines[0].beyond(terms)
    gram = (terms * baselines[0].weight) @ terms.T
    scores = np.array([terms @ b.residual / np.sqrt(b.variance.sum()) for b in baselines])
    sizes = np.maximum(gram.diagonal(), 1e-300)
    likeness = (gram**2 / sizes / sizes[:, None]).round(6)
    share = np.maximum(1 / clearness, _LEAST_OWN_SHARE)
    alone, needed = scores.copy(), (scores**2).sum(axis=0) * np.sqrt(share / sizes)
    rivals, taken = np.arange(len(terms)), list[int]()
    for k in range(len(terms)):
        left = gram[k, k]
        # What is left must point the same way: a strong curved effect can reverse its proxy's.
        own = alone[:, k] @ scores[:, k]
        if taken and (left < 1e-6 * sizes[k] or own < needed[k] * np.sqrt(left)):
            rivals[k] = taken[likeness[k, taken].argmax()]
            continue
        taken.append(k)
        along = gram[k] / max(left, 1e-300)
        scores -= scores[:, k, None] * along
        gram -= gram[:, k, None] * along
    return rivals
