"""The kinds of job, as a worker runs them: files and JSON in, models out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from clinrank.catalogue import Catalogue, catalogue
from clinrank.evaluation import EvaluateResult, EvaluateSpec, evaluate_with
from clinrank.schema import Result, Spec
from clinrank.selection.ranking import rank_with
from clinrank.selection.result import RankResult
from clinrank.selection.selection import Selection
from clinrank.selection.spec import RankSpec
from clinrank.selection.transforming import TransformResult, TransformSpec, transform_with
from clinrank.tables.profile import ProfileResult, profile_with
from clinrank.tables.spec import ProfileSpec
from clinrank.warming import warm_up

__all__ = ["KINDS", "Catalogue", "Finished", "JobKind", "catalogue", "run", "warm_up"]


class Finished(NamedTuple):
    result: Result
    # Private job state, which a later transform job applies.
    selection: Selection | None = None


class JobKind(NamedTuple):
    spec: type[Spec]
    result: type[Result]
    run: Callable[..., Finished]


def _rank(source: Path, spec: RankSpec, **_: Any) -> Finished:
    return Finished(*rank_with(source, spec))


def _evaluate(source: Path, spec: EvaluateSpec, **_: Any) -> Finished:
    return Finished(*evaluate_with(source, spec))


def _profile(source: Path, spec: ProfileSpec, **_: Any) -> Finished:
    return Finished(profile_with(source, spec))


def _transform(source: Path, spec: TransformSpec, selection: Any, output: Path) -> Finished:
    return Finished(transform_with(source, Selection.model_validate(selection), spec, output))


KINDS = {
    "rank": JobKind(RankSpec, RankResult, _rank),
    "evaluate": JobKind(EvaluateSpec, EvaluateResult, _evaluate),
    "profile": JobKind(ProfileSpec, ProfileResult, _profile),
    "transform": JobKind(TransformSpec, TransformResult, _transform),
}


def run(
    kind: str,
    source: Path,
    spec: dict[str, Any],
    *,
    selection: dict[str, Any] | None = None,
    output: Path | None = None,
) -> Finished:
    """A transform job also takes another job's `selection`, and writes its table to `output`."""
    job = KINDS[kind]
    return job.run(source, job.spec.parse(spec), selection=selection, output=output)
