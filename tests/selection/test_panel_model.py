"""The panel's stored model and adjusted effects, against statsmodels and against SQL."""

import sqlite3
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import clinrank
from clinrank.core.table import Column, Table

ROWS = 1500


@pytest.fixture
def cohort():
    rng = np.random.default_rng(1)
    age = rng.normal(60, 10, ROWS).round()
    frame = pd.DataFrame({"age": age, "smoker": 1 * (rng.random(ROWS) < expit((60 - age) / 10))})
    return frame, ((age - 60) / 12 + frame.smoker).to_numpy(), rng


def table_of(frame):
    return Table([Column(name) for name in frame], np.ascontiguousarray(frame.to_numpy(float).T))


def assert_same_effects(result, fit, scale=np.exp):
    assert set(result.panel.core) == {"age", "smoker"}
    estimates = np.column_stack([fit.params, fit.conf_int()])
    for feature in result.features:
        effect = feature.adjusted_effect
        expected = scale(estimates[int(feature.name == "smoker")] * (effect.step or 1))
        assert [effect.value, effect.ci_low, effect.ci_high] == pytest.approx(expected, rel=0.015)


def test_two_classes(cohort):
    frame, score, rng = cohort
    y = 1 * (rng.random(ROWS) < expit(score - 1))
    result = clinrank.rank(frame.assign(y=y), "y")
    fit = sm.Logit(y, sm.add_constant(frame, prepend=False)).fit(disp=False)
    assert_same_effects(result, fit)
    assert result.panel.model.predict(table_of(frame)) == pytest.approx(fit.predict(), abs=0.002)
    age = next(feature for feature in result.features if feature.name == "age")
    assert age.adjusted_effect.contrast == age.effect.contrast == "per 10 higher"


def test_a_quantity(cohort):
    frame, score, rng = cohort
    y = 1e4 + 50 * (score + rng.normal(size=ROWS))
    result = clinrank.rank(frame.assign(y=y), "y")
    fit = sm.OLS(y, sm.add_constant(frame, prepend=False)).fit(cov_type="HC0")
    assert_same_effects(result, fit, scale=lambda numbers: numbers)
    assert result.panel.model.predict(table_of(frame)) == pytest.approx(fit.predict(), abs=0.5)


@pytest.mark.parametrize("sites", [1, 30])
def test_a_count_has_effects_that_multiply(cohort, sites):
    frame, score, rng = cohort
    site = np.arange(ROWS) % sites
    y = rng.poisson(np.exp(0.6 * score + 1 + rng.normal(0, 0.4, sites)[site]))
    table, spec = (frame.assign(site=site), {"strata": "site"}) if sites > 1 else (frame, {})
    result = clinrank.rank(table.assign(y=y), "y", **spec)
    design = np.column_stack([frame, np.eye(sites)[site]])
    fit = sm.GLM(y, design, sm.families.Poisson()).fit()
    assert result.panel.model.link == "log"
    assert result.panel.score > 0.4
    for feature in result.features:
        effect = feature.adjusted_effect
        slope = fit.params[int(feature.name == "smoker")] * (effect.step or 1)
        assert effect.value == pytest.approx(y.mean() * np.expm1(slope), rel=0.01)
    assert result.panel.model.predict(table_of(frame)).mean() == pytest.approx(y.mean())


def test_ordered_classes(cohort):
    frame, score, rng = cohort
    y = np.digitize(score + rng.logistic(size=ROWS), [-1, 0.5, 2])
    result = clinrank.rank(frame.assign(y=y), "y")
    fit = OrderedModel(y, frame - [60, 0], distr="logit").fit(method="bfgs", disp=False)
    assert_same_effects(result, fit)
    assert pytest.approx(fit.predict(), abs=0.003) == result.panel.model.predict(table_of(frame)).T


def test_unordered_classes(cohort):
    frame, score, rng = cohort
    y = (np.array([score, -frame.smoker, 0 * score]) + rng.gumbel(size=(3, ROWS))).argmax(axis=0)
    model = clinrank.rank(frame.assign(y=np.array(list("abc"))[y]), "y").panel.model
    fit = sm.MNLogit(y, sm.add_constant(frame)).fit(disp=False)
    assert model.classes == ["a", "b", "c"]
    assert pytest.approx(fit.predict(), abs=0.003) == model.predict(table_of(frame)).T


def test_a_time_to_event_with_delayed_entry(cohort):
    frame, score, rng = cohort
    entry = rng.uniform(0, 0.5, ROWS)
    event, censored = entry + rng.exponential(2 * np.exp(-score)), entry + rng.exponential(3, ROWS)
    time, died = np.minimum(event, censored), 1 * (event < censored)
    table = frame.assign(died=died, years=time, joined=entry)
    result = clinrank.rank(table, "died", time="years", entry="joined", horizon=1)
    assert_same_effects(result, sm.PHReg(time, frame, died, entry=entry).fit())
    risk = 1 - np.exp(-np.exp(score) / 2)
    assert np.abs(result.panel.model.predict(table_of(frame)) - risk).mean() < 0.04


def test_matched_sets(cohort):
    frame, score, rng = cohort
    chances = (score + rng.gumbel(size=ROWS)).reshape(-1, 3)
    y, sets = 1 * (chances == chances.max(axis=1, keepdims=True)).ravel(), np.arange(ROWS) // 3
    result = clinrank.rank(frame.assign(y=y, matched=sets), "y", strata="matched")
    assert_same_effects(result, ConditionalLogit(y, frame, groups=sets).fit(disp=False))


def as_sql(part):
    """Write a contribution as docs/panel.md says."""
    x, cases = part.column, [(f"{part.column} IS NULL", part.missing)]
    cases += [(f"{x} BETWEEN {heap.low} AND {heap.high}", heap.value) for heap in part.ranges]
    cases += [(f"{x} = '{one.level}'", one.value) for one in part.levels]
    otherwise = part.other
    if part.points:
        first, last = part.points[0], part.points[-1]
        cases.append((f"{x} < {first.x}", f"{first.value} + {part.slope} * ({x} - {first.x})"))
        cases += [
            (f"{x} < {b.x}", f"{a.value} + {(b.value - a.value) / (b.x - a.x)} * ({x} - {a.x})")
            for a, b in pairwise(part.points)
            if a.x < b.x
        ]
        otherwise = f"{last.value} + {part.slope} * ({x} - {last.x})"
    return f"(CASE {' '.join(f'WHEN {a} THEN {b}' for a, b in cases)} ELSE {otherwise} END)"


@pytest.mark.parametrize("missing", ["available", "median"])
def test_the_model_can_be_rebuilt_in_sql_and_shows_no_rare_level(tmp_path, missing):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(5000, 5)).round(3), columns=list("abcde"))
    frame["ward"] = rng.choice(["north", "south", "east"], 5000)
    score = frame.a**2 / 2 + 1.5 * (frame.b > 0.5) + frame.c * frame.d + frame.e
    y = 1 * (rng.random(5000) < expit(score + (frame.ward == "east") - 2))
    frame.loc[:2, "ward"], frame.loc[100:400, ["a", "ward"]] = "Dr Smith's own", None
    saved = tmp_path / "model.json"
    result = clinrank.rank(frame.assign(y=y), "y", missing=missing, save=saved, describe=0)
    [fitted] = result.panel.model.scores
    assert set(result.panel.model.inputs) == set(frame)
    assert "Smith" not in result.model_dump_json() + saved.read_text()

    parts = [str(fitted.intercept), *map(as_sql, fitted.contributions)]
    parts += [
        f"{p.coefficient} * {as_sql(p.first)} * {as_sql(p.second)}" for p in fitted.interactions
    ]
    database = sqlite3.connect(":memory:")
    frame.to_sql("patients", database)
    risks = expit(
        np.ravel(database.execute(f"SELECT {' + '.join(parts)} FROM patients").fetchall())
    )
    database.close()
    assert clinrank.predict(frame, saved).table.risk.to_numpy() == pytest.approx(risks, abs=1e-9)
    # The intercept is not penalised, so only the model that was fitted has this mean.
    assert risks.mean() == pytest.approx(y.mean(), abs=1e-6)
