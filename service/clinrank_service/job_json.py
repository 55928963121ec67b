"""Writes a job with its result as JSON."""

from typing import Any

from pydantic_core import from_json, to_json


def dump(summary: dict[str, Any], result_json: str | None) -> bytes:
    """Return the JSON of a `Job`. The result is given as it was stored, by whichever version."""
    return to_json(summary | {"result": from_json(result_json) if result_json else None})
