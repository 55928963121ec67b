"""A bounded look at the start of an upload, so that a misspelt column is refused at once."""

import re

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.core.schema import Spec
from clinrank.io.delimited import header_of, layout_of, read_delimited
from clinrank.io.layout import FEWEST_HEAD_LINES, head_lines
from clinrank.io.options import ReadOptions
from clinrank.io.request import Request
from clinrank.io.source import BINARY_FORMATS, TEXT_FORMATS, as_utf8, format_of


def check_columns(head: bytes, complete: bool, spec: Spec) -> None:
    """Raise the `unknown_column` error that the job would, if the file's `head` makes it sure.

    `complete` says that the head is the whole file. Any other fault is left for the job to find.
    """
    required = list(dict.fromkeys(spec.named_columns()))
    first_line = re.split(rb"[,;\t|\r]", head.partition(b"\n")[0].replace(b'"', b""))
    if {name.encode(errors="replace") for name in required} <= set(first_line):
        return  # This is the usual case, in which nothing could be refused.
    # The head is small, so the job's own limits can wait for the job.
    request = Request(getattr(spec, "read", ReadOptions()), Limits.model_construct(), required)
    try:
        if not format_of(head, BINARY_FORMATS):
            _check_text(head if complete else head[: head.rfind(b"\n") + 1], complete, request)
    except InputError as error:
        if error.code == "unknown_column":
            raise


def _check_text(head: bytes, complete: bool, request: Request) -> None:
    text, _ = as_utf8(head, request.options)
    format = format_of(text, TEXT_FORMATS)
    if format and format.read is read_delimited:
        lines = head_lines(text, request)
        data_lines = sum(not line.startswith("#") for line in lines)
        enough = data_lines > (request.options.header_row or 1) + FEWEST_HEAD_LINES
        # A later byte could show the encoding to be another, unless this text is ASCII or UTF-8.
        if complete or (enough and head.endswith(text)):
            header_of(layout_of(lines, request)[1], request)
    elif format and complete:
        format.read(text, request)
