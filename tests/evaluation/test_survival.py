"""A time to event, checked against scikit-survival, lifelines and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from lifelines import CoxPHFitter, KaplanMeierFitter
from numpy.testing import assert_allclose
from sklearn.preprocessing import StandardScaler, scale
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from clinrank import InputError, evaluate
from clinrank.evaluation import folds
from clinrank.evaluation.performance import validate
from clinrank.models.estimators import CoxRegression
from clinrank.models.pairs import concordance_sums
from clinrank.models.tasks import default_horizon
from clinrank.stats.cox import Cox
from testbed.samples import survival_of
from tests.evaluation.cohorts import survival_cohort, variant

QUICK = {"time": "days", "methods": ["cox"], "cutoffs": ["3"], "validation": {"folds": 3}}


def true_risk(frame, horizon):
    return 1 - np.exp(-horizon / 365 * np.exp(frame.iloc[:, :3].to_numpy() @ [0.8, -0.6, 0.4]))


@pytest.mark.parametrize(("name", "alpha"), [("cox", 0), ("penalised_cox", 6)])
def test_each_folds_scores_are_scikit_survivals(name, alpha):
    frame, spec = survival_cohort(), QUICK | {"classifiers": [name], "horizon": 300}
    found = variant(evaluate(frame, "y", **spec), None, "all", name).metrics
    x, y = frame.iloc[:, :6].to_numpy(), Surv.from_arrays(frame["y"] == 1, frame["days"])
    for fold, (train, test) in enumerate(folds(frame, "y", **spec)):
        scaler = StandardScaler().fit(x[train])
        model = CoxPHSurvivalAnalysis(alpha=alpha).fit(scaler.transform(x[train]), y[train])
        rows, seen = scaler.transform(x[test]), y[test]
        score = model.predict(rows)
        survival = [curve(300) for curve in model.predict_survival_function(rows)]
        expected = {
            "concordance": metrics.concordance_index_censored(seen["event"], seen["time"], score),
            "roc_auc": metrics.cumulative_dynamic_auc(seen, seen, score, [300])[0],
            "brier": metrics.brier_score(seen, seen, survival, [300])[1],
        }
        for metric, values in expected.items():
            assert found[metric].folds[fold] == pytest.approx(values[0], abs=1e-6), metric


def test_concordance_counts_pairs_at_risk_within_strata_under_any_weights():
    rng = np.random.default_rng(0)
    time, score = rng.integers(4, 12, 90).astype(float), rng.integers(0, 8, 90).astype(float)
    entry, event, strata = time - rng.integers(1, 7, 90), rng.integers(0, 2, 90), np.arange(90) % 3
    weights = rng.poisson(1, (90, 4)).astype(float)
    t, e = time[:, None], event[:, None]
    outlasts = (time > t) | ((time == t) & (event == 0))
    pairs = (e == 1) & outlasts & (entry < t) & (strata == strata[:, None])
    credit = pairs * (np.sign(score[:, None] - score) + 1) / 2
    found = concordance_sums(score[None], time, event, weights, entry, strata)
    for sums, matrix in zip(found, (credit, pairs), strict=True):
        assert_allclose(sums[0], [w @ matrix @ w for w in weights.T])


@pytest.mark.parametrize("delayed", [False, True])
def test_true_risks_are_calibrated_despite_censoring_and_delayed_entry(delayed):
    frame = survival_cohort(6000).round({"days": 0}).query("days > 0")
    frame["entry"] = np.random.default_rng(1).integers(-100, 200, len(frame)).clip(0) * delayed
    cohort_risk = true_risk(frame, 400).mean()
    frame = frame.query("days > entry")
    entry = frame["entry"].to_numpy(float) if delayed else None
    outcome = survival_of(frame["y"], frame["days"], entry=entry)
    found = validate(true_risk(frame, 400), outcome, horizon=400)
    curve = KaplanMeierFitter().fit(frame["days"], frame["y"], entry=entry)
    assert 1 - curve.predict(400) == pytest.approx(cohort_risk, abs=0.02)
    threshold, _, treat_all = dict(found.curves[0].decision[0]).values()
    assert treat_all == pytest.approx(1 - curve.predict(400) / (1 - threshold))
    for name, ideal in (
        ("calibration_slope", 1),
        ("observed_over_expected", 1),
        ("calibration_intercept", 0),
    ):
        assert found.metrics[name].ci_low < ideal < found.metrics[name].ci_high, name


def test_follow_up_that_ends_at_the_horizon_is_an_ordinary_binary_outcome():
    frame = survival_cohort(800)
    frame = frame[(frame["y"] == 1) | (frame["days"] > 100)]
    event, time = (frame["days"] < 100).astype(int), frame["days"].clip(upper=100)
    outcome, risk = survival_of(event, time), true_risk(frame, 100)
    assert default_horizon(outcome) == 100
    slope = sm.Logit(event, sm.add_constant(np.log(risk / (1 - risk)))).fit(disp=0).params.iloc[1]
    assert validate(risk, outcome).metrics["calibration_slope"].mean == pytest.approx(slope)


@pytest.mark.filterwarnings("ignore:Starting with pandas")
def test_the_shown_model_with_delayed_entry_is_lifelines():
    frame = survival_cohort(500, 3)
    frame["start"] = np.random.default_rng(0).uniform(0, 0.6, 500) * frame["days"].mean()
    frame = frame.query("days > start")
    best = evaluate(frame, "y", entry="start", classifiers=["cox"], **QUICK).best
    peer = CoxPHFitter().fit(frame, "days", "y", entry_col="start")
    shown = {column.column: column.coefficient for column in best.model[0].columns}
    assert shown == pytest.approx(peer.params_.to_dict(), abs=1e-4)


def test_a_wide_cox_model_reaches_the_same_fit_without_newtons_method():
    frame = survival_cohort(300, 120)
    x, family = scale(frame.iloc[:, :120]), Cox(frame["days"].to_numpy(), frame["y"].to_numpy())
    peer = CoxPHSurvivalAnalysis(alpha=120).fit(x, Surv.from_arrays(frame["y"] == 1, frame["days"]))
    assert_allclose(CoxRegression(penalised=True).fit(x, family).coef_, peer.coef_, atol=1e-4)


def test_the_default_grid_finds_the_signal_and_boosting_finds_a_curve():
    frame = survival_cohort(1200)
    frame["days"] *= np.where(frame["y"] & (frame["x005"].abs() > 1), 0.2, 1)
    result = evaluate(frame, "y", time="days", validation={"folds": 4})
    assert (result.cluster_on, result.best.classifier) == ("concordance", "lightgbm")
    assert result.best.metrics["concordance"].ci_low > 0.7
    assert result.best.metrics["observed_over_expected"].mean == pytest.approx(1, abs=0.1)
    assert result.horizon == pytest.approx(frame["days"].median(), rel=0.35)


def test_noise_scores_as_noise():
    spec = QUICK | {"classifiers": ["cox", "lightgbm"], "cutoffs": ["2", "8"]}
    results = [evaluate(survival_cohort(150, 40, effect=0, seed=s), "y", **spec) for s in range(8)]
    for name in ("concordance", "roc_auc"):
        assert np.mean([r.best.metrics[name].mean for r in results]) == pytest.approx(0.5, abs=0.04)
    assert sum("no_better_than_chance" in [w.code for w in r.warnings] for r in results) >= 7


@pytest.mark.parametrize("horizon", [0.01, 5000])
def test_a_horizon_outside_the_follow_up_is_refused(horizon):
    with pytest.raises(InputError, match="median follow-up") as refusal:
        evaluate(survival_cohort(), "y", horizon=horizon, **QUICK)
    assert refusal.value.code == "invalid_horizon"
