"""How well `auto` and its peers find the known predictors of held-out simulated cohorts."""

import argparse
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from boruta import BorutaPy
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.impute import SimpleImputer
from sklearn.metrics import average_precision_score, f1_score

from benchmarks.cohorts import FAMILIES, HELD_OUT, cohort
from benchmarks.timing import header, row, seconds
from clinrank.methods.auto import auto
from clinrank.stats.significance import false_discovery_rates

# Boruta takes minutes on larger ones.
MOST_CELLS = 100_000


def filled(sample):
    return SimpleImputer(strategy="median").fit_transform(sample.table.values.T), sample.outcome.y


def ours(sample):
    sample.table.memo.clear()
    scores = auto(sample.table, sample.outcome)
    return scores.value, scores.q <= 0.05


def anova(sample):
    statistic, p = f_classif(*filled(sample))
    return statistic, false_discovery_rates(p) <= 0.05


def mutual_information(sample):
    value = mutual_info_classif(*filled(sample), random_state=0)
    return value, value > value.mean()


def forest(sample):
    value = RandomForestClassifier(200, random_state=0).fit(*filled(sample)).feature_importances_
    return value, value > value.mean()


def boruta(sample):
    """The forest of its README, stopped after 50 rounds instead of 100."""
    trees = RandomForestClassifier(class_weight="balanced", max_depth=5)
    fit = BorutaPy(trees, n_estimators="auto", max_iter=50, random_state=0).fit(*filled(sample))
    importance = np.nanmean(fit.importance_history_, axis=0)  # breaks the ties of its ranks
    return importance - fit.ranking_, fit.support_


METHODS = {
    "auto": ours,
    "ANOVA with FDR": anova,
    "Mutual information, above the mean": mutual_information,
    "Forest importance, above the mean": forest,
    "Boruta": boruta,
}


def measure(method, sample):
    """Ranking error, selection error, the share of the selection that is false, and CPU time."""
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        value, selected = method(sample)
    spent = time.process_time() - start
    return (
        1 - average_precision_score(sample.truth, np.nan_to_num(value, nan=-1e9)),
        1 - f1_score(sample.truth, selected),
        (selected & ~sample.truth).sum() / max(selected.sum(), 1),
        spent,
    )


def family_of(number):
    return ("causes", "markers", "causes", "proxies")[number % 4]


def held_out(number):
    return cohort(HELD_OUT + number, family_of(number), most_cells=MOST_CELLS)


def measure_all(number):
    sample = held_out(number)
    ours(sample)  # may compile
    return [measure(method, sample) for method in METHODS.values()]


def report(title, results):
    """From (cohorts, methods, measures)."""
    header(f"{title} ({len(results)})", "1 - AP", "1 - F1", "False share", "CPU time")
    means = results.mean(axis=0)
    for name, (*errors, spent) in zip(METHODS, means, strict=True):
        row(name, *(f"{error:.3f}" for error in errors), seconds(spent))
    ratios = means[0, :2] / means[1:, :2].min(axis=0)
    verdicts = (f"{ratio:.2f}" + ("" if ratio <= 0.5 else ", **missed**") for ratio in ratios)
    speed = results[:, -1, -1] / results[:, 0, -1]
    faster = f"{np.median(speed):.0f}x Boruta's speed, at least {speed.min():.0f}x"
    row("auto over the best peer (target 0.5)", *verdicts, "", faster)


def report_all(results):
    report("All cohorts", results)
    families = np.array([family_of(number) for number in range(len(results))])
    for family, title in FAMILIES.items():
        report(title, results[families == family])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=128)
    with ProcessPoolExecutor() as pool:
        report_all(np.array(list(pool.map(measure_all, range(parser.parse_args().cohorts)))))
