"""Parses a multipart form as it arrives. Large parts spool to unnamed files in the data folder."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool

from clinrank.core.errors import InputError
from clinrank_service import bodies
from clinrank_service.problems import Refusal
from clinrank_store.errors import disk_errors
from clinrank_store.settings import MIB, Settings

_IN_MEMORY_BYTES = 4 * MIB
_OVERHEAD_BYTES = 16 * 1024
_MAX_FIELDS = 32


@dataclass
class Field:
    content: BinaryIO
    file_name: str | None
    size: int = 0

    def text(self) -> str:
        return _decoded(self.content.read())


Form = dict[str, Field]


@asynccontextmanager
async def read_form(request: Request, settings: Settings) -> AsyncIterator[Form]:
    """Yield the form's fields by name, and erase their content afterwards."""
    limit = settings.max_upload_bytes + settings.max_spec_bytes + _OVERHEAD_BYTES
    too_large = bodies.too_large("upload", settings.max_upload_bytes)
    with ExitStack() as files:
        with disk_errors():
            reader = _FormReader(request.headers["content-type"], settings, files)
            received, pending = 0, []
            async for chunk in bodies.chunks(request, settings, limit, too_large):
                received += len(chunk)
                pending.append(chunk)
                # A large upload goes to the disk, so it is parsed in a thread, batch by batch.
                if received >= _IN_MEMORY_BYTES:
                    await run_in_threadpool(reader.feed, pending)
                    received, pending = 0, []
            reader.feed(pending)
            form = reader.finish()
        yield form


def table_of(form: Form) -> Field | None:
    """Return the uploaded table, if the form has one."""
    table = form.get("file")
    if table and not table.size:
        raise InputError("empty_file", "The file is empty.")
    return table


class _FormReader:
    def __init__(self, content_type: str, settings: Settings, files: ExitStack) -> None:
        self._settings, self._files = settings, files
        self._form: Form = {}
        self._headers: list[list[bytes]] = []
        self._name = ""
        self._complete = False
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        if not boundary or len(boundary) > 256:
            raise _invalid("Its Content-Type names no usable boundary.")
        self._parser = MultipartParser(
            boundary,
            {
                "on_part_begin": self._headers.clear,
                "on_header_begin": lambda: self._headers.append([b"", b""]),
                "on_header_field": lambda data, start, end: self._add_header(0, data[start:end]),
                "on_header_value": lambda data, start, end: self._add_header(1, data[start:end]),
                "on_headers_finished": self._begin_field,
                "on_part_data": self._add_content,
                "on_end": self._end,
            },
        )

    def feed(self, chunks: list[bytes]) -> None:
        try:
            for chunk in chunks:
                self._parser.write(chunk)
        except FormParserError:
            raise _invalid("It is not laid out as multipart/form-data.") from None

    def finish(self) -> Form:
        if not self._complete:
            raise _invalid("It ends before its closing boundary.")
        for field in self._form.values():
            field.content.seek(0)
        return self._form

    def _add_header(self, name_or_value: int, piece: bytes) -> None:
        self._headers[-1][name_or_value] += piece

    def _begin_field(self) -> None:
        headers = {name.lower(): value for name, value in self._headers}
        options = parse_options_header(headers.get(b"content-disposition"))[1]
        if b"name" not in options or len(self._form) == _MAX_FIELDS:
            raise _invalid(f"It may have up to {_MAX_FIELDS} fields, each with a name.")
        self._name = _decoded(options[b"name"])
        if self._name in self._form:
            raise InputError("repeated_field", "Each form field may be sent only once.")
        folder = str(self._settings.scratch_dir)
        content = SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=folder)  # noqa: SIM115
        self._files.callback(_discard, content)
        file_name = "".join(filter(str.isprintable, _decoded(options.get(b"filename", b""))[-200:]))
        self._form[self._name] = Field(cast(BinaryIO, content), file_name or None)

    def _add_content(self, data: bytes, start: int, end: int) -> None:
        field, settings = self._form[self._name], self._settings
        field.size += end - start
        if self._name == "file" and field.size > settings.max_upload_bytes:
            raise bodies.too_large("upload", settings.max_upload_bytes)
        if self._name != "file" and field.size > settings.max_spec_bytes:
            raise bodies.too_large("spec", settings.max_spec_bytes)
        field.content.write(memoryview(data)[start:end])

    def _end(self) -> None:
        self._complete = True


def _discard(content: SpooledTemporaryFile) -> None:
    with disk_errors():  # closing writes out a buffer, which fails on a full disk
        content.close()


def _decoded(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")  # as curl sends it on Windows


def _invalid(reason: str) -> Refusal:
    return Refusal(400, "invalid_form", f"The form cannot be read. {reason}")
