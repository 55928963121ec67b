"""The time of `auto` from tiny to huge tables, and of the survival methods beside their peers."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from statsmodels.duration.hazard_regression import PHReg

from benchmarks.timing import best_time, compare, comparison_header, header, row, seconds
from clinrank.core.outcome import Target
from clinrank.core.table import Column, Table
from clinrank.methods import RANKERS
from testbed.samples import classes_of, outcome_from, table_of


def sample(rows, width, target):
    """Normal columns, of which six have effects from strong to faint."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(width, rows)).T
    signal = matrix[:, :6] @ [2, 1.5, 1, 0.5, 0.2, 0.1]
    return table_of(matrix), outcome_from(signal, target, rng)


def score(name, table, outcome):
    table.memo.clear()
    return RANKERS[name].score(table, outcome)


def time_auto(rows, width):
    table, outcome = sample(rows, width, Target.BINARY)
    age_and_sex = table_of(np.c_[table.values[0], table.values[1] > 0], {1: 2})
    outcomes = [
        outcome,
        outcome_from(2 * table.values[0], Target.SURVIVAL, np.random.default_rng(0)),
        replace(outcome, groups=np.arange(rows) // 3),
        replace(outcome, covariates=age_and_sex),
        replace(outcome, strata=np.arange(rows) // 30),
    ]
    times = (best_time(partial(score, "auto", table, one))[0] for one in outcomes)
    row(f"{rows:,} x {width:,}", *map(seconds, times))


def time_flags(rows, width):
    """Time sparse flags that one row in 500 has, against an outcome of 2%."""
    rng, carriers = np.random.default_rng(0), rows // 500
    places = rng.integers(0, 500, (width, carriers), np.int32)
    places += 500 * np.arange(carriers, dtype=np.int32)
    edges = np.arange(width + 1, dtype=np.int32) * carriers
    flags = sparse.csr_array((np.ones(places.size), places.ravel(), edges), (width, rows))
    columns = [Column(f"x{j:05}") for j in range(width)]
    table = Table(columns, np.empty((0, rows)), flags, np.ones(width, bool))
    work = partial(score, "auto", table, classes_of(rng.random(rows) < 0.02))
    row(f"{rows:,} x {width:,}", seconds(best_time(work)[0]))


def compare_cox(rows, width):
    table, outcome = sample(rows, width, Target.SURVIVAL)

    def peer():
        models = (PHReg(outcome.time, x[:, None], outcome.y, ties="efron") for x in table.values)
        return np.array([model.fit().tvalues[0] for model in models])

    compare(
        f"cox, {rows:,} x {width:,}",
        "statsmodels PHReg",
        partial(score, "cox", table, outcome),
        peer,
        target=2,
        agreement=lambda ours, theirs: f"z within {np.abs(ours.value - theirs).max():.0e}",
    )


if __name__ == "__main__":
    header(
        "auto on rows x features",
        "Binary",
        "Survival",
        "Repeated patients",
        "Two covariates",
        "Sites of 30",
    )
    for size in [(300, 12), (5000, 100), (200, 20_000), (100_000, 100), (1_000_000, 100)]:
        time_auto(*size)
    header("auto on rows x sparse flags", "Binary")
    for rows in (200_000, 2_000_000):
        time_flags(rows, 20_000)
    comparison_header()
    for size in [(300, 12), (10_000, 20)]:
        compare_cox(*size)
