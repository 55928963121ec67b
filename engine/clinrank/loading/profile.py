"""A dry run: how each column was read, what would be set aside, and the correlations."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from clinrank.core import progress
from clinrank.core.arrays import Floats
from clinrank.core.facts import TableFacts
from clinrank.core.outcome import Task
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.schema import Notice, Result
from clinrank.core.table import Table
from clinrank.ingest.codes import count_codes, pack
from clinrank.ingest.reading.source import Source
from clinrank.ingest.spec import ProfileSpec
from clinrank.loading.pipeline import Examination, examine
from clinrank.screening.identifiers import distinct_values
from clinrank.stats import correlation as correlations

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ColumnProfile", "Correlation", "ProfileResult", "ProfileSpec", "profile_with"]

_MOST_LEVELS = 20
_MOST_CORRELATED = 200
_MOST_PAIRS = 2_000
# Pairs of columns times rows, which comes to a few seconds at most.
_MOST_PRODUCTS = 4e9
# What a pair with a category of three or more levels costs, in pairs of numbers.
_CATEGORY_COST = 20


class ColumnProfile(Result):
    name: str
    kind: Literal["numeric", "categorical", "date"]
    role: Literal["feature", "target", "time", "group", "covariate", "excluded", "set_aside"]
    reason: str | None = None
    """Why it would be set aside."""
    missing: float
    """The share of the rows used that have no value."""
    distinct: int | None = None
    levels: dict[str, int] | None = None
    """The rows of each of a feature's commonest levels that at least 5 patients share."""
    outcome_correlation: float | None = None
    """Pearson's r, or for more than two levels or classes its unsigned counterpart."""
    notes: list[str] = Field(default_factory=list)
    """What was merged, converted or read as missing."""


class Correlation(Result):
    """Between two features, over the rows that have both."""

    first: str
    second: str
    value: float


class ProfileResult(TableFacts):
    kind: Literal["profile"] = "profile"
    columns: list[ColumnProfile]
    correlations: list[Correlation]
    """The 2,000 strongest at most, first to last, among 200 features at most."""

    def to_frame(self) -> "pd.DataFrame":
        """One row for each column."""
        import pandas as pd

        return pd.DataFrame(column.model_dump(exclude={"levels"}) for column in self.columns)


def profile(source: Source, target: str | None = None, **spec: Any) -> ProfileResult:
    """How a data frame, or the file at a path, would be read and screened. Nothing is ranked.

    The other keywords are the fields of the API's spec. Raises `clinrank.InputError`.
    """
    return profile_with(source, ProfileSpec.parse({"target": target, **spec}))


def profile_with(source: Source, spec: ProfileSpec) -> ProfileResult:
    with progress.stage("reading the table", 0.0, 0.6):
        seen = examine(source, spec)
    with progress.stage("describing the columns", 0.6, 1.0):
        columns = _columns(seen, spec)
        features = seen.typed.columns(seen.ranked.tolist())
        table = correlations.pooled(Table(features, pack(seen.typed.values, seen.ranked)))
        strength = np.zeros(table.width)
        if seen.outcome is not None and table.width:
            strength = correlations.with_outcome(table, seen.outcome)
            for name, value in zip(table.names, strength.tolist(), strict=True):
                columns[name]["outcome_correlation"] = value if value == value else None
        pairs = _pairs(table, strength, seen.facts)
    described = [columns[name] for name in sorted(columns)]
    return ProfileResult.model_validate(
        dict(seen.facts) | {"columns": described, "correlations": pairs}
    )


def _columns(seen: Examination, spec: ProfileSpec) -> dict[str, dict[str, Any]]:
    typed, notes = seen.typed, seen.remarks.by_column()
    roles: dict[str | None, str] = dict.fromkeys(spec.exclude, "excluded")
    roles |= dict.fromkeys(spec.adjust_for, "covariate") | {spec.group: "group"}
    reasons = {column.name: column.reason for column in seen.facts.set_aside}
    columns = _outcome_columns(seen, spec)
    missing = (1 - typed.summary.present / typed.rows).tolist()
    for position, (name, recipe) in enumerate(zip(typed.names, typed.recipes, strict=True)):
        role = "set_aside" if name in reasons else roles.get(name, "feature")
        shown = recipe.levels and role == "feature" and name != seen.facts.row_flow.patient_column
        columns[name] = {
            "kind": "date" if recipe.date else recipe.kind.value,
            "role": role,
            "reason": reasons.get(name),
            "missing": missing[position],
            "distinct": distinct_values(typed, position),
            "levels": _levels(seen, position) if shown else None,
        }
    return {
        name: {"name": name, "notes": notes.get(name, []), **fields}
        for name, fields in columns.items()
    }


def _outcome_columns(seen: Examination, spec: ProfileSpec) -> dict[str, dict[str, Any]]:
    if (outcome := seen.outcome) is None:
        return {}
    kind = "numeric" if outcome.task is Task.REGRESSION else "categorical"
    distinct = outcome.classes or len(np.unique(outcome.y))
    columns = {outcome.name: {"kind": kind, "role": "target", "missing": 0, "distinct": distinct}}
    if spec.time:
        columns[spec.time] = {"kind": "numeric", "role": "time", "missing": 0}
    return columns


def _levels(seen: Examination, position: int) -> dict[str, int]:
    codes, levels = seen.typed.values[position], seen.typed.recipes[position].levels
    rows = count_codes(codes, len(levels))
    public = patients_by_code(codes, len(levels), seen) >= MIN_PATIENTS
    commonest = [code for code in np.argsort(-rows, kind="stable") if public[code]]
    return {levels[code]: int(rows[code]) for code in commonest[:_MOST_LEVELS]}


def _pairs(table: Table, strength: Floats, facts: TableFacts) -> list[dict[str, Any]]:
    """Among the features that bear most on the outcome, if there are too many for all."""
    order = np.argsort(-np.nan_to_num(np.abs(strength)).round(9), kind="stable")
    costs = np.cumsum(np.where(table.level_counts[order] > 2, _CATEGORY_COST, 1))
    work = costs * np.arange(1, table.width + 1) * max(table.rows, 5_000)
    chosen = np.sort(order[work <= _MOST_PRODUCTS][:_MOST_CORRELATED])
    if len(chosen) < table.width:
        message = f"Correlations are among {len(chosen)} of the {table.width:,} features."
        facts.reading.notes.append(Notice(code="correlations_limited", message=message))
        table = table.select(chosen)
    if table.width < 2:
        return []
    first, second = np.triu_indices(table.width, 1)
    values = correlations.among(table)[first, second]
    strongest = np.argsort(-np.abs(values).round(9), kind="stable")[:_MOST_PAIRS]
    return [
        {"first": table.names[first[at]], "second": table.names[second[at]], "value": values[at]}
        for at in strongest[~np.isnan(values[strongest])]
    ]
