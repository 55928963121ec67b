"""Files in a folder."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from clinrank_store.errors import NotFound, Unavailable, disk_errors
from clinrank_store.settings import MIB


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
