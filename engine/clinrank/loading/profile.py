"""A dry run: how each column was read, what would be set aside, and the correlations."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from clinrank.core import progress
from clinrank.core.arrays import Floats
from clinrank.core.facts import TableFacts
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome, Task
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.schema import Notice, Result
from clinrank.core.table import Table
from clinrank.ingest.preparation import Preparation, level_sizes
from clinrank.ingest.spec import ProfileSpec
from clinrank.io.source import Source
from clinrank.loading.pipeline import Loaded, run_pipeline
from clinrank.stats.correlation import associations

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
    role: Literal[
        "feature",
        "target",
        "time",
        "entry",
        "group",
        "strata",
        "covariate",
        "excluded",
        "set_aside",
    ]
    reason: str | None = None
    """Why it would be set aside."""
    missing: float
    """The share of the rows used that have no value."""
    distinct: int | None = None
    levels: dict[str, int] | None = None
    """The rows of a feature's or the target's commonest levels that at least 5 patients share."""
    outcome_correlation: float | None = None
    """Pearson's r, or for more than two levels or classes its unsigned counterpart."""
    higher_level: str | None = None
    """For a column of two levels, the one that a positive correlation goes with."""
    notes: list[str] = Field(default_factory=list)
    """What was merged, converted or read as missing."""


class Correlation(Result):
    """Between two features, over the rows that have both."""

    first: str
    second: str
    value: float
    first_level: str | None = None
    """If `first` has two levels, the one that the sign refers to."""
    second_level: str | None = None
    """If `second` has two levels, the one that the sign refers to."""


class ProfileResult(TableFacts):
    kind: Literal["profile"] = "profile"
    columns: list[ColumnProfile]
    correlations: list[Correlation]
    """The 2,000 strongest at most, first to last, among 200 features at most."""
    pairs: int | None = None
    """How many pairs the features make in all."""

    def to_frame(self) -> "pd.DataFrame":
        """Return a data frame with one row for each column."""
        import pandas as pd

        return pd.DataFrame(column.model_dump(exclude={"levels"}) for column in self.columns)


def profile_with(source: Source, spec: ProfileSpec, limits: Limits) -> ProfileResult:
    """Return how the table is read and screened. Nothing is ranked."""
    with progress.stage("reading the table", 0.0, 0.6):
        loaded = run_pipeline(source, spec, limits)
    with progress.stage("describing the columns", 0.6, 1.0):
        columns = _columns(loaded, spec)
        # Chance alone would make a column of many rare levels look correlated with everything.
        table = loaded.typed.table(loaded.features)
        table = Preparation.fit(table, "available").apply(table)
        higher = _higher_levels(table, loaded)
        strength = _with_outcome(table, loaded.named.outcome if loaded.named else None)
        for name, value in zip(table.names, strength.tolist(), strict=True):
            columns[name]["outcome_correlation"] = value if value == value else None
            columns[name]["higher_level"] = higher.get(name)
        chosen = _most_telling(table, strength)
        pairs = _pairs(table.select(chosen), higher)
    reading = loaded.facts.reading
    if len(chosen) < table.width:
        message = f"Correlations are among {len(chosen)} of the {table.width:,} features."
        note = Notice(code="correlations_limited", message=message)
        reading = reading.model_copy(update={"notes": [*reading.notes, note]})
    notes = loaded.remarks.by_column()
    described = [{"name": x, "notes": notes.get(x, []), **columns[x]} for x in sorted(columns)]
    found = {"columns": described, "correlations": pairs, "pairs": math.comb(table.width, 2)}
    return ProfileResult.model_validate({**dict(loaded.facts), **found, "reading": reading})


def _columns(loaded: Loaded, spec: ProfileSpec) -> dict[str, dict[str, Any]]:
    typed, features = loaded.typed, set(loaded.features)
    reasons = {column.name: column.reason for column in loaded.facts.set_aside}
    roles = dict.fromkeys(spec.adjust_for, "covariate")
    roles |= dict.fromkeys(spec.group_columns, "group") | {spec.strata or "": "strata"}
    roles |= dict.fromkeys(features, "feature") | dict.fromkeys(list(reasons), "set_aside")
    flag = {"kind": "numeric", "missing": 0, "distinct": 2}
    # A flag that has no role may be named for a code that too few patients share.
    columns = {name: {**flag} for name in typed.flag_names if name in roles}
    columns |= {name: {"kind": "categorical", "missing": 0} for name in typed.unusable}
    for position, missing in enumerate(typed.missing_shares(typed.names)):
        name, recipe = typed.names[position], typed.recipes[position]
        shown = recipe.levels and name in features and name != loaded.facts.row_flow.patient_column
        columns[name] = {
            "kind": "date" if recipe.date else recipe.kind.value,
            "missing": missing,
            "distinct": typed.distinct.get(position) or _distinct(typed.values[position]),
            "levels": _levels(loaded, position) if shown else None,
        }
    for name, fields in columns.items():
        fields |= {"role": roles.get(name, "excluded"), "reason": reasons.get(name)}
    if loaded.named:
        outcome = loaded.named.outcome
        commonest = Counter(loaded.named.levels).most_common(_MOST_LEVELS)
        columns[outcome.name] = {
            "kind": "numeric" if outcome.task is Task.REGRESSION else "categorical",
            "role": "target",
            "missing": 0,
            "distinct": outcome.classes or _distinct(outcome.y),
            "levels": dict(commonest) or None,
        }
        times = {spec.time: "time", spec.entry: "entry"}
        columns |= {x: {"kind": "numeric", "role": times[x], "missing": 0} for x in times if x}
    return columns


def _distinct(values: Floats) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _levels(loaded: Loaded, position: int) -> dict[str, int]:
    codes, levels = loaded.typed.values[position], loaded.typed.recipes[position].levels
    rows = level_sizes(codes, len(levels))
    public = patients_by_code(codes, len(levels), loaded) >= MIN_PATIENTS
    commonest = [code for code in np.argsort(-rows, kind="stable") if public[code]]
    return {levels[code]: int(rows[code]) for code in commonest[:_MOST_LEVELS]}


def _higher_levels(table: Table, loaded: Loaded) -> dict[str, str]:
    """Return, for each column of two levels, the one that counts as 1 in its correlations."""
    found = {}
    for position in np.flatnonzero(table.level_counts == 2).tolist():
        patients = patients_by_code(table.column(position), 2, loaded)
        name, _, levels, *_ = table.columns[position]
        found[name] = levels[1] if patients[1] >= MIN_PATIENTS else "(rare level)"
    return found


def _with_outcome(table: Table, outcome: Outcome | None) -> Floats:
    """Return each column's correlation with the outcome, whose ordered classes count as steps."""
    found = np.full(table.width, np.nan)
    if outcome is not None and table.width:
        y, classes = (
            outcome.y[None].astype(np.float64),
            np.array([outcome.classes * (not outcome.ordered)]),
        )
        for positions, block in table.blocks():
            found[positions] = associations(block.values, block.level_counts, y, classes)[:, 0]
    return found


def _most_telling(table: Table, strength: Floats) -> list[int]:
    """Return the features to correlate: all, or those that bear most on the outcome."""
    order = np.argsort(-np.nan_to_num(np.abs(strength)).round(9), kind="stable")
    costs = np.cumsum(np.where(table.level_counts[order] > 2, _CATEGORY_COST, 1))
    work = costs * np.arange(1, table.width + 1) * max(table.rows, 5_000)
    return sorted(order[work <= _MOST_PRODUCTS][:_MOST_CORRELATED].tolist())


def _pairs(table: Table, higher: dict[str, str]) -> list[Correlation]:
    if table.width < 2:
        return []
    (first, second), levels = np.triu_indices(table.width, 1), table.level_counts
    values = associations(table.values, levels, table.values, levels)[first, second]
    strongest = np.argsort(-np.abs(values).round(9), kind="stable")[:_MOST_PAIRS]
    pairs = ((table.names[first[at]], table.names[second[at]], values[at]) for at in strongest)
    return [
        Correlation(
            first=a, second=b, value=r, first_level=higher.get(a), second_level=higher.get(b)
        )
        for a, b, r in pairs
        if r == r
    ]
