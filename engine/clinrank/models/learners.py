"""The classifiers and regressors, one untuned line each. A library loads when it is first used."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

# Operations of about a nanosecond for one fit, from the training rows and the terms.
Cost = Callable[[int, int], float]


@dataclass(frozen=True, eq=False)
class Learner:
    name: str
    estimator: str
    summary: str
    cost: Cost
    settings: dict[str, Any] = field(default_factory=dict)
    # Its defaults suit an outcome of about unit size, so a continuous one is standardised for it.
    scales_outcome: bool = False
    # Its probabilities all lie near one half, so it is treated as giving only a margin.
    by_margin: bool = False

    def load(self) -> Any:
        module, _, name = self.estimator.rpartition(".")
        return getattr(import_module(module), name)

    def build(self, seed: int) -> Any:
        estimator = self.load()(**self.settings)
        if hasattr(estimator, "random_state"):
            estimator.random_state = seed
        return estimator


def _cells(operations: float, per_row: float = 0) -> Cost:
    return lambda rows, terms: rows * (operations * terms + per_row)


def _least_squares(rows: int, terms: int) -> float:
    return rows * terms * (30 + min(rows, terms))


def _trees(count: float, *, sampled: bool = False) -> Cost:
    """`sampled` trees try the root of the terms at each split."""
    return lambda rows, terms: (
        3 * count * rows * math.log2(rows) ** 2 * (math.sqrt(terms) if sampled else terms)
    )


def _pairs(operations: float, most_rows: float = math.inf) -> Cost:
    """Past `most_rows`, its matrix of all pairs of rows would take gigabytes."""
    return lambda rows, terms: (
        operations * rows**2 * (1 + terms / 20) if rows <= most_rows else math.inf
    )


def _registry(*learners: Learner) -> dict[str, Learner]:
    return {learner.name: learner for learner in learners}


_LINEAR = "sklearn.linear_model."
_ENSEMBLE = "sklearn.ensemble."
_DISCRIMINANT = "sklearn.discriminant_analysis."
_GRAPH = "sklearn.semi_supervised."
_AMENDED = "clinrank.models.amended."
_TREES = "clinrank.models.trees.Trees"
_BOOSTING = _cells(300, 5_000)
_NETWORK = _cells(2_000, 300_000)
# One thread each, since fits run side by side.
_LIGHTGBM = {"n_jobs": 1, "verbose": -1, "deterministic": True, "force_col_wise": True}
_XGBOOST = {"n_jobs": 1, "verbosity": 0}
_RANDOM_FOREST = {"count": 100, "bootstrap": True, "sampled": True}
_EXTRA = {"sampled": True, "random_cuts": True}
_PASSIVE_AGGRESSIVE = {"loss": "hinge", "penalty": None, "learning_rate": "pa1", "eta0": 1.0}

# fmt: off
CLASSIFIERS = _registry(
    Learner("logistic", _LINEAR + "LogisticRegression",
            "Logistic regression with a ridge penalty.", _cells(50, 500), {"max_iter": 1000}),
    Learner("random_forest", _TREES,
            "A random forest of 100 trees.", _trees(20, sampled=True), _RANDOM_FOREST),
    Learner("naive_bayes", _AMENDED + "NaiveBayes",
            "Gaussian naive Bayes.", _cells(20)),
    Learner("knn", "sklearn.neighbors.KNeighborsClassifier",
            "The vote of the 5 nearest neighbours.", _pairs(0.3)),
    Learner("svm", _AMENDED + "RadialSVM",
            "A support vector machine with a radial kernel.", _pairs(15)),
    Learner("linear_svm", "sklearn.svm.LinearSVC",
            "A linear support vector machine.", _cells(100)),
    Learner("mlp", "clinrank.models.network.Network",
            "A neural network with one hidden layer of 100 units.", _cells(1_000, 50_000)),
    Learner("decision_tree", _TREES,
            "One fully grown CART tree.", _trees(0.4)),
    Learner("lightgbm", "lightgbm.LGBMClassifier",
            "LightGBM's 100 boosted trees.", _BOOSTING, _LIGHTGBM),
    Learner("xgboost", "xgboost.XGBClassifier",
            "XGBoost's 100 boosted trees.", _BOOSTING, _XGBOOST),
    Learner("adaboost", _ENSEMBLE + "AdaBoostClassifier",
            "AdaBoost on 50 stumps.", _cells(2_000, 5_000), by_margin=True),
    Learner("bagging", _ENSEMBLE + "BaggingClassifier",
            "10 bagged trees.", _trees(6)),
    Learner("extra_trees", _TREES,
            "100 extremely randomised trees.", _trees(20, sampled=True), _EXTRA | {"count": 100}),
    Learner("extra_tree", _TREES,
            "One extremely randomised tree.", _trees(0.4, sampled=True), _EXTRA),
    Learner("lda", _DISCRIMINANT + "LinearDiscriminantAnalysis",
            "Linear discriminant analysis.", _least_squares),
    Learner("qda", _DISCRIMINANT + "QuadraticDiscriminantAnalysis",
            "Quadratic discriminant analysis.", _least_squares),
    Learner("ridge", _LINEAR + "RidgeClassifier",
            "Ridge regression on the class.", _least_squares),
    Learner("ridge_cv", _LINEAR + "RidgeClassifierCV",
            "Ridge regression on the class, its penalty chosen by leave-one-out.", _least_squares),
    Learner("sgd", _LINEAR + "SGDClassifier",
            "A linear SVM by stochastic gradient descent.", _cells(100, 2_000)),
    Learner("perceptron", _LINEAR + "Perceptron",
            "The perceptron.", _cells(30, 500)),
    Learner("passive_aggressive", _LINEAR + "SGDClassifier",
            "The passive-aggressive algorithm, PA-I.", _cells(30, 500), _PASSIVE_AGGRESSIVE),
    Learner("nu_svm", "sklearn.svm.NuSVC",
            "A nu support vector machine; it needs classes of similar size.", _pairs(25)),
    Learner("calibrated_svm", "sklearn.calibration.CalibratedClassifierCV",
            "A linear SVM, calibrated by five-fold cross-validation.", _cells(500)),
    Learner("nearest_centroid", "sklearn.neighbors.NearestCentroid",
            "The class with the nearest mean.", _cells(20)),
    Learner("bernoulli_naive_bayes", "sklearn.naive_bayes.BernoulliNB",
            "Naive Bayes on whether each term is above its mean.", _cells(20)),
    Learner("label_propagation", _GRAPH + "LabelPropagation",
            "Label propagation on a radial kernel.", _pairs(20, most_rows=8_000)),
    Learner("label_spreading", _GRAPH + "LabelSpreading",
            "Label spreading on a radial kernel.", _pairs(30, most_rows=8_000)),
    Learner("dummy", "sklearn.dummy.DummyClassifier",
            "The share of each class, whatever the features.", _cells(1)),
)

REGRESSORS = _registry(
    Learner("linear", _LINEAR + "LinearRegression",
            "Least squares.", _least_squares),
    Learner("ridge", _LINEAR + "Ridge",
            "Least squares with a ridge penalty.", _least_squares),
    Learner("ridge_cv", _LINEAR + "RidgeCV",
            "Ridge regression, its penalty chosen by leave-one-out.", _least_squares),
    Learner("random_forest", _ENSEMBLE + "RandomForestRegressor",
            "A random forest of 100 trees.", _trees(40)),
    Learner("extra_trees", _ENSEMBLE + "ExtraTreesRegressor",
            "100 extremely randomised trees.", _trees(20)),
    Learner("decision_tree", "sklearn.tree.DecisionTreeRegressor",
            "One fully grown CART tree.", _trees(1)),
    Learner("knn", "sklearn.neighbors.KNeighborsRegressor",
            "The mean of the 5 nearest neighbours.", _pairs(0.3)),
    Learner("svm", "sklearn.svm.SVR",
            "Support vector regression with a radial kernel.", _pairs(25), scales_outcome=True),
    Learner("linear_svm", "sklearn.svm.LinearSVR",
            "Linear support vector regression.", _cells(2_000), scales_outcome=True),
    Learner("mlp", "sklearn.neural_network.MLPRegressor",
            "A neural network with one hidden layer of 100 units.", _NETWORK, scales_outcome=True),
    Learner("lightgbm", "lightgbm.LGBMRegressor",
            "LightGBM's 100 boosted trees.", _BOOSTING, _LIGHTGBM),
    Learner("xgboost", "xgboost.XGBRegressor",
            "XGBoost's 100 boosted trees.", _BOOSTING, _XGBOOST),
    Learner("dummy", "sklearn.dummy.DummyRegressor",
            "The mean, whatever the features.", _cells(1)),
)
# fmt: on
