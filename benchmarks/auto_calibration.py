"""How often `auto` selects anything when no column matters. It should be about 5% or less."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from benchmarks.cohorts import HELD_OUT, cohort
from benchmarks.timing import header, row
from clinrank.methods.auto import auto
from clinrank.tables.outcome import Target
from tests.samples import classes_of, continuous_of, outcome_from, survival_of, table_of


def noise(rng, rows, width):
    """Normal and skewed numbers, flags from rare to common, and categories, some with gaps."""
    matrix = rng.normal(size=(rows, width))
    matrix[:, 1::4] = np.floor(np.exp(matrix[:, 1::4]))
    matrix[:, 2::4] = matrix[:, 2::4] > rng.uniform(0, 2.5, matrix[:, 2::4].shape[1])
    matrix[:, 3::4] = np.minimum(np.floor(np.abs(matrix[:, 3::4]) ** 1.5 * 2), 7)
    matrix[:, ::5][rng.random(matrix[:, ::5].shape) < 0.1] = np.nan
    return matrix, dict.fromkeys(range(3, width, 4), 8)


def shuffled_cohort(target, rng):
    sample = cohort(HELD_OUT + rng.integers(10**6), target=target, most_cells=30_000)
    return sample.table, sample.outcome.take(rng.permutation(sample.table.rows))


def events_among(events, rows, width, rng):
    return table_of(*noise(rng, rows, width)), classes_of(np.arange(rows) < events)


def mostly_zero(rng):
    y = (rng.random(300) < 0.07) * rng.lognormal(size=300)
    return table_of(*noise(rng, 300, 100)), continuous_of(y)


def rare_classes(rng):
    y = np.repeat(np.arange(7), [200, 50, 25, 12, 7, 4, 2])
    return table_of(*noise(rng, 300, 60)), classes_of(y)


def unequal_follow_up(rng):
    matrix, levels = noise(rng, 400, 20)
    time = rng.weibull(1.5, 400) * 3
    censored = rng.exponential(np.exp(matrix[:, 4] - matrix[:, 2] + matrix[:, 6]))
    return table_of(matrix, levels), survival_of(time < censored, np.minimum(time, censored))


def repeated_patients(target, patients, fixed_outcome, rng):
    """A third each of the columns never, sometimes and always change between visits."""
    visits = np.ceil(rng.lognormal(1, 0.9, patients)).astype(int)
    groups = np.repeat(np.arange(patients), visits)
    matrix, levels = noise(rng, len(groups), 36)
    own = rng.random(matrix.shape) < np.repeat([1, 0.7, 0], 12)
    matrix[own] = noise(rng, patients, 36)[0][groups][own]
    if fixed_outcome:
        outcome = classes_of(np.arange(patients) < patients * fixed_outcome).take(groups)
    else:
        outcome = outcome_from(2 * rng.normal(size=patients)[groups], target, rng)
    return table_of(matrix, levels), replace(outcome, groups=groups)


def drifting_together(rng):
    """Each patient's outcome and columns have their own, unrelated, slopes over the visits."""
    groups, visit = np.divmod(np.arange(480), 8)
    drift = rng.normal(size=(60, 11))[groups] * (visit[:, None] - 3.5)
    outcome = outcome_from(drift[:, 0], Target.BINARY, rng)
    return table_of(drift[:, 1:] + rng.normal(size=(480, 10))), replace(outcome, groups=groups)


def confounded(target, rows, rng):
    """Age has a curved effect, and every column follows age or sex."""
    age, sex = rng.normal(size=rows), rng.random(rows) < 0.5
    causes = np.array([age, age**2 - 1, np.exp(age / 2), 2.0 * sex - 1])[np.arange(24) % 4].T
    matrix = causes + rng.normal(size=causes.shape) * rng.uniform(0.2, 2, 24)
    matrix[:, 8:16] = matrix[:, 8:16] > np.quantile(matrix[:, 8:16], rng.uniform(0.5, 0.98), axis=0)
    matrix[:, 16:20] = np.digitize(matrix[:, 16:20], [-1, 0, 0.7, 1.5])
    curve = [age**2, 2 * np.abs(age), np.exp(0.7 * age), 2 * np.sin(2 * age), 2.0 * (age > 0.5)]
    signal = curve[rng.integers(len(curve))] + sex
    outcome = outcome_from(signal, target, rng)
    if target is Target.BINARY:
        outcome = classes_of(rng.random(rows) < special.expit(signal - rng.uniform(1, 4)))
    covariates = table_of(np.c_[60 + 12 * age, sex], {1: 2})
    return table_of(matrix, dict.fromkeys(range(16, 20), 5)), replace(
        outcome, covariates=covariates
    )


# Each with the share of the runs that it gets.
NULLS = {
    **{f"Shuffled cohorts, {t}": (partial(shuffled_cohort, t), 1) for t in Target},
    "10 events in 20 rows x 12": (partial(events_among, 10, 20, 12), 1),
    "5 events in 300 rows x 40": (partial(events_among, 5, 300, 40), 1),
    "20 events in 2,000 rows x 40": (partial(events_among, 20, 2000, 40), 1),
    "30 events in 60 rows x 1,000": (partial(events_among, 30, 60, 1000), 0.5),
    "15 events in 200 rows x 20,000": (partial(events_among, 15, 200, 20_000), 0.1),
    "Continuous, 93% zeros": (mostly_zero, 1),
    "Seven classes of 2 to 200 rows": (rare_classes, 1),
    "Follow-up depends on the columns": (unequal_follow_up, 1),
    "20 patients, outcome fixed": (partial(repeated_patients, None, 20, 0.5), 1),
    "150 patients, rare outcome fixed": (partial(repeated_patients, None, 150, 0.06), 1),
    "60 patients who drift": (drifting_together, 1),
    **{f"80 patients, {t}": (partial(repeated_patients, t, 80, 0), 1) for t in Target},
    **{f"Confounded, 400 rows, {t}": (partial(confounded, t, 400), 1) for t in Target},
    **{f"Confounded, 5,000 rows, {t}": (partial(confounded, t, 5000), 0.25) for t in Target},
}


def run(make, runs):
    """The share of runs that select anything, and of p-values below 0.01 and 0.001."""
    scores = [auto(*make(np.random.default_rng([7, seed]))) for seed in range(runs)]
    p = np.exp(np.concatenate([one.log_p for one in scores]))
    return np.mean([(one.q <= 0.05).any() for one in scores]), np.mean(p < 0.01), np.mean(p < 0.001)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", default="", help="part of a table's name")
    arguments = parser.parse_args()
    names = [name for name in NULLS if arguments.only in name]
    runs = [int(arguments.runs * NULLS[name][1]) for name in names]
    header("Table", "Runs", "Selects anything", "p < 1%", "p < 0.1%")
    with ProcessPoolExecutor() as pool:
        shares = pool.map(run, [NULLS[name][0] for name in names], runs)
        for name, count, (selects, *small) in zip(names, runs, shares, strict=True):
            row(name, count, f"{selects:.1%}", *(f"{share:.3%}" for share in small))
