"""Files in S3-compatible storage. The endpoint and credentials are the usual AWS_ variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from obstore.exceptions import BaseError
from obstore.store import S3Store

from clinrank_store.errors import NotFound, Unavailable, disk_errors
from clinrank_store.settings import MIB

if TYPE_CHECKING:
    from obstore.store import ClientConfig

SILENCE_SECONDS = 30
# An upload is never cut off while it sends this much in that time.
_SLOWEST_BYTES = MIB // 2
# S3 takes 10,000 parts, so this allows 78 GiB, with 32 MiB in memory at a time.
_PART_BYTES, _PARTS_AT_ONCE = 8 * MIB, 4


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
        self._url = url
        self._options: ClientConfig = {
            "timeout": "1h",  # the default, 30 s for a whole request, cuts off a large file
            "connect_timeout": "5s",
            "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1"),
        }
        if authorities := os.environ.get("AWS_CA_BUNDLE"):
            self._options["root_certificate"] = Path(authorities).read_bytes()
        self._client = cache(self._new_client)
        self._store = self._client(SILENCE_SECONDS)

    def _new_client(self, read_timeout: float) -> S3Store:
        with _bucket_errors():
            return S3Store.from_url(
                self._url,
                client_options={**self._options, "read_timeout": timedelta(seconds=read_timeout)},
                # The default retries for 3 minutes, longer than a client waits.
                retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=15)},
            )

    def put(self, name: str, content: BinaryIO) -> None:
        # The wait for an answer starts before the body is sent, so it must allow for sending it.
        in_flight = min(content.seek(0, os.SEEK_END), _PART_BYTES * _PARTS_AT_ONCE)
        content.seek(0)
        client = self._client(SILENCE_SECONDS * 2 ** (in_flight // _SLOWEST_BYTES).bit_length())
        try:
            with _bucket_errors():
                client.put(name, content, chunk_size=_PART_BYTES, max_concurrency=_PARTS_AT_ONCE)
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
