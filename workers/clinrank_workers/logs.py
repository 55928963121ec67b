"""JSON logs that hold no cell value: an exception is logged without its message."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from clinrank_store.errors import Unavailable

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message", "data"}


def describe(error: BaseException | None) -> list[dict[str, Any]]:
    """The type and stack of an exception and of its causes."""
    chain: list[dict[str, Any]] = []
    while error is not None and len(chain) < 5:
        frames = traceback.walk_tb(error.__traceback__)
        stack = [f"{f.f_code.co_filename}:{line} in {f.f_code.co_name}" for f, line in frames]
        if isinstance(error, Unavailable):  # an outage, of which the stack says nothing
            return [*chain, {"type": "Unavailable", "reason": error.reason}]
        chain.append({"type": type(error).__qualname__, "stack": stack})
        error = error.__cause__
    return chain


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD},
        }
        if record.exc_info:
            entry["exception"] = describe(record.exc_info[1])
        return json.dumps(entry, default=str)


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("clinrank_service", "clinrank_store", "clinrank_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
    # Its warnings quote bytes of a malformed upload.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
