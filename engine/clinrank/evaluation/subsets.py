"""What each method and cut-off selects in one fold, learnt from its training rows alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.ingest.preparation import Preparation
from clinrank.methods import RANKERS
from clinrank.models.folds import Fold
from clinrank.models.terms import Terms
from clinrank.selection.cutoffs.registry import parse_cutoff
from clinrank.selection.fitting import Prepared, Ranking, prepare, rank_features


class Selector(NamedTuple):
    method: str | None
    cutoff: str


BASELINE = Selector(None, "all")


@dataclass(frozen=True, eq=False)
class Subset:
    """Selectors that chose the same columns share one of these, and so share its fits."""

    terms: Terms
    used: Ints
    positions: Ints
    size: int

    def matrices(self) -> tuple[Floats, Floats]:
        """Training and test rows, as (rows, terms)."""
        train, test = self.terms.train[self.used], self.terms.test[self.used]
        return np.ascontiguousarray(train.T), np.ascontiguousarray(test.T)


def selectors(spec: EvaluateSpec) -> list[Selector]:
    grid = [Selector(method, cutoff) for method in spec.methods for cutoff in spec.cutoffs]
    return [BASELINE, *grid]


class Rankings:
    """Each method's ranking of one set of rows, made when first needed and shared by cut-offs."""

    def __init__(self, prepared: Prepared, spec: EvaluateSpec) -> None:
        self._prepared, self._spec = prepared, spec
        self._made: dict[tuple[str, int], Ranking] = {}

    def of(self, method: str, cutoff: str) -> Ranking:
        # A greedy search stops at the size wanted, so a cut-off that counts none needs its own.
        width, wanted = self._prepared.table.width, 0
        if "wanted" in RANKERS[method].parameters and parse_cutoff(cutoff).wanted(width):
            wanted = max(parse_cutoff(other).wanted(width) for other in self._spec.cutoffs)
        if (method, wanted) not in self._made:
            self._made[method, wanted] = rank_features(self._prepared, [method], self._spec, wanted)
        return self._made[method, wanted]


class FoldSubsets:
    def __init__(self, table: Table, outcome: Outcome, fold: Fold, spec: EvaluateSpec) -> None:
        training = outcome.take(fold.train)
        self.prepared = prepare(table.take(fold.train), training, spec)
        self._test = self.prepared.preparation.apply(table.take(fold.test))
        self._covariates = None
        if outcome.covariates and training.covariates and self.prepared.outcome.covariates:
            pooling = Preparation.fit(training.covariates, spec.missing)
            tested = pooling.apply(outcome.covariates.take(fold.test))
            self._covariates = Terms.fit(self.prepared.outcome.covariates, tested)
        self._terms = self._terms_of(self.prepared.table, self._test)
        self._rankings = Rankings(self.prepared, spec)
        self._plain: dict[bytes, Subset] = {}

    def choose(self, wanted: list[Selector]) -> dict[Selector, Subset | InputError]:
        """Each one's subset, or why it has none."""
        chosen: dict[Selector, Subset | InputError] = {}
        for index, selector in enumerate(wanted):
            name = f"selecting with {selector.method}, cut-off {selector.cutoff}"
            span = index / len(wanted), (index + 1) / len(wanted)
            try:
                if selector.method is None:
                    chosen[selector] = self._columns(np.arange(self._test.width))
                    continue
                with progress.stage(name, *span), progress.listening(None):
                    chosen[selector] = self._select(selector.method, selector.cutoff)
            except InputError as error:
                chosen[selector] = error
        return chosen

    def _select(self, method: str, cutoff: str) -> Subset:
        ranking = self._rankings.of(method, cutoff)
        positions = np.sort(ranking.choose(cutoff).positions)
        if ranking.scores.derive is None:
            return self._columns(positions)
        selection = ranking.select(cutoff)
        terms = self._terms_of(selection.apply(self.prepared.table), selection.apply(self._test))
        return Subset(terms, np.arange(len(terms.source)), positions, len(selection.outputs))

    def _columns(self, positions: Ints) -> Subset:
        key = positions.tobytes()
        if key not in self._plain:
            used = self._terms.of(positions)
            self._plain[key] = Subset(self._terms, used, positions, len(positions))
        return self._plain[key]

    def _terms_of(self, train: Table, test: Table) -> Terms:
        terms = Terms.fit(train, test)
        return terms.beside(self._covariates) if self._covariates else terms
