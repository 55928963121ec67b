"""Rows of one patient are found by their content, and sites and matched sets are left alone."""

import numpy as np
import pandas as pd
import pytest

import clinrank
from tests.screening.tables import cohort, profiled, reasons, warned
from tests.support import CASES


def repeated(label, patients=40, each=6, alike=0.6, seed=0):
    """Noise that is alike within a patient, whose outcome is the same in all their rows."""
    rng = np.random.default_rng(seed)
    patient, visit = np.divmod(np.arange(patients * each), each)
    own = alike**0.5 * rng.normal(size=(patients, 8))[patient]
    values = own + (1 - alike) ** 0.5 * rng.normal(size=own.shape)
    frame = pd.DataFrame(values.round(3)).add_prefix("m")
    labels = [label(one, number) for one, number in zip(patient, visit, strict=True)]
    return frame.assign(q=labels, y=rng.integers(0, 2, patients)[patient])


@pytest.mark.parametrize(
    ("file", "target", "patients"),
    [
        ("field/patient_inside_sample_id", "status", 48),
        ("field/patient_as_file_name", "status", 50),
        ("designs/visits_named_late", "y", 80),
        ("designs/ids_within_centre", "outcome", 80),
    ],
)
def test_the_cases_patients_are_found(file, target, patients):
    assert profiled(CASES / f"{file}.csv", target).row_flow.patients == patients


@pytest.mark.parametrize("file", ["patient_inside_sample_id", "patient_as_file_name"])
def test_noise_then_evaluates_as_noise(file):
    result = clinrank.evaluate(CASES / f"field/{file}.csv", "status", classifiers=["knn"])
    assert result.best.metrics["roc_auc"].mean < 0.7


@pytest.mark.parametrize(
    "label",
    [
        lambda one, n: f"phon_R01_S{one:02}_{n}",
        lambda one, n: f"TCGA-A{one % 3}-{one:04X}-0{n}A",
        lambda one, n: f"slide{one:03}{'abcdef'[n]}.svs",
        lambda one, n: f"day{n}.K{one}",
        lambda one, n: f"knee_{one}.png",
        lambda one, n: chr(65 + one % 26) + chr(97 + one // 26),
        lambda one, n: (5_000 + one) * 100 + n,
        lambda one, n: one + 1,
        lambda one, n: 2_448 + one * 7_919**2 % 9_999_991,
    ],
)
def test_any_column_or_stem_whose_rows_are_alike_is_the_patient(label):
    result = profiled(repeated(label))
    assert (result.row_flow.patients, reasons(result)) == (40, {"q": "identifier"})
    assert profiled(repeated(label, alike=0)).row_flow.patients is None


def test_a_row_number_in_a_sorted_table_has_no_stem():
    frame = repeated(lambda one, n: 0, patients=600, each=1)
    frame = frame.assign(m1=frame.m0 * 2, m2=frame.m0 + frame.m2 / 9).sort_values(["y", "m0"])
    assert profiled(frame.assign(q=[f"X-{n:04}" for n in range(600)])).row_flow.patients is None
    assert profiled(frame.assign(q=np.arange(600) + 10**6)).row_flow.patients is None


@pytest.mark.parametrize(("sites", "each"), [(150, 30), (60, 8)])
@pytest.mark.parametrize("label", ["R{:03}".format, int])
def test_a_site_with_columns_of_its_own_is_no_patient(label, sites, each):
    rng = np.random.default_rng(0)
    site = np.arange(sites * each) % sites
    own = {name: rng.integers(20, 900, sites)[site] for name in ("beds", "staff", "volume")}
    frame = cohort(len(site), **own, org=list(map(label, site)), sex=rng.integers(0, 2, len(site)))
    assert profiled(frame).row_flow.patients is None


def matched_sets():
    rng = np.random.default_rng(0)
    member = np.arange(240) // 3
    shared = {name: rng.integers(20, 70, 80)[member] for name in ("age", "parity", "schooling")}
    frame = cohort(240, **shared, match=member + 1, pooled=member // 2 + 1)
    return frame.assign(y=(np.arange(240) % 3 == 0).astype(int))


def test_matched_sets_under_strata_are_not_patients():
    twins = matched_sets().assign(
        marker=lambda frame: frame.marker.mask(frame.index % 3 == 2).ffill()
    )
    assert profiled(twins, strata="match").row_flow.patients is None
    [warning] = [w for w in profiled(matched_sets()).warnings if w.code == "repeated_patients"]
    assert "`strata`" in warning.message


def test_group_takes_several_columns_and_notices_ids_that_restart():
    path = CASES / "designs/ids_within_centre.csv"
    both, alone = (profiled(path, "outcome", group=group) for group in (["centre", "id"], "id"))
    assert (both.row_flow.patients, warned(both, "ids_restart")) == (80, [])
    assert (alone.row_flow.patients, warned(alone, "ids_restart")) == (40, ["centre", "id"])


def test_ids_that_restart_with_one_row_each_link_nobody():
    frame = cohort(300, site=["north", "south", "west"] * 100, patient_id=np.arange(300) // 3)
    assert profiled(frame).row_flow.patients is None


def test_a_patient_who_is_seen_at_two_sites_stays_one_patient():
    frame = repeated(lambda one, n: one).rename(columns={"q": "patient_id"})
    assert profiled(frame.assign(site=["a", "a", "b"] * 80)).row_flow.patients == 40


@pytest.mark.parametrize("keyed", [False, True])
def test_a_few_duplicates_in_a_large_table_link_no_rows(keyed):
    rng = np.random.default_rng(0)
    frame = cohort(8_000, a=rng.normal(size=8_000), b=rng.normal(size=8_000))
    frame = frame.assign(mrn=np.arange(8_000)) if keyed else frame
    result = profiled(pd.concat([frame, frame[:4]]))
    assert (result.row_flow.duplicates, result.row_flow.patients) == (4, None)


@pytest.mark.parametrize("patients", [120, 1_000])
def test_patients_are_found_by_traits_that_strangers_also_share_one_at_a_time(patients):
    rng = np.random.default_rng(1)
    patient = np.repeat(np.arange(patients), 3)
    traits = rng.normal(size=(patients, 6)).round(2)[patient]
    frame = pd.DataFrame(np.hstack([traits, rng.normal(size=(len(patient), 10))])).add_prefix("m")
    y = rng.normal(size=patients)[patient] + rng.normal(0, 0.2, len(patient))
    assert profiled(frame.assign(y=y)).row_flow.patients == patients
