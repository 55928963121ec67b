import numpy as np
import pandas as pd
import pytest
from scipy import stats

import clinrank
from tests.ingest.helpers import base_frame, cohort
from tests.support import CASES


def by_name(result):
    return {column.name: column for column in result.columns}


def test_a_dry_run_tells_how_each_column_was_read():
    result = clinrank.profile(CASES / "sentinel_codes.csv", "readmit_30d", exclude=["age"])
    columns = by_name(result)
    assert result.target.classes == {"No": 165, "Yes": 75}
    assert [columns[name].role for name in ("age", "bmi", "readmit_30d")] == [
        "excluded",
        "feature",
        "target",
    ]
    assert columns["bmi"].missing == pytest.approx(28 / 240)
    assert "999 in 28 rows" in columns["bmi"].notes[0]
    assert columns["ward"].levels == base_frame().ward.value_counts().to_dict()
    assert list(result.to_frame().name) == sorted(base_frame())


def test_correlations_equal_those_of_pandas_and_scipy():
    frame = base_frame().assign(age=lambda frame: frame.age + 1e10)
    result = clinrank.profile(frame, "readmit_30d", numeric=["age"])
    coded = base_frame().select_dtypes("number").assign(sex=frame.sex == "M")
    expected = coded.assign(y=frame.readmit_30d == "Yes").corr()
    pairs = {(pair.first, pair.second): pair.value for pair in result.correlations}
    for first in coded:
        assert by_name(result)[first].outcome_correlation == pytest.approx(expected.y[first])
        for second in (name for name in coded if first < name):
            assert pairs[first, second] == pytest.approx(expected[first][second])
    cramer = stats.contingency.association(pd.crosstab(frame.alcohol_use, frame.ward))
    assert pairs["alcohol_use", "ward"] == pytest.approx(cramer)
    known = frame.dropna(subset="ward")
    f = stats.f_oneway(*(part.egfr for _, part in known.groupby("ward"))).statistic
    assert pairs["egfr", "ward"] ** 2 == pytest.approx(3 * f / (3 * f + len(known) - 4))


def test_no_target_is_needed_and_no_patient_is_shown():
    result = clinrank.profile(CASES / "identifiers_and_dates.csv")
    columns = by_name(result)
    assert result.target is None
    assert (columns["birth_date"].kind, columns["mrn"].reason) == ("date", "identifier")
    assert not any(text in result.model_dump_json() for text in ("Zz", "00010124", "1940-"))


def test_a_level_of_under_five_patients_is_not_shown():
    frame = cohort(100, ward=["secure"] * 8 + ["east", "west"] * 46, mrn=np.arange(100) // 2)
    for target in ("y", None):
        assert by_name(clinrank.profile(frame, target))["ward"].levels == {"east": 46, "west": 46}


def test_a_wide_table_has_bounded_correlations():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 1_000))).add_prefix("m")
    frame = pd.concat([cohort(60), noise], axis=1).assign(twin=lambda frame: -frame.marker)
    result = clinrank.profile(frame, "y")
    assert len(result.correlations) == 2_000
    assert result.correlations[0].model_dump(exclude_none=True) == {
        "first": "marker",
        "second": "twin",
        "value": pytest.approx(-1),
    }
    assert "200 of the 1,002" in result.reading.notes[-1].message


def test_correlations_with_several_classes_equal_those_of_scipy():
    frame = base_frame().dropna(subset="ward")
    columns = by_name(clinrank.profile(frame, "ward"))
    for name in ("sex", "alcohol_use"):
        cramer = stats.contingency.association(pd.crosstab(frame[name], frame.ward))
        assert columns[name].outcome_correlation == pytest.approx(cramer)
    means = frame.groupby("ward").egfr.transform("mean")
    assert columns["egfr"].outcome_correlation == pytest.approx(means.corr(frame.egfr))


def test_a_sign_names_the_level_that_it_refers_to():
    frame = cohort(
        200, rbc=lambda r, y: np.where(r.random(200) < 0.2 + 0.4 * y, "abnormal", "normal")
    )
    result = clinrank.profile(frame, "y")
    rbc, (pair,) = by_name(result)["rbc"], result.correlations
    assert rbc.higher_level == pair.second_level == "normal"
    assert rbc.outcome_correlation == pytest.approx((frame.rbc == "normal").corr(frame.y))
    assert (pair.first_level, result.pairs) == (None, 1)


def test_the_targets_own_labels_are_given():
    frame = cohort(91).assign(y=["mild", "severe", "fatal"] * 30 + ["Zzcanary"])
    levels = by_name(clinrank.profile(frame, "y", positive="fatal"))["y"].levels
    assert levels == {"fatal": 30, "mild": 30, "severe": 30}
