import numpy as np
import pandas as pd
import pytest

from tests.ingest.helpers import cohort, loaded, warned
from tests.support import CASES


def sites(count, size, seed, spread=1.0):
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(count), size)
    risk = rng.normal(0, spread, count)[site]
    draw = lambda: (rng.logistic(size=len(site)) < risk).astype(int)  # noqa: E731
    return pd.DataFrame({"v": site * 3 + 101, "drug": draw(), "y": draw()})


@pytest.mark.parametrize(("count", "size"), [(150, 30), (40, 25), (400, 6), (6, 400)])
@pytest.mark.parametrize("seed", range(3))
def test_numbered_sites_are_categories_under_any_name(count, size, seed):
    covariates = loaded(sites(count, size, seed), "y", adjust_for="v").outcome.covariates
    assert covariates.level_counts.tolist() == [count]


def test_a_name_settles_sites_that_do_not_differ():
    frame = sites(30, 10, 0, spread=0).rename(columns={"v": "surgeon"})
    assert loaded(frame, "y", adjust_for="surgeon").outcome.covariates.level_counts == [30]


def test_numeric_keeps_numbers():
    dataset = loaded(sites(40, 25, 0), "y", adjust_for="v", numeric="v")
    assert not dataset.outcome.covariates.categorical.any()


@pytest.mark.parametrize("visits", [1, 4])
@pytest.mark.parametrize("seed", range(8))
def test_a_measurement_on_whole_numbers_stays_one(seed, visits):
    rng = np.random.default_rng(seed)
    v = rng.normal(60, 12, 1000).round() if seed % 2 else rng.integers(18, 90, 1000)
    y = (rng.logistic(size=1000) < (v - 60) / 10).astype(int)
    frame = pd.DataFrame({"patient_id": range(1000), "v": v, "y": y, "old": v > 65})
    frame = frame.assign(marker=rng.normal(v, 5)).loc[np.repeat(range(1000), visits)]
    assert not loaded(frame, "y", adjust_for="v").outcome.covariates.categorical.any()


def test_rows_without_a_covariate_are_dropped_and_counted():
    path = CASES / "designs/covariate_gaps.csv"
    lacking = pd.read_csv(path)["severity"].isna().sum()
    dataset = loaded(path, "died", adjust_for="severity")
    assert dataset.report.row_flow.incomplete == lacking > 0
    assert dataset.report.rows_used == dataset.report.rows - lacking
    assert warned(dataset, "incomplete_rows") is not None
    filled = loaded(path, "died", adjust_for="severity", missing="median")
    assert filled.report.rows_used == filled.report.rows
    assert not np.isnan(filled.outcome.covariates.values).any()


def test_a_gap_in_a_feature_drops_no_row():
    frame = cohort(age=range(300), lab=[np.nan, 1.5, 2.5] * 100)
    assert loaded(frame, "y", adjust_for="age").report.rows_used == 300
