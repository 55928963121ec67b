"""Everything that is learnt from rows, for a ranking, a fold or a half-sample alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome, Task
from clinrank.core.sampling import balanced_rows, one_row_per_patient
from clinrank.core.table import Table
from clinrank.ingest.preparation import Preparation
from clinrank.methods import RANKERS
from clinrank.methods.registry import Ranker
from clinrank.methods.scores import Scores, ranks_of
from clinrank.selection.consensus import consensus
from clinrank.selection.cutoffs.by_score import FALSE_DISCOVERY_RATE
from clinrank.selection.cutoffs.registry import Candidates, Choice, PanelColumns, parse_cutoff
from clinrank.selection.panel.fitting import FittedPanel, panel_cost
from clinrank.selection.selection import Selection
from clinrank.selection.spec import DEFAULT_METHODS, RankSpec, SelectionSpec

_TO_COPY_A_CELL = 2


@dataclass(frozen=True, eq=False)
class Prepared:
    """Pooled and filled rows. `table` and `outcome` are also down-sampled, if that was asked."""

    preparation: Preparation
    table: Table
    outcome: Outcome
    full_table: Table
    full_outcome: Outcome


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores of a job's methods, from which any cut-off can choose."""

    prepared: Prepared
    spec: SelectionSpec
    by_method: dict[str, Scores]
    # Only the default method, used alone, has a panel.
    panel: PanelColumns | None = None
    _choices: dict[str, Choice] = field(default_factory=dict, init=False)

    @cached_property
    def scores(self) -> Scores:
        """What gives the order: the one method's scores, after the panel's columns if there is a
        panel, or the consensus of several methods."""
        first, *others = self.by_method.values()
        if others:
            return consensus([first, *others])
        if self.panel is None:
            return first
        priority = -first.tiers.astype(np.float64)
        priority[self.panel.positions] = np.arange(len(self.panel.positions), 0, -1)
        return replace(first, priority=priority)

    @cached_property
    def ranks(self) -> Ints:
        return ranks_of(self.scores.order)

    def choose(self, cutoff: str) -> Choice:
        """Return the positions that the cut-off and `keep` select, in rank order."""
        if cutoff not in self._choices:
            choice = self._cut(cutoff)
            position = self.prepared.table.position
            kept = [position[name] for name in self.spec.keep if name in position]
            chosen = np.union1d(choice.positions, kept).astype(np.int64)
            self._choices[cutoff] = choice._replace(positions=chosen[self.ranks[chosen].argsort()])
        return self._choices[cutoff]

    def select(self, cutoff: str) -> Selection:
        """Return the cut-off's choice in the form that can reduce another table."""
        positions = self.choose(cutoff).positions
        selected = columns = [self.prepared.table.names[position] for position in positions]
        projection = self.scores.derive(positions) if self.scores.derive else None
        if projection and not projection.beside_selected:
            columns = [name for name in selected if name in self.spec.keep]
        selection = Selection(selected=selected, columns=columns, projection=projection)
        selection.preparation = self.prepared.preparation.only(selection.inputs)
        return selection

    def _cut(self, cutoff: str) -> Choice:
        parsed, table = parse_cutoff(cutoff), self.prepared.table
        seen = Candidates(table, self.prepared.outcome, self.scores, self.spec.seed, self.panel)
        if not parsed.rule.reads_scores:
            return parsed.choose(seen)
        votes = np.zeros(table.width)
        for scores in self.by_method.values():
            votes[parsed.choose(seen._replace(scores=scores)).positions] += 1
        return Choice(np.flatnonzero(votes > len(self.by_method) / 2))


def require_suitable(table: Table, outcome: Outcome, spec: SelectionSpec, limits: Limits) -> None:
    """Refuse at once a job that one of its methods cannot do."""
    if spec.balance == "downsample" and outcome.task is not Task.CLASSIFICATION:
        raise InputError("invalid_spec", "`balance` needs an outcome that is made of classes.")
    for name in spec.methods:
        RANKERS[name].require_suitable(table, outcome, spec.options_for(name), limits)


def ranking_cost(
    table: Table, outcome: Outcome, methods: Sequence[str], spec: SelectionSpec
) -> float:
    """Return about how many nanoseconds `rank_features` and a cut-off take on one core."""
    cost = sum(RANKERS[name].operations(table, outcome, spec.options_for(name)) for name in methods)
    if list(methods) == DEFAULT_METHODS:
        cost += panel_cost(table, outcome)
    return cost + _TO_COPY_A_CELL * table.stored_cells


def prepare(table: Table, outcome: Outcome, spec: SelectionSpec) -> Prepared:
    """Pool rare levels, fill missing values and balance the classes, as the spec asks."""
    preparation = Preparation.fit(table, spec.missing)
    table = preparation.apply(table)
    if spec.balance == "none":
        return Prepared(preparation, table, outcome, table, outcome)
    rows = balanced_rows(table, outcome, spec.seed)
    return Prepared(preparation, table.take(rows), outcome.take(rows), table, outcome)


def rank_features(
    prepared: Prepared, methods: Sequence[str], spec: SelectionSpec, wanted: int = 0
) -> Ranking:
    """Score the features with each method. `wanted` is the most that a cut-off will count off."""
    by_method = {}
    for index, name in enumerate(methods):
        span = index / len(methods), (index + 1) / len(methods)
        with progress.stage(f"scoring with {name}", *span):
            by_method[name] = _score(RANKERS[name], prepared, spec, wanted)
    if list(methods) != DEFAULT_METHODS:
        return Ranking(prepared, spec, by_method)
    keep = set(spec.keep)
    kept = np.array([name in keep for name in prepared.table.names], bool)
    q_values = by_method["auto"].q_values
    any_associated = q_values is not None and bool((q_values <= FALSE_DISCOVERY_RATE).any())
    panel = FittedPanel(prepared.table, prepared.outcome, kept, spec.seed, any_associated)
    return Ranking(prepared, spec, by_method, panel)


def rank_by_spec(table: Table, outcome: Outcome, spec: RankSpec) -> Ranking:
    """Prepare a loaded table and score it with all of the spec's methods."""
    wanted = parse_cutoff(spec.cutoff).wanted(table.width)
    return rank_features(prepare(table, outcome, spec), spec.methods, spec, wanted)


def _score(method: Ranker, prepared: Prepared, spec: SelectionSpec, wanted: int) -> Scores:
    table, outcome = prepared.table, prepared.outcome
    if method.ignores_balance:
        table, outcome = prepared.full_table, prepared.full_outcome
    options = spec.options_for(method.name)
    scores = method.score(table, outcome, options, spec.seed, wanted)
    if outcome.groups is None or method.allows_for_groups:
        return scores
    scores = replace(scores, ci_low=None, ci_high=None)
    if scores.log_p is None:
        return scores
    # A patient's rows are not independent, so the test is redone on one row of each.
    rows = one_row_per_patient(table, outcome, spec.seed)
    tested = method.score(table.take(rows), outcome.take(rows), options, spec.seed, wanted)
    return replace(scores, priority=scores.sort_key, log_p=tested.log_p, q=tested.q)
