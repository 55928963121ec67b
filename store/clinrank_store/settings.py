"""The operator's settings: each is an environment variable, CLINRANK_ and its name in capitals."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

MIB = 1024**2


def _one_of(*prefixes: str) -> AfterValidator:
    def check(url: str) -> str:
        if not url.startswith(prefixes):
            raise ValueError(f"it must start with {' or '.join(prefixes)}")
        return url

    return AfterValidator(check)


def _prefix(path: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?", path):
        raise ValueError("it must be a path such as /clinrank")
    return path.rstrip("/")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CLINRANK_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Path(
        ".clinrank"
    )
    database_url: Annotated[str, _one_of("sqlite:///", "postgres")] | None = Field(None, repr=False)
    broker_url: Annotated[str, _one_of("redis://", "rediss://")] | None = Field(None, repr=False)
    storage_url: Annotated[str, _one_of("s3://", "file://", "/")] | None = None
    api_key: SecretStr | None = None
    root_path: Annotated[str, AfterValidator(_prefix)] = ""
    tls_cert: Path | None = None
    tls_key: Path | None = None

    concurrency: PositiveInt | None = None
    split_seconds: PositiveFloat = 4
    lease_seconds: float = Field(30, ge=1)
    shutdown_seconds: float = Field(5, ge=0)
    sweep_seconds: PositiveFloat = 300

    output_hours: PositiveFloat = 24
    job_retention_days: PositiveFloat | None = None
    dataset_retention_days: PositiveFloat | None = None
    audit_retention_days: PositiveFloat | None = None

    max_upload_bytes: PositiveInt = 2048 * MIB
    max_upload_pause_seconds: PositiveFloat = 60
    max_json_bytes: PositiveInt = 16 * MIB
    max_json_depth: PositiveInt = 16
    max_spec_bytes: PositiveInt = MIB
    max_job_seconds: PositiveFloat = 3600
    max_job_memory_bytes: PositiveInt | None = None
    max_queued_jobs: PositiveInt = 1000
    max_requests_per_minute: PositiveInt = 60_000

    @property
    def scratch_dir(self) -> Path:
        """Spooled uploads and jobs' working files: patient data stays out of the system's /tmp."""
        return self.data_dir / "scratch"
