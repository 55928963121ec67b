"""Stored tables, in a folder or an S3 bucket, under names that the service chose."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from clinrank_store.errors import NotFound, StorageFull, Unavailable
from clinrank_store.settings import MIB, Settings

NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Files(Protocol):
    def put(self, name: str, content: BinaryIO) -> None:
        """Store all of it durably, or leave nothing."""

    def head(self, name: str, size: int) -> bytes:
        """The first bytes."""

    def stream(self, name: str) -> tuple[int, Iterator[bytes]]:
        """The size and the content."""

    def local_path(self, name: str, scratch: Path) -> Path:
        """The file itself, or a copy in `scratch`."""

    def erase(self, name: str) -> None:
        """Also fine when it is not there."""

    def sizes(self) -> dict[str, int]:
        """Every file, by name."""

    def check(self) -> None:
        """Raise unless the storage can be reached."""


def open_files(settings: Settings, installation: str) -> Files:
    url = settings.storage_url or str(settings.data_dir / "files")
    if url.startswith("s3://"):
        from clinrank_store.bucket import Bucket

        return Bucket(f"{url.rstrip('/')}/{installation}")
    return Folder(Path(url.removeprefix("file://")) / installation)


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageFull if error.errno in NO_SPACE else Unavailable("storage") from error


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(mode=0o700, parents=True, exist_ok=True)

    def put(self, name: str, content: BinaryIO) -> None:
        path = self.root / name
        with disk_errors():
            try:
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file, MIB)
                _sync(path)
                _sync(self.root)
            except OSError:
                path.unlink(missing_ok=True)
                raise

    def head(self, name: str, size: int) -> bytes:
        with self._open(name) as file:
            return file.read(size)

    def stream(self, name: str) -> tuple[int, Iterator[bytes]]:
        file = self._open(name)

        def chunks() -> Iterator[bytes]:
            with file:
                while chunk := file.read(MIB):
                    yield chunk

        return os.fstat(file.fileno()).st_size, chunks()

    def local_path(self, name: str, scratch: Path) -> Path:
        with self._open(name):
            return self.root / name

    def erase(self, name: str) -> None:
        with disk_errors():
            (self.root / name).unlink(missing_ok=True)

    def sizes(self) -> dict[str, int]:
        sizes = {}
        with disk_errors():
            for path in self.root.iterdir():
                try:
                    sizes[path.name] = path.stat().st_size
                except FileNotFoundError:
                    continue  # its job has just ended
        return sizes

    def check(self) -> None:
        if not os.access(self.root, os.W_OK):
            raise Unavailable("storage")

    def _open(self, name: str) -> BinaryIO:
        with disk_errors():
            try:
                return (self.root / name).open("rb")
            except FileNotFoundError:
                raise NotFound("file") from None


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
