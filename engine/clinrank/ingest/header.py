"""A bounded look at the start of an upload, so that a misspelt column is refused at once."""

import re

from clinrank.core.errors import InputError
from clinrank.core.schema import Spec
from clinrank.ingest.reading.cells import name_columns
from clinrank.ingest.reading.content import as_utf8
from clinrank.ingest.reading.delimited import head_lines, name_fields, shows_layout
from clinrank.ingest.reading.formats import Format, format_of, text_format_of
from clinrank.ingest.reading.layout import find_layout
from clinrank.ingest.reading.records import json_columns
from clinrank.ingest.reading.request import Request
from clinrank.ingest.spec import ReadOptions


def check_columns(head: bytes, complete: bool, spec: Spec) -> None:
    """Raise the `unknown_column` error that the job would, if the file's `head` makes it sure.

    `complete` says that the head is the whole file. Any other fault is left for the job to find.
    """
    required = list(dict.fromkeys(spec.named_columns()))
    first_line = re.split(rb"[,;\t|\r]", head.partition(b"\n")[0].replace(b'"', b""))
    if {name.encode(errors="replace") for name in required} <= set(first_line):
        return  # the usual case, in which nothing could be refused
    request = Request(getattr(spec, "read", ReadOptions()), required)
    try:
        if format_of(head) is Format.TEXT:
            _check_text(head, complete, request)
    except InputError as error:
        if error.code == "unknown_column":
            raise


def _check_text(head: bytes, complete: bool, request: Request) -> None:
    whole_lines = head if complete else head[: head.rfind(b"\n") + 1]
    text = as_utf8(whole_lines, request)[:]
    format = text_format_of(text)
    if format is Format.JSON and complete:
        name_columns([column.name for column in json_columns(text, request)], request)
    # Decoding moves the place where the job's own look ends.
    elif format is Format.TEXT and (
        complete or (text == whole_lines and shows_layout(head, request))
    ):
        name_fields(find_layout(head_lines(text, request), request), request)
