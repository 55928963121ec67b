"""The sizes past which the engine refuses a job."""

import os
from typing import Any

from pydantic import BaseModel, PositiveFloat, PositiveInt, model_validator


class Limits(BaseModel):
    """Read with each job. As `BaseSettings` that would add two milliseconds to each."""

    max_rows: PositiveInt = 20_000_000
    max_columns: PositiveInt = 50_000
    max_cell_chars: PositiveInt = 100_000
    max_unpacked_bytes: PositiveInt = 4 * 2**30
    max_variants: PositiveInt = 2_000
    # An operation is about a nanosecond on one core, so this is about half an hour.
    max_operations: PositiveFloat = 2e12

    @model_validator(mode="before")
    @classmethod
    def _from_environment(cls, given: dict[str, Any]) -> dict[str, Any]:
        settings = {name: os.environ.get(f"CLINRANK_{name.upper()}") for name in cls.model_fields}
        return {name: value for name, value in settings.items() if value} | given
