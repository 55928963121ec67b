"""The sizes past which the engine refuses a job, and the threads that it may use."""

from pydantic import PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Limits(BaseSettings):
    """Whoever starts a job makes this once and passes it in; nothing else reads the environment.

    A field that is not given comes from its variable, such as `CLINRANK_MAX_ROWS`.
    """

    model_config = SettingsConfigDict(env_prefix="CLINRANK_", env_ignore_empty=True, frozen=True)

    max_rows: PositiveInt = 20_000_000
    max_columns: PositiveInt = 50_000
    max_cell_chars: PositiveInt = 100_000
    max_unpacked_bytes: PositiveInt = 4 * 2**30
    max_variants: PositiveInt = 2_000
    # An operation is about a nanosecond on one core, so this is about half an hour.
    max_operations: PositiveFloat = 2e12
    # By default, one for each core.
    threads: PositiveInt | None = None
