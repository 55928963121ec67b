import numpy as np
import pandas as pd
import pytest

from clinrank import InputError
from clinrank.evaluation import evaluate, folds
from tests.evaluation.cohorts import cohort
from tests.support import CASES


def with_patients(frame, seed=0):
    patients = np.random.default_rng(seed).integers(0, len(frame) // 3, len(frame))
    return frame.assign(patient=[f"P{number:04}" for number in patients])


def with_dates(frame):
    days = np.random.default_rng(1).integers(0, 50, len(frame))
    return frame.assign(admitted=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))


def test_each_repeat_tests_every_row_once_with_even_classes():
    frame = cohort(203, shift=-2)
    splits = folds(frame, "y", validation={"folds": 5, "repeats": 2})
    for repeat in (splits[:5], splits[5:]):
        assert sorted(np.concatenate([test for _, test in repeat])) == list(range(203))
        assert np.ptp([frame["y"].iloc[test].sum() for _, test in repeat]) <= 1
    assert all(sorted([*train, *test]) == list(range(203)) for train, test in splits)
    assert set(splits[0].test) != set(splits[5].test)


def test_holdout_is_stratified():
    frame = cohort(400, shift=-2)
    [(_, test)] = folds(frame, "y", validation={"scheme": "holdout", "test_size": 0.25})
    assert len(test) == 100
    assert abs(frame["y"].iloc[test].sum() - frame["y"].sum() / 4) <= 1


@pytest.mark.parametrize("outcome", ["binary", "classes", "continuous"])
@pytest.mark.parametrize("validation", [{"folds": 4, "repeats": 2}, {"scheme": "holdout"}])
def test_a_patient_is_never_on_both_sides(outcome, validation):
    frame = with_patients(cohort(300, outcome=outcome))
    for train, test in folds(frame, "y", group="patient", validation=validation):
        assert not set(frame["patient"].iloc[train]) & set(frame["patient"].iloc[test])


def test_a_noticed_patient_column_keeps_rows_together():
    path = CASES / "repeated_encounters.csv"
    patient = pd.read_csv(path)["patient_id"]
    for train, test in folds(path, "progressed"):
        assert not set(patient.iloc[train]) & set(patient.iloc[test])


def test_a_temporal_split_keeps_returning_patients_and_scores_the_new_ones_apart():
    frame = with_dates(with_patients(cohort(900)))
    spec = {"validation": {"scheme": "temporal", "column": "admitted", "test_size": 0.6}}
    [(train, test)] = folds(frame, "y", group="patient", **spec)
    assert frame["admitted"].iloc[train].max() < frame["admitted"].iloc[test].min()
    assert (len(train), len(train) + len(test)) == (pytest.approx(360, abs=15), 900)
    result = evaluate(frame, "y", group="patient", classifiers=["lda"], **spec)
    new = ~frame["patient"].iloc[test].isin(frame["patient"].iloc[train])
    assert result.best.new_patients.rows == new.sum() < len(test)
    assert result.best.new_patients.metrics["roc_auc"].ci_low > 0.7
    assert "returning_patients" in [warning.code for warning in result.warnings]
    assert "admitted" not in result.best.selected


def test_a_temporal_split_with_no_new_patient_has_no_score_for_them():
    frame = cohort().assign(patient=np.arange(200) % 50, day=np.arange(200))
    spec = {"validation": {"scheme": "temporal", "column": "day"}, "classifiers": ["lda"]}
    new = evaluate(frame, "y", group="patient", **spec).best.new_patients
    assert (new.rows, new.metrics) == (0, {})


@pytest.mark.parametrize(
    "validation", [{}, {"folds": 5}, {"folds": 2}, {"scheme": "holdout", "test_size": 0.4}]
)
def test_a_rare_outcome_is_refused_with_its_count(validation):
    with pytest.raises(InputError, match="3 events") as refusal:
        evaluate(CASES / "rare_outcome.csv", "cardiac_arrest", validation=validation)
    assert refusal.value.code == "too_few_events"


def test_events_are_counted_by_patient():
    frame = with_patients(cohort(300))
    frame["y"] = frame["patient"].isin(frame["patient"].value_counts().index[:6]).astype(int)
    with pytest.raises(InputError, match=r"only 6 patients .* at most 6 folds"):
        folds(frame, "y", group="patient")


@pytest.mark.parametrize(
    ("validation", "named"),
    [
        ({"scheme": "temporal"}, "column"),
        ({"test_size": 0.3}, "test_size"),
        ({"scheme": "holdout", "repeats": 3}, "repeats"),
        ({"fold": 3}, "folds"),
        ({"scheme": "temporal", "column": "x0000"}, "x000"),
    ],
)
def test_a_validation_that_makes_no_sense_is_refused(validation, named):
    with pytest.raises(InputError, match=named):
        folds(cohort(), "y", validation=validation)
