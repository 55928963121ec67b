"""Files in S3-compatible storage. The endpoint and credentials are the usual AWS_ variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from obstore.exceptions import BaseError
from obstore.store import S3Store

from clinrank_store.errors import NotFound, Unavailable
from clinrank_store.files import disk_errors
from clinrank_store.settings import MIB


@contextmanager
def _bucket_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFound("file") from None
    except (BaseError, OSError) as error:
        raise Unavailable("storage") from error


class Bucket:
    def __init__(self, url: str) -> None:
        with _bucket_errors():
            self._store = S3Store.from_url(
                url,
                client_options={
                    "timeout": "1h",  # the default, 30 s for a whole request, cuts off a large file
                    "read_timeout": "30s",
                    "connect_timeout": "5s",
                    "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1"),
                },
                # The default retries for 3 minutes, longer than a client waits.
                retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=15)},
            )

    def put(self, name: str, content: BinaryIO) -> None:
        # S3 takes 10,000 parts, so this allows 78 GiB, with 32 MiB in memory at a time.
        try:
            with _bucket_errors():
                self._store.put(name, content, chunk_size=8 * MIB, max_concurrency=4)
        except NotFound as error:  # it is the bucket that is missing
            raise Unavailable("storage") from error

    def head(self, name: str, size: int) -> bytes:
        with _bucket_errors():
            return bytes(self._store.get_range(name, start=0, length=size))

    def stream(self, name: str) -> tuple[int, Iterator[bytes]]:
        with _bucket_errors():
            answer = self._store.get(name)

        def chunks() -> Iterator[bytes]:
            with _bucket_errors():
                yield from map(bytes, answer.stream(min_chunk_size=MIB))

        return answer.meta["size"], chunks()

    def local_path(self, name: str, scratch: Path) -> Path:
        _, chunks = self.stream(name)
        with disk_errors():
            scratch.mkdir(exist_ok=True)
            with (scratch / name).open("wb") as file:
                file.writelines(chunks)
        return scratch / name

    def erase(self, name: str) -> None:
        with _bucket_errors():
            self._store.delete(name)

    def sizes(self) -> dict[str, int]:
        with _bucket_errors():
            return {item["path"]: item["size"] for page in self._store.list() for item in page}

    def check(self) -> None:
        with _bucket_errors():
            self._store.list_with_delimiter("nothing")
