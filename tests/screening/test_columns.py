import numpy as np
import pandas as pd
import pytest

import clinrank
from tests.ingest.helpers import base_frame, cohort, column, loaded, reasons, refusal, said, warned
from tests.support import CASES


def pick(rng, values, size):
    return rng.choice(values, size)


def word(rng):
    return "Zz" + "".join(rng.choice(list("abcdefghij"), 6))


def flipped(rng, y, share):
    return np.where(np.arange(len(y)) < share * len(y), 1 - y, y)


def some_events(rng, y, share=0.6):
    return y * (rng.random(len(y)) < share)


def gaps(rng, empty):
    return np.where(empty, np.nan, rng.normal(80, 10, len(empty)))


# A column's name and maker, and the reason for which it is set aside.
SET_ASIDE = [
    ("mrn", lambda r, y: r.integers(10**5, 10**6, len(y)), "identifier"),
    ("EncounterNo", lambda r, y: r.integers(10**5, 10**6, len(y)), "identifier"),
    ("a", lambda r, y: 500 + r.permutation(len(y)), "identifier"),
    ("a", lambda r, y: np.argsort(np.argsort(y, kind="stable")), "identifier"),
    ("a", lambda r, y: r.integers(0, 10**8, len(y)), "identifier"),
    ("a", lambda r, y: r.integers(10**5, 10**6, len(y)), "identifier"),
    ("a", lambda r, y: r.integers(2021, 2024, len(y)) * 10**6 + np.arange(len(y)), "identifier"),
    ("a", lambda r, y: r.integers(10**9, 10**10, len(y)), "identifier"),
    ("a", lambda r, y: [f"{n:08}" for n in r.permutation(10**6)[: len(y)]], "identifier"),
    ("a", lambda r, y: [r.bytes(16).hex() for _ in y], "identifier"),
    ("a", lambda r, y: [f"{word(r)}, {word(r)}" for _ in y], "name"),
    ("last_name", lambda r, y: pick(r, [word(r) for _ in range(12)], len(y)), "name"),
    ("mother_first_name", lambda r, y: pick(r, [word(r) for _ in range(12)], len(y)), "name"),
    ("a", lambda r, y: [f"Zz-{n}-B" for n in r.integers(0, len(y) * 0.6, len(y))], "identifier"),
    ("a", lambda r, y: [f"seen by {word(r)} on ward 4 today" for _ in y], "free_text"),
    ("a", lambda r, y: [f"{h:02}:{h * 2:02}" for h in r.integers(0, 24, len(y))], "date"),
    ("a", lambda r, y: np.where(y, "Expired", pick(r, ["Home", "Rehab"], len(y))), "leakage"),
    ("a", lambda r, y: np.where(y, 20, pick(r, [1, 3, 62], len(y))), "leakage"),
    ("a", lambda r, y: np.where(y, r.integers(1, 5, len(y)), 0), "leakage"),
    ("a", lambda r, y: np.where(y, r.exponential(9, len(y)), 0), "leakage"),
    ("a", lambda r, y: flipped(r, y, 0.01), "leakage"),
    ("a", lambda r, y: np.where(r.random(len(y)) < 0.2, np.nan, y), "leakage"),
    ("a", lambda r, y: y + r.normal(0, 0.01, len(y)), "leakage"),
    ("a", lambda r, y: np.sort(r.normal(size=len(y)))[np.argsort(np.argsort(y))], "leakage"),
    ("a", lambda r, y: gaps(r, (y == 1) | (r.random(len(y)) < 0.03)), "leakage"),
    ("a", lambda r, y: np.where(y, "X", None), "leakage"),
    (
        "a",
        lambda r, y: np.where(y, [f"2024-01-{1 + n % 28:02}" for n in range(len(y))], ""),
        "leakage",
    ),
    ("followUpMonths", lambda r, y: r.integers(1, 60, len(y)), "leakage"),
    *(
        (name, lambda r, y: r.exponential(50, len(y)), "leakage")
        for name in ("TIMEDTH", "t_death", "days_alive", "Disease Free (Months)", "PFI.time")
    ),
    ("time_to_event", lambda r, y: r.exponential(50, len(y)), "leakage"),
    ("time", lambda r, y: r.exponential(50, len(y)) / (1 + 2 * y), "leakage"),
]

HONEST = [
    ("a", lambda r, y: r.normal(size=len(y))),
    ("a", lambda r, y: r.lognormal(15, 1, len(y)).round()),
    ("a", lambda r, y: r.normal(4.7e6, 4e5, len(y)).round()),
    ("platelets", lambda r, y: r.integers(150_000, 450_000, len(y))),
    ("comorbidity_index", lambda r, y: r.integers(0, 30, len(y))),
    ("number_of_patients", lambda r, y: r.integers(0, 90, len(y))),
    ("admission_number", lambda r, y: r.geometric(0.2, len(y))),
    ("pt", lambda r, y: r.integers(10, 40, len(y))),
    ("patient_age", lambda r, y: r.integers(18, 95, len(y))),
    ("pid", lambda r, y: r.integers(0, 2, len(y))),
    ("year", lambda r, y: r.integers(1990, 2024, len(y)) - 6 * y),
    ("drug_name", lambda r, y: pick(r, [word(r) for _ in range(12)], len(y))),
    ("hospital_id", lambda r, y: r.integers(100, 130, len(y))),
    ("a", lambda r, y: [f"K{n}.{n % 7}" for n in 9 + r.zipf(1.3, len(y)) % 90]),
    ("a", lambda r, y: pick(r, [f"{word(r)} of the left lower limb" for _ in range(9)], len(y))),
    ("time_to_antibiotics", lambda r, y: r.exponential(3, len(y)) * (1 + y)),
    ("days_since_discharge", lambda r, y: r.exponential(90, len(y)) / (1 + y)),
    ("study_day", lambda r, y: r.integers(0, 90, len(y))),
    ("child_number", lambda r, y: r.geometric(0.4, len(y))),
    ("surv2m", lambda r, y: r.random(len(y))),
    ("followup_visits", lambda r, y: r.poisson(4, len(y))),
    ("a", lambda r, y: flipped(r, y, 0.12)),
    ("a", lambda r, y: np.where(r.random(len(y)) < 0.3, y, 0)),
    ("a", lambda r, y: gaps(r, r.random(len(y)) < 0.1 + 0.4 * y)),
    ("a", lambda r, y: gaps(r, r.random(len(y)) < 0.95)),
]


@pytest.mark.parametrize("rows", [300, 6_000])
@pytest.mark.parametrize(("name", "make", "reason"), SET_ASIDE)
def test_what_would_make_the_ranking_wrong_is_set_aside(name, make, reason, rows):
    dataset = loaded(cohort(rows, **{name: make}), "y")
    assert reasons(dataset) == {name: reason}
    assert "Zz" not in said(dataset)


@pytest.mark.parametrize("rows", [300, 6_000])
@pytest.mark.parametrize(("name", "make"), HONEST)
def test_an_honest_column_raises_no_alarm(name, make, rows):
    dataset = loaded(cohort(rows, **{name: make}), "y")
    assert reasons(dataset) == {}
    assert dataset.report.warnings == []


@pytest.mark.parametrize(
    "make",
    [
        lambda r, y: r.normal(size=len(y)) + 3 * y,
        lambda r, y: r.normal(size=len(y)) + 7 * y,
        lambda r, y: np.where(some_events(r, y, 0.94), r.exponential(9, len(y)), 0),
        lambda r, y: flipped(r, y, 0.04),
        lambda r, y: gaps(r, flipped(r, y, 0.1) == 1),
    ],
)
def test_what_may_only_be_strong_stays_ranked_with_a_warning(make):
    dataset = loaded(cohort(a=make), "y")
    assert (reasons(dataset), warned(dataset, "leakage")) == ({}, ["a"])


@pytest.mark.parametrize(("rows", "share"), [(12, 0.5), (30, 0.3), (200, 0.02)])
def test_noise_in_a_wide_table_is_not_taken_for_leaks_or_keys(rows, share):
    rng = np.random.default_rng(rows)
    noise = np.hstack([rng.integers(0, 2, (rows, 500)), rng.lognormal(6, 2, (rows, 500)).round()])
    noise[rng.random(noise.shape) < 0.1] = np.nan
    frame = pd.DataFrame(noise).add_prefix("m").assign(y=np.arange(rows) < rows * share)
    dataset = loaded(frame, "y")
    assert set(reasons(dataset).values()) <= {"constant"}
    assert (warned(dataset, "leakage"), dataset.outcome.groups) == (None, None)


def test_columns_that_together_give_the_outcome_are_set_aside():
    rng = np.random.default_rng(0)
    vessels = {f"vessel_{name}": (rng.random(300) < 0.15).astype(int) for name in "abcd"}
    frame = cohort(**vessels).assign(y=np.any(list(vessels.values()), axis=0))
    dataset = loaded(frame, "y")
    assert reasons(dataset) == dict.fromkeys(vessels, "leakage")
    frame.loc[frame.index[~frame.y][:4], "y"] = True
    assert reasons(loaded(frame, "y")) == {}


@pytest.mark.parametrize(
    ("file", "target", "spec", "leak"),
    [
        ("nested_death_leak", "hospdischargestatus", {}, "icudischargestatus"),
        ("survival_death_leak", "death", {"time": "months"}, "inhospdead"),
    ],
)
def test_a_second_death_column_is_set_aside(file, target, spec, leak):
    assert reasons(loaded(CASES / f"field/{file}.csv", target, **spec)) == {leak: "leakage"}


def test_a_later_death_gives_away_an_earlier_one():
    frame = cohort(death=lambda r, y: y | (r.random(len(y)) < 0.5))
    assert reasons(loaded(frame.rename(columns={"y": "hospdead"}), "hospdead")) == {
        "death": "leakage"
    }


@pytest.mark.parametrize(("event", "time"), [("recur", "rtime"), ("q7", "time_to_relapse")])
def test_an_event_goes_with_its_follow_up_time(event, time):
    rng = np.random.default_rng(0)
    relapse, censored = rng.exponential(50, 600), rng.uniform(20, 90, 600)
    death = relapse + rng.exponential(20, 600)
    frame = cohort(600, diabetes=rng.integers(0, 2, 600), death=death < censored).drop(columns="y")
    frame["dtime"], frame[time] = np.minimum(death, censored), np.minimum(relapse, censored)
    frame[event] = relapse < censored
    assert reasons(loaded(frame, "death", time="dtime")) == dict.fromkeys([event, time], "leakage")


@pytest.mark.parametrize("seed", range(4))
def test_neutral_renaming_changes_nothing(seed):
    frame = pd.read_csv(CASES / "designs/visits_named_late.csv")
    frame["m00"] += frame.y * (seed % 2)
    features = frame.columns.drop("y")
    places = np.random.default_rng(seed).permutation(len(features))
    names = {name: f"v{place:02}" for name, place in zip(features, places, strict=True)}
    first, second = (
        clinrank.rank(table, "y", bootstraps=0) for table in (frame, frame.rename(columns=names))
    )
    assert first.row_flow.patients == second.row_flow.patients == pytest.approx(80, abs=1)
    assert [names[name] for name in first.selected] == second.selected
    assert first.selected[:1] == ["m00"] * (seed % 2)


def test_leaks_of_a_quantity_and_of_several_classes():
    rng = np.random.default_rng(0)
    stay = rng.lognormal(1.5, 0.7, 400)
    frame = pd.DataFrame({"stay": stay, "hours": stay * 24, "log": np.log(stay), "long": stay > 9})
    frame["nights"] = stay.round()
    frame = frame.assign(band=pd.cut(stay, [0, 3, 6, 99]), honest=stay + rng.normal(0, 3, 400))
    assert reasons(loaded(frame, "stay")) == dict.fromkeys(
        ["band", "hours", "log", "long", "nights"], "leakage"
    )
    graded = frame[["band", "stay", "honest"]].assign(short=stay <= 3)
    assert reasons(loaded(graded, "band")) == dict.fromkeys(["short", "stay"], "leakage")


@pytest.mark.parametrize(
    ("target", "name", "shorter", "verdict"),
    [
        ("status", "time", False, "aside"),
        ("death", "dtime", False, "aside"),
        ("pgstat", "pgtime", False, "aside"),
        ("event", "tstop", False, "aside"),
        ("cmv", "time.to.cmv", False, "aside"),
        ("died", "OS", True, "aside"),
        ("srvstat", "srv", True, "aside"),
        ("stroke", "TIMESTROKE", True, "aside"),
        ("recur", "dtime", True, "warned"),
        ("status", "protime", True, None),
        ("status", "ortime", False, None),
        ("glaucoma", "OS", False, None),
        ("pain", "pain_duration", False, None),
        ("y", "time", False, None),
    ],
)
def test_follow_up_time_is_told_by_its_name_beside_the_targets(target, name, shorter, verdict):
    frame = cohort(**{name: lambda r, y: r.exponential(50, len(y)) / (1 + 2 * y * shorter)})
    dataset = loaded(frame.rename(columns={"y": target}), target)
    assert reasons(dataset) == ({name: "leakage"} if verdict == "aside" else {})
    assert warned(dataset, "leakage") == ([name] if verdict == "warned" else None)


def test_follow_up_time_is_found_beside_competing_events():
    frame = cohort(time=lambda r, y: r.exponential(50, len(y)), status=[0, 1, 2] * 100)
    assert reasons(loaded(frame, "status")) == {"time": "leakage"}


@pytest.mark.parametrize(
    ("target", "name", "make", "verdict"),
    [
        ("died", "death_30d", some_events, "aside"),
        ("stroke", "stroke_volume", lambda r, y: gaps(r, some_events(r, y, 0.4) == 0), "aside"),
        ("readmit_30d", "readmit_90d", lambda r, y: y | (r.random(len(y)) < 0.3), "warned"),
        ("stroke", "cause", lambda r, y: gaps(r, some_events(r, y) == 0), "warned"),
        ("stroke", "stroke_volume", lambda r, y: r.normal(70 - 9 * y, 10), None),
        ("stroke", "prior_stroke", some_events, None),
    ],
)
def test_a_column_that_gives_the_outcome_in_part(target, name, make, verdict):
    dataset = loaded(cohort(**{name: make}).rename(columns={"y": target}), target)
    assert reasons(dataset) == ({name: "leakage"} if verdict == "aside" else {})
    assert warned(dataset, "leakage") == ([name] if verdict == "warned" else None)


def test_rounding_or_a_rare_third_class_hides_no_leak():
    weight = np.random.default_rng(0).normal(7, 1.2, 1_000)
    frame = cohort(1_000, weight=weight.round(1)).assign(y=np.where(weight < 5.5, "low", "normal"))
    assert reasons(loaded(frame, "y")) == {"weight": "leakage"}
    frame.loc[:19, "y"] = "invalid"
    assert reasons(loaded(frame, "y")) == {"weight": "leakage"}


def test_one_outlier_does_not_make_a_leak():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.normal(size=(100, 1)) + rng.normal(0, 0.4, (100, 2)), columns=["a", "y"]
    )
    frame.loc[0] = 1e4
    assert reasons(loaded(frame, "y")) == {}


def test_include_restores_a_leak_with_a_warning():
    dataset = loaded(cohort(copy=lambda r, y: y), "y", include=["copy"])
    assert (dataset.table.names, warned(dataset, "leakage")) == (["copy", "marker"], ["copy"])


def test_screening_comes_before_incomplete_rows_are_dropped():
    frame = cohort(weight=lambda r, y: gaps(r, y == 1), bmi=[np.nan, 20, 25] * 100, note=None)
    frame["ward"] = ["gone", "east", "west"] * 100
    dataset = loaded(frame, "y", missing="drop_rows")
    assert reasons(dataset) == {"note": "empty", "weight": "leakage"}
    assert (dataset.report.rows_used, dataset.report.row_flow.incomplete) == (200, 100)
    assert dataset.recipes["ward"].levels == ("east", "west")
    assert column(dataset, "marker") == frame.marker[dataset.source_rows].tolist()


def test_max_missing_and_a_table_with_nothing_left():
    frame = cohort(bmi=[np.nan, 20, 25] * 100)
    assert reasons(loaded(frame, "y", max_missing=0.3)) == {"bmi": "too_many_missing"}
    assert loaded(frame, "y", max_missing=0.34).missing == pytest.approx([1 / 3, 0])
    assert refusal(frame, "y", max_missing=0, exclude=["marker"]).code == "no_features"


def test_covariates_leave_the_features():
    dataset = loaded(base_frame(), adjust_for=["sex", "age"])
    assert dataset.outcome.covariates.names == ["age", "sex"]
    assert dataset.outcome.covariates.values[0].tolist() == base_frame().age.tolist()
    assert dataset.table.width == 9


def visits(name, keys, patients=60, alike=True):
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.arange(5 * patients) % patients)
    traits = {
        trait: rng.normal(size=patients)[patient] * alike + rng.normal(0, 0.2, len(patient))
        for trait in ("height", "weight", "lipids")
    }
    return cohort(len(patient), **traits, **{name: [keys(n) for n in patient]})


@pytest.mark.parametrize(
    ("name", "keys", "spec"),
    [
        ("PatientID", lambda n: n, {}),
        ("mrn", lambda n: f"{n:07}", {"exclude": ["mrn"]}),
        ("id", lambda n: 1000 + n, {}),
        ("dossier", lambda n: f"D{n:04}", {}),
        ("uniquepid", lambda n: f"002-{n}", {}),
        ("Hospital No", lambda n: f"H{n}", {}),
        ("dob", lambda n: str(np.datetime64("1950-01-01") + 97 * n), {}),
        ("RID", lambda n: n, {}),
        ("ipp", lambda n: 100_003 + 977 * n, {}),
        ("who", lambda n: f"{n / 10}", {"group": "who"}),
    ],
)
def test_repeated_patients_are_noticed(name, keys, spec):
    frame = visits(name, keys)
    dataset = loaded(frame, "y", **spec)
    assert "300 rows come from 60 patients" in said(dataset)
    assert name not in dataset.table.names
    assert frame.groupby(dataset.outcome.groups)[name].nunique().max() == 1


def test_many_patients_are_numbered_alike_in_any_row_order():
    frame = visits("mrn", lambda n: f"M{n}" if n % 50 else "", patients=2_500)
    groups = loaded(frame, "y").outcome.groups
    assert groups.max() + 1 == 2_450 + 250
    np.testing.assert_array_equal(loaded(frame[::-1], "y").outcome.groups[::-1], groups)


@pytest.mark.parametrize(
    ("name", "keys", "alike"),
    [
        ("dossier", lambda n: f"D{n:04}", False),
        ("site_id", lambda n: n, True),
        ("last_name", lambda n: f"Zz{chr(97 + n % 26)}{chr(97 + n // 26)}", False),
    ],
)
def test_patients_are_not_invented(name, keys, alike):
    assert loaded(visits(name, keys, alike=alike), "y").outcome.groups is None


@pytest.mark.parametrize(("patients", "digits"), [(80, 2), (3_000, 7)])
def test_visits_without_a_key_are_linked_by_what_stays_the_same(patients, digits):
    rng = np.random.default_rng(0)
    patient = np.arange(5 * patients) % patients  # one wave of visits after another
    fixed = {name: rng.normal(70, 12, patients).round(digits)[patient] for name in "abcd"}
    dataset = loaded(cohort(len(patient), **fixed), "y")
    assert reasons(dataset) == {}
    assert dataset.report.row_flow.patients == pytest.approx(patients, abs=2)
    assert pd.Series(dataset.outcome.groups).groupby(patient).nunique().max() == 1


def test_one_measurement_in_several_forms_links_no_rows():
    weight = np.random.default_rng(0).normal(70, 12, 600).round(1)
    frame = cohort(600, kg=weight, lb=weight * 2.2, log=np.log(weight), squared=weight**2)
    assert loaded(frame, "y").outcome.groups is None


def test_a_measurement_that_others_follow_is_no_patient():
    rng = np.random.default_rng(0)
    sbp = rng.integers(100, 170, 300)
    others = {name: sbp + rng.normal(0, 3, 300) for name in ("map", "dbp", "repeat")}
    dataset = loaded(cohort(sbp=sbp, **others), "y")
    assert (reasons(dataset), dataset.outcome.groups) == ({}, None)


@pytest.mark.parametrize("stand_in", [0, 999999, "UNKNOWN"])
def test_unidentified_patients_are_not_one_person(stand_in):
    frame = cohort(mrn=[stand_in] * 20 + list(range(5_000, 5_280)))
    assert loaded(frame, "y").outcome.groups is None


@pytest.mark.parametrize("copied", [3, 240])
def test_copied_rows_count_as_one_patient(copied):
    frame = base_frame()
    dataset = loaded(pd.concat([frame, frame[:copied]]))
    flow, groups = dataset.report.row_flow, dataset.outcome.groups
    assert (flow.duplicates, flow.patients) == (copied, 240)
    np.testing.assert_array_equal(groups[240:], groups[:copied])


@pytest.mark.parametrize("together", [0, 0.9])
def test_rows_alike_by_chance_are_counted_but_stay_apart(together):
    rng = np.random.default_rng(0)
    signs = together * rng.normal(size=(3_000, 1)) + 0.3 * rng.normal(size=(3_000, 25)) > 0.4
    frame = pd.DataFrame(signs.astype(int)).add_prefix("sign").assign(y=rng.integers(0, 2, 3_000))
    dataset = loaded(frame, "y")
    assert dataset.report.row_flow.duplicates == frame.duplicated().sum() > 0
    assert dataset.outcome.groups is None


def test_row_and_column_order_change_nothing():
    made = {f"{name}_{n}": make for n, (name, make, *_) in enumerate(SET_ASIDE + HONEST)}
    frame = cohort(3_000, **made)
    frame = pd.concat([frame, frame[:40]], ignore_index=True)
    order = np.random.default_rng(1).permutation(len(frame))
    first = loaded(frame.to_csv(index=False), "y")
    second = loaded(frame.iloc[order, ::-1].to_csv(index=False), "y")
    assert first.table.columns == second.table.columns
    np.testing.assert_array_equal(first.table.values[:, order], second.table.values)
    np.testing.assert_array_equal(first.outcome.groups[order], second.outcome.groups)
    same = {"exclude": {"provenance"}}
    assert first.report.model_dump(**same) == second.report.model_dump(**same)
