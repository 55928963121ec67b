"""All-relevant selection, from "Feature selection with the Boruta package"."""

import numpy as np
from pydantic import Field
from scipy import special

from clinrank.core import progress
from clinrank.core.arrays import Ints
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.details import MOST_LISTED, Details, Verdicts
from clinrank.methods.forest.importance import importance, sample_of, tree_cost
from clinrank.methods.forest.trees import Sample
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores

_REJECTED, _TENTATIVE, _CONFIRMED = -1, 0, 1
_FEWEST_SHADOWS = 5


class BorutaOptions(Spec):
    trees: int = Field(200, ge=10, le=100_000)
    """How many trees each forest has."""
    runs: int = Field(100, ge=10, le=1000)
    """The most forests to grow. A column that is undecided by then is tentative."""
    alpha: float = Field(0.01, gt=0, lt=0.5)
    """The level of the tests, before Bonferroni's correction."""


def _cost(table: Table, outcome: Outcome, options: BorutaOptions) -> float:
    """Estimate the cost, given that most columns are rejected after about 20 runs."""
    first = min(options.runs, 20)
    total = 15.0 * table.rows * table.width
    for runs, width in (first, table.width), (options.runs - first, min(table.width, 30)):
        tree = tree_cost(table.rows, 2 * width, outcome.classes, None)
        total += runs * (3e5 + 10 * table.rows * width + options.trees * tree)
    return total


@ranker(
    name="boruta",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_cost,
    gaps="modelled",
    ensemble=True,
    instead="'forest' or 'auto'",
)
def boruta(table: Table, outcome: Outcome, options: BorutaOptions, seed: int) -> Scores:
    """Keeps the columns whose forest importance beats that of shuffled copies, run after run;
    scored by the mean z of that importance."""
    sample, rng = sample_of(table, outcome, seed), np.random.default_rng([seed, 1])
    verdict = np.full(table.width, _TENTATIVE)
    hits, runs = np.zeros((2, table.width), np.int64)
    total, level = np.zeros(table.width), options.alpha / max(table.width, 1)
    run = 0
    while run < options.runs and (verdict == _TENTATIVE).any():
        run += 1
        live = np.flatnonzero(verdict != _REJECTED)
        z = importance(_with_shadows(sample, live, rng), options.trees, None, rng, report=False).z
        hits[live] += z[: len(live)] > z[len(live) :].max()
        total[live] += z[: len(live)]
        runs[live] += 1
        undecided = verdict == _TENTATIVE
        verdict[undecided & (special.bdtr(run - hits, run, 0.5) < level)] = _CONFIRMED
        verdict[undecided & (special.bdtr(hits, run, 0.5) < level)] = _REJECTED
        progress.advance(run / options.runs)
    value = total / runs

    def details(selected: Ints) -> Details:
        confirmed, tentative = (
            [table.names[j] for j in scores.order if verdict[j] == kind][:MOST_LISTED]
            for kind in (_CONFIRMED, _TENTATIVE)
        )
        return Details(verdicts=Verdicts(runs=run, confirmed=confirmed, tentative=tentative))

    scores = Scores(
        value,
        priority=verdict + np.arctan(value) / 4,
        subset=verdict == _CONFIRMED,
        details=details,
    )
    return scores


def _with_shadows(sample: Sample, live: Ints, rng: np.random.Generator) -> Sample:
    """Return the live columns, followed by a shuffled copy of each."""
    columns = np.append(live, np.resize(live, max(len(live), _FEWEST_SHADOWS)))
    codes = sample.codes[columns]
    rng.permuted(codes[len(live) :], axis=1, out=codes[len(live) :])
    return sample._replace(
        codes=codes, missing=sample.missing[columns], categorical=sample.categorical[columns]
    )
