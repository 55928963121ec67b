"""Opens files, archives, and the folders of Parquet parts that Spark and dbt write."""

import gzip
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote

from clinrank.core.errors import InputError
from clinrank.io.request import Request, unreadable, unsupported

File = Path | bytes

# PAR1 is also a gene, which may head a column.
PARQUET_START = rb"PAR1[^\w,;\t| ]"
# Folders, hidden files, and markers such as `_SUCCESS`. A partition may be named `_year=2024`.
_NOT_DATA = re.compile(r"/$|(^|/)(\.[^./]|_[^=/]*/|_[^./]*$)")
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}


class Part(NamedTuple):
    """One Parquet file of a table."""

    file: File
    # The columns that its path gives, as `year=2024/` does.
    partition: dict[str, str | None]


def opened(file: File) -> IO[bytes]:
    if isinstance(file, bytes):
        return io.BytesIO(file)
    if not file.is_file():
        raise InputError("file_not_found", f"There is no file at {str(file)[:200]!r}.")
    return file.open("rb")


def starts_with(file: File, pattern: bytes) -> bool:
    with opened(file) as stream:
        return bool(re.match(pattern, stream.read(8)))


def sha256(file: File) -> str:
    """Return the hash of a file, or of a folder's parts laid end to end."""
    digest = hashlib.sha256()
    is_folder = isinstance(file, Path) and file.is_dir()
    for part in _in_folder(file).values() if is_folder else [file]:  # type: ignore[arg-type]
        with opened(part) as stream:
            while piece := stream.read(2**20):
                digest.update(piece)
    return digest.hexdigest()


def unpacked(file: File, request: Request) -> bytes:
    """Return a file's bytes, or those of the one file that it holds as an archive."""
    if starts_with(file, rb"\x1f\x8b"):
        with _reading("a gzip archive"), opened(file) as stream, gzip.open(stream) as inner:
            # Seeking measures the size without keeping anything.
            request.limit_unpacked(inner.seek(request.limits.max_unpacked_bytes + 1))
            inner.seek(0)
            content = inner.read()
    else:
        members = list(_in_zip(file, request).values())
        if not members:
            return file if isinstance(file, bytes) else file.read_bytes()
        content = members[0]
    if _in_zip(content, request):
        raise unsupported("an archive inside an archive")
    return content


def parquet_parts(file: File, request: Request) -> list[Part]:
    """Return the parts of a folder or a zip of Parquet files. Anything else has none."""
    members: dict[str, Path] | dict[str, bytes]
    is_folder = isinstance(file, Path) and file.is_dir()
    members = _in_folder(file) if is_folder else _in_zip(file, request)  # type: ignore[arg-type]
    if members and all(starts_with(member, PARQUET_START) for member in members.values()):
        return [Part(member, _partition(name)) for name, member in members.items()]
    if is_folder or len(members) > 1:
        detail = (
            f"The {'folder' if is_folder else 'zip archive'} holds {len(members)} files. "
            "Send the table by itself, or as nothing but Parquet parts."
        )
        raise InputError("unsupported_format", detail)
    return []


def _partition(path: str) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in path.split("/")[:-1] if "=" in folder)
    nulls = ("__HIVE_DEFAULT_PARTITION__", "NULL")
    return {unquote(key): None if value in nulls else unquote(value) for key, value in pairs}


def _data_files(names: list[str]) -> list[str]:
    if any("_delta_log/" in name or name.endswith(".metadata.json") for name in names):
        # Only the table's log says which parts are current.
        raise unsupported("a Delta or Iceberg table, which also keeps deleted rows")
    return sorted(name for name in names if not _NOT_DATA.search(name))


def _in_folder(folder: Path) -> dict[str, Path]:
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    return {name: folder / name for name in _data_files(names)}


def _in_zip(file: File, request: Request) -> dict[str, bytes]:
    """Return the members of a zip archive. A workbook is a zip too, but counts as having none."""
    if not starts_with(file, rb"PK\x03\x04"):
        return {}
    kind = "a zip archive or a workbook"
    with _reading(kind), opened(file) as stream, zipfile.ZipFile(stream) as archive:
        request.limit_unpacked(sum(member.file_size for member in archive.infolist()))
        if not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            return {}
        return {name: archive.read(name) for name in _data_files(archive.namelist())}


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError):
        raise unreadable(kind) from None
