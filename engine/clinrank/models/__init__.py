"""Learners, fitted models, splits and metrics: how well columns predict unseen patients."""

from clinrank.models.learners import CLASSIFIERS, REGRESSORS, SURVIVAL_MODELS
from clinrank.models.metrics import METRICS

__all__ = ["CLASSIFIERS", "METRICS", "REGRESSORS", "SURVIVAL_MODELS"]
