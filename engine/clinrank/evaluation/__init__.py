"""Which method, cut-off and learner to use, with everything fitted inside the training fold.

An evaluation is `plan`, then `run_fold` for each fold, then `combine`. A plan and a fold's result
can be written to files, so the folds can run in other processes.
"""

from importlib import import_module
from typing import Any

from clinrank.evaluation.combining import combine
from clinrank.evaluation.job import evaluate_with, folds, run_all
from clinrank.evaluation.planning import Plan, plan
from clinrank.evaluation.result import EvaluateResult
from clinrank.evaluation.running import FoldResult, run_fold
from clinrank.evaluation.spec import EvaluateSpec

__all__ = [
    "EvaluateResult",
    "EvaluateSpec",
    "FoldResult",
    "Plan",
    "combine",
    "evaluate_with",
    "folds",
    "plan",
    "run_all",
    "run_fold",
]


def __getattr__(name: str) -> Any:
    """Give `clinrank.evaluate` here too, on first use, since it is built on this package."""
    if name != "evaluate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("clinrank.api").evaluate
