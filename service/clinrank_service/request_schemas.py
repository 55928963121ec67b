"""Describes the request bodies for OpenAPI. The routes read them by hand, as streams."""

from typing import Any

from pydantic import BaseModel, Field, create_model

from clinrank.jobs import KINDS
from clinrank_service.bodies import FORM, JSON
from clinrank_service.intake import subject_field

REF = "#/components/schemas/{model}"

_FILE = {"type": "string", "format": "binary", "description": "The table."}
_SUBJECTS = {
    "target": "The outcome column.",
    "job_id": "The succeeded rank or evaluate job that is applied to the table.",
}
_EXAMPLES = {"target": "readmit_30d", "job_id": "0b9f3c1e-6f0a-4c57-9d59-3f1f6d1c8a42"}


def _form(title: str, properties: dict[str, Any]) -> dict[str, Any]:
    # No field is nullable, since some generated clients would send the text "None".
    return {"title": title, "type": "object", "required": ["file"], "properties": properties}


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def _ref(name: str) -> dict[str, Any]:
    return {"schema": {"$ref": REF.format(model=name)}}


DATASET_BODY = _body({FORM: _ref("DatasetForm")})


def job_body(kind: str) -> dict[str, Any]:
    subject = subject_field(kind)
    example = {subject: _EXAMPLES[subject], "dataset_id": "7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11"}
    as_json = _ref(f"{kind.title()}Request") | {"example": example}
    # Java and C# clients can send only the first, and a form has no typed spec.
    return _body({JSON: as_json, FORM: _ref(f"{kind.title()}Form")})


def forms() -> dict[str, Any]:
    schemas = [_form("DatasetForm", {"file": _FILE})]
    for kind in KINDS:
        subject = subject_field(kind)
        other_fields = f"The other fields of {kind.title()}Request, as a JSON object."
        fields = {
            "file": _FILE,
            subject: {"type": "string", "description": _SUBJECTS[subject]},
            "spec": {"type": "string", "description": other_fields, "examples": ["{}"]},
        }
        schemas.append(_form(f"{kind.title()}Form", fields))
    return {schema["title"]: schema for schema in schemas}


def json_model(kind: str) -> type[BaseModel]:
    fields: dict[str, Any] = {
        "dataset_id": (str | None, Field(None, description="A table from POST /datasets.")),
        "rows": (list[dict[str, Any]] | None, Field(None, description="Or the table itself.")),
    }
    if subject_field(kind) == "job_id":
        fields["job_id"] = (str, Field(description=_SUBJECTS["job_id"]))
    return create_model(f"{kind.title()}Request", __base__=KINDS[kind].spec, **fields)
