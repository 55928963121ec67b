import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import clinrank
from clinrank import jobs
from clinrank.io.spreadsheet import write_csv
from tests.support import CASES

BASE = CASES / "base.csv"
TARGET = "readmit_30d"


@pytest.fixture
def base():
    return pd.read_csv(BASE, keep_default_na=False, na_values=[""])


@pytest.fixture
def transform(tmp_path):
    def run(new, rank_spec, trained_on=BASE, **spec):
        spec_of_rank = {"target": TARGET, "methods": ["anova_f"]} | rank_spec
        stored = json.loads(jobs.run("rank", trained_on, spec_of_rank).selection.model_dump_json())
        source, output = tmp_path / "new", tmp_path / "output"
        new.to_csv(source, index=False)
        jobs.run("transform", source, spec, selection=stored, output=output)
        if spec.get("format") == "parquet":
            return pd.read_parquet(output)
        return pd.read_csv(output, dtype={"mrn": str})

    return run


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_selected_columns_and_keys_come_out_in_the_input_s_order(transform, base, format):
    new = base.drop(columns=TARGET).sample(20, random_state=0)
    new["mrn"] = [f"00{number}" for number in range(20)]
    output = transform(new, {"cutoff": 1, "keep": ["sex"]}, passthrough=["mrn"], format=format)
    assert output.to_dict("list") == new[["mrn", "creatinine", "sex"]].to_dict("list")


def test_gaps_are_filled_from_the_ranked_table_and_new_levels_survive(transform, base):
    new = pd.DataFrame({"creatinine": [1.0, 2], "bmi": [np.nan, 80], "ward": [None, "Burns"]})
    output = transform(new, {"cutoff": 1, "keep": ["bmi", "ward"], "missing": "median"})
    assert list(output.bmi) == [base.bmi.median(), 80]
    assert list(output.ward) == [base.ward.mode()[0], "Burns"]


def test_a_sentinel_learnt_in_ranking_is_missing_even_in_a_single_row(transform):
    new = pd.DataFrame({"creatinine": [1.0], "bmi": [999]})
    output = transform(new, {"cutoff": 1, "keep": ["bmi"]}, CASES / "sentinel_codes.csv")
    assert output.bmi.isna().all()


def test_components_use_the_ranked_table_s_scale(transform, base):
    spec = {"methods": ["pca"], "cutoff": 2}
    whole, few = transform(base, spec), transform(base[:3], spec)
    assert whole.shape == (240, 2)
    np.testing.assert_allclose(few, whole[:3])
    np.testing.assert_allclose(whole.corr(), np.eye(2), atol=1e-9)


def test_a_missing_column_is_named(transform, base):
    with pytest.raises(clinrank.InputError, match="'creatinine'"):
        transform(base.drop(columns="creatinine"), {"cutoff": 1})


def test_an_empty_selection_is_refused(transform, base):
    with pytest.raises(clinrank.InputError, match="selected no feature"):
        transform(base, {"cutoff": ">=1e9"})


def test_formulas_are_defused_and_results_of_tests_are_not():
    written = io.BytesIO()
    write_csv(pl.DataFrame({"=name": ["=1+1", "@SUM(A1)", "-2+A1", "++", "-1.5", "a;=1"]}), written)
    lines = written.getvalue().decode().split()
    assert lines == ["'=name", "'=1+1", "'@SUM(A1)", "'-2+A1", "++", "-1.5", "a;'=1"]


@parametrize_with_checks([clinrank.Selector(), clinrank.Selector("anova_f", "2")])
def test_selector_passes_the_estimator_checks(estimator, check):
    check(estimator)


def test_selector_selects_what_rank_does(base):
    features = base.drop(columns=TARGET)
    selector = clinrank.Selector("chi2", "4").fit(features, base[TARGET])
    selected = clinrank.rank(base, target=TARGET, methods=["chi2"], cutoff="4").selected
    assert list(selector.transform(features)) == list(selector.get_feature_names_out()) == selected
    assert set(features.columns[selector.get_support()]) == set(selected)


def test_selector_works_in_a_pipeline_on_a_frame_with_text_and_gaps(base):
    encode = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
    )
    model = make_pipeline(clinrank.Selector(cutoff="5"), encode, LogisticRegression(max_iter=999))
    scores = cross_val_score(model, base.drop(columns=TARGET), base[TARGET], scoring="roc_auc")
    assert scores.mean() > 0.7


def test_a_stored_selection_forgets_rare_levels_yet_passes_them_on(transform, base, tmp_path):
    base.loc[:1, "ward"] = "Secure unit"
    base.to_csv(tmp_path / "ranked.csv", index=False)
    spec = {"cutoff": 1, "keep": ["ward"]}
    stored = jobs.run("rank", tmp_path / "ranked.csv", {"target": TARGET} | spec).selection
    assert "Renal" in stored.model_dump_json()
    assert "Secure" not in stored.model_dump_json()
    assert list(transform(base[:2], spec, tmp_path / "ranked.csv").ward) == ["Secure unit"] * 2
