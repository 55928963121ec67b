import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import clinrank
from clinrank.methods.univariate.ratios import attested_strength
from clinrank.stats.two_by_two import ratios
from tests.reference import entries, rank_entry, values_of
from tests.support import CASES, shared

counts = st.integers(1, 400)


@pytest.mark.parametrize("dataset", ["biopsy", "melanoma", "pima_te", "spam7"])
@pytest.mark.parametrize(
    ("method", "tool"),
    [("risk_ratio", "r.risk_ratio"), ("likelihood_ratio", "r.risk_ratio_transposed")],
)
def test_matches_r_at_the_midrange(dataset, method, tool):
    [entry] = entries(dataset, tool)
    result = rank_entry(entry, methods=[method], options={method: {"cut": "midrange"}})
    values, notes = values_of(result, method), values_of(result, method, "note")
    for name, expected in entry["values"].items():
        if expected:
            assert values[name] == pytest.approx(expected, rel=1e-9)
        else:
            assert "zero cell" in notes[name]


def test_interval_is_koopman_s():
    # The worked example of "Confidence Intervals for the Ratio of Two Binomial Proportions".
    found = ratios(np.array([[36.0, 4, 16, 64]]))
    assert (found.low[0], found.high[0]) == pytest.approx((2.940, 7.152), abs=1e-3)


def test_interval_stays_wide_when_every_exposed_patient_has_the_event():
    found = ratios(np.array([[2.0, 0, 200, 800]]))
    assert found.value[0] == pytest.approx(5)
    assert found.low[0] < 2
    assert not found.corrected[0]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(a=counts, b=counts, c=counts, d=counts)
def test_swapping_the_groups_inverts_the_ratio(a, b, c, d):
    tables = np.array([[a, b, c, d], [c, d, a, b]], float)
    found = ratios(tables)
    assert found.low[0] < found.value[0] < found.high[0]
    assert found.low[0] == pytest.approx(1 / found.high[1])
    assert attested_strength(tables)[0] == pytest.approx(attested_strength(tables)[1])
    tails = [stats.fisher_exact([[a, b], [c, d]], side).pvalue for side in ("less", "greater")]
    assert np.exp(found.log_p[0]) == pytest.approx(min(1, 2 * min(tails)), rel=1e-7)


def test_protective_beats_harmful_and_a_single_carrier_beats_neither():
    path = CASES / "zero_cell_and_protective.csv"
    result = clinrank.rank(path, target="infection", methods=["risk_ratio"])
    scores = {feature.name: feature.scores["risk_ratio"] for feature in result.features}
    assert scores["vaccinated"].value == pytest.approx(1 / 9)
    assert scores["smoker"].value == pytest.approx(2)
    assert scores["vaccinated"].rank < scores["smoker"].rank < scores["rare_allele"].rank
    zero = scores["prophylaxis"]
    assert 0 < zero.ci_low < zero.value < zero.ci_high
    assert "Haldane" in zero.note

    options = {"risk_ratio": {"order": "value"}}
    plain = clinrank.rank(path, target="infection", methods=["risk_ratio"], options=options)
    values = [value for value in values_of(plain, "risk_ratio").values() if value is not None]
    assert values == sorted(values, reverse=True)


def test_a_single_carrier_of_a_rare_outcome_does_not_lead():
    carrier, doubled = attested_strength(np.array([[1.0, 0, 99, 9900], [40, 2460, 60, 7440]]))
    assert carrier < doubled


def test_a_correction_never_makes_no_events_look_harmful():
    assert ratios(np.array([[0.0, 1, 10, 990]])).value[0] == 1


def test_skewed_columns_fall_back_to_the_median_and_say_so():
    result = clinrank.rank(shared("data/spam7.csv"), target="yesno", methods=["risk_ratio"])
    assert values_of(result, "risk_ratio")["bang"] > 3
    [warning] = [warning for warning in result.warnings if warning.code == "median_cut"]
    assert "bang" in warning.columns


def test_cuts_by_column():
    frame = pd.read_csv(CASES / "base.csv")
    spec = {"target": "readmit_30d", "methods": ["risk_ratio"]}
    result = clinrank.rank(frame, **spec, options={"risk_ratio": {"cut": {"age": 80}}})
    risk = (frame.readmit_30d == "Yes").groupby(frame.age >= 80).mean()
    assert values_of(result, "risk_ratio")["age"] == pytest.approx(risk[True] / risk[False])
    with pytest.raises(clinrank.InputError, match="nearest valid name is 'age'"):
        clinrank.rank(frame, **spec, options={"risk_ratio": {"cut": {"agee": 80}}})


@pytest.mark.parametrize("method", ["risk_ratio", "likelihood_ratio"])
@pytest.mark.parametrize("flag", ["number", "text", "repeated"])
def test_the_ratio_of_three_carriers_is_withheld(method, flag):
    frame, spec = pd.read_csv(CASES / "designs" / "small_cells.csv"), {}
    if flag == "text":
        frame["flag"] = frame["flag"].map({0: "wild type", 1: "variant"})
    if flag == "repeated":
        visits = [frame.assign(patient=frame.index, age=frame["age"] + n) for n in range(3)]
        frame, spec = pd.concat(visits), {"group": "patient"}
    result = clinrank.rank(frame, target="event", methods=[method], keep=["flag"], **spec)
    [score] = [feature.scores[method] for feature in result.features if feature.name == "flag"]
    assert (score.value, score.ci_low, score.p_value) == (None, None, None)
    assert "under 5 patients" in score.note


def test_a_level_with_a_small_cell_is_not_the_one_whose_ratio_is_shown():
    result = clinrank.rank(CASES / "designs" / "small_cells.csv", "event", methods=["risk_ratio"])
    [note] = [f.scores["risk_ratio"].note for f in result.features if f.kind == "categorical"]
    assert note == "'A' against the rest"
