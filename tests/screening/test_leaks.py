"""Leaks that no single column shows, and screening of sparse flags."""

import numpy as np
import pandas as pd
import pytest

from tests.screening.tables import cohort, profiled, reasons, warned
from tests.support import CASES, shared

VESSELS = ["cxmain", "laddist", "ladprox", "lmt", "om1", "rcadist", "rcaprox"]


@pytest.mark.parametrize("spec", [{}, {"negative": 0}])
def test_clevelands_vessels_are_set_aside(spec):
    found = reasons(profiled(shared("data/cleveland_unprocessed.csv"), "num", **spec))
    assert sorted(name for name in found if found[name] == "leakage") == VESSELS


def test_the_kidney_datas_signs_stay_even_where_together_they_give_the_outcome():
    complete = pd.read_csv(shared("data/kidney_disease.csv")).dropna().drop(columns=["id", "al"])
    assert reasons(profiled(complete, "classification")) == {}


@pytest.mark.parametrize("rows", [400, 20_000])
def test_thresholds_that_define_the_outcome_are_set_aside(rows):
    rng = np.random.default_rng(0)
    sbp = rng.normal(128, 16, rows).round()
    dbp, treated = (sbp / 3 + rng.normal(38, 9, rows)).round(), rng.random(rows) < 0.15
    frame = cohort(rows, sbp=sbp, dbp=dbp, treated=treated)
    result = profiled(frame.assign(y=(sbp >= 140) | (dbp >= 90) | treated))
    assert reasons(result) == dict.fromkeys(["dbp", "sbp", "treated"], "leakage")


@pytest.mark.parametrize("outcome", [lambda total: total, lambda total: total >= 10])
def test_a_questionnaires_items_are_set_aside_from_its_score(outcome):
    rng = np.random.default_rng(0)
    answers = (rng.normal(size=(900, 1)) + rng.normal(size=(900, 12))).round().clip(-1, 2) + 1
    frame = pd.DataFrame(answers).add_prefix("q")
    total = frame.iloc[:, :9].sum(axis=1)
    assert list(reasons(profiled(frame.assign(y=outcome(total))))) == list(frame)[:9]
    assert reasons(profiled(frame.assign(y=outcome(total + rng.integers(-2, 3, 900))))) == {}


def test_a_level_for_the_first_to_die_is_set_aside_but_late_recruitment_is_not():
    rng = np.random.default_rng(0)
    death, joined = rng.exponential(150, 2_000), rng.uniform(0, 30, 2_000)
    days = np.minimum(death, 100 - joined)
    function = np.where(days < 20, "gone", rng.choice(["good", "poor"], 2_000))
    frame = pd.DataFrame({"days": days, "y": death == days, "f": function, "era": joined // 10})
    assert reasons(profiled(frame, time="days")) == {"f": "leakage"}


@pytest.mark.parametrize("name", ["vital_capacity", "living_alone", "predicted_mortality"])
def test_a_word_of_life_or_death_makes_no_leak_of_an_honest_column(name):
    frame = cohort(2_000, share=0.01, **{name: lambda r, y: (r.normal(size=len(y)) + y).round(1)})
    assert reasons(profiled(frame.rename(columns={"y": "died"}), "died")) == {}


def test_a_death_among_discharge_destinations_only_warns_beside_a_readmission():
    frame = cohort(2_000, went=lambda r, y: np.where(r.random(len(y)) < 0.1 - y, "Expired", "Home"))
    result = profiled(frame)
    assert (reasons(result), warned(result, "leakage")) == ({}, ["went"])


def test_names_that_say_nothing_raise_no_alarm():
    result = profiled(CASES / "field/headerless_false_leak.csv", "column_6", read={"header": False})
    assert "named after" not in result.model_dump_json()
    assert reasons(profiled(CASES / "field/gene_named_id.csv", "event")) == {}


def test_a_key_whose_words_run_together_is_an_identifier():
    result = profiled(CASES / "field/fused_id_name.csv", "event")
    assert reasons(result) == {"patientunitstayid": "identifier"}


def test_a_column_whose_levels_are_all_rare_says_so():
    result = profiled(cohort(a=[f"K{n % 60}.1" for n in range(300)]))
    assert (reasons(result), warned(result, "unusable_column")) == ({"a": "rare_levels"}, ["a"])


@pytest.mark.parametrize("defining", [["I21"], ["I21", "I22", "I63"]])
def test_codes_in_a_list_that_give_the_outcome_are_set_aside(defining):
    rng = np.random.default_rng(0)
    codes = [f"I{n}" for n in range(10, 70)]
    lists = [list(rng.choice(codes, 6, replace=False)) for _ in range(1_000)]
    frame = pd.DataFrame({"dx": lists, "y": [bool({*own} & {*defining}) for own in lists]})
    result = profiled(frame)
    assert reasons(result) == {f"dx={code}": "leakage" for code in defining}
    assert result.row_flow.patients is None


@pytest.mark.parametrize("spec", [{"time": "followup_days"}, {}])
def test_a_time_to_another_event_is_found_by_its_values(spec):
    rng = np.random.default_rng(0)
    end, other = rng.integers(1, 900, 300), rng.integers(1, 2_000, 300)
    frame = cohort(followup_days=end, q1=np.minimum(end, other), q2=1 * (other < end))
    found = reasons(profiled(frame.assign(q3=rng.permutation(end)), **spec))
    assert found.keys() - {"followup_days"} == {"q1", "q2"}


def test_dod_is_a_death_only_as_a_whole_word():
    later = cohort(dod_flag=lambda rng, y: y | (rng.random(300) < 0.3))
    frame = later.assign(endodontic=later.dod_flag).rename(columns={"y": "hospital_expire_flag"})
    assert reasons(profiled(frame, "hospital_expire_flag")) == {"dod_flag": "leakage"}
