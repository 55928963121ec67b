"""The papers' data sets, dirt included."""

import pytest

import clinrank
from tests.ingest.helpers import loaded, reasons, warned
from tests.support import shared

VESSELS = ["cxmain", "laddist", "ladprox", "lmt", "om1", "rcadist", "rcaprox"]


@pytest.mark.parametrize(
    ("file", "target", "spec", "events", "features"),
    [
        ("pima_te.csv", "type", {}, 109, 7),
        ("melanoma.csv", "ulcer", {}, 90, 4),
        ("spam7.csv", "yesno", {}, 1813, 6),
        ("biopsy.csv", "class", {}, 241, 9),
        ("framingham.csv", "TenYearCHD", {}, 644, 15),
        ("stroke.csv", "stroke", {}, 783, 10),
        ("kidney_disease.csv", "classification", {}, 250, 24),
        ("statlog_heart.csv", "class", {}, 120, 13),
        ("statlog_heart.arff", "class", {}, 120, 13),
        ("processed.cleveland.data", "column_14", {"negative": 0, "read": {"header": 0}}, 139, 13),
        ("cleveland.csv", "num", {"positive": [1, 2, 3, 4]}, 139, 13),
        ("cleveland_unprocessed.csv", "num", {"negative": 0}, 125, 41),
        ("arrhythmia.csv", "class", {"negative": 1}, 207, 262),
        ("arrhythmia.arff", "class", {"negative": 1}, 207, 262),
    ],
)
def test_every_file_ranks(file, target, spec, events, features):
    result = clinrank.rank(shared(f"data/{file}"), target, methods="anova_f", bootstraps=0, **spec)
    assert (list(result.target.classes.values())[1], len(result.features)) == (events, features)
    has_sentinels = any(warning.code == "sentinel_values" for warning in result.warnings)
    assert has_sentinels == (file == "cleveland_unprocessed.csv")


def test_the_kidney_arff_is_read_as_weka_reads_its_doubled_comma():
    dataset = loaded(shared("data/chronic_kidney_disease.arff"), "class")
    assert (dataset.table.rows, dataset.outcome.classes, dataset.table.width) == (400, 2, 24)


@pytest.mark.parametrize("missing", ["available", "drop_rows"])
def test_the_kidney_datas_honest_signs_stay(missing):
    dataset = loaded(shared("data/kidney_disease.csv"), "classification", missing=missing)
    assert reasons(dataset) == {"id": "identifier"}
    assert warned(dataset, "leakage") == ["hemo", "pcv"]


def test_clevelands_vessels_are_set_aside_and_its_codes_are_all_found():
    path = shared("data/cleveland_unprocessed.csv")
    dataset = loaded(path, "num", negative=0)
    assert {reasons(dataset)[name] for name in VESSELS} == {"leakage"}
    assert not (dataset.table.values == -9).any()


@pytest.mark.parametrize(
    ("file", "target", "rows", "top"),
    [
        ("stroke.csv", "stroke", 29_072, "age heart_disease hypertension avg_glucose_level"),
        ("framingham.csv", "TenYearCHD", 3_658, "age sysBP prevalentHyp diaBP glucose"),
    ],
)
def test_the_complete_rows_give_the_published_top_features(file, target, rows, top):
    spec = {"methods": "pearson", "missing": "drop_rows", "cutoff": str(len(top.split()))}
    result = clinrank.rank(shared(f"data/{file}"), target, bootstraps=0, **spec)
    assert (result.rows_used, set(result.selected)) == (rows, set(top.split()))
