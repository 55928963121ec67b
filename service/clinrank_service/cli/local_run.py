"""Runs one local command: flags to a spec, the spec to a result, the result to its outputs."""

import atexit
import gc
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clinrank.core import progress
from clinrank.core.errors import InputError

# No name of these holds a comma, as a column's may.
_COMMA_SEPARATED = ("methods", "cutoffs", "classifiers")
_OF_VALIDATION = ("folds", "repeats")


def run(
    kind: str,
    file: Path,
    spec: str | None,
    as_json: bool,
    report: Path | None,
    top: int,
    **flags: Any,
) -> None:
    fields = _with_flags(_given_spec(spec), flags)
    if kind != "profile" and "target" not in fields:
        detail = "Name the outcome column with --target. `clinrank profile FILE` lists the columns."
        raise InputError("missing_field", detail)
    if report:
        _require_writable(report, file)
    atexit.register(gc.freeze)  # collecting the engine's modules at exit only costs time
    with _progress_bar():
        from clinrank import jobs

        parsed = jobs.KINDS[kind].spec.parse(fields)
        result: Any = jobs.run(kind, file, fields).result
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
    else:
        from clinrank_service.cli.local_text import show

        show(result, top)
    if report:
        from clinrank_service.report.page import render

        _write(report, render(result, parsed.model_dump(mode="json")))


def _given_spec(given: str | None) -> dict[str, Any]:
    if given is None:
        return {}
    try:
        fields = json.loads(given if given.lstrip()[:1] in "{[" else Path(given).read_bytes())
    except OSError as error:
        detail = f"--spec is neither a JSON object nor a file that can be read. {error.strerror}."
        raise InputError("invalid_spec", detail) from None
    except (ValueError, RecursionError) as error:
        raise InputError("invalid_spec", f"--spec is not valid JSON. {error}.") from None
    if not isinstance(fields, dict):
        raise InputError("invalid_spec", '--spec must be a JSON object, such as {"seed": 1}.')
    return fields


def _with_flags(fields: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    for name, value in flags.items():
        if value is None:
            continue
        if name in _COMMA_SEPARATED:
            fields[name] = [part.strip() for given in value for part in given.split(",")]
        elif name not in _OF_VALIDATION:
            fields[name] = value
        elif isinstance(validation := fields.setdefault("validation", {}), dict):
            validation[name] = value
    return fields


def _require_writable(report: Path, table: Path) -> None:
    """Before the work is done, and not after it."""
    if report.exists() and report.samefile(table):
        raise InputError("invalid_report", "--report names the table itself. Choose another file.")
    if not os.access(report if report.exists() else report.parent, os.W_OK):
        detail = f"Cannot write {str(report)!r}: its folder is missing, or it is read-only."
        raise InputError("invalid_report", detail)


def _write(report: Path, page: str) -> None:
    try:
        report.write_text(page, encoding="utf-8")
    except OSError as error:
        sys.exit(f"Error: Cannot write {str(report)!r}. {error.strerror}.")
    print(f"The report is in {str(report)!r}.", file=sys.stderr)


@contextmanager
def _progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    stage_name = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), stage_name
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=1)
        with progress.listening(
            lambda fraction, stage: bar.update(task, completed=fraction, description=stage)
        ):
            yield
