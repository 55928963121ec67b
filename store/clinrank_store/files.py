"""Stored tables, in a folder or an S3 bucket, under names that the service chose."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Protocol

from clinrank_store.folder import Folder
from clinrank_store.settings import Settings


class Files(Protocol):
    def put(self, name: str, content: BinaryIO) -> None:
        """Store all of it durably, or leave nothing."""

    def head(self, name: str, size: int) -> bytes:
        """Return the first `size` bytes."""

    def stream(self, name: str) -> tuple[int, Iterator[bytes]]:
        """Return the size and the content."""

    def local_path(self, name: str, scratch: Path) -> Path:
        """Return the path of the file itself, or of a copy in `scratch`."""

    def erase(self, name: str) -> None:
        """Erase the file, if it is there."""

    def sizes(self) -> dict[str, int]:
        """Return the size of every file, by name."""

    def check(self) -> None:
        """Raise unless the storage can be reached."""


def dataset_file(dataset_id: str) -> str:
    return f"dataset-{dataset_id}"


def open_files(settings: Settings, installation: str) -> Files:
    url = settings.storage_url or str(settings.data_dir / "files")
    if url.startswith("s3://"):
        from clinrank_store.bucket import Bucket

        return Bucket(f"{url.rstrip('/')}/{installation}")
    return Folder(Path(url.removeprefix("file://")) / installation)
