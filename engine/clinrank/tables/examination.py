"""Reads, types and screens a table: all that a ranking and a dry run have in common."""

import platform
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import NamedTuple

import numpy as np

from clinrank import progress
from clinrank.arrays import Floats, Ints
from clinrank.errors import InputError
from clinrank.tables.codes import count_codes, pack, recode
from clinrank.tables.columns.summary import summarise
from clinrank.tables.columns.typed import Typed, Typist
from clinrank.tables.outcome import Outcome, Task
from clinrank.tables.reading.request import Request
from clinrank.tables.reading.source import Source, read
from clinrank.tables.remarks import Remarks, counted, listed
from clinrank.tables.result import Provenance, RowFlow, SetAside, TableFacts, TargetSummary
from clinrank.tables.screening.duplicates import row_hashes
from clinrank.tables.screening.finding import Finding
from clinrank.tables.screening.patients import number_patients
from clinrank.tables.screening.screen import Screened, screen
from clinrank.tables.spec import ReadingSpec
from clinrank.tables.table import Table
from clinrank.tables.target import require_variation, resolve

_FEWEST_EVENTS = 10
_EVENTS_PER_FEATURE = 5
_SMALLEST_CLASS = 5
_LIBRARIES = ("clinrank", "numpy", "scipy", "numba", "polars", "scikit-learn", "lightgbm")
_CONSTANT_WHEN_COMPLETE = Finding("constant", "It has only one value in the complete rows.")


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
    others = [*spec.exclude, *spec.adjust_for, spec.group, order_by]
    not_features = sorted({name for name in others if name is not None} - {*outcome_columns})
    request = _request(spec, not_features + outcome_columns)
    remarks = request.remarks
    with progress.stage("reading the table", 0.0, 0.7):
        cells, sha256 = read(source, request)

    with progress.stage("typing the columns", 0.7, 0.85):
        needed = [*spec.protected_columns(), *spec.adjust_for, *spec.numeric, order_by or ""]
        typist = Typist(cells, spec, request, needed)
        width, rows_read = len(cells.names) - len(outcome_columns), cells.rows
        outcome, positive, source_rows = None, None, np.arange(rows_read)
        if outcome_columns:
            outcome, known, positive = resolve(typist.type(width, len(cells.names)), spec, remarks)
            if not known.all():
                source_rows = source_rows[known]
                cells.keep_rows(source_rows)
        typed = typist.type(0, width)

    with progress.stage("screening the columns", 0.85, 1.0):
        screened = screen(typed, cells, outcome, spec, not_features, remarks)
        flow = RowFlow(no_outcome=rows_read - typed.rows, duplicates=screened.duplicates)
        covariates = sorted({typed.position[name] for name in spec.adjust_for})
        if spec.missing == "drop_rows":
            complete = _complete_rows(
                typed, [*np.flatnonzero(screened.ranked).tolist(), *covariates]
            )
            flow.incomplete = typed.rows - len(complete)
            if flow.incomplete:
                screened, outcome = _keep_rows(typed, screened, outcome, complete, spec, remarks)
                source_rows = source_rows[complete]
        ranked = np.flatnonzero(screened.ranked)
        groups = _patients(typed, screened, outcome, flow, remarks)
        if outcome is not None:
            if groups is not None:
                outcome = replace(outcome, groups=groups)
            if covariates:
                adjusted = Table(typed.columns(covariates), typed.values[covariates])
                outcome = replace(outcome, covariates=adjusted)
            _warn_of_scarcity(outcome, len(ranked), remarks)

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


def _request(spec: ReadingSpec, last: list[str]) -> Request:
    own_codes = spec.missing_values if isinstance(spec.missing_values, dict) else {}
    required = list(dict.fromkeys([*spec.named_columns(), *last]))
    return Request(spec.read, required, verbatim={*spec.categorical, *own_codes}, last=last)


def _complete_rows(typed: Typed, positions: list[int]) -> Ints:
    complete = np.ones(typed.rows, np.bool_)
    gappy = [position for position in positions if typed.summary.present[position] < typed.rows]
    for position in gappy:
        complete &= ~np.isnan(typed.values[position])
    if not complete.any():
        worst = [typed.names[p] for p in sorted(gappy, key=typed.summary.present.__getitem__)[:3]]
        detail = (
            f"No row is complete; {listed(map(repr, worst))} have the most gaps. "
            "Set `max_missing`, or another `missing`."
        )
        raise InputError("no_complete_rows", detail)
    return np.flatnonzero(complete)


def _keep_rows(
    typed: Typed,
    screened: Screened,
    outcome: Outcome | None,
    rows: Ints,
    spec: ReadingSpec,
    remarks: Remarks,
) -> tuple[Screened, Outcome | None]:
    """Narrow `typed` in place, and drop the levels, classes and columns that only others had."""
    message = f"Dropped {counted(typed.rows - len(rows), 'row')} of {typed.rows:,} as incomplete."
    remarks.warn("incomplete_rows", message)
    typed.values = pack(typed.values, rows=rows)
    for position in typed.distinct.keys() - typed.opaque:
        recipe = typed.recipes[position]
        levels = _prune(typed.values[position], recipe.levels)
        typed.recipes[position], typed.distinct[position] = recipe.but(levels=levels), len(levels)
    typed.summary = summarise(typed.values)
    protected = set(spec.protected_columns())
    constant = screened.ranked & (typed.summary.low == typed.summary.high)
    for position in np.flatnonzero(constant).tolist():
        if typed.names[position] not in protected:
            screened.ranked[position] = False
            screened.set_aside[position] = _CONSTANT_WHEN_COMPLETE
    if outcome is not None:
        outcome = outcome.take(rows)
        require_variation(outcome, " in the complete rows")
        if outcome.classes > 2:
            y = outcome.y.astype(np.float64)
            labels = _prune(y, outcome.labels)
            outcome = replace(outcome, y=y.astype(np.int32), labels=labels)
    linked = None if screened.linked is None else screened.linked[rows]
    return screened._replace(linked=linked), outcome


def _prune(codes: Floats, levels: tuple[str, ...]) -> tuple[str, ...]:
    """The levels that occur, with `codes` renumbered in place."""
    used = count_codes(codes, len(levels)) > 0
    recode(codes, np.cumsum(used) - 1.0)
    return tuple(level for level, occurs in zip(levels, used, strict=True) if occurs)


def _patients(
    typed: Typed, screened: Screened, outcome: Outcome | None, flow: RowFlow, remarks: Remarks
) -> Ints | None:
    if screened.linked is None:
        return None
    content = [typed.values[position] for position in np.flatnonzero(screened.ranked)]
    content.append(np.zeros(typed.rows) if outcome is None else outcome.y.astype(np.float64))
    groups = number_patients(screened.linked, lambda: row_hashes(content))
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


def _warn_of_scarcity(outcome: Outcome, features: int, remarks: Remarks) -> None:
    rows = len(outcome.y)
    events, have = rows, counted(rows, "row")
    if outcome.task is not Task.REGRESSION:
        sizes = outcome.class_sizes
        eventful = outcome.task is Task.SURVIVAL or (len(sizes) == 2 and sizes[1] <= sizes[0])
        events = int(sizes[1] if eventful else rows - sizes.max())
        have = f"{counted(events, 'event')} in {have}"
        if not eventful:
            have = f"{counted(events, 'row')} outside the largest class"
        small = [
            label for label, n in zip(outcome.labels, sizes, strict=True) if n < _SMALLEST_CLASS
        ]
        if small and len(sizes) > 2:
            message = (
                f"Under {_SMALLEST_CLASS} rows have the class {listed(map(repr, small))}. Mend it "
                "if it is a slip, or merge classes with `positive` or `negative`."
            )
            remarks.warn("rare_classes", message, [outcome.name])
    if events < _FEWEST_EVENTS:
        message = f"{have} cannot support a ranking of {counted(features, 'feature')}."
        remarks.warn("too_few_events", f"{message} The order is mostly chance.")
    elif events < _EVENTS_PER_FEATURE * features:
        message = f"{have} are few for {counted(features, 'feature')}."
        remarks.warn("too_few_events", f"{message} Trust only the clearest ranks.")


def _target_summary(outcome: Outcome, positive: list[str] | None) -> TargetSummary:
    classes = None
    if outcome.task is not Task.REGRESSION:
        classes = dict(zip(outcome.labels, outcome.class_sizes.tolist(), strict=True))
        positive = positive or ([outcome.labels[1]] if outcome.classes == 2 else None)
    return TargetSummary(name=outcome.name, task=outcome.task, positive=positive, classes=classes)


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in _LIBRARIES}
