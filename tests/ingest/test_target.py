import numpy as np
import pytest

from tests.ingest.helpers import cohort, loaded, refusal, said, warned


def target(labels, repeats=12, **spec):
    cells = list(labels) * repeats
    return loaded(cohort(len(cells)).assign(y=cells), "y", **spec)


@pytest.mark.parametrize(
    ("event", "other"),
    [
        *[("1", "0"), ("1", "-1"), ("Yes", "No"), ("y", "n"), ("TRUE", "FALSE"), ("+", "-")],
        *[("present", "absent"), ("malignant", "benign"), ("M", "B"), ("ckd", "notckd")],
        *[("Died", "Discharged"), ("Sepsis", "No sepsis"), ("unhealthy", "healthy")],
        *[("responder", "non-responder"), ("Abnormal", "Normal"), ("Cancer", "Control")],
        *[("D", "A"), ("1:DECEASED", "0:LIVING"), ("tested_positive", "tested_negative")],
        *[("Non-survivor", "Survivor"), ("1. Yes", "2. No"), ("Presence", "Absence")],
    ],
)
def test_the_event_is_inferred_even_where_it_is_the_commoner(event, other):
    dataset = target([event, event, other])
    assert dataset.report.target.positive == [event]
    assert dataset.outcome.y[:3].tolist() == [1, 1, 0]
    assert warned(dataset, "positive_guessed") is None


@pytest.mark.parametrize("labels", [("M", "M", "F"), ("1", "1", "2"), ("home", "home", "ward")])
def test_otherwise_the_rarer_label_is_the_event_with_a_warning(labels):
    dataset = target(labels)
    assert dataset.report.target.positive == [labels[2]]
    assert warned(dataset, "positive_guessed") == ["y"]


def test_positive_and_negative_make_an_outcome_binary():
    grades = [0.0, 1.0, 2.0, 3.0]
    assert target(grades, negative=[0]).report.target.positive == ["1", "2", "3"]
    assert target(grades, positive=["2.0", 3]).outcome.y[:4].tolist() == [0, 0, 1, 1]
    both = target(grades, positive=[3], negative=[0])
    assert (both.report.rows_used, both.report.row_flow.no_outcome) == (24, 24)
    assert target(["Yes", "No"], positive=[False]).report.target.positive == ["No"]


def test_a_misspelt_label_is_refused():
    frame = cohort(60).assign(y=["severe", "moderate", "mild"] * 20)
    assert refusal(frame, "y", positive=["severe", "modrate"]).code == "unknown_label"
    assert warned(loaded(frame, "y", positive=["severe", "fatal"]), "unused_label") == ["y"]


def test_the_task_follows_the_values():
    assert target(range(20)).outcome.labels == tuple(map(str, range(20)))
    assert warned(target(range(3)), "numbers_as_classes") == ["y"]
    assert target(range(21)).outcome.task == "regression"
    assert target([0.5, 1.5, 2.5]).outcome.task == "regression"
    assert target(range(3), task="regression").outcome.y[:3].tolist() == [0, 1, 2]
    assert target([3, 9, 4, 12, 7, 5, 20, 8], repeats=1).outcome.task == "regression"


def test_rows_without_an_outcome_are_dropped_and_counted():
    dataset = target(["Yes", "No", "NA", "Unknown", None])
    assert (dataset.report.rows, dataset.report.rows_used) == (60, 24)
    assert dataset.source_rows[:4].tolist() == [0, 1, 5, 6]
    assert warned(dataset, "missing_outcome") == ["y"]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["Yes", "No", "Don't know", "Refused"], 2),
        (["Positive", "Negative", "Inconclusive", "Not done"], 2),
        ([1, 2, 7, 9], 2),
        ([0, 1, 9], 2),
        (["Accepted", "Deferred", "Refused"], 3),
        ([5, 6, 7, 9], 4),
    ],
)
def test_a_non_answer_beside_a_pair_of_opposites_is_no_class(labels, classes):
    dataset = target(labels, repeats=30)
    assert (dataset.outcome.classes, dataset.report.rows_used) == (classes, 30 * classes)
    assert warned(dataset, "possible_sentinel") is None


@pytest.mark.parametrize(("labels", "stray"), [(["Yes", "No"], "Zzslip"), ([0, 1], 41)])
def test_a_stray_label_does_not_make_a_third_class(labels, stray):
    dataset = target([*labels * 30, stray], repeats=1)
    assert (dataset.outcome.classes, warned(dataset, "stray_outcome")) == (2, ["y"])
    assert target([*labels * 30, stray], repeats=1, task="classification").outcome.classes == 3


@pytest.mark.parametrize("labels", [(0, 1, 2), ("Normal", "Mild", "Severe")])
def test_a_rare_grade_is_a_class(labels):
    assert warned(target([*labels[:2] * 30, labels[2]], repeats=1), "rare_classes") == ["y"]


def test_a_table_of_only_the_target_is_refused():
    assert refusal("y\n1\n0\n1\n", "y").code == "no_features"


@pytest.mark.parametrize(
    ("name", "labels", "event"),
    [("CNSR", [0, 0, 1], "0"), ("alive", ["Y", "N", "N"], "N"), ("status", [1, 2, 2], "2")],
)
def test_the_censored_are_not_taken_for_the_events(name, labels, event):
    frame = cohort(**{name: labels * 100}, days=lambda r, y: r.exponential(100, len(y)))
    dataset = loaded(frame, name, time="days")
    assert (dataset.report.target.positive, warned(dataset, "positive_guessed")) == (
        [event],
        [name],
    )


def test_survival_takes_its_time_out_of_the_features():
    days = np.random.default_rng(1).exponential(100, 300).round()
    frame = cohort(days=[np.nan, *days[1:]], weeks=days / 7)
    dataset = loaded(frame, "y", time="days")
    assert (dataset.outcome.task, dataset.table.names) == ("survival", ["marker"])
    np.testing.assert_array_equal(dataset.outcome.time, days[1:])
    assert refusal(frame.assign(days=-days), "y", time="days").code == "unsuitable_target"
    assert refusal(frame, "y", task="survival").code == "missing_field"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("y", [f"Zz{n}" for n in range(60)]),
        ("y", [f"Zz{n % 4}" for n in range(6)]),
        ("y", range(77_001, 77_061)),
        ("patient_id", [77_000 + n % 10 for n in range(60)]),
        ("surname", [f"Zz{'abcdefgh'[n % 8]}" for n in range(60)]),
    ],
)
@pytest.mark.parametrize("spec", [{}, {"positive": ["x"]}, {"task": "classification"}])
def test_an_identifier_is_refused_as_a_target_without_echo(name, cells, spec):
    error = refusal(cohort(len(cells)).assign(**{name: list(cells)}), name, **spec)
    assert error.code == "identifier_target"
    assert "Zz" not in error.detail
    assert "77" not in error.detail


@pytest.mark.parametrize(
    ("cells", "code"),
    [(["Yes", "yes "], "one_class"), ([1, None], "one_class"), ([None, None], "no_outcome")],
)
def test_a_target_that_does_not_vary_is_refused(cells, code):
    assert refusal(cohort(20).assign(y=cells * 10), "y").code == code


def followed(name, labels=(0, 1)):
    """The second label has the shorter times."""
    frame = cohort(days=lambda r, y: r.exponential(np.where(y, 50, 200)))
    return frame.assign(**{name: np.array(labels)[frame.pop("y")]})


@pytest.mark.parametrize(
    "name", ["censorship", "Censoring", "event_free", "eventfree", "living", "isAlive"]
)
def test_a_name_that_says_censored_makes_0_the_event(name):
    assert loaded(followed(name, (1, 0)), name, time="days").report.target.positive == ["0"]


@pytest.mark.parametrize("name", ["uncensored", "survival_event", "cens", "os_censor", "dead"])
def test_other_names_make_1_the_event(name):
    assert loaded(followed(name), name, time="days").report.target.positive == ["1"]


@pytest.mark.parametrize(
    "name", ["overall_survival", "survival", "event_free_survival", "censoring_status", "censor"]
)
def test_a_name_that_could_mean_either_is_refused(name):
    error = refusal(followed(name, (1, 0)), name, time="days")
    assert (error.code, "`positive`" in error.detail) == ("ambiguous_event", True)
    assert loaded(followed(name, (1, 0)), name, time="days", positive=0).outcome.classes == 2


@pytest.mark.parametrize("visits", [1, 6])
@pytest.mark.parametrize("labels", [["Yes", "No"], ["mild", "severe", "fatal"], ["home"]])
def test_a_label_of_under_5_patients_is_never_shown(labels, visits):
    cells = [*labels * 40, "Zzcanary died at home"]
    frame = cohort(len(cells)).assign(y=cells, patient_id=range(len(cells)))
    frame = frame.loc[np.repeat(frame.index, visits)]
    specs = [{}, {"task": "classification"}, {"positive": labels[0]}, {"negative": labels[0]}]
    for spec in specs:
        dataset = loaded(frame, "y", **spec)
        assert "Zz" not in said(dataset) + str(dataset.outcome.labels)
    assert "Zz" not in refusal(frame, "y", positive="absent").detail
