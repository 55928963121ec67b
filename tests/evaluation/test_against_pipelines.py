"""Each fold's scores equal those of a scikit-learn Pipeline on the same folds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from clinrank.evaluation import evaluate, folds
from clinrank.models import CLASSIFIERS, REGRESSORS
from tests.evaluation.cohorts import cohort, variant
from tests.evaluation.peers import PEER_CLASSIFIERS, PEER_REGRESSORS, peer_model

pytestmark = pytest.mark.filterwarnings("ignore")

TOP_THREE = {"methods": ["anova_f"], "cutoffs": ["3"], "validation": {"folds": 2}, "seed": 4}


def fitted_folds(frame, steps, spec):
    x, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
    for train, test in folds(frame, "y", **spec):
        yield make_pipeline(*steps()).fit(x[train], y[train]), x[test], y[test], y[train]


def assert_folds_equal(found, expected):
    for name in expected[0]:
        by_fold = [fold[name] for fold in expected]
        assert_allclose(found.metrics[name].folds, by_fold, rtol=1e-6, atol=1e-9, err_msg=name)


def label_metrics(y, guess, average):
    return {
        "accuracy": metrics.accuracy_score(y, guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, guess),
        "precision": metrics.precision_score(y, guess, average=average, zero_division=0),
        "recall": metrics.recall_score(y, guess, average=average),
        "f1": metrics.f1_score(y, guess, average=average),
        "kappa": metrics.cohen_kappa_score(y, guess),
    }


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifier(name):
    frame = cohort(160)
    result = evaluate(frame, "y", classifiers=[name], threshold="native", **TOP_THREE)

    def steps():
        return SelectKBest(f_classif, k=3), StandardScaler(), peer_model(PEER_CLASSIFIERS[name], 4)

    expected = []
    for model, x, y, _ in fitted_folds(frame, steps, TOP_THREE):
        scores = label_metrics(y, model.predict(x), "binary")
        scores["specificity"] = metrics.recall_score(y, model.predict(x), pos_label=0)
        if hasattr(model, "predict_proba") and name != "adaboost":
            score = model.predict_proba(x)[:, 1].astype(float)
            scores["brier"] = scores["mse"] = metrics.brier_score_loss(y, score)
            scores["deviance"] = 2 * metrics.log_loss(y, score)
        else:
            score = model.decision_function(x)
        scores["roc_auc"] = metrics.roc_auc_score(y, score)
        scores["pr_auc"] = metrics.average_precision_score(y, score)
        if name.startswith("label_"):  # probabilities within rounding of 0 and 1
            del scores["roc_auc"], scores["pr_auc"], scores["deviance"]
        expected.append(scores)
    assert_folds_equal(variant(result, "anova_f", "3", name), expected)


@pytest.mark.parametrize("name", REGRESSORS)
def test_regressor(name):
    frame = cohort(100, outcome="continuous")
    result = evaluate(frame, "y", classifiers=[name], **TOP_THREE)

    def steps():
        return (
            SelectKBest(f_regression, k=3),
            StandardScaler(),
            peer_model(PEER_REGRESSORS[name], 4),
        )

    expected = []
    for model, x, y, _ in fitted_folds(frame, steps, TOP_THREE):
        value = model.predict(x).astype(float)
        expected.append(
            {
                "r2": metrics.r2_score(y, value),
                "rmse": metrics.root_mean_squared_error(y, value),
                "mae": metrics.mean_absolute_error(y, value),
                "mse": metrics.mean_squared_error(y, value),
            }
        )
    assert_folds_equal(variant(result, "anova_f", "3", name), expected)


@pytest.mark.parametrize("outcome", ["binary", "classes"])
def test_default_threshold_is_the_share_of_the_training_rows(outcome):
    frame = cohort(400, outcome=outcome, shift=-2)
    result = evaluate(frame, "y", classifiers=["logistic"], **TOP_THREE)

    def steps():
        return SelectKBest(f_classif, k=3), StandardScaler(), LogisticRegression()

    expected = []
    for model, x, y, trained_on in fitted_folds(frame, steps, TOP_THREE):
        labels, counts = np.unique(trained_on, return_counts=True)
        probability = model.predict_proba(x)
        guess = labels[(probability / counts).argmax(axis=1)]
        scores = label_metrics(y, guess, "binary" if outcome == "binary" else "macro")
        scores["deviance"] = 2 * metrics.log_loss(y, probability)
        scores["brier"] = metrics.brier_score_loss(y, probability)
        if outcome == "classes":
            scores["roc_auc"] = metrics.roc_auc_score(y, probability, multi_class="ovr")
            scores["pr_auc"] = metrics.average_precision_score(y, probability)
        expected.append(scores)
    assert_folds_equal(variant(result, "anova_f", "3", "logistic"), expected)


def assert_same_log_loss(frame, pipeline, selector, **spec):
    spec = {"methods": ["anova_f"], "classifiers": ["logistic"], "validation": {"folds": 4}} | spec
    found = variant(evaluate(frame, "y", **spec), *selector, "logistic")
    cv = folds(frame, "y", **spec)
    loss = -cross_val_score(
        pipeline, frame.drop(columns="y"), frame["y"], cv=cv, scoring="neg_log_loss"
    )
    assert_allclose(found.metrics["deviance"].folds, 2 * loss, rtol=1e-6)


@pytest.mark.parametrize("missing", ["available", "mean", "median"])
def test_gaps_are_filled_from_the_training_rows(missing):
    frame = cohort()
    frame.loc[::5, "x000"] = frame.loc[1::7, "x004"] = np.nan
    flags = missing == "available"
    filler = SimpleImputer(strategy="mean" if flags else missing, add_indicator=flags)
    pipeline = make_pipeline(filler, StandardScaler(), LogisticRegression())
    assert_same_log_loss(frame, pipeline, (None, "all"), missing=missing)


def test_categories_are_spread_into_levels():
    frame = cohort()
    frame["ward"] = np.resize(["north", "south", "south", "west", "east"], len(frame))
    levels = make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough")
    pipeline = make_pipeline(levels, StandardScaler(), LogisticRegression())
    assert_same_log_loss(frame, pipeline, (None, "all"))


def test_components_are_fitted_inside_the_fold():
    pipeline = make_pipeline(StandardScaler(), PCA(2), StandardScaler(), LogisticRegression())
    spec = {"methods": ["pca"], "cutoffs": ["2"], "options": {"pca": {"output": "components"}}}
    assert_same_log_loss(cohort(), pipeline, ("pca", "2"), **spec)


def test_covariates_are_in_every_model():
    everything = make_pipeline(StandardScaler(), LogisticRegression())
    assert_same_log_loss(cohort(), everything, (None, "all"), methods=["auto"], adjust_for=["x000"])


def test_folds_are_positions_in_the_input_also_when_rows_are_dropped():
    frame = cohort().astype({"y": float})
    frame.loc[::9, "y"] = np.nan
    tested = np.concatenate([test for _, test in folds(frame, "y")])
    assert_array_equal(np.sort(tested), np.flatnonzero(frame["y"].notna()))
