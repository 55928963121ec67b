"""What a supervisor and its computing process tell each other."""

from pathlib import Path
from typing import Any, NamedTuple


class Task(NamedTuple):
    kind: str
    spec: str
    selection: str | None
    input_file: str
    output_file: str | None
    scratch: Path


class Threads(NamedTuple):
    """This process's share of the cores, from now on."""

    share: int


class Ready(NamedTuple):
    pid: int


class Begun(NamedTuple):
    """From here on, the death of the process may be the task's doing."""


class Progress(NamedTuple):
    fraction: float
    stage: str


class Succeeded(NamedTuple):
    result: str
    selection: str | None


class Failed(NamedTuple):
    code: str
    detail: str
    exception: list[dict[str, Any]] | None = None  # for the log
    worth_retrying: bool = False
