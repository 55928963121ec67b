"""Why the store did not do as asked. Each code and detail is safe to show."""


class StoreError(Exception):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail


class NotFound(StoreError):
    """Also for what belongs to another tenant."""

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
    """Worth trying again."""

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
