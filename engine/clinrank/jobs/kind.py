"""What a kind of job declares, is given, and gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from clinrank.core.limits import Limits
from clinrank.core.schema import JobSpec, Result
from clinrank.selection.selection import Selection


@dataclass(frozen=True)
class Inputs:
    """All that a job is given beside its spec."""

    # A path or a data frame.
    source: Any
    limits: Limits
    # Another job's selection, for a kind that `applies_selection`.
    selection: Selection | None = None
    # Where to write, for a kind that `writes_table`.
    output: Path | None = None


class Finished(NamedTuple):
    result: Result
    # Private state, which a later job can apply to another table.
    selection: Selection | None = None


class Split(NamedTuple):
    """How a long job runs as folds in several processes, with the same result as in one.

    A plan has `folds`, and `operations`, an estimate of their nanoseconds on one core. A plan and
    a fold's result each have `save(path)`, and hold patient data.
    """

    plan: Callable[[Any, Inputs], Any]
    # This runs all folds here and combines them, for a job that is too short to split.
    finish: Callable[[Any], Finished]
    load_plan: Callable[[Path], Any]
    run_fold: Callable[[Any, int], Any]
    load_fold: Callable[[Path], Any]
    # It takes the plan, and the results in the order of the folds.
    combine: Callable[[Any, Sequence[Any]], Finished]


class JobKind(NamedTuple):
    spec: type[JobSpec]
    result: type[Result]
    run: Callable[[Any, Inputs], Finished]
    # Whether it leaves a fitted selection.
    selects: bool = False
    # Whether it needs the selection of an earlier job.
    applies_selection: bool = False
    # Whether it writes a table of patient rows beside its result.
    writes_table: bool = False
    split: Split | None = None
