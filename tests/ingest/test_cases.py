"""The exports in tests/cases, each of which stands for a kind of fault, through `rank`."""

import math

import pytest

import clinrank
from tests.support import CASES

METHODS = ["anova_f", "pearson", "chi2", "risk_ratio"]


def rank(file, target="readmit_30d", methods=("anova_f",), **spec):
    return clinrank.rank(CASES / file, target, methods=list(methods), bootstraps=0, **spec)


def names(result):
    return [feature.name for feature in result.features]


def scores(result):
    return {(f.name, method): s.value for f in result.features for method, s in f.scores.items()}


def aside(result):
    return {column.name: column.reason for column in result.set_aside}


def messages(result):
    return {warning.code: warning.message for warning in result.warnings}


@pytest.fixture(scope="module")
def base():
    return rank("base.csv", methods=METHODS)


def test_base(base):
    assert (base.rows_used, len(base.features), names(base)[0]) == (240, 11, "creatinine")
    assert base.target.positive == ["Yes"]
    assert next(f for f in base.features if f.name == "alcohol_use").missing == 0


@pytest.mark.parametrize(
    ("file", "warning"),
    [
        ("semicolon_decimal_comma_cp1252.csv", None),
        ("unicode_text_utf16.txt", None),
        ("bom_and_null.csv", None),
        ("pipe_padded_with_footer.txt", "skipped_lines"),
        ("sas_dot_missing.csv", None),
        ("title_rows_and_empty_tail.csv", "skipped_lines"),
        ("r_row_names.csv", None),
        ("label_spellings.csv", "merged_labels"),
        ("columns_reordered.csv", None),
        ("rows_shuffled.csv", None),
        ("trailing_delimiter.csv", None),
        ("censored_labs.csv", "censored_values"),
        ("sentinel_codes.csv", "sentinel_values"),
        ("identifiers_and_dates.csv", None),
    ],
)
def test_the_same_patients_give_the_same_scores(file, warning, base):
    result = rank(file, methods=METHODS)
    assert scores(result) == pytest.approx(scores(base), rel=1e-9)
    assert set(messages(result)) - set(messages(base)) == {warning} - {None}


def test_two_columns_of_one_name():
    with pytest.raises(clinrank.InputError, match="Columns 4 and 6 are both named 'creatinine'"):
        rank("duplicate_headers.csv")


def test_constants_and_an_offset():
    result = rank("constant_and_offset.csv", methods=["anova_f", "pearson"])
    assert aside(result) == {
        "hospital": "constant",
        "assay_factor": "constant",
        "unused_field": "empty",
    }
    for method in ("anova_f", "pearson"):
        found = scores(result)
        assert found["age_plus_offset", method] == pytest.approx(found["age", method], rel=1e-9)


def test_coded_categories():
    spec = {"categorical": ["admission_source_code"], "missing_values": {"last_test_ordered": []}}
    assert names(rank("coded_categories.csv", **spec))[0] == "admission_source_code"
    profile = clinrank.profile(CASES / "coded_categories.csv", **spec)
    levels = {column.name: column.levels for column in profile.columns}
    assert len(levels["clinic_code"]) == 5
    assert "NA" in levels["last_test_ordered"]


def test_identifiers_and_dates():
    result = rank("identifiers_and_dates.csv")
    assert aside(result) == {
        "mrn": "identifier",
        "patient_name": "name",
        "birth_date": "date",
        "admit_date": "date",
    }
    assert not any(text in result.model_dump_json() for text in ("Zz", "00010124", "1940-"))


def test_repeated_encounters():
    result = rank("repeated_encounters.csv", "progressed")
    assert "300 rows come from 60 patients" in messages(result)["repeated_patients"]


def test_outcome_leaks():
    result = rank("outcome_leaks.csv", "died_in_hospital")
    leaks = ["discharge_disposition", "death_date", "discharge_weight_kg"]
    assert (aside(result), names(result)[0]) == (dict.fromkeys(leaks, "leakage"), "lactate")


@pytest.mark.parametrize("method", METHODS)
def test_many_levels_of_noise(method):
    result = rank("icd_many_levels.csv", methods=[method])
    assert ("haemoglobin" in names(result), "primary_icd10" in aside(result)) == (True, True)
    assert "primary_icd10" in messages(result)["unusable_column"]


def test_rare_outcome():
    message = messages(rank("rare_outcome.csv", "cardiac_arrest"))["too_few_events"]
    assert message.startswith("3 events in 300 rows cannot support a ranking of 7 features")


def test_zero_cell_and_protective():
    result = rank("zero_cell_and_protective.csv", "infection", ["risk_ratio"])
    order = names(result)
    assert order.index("vaccinated") < min(order.index("smoker"), order.index("rare_allele"))
    score = result.features[order.index("prophylaxis")].scores["risk_ratio"]
    assert all(map(math.isfinite, (score.value, score.ci_low, score.ci_high)))
    assert result.row_flow.patients is None


def test_wide_pure_noise():
    result = rank("wide_pure_noise.csv", "responder", cutoff="fdr")
    assert (len(result.features), result.selected) == (150, [])


def test_survival_followup():
    result = rank("survival_followup.csv", "died")
    assert (aside(result), names(result)[0]) == ({"followup_days": "leakage"}, "ejection_fraction")
