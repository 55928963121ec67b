"""What every spec and result model is built on."""

import re
from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from clinrank.core.errors import InputError, unknown

_MOST_LABELS = 32


class Spec(BaseModel):
    """What a caller asks for."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """Validate, raising an `InputError` that names the field and never echoes its value."""
        try:
            return cls.model_validate(fields)
        except ValidationError as invalid:
            raise _explain(cls, invalid) from None

    def named_columns(self) -> list[str]:
        """The columns that the table must have."""
        return []


class JobSpec(Spec):
    """What the spec of every kind of job has."""

    labels: dict[str, str] = Field(default_factory=dict, max_length=_MOST_LABELS)
    """Short strings for finding the job again, as in `{"month": "2027-01"}`."""

    @field_validator("labels")
    @classmethod
    def _short_and_plain(cls, labels: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(r"[\w.-]{1,64}", name) for name in labels):
            detail = "A label's name has 1 to 64 letters, digits, dots, hyphens or underscores."
            raise InputError("invalid_spec", detail)
        if not all(len(value) <= 200 and value.isprintable() for value in labels.values()):
            raise InputError("invalid_spec", "A label's value is one line of up to 200 characters.")
        return labels

    def dataset_ids(self) -> list[str]:
        """The stored datasets that the job reads beside its own table."""
        return []


class Result(BaseModel):
    """Part of an answer. A number that is undefined or infinite is null."""

    model_config = ConfigDict(use_attribute_docstrings=True, ser_json_inf_nan="null")


class Notice(Result):
    """Something that the reader of a result should know."""

    code: str
    message: str
    columns: list[str] = Field(default_factory=list)


def _explain(model: type[BaseModel], invalid: ValidationError) -> InputError:
    # A misspelt field comes first: it is often why a required one is missing.
    error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return cause
    *parents, last = error["loc"] or ("spec",)
    path = ".".join(str(step)[:200] for step in (*parents, last))
    if error["type"] == "extra_forbidden":
        for parent in parents:
            model = _nested_model(model, str(parent))
        return unknown("field", str(last), model.model_fields)
    if error["type"] == "missing":
        return InputError("missing_field", f"The field {path!r} is required.")
    return InputError("invalid_spec", f"The field {path!r} is not valid. {error['msg']}.")


def _nested_model(model: type[BaseModel], name: str) -> type[BaseModel]:
    annotation = model.model_fields[name].annotation if name in model.model_fields else None
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate
    return model
