"""Start-stop rows, long tables, and REDCap's events, repeats and unfilled forms."""

import numpy as np
import pandas as pd
import pytest

import clinrank
from tests.screening.tables import cohort, profiled, reasons, warned
from tests.support import CASES


@pytest.mark.parametrize("start", ["tstart", "q9"])
def test_start_stop_rows_are_recognised(start):
    frame = pd.read_csv(CASES / "field/start_stop_rows.csv").rename(columns={"tstart": start})
    found, told = (
        clinrank.rank(frame, "event", time="tstop", bootstraps=0, **spec)
        for spec in ({}, {"entry": start})
    )
    assert warned(found, "entry_guessed") == [start]
    assert "cumulative_dose" not in found.selected
    assert found.features == told.features


def test_a_column_that_is_merely_below_the_time_is_no_entry():
    frame = pd.read_csv(CASES / "field/start_stop_rows.csv")
    frame = frame.assign(dose=frame.tstop / 3 + frame.tstart / 9).drop(columns="tstart")
    assert warned(profiled(frame, "event", time="tstop"), "entry_guessed") == []


def long_table(code, value, scales):
    rng = np.random.default_rng(0)
    patient, test = np.divmod(np.arange(600), len(scales))
    results = (np.array(scales)[test] * rng.normal(1, 0.1, 600)).round(2)
    columns = {code: np.array(list("ABCDE"))[test], value: results}
    died = rng.integers(0, 2, 600)[patient]
    return pd.DataFrame({"patient_id": patient, **columns, "died": died})


@pytest.mark.parametrize(
    ("code", "value", "scales"),
    [("test", "result", [4, 4, 5]), ("bestimmung", "wert", [1, 4, 14, 140, 250])],
)
def test_a_long_table_is_refused_and_points_to_events(code, value, scales):
    frame = long_table(code, value, scales)
    with pytest.raises(clinrank.InputError, match="`events`") as caught:
        clinrank.rank(frame, "died")
    assert caught.value.code == "long_table"
    assert warned(clinrank.profile(frame), "long_table") == sorted([code, value])
    assert profiled(frame, "died", include=[value]).rows_used == 600


def test_repeated_measures_of_one_thing_are_no_long_table():
    assert profiled(long_table("visit", "weight", [3, 5, 8, 12]), "died").row_flow.patients == 150


def test_a_column_with_several_values_on_other_rows_points_to_events():
    result = profiled(CASES / "field/outcome_on_other_row.csv", "aki")
    [lactate] = [aside for aside in result.set_aside if aside.name == "lactate"]
    assert (lactate.reason, "`events`" in lactate.detail) == ("other_rows", True)


@pytest.mark.parametrize("kind", ["redcap_event_name", "occasion"])
def test_a_baseline_value_is_carried_to_the_outcomes_row_and_a_later_one_is_not(kind):
    wide = cohort(200, record_id=np.arange(200) + 1, qol=lambda r, y: r.normal(size=200) + y)
    parts = {"v0_arm_1": "marker", "v1_arm_1": "y", "v2_arm_1": "qol"}
    events = [wide[["record_id", name]].assign(**{kind: event}) for event, name in parts.items()]
    frame = pd.concat(events).sort_values("record_id", kind="stable")
    found, expected = (clinrank.rank(t, "y", bootstraps=0) for t in (frame, wide[["y", "marker"]]))
    assert reasons(found)["qol"] == "other_rows"
    assert found.features == expected.features


def test_the_checkboxes_of_an_unfilled_form_are_missing():
    frame = pd.read_csv(CASES / "field/checkbox_unfilled_form.csv")
    boxes = frame.filter(like="___").columns

    def missing(table):
        return profiled(table, "event").to_frame().set_index("name").missing[boxes].tolist()

    assert missing(frame) == pytest.approx([np.mean(frame.symptoms_complete == 0)] * 3, abs=0.005)
    assert missing(frame.assign(symptoms_complete=0)) == [0] * 3
    features = clinrank.rank(frame, "event", bootstraps=0).features
    assert not any(f.effect.ci_high < 1 for f in features if f.name in boxes and f.effect)


def test_start_stop_rows_are_recognised_without_a_patient_key():
    rng = np.random.default_rng(0)
    end, switch, age = rng.integers(2, 90, 300), rng.integers(1, 90, 300), rng.integers(30, 90, 300)
    first = pd.DataFrame({"a": 0, "b": np.minimum(end, switch), "y": end <= switch, "age": age})
    second = pd.DataFrame({"a": switch, "b": end, "y": True, "age": age})[switch < end]
    frame = pd.concat([first, second])
    assert warned(profiled(frame, time="b"), "entry_guessed") == ["a"]
    # The same starts on other patients' rows follow on from nothing.
    strangers = frame.assign(age=rng.permutation(frame.age))
    assert warned(profiled(strangers, time="b"), "entry_guessed") == []
