"""Runs one local command: flags to a spec, the spec to a result, the result to its outputs."""

import atexit
import gc
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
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
    *,
    top: int = 0,
    save: Path | None = None,
    model: Path | None = None,
    output: Path | None = None,
    **flags: Any,
) -> None:
    fields = _with_flags(_given_spec(spec), flags)
    if kind in ("rank", "evaluate") and "target" not in fields:
        detail = "Name the outcome column with --target. `clinrank profile FILE` lists the columns."
        raise InputError("missing_field", detail)
    if output:
        fields.setdefault("format", "parquet" if output.suffix.lower() == ".parquet" else "csv")
    _require_writable({"report": report, "save": save, "output": output}, [file, model])
    atexit.register(gc.freeze)  # collecting the engine's modules at exit only costs time
    with _progress_bar():
        from clinrank import jobs
        from clinrank.selection.selection import Selection

        selection = Selection.read(model) if model else None
        result, fitted = jobs.run(kind, file, fields, selection=selection, output=output)
    _print(result, as_json, top)
    if output:
        print(f"The output is in {str(output)!r}.", file=sys.stderr)
    if save and fitted:
        _write(save, "fitted job", fitted.model_dump_json())
    if report:
        from clinrank_service.report.page import render

        parsed, _ = jobs.prepare(kind, file, fields, selection=selection)
        job = {"file_name": file.name, "created_at": datetime.now(UTC).isoformat()}
        _write(report, "report", render(result, parsed.model_dump(mode="json"), job))


def run_comparison(later: Path, earlier: Path, as_json: bool, report: Path | None) -> None:
    from clinrank.jobs.compare import compare

    _require_writable({"report": report}, [later, earlier])
    comparison = compare(_saved_result(later), _saved_result(earlier))
    _print(comparison, as_json, 0)
    if report:
        from clinrank_service.report.page import render_comparison

        files = ({"file_name": file.name} for file in (later, earlier))
        _write(report, "report", render_comparison(comparison, *files))


def _saved_result(file: Path) -> Any:
    from clinrank.jobs import KINDS

    try:
        saved = json.loads(file.read_bytes())
        result = saved.get("result", saved)
        return KINDS[result["kind"]].result.model_validate(result)
    except (ValueError, KeyError, AttributeError, TypeError):
        detail = f"{str(file)!r} is not a result. Save one with `clinrank rank --json`."
        raise InputError("not_comparable", detail) from None


def _print(result: Any, as_json: bool, top: int) -> None:
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
    else:
        from clinrank_service.cli.local_text import show

        show(result, top)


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
        elif name == "leave_out":
            fields["validation"] = {"scheme": "leave_out", "column": value}
        elif name not in _OF_VALIDATION:
            fields[name] = value
        elif isinstance(validation := fields.setdefault("validation", {}), dict):
            validation[name] = value
    return fields


def _require_writable(outputs: dict[str, Path | None], inputs: list[Path | None]) -> None:
    """Check each flag's file before the work is done, and not after it."""
    taken = [file for file in inputs if file]
    for flag, file in outputs.items():
        if file is None:
            continue
        if any(file.resolve() == one.resolve() or _is_link_to(file, one) for one in taken):
            detail = f"--{flag} names the table itself, or another file of this command."
            raise InputError("invalid_output", detail)
        if not os.access(file if file.exists() else file.parent, os.W_OK):
            detail = f"Cannot write {str(file)!r}: its folder is missing, or it is read-only."
            raise InputError("invalid_output", detail)
        taken.append(file)


def _is_link_to(file: Path, other: Path) -> bool:
    return file.exists() and other.exists() and file.samefile(other)


def _write(file: Path, what: str, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        sys.exit(f"Error: Cannot write {str(file)!r}. {error.strerror}.")
    print(f"The {what} is in {str(file)!r}.", file=sys.stderr)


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
