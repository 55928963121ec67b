"""A file's bytes, unpacked and in UTF-8, without holding a large plain file in memory."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import chardet

from clinrank.core.errors import InputError
from clinrank.ingest.reading.request import Request, unreadable

PIECE = 4 * 2**20
# Left to choose among all its encodings, the detector takes `µmol,°C` for Chinese.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# A small accented letter in UTF-8, which Windows-1252 shows as the likes of `Ã©`.
_UTF8_LETTER = re.compile(rb"\xc3[\xa1-\xba\xbc]")
# Folders, and the hidden files that macOS adds to an archive.
_NO_DOCUMENT = re.compile(r"/$|(^|/)\.[^/]+$")


class FileBytes:
    """Slices like `bytes`, from any thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._size = path.stat().st_size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._size)
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(max(stop - start, 0))


Content = bytes | FileBytes


def content_of(path: Path) -> Content:
    if not path.is_file():
        raise InputError("file_not_found", f"There is no file at {str(path)[:200]!r}.")
    return FileBytes(path) if path.stat().st_size > PIECE else path.read_bytes()


def pieces(content: Content) -> Iterator[bytes]:
    return (content[start : start + PIECE] for start in range(0, len(content), PIECE))


def as_file(content: Content) -> Path | io.BytesIO:
    return content.path if isinstance(content, FileBytes) else io.BytesIO(content)


def unpack(content: Content, request: Request) -> bytes | None:
    """The one file in an archive, or None if the content is none, or is a workbook."""
    if content[:2] == b"\x1f\x8b":
        return _gunzipped(content, request)
    return _unzipped(content, request) if content[:4] == b"PK\x03\x04" else None


def _gunzipped(content: Content, request: Request) -> bytes:
    try:
        with gzip.open(as_file(content)) as file:
            # Seeking measures the size without keeping anything.
            request.limit_unpacked(file.seek(request.limits.max_unpacked_bytes + 1))
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error):
        raise unreadable("a gzip archive") from None


def _unzipped(content: Content, request: Request) -> bytes | None:
    try:
        with zipfile.ZipFile(as_file(content)) as archive:
            request.limit_unpacked(sum(member.file_size for member in archive.infolist()))
            names = [n for n in archive.namelist() if not _NO_DOCUMENT.search(n)]
            if {"[Content_Types].xml", "content.xml"} & set(names):
                return None
            if len(names) == 1:
                return archive.read(names[0])
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError):
        raise unreadable("a zip archive or a workbook") from None
    detail = f"The zip archive holds {len(names)} files. Send the table by itself."
    raise InputError("unsupported_format", detail)


def as_utf8(content: Content, request: Request) -> Content:
    """Large UTF-8 files are passed on as they are, byte order mark included."""
    encoding = request.read.encoding or _detected(content)
    try:
        encoding = request.reading.encoding = codecs.lookup(encoding).name
        if encoding in ("utf-8", "utf-8-sig", "ascii"):
            request.reading.encoding = "utf-8"
            return content
        data = content[:]
        if encoding == "cp1252" and not request.read.encoding:
            _doubt_windows_1252(data, request)
        return decoded(data, encoding).encode(errors="replace")
    except LookupError:
        raise InputError("invalid_spec", "`read.encoding` is not a text encoding.") from None


def decoded(data: bytes, encoding: str = "utf-8", first_line: int = 1) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        line = first_line + data.count(b"\n", 0, getattr(error, "start", 0))
        detail = f"Line {line} is not {encoding} text. Set `read.encoding`, or save as UTF-8."
        raise InputError("wrong_encoding", detail) from None


def _detected(content: Content) -> str:
    """The one accent in a file may come after a million lines of ASCII."""
    telling = (piece for piece in pieces(content) if not piece.isascii() or b"\0" in piece[:2])
    found = chardet.detect(next(telling, b""), max_bytes=PIECE, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def _doubt_windows_1252(data: bytes, request: Request) -> None:
    """In two exports pasted together, one label would otherwise become two."""
    if found := _UTF8_LETTER.search(data):
        line = 1 + data.count(b"\n", 0, found.start())
        detail = f"Line {line} is UTF-8 text, but others are not. Save the file in one encoding."
        raise InputError("wrong_encoding", detail)
    message = (
        "The file is not in Unicode, and was read as Windows-1252. "
        "If names look garbled, set `read.encoding`."
    )
    request.remarks.note("encoding", message)
