"""What each model is in its own library, written apart from the registry."""

from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import (
    calibration,
    discriminant_analysis,
    dummy,
    ensemble,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    semi_supervised,
    svm,
    tree,
)
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

PEER_CLASSIFIERS = {
    "logistic": linear_model.LogisticRegression(),
    "random_forest": ensemble.RandomForestClassifier(),
    "naive_bayes": naive_bayes.GaussianNB(),
    "knn": neighbors.KNeighborsClassifier(),
    "svm": svm.SVC(),
    "linear_svm": svm.LinearSVC(),
    "mlp": neural_network.MLPClassifier(),
    "decision_tree": tree.DecisionTreeClassifier(),
    "lightgbm": LGBMClassifier(verbose=-1, n_jobs=1),
    "xgboost": XGBClassifier(n_jobs=1),
    "adaboost": ensemble.AdaBoostClassifier(),
    "bagging": ensemble.BaggingClassifier(),
    "extra_trees": ensemble.ExtraTreesClassifier(),
    "extra_tree": tree.ExtraTreeClassifier(),
    "lda": discriminant_analysis.LinearDiscriminantAnalysis(),
    "qda": discriminant_analysis.QuadraticDiscriminantAnalysis(),
    "ridge": linear_model.RidgeClassifier(),
    "ridge_cv": linear_model.RidgeClassifierCV(),
    "sgd": linear_model.SGDClassifier(),
    "perceptron": linear_model.Perceptron(),
    "passive_aggressive": linear_model.SGDClassifier(penalty=None, learning_rate="pa1", eta0=1.0),
    "nu_svm": svm.NuSVC(),
    "calibrated_svm": calibration.CalibratedClassifierCV(),
    "nearest_centroid": neighbors.NearestCentroid(),
    "bernoulli_naive_bayes": naive_bayes.BernoulliNB(),
    "label_propagation": semi_supervised.LabelPropagation(),
    "label_spreading": semi_supervised.LabelSpreading(),
    "dummy": dummy.DummyClassifier(),
}


def _on_standard_outcome(regressor):
    return TransformedTargetRegressor(regressor, transformer=StandardScaler())


PEER_REGRESSORS = {
    "linear": linear_model.LinearRegression(),
    "ridge": linear_model.Ridge(),
    "ridge_cv": linear_model.RidgeCV(),
    "random_forest": ensemble.RandomForestRegressor(),
    "extra_trees": ensemble.ExtraTreesRegressor(),
    "decision_tree": tree.DecisionTreeRegressor(),
    "knn": neighbors.KNeighborsRegressor(),
    "svm": _on_standard_outcome(svm.SVR()),
    "linear_svm": _on_standard_outcome(svm.LinearSVR()),
    "mlp": _on_standard_outcome(neural_network.MLPRegressor()),
    "lightgbm": LGBMRegressor(verbose=-1, n_jobs=1),
    "xgboost": XGBRegressor(n_jobs=1),
    "dummy": dummy.DummyRegressor(),
}


def peer_model(model, seed=0):
    seeds = {name: seed for name in model.get_params() if name.endswith("random_state")}
    return clone(model).set_params(**seeds)
