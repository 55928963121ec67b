"""Reads, types and screens a table: all that a ranking and a dry run have in common."""

import platform
import re
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import NamedTuple

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError
from clinrank.core.facts import Provenance, RowFlow, SetAside, TableFacts, TargetSummary
from clinrank.core.outcome import Outcome, Task
from clinrank.core.table import Kind, Table
from clinrank.core.warnings import Remarks, counted
from clinrank.ingest.covariates import as_levels, numbers_are_labels
from clinrank.ingest.naming import Hint, hints_of
from clinrank.ingest.preparation import Preparation
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.reading.request import Request
from clinrank.ingest.reading.source import Source, read
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.target import name_classes, resolve
from clinrank.ingest.typed import Typed
from clinrank.ingest.typist import Typist
from clinrank.loading.complete_rows import complete_rows, keep_rows
from clinrank.screening.linking import number_patients
from clinrank.screening.scarcity import warn_of_scarcity
from clinrank.screening.screen import Screened, screen

_LIBRARIES = ("clinrank", "numpy", "scipy", "numba", "polars", "scikit-learn", "lightgbm")


class Examination(NamedTuple):
    # Every column but the outcome's, on the rows used.
    typed: Typed
    ranked: Ints
    outcome: Outcome | None
    groups: Ints | None
    source_rows: Ints
    facts: TableFacts
    remarks: Remarks


def examine(source: Source, spec: ReadingSpec, order_by: str | None = None) -> Examination:
    outcome_columns = [name for name in (spec.time, spec.target) if name is not None]
    others = [*spec.reserved_columns(), order_by]
    not_features = sorted({name for name in others if name is not None} - {*outcome_columns})
    request = _request(spec, not_features + outcome_columns)
    remarks = request.remarks
    with progress.stage("reading the table", 0.0, 0.7):
        cells, sha256 = read(source, request)

    with progress.stage("typing the columns", 0.7, 0.85):
        needed = [*spec.protected_columns(), *spec.adjust_for, *spec.numeric, order_by or ""]
        needed += [spec.strata or ""]
        typist = Typist(cells, spec, request, needed)
        width, rows_read = len(cells.names) - len(outcome_columns), cells.rows
        outcome, classes, positive, source_rows = None, None, None, np.arange(rows_read)
        if outcome_columns:
            patients = _named_patients(cells, spec)
            target = typist.type(width, len(cells.names))
            outcome, known, classes = resolve(target, patients, spec, remarks)
            if not known.all():
                source_rows = source_rows[known]
                cells.keep_rows(source_rows)
        typed = typist.type(0, width)

    with progress.stage("screening the columns", 0.85, 1.0):
        if spec.features:
            wanted = [*spec.features, *spec.protected_columns()]
            allowed = re.compile("|".join(re.escape(x).replace(r"\*", ".*") for x in wanted))
            not_features += [name for name in typed.names if not allowed.fullmatch(name)]
        screened = screen(typed, cells, outcome, spec, not_features, remarks)
        flow = RowFlow(no_outcome=rows_read - typed.rows, duplicates=screened.duplicates)
        covariates = sorted({typed.position[name] for name in spec.adjust_for})
        design = [typed.position[name] for name in (spec.strata, spec.entry) if name]
        design += covariates if spec.missing in ("available", "drop_rows") else []
        if spec.missing == "drop_rows" or design:
            features = np.flatnonzero(screened.ranked & (spec.missing == "drop_rows")).tolist()
            complete = complete_rows(typed, [*features, *design])
            flow.incomplete = typed.rows - len(complete)
            if flow.incomplete:
                screened, outcome = keep_rows(typed, screened, outcome, complete, spec, remarks)
                source_rows = source_rows[complete]
        ranked = np.flatnonzero(screened.ranked)
        groups = _patients(typed, screened, outcome, flow, remarks)
        if outcome is not None:
            if groups is not None:
                outcome = replace(outcome, groups=groups)
            if spec.strata:
                sets = np.unique(typed.values[typed.position[spec.strata]], return_inverse=True)[1]
                outcome = replace(outcome, strata=sets)
            if spec.entry:
                outcome = replace(outcome, entry=typed.values[typed.position[spec.entry]].copy())
            if classes is not None:
                numbered = classes.match == "number" and spec.task is None
                outcome = replace(outcome, ordered=numbered and outcome.classes > 2)
                outcome, positive = name_classes(outcome, classes, source_rows, remarks)
            if covariates:
                adjusted = _covariates(typed, covariates, outcome, ranked, spec, remarks)
                outcome = replace(outcome, covariates=adjusted)
            warn_of_scarcity(outcome, len(ranked), remarks)

    request.reading.notes = remarks.notes()
    facts = TableFacts(
        rows=rows_read,
        rows_used=typed.rows,
        target=None if outcome is None else _target_summary(outcome, positive),
        set_aside=[
            SetAside(name=typed.names[position], reason=finding.reason, detail=finding.detail)
            for position, finding in sorted(screened.set_aside.items())
        ],
        warnings=remarks.warnings(),
        provenance=Provenance(sha256=sha256, versions=_versions()),
        reading=request.reading,
        row_flow=flow,
    )
    return Examination(typed, ranked, outcome, groups, source_rows, facts, remarks)


def _named_patients(cells: Cells, spec: ReadingSpec) -> Ints | None:
    """Number the rows' patients by a column that is named as theirs, ahead of screening."""
    named = [name for name, hint in hints_of(cells.names, "").items() if hint is Hint.PATIENT]
    if not (name := spec.group or min(named, default=None)):
        return None
    return np.unique(cells.column(name), return_inverse=True)[1]


def _covariates(
    typed: Typed,
    positions: list[int],
    outcome: Outcome,
    features: Ints,
    spec: ReadingSpec,
    remarks: Remarks,
) -> Table:
    """Return the covariates, with every level kept and no value missing."""
    for position in positions:
        if numbers_are_labels(typed, position, outcome, features):
            typed.values[position], levels = as_levels(typed.values[position])
            recipe = typed.recipes[position]
            typed.recipes[position] = recipe.but(
                kind=Kind.CATEGORICAL, levels=levels, match="number"
            )
            typed.distinct[position] = len(levels)
            message = (
                f"The numbers in {typed.names[position]!r} were taken as {len(levels):,} "
                "categories, such as sites. List it under `numeric` if it is a measurement."
            )
            remarks.note("coded_categories", message, [typed.names[position]])
    table = Table(typed.columns(positions), typed.values[positions])
    if np.isnan(table.values).all(axis=1).any():
        raise InputError("no_complete_rows", "A column under `adjust_for` has no values.")
    return Preparation.fit(table, spec.missing, pool=False).apply(table)


def _request(spec: ReadingSpec, last: list[str]) -> Request:
    own_codes = spec.missing_values if isinstance(spec.missing_values, dict) else {}
    required = list(dict.fromkeys([*spec.named_columns(), *last]))
    return Request(spec.read, required, verbatim={*spec.categorical, *own_codes}, last=last)


def _patients(
    typed: Typed, screened: Screened, outcome: Outcome | None, flow: RowFlow, remarks: Remarks
) -> Ints | None:
    if screened.linked is None:
        return None
    content = [typed.values[position] for position in np.flatnonzero(screened.ranked)]
    content.append(np.zeros(typed.rows) if outcome is None else outcome.y.astype(np.float64))
    groups = number_patients(screened.linked, content)
    if groups is not None:
        flow.patients, flow.patient_column = int(groups.max()) + 1, screened.patient_column
        column = screened.patient_column
        message = (
            f"The {typed.rows:,} rows come from {counted(flow.patients, 'patient')}, going by "
            f"{'duplicate rows' if column is None else repr(column)}. P-values allow for that, and "
            "folds keep a patient's rows together. `group` names the patient column."
        )
        remarks.warn("repeated_patients", message, [] if column is None else [column])
    return groups


def _target_summary(outcome: Outcome, positive: list[str] | None) -> TargetSummary:
    classes = None
    if outcome.task is not Task.REGRESSION:
        classes = dict(zip(outcome.labels, outcome.class_sizes.tolist(), strict=True))
        positive = positive or ([outcome.labels[1]] if outcome.classes == 2 else None)
    return TargetSummary(name=outcome.name, task=outcome.task, positive=positive, classes=classes)


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in _LIBRARIES}
