"""Runs one task in the computing process: a whole job, or a step of a split one."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from clinrank import jobs
from clinrank.core import progress
from clinrank.jobs.kind import Split
from clinrank_store.files import Files, dataset_file
from clinrank_workers.messages import Answer, FoldsDone, Planned, Succeeded, Task

_OPERATIONS_PER_SECOND = 1e9
# Where folds are very many or very short, as in leaving out each site, a part takes several.
_MAX_PARTS, _PARTS_OF_THE_SHORTEST_JOB = 100, 10


def run(task: Task, files: Files, split_seconds: float) -> Answer:
    kind = jobs.KINDS[task.kind]
    if kind.writes_table or kind.split:
        task.scratch.mkdir()
    source = files.local_path(task.input_file, task.scratch)
    if kind.split and task.folds:
        return _run_folds(task, files, kind.split, source)
    if kind.split and task.fold_files:
        return _combine(task, files, kind.split, source)

    fields = json.loads(task.spec)
    given: dict[str, Any] = {
        "limits": task.limits,
        "selection": json.loads(task.selection) if task.selection else None,
        "output": _output(task) if kind.writes_table else None,
        "datasets": {
            dataset_id: files.local_path(dataset_file(dataset_id), task.scratch)
            for dataset_id in kind.spec.parse(fields).dataset_ids()
        },
    }
    if kind.split:
        with progress.stage("reading the table", 0, 0.05):
            plan = kind.split.plan(*jobs.prepare(task.kind, source, fields, **given))
        return _split_or_finish(task, files, kind.split, plan, split_seconds)
    finished = jobs.run(task.kind, source, fields, **given)
    if kind.writes_table:
        _store_output(task, files)
    return _succeeded(finished, kind.writes_table)


def _split_or_finish(task: Task, files: Files, split: Split, plan: Any, seconds: float) -> Answer:
    folds, length = len(plan.folds), plan.operations / _OPERATIONS_PER_SECOND / seconds
    if folds == 1 or length <= 1:
        with progress.stage("fitting the folds", 0.05, 1):
            return _succeeded(split.finish(plan))
    plan.save(_output(task))
    _store_output(task, files)
    parts = min(folds, _MAX_PARTS, int(length * _PARTS_OF_THE_SHORTEST_JOB))
    return Planned([list(range(first, folds, parts)) for first in range(parts)])


def _run_folds(task: Task, files: Files, split: Split, plan_file: Path) -> FoldsDone:
    plan = split.load_plan(plan_file)
    share = 1 / len(task.folds)
    with ZipFile(_output(task), "w") as bundle:
        for done, fold in enumerate(task.folds):
            with progress.stage("fitting the folds", done * share, (done + 1) * share):
                split.run_fold(plan, fold).save(saved := task.scratch / f"fold-{fold}")
            bundle.write(saved, saved.name)
    _store_output(task, files)
    return FoldsDone()


def _combine(task: Task, files: Files, split: Split, plan_file: Path) -> Succeeded:
    plan = split.load_plan(plan_file)
    for name in task.fold_files:
        with ZipFile(files.local_path(name, task.scratch)) as bundle:
            bundle.extractall(task.scratch)
    results = [split.load_fold(task.scratch / f"fold-{fold}") for fold in range(len(plan.folds))]
    with progress.stage("combining the folds", 0, 1):
        return _succeeded(split.combine(plan, results))


def _output(task: Task) -> Path:
    return task.scratch / "output"


def _store_output(task: Task, files: Files) -> None:
    with _output(task).open("rb") as content:
        files.put(task.output_file, content)


def _succeeded(finished: jobs.Finished, wrote_table: bool = False) -> Succeeded:
    selection = finished.selection.model_dump_json() if finished.selection else None
    return Succeeded(finished.result.model_dump_json(), selection, wrote_table)
