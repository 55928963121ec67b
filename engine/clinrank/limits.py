"""The sizes past which the engine refuses a job."""

from pydantic import PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLINRANK_", env_ignore_empty=True)

    max_rows: PositiveInt = 20_000_000
    max_columns: PositiveInt = 50_000
    max_cell_chars: PositiveInt = 100_000
    max_unpacked_bytes: PositiveInt = 4 * 2**30
    max_variants: PositiveInt = 2_000
    # An operation is about a nanosecond on one core, so this is about half an hour.
    max_operations: PositiveFloat = 2e12
