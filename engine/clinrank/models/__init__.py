"""Models, folds and metrics: how well a set of columns predicts rows that it has not seen."""

from clinrank.models.learners import CLASSIFIERS, REGRESSORS
from clinrank.models.metrics import METRICS

__all__ = ["CLASSIFIERS", "METRICS", "REGRESSORS"]
