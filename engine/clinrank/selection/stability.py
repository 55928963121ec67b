"""How much a ranking depends on which patients happen to be in the table."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clinrank.core import progress, threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.methods.scores import Scores
from clinrank.models.splits import stratified_folds
from clinrank.models.tasks import task_of
from clinrank.selection.consensus import tied_ranks
from clinrank.selection.cutoffs.registry import parse_cutoff
from clinrank.selection.fitting import Ranking, rank_by_spec
from clinrank.selection.panel.fitting import FittedPanel
from clinrank.selection.panel.halves import half_panels
from clinrank.selection.spec import RankSpec

_FEWEST_PATIENTS = 8


class Resampled(NamedTuple):
    samples: int
    # For each column, the share of the half-samples that selected it, and its 95% rank interval.
    frequency: Floats
    rank_low: Ints
    rank_high: Ints
    nogueira: float | None
    approximate: bool


def resample(
    table: Table, outcome: Outcome, ranking: Ranking, spec: RankSpec, samples: int
) -> Resampled | None:
    """Redo the ranking of a loaded table on half-samples. Return None if they are too small.

    Unless the spec asks for half-samples, a panel is not searched for anew but approximated.
    """
    panel = ranking.panel if spec.bootstraps is None else None
    if panel is not None:
        table, outcome = ranking.prepared.table, ranking.prepared.outcome
    if not (halves := half_samples(table, outcome, samples, spec.seed)):
        return None
    with progress.listening(None), threads.serial_blas():
        panels = list(half_panels(panel, halves)) if isinstance(panel, FittedPanel) else None
    needs_scores = spec.cutoff != "auto" and parse_cutoff(spec.cutoff).rule.reads_scores

    def refit(number: int) -> tuple[Floats, Bools] | None:
        rows, chosen = halves[number], np.zeros(table.width, np.bool_)
        try:
            with progress.listening(None):
                if panels is None or needs_scores:
                    half = rank_by_spec(table.take(rows), outcome.take(rows), spec)
                else:
                    half = replace(ranking, by_method={"auto": Scores(panels[number].association)})
                if panels is not None:
                    half = replace(half, panel=panels[number])
                chosen[half.choose(spec.cutoff).positions] = True
        except InputError:  # Half of the rows can be too few for a method or a cut-off.
            return None
        return tied_ranks(half.scores), chosen

    fits = threads.each(refit, range(samples), report=True, work=10 * table.stored_cells)
    done = [fit for fit in fits if fit is not None]
    if len(done) < samples:
        return None
    ranks, chosen = (np.array(part) for part in zip(*done, strict=True))
    low, high = np.quantile(ranks, [0.025, 0.975], axis=0).round(9)
    return Resampled(
        samples,
        chosen.mean(axis=0),
        np.floor(low).astype(np.int64),
        np.ceil(high).astype(np.int64),
        nogueira_index(chosen),
        approximate=panels is not None,
    )


def half_samples(table: Table, outcome: Outcome, samples: int, seed: int) -> list[Ints]:
    """Return complementary halves of the patients, each with its share of every class, or no
    halves if the patients are too few."""
    task = task_of(outcome)
    if task.count_patients(np.arange(table.rows)) < _FEWEST_PATIENTS or task.scarcest()[0] < 2:
        return []
    folds = stratified_folds(table, outcome, 2, seed, repeats=(samples + 1) // 2)
    return [fold.test for fold in folds[:samples]]


def nogueira_index(chosen: Bools) -> float | None:
    """Return 1 if every sample selects the same features, and about 0 for a random choice.

    It is None if nothing, or everything, is always selected. The index is from "On the Stability
    of Feature Selection Algorithms".
    """
    share = chosen.mean()
    if len(chosen) < 2 or share in (0, 1):
        return None
    return float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share)))
