import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinrank
from clinrank.methods.scores import Scores
from clinrank.selection.cutoffs.registry import Candidates, parse_cutoff
from testbed.samples import classes_of, table_of
from tests.support import CASES


def chosen(cutoff, values, **scores):
    values = np.array(values, float)
    table = table_of(np.zeros((2, len(values))))
    candidates = Candidates(table, classes_of([0, 1]), Scores(values, **scores), 0)
    return sorted(parse_cutoff(cutoff).choose(candidates).positions)


@pytest.mark.parametrize(
    ("cutoff", "width", "size"),
    [
        ("all", 13, 13),
        ("5", 13, 5),
        ("50", 13, 13),
        ("40%", 13, 5),
        ("29%", 100, 29),
        ("0.5%", 13, 1),
        ("100%", 13, 13),
        ("log2", 13, 3),
        ("log2", 16, 4),
        ("log2", 1, 1),
    ],
)
def test_sizes_round_down_to_at_least_one(cutoff, width, size):
    assert chosen(cutoff, -np.arange(width)) == list(range(size))


@pytest.mark.parametrize("text", ["0", "-3", "0%", "101%", "0.4", "top", ">0.2", ""])
def test_nonsense_is_refused_with_the_valid_forms(text):
    with pytest.raises(clinrank.InputError, match="40%") as refusal:
        parse_cutoff(text)
    assert refusal.value.code == "unknown_cutoff"


def test_thresholds_act_on_strength():
    r = np.array([-0.5, 0.2, 0.1, np.nan])
    assert chosen(">=0.2", r, strength=np.abs(r)) == [0, 1]
    assert chosen("mean", r, strength=np.abs(r)) == [0]


@pytest.mark.parametrize(
    ("values", "size"),
    [
        ([10, 9.5, 9, 2, 1.9, 1.8], 3),
        ([10, 5, 4.8, 4.6, *[0.1] * 20], 4),
        ([10, 9.9, 9.8, 9.7, 1], 4),
        ([np.inf, 5, 0.1, 0.1, np.nan], 2),
        ([0, 0, 0], 0),
    ],
)
def test_elbow_stops_at_the_unusual_decline(values, size):
    assert chosen("elbow", values) == list(range(size))


def test_auto_prefers_p_values_then_the_method_s_subset_then_the_elbow():
    values, subset = [9, 8, 1, 1], np.array([False, False, True, False])
    assert chosen("auto", values, subset=subset, log_p=np.log([0.01, 0.04, 0.5, 0.9])) == [0]
    assert chosen("auto", values, subset=subset) == [2]
    assert chosen("auto", values) == [0, 1]
    with pytest.raises(clinrank.InputError, match="needs p-values"):
        chosen("fdr", values)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 50), min_size=1, max_size=30), st.sampled_from(["mean", "elbow"]))
def test_a_chosen_feature_is_never_weaker_than_one_left_out(values, cutoff):
    positions = chosen(cutoff, values)
    left_out = np.delete(values, positions)
    assert all((values[position] > left_out).all() for position in positions)


def test_keep_adds_to_the_cut_off():
    spec = {"target": "readmit_30d", "methods": ["anova_f"], "cutoff": 1, "keep": ["sex"]}
    assert clinrank.rank(CASES / "base.csv", **spec).selected == ["creatinine", "sex"]
