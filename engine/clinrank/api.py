"""The library's functions. Their keywords are the fields of the service's specs."""

import inspect
import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, TypeVar, Unpack, cast

import polars as pl

from clinrank import jobs
from clinrank.core.limits import Limits
from clinrank.core.schema import Spec
from clinrank.evaluation import EvaluateResult
from clinrank.jobs.compare import compare
from clinrank.loading.profile import ProfileResult
from clinrank.selection.result import RankResult
from clinrank.selection.selection import Selection

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Output", "compare", "evaluate", "predict", "profile", "rank", "transform"]

Function = TypeVar("Function", bound=Callable[..., Any])
File = str | PathLike[str]
Names = str | Sequence[str]
Labels = str | float | Sequence[str | float]


# These tell an editor what each function takes. A test keeps them equal to the specs.
class JobOptions(TypedDict, total=False):
    labels: Mapping[str, str]
    read: Mapping[str, Any]
    events: Mapping[str, Any] | None


class TableOptions(JobOptions, total=False):
    positive: Labels
    negative: Labels
    task: Literal["classification", "regression", "survival"] | None
    time: str | None
    entry: str | None
    horizon: float | None
    class_order: Labels
    features: Names
    exclude: Names
    include: Names
    categorical: Names
    numeric: Names
    missing_values: Labels | Mapping[str, Labels]
    missing: Literal["available", "drop_rows", "mean", "median"]
    max_missing: float | None
    group: Names | None
    adjust_for: Names
    strata: str | None


class SelectionOptions(TableOptions, total=False):
    methods: Names
    options: Mapping[str, Mapping[str, Any]]
    keep: Names
    balance: Literal["none", "downsample"]
    seed: int


class RankOptions(SelectionOptions, total=False):
    cutoff: str | int
    bootstraps: int | None
    describe: int | None


class EvaluateOptions(SelectionOptions, total=False):
    cutoffs: str | int | Sequence[str | int]
    classifiers: Names
    validation: Mapping[str, Any]
    threshold: Literal["prevalence", "native"]
    risk_threshold: float | None
    subgroups: Names
    prefer: Literal["fewest_columns", "vote"]
    cluster_on: str | None
    vote_on: Names


class ApplyOptions(JobOptions, total=False):
    passthrough: Names
    on_drift: Literal["fail", "warn"]


class Output(NamedTuple):
    """What `predict` and `transform` return."""

    # One row for each row of the input, in its order.
    table: "pd.DataFrame"
    # The job's result, with its warnings and any validation `metrics`.
    result: Any


def _showing(options: type) -> Callable[[Function], Function]:
    """Make `help()` list each keyword, with the default and the description that its spec has."""

    def decorate(function: Function) -> Function:
        fields = jobs.KINDS[function.__name__].spec.model_fields
        *own, _ = inspect.signature(function).parameters.values()
        # With their annotations, thirty parameters would be too long a line to read.
        parameters, lines = [one.replace(annotation=one.empty) for one in own], []
        for name in filter(fields.__contains__, options.__annotations__):
            default = fields[name].get_default(call_default_factory=True)
            default = {} if isinstance(default, Spec) else default
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
            line = f"{name}: {fields[name].description}"
            lines.append(textwrap.fill(line, 96, subsequent_indent="    "))
        cast(Any, function).__signature__ = inspect.Signature(parameters)
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", *lines])
        return function

    return decorate


@_showing(RankOptions)
def rank(
    source: Any,
    target: str,
    *,
    save: File | None = None,
    limits: Limits | None = None,
    **spec: Unpack[RankOptions],
) -> RankResult:
    """Find which columns of a table go with `target`, and which few of them are needed.

    `source` is a path, or a pandas or Polars data frame. `save` names a file for the fitted job,
    which `predict` and `transform` apply to new patients. Raises `clinrank.InputError`.
    """
    return _fit("rank", source, {"target": target, **spec}, save, limits)


@_showing(EvaluateOptions)
def evaluate(
    source: Any,
    target: str,
    *,
    save: File | None = None,
    limits: Limits | None = None,
    **spec: Unpack[EvaluateOptions],
) -> EvaluateResult:
    """Measure how well models predict `target` for unseen patients, and choose one.

    `source` is a path, or a pandas or Polars data frame. `save` names a file for the chosen model,
    which `predict` and `transform` apply to new patients. Raises `clinrank.InputError`.
    """
    return _fit("evaluate", source, {"target": target, **spec}, save, limits)


@_showing(TableOptions)
def profile(
    source: Any,
    target: str | None = None,
    *,
    limits: Limits | None = None,
    **spec: Unpack[TableOptions],
) -> ProfileResult:
    """Show how a table is read, and which of its columns would be set aside.

    `source` is a path, or a pandas or Polars data frame. Raises `clinrank.InputError`.
    """
    return _fit("profile", source, {"target": target, **spec}, None, limits)


@_showing(ApplyOptions)
def transform(
    source: Any, model: File, *, limits: Limits | None = None, **spec: Unpack[ApplyOptions]
) -> Output:
    """Reduce a new table to the columns that a saved job selected.

    `model` is a file that `rank` or `evaluate` saved. Raises `clinrank.InputError`.
    """
    return _apply("transform", source, model, spec, limits)


@_showing(ApplyOptions)
def predict(
    source: Any, model: File, *, limits: Limits | None = None, **spec: Unpack[ApplyOptions]
) -> Output:
    """Score new patients with a saved job's model. If they have the outcome, also validate it.

    `model` is a file that `rank` or `evaluate` saved. Raises `clinrank.InputError`.
    """
    return _apply("predict", source, model, spec, limits)


def _fit(
    kind: str, source: Any, fields: Mapping[str, Any], save: File | None, limits: Limits | None
) -> Any:
    finished = jobs.run(kind, source, fields, limits=limits)
    if save is not None and finished.selection:
        Path(save).write_text(finished.selection.model_dump_json(), encoding="utf-8")
    return finished.result


def _apply(
    kind: str, source: Any, model: File, fields: Mapping[str, Any], limits: Limits | None
) -> Output:
    buffer: Any = io.BytesIO()
    selection, fields = Selection.read(Path(model)), {**fields, "format": "parquet"}
    finished = jobs.run(kind, source, fields, limits=limits, selection=selection, output=buffer)
    return Output(pl.read_parquet(buffer.getvalue()).to_pandas(), finished.result)
