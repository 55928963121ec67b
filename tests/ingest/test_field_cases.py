"""The exports in tests/cases whose fault lies in a column's type or in the outcome."""

import pytest

import clinrank
from tests.support import CASES


def rank(file, target="event", **spec):
    return clinrank.rank(CASES / file, target, bootstraps=0, **spec)


def feature(result, name):
    return next(feature for feature in result.features if feature.name == name)


def aside(result):
    return {column.name: column.reason for column in result.set_aside}


@pytest.mark.parametrize(
    ("file", "name", "spec"),
    [
        (
            "censorship_flag.csv",
            "tumour_burden",
            {"target": "censorship", "time": "survival_months"},
        ),
        ("tick_or_blank.csv", "Q4_chest_pain", {}),
        ("age_300.csv", "age", {"target": "died"}),
        ("registry_high_codes.csv", "CS tumor size", {}),
        ("round_million_code.csv", "platelet_recovery_days", {}),
        ("small_negative_codes.csv", "walk_days_per_week", {}),
        ("key_value_cells.csv", "characteristics_ch1.1", {}),
        ("bracket_missing.txt", "tumour_mm", {}),
        ("top_coded_plus.csv", "Age recode", {}),
    ],
)
def test_the_true_column_is_a_number_that_is_selected_and_higher(file, name, spec):
    found = feature(rank(f"field/{file}", **spec), name)
    assert (found.kind, found.selected, found.direction) == ("numeric", True, "higher")


@pytest.mark.parametrize(
    ("file", "target", "name", "direction"),
    [
        ("field/sas_zero_tiny.csv", "hypertension", "drinks", "higher"),
        ("field/gene_named_id.csv", "event", "ID1_cnv", "higher"),
        ("field/top_coded_plus.csv", "event", "Age recode", "higher"),
        ("designs/count_outcome.csv", "exacerbations", "drug", "lower"),
        ("formats/labelled_outcome.sav", "y", "age", "higher"),
    ],
)
def test_directions(file, target, name, direction):
    found = feature(rank(file, target), name)
    assert (found.kind, found.missing, found.direction) == ("numeric", 0, direction)


@pytest.mark.parametrize(
    ("file", "spec", "name", "reason"),
    [
        ("mixed_units.csv", {}, "temperature", "mixed_units"),
        ("fused_id_name.csv", {}, "patientunitstayid", "identifier"),
        ("absent_word_as_level.tsv", {"max_missing": 0.5}, "margin_status", "too_many_missing"),
    ],
)
def test_columns_that_are_set_aside(file, spec, name, reason):
    assert aside(rank(f"field/{file}", **spec))[name] == reason


def test_null_flavours_are_missing():
    result = rank("field/redcap_missing_codes.csv")
    assert (len(result.target.classes), feature(result, "egfr").selected) == (2, True)
    assert feature(result, "egfr").kind == feature(result, "diabetes").kind == "numeric"


def test_ticked_options_are_flags():
    names = {found.name for found in rank("field/multi_select_as_number.csv").features}
    assert {name for name in names if "Q7" in name} == {f"Q7_conditions={n}" for n in range(1, 7)}


def test_recurring_codes_with_a_slash_are_levels():
    found = feature(rank("field/histology_codes.csv"), "icd_o_3_histology")
    assert (found.kind, found.selected) == ("categorical", True)


def test_negative_times_are_dropped_and_counted():
    assert rank("field/negative_time.csv", "dead", time="months").row_flow.no_outcome == 1


def test_real_values_like_codes_are_kept_and_selected():
    result = rank("designs/real_values_like_codes.csv", "died")
    assert {found.missing for found in result.features} == {0}
    assert {"pra_pct", "charlson"} <= set(result.selected)


@pytest.mark.parametrize(
    ("file", "spec"),
    [
        ("numbered_hospitals.csv", {"adjust_for": "hospital"}),
        ("numbered_hospitals.csv", {"strata": "hospital"}),
        ("covariate_gaps.csv", {"adjust_for": "severity"}),
    ],
)
def test_a_confounded_drug_is_not_selected(file, spec):
    drug = feature(rank(f"designs/{file}", "died", **spec), "drug")
    assert not drug.selected
    assert drug.effect.ci_low < 1 < drug.effect.ci_high


def test_a_note_in_the_outcome_is_never_shown():
    for spec in ({}, {"positive": "Yes"}, {"task": "classification"}):
        assert (
            "Zzcanary" not in rank("designs/note_in_outcome.csv", "died", **spec).model_dump_json()
        )
    with pytest.raises(clinrank.InputError) as caught:
        rank("designs/note_in_outcome.csv", "died", positive="Dead")
    assert "Zzcanary" not in str(caught.value)
