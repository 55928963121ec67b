"""The learners of each task, one untuned entry each. A library loads when it is first used."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

# The operations, of about a nanosecond each, that one fit takes for so many rows and terms.
Cost = Callable[[int, float], float]
# The open forms in which a fitted model can be stored.
Form = Literal["additive", "lightgbm", "xgboost"]


@dataclass(frozen=True, eq=False)
class Learner:
    name: str
    title: str
    estimator: str
    summary: str
    cost: Cost
    settings: dict[str, Any] = field(default_factory=dict)
    # None if a fitted one holds patients' rows, or could be stored only as a pickle.
    form: Form | None = None
    takes_sparse: bool = False
    # Its defaults suit an outcome of about unit size, so a quantity is standardised for it.
    scales_outcome: bool = False
    # Its probabilities all lie near one half, so it is treated as giving only a margin.
    by_margin: bool = False

    def build(self, seed: int) -> Any:
        """Return an estimator that is not yet fitted."""
        module, _, name = self.estimator.rpartition(".")
        estimator = getattr(import_module(module), name)(**self.settings)
        if hasattr(estimator, "random_state"):
            estimator.random_state = seed
        return estimator


def _cells(operations: float, per_row: float = 0) -> Cost:
    return lambda rows, terms: rows * (operations * terms + per_row)


def _least_squares(rows: int, terms: float) -> float:
    return rows * terms * (30 + min(rows, terms))


def _trees(count: float, *, sampled: bool = False) -> Cost:
    """Return the cost of trees, which if `sampled` try the root of the terms at each split."""
    return lambda rows, terms: (
        3 * count * rows * math.log2(rows) ** 2 * (math.sqrt(terms) if sampled else terms)
    )


def _pairs(operations: float, most_rows: float = math.inf) -> Cost:
    """Return the cost of comparing all rows, which past `most_rows` would take gigabytes."""
    return lambda rows, terms: (
        operations * rows**2 * (1 + terms / 20) if rows <= most_rows else math.inf
    )


def _registry(*learners: Learner) -> dict[str, Learner]:
    return {learner.name: learner for learner in learners}


_LINEAR = "sklearn.linear_model."
_ENSEMBLE = "sklearn.ensemble."
_DISCRIMINANT = "sklearn.discriminant_analysis."
_GRAPH = "sklearn.semi_supervised."
_OWN = "clinrank.models.estimators."
_BOOSTING = _cells(300, 5_000)
_NETWORK = _cells(2_000, 300_000)
# Each has one thread, since fits run side by side.
_LIGHTGBM = {"n_jobs": 1, "verbose": -1, "deterministic": True, "force_col_wise": True}
_XGBOOST = {"n_jobs": 1, "verbosity": 0}
# LightGBM's own 31 leaves overfit the few events of most cohorts.
_SHALLOW = {"max_depth": 3, "num_leaves": 8, "learning_rate": 0.05, "lambda_l2": 1.0}
_PASSIVE_AGGRESSIVE = {"loss": "hinge", "penalty": None, "learning_rate": "pa1", "eta0": 1.0}
_SPARSE_ADDITIVE: dict[str, Any] = {"form": "additive", "takes_sparse": True}

# fmt: off
CLASSIFIERS = _registry(
    Learner("logistic", "Logistic regression", _LINEAR + "LogisticRegression",
            "Logistic regression with a ridge penalty.",
            _cells(50, 500), {"max_iter": 1000}, **_SPARSE_ADDITIVE),
    Learner("random_forest", "Random forest", _ENSEMBLE + "RandomForestClassifier",
            "A random forest of 100 trees.", _trees(40, sampled=True), takes_sparse=True),
    Learner("naive_bayes", "Naive Bayes", _OWN + "NaiveBayes",
            "Gaussian naive Bayes.", _cells(20), **_SPARSE_ADDITIVE),
    Learner("knn", "Nearest neighbours", "sklearn.neighbors.KNeighborsClassifier",
            "The vote of the 5 nearest neighbours.", _pairs(0.3)),
    Learner("svm", "Radial SVM", "sklearn.svm.SVC",
            "A support vector machine with a radial kernel.", _pairs(20)),
    Learner("linear_svm", "Linear SVM", "sklearn.svm.LinearSVC",
            "A linear support vector machine.", _cells(100), **_SPARSE_ADDITIVE),
    Learner("mlp", "Neural network", "sklearn.neural_network.MLPClassifier",
            "A neural network with one hidden layer of 100 units.", _NETWORK, takes_sparse=True),
    Learner("decision_tree", "Decision tree", "sklearn.tree.DecisionTreeClassifier",
            "One fully grown CART tree.", _trees(1), takes_sparse=True),
    Learner("lightgbm", "LightGBM", "lightgbm.LGBMClassifier",
            "LightGBM's 100 boosted trees.", _BOOSTING, _LIGHTGBM, "lightgbm", takes_sparse=True),
    Learner("xgboost", "XGBoost", "xgboost.XGBClassifier",
            "XGBoost's 100 boosted trees.", _BOOSTING, _XGBOOST, "xgboost", takes_sparse=True),
    Learner("adaboost", "AdaBoost", _ENSEMBLE + "AdaBoostClassifier",
            "AdaBoost on 50 stumps.", _cells(2_000, 5_000), by_margin=True),
    Learner("bagging", "Bagged trees", _ENSEMBLE + "BaggingClassifier",
            "10 bagged trees.", _trees(6)),
    Learner("extra_trees", "Extra trees", _ENSEMBLE + "ExtraTreesClassifier",
            "100 extremely randomised trees.", _trees(30, sampled=True), takes_sparse=True),
    Learner("extra_tree", "One extra tree", "sklearn.tree.ExtraTreeClassifier",
            "One extremely randomised tree.", _trees(0.4, sampled=True), takes_sparse=True),
    Learner("lda", "Linear discriminant analysis", _DISCRIMINANT + "LinearDiscriminantAnalysis",
            "Linear discriminant analysis.", _least_squares, form="additive"),
    Learner("qda", "Quadratic discriminant analysis",
            _DISCRIMINANT + "QuadraticDiscriminantAnalysis",
            "Quadratic discriminant analysis.", _least_squares),
    Learner("ridge", "Ridge classifier", _LINEAR + "RidgeClassifier",
            "Ridge regression on the class.", _least_squares, **_SPARSE_ADDITIVE),
    Learner("ridge_cv", "Tuned ridge classifier", _LINEAR + "RidgeClassifierCV",
            "Ridge regression on the class, its penalty chosen by leave-one-out.",
            _least_squares, form="additive"),
    Learner("sgd", "Linear SVM by SGD", _LINEAR + "SGDClassifier",
            "A linear SVM by stochastic gradient descent.", _cells(100, 2_000), **_SPARSE_ADDITIVE),
    Learner("perceptron", "Perceptron", _LINEAR + "Perceptron",
            "The perceptron.", _cells(30, 500), **_SPARSE_ADDITIVE),
    Learner("passive_aggressive", "Passive-aggressive classifier", _LINEAR + "SGDClassifier",
            "The passive-aggressive algorithm, PA-I.",
            _cells(30, 500), _PASSIVE_AGGRESSIVE, **_SPARSE_ADDITIVE),
    Learner("nu_svm", "Nu SVM", "sklearn.svm.NuSVC",
            "A nu support vector machine; it needs classes of similar size.", _pairs(25)),
    Learner("calibrated_svm", "Calibrated linear SVM", "sklearn.calibration.CalibratedClassifierCV",
            "A linear SVM, calibrated by five-fold cross-validation.", _cells(500)),
    Learner("nearest_centroid", "Nearest centroid", "sklearn.neighbors.NearestCentroid",
            "The class with the nearest mean.", _cells(20)),
    Learner("bernoulli_naive_bayes", "Bernoulli naive Bayes", "sklearn.naive_bayes.BernoulliNB",
            "Naive Bayes on whether each term is above its mean.", _cells(20), takes_sparse=True),
    Learner("label_propagation", "Label propagation", _GRAPH + "LabelPropagation",
            "Label propagation on a radial kernel.", _pairs(20, most_rows=8_000)),
    Learner("label_spreading", "Label spreading", _GRAPH + "LabelSpreading",
            "Label spreading on a radial kernel.", _pairs(30, most_rows=8_000)),
    Learner("dummy", "A guess", "sklearn.dummy.DummyClassifier",
            "The share of each class, whatever the features.", _cells(1), **_SPARSE_ADDITIVE),
)

REGRESSORS = _registry(
    Learner("linear", "Linear regression", _LINEAR + "LinearRegression",
            "Least squares.", _least_squares, **_SPARSE_ADDITIVE),
    Learner("ridge", "Ridge regression", _LINEAR + "Ridge",
            "Least squares with a ridge penalty.", _least_squares, **_SPARSE_ADDITIVE),
    Learner("ridge_cv", "Tuned ridge regression", _LINEAR + "RidgeCV",
            "Ridge regression, its penalty chosen by leave-one-out.",
            _least_squares, form="additive"),
    Learner("random_forest", "Random forest", _ENSEMBLE + "RandomForestRegressor",
            "A random forest of 100 trees.", _trees(40)),
    Learner("extra_trees", "Extra trees", _ENSEMBLE + "ExtraTreesRegressor",
            "100 extremely randomised trees.", _trees(20)),
    Learner("decision_tree", "Decision tree", "sklearn.tree.DecisionTreeRegressor",
            "One fully grown CART tree.", _trees(1)),
    Learner("knn", "Nearest neighbours", "sklearn.neighbors.KNeighborsRegressor",
            "The mean of the 5 nearest neighbours.", _pairs(0.3)),
    Learner("svm", "Radial SVM", "sklearn.svm.SVR",
            "Support vector regression with a radial kernel.", _pairs(25), scales_outcome=True),
    Learner("linear_svm", "Linear SVM", "sklearn.svm.LinearSVR",
            "Linear support vector regression.",
            _cells(2_000), scales_outcome=True, **_SPARSE_ADDITIVE),
    Learner("mlp", "Neural network", "sklearn.neural_network.MLPRegressor",
            "A neural network with one hidden layer of 100 units.",
            _NETWORK, scales_outcome=True, takes_sparse=True),
    Learner("lightgbm", "LightGBM", "lightgbm.LGBMRegressor",
            "LightGBM's 100 boosted trees.", _BOOSTING, _LIGHTGBM, "lightgbm", takes_sparse=True),
    Learner("xgboost", "XGBoost", "xgboost.XGBRegressor",
            "XGBoost's 100 boosted trees.", _BOOSTING, _XGBOOST, "xgboost", takes_sparse=True),
    Learner("dummy", "A guess", "sklearn.dummy.DummyRegressor",
            "The mean, whatever the features.", _cells(1), **_SPARSE_ADDITIVE),
)

SURVIVAL_MODELS = _registry(
    Learner("cox", "Cox regression", _OWN + "CoxRegression",
            "Cox regression.", _cells(150, 2_000), **_SPARSE_ADDITIVE),
    Learner("penalised_cox", "Penalised Cox regression", _OWN + "CoxRegression",
            "Cox regression with a ridge penalty that grows with the number of terms.",
            _cells(100, 2_000), {"penalised": True}, **_SPARSE_ADDITIVE),
    Learner("lightgbm", "LightGBM", _OWN + "CoxBoosting",
            "100 shallow LightGBM trees, boosted on Cox's partial likelihood.",
            _cells(200, 10_000), _LIGHTGBM | _SHALLOW, "lightgbm", takes_sparse=True),
)
# fmt: on
