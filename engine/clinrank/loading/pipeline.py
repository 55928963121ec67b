"""The stages that lead from a file or a data frame to typed, screened columns and their outcome.

The stages are: read, reshape, add event features, resolve the outcome, infer types, screen, and
drop incomplete rows. Each returns a new value with its own warnings.
"""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError, LimitError, unknown
from clinrank.core.facts import EventCounts, Provenance, RowFlow, SetAside, TableFacts
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome
from clinrank.core.warnings import Remarks, Topic
from clinrank.ingest.event_spec import EventFeature
from clinrank.ingest.events.features import add_features
from clinrank.ingest.finding import Finding
from clinrank.ingest.inference import infer_types
from clinrank.ingest.reshaping import reshape
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.target import OutcomeRecipe, name_outcome, resolve_outcome
from clinrank.ingest.typed import Typed
from clinrank.io.cells import Cells
from clinrank.io.source import Source, read
from clinrank.loading import design
from clinrank.loading.features import choose_features, left_out, private_flags, uninformative
from clinrank.screening.scarcity import warn_of_scarcity
from clinrank.screening.stage import screen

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
    outcome: Outcome | None
    outcome_recipe: OutcomeRecipe | None
    groups: Ints | None
    # Each row's position among the input's data rows, from 0.
    source_rows: Ints
    facts: TableFacts
    remarks: Remarks
    # The rows of each of the target's own labels that may be shown.
    target_levels: dict[str, int] | None


def run_pipeline(
    source: Source,
    spec: ReadingSpec,
    limits: Limits,
    apart: Sequence[str] = (),
    carry: Sequence[str] = (),
) -> Loaded:
    """Return the loaded table. `apart` and `carry` are as `load` explains them."""
    with progress.stage("reading the table", 0.0, 0.7):
        cells, unshaped = reshape(_read(source, spec, limits, [*apart, *carry]), spec)
        made: dict[str, EventFeature] = {}
        counts: list[EventCounts] = []
        if spec.events:
            cells, made, counts = add_features(cells, spec.events, limits, spec.read.day_first)
    remarks = Remarks(cells.warnings, cells.reading.notes)

    with progress.stage("typing the columns", 0.7, 0.85):
        resolved = None if spec.target is None else resolve_outcome(cells, spec, spec.target)
        outcome, rows = (
            (resolved.outcome, resolved.rows) if resolved else (None, np.arange(cells.rows))
        )
        others = [x for x in cells.names if x not in (spec.target, spec.time, spec.entry)]
        needed = [*spec.protected_columns(), *spec.adjust_for, spec.strata or "", *apart, *carry]
        typed = infer_types(cells, spec, others, rows if len(rows) < cells.rows else None, needed)
        typed = _with_event_recipes(typed, made)
        _check_columns(typed, spec, limits, [*apart, *carry])
    rows_read, reading, sha256 = cells.rows, cells.reading, cells.sha256
    del cells  # A large file's cells take as much memory as its typed table.

    with progress.stage("screening the columns", 0.85, 1.0):
        not_features = left_out(typed, spec, remarks) | set(apart)
        outcome = outcome and design.with_strata(typed, outcome, spec)
        screened = screen(typed, outcome, spec, not_features)
        remarks.add(screened.remarks)
        findings = {**typed.unusable, **screened.set_aside, **unshaped}
        if outcome is not None and screened.entry:
            outcome = replace(outcome, entry=typed.values[typed.position[screened.entry]].copy())

    flow = RowFlow(no_outcome=rows_read - typed.rows, duplicates=screened.duplicates)
    groups, (features, _) = screened.patients, choose_features(typed, spec, not_features, findings)
    complete = design.complete_rows(typed, features, outcome, spec, remarks)
    if len(complete) < typed.rows:
        flow.incomplete = typed.rows - len(complete)
        typed, rows, groups = (
            typed.take(complete),
            rows[complete],
            design.renumbered(groups, complete),
        )
        outcome = outcome and design.narrowed(outcome, complete)
    if groups is not None and all(x.code != "group_is_strata" for x in screened.remarks.warnings()):
        flow.patients, flow.patient_column = int(groups.max()) + 1, screened.patient_column
    findings = uninformative(typed) | findings
    features, set_aside = choose_features(
        typed, spec, not_features | private_flags(typed, groups), findings
    )

    summary = recipe = levels = None
    if resolved and outcome:
        outcome = replace(outcome, groups=groups)
        typed, outcome = design.with_covariates(typed, features, outcome, spec, remarks)
        outcome, summary, recipe, levels, said = name_outcome(resolved, outcome, rows, spec)
        recipe.patient = spec.group_columns or [x for x in [flow.patient_column] if x is not None]
        if entry := screened.entry:
            recipe.entry, recipe.columns[entry] = entry, typed.recipes[typed.position[entry]]
        summary.entry, summary.strata = recipe.entry, spec.strata
        remarks.add(resolved.remarks)
        remarks.add(said)
        _add_notes(resolved.typed, resolved.typed.names, {}, remarks, resolved.classes is None)
        warn_of_scarcity(outcome, len(features), remarks)
    _add_notes(typed, [*features, *spec.adjust_for, *apart, *carry], set_aside, remarks)

    facts = TableFacts(
        rows=rows_read,
        rows_used=typed.rows,
        target=summary,
        set_aside=[
            SetAside(name=x, reason=why.reason, detail=why.detail)
            for x, why in sorted(set_aside.items())
        ],
        warnings=remarks.warnings(),
        provenance=Provenance(sha256=sha256, versions=_versions()),
        reading=reading.model_copy(update={"notes": remarks.notes()}),
        row_flow=flow,
        events=[dict(count) for count in counts],
    )
    return Loaded(typed, features, outcome, recipe, groups, rows, facts, remarks, levels)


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
