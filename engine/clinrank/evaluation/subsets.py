"""What each method and cut-off selects on some training rows, and the models fitted to that."""

from dataclasses import dataclass

import numpy as np

from clinrank.core.arrays import Ints
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.evaluation.planning import Selector
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.methods import RANKERS
from clinrank.models.encoder import Encoder, beside
from clinrank.models.tasks import task_of
from clinrank.selection.cutoffs.registry import parse_cutoff
from clinrank.selection.fitting import Ranking, prepare, rank_features
from clinrank.selection.selection import Selection


@dataclass(frozen=True, eq=False)
class Subset:
    """Chosen columns. Selectors that choose the same ones share a subset, and so share its fits."""

    positions: Ints
    # The selection, if it derives new columns, such as components, from those.
    derived: Selection | None = None

    @property
    def size(self) -> int:
        return len(self.derived.outputs if self.derived else self.positions)

    def inputs(self, table: Table, outcome: Outcome) -> Table:
        """Return what a model is given of a pooled and filled table, with the covariates."""
        if self.derived:
            table = self.derived.apply(table)
        elif len(self.positions) < table.width:
            table = table.select(self.positions)
        return beside(table, outcome.covariates)


class Training:
    """Training rows, with each method's ranking made when first needed and shared by cut-offs."""

    def __init__(self, table: Table, outcome: Outcome, spec: EvaluateSpec, horizon: float | None):
        self.prepared, self._spec = prepare(table, outcome, spec), spec
        self.task = task_of(self.prepared.outcome, horizon)
        # The rows before down-sampling, whose prevalence the predicted risks should have.
        self.cohort = self.task if spec.balance == "none" else task_of(outcome, horizon)
        self._rankings: dict[tuple[str, int], Ranking] = {}
        self._subsets: dict[bytes, Subset] = {}

    def ranking(self, method: str, cutoff: str) -> Ranking:
        # A greedy search stops at the size wanted, so a cut-off that counts none needs its own.
        width, wanted = self.prepared.table.width, 0
        if "wanted" in RANKERS[method].parameters and parse_cutoff(cutoff).wanted(width):
            wanted = max(parse_cutoff(other).wanted(width) for other in self._spec.cutoffs)
        if (method, wanted) not in self._rankings:
            self._rankings[method, wanted] = rank_features(
                self.prepared, [method], self._spec, wanted
            )
        return self._rankings[method, wanted]

    def subset(self, selector: Selector) -> Subset:
        """Return the columns that the selector chooses, in the table's order."""
        method, cutoff = selector
        positions = np.arange(self.prepared.table.width)
        if method is not None:
            ranking = self.ranking(method, cutoff)
            positions = np.sort(ranking.choose(cutoff).positions)
            if ranking.scores.derive is not None:
                return Subset(positions, ranking.select(cutoff))
        return self._subsets.setdefault(positions.tobytes(), Subset(positions))

    def selection(self, selector: Selector) -> Selection:
        """Return the same as a selection that can be stored and applied to another table."""
        if selector.method is not None:
            return self.ranking(selector.method, selector.cutoff).select(selector.cutoff)
        names = self.prepared.table.names
        return Selection(selected=names, columns=names, preparation=self.prepared.preparation)

    def inputs(self, subset: Subset) -> Table:
        """Return what a model of this subset is trained on."""
        return subset.inputs(self.prepared.table, self.prepared.outcome)

    def encoder(self, subset: Subset) -> Encoder:
        return Encoder.fit(self.inputs(subset), self.prepared.outcome)
