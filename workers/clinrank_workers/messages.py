"""What a supervisor and its computing process tell each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clinrank.core.limits import Limits


class Task(NamedTuple):
    """A job to run, or one part of a split job, whose `input_file` is then the job's plan."""

    kind: str
    spec: str
    input_file: str
    output_file: str  # the name under which to store anything that the task writes
    scratch: Path
    limits: Limits
    selection: str | None = None
    folds: Sequence[int] = ()  # for a part that runs folds
    fold_files: Sequence[str] = ()  # for the part that combines them


class Threads(NamedTuple):
    """This process's share of the cores, from now on."""

    share: int


class WarmUp(NamedTuple):
    """Load what the usual job needs, and answer `Ready`."""


class Ready(NamedTuple):
    """The warm-up is over."""


class Begun(NamedTuple):
    """From here on, the death of the process may be the task's doing."""


class Progress(NamedTuple):
    fraction: float
    stage: str


class Succeeded(NamedTuple):
    result: str
    selection: str | None
    wrote_table: bool = False


class Planned(NamedTuple):
    """The job is long. Its plan is stored, and these are the folds of each of its parts."""

    parts: list[list[int]]


class FoldsDone(NamedTuple):
    """A part's folds are stored."""


class Failed(NamedTuple):
    code: str
    detail: str
    exception: list[dict[str, Any]] | None = None  # for the log
    worth_retrying: bool = False


Answer = Succeeded | Planned | FoldsDone | Failed
