"""How often `auto` selects anything when no column matters. It should be about 5% or less."""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from benchmarks.cohorts import HELD_OUT, cohort
from benchmarks.timing import header, row
from clinrank.core.outcome import Target
from clinrank.methods.auto import auto
from testbed.samples import classes_of, continuous_of, outcome_from, survival_of, table_of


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


def flags(rng, rows, width, shares):
    return (rng.random((rows, width)) < shares).astype(np.float64)


def sparse_flags(rows, classes, rng):
    """Flags of 0.5% each, against an outcome of 2% or against many classes."""
    y = rng.random(rows) < 0.02 if classes == 2 else rng.integers(0, classes, rows)
    return table_of(flags(rng, rows, 200, 0.005)), classes_of(y)


def many_sites(target, sites, size, second, rng):
    """Sites differ in their outcome and in every column. A second category may cut across them."""
    site = np.repeat(np.arange(sites), size)
    covariates, severity = [site], rng.normal(size=sites)[site]
    if second:
        covariates.append(rng.integers(0, second, len(site)))
        severity = severity + rng.normal(size=second)[covariates[1]]
    matrix, levels = following(severity, 24, rng)
    outcome = outcome_from(severity, target, rng)
    counts = {position: codes.max() + 1 for position, codes in enumerate(covariates)}
    covariates = table_of(np.column_stack(covariates), counts)
    return table_of(matrix, levels), replace(outcome, covariates=covariates)


def matched_sets(controls, rng):
    """One case in each set, drawn by a covariate that every column follows."""
    sets, age = np.repeat(np.arange(150), controls + 1), rng.normal(size=150 * (controls + 1))
    pull = (age + rng.gumbel(size=len(age))).reshape(150, -1)
    y = (pull == pull.max(axis=1, keepdims=True)).ravel()
    outcome = classes_of(y, strata=sets, covariates=table_of(age[:, None]))
    return table_of(*following(age + rng.normal(size=150)[sets], 24, rng)), outcome


def following(cause, width, rng):
    """Numbers, categories and flags from very rare to common, which all follow one cause."""
    matrix = cause[:, None] * rng.uniform(0, 1, width) + rng.normal(size=(len(cause), width))
    matrix = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
    matrix[:, 2:4] = np.digitize(matrix[:, 2:4], [-1, 0, 0.7, 1.5, 2.5])
    matrix[:, 4:] = special.ndtr(-matrix[:, 4:]) < 10 ** rng.uniform(-3, -0.5, width - 4)
    return matrix, {2: 6, 3: 6}


def hospital(rng):
    """A random mix of sparse flags, a rare outcome or many classes, many sites, and age."""
    rows, sites = rng.choice([500, 2000, 8000]), rng.choice([0, 0, 30, 150])
    site, age = rng.integers(0, max(sites, 1), rows), rng.normal(size=rows)
    by_age = rng.random() < 0.4
    cause = rng.normal(size=max(sites, 1))[site] * (sites > 0) + by_age * age
    kind = rng.choice(["rare", "rare", "classes", "survival", "count"])
    if kind == "classes":
        shares = rng.dirichlet(np.full(rng.integers(4, 21), 1.5)).cumsum()[:-1]
        latent = cause + rng.logistic(size=rows)
        outcome = classes_of(np.digitize(latent, np.quantile(latent, shares)))
    else:
        rate = rng.choice([0.01, 0.02, 0.05]) * np.exp(0.7 * cause)
        time, censored = rng.exponential(1 / rate), rng.uniform(0, 2, rows)
        outcome = {
            "rare": classes_of(time < 1),
            "survival": survival_of(time < censored, np.minimum(time, censored)),
            "count": continuous_of(rng.poisson(4 * rate)),
        }[kind]
    if by_age:
        outcome = replace(outcome, covariates=table_of(age[:, None]))
    if sites:
        outcome = replace(outcome, strata=site)
    return table_of(*following(cause, rng.choice([30, 100]), rng)), outcome


# Each with the share of the runs that it gets.
NULLS = {
    "Hospital mix": (hospital, 1),
    "Sparse flags, outcome of 2%, 2,000 rows": (partial(sparse_flags, 2000, 2), 1),
    "Sparse flags, outcome of 2%, 50,000 rows": (partial(sparse_flags, 50_000, 2), 0.1),
    "Sparse flags, 20 classes": (partial(sparse_flags, 3000, 20), 0.5),
    **{f"Sites, 150 of 10 rows, {t}": (partial(many_sites, t, 150, 10, 0), 1) for t in Target},
    **{f"Sites and 60 wards, {t}": (partial(many_sites, t, 100, 15, 60), 0.5) for t in Target},
    "Matched pairs": (partial(matched_sets, 1), 1),
    "Matched sets of four": (partial(matched_sets, 3), 1),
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


def run(make, runs, seed):
    """The share of runs that select anything, and of p-values below 0.01 and 0.001."""
    scores = [auto(*make(np.random.default_rng([seed, each]))) for each in range(runs)]
    p = np.exp(np.concatenate([one.log_p for one in scores]))
    return np.mean([(one.q <= 0.05).any() for one in scores]), np.mean(p < 0.01), np.mean(p < 0.001)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", default="", help="part of a table's name")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = [name for name in NULLS if arguments.only in name]
    header("Table", "Runs", "Selects anything", "p < 1%", "p < 0.1%")
    for name in names:
        make, share = NULLS[name]
        runs = max(int(arguments.runs * share), 1)
        selects, *small = run(make, runs, arguments.seed)
        row(name, runs, f"{selects:.1%}", *(f"{part:.3%}" for part in small))
