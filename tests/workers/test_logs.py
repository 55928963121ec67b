import json
import logging
import sys

from clinrank_workers.logs import JsonFormatter


def test_an_exception_is_logged_without_its_message_or_its_causes():
    cell = "".join(["Jane", "Roe"])
    try:
        try:
            float(cell)
        except ValueError as error:
            raise KeyError(cell) from error
    except KeyError:
        record = logging.makeLogRecord({"msg": "failed", "exc_info": sys.exc_info(), "job_id": "1"})
    line = JsonFormatter().format(record)
    entry = json.loads(line)
    assert cell not in line
    assert [error["type"] for error in entry["exception"]] == ["KeyError", "ValueError"]
    assert __file__ in entry["exception"][0]["stack"][0]
    assert entry["job_id"] == "1"
