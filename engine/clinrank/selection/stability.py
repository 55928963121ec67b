"""How much a ranking depends on which patients happen to be in the table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clinrank.core import progress, threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Task
from clinrank.core.sampling import content_order
from clinrank.core.table import Table
from clinrank.selection.consensus import tied_ranks
from clinrank.selection.fitting import rank_by_spec
from clinrank.selection.spec import RankSpec


class Resampled(NamedTuple):
    samples: int
    # For each column, the share of the half-samples that selected it, and its 95% rank interval.
    frequency: Floats
    rank_low: Ints
    rank_high: Ints
    nogueira: float | None


def resample(table: Table, outcome: Outcome, spec: RankSpec, samples: int) -> Resampled | None:
    """Redo the fit on half-samples. None if they are too small."""
    halves = list(half_samples(table, outcome, samples, spec.seed))

    def refit(rows: Ints) -> tuple[Floats, Bools] | None:
        chosen = np.zeros(table.width, np.bool_)
        try:
            with progress.listening(None):
                ranking = rank_by_spec(table.take(rows), outcome.take(rows), spec)
                chosen[ranking.choose(spec.cutoff).positions] = True
        except InputError:  # half the rows can be too few for a method or a cut-off
            return None
        return tied_ranks(ranking.scores), chosen

    fits = threads.each(refit, halves, report=True, work=10 * table.values.size)
    done = [fit for fit in fits if fit is not None]
    if not done or len(done) < len(fits):
        return None
    ranks, chosen = (np.array(part) for part in zip(*done, strict=True))
    low, high = np.quantile(ranks, [0.025, 0.975], axis=0).round(9)
    return Resampled(
        len(done),
        chosen.mean(axis=0),
        np.floor(low).astype(np.int64),
        np.ceil(high).astype(np.int64),
        nogueira_index(chosen),
    )


def half_samples(table: Table, outcome: Outcome, samples: int, seed: int) -> Iterator[Ints]:
    """Complementary halves of the patients, each with its share of every class."""
    order = content_order(table, outcome)
    patient = np.arange(table.rows) if outcome.groups is None else outcome.groups[order]
    strata = np.zeros(patient.max() + 1, np.int16)
    if outcome.task is not Task.REGRESSION:
        np.maximum.at(strata, patient, outcome.y[order].astype(np.int16))
    if np.bincount(strata).min() < 2 or len(strata) < 8:
        return
    rng = np.random.default_rng(seed)
    in_half = np.zeros(len(strata), np.bool_)
    for sample in range(samples):
        if sample % 2 == 0:
            shuffled = rng.permutation(len(strata))
            dealt = shuffled[np.argsort(strata[shuffled], kind="stable")]
            in_half[dealt] = np.arange(len(dealt)) % 2
        yield order[in_half[patient] == sample % 2]


def nogueira_index(chosen: Bools) -> float | None:
    """From "On the Stability of Feature Selection Algorithms": 1 if every sample selects the
    same, about 0 for a random choice. None if nothing, or everything, is always selected."""
    share = chosen.mean()
    if len(chosen) < 2 or share in (0, 1):
        return None
    return float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share)))
