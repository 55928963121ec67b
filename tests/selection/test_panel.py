"""The panel, through `clinrank.rank`: which columns it takes, and what it says of them."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

import clinrank
from clinrank.core import threads
from clinrank.core.errors import LimitError
from clinrank.core.table import Column, Table
from clinrank.selection.panel.fitting import FittedPanel
from testbed.samples import classes_of
from tests.support import CASES

QUICK = {"bootstraps": 0, "describe": 0}


def correlated(rows, width=12, seed=0, correlation=0.6):
    rng = np.random.default_rng(seed)
    values = np.sqrt(1 - correlation) * rng.normal(size=(rows, width))
    values += np.sqrt(correlation) * rng.normal(size=(rows, 1))
    return pd.DataFrame(values.round(3)).add_prefix("x"), rng


def drawn(rng, log_odds):
    return 1 * (rng.random(len(log_odds)) < expit(log_odds))


def by_name(result):
    return {feature.name: feature for feature in result.features}


def test_of_many_correlated_columns_only_the_true_ones_are_selected():
    frame, rng = correlated(6000, 20)
    frame["y"] = drawn(rng, frame.x0 + 0.6 * frame.x1**2 + 1.2 * (frame.x2 > 0.4) - 2)
    result = clinrank.rank(frame, "y", **QUICK)
    assert set(result.selected) == set(result.panel.core) == {"x0", "x1", "x2"}
    assert [f.role for f in result.features] == ["core"] * 3 + ["redundant"] * 17
    assert min(feature.probability for feature in result.features[:3]) > 0.95
    assert result.panel.summary.startswith("These 3 of 20 columns predict as well as all of them")
    assert result.panel.summary.endswith("17 more go with the outcome but add nothing.")
    curve = result.panel.curve
    assert (curve[0].size, curve[0].score, curve[-1].size) == (0, 0.5, 20)
    assert (curve[3].score, curve[-1].score) == (result.panel.score, result.panel.score_of_all)
    assert len(clinrank.rank(frame, "y", cutoff="fdr", **QUICK).selected) == 20


@pytest.mark.parametrize("kind", ["quantity", "classes", "ordered", "survival", "skewed"])
def test_every_kind_of_outcome(kind):
    frame, rng = correlated(1500)
    score, spec = frame.x0 - 1.2 * abs(frame.x1), {}
    if kind == "quantity":
        frame["y"] = 100 + 20 * (score + rng.normal(size=1500))
    elif kind == "skewed":
        frame["y"] = np.exp(score + rng.normal(size=1500))
    elif kind == "classes":
        odds = np.array([frame.x0, 1.5 * abs(frame.x1), 0 * score]) + rng.gumbel(size=(3, 1500))
        frame["y"] = np.array(["copd", "asthma", "none"])[odds.argmax(axis=0)]
    elif kind == "ordered":
        frame["y"] = np.digitize(score + rng.logistic(size=1500), [-2, -1, 0.5])
    else:
        event, censored = rng.exponential(np.exp(-score)), rng.exponential(3, 1500)
        frame["y"], frame["years"] = 1 * (event < censored), np.minimum(event, censored)
        spec = {"time": "years"}
    assert set(clinrank.rank(frame, "y", **spec, **QUICK).panel.core) == {"x0", "x1"}


def test_a_few_huge_costs_do_not_drown_the_effects():
    frame, rng = correlated(800, 6, correlation=0.0)
    frame["y"] = 100 * np.exp(0.6 * frame.x0 - 0.6 * frame.x1 + 2.2 * rng.normal(size=800))
    panel = clinrank.rank(frame, "y", **QUICK).panel
    assert set(panel.core) == {"x0", "x1"}
    assert any("capped" in note for note in panel.notes)


def test_two_columns_that_matter_only_together_are_found():
    frame, rng = correlated(800, 10, correlation=0.0)
    frame["y"] = drawn(rng, 1.5 * np.sign(frame.x0 * frame.x1))
    assert set(clinrank.rank(frame, "y", **QUICK).selected) == {"x0", "x1"}


def test_levels_missing_values_and_an_interaction_are_found():
    frame, rng = correlated(4000, correlation=0.2)
    ward = rng.integers(10, size=4000)
    absent = rng.random(4000) < 0.2
    frame["y"] = drawn(rng, 0.6 * (ward % 2) + absent + 0.7 * frame.x0 * frame.x1 - 1)
    frame = frame.assign(ward=[f"ward {'ABCDEFGHIJ'[w]}" for w in ward], x5=frame.x5.mask(absent))
    result = clinrank.rank(frame, "y", **QUICK)
    assert set(result.panel.core) == {"ward", "x5", "x0", "x1"}
    [pair] = result.panel.model.scores[0].interactions
    assert {pair.first.column, pair.second.column} == {"x0", "x1"}
    assert by_name(result)["x5"].adjusted_effect.contrast.startswith("missing against")
    assert "where x1 is" in by_name(result)["x0"].adjusted_effect.contrast


@pytest.mark.parametrize(("effect", "noise"), [(0.8, 0.0), (0.8, 0.03), (4.0, 0.005)])
def test_a_near_copy_is_a_stand_in_and_the_pair_is_sure(effect, noise):
    frame, rng = correlated(1000, 6, correlation=0.0)
    frame["y"] = drawn(rng, effect * frame.x0 + frame.x2)
    frame["x1"] = frame.x0 + noise * rng.normal(size=1000)
    result = clinrank.rank(frame, "y", include=["x0", "x1"], **QUICK)
    first, second = (f for f in result.features if f.name in ("x0", "x1"))
    assert (first.role, first.stand_ins) == ("core", [second.name])
    assert (second.role, second.stands_in_for, second.selected) == ("stand_in", first.name, False)
    assert first.probability < 0.9 < 0.97 < first.group_probability


def test_many_weak_columns_are_support():
    frame, rng = correlated(500, 40, correlation=0.0)
    frame["y"] = 2 * frame.x0 + 0.3 * frame.iloc[:, 1:].sum(axis=1) + 2 * rng.normal(size=500)
    result = clinrank.rank(frame, "y", **QUICK)
    panel = result.panel
    assert len(panel.support) >= 3
    assert result.selected == panel.core + panel.support
    assert panel.score > next(p.score for p in panel.curve if p.size == len(panel.core)) + 0.01
    assert clinrank.rank(frame, "y", cutoff="core", **QUICK).selected == panel.core


def test_a_reversed_effect_is_said_in_words():
    result = clinrank.rank(CASES / "designs/reversed_by_severity.csv", "died")
    [treated] = (feature for feature in result.features if feature.reversal)
    assert treated.adjusted_effect.ci_high < 1 < treated.effect.ci_low
    assert treated.adjusted_effect.ci_low < 0.39 < treated.adjusted_effect.ci_high
    assert "alone it goes with higher risk" in treated.reversal
    assert treated.reversal in result.panel.notes


def test_a_kept_column_takes_the_place_of_its_twin():
    frame, rng = correlated(1000, 6, correlation=0.0)
    frame["y"] = drawn(rng, frame.x0)
    frame["x1"] = frame.x0 + 0.1 * rng.normal(size=1000)
    result = clinrank.rank(frame, "y", keep=["x1", "x5"], **QUICK)
    assert (result.selected, result.panel.core) == (["x1", "x5"], ["x1"])
    assert by_name(result)["x5"].role == "unrelated"
    assert set(result.panel.model.inputs) == {"x1", "x5"}


@pytest.mark.parametrize("field", ["adjust_for", "strata"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_column_that_only_follows_the_site_is_left_out(field, classes):
    frame, rng = correlated(2400, 5, correlation=0.0)
    site = np.arange(2400) % 60
    level = rng.normal(size=60)[site]
    ill = drawn(rng, 1.5 * level + 0.7 * frame.x0)
    frame["y"] = np.array(["well", "flu", "covid"])[ill * rng.integers(1, classes, 2400)]
    frame = frame.assign(site=[f"site {s}" for s in site], x1=frame.x1 + 2 * level)
    spec = {field: ["site"] if field == "adjust_for" else "site"}
    assert clinrank.rank(frame, "y", **spec, **QUICK).selected == ["x0"]
    assert "x1" in clinrank.rank(frame.drop(columns="site"), "y", **QUICK).selected


def test_a_column_that_follows_the_site_does_not_carry_its_interaction():
    frame, rng = correlated(3000, 4, correlation=0.0)
    site = np.arange(3000) % 30
    level = rng.normal(size=30)[site]
    frame["y"] = rng.poisson(np.exp(0.6 * level + 0.3 * frame.x0))
    frame = frame.assign(site=[f"site {s}" for s in site], x1=frame.x1 + 2 * level)
    assert clinrank.rank(frame, "y", adjust_for=["site"], **QUICK).panel.core == ["x0"]


def test_the_adjusted_effect_compares_what_the_crude_one_does():
    frame, rng = correlated(2000, 2, correlation=0.0)
    male = rng.random(2000) < 0.7
    odds = np.array([male, frame.x0, -frame.x0 / 2]) + rng.gumbel(size=(3, 2000))
    frame = frame.assign(sex=np.where(male, "M", "F"), y=np.array(list("abc"))[odds.argmax(axis=0)])
    for feature in clinrank.rank(frame, "y", bootstraps=0).features[:2]:
        crude, adjusted = feature.effect, feature.adjusted_effect
        assert adjusted.contrast.startswith(
            f"{crude.contrast}, for the class {feature.outcome_class!r}"
        )
        assert (adjusted.value > 1) == (crude.value > 1)


def test_a_curved_covariate_is_adjusted_for():
    frame, rng = correlated(3000, 5, correlation=0.0)
    frame["y"] = drawn(rng, frame.x0**2 + 0.6 * frame.x2 - 1.5)
    frame["x1"] += frame.x0**2
    result = clinrank.rank(frame, "y", adjust_for=["x0"], **QUICK)
    assert result.selected == ["x2"]
    assert result.panel.curve[0].score > 0.7
    assert set(result.panel.model.inputs) == {"x0", "x2"}


def test_repeating_each_patient_adds_no_column():
    frame, rng = correlated(250, 30, correlation=0.0)
    frame = frame.assign(y=drawn(rng, 1.2 * frame.x0), patient=range(250))
    visits = pd.concat([frame] * 8, ignore_index=True).assign(pulse=rng.normal(size=2000))
    once, repeated = (clinrank.rank(t, "y", group="patient", **QUICK) for t in (frame, visits))
    assert once.selected == repeated.selected == ["x0"]
    low = once.features[0].adjusted_effect.ci_low
    assert repeated.features[0].adjusted_effect.ci_low == pytest.approx(low, rel=0.1)


def test_more_columns_than_rows():
    frame, rng = correlated(120, 1000, correlation=0.1)
    frame["y"] = 2 * (frame.x0 - frame.x1) + rng.normal(size=120)
    result = clinrank.rank(frame, "y", **QUICK)
    assert set(result.selected) == {"x0", "x1"}
    assert not result.panel.optimistic


def flag_table(rng, rows, width, share):
    flags = sparse.random_array((width, rows), density=share, format="csr", rng=rng)
    flags.data[:] = 1.0
    columns = [Column(f"dx{code:04}") for code in range(width)]
    return Table(columns, np.empty((0, rows)), flags, np.ones(width, bool))


def panel_of(table, y):
    return FittedPanel(table, classes_of(y), np.zeros(table.width, bool), 0)


def test_rare_flags_and_a_rare_outcome_select_nothing_on_noise():
    rng = np.random.default_rng(0)
    table = flag_table(rng, 6000, 300, 0.002)
    selecting = [bool(panel_of(table, rng.random(6000) < 0.01).positions) for _ in range(12)]
    assert sum(selecting) <= 1


def test_sparse_flags_are_never_made_dense():
    rng = np.random.default_rng(0)
    table = flag_table(rng, 60_000, 3000, 0.003)
    with pytest.raises(LimitError):
        table.require_dense("This test")
    y = drawn(rng, 2 * sum(table.column(j) for j in (5, 50, 500)) - 2.5)
    panel = panel_of(table, y)
    assert sorted(panel.positions) == [5, 50, 500]
    model = panel.regression(table, panel.outcome).model({}, None)
    assert model.predict(table).mean() == pytest.approx(y.mean(), rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_names_order_and_threads_change_nothing(seed):
    frame, rng = correlated(3000 if seed else 400, 40, seed, correlation=0.9)
    frame["y"] = drawn(rng, frame.iloc[:, :6] @ rng.uniform(-0.6, 0.6, 6))
    names = dict(zip(frame.columns[:-1], rng.permutation(frame.columns[:-1]), strict=True))
    changed = frame.rename(columns=names).sample(frac=1, random_state=0).iloc[:, ::-1]
    with threads.using(1):
        first = clinrank.rank(frame, "y", **QUICK)
    with threads.using(3):
        second = clinrank.rank(changed, "y", **QUICK)
    assert [names[name] for name in first.selected] == second.selected != []
    for one, other in zip(first.features, second.features, strict=True):
        assert (one.role, one.probability) == (
            other.role,
            pytest.approx(other.probability, abs=2e-3),
        )
    assert first.panel.score == pytest.approx(second.panel.score, abs=2e-4)


def test_approximate_stability_is_near_that_of_whole_refits():
    frame, rng = correlated(600, 8, correlation=0.3)
    frame["y"] = drawn(rng, frame.x0 + 0.45 * frame.x1)
    quick, whole = (clinrank.rank(frame, "y", describe=0, bootstraps=n) for n in (None, 16))
    assert (quick.stability.approximate, whole.stability.approximate) == (True, False)
    first, second = ([f.stability.frequency for f in one.features] for one in (quick, whole))
    assert first[0] == second[0] == 1
    assert np.abs(np.subtract(first, second)).mean() < 0.15


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1.0, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 0]},
        {"a": [0] * 37 + [1] * 3, "y": [0, 1] * 20},
        {"a": np.arange(40) % 13 * 1.5, "b": ["u", "v", "w", None] * 10, "y": [1] * 5 + [0] * 35},
        {"a": np.arange(60) % 17 * 1.5, "y": np.arange(60) % 17 * 3.0},
    ],
)
def test_tiny_and_degenerate_tables_still_get_a_panel(columns):
    result = clinrank.rank(pd.DataFrame(columns), "y", include=["a"], keep=["a"])
    assert result.selected == ["a"]
    assert type(result).model_validate_json(result.model_dump_json()).panel == result.panel


def test_only_the_default_method_has_a_panel():
    assert clinrank.rank(CASES / "base.csv", "readmit_30d", methods=["chi2"]).panel is None
    with pytest.raises(clinrank.InputError, match="only the method 'auto'") as refusal:
        clinrank.rank(CASES / "base.csv", "readmit_30d", methods=["auto", "chi2"], cutoff="core")
    assert refusal.value.code == "no_panel"
