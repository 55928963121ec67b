"""Why the store did not do as asked. Each code and detail is safe to show."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class StoreError(Exception):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail


class NotFound(StoreError):
    """It does not exist, or it belongs to another tenant."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what}_not_found", f"There is no such {what}.")


class Conflict(StoreError):
    """The request does not fit the present state."""


class KeyReused(StoreError):
    def __init__(self) -> None:
        super().__init__(
            "idempotency_key_reused",
            "This Idempotency-Key was used with other data or another spec.",
        )


class QueueFull(StoreError):
    def __init__(self, limit: int) -> None:
        super().__init__(
            "too_many_queued_jobs",
            f"You have {limit} jobs waiting, the most that CLINRANK_MAX_QUEUED_JOBS allows.",
        )


class Unavailable(StoreError):
    """A server cannot be reached, so the request is worth trying again."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what}_unavailable", f"The {what} is unavailable.")

    @property
    def reason(self) -> str:
        """The driver's own words, for the operator. Drivers are never handed a cell to quote."""
        cause = getattr(self.__cause__, "orig", self.__cause__)
        return str(cause or "").partition("\n")[0][:300]


class StorageFull(StoreError):
    def __init__(self) -> None:
        super().__init__("storage_full", "The service has no storage space left.")


@contextmanager
def disk_errors() -> Iterator[None]:
    """Turn a failure of the local disk into a store error."""
    try:
        yield
    except OSError as error:
        raise StorageFull if error.errno in NO_SPACE else Unavailable("storage") from error
