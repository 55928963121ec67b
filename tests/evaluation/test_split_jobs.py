"""An evaluation's plan and folds cross a process as files, and leave the process as it was."""

import json
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from clinrank import evaluate
from clinrank.core.limits import Limits
from clinrank.core.table import Table
from clinrank.evaluation import (
    EvaluateSpec,
    FoldResult,
    Plan,
    combine,
    evaluate_with,
    plan,
    run_fold,
)
from tests.evaluation.cohorts import cohort, survival_cohort, timeless

SPEC = {"target": "y", "validation": {"folds": 3}, "subgroups": ["ward"]}


def with_ward(frame):
    frame.loc[::7, "x001"] = np.nan
    return frame.assign(ward=np.resize(["east", "north", "west"], len(frame)))


@pytest.mark.parametrize(
    ("frame", "fields"),
    [
        (cohort(outcome="classes"), {"classifiers": ["lda", "nu_svm"], "adjust_for": ["ward"]}),
        (
            cohort(outcome="continuous"),
            {"methods": ["pca"], "options": {"pca": {"output": "components"}}},
        ),
        (survival_cohort(), {"time": "days", "classifiers": ["cox"]}),
    ],
)
def test_folds_run_from_files_give_the_unsplit_result(frame, fields, tmp_path):
    frame, spec = with_ward(frame), EvaluateSpec.parse(SPEC | fields)
    plan(frame, spec, Limits()).save(tmp_path / "plan")
    for index in (2, 0, 1):
        run_fold(Plan.load(tmp_path / "plan"), index).save(tmp_path / str(index))
    parts = [FoldResult.load(tmp_path / str(index)) for index in range(3)]
    result, selection = combine(Plan.load(tmp_path / "plan"), parts)
    expected, expected_selection = evaluate_with(frame, spec, Limits())
    assert timeless(result) == timeless(expected)
    assert selection.model_dump_json() == expected_selection.model_dump_json()


def test_a_new_process_can_run_a_fold(tmp_path):
    spec = EvaluateSpec.parse(SPEC | {"methods": ["anova_f"], "classifiers": ["naive_bayes"]})
    planned = plan(with_ward(cohort()), spec, Limits())
    planned.save(tmp_path / "plan")
    script = "from clinrank.evaluation import *; run_fold(Plan.load('plan'), 1).save('fold')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    theirs, ours = FoldResult.load(tmp_path / "fold"), run_fold(planned, 1)
    assert np.array_equal(theirs.trials[0].prediction.score, ours.trials[0].prediction.score)


def test_an_archive_builds_only_the_engines_own_records(tmp_path):
    record = json.dumps({"fractions:Fraction": [1, 2]}).encode()
    np.savez(tmp_path / "plan.npz", record=np.frombuffer(record, np.uint8))
    with pytest.raises(TypeError, match="not one of clinrank's records"):
        Plan.load(tmp_path / "plan.npz")


def test_concurrent_evaluations_leave_warnings_and_thread_pools_alone():
    spec = {"methods": ["anova_f"], "classifiers": ["logistic", "knn"], "validation": {"folds": 3}}
    evaluate(cohort(), "y", **spec)

    def state():
        return list(warnings.filters), [pool["num_threads"] for pool in threadpool_info()]

    before = state()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: evaluate(cohort(seed=seed), "y", **spec), range(8)))
    assert state() == before


def test_sparse_flags_cross_a_file_and_are_never_expanded(tmp_path, monkeypatch):
    codes = np.random.default_rng(0).integers(0, 150, (1500, 4))
    frame = cohort(1500, 3, shift=4 * (codes == 7).any(axis=1) - 1)
    frame["dx"] = ["|".join(f"I{code:03}" for code in row) for row in codes]
    monkeypatch.setattr("clinrank.models.encoder._LARGEST_DENSE", 20_000)
    monkeypatch.setattr(Table, "require_dense", lambda table, *_: expanded.append(table.width))
    expanded, spec = [0], EvaluateSpec.parse({"target": "y", "validation": {"folds": 2}})
    plan(frame, spec, Limits()).save(tmp_path / "plan")
    planned = Plan.load(tmp_path / "plan")
    assert planned.dataset.table.sparse.sum() == 150
    result, _ = combine(planned, [run_fold(planned, index) for index in range(2)])
    assert "dx=I007" in result.best.selected
    assert not result.skipped
    assert max(expanded) < 20
