"""From a file or a data frame to a screened table and its outcome."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from clinrank.arrays import Floats
from clinrank.errors import InputError, unknown
from clinrank.tables.outcome import Outcome, Task
from clinrank.tables.result import Provenance, SetAside, TableReport, TargetSummary
from clinrank.tables.spec import ReadOptions, TableSpec
from clinrank.tables.table import Column, Kind, Table

Source = Any


class ColumnRecipe(BaseModel):
    kind: Kind = Kind.NUMERIC


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    outcome: Outcome
    report: TableReport
    recipes: dict[str, ColumnRecipe]
    order: Floats | None


def _read(source: Source) -> tuple[pl.DataFrame, str | None]:
    if isinstance(source, pl.DataFrame):
        return source, None
    if not isinstance(source, str | Path):
        return pl.from_pandas(source), None
    data = Path(source).read_bytes()
    if not data.strip():
        raise InputError("empty_table", "The file is empty.")
    if data.lstrip().startswith(b"["):
        frame = pl.read_json(data, infer_schema_length=None)
    else:
        frame = pl.read_csv(data, infer_schema_length=None, null_values=["NA", "NULL", "?", "."])
    return frame, hashlib.sha256(data).hexdigest()


def _typed(series: pl.Series, categorical: bool) -> tuple[Column, Floats]:
    if series.dtype.is_numeric() and not categorical:
        return Column(series.name), series.cast(pl.Float64).to_numpy()
    text = series.cast(pl.String).str.strip_chars()
    levels = tuple(text.drop_nulls().unique().sort())
    codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Float64).to_numpy()
    return Column(series.name, Kind.CATEGORICAL, levels), codes


def _table(frame: pl.DataFrame, names: list[str], categorical: list[str]) -> Table:
    typed = [_typed(frame[name], name in categorical) for name in sorted(names)]
    values = np.array([values for _, values in typed]).reshape(len(typed), frame.height)
    return Table(tuple(column for column, _ in typed), values)


def load(source: Source, spec: TableSpec, *, order_by: str | None = None) -> Dataset:
    frame, sha256 = _read(source)
    for name in spec.named_columns():
        if name not in frame.columns:
            raise unknown("column", name, frame.columns)
    rows = frame.height
    frame = frame.drop_nulls(spec.target)
    if spec.missing == "drop_rows":
        frame = frame.drop(spec.exclude).drop_nulls()
    target, y = _typed(frame[spec.target], True)
    labels, time, positive = target.levels, None, None
    many = frame[spec.target].dtype.is_numeric() and len(labels) > 20
    task = spec.task or (Task.SURVIVAL if spec.time else Task.REGRESSION if many else None)
    task = task or Task.CLASSIFICATION
    if len(labels) < 2:
        raise InputError("one_class", f"The target {spec.target!r} has only one class.")
    if task is Task.REGRESSION:
        y, labels = _typed(frame[spec.target], False)[1], ()
    elif spec.positive or spec.negative or len(labels) == 2:
        others = [label for label in labels if label not in spec.negative]
        positive = spec.positive or (others if spec.negative else [labels[1]])
        y = np.isin(y, [labels.index(label) for label in positive])
        labels = ("|".join(label for label in labels if label not in positive), "|".join(positive))
    if spec.time:
        time = _typed(frame[spec.time], False)[1]
    groups = None
    if spec.group:
        groups = _typed(frame[spec.group], True)[1].astype(np.int64)
    covariates = _table(frame, spec.adjust_for, spec.categorical) if spec.adjust_for else None
    y = y if task is Task.REGRESSION else y.astype(np.int32)
    outcome = Outcome(spec.target, task, y, labels, groups, time, covariates)
    others = [spec.target, spec.time, spec.group, order_by, *spec.exclude, *spec.adjust_for]
    set_aside, names = [], []
    for series in frame:
        if series.name in others:
            continue
        distinct = series.drop_nulls().n_unique()
        if series.name in spec.protected_columns():
            names.append(series.name)
        elif distinct < 2:
            set_aside.append(SetAside(name=series.name, reason="constant"))
        elif not series.name or (series.dtype == pl.String and distinct > 0.9 * frame.height):
            set_aside.append(SetAside(name=series.name, reason="identifier"))
        else:
            names.append(series.name)
    table = _table(frame, names, spec.categorical)
    classes = dict(zip(labels, outcome.class_sizes.tolist(), strict=True)) if labels else None
    report = TableReport(
        rows=rows,
        rows_used=frame.height,
        target=TargetSummary(name=spec.target, task=task, positive=positive, classes=classes),
        set_aside=set_aside,
        warnings=[],
        provenance=Provenance(sha256=sha256, versions={"polars": pl.__version__}),
    )
    recipes = {column.name: ColumnRecipe(kind=column.kind) for column in table.columns}
    order = _typed(frame[order_by], False)[1] if order_by else None
    return Dataset(table, outcome, report, recipes, order)


def load_as(
    source: Source, recipes: dict[str, ColumnRecipe], read: ReadOptions, passthrough: list[str]
) -> tuple[Table, pl.DataFrame, str | None]:
    frame, sha256 = _read(source)
    for name in [*recipes, *passthrough]:
        if name not in frame.columns:
            raise unknown("column", name, frame.columns)
    categorical = [name for name, recipe in recipes.items() if recipe.kind is Kind.CATEGORICAL]
    return _table(frame, list(recipes), categorical), frame.select(passthrough), sha256
