"""Which method, cut-off and classifier to use, with everything fitted inside the training fold."""

from clinrank.evaluation.job import evaluate, evaluate_with, folds
from clinrank.evaluation.result import EvaluateResult
from clinrank.evaluation.spec import EvaluateSpec

__all__ = ["EvaluateResult", "EvaluateSpec", "evaluate", "evaluate_with", "folds"]
