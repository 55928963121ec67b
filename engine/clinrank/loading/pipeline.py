"""The stages that lead from a file or a data frame to typed, screened columns and their outcome.

The stages are: read, reshape, add event features, resolve the outcome, infer types, screen, and
drop incomplete rows. Each returns a new value with its own warnings.
"""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from typing import NamedTuple

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError, LimitError, unknown
from clinrank.core.facts import EventCounts, Provenance, RowFlow, SetAside, TableFacts
from clinrank.core.limits import Limits
from clinrank.core.warnings import Remarks, Topic
from clinrank.ingest.event_spec import EventFeature
from clinrank.ingest.events.features import add_features
from clinrank.ingest.finding import Finding
from clinrank.ingest.inference import infer_types
from clinrank.ingest.reshaping import reshape
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.target import Named, Resolved, name_outcome, resolve_outcome
from clinrank.ingest.typed import Typed
from clinrank.io.cells import Cells
from clinrank.io.source import Source, read
from clinrank.loading import design
from clinrank.loading.features import choose_features, left_out, private_flags, uninformative
from clinrank.screening.scarcity import warn_of_scarcity
from clinrank.screening.stage import Screened, screen

_LIBRARIES = ("clinrank", "numpy", "scipy", "numba", "polars", "scikit-learn", "lightgbm")
_UNUSABLE = Topic(
    "unusable_column", "Set aside as it is written, but may be worth mending", "See `set_aside`."
)
_USED_ANYWAY = Topic(
    "mixed_units", "Used as the spec asks, although it seems to be in two units", "Convert it."
)


@dataclass(frozen=True, eq=False)
class Loaded:
    """All that a ranking and a profile have in common."""

    # Every column but the outcome's, on the rows used, and the names of those to rank.
    typed: Typed
    features: list[str]
    # The outcome, with what is said and stored of it. A profile may have none.
    named: Named | None
    groups: Ints | None
    # Each row's position among the input's data rows, from 0.
    source_rows: Ints
    facts: TableFacts
    remarks: Remarks
    # Each incomplete column's share of missing values, before rows were dropped for lacking one.
    missing_as_read: dict[str, float]


class _Typing(NamedTuple):
    """What is left of the cells once they are typed, so that their memory can be freed."""

    typed: Typed
    resolved: Resolved | None
    # The columns that reshaping could not bring to the outcome's rows.
    unshaped: dict[str, Finding]
    # The facts that reading gave, with its warnings.
    facts: TableFacts


def run_pipeline(
    source: Source,
    spec: ReadingSpec,
    limits: Limits,
    apart: Sequence[str] = (),
    carry: Sequence[str] = (),
) -> Loaded:
    """Return the loaded table. `apart` and `carry` are as `load` explains them."""
    typed, resolved, unshaped, facts = _read_and_type(source, spec, limits, [*apart, *carry])
    remarks = Remarks(facts.warnings, facts.reading.notes)
    outcome = design.with_strata(typed, resolved.outcome, spec) if resolved else None
    rows = resolved.rows if resolved else np.arange(typed.rows)

    with progress.stage("screening the columns", 0.85, 1.0):
        not_features = left_out(typed, spec, remarks) | set(apart)
        screened = screen(typed, outcome, spec, not_features)
    remarks.add(screened.remarks)
    findings, groups = {**typed.unusable, **screened.set_aside, **unshaped}, screened.patients
    if outcome and screened.entry:
        outcome = replace(outcome, entry=typed.values[typed.position[screened.entry]].copy())

    features, _ = choose_features(typed, spec, not_features, findings)
    complete = design.complete_rows(typed, features, outcome, spec, remarks)
    flow = _row_flow(facts.rows, typed.rows, complete, screened)
    shares = zip(typed.names, typed.missing_shares(typed.names), strict=True)
    missing_as_read = {name: share for name, share in shares if share}
    if flow.incomplete:
        typed, rows = typed.take(complete), rows[complete]
        groups = design.renumbered(groups, complete)
        outcome = outcome and design.narrowed(outcome, complete)
    not_features |= private_flags(typed, groups)
    features, set_aside = choose_features(
        typed, spec, not_features, uninformative(typed) | findings
    )
    _add_notes(typed, [*features, *spec.adjust_for, *apart, *carry], set_aside, remarks)

    named = None
    if resolved and outcome:
        outcome = replace(outcome, groups=groups)
        typed, outcome = design.with_covariates(typed, features, outcome, spec, remarks)
        found = {x: typed.recipes[typed.position[x]] for x in [screened.entry] if x is not None}
        patient = spec.group or [name for name in [flow.patient_column] if name is not None]
        named = name_outcome(resolved, outcome, rows, spec, found, patient)
        remarks.add(resolved.remarks)
        remarks.add(named.remarks)
        _add_notes(resolved.typed, resolved.typed.names, {}, remarks, resolved.classes is None)
        warn_of_scarcity(named.outcome, len(features), remarks)

    aside = [SetAside(name=x, reason=why.reason, detail=why.detail) for x, why in set_aside.items()]
    settled = {
        "rows_used": typed.rows,
        "target": named and named.summary,
        "set_aside": sorted(aside, key=lambda column: column.name),
        "warnings": remarks.warnings(),
        "reading": facts.reading.model_copy(update={"notes": remarks.notes()}),
        "row_flow": flow,
    }
    facts = facts.model_copy(update=settled)
    return Loaded(typed, features, named, groups, rows, facts, remarks, missing_as_read)


def _read_and_type(source: Source, spec: ReadingSpec, limits: Limits, more: list[str]) -> _Typing:
    with progress.stage("reading the table", 0.0, 0.7):
        cells, unshaped = reshape(_read(source, spec, limits, more), spec)
        made: dict[str, EventFeature] = {}
        counts: list[EventCounts] = []
        if spec.events:
            cells, made, counts = add_features(cells, spec.events, limits, spec.read.day_first)
    with progress.stage("typing the columns", 0.7, 0.85):
        resolved = None if spec.target is None else resolve_outcome(cells, spec, spec.target)
        rows = resolved.rows if resolved and len(resolved.rows) < cells.rows else None
        others = [name for name in cells.names if name not in (spec.target, spec.time, spec.entry)]
        needed = [*spec.protected_columns(), *spec.adjust_for, spec.strata or "", *more]
        typed = _with_event_recipes(infer_types(cells, spec, others, rows, needed), made)
        _check_columns(typed, spec, limits, more)
    facts = TableFacts(
        rows=cells.rows,
        rows_used=typed.rows,
        target=None,
        set_aside=[],
        warnings=list(cells.warnings),
        provenance=Provenance(sha256=cells.sha256, versions=_versions()),
        reading=cells.reading,
        events=counts,
    )
    return _Typing(typed, resolved, unshaped, facts)


def _row_flow(read: int, with_outcome: int, complete: Ints, screened: Screened) -> RowFlow:
    flow = RowFlow(
        no_outcome=read - with_outcome,
        incomplete=with_outcome - len(complete),
        duplicates=screened.duplicates,
    )
    sites = any(warning.code == "group_is_strata" for warning in screened.remarks.warnings())
    if screened.patients is not None and not sites:
        patients = int(np.count_nonzero(np.bincount(screened.patients[complete])))
        if patients < len(complete):
            flow.patients, flow.patient_column = patients, screened.patient_column
    return flow


def _read(source: Source, spec: ReadingSpec, limits: Limits, more: list[str]) -> Cells:
    """Return the source's cells, which have every column that the spec names, and `more`."""
    own_codes = spec.missing_values if isinstance(spec.missing_values, dict) else {}
    named = [name for name in more if not (spec.events and spec.events.makes(name))]
    cells = read(
        source,
        spec.read,
        limits,
        required=list(dict.fromkeys([*spec.named_columns(), *named])),
        verbatim={*spec.categorical, *own_codes, *(spec.events.key_columns if spec.events else ())},
        excluded=spec.exclude,
    )
    plain = [spec.target, spec.time, spec.entry, spec.strata, *spec.group_columns]
    if absent := sorted({name for name in plain if name is not None} - set(cells.names)):
        raise unknown("column", absent, cells.names)
    return cells


def _with_event_recipes(typed: Typed, made: dict[str, EventFeature]) -> Typed:
    """Return the table with recipes that can make its event features again."""
    if not made:
        return typed
    recipes = typed.recipes_by_name()
    recipes |= {x: recipes[x].but(event=made[x]) for x in made.keys() & recipes.keys()}
    flag_recipes = {name: recipes[name] for name in typed.flag_names}
    return replace(typed, recipes=[recipes[x] for x in typed.names], flag_recipes=flag_recipes)


def _check_columns(typed: Typed, spec: ReadingSpec, limits: Limits, more: list[str]) -> None:
    """Check the columns that were made from lists and from events, which the header could not."""
    names = {*typed.names, *typed.flag_names}
    if len(names) > limits.max_columns:
        detail = f"With its flags, the table has more than {limits.max_columns:,} columns."
        raise LimitError("too_many_columns", f"{detail} CLINRANK_MAX_COLUMNS sets that.")
    wanted = {*spec.protected_columns(), *spec.adjust_for, *more} - {*spec.include}
    if absent := sorted(wanted - names - {spec.target, spec.time, spec.entry}):
        if lists := [name for name in absent if name in typed.notes]:
            detail = f"{lists[0]!r} holds lists. Name one of its flags, as `{lists[0]}=CODE`."
            raise InputError("unknown_column", detail)
        # A flag's name is a cell's value, and may be one patient's, so none is suggested.
        raise unknown("column", absent, typed.names)


def _add_notes(
    typed: Typed, used: list[str], set_aside: dict[str, Finding], remarks: Remarks, far: bool = True
) -> None:
    """Say how the columns that are used were read, and what left a column without values."""
    empty = {name for name, finding in set_aside.items() if finding.reason == "empty"}
    lists = typed.notes.keys() - typed.position.keys() - set_aside.keys()
    for name in typed.notes.keys() & {*used, *empty, *lists}:
        for topic, detail in typed.notes[name].items():
            if far or topic.code != "possible_sentinel":
                remarks.about(name, topic, detail)
    for name, finding in set_aside.items():
        if finding.reason in ("mixed_units", "rare_levels"):
            remarks.about(name, _UNUSABLE)
    for name in typed.unusable.keys() & used:
        remarks.about(name, _USED_ANYWAY)


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in _LIBRARIES}
