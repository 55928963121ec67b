"""Calibration, net benefit, thresholds, subgroups and sites."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clinrank import InputError, evaluate
from clinrank.evaluation import folds
from clinrank.evaluation.performance import validate
from testbed.samples import classes_of, continuous_of
from tests.evaluation.cohorts import cohort, variant

QUICK = {"methods": ["anova_f"], "cutoffs": ["3"], "classifiers": ["logistic"]}


def overconfident(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-1.5, 1.2, rows)
    return expit(1.5 * log_odds + 0.3), (rng.random(rows) < expit(log_odds)).astype(int)


def held_out_risks(frame, spec):
    x, risks = frame.filter(like="x0").to_numpy(), np.full(len(frame), np.nan)
    for train, test in folds(frame, "y", **spec):
        model = make_pipeline(StandardScaler(), LogisticRegression())
        risks[test] = model.fit(x[train], frame["y"].iloc[train]).predict_proba(x[test])[:, 1]
    return risks


@pytest.mark.parametrize("repeats", [1, 3])
def test_calibration_is_statsmodels_with_errors_clustered_by_patient(repeats):
    risk, y = (part.repeat(repeats) for part in overconfident())
    patients = np.arange(1500).repeat(repeats)
    found = validate(risk, classes_of(y, groups=patients if repeats > 1 else None)).metrics
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": patients, "use_correction": False}}
    binomial = sm.families.Binomial()
    peers = {
        "calibration_slope": sm.GLM(y, sm.add_constant(logit(risk)), binomial),
        "calibration_intercept": sm.GLM(y, np.ones(len(y)), binomial, offset=logit(risk)),
    }
    for name, peer in peers.items():
        fit = peer.fit(**robust)
        assert [*dict(found[name]).values()] == pytest.approx([fit.params[-1], *fit.conf_int()[-1]])
    assert found["observed_over_expected"].mean == pytest.approx(y.sum() / risk.sum())
    assert found["roc_auc"].mean == pytest.approx(roc_auc_score(y, risk))


def test_a_quantitys_calibration_is_a_linear_regression():
    rng = np.random.default_rng(0)
    predicted = rng.normal(50, 10, 300)
    y = 10 + 0.7 * predicted + rng.normal(0, 5, 300)
    found = validate(predicted, continuous_of(y)).metrics
    assert found["calibration_slope"].mean == pytest.approx(np.polyfit(predicted, y, 1)[0])
    assert found["calibration_intercept"].mean == pytest.approx(np.mean(y - predicted))


@pytest.mark.parametrize("rows", [1500, 60_000])
def test_the_aucs_interval_is_about_delongs(rows):
    risk, y = overconfident(rows)
    events, others = np.sort(risk[y == 1]), np.sort(risk[y == 0])
    shares = others.searchsorted(events) / len(others), events.searchsorted(others) / len(events)
    error = np.sqrt(sum(share.var() / len(share) for share in shares))
    auc = validate(risk, classes_of(y)).metrics["roc_auc"]
    assert auc.ci_high - auc.mean == pytest.approx(1.96 * error, rel=0.15)


def test_row_order_does_not_change_a_validation():
    risk, y = overconfident(300)
    assert validate(risk, classes_of(y)) == validate(risk[::-1], classes_of(y[::-1]))


def test_net_benefit_follows_its_definition():
    risk, y = overconfident()
    [curves] = validate(risk, classes_of(y)).curves
    assert len(curves.decision) > 30
    for point in curves.decision:
        worth = np.where(y, 1, -point.threshold / (1 - point.threshold))
        assert point.net_benefit == pytest.approx(np.mean(worth * (risk > point.threshold)))
        assert point.treat_all == pytest.approx(worth.mean())


def test_no_calibration_bin_or_table_shows_under_five_events():
    risk, y = overconfident(300)
    for group in validate(risk, classes_of(y)).curves[0].calibration:
        assert 5 <= round(group.rows * group.observed) <= group.rows - 5
    few = validate(risk, classes_of(np.arange(300) < 4))
    assert (few.events, few.metrics, few.curves, few.confusion) == (None, {}, [], None)


@pytest.mark.parametrize("field", ["risk_threshold", "threshold"])
def test_the_user_sets_the_risk_above_which_a_patient_is_flagged(field):
    frame, spec = cohort(400, 3), QUICK | {field: 0.2}
    best, flagged = evaluate(frame, "y", **spec).best, held_out_risks(frame, spec) > 0.2
    assert best.risk_threshold == 0.2
    assert [row[1] for row in best.confusion.counts] == np.bincount(frame["y"][flagged]).tolist()
    with pytest.raises(InputError, match="one event"):
        evaluate(cohort(outcome="classes"), "y", **spec)


def test_subgroups_are_scored_on_held_out_risks_and_small_ones_are_not_named():
    frame = cohort(600, 3)
    frame["ward"] = ["secret ward"] * 3 + ["small"] * 7 + ["east", "west"] * 295
    spec = QUICK | {"subgroups": ["ward", "x001"], "exclude": ["ward"]}
    result, risks = evaluate(frame, "y", **spec), held_out_risks(frame, spec)
    wards = {group.level: group for group in result.best.subgroups if group.column == "ward"}
    assert set(wards) == {"east", "small", "west"}
    assert (wards["small"].rows, wards["small"].events, wards["small"].metrics) == (7, None, {})
    east = (frame["ward"] == "east").to_numpy()
    expected = roc_auc_score(frame["y"][east], risks[east])
    assert wards["east"].metrics["roc_auc"].mean == pytest.approx(expected)
    assert "secret" not in result.model_dump_json()
    quartiles = [group.rows for group in result.best.subgroups if group.column == "x001"]
    assert quartiles == pytest.approx([150] * 4, abs=25)


@pytest.mark.parametrize("names", [["A", "B", "C", "secret"], [11, 12, 13, 14]])
def test_leave_out_scores_each_site_with_a_model_of_the_others(names):
    frame = cohort(900, 3).assign(site=np.repeat(names, [299, 299, 299, 3]))
    odd = frame["site"] == names[2]
    frame.loc[odd, "y"] = np.random.default_rng(0).permutation(frame.loc[odd, "y"])
    spec = QUICK | {"validation": {"scheme": "leave_out", "column": "site"}}
    result, risks = evaluate(frame, "y", **spec), held_out_risks(frame, spec)
    assert [site.level for site in result.best.sites] == [str(name) for name in names[:3]]
    for site, name in zip(result.best.sites, names, strict=False):
        own = (frame["site"] == name).to_numpy()
        assert site.metrics["roc_auc"].mean == pytest.approx(
            roc_auc_score(frame["y"][own], risks[own])
        )
    auc = result.best.metrics["roc_auc"]
    assert auc.ci_high - auc.ci_low > 0.3  # The sites disagree, and the interval shows it.
    assert "site" not in result.best.selected
    assert "secret" not in result.model_dump_json()


def test_leave_out_never_trains_on_a_patient_of_the_tested_site():
    frame = cohort(300).assign(site=np.resize(["A", "B", "C"], 300), patient=np.arange(300) // 2)
    validation = {"scheme": "leave_out", "column": "site"}
    for train, test in folds(frame, "y", group="patient", validation=validation):
        assert not set(frame["patient"].iloc[train]) & set(frame["patient"].iloc[test])


@pytest.mark.parametrize("outcome", ["binary", "continuous"])
def test_with_strata_a_column_that_only_marks_the_site_scores_as_chance(outcome):
    rng = np.random.default_rng(0)
    site, sickness = np.arange(1200) // 10, rng.normal(0, 1.5, 120).repeat(10)
    frame = cohort(1200, 3, outcome=outcome, effect=0, shift=sickness).assign(site=site)
    frame["x000"] += sickness
    name, chance = ("roc_auc", 0.5) if outcome == "binary" else ("r2", 0.0)
    spec = {"classifiers": ["ridge"], "cutoffs": ["1"]}
    pooled = evaluate(frame.drop(columns="site"), "y", **spec)
    within = evaluate(frame, "y", strata="site", **spec)
    assert variant(pooled, None, "all", "ridge").metrics[name].mean > chance + 0.15
    assert variant(within, None, "all", "ridge").metrics[name].mean < chance + 0.05
    for train, test in folds(frame, "y", strata="site"):
        assert not set(site[train]) & set(site[test])
