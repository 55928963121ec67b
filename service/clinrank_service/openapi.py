"""The API's description. `python -m clinrank_service.openapi` rewrites openapi.yaml."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from clinrank.core.codes import ERRORS, WARNINGS
from clinrank.jobs import KINDS
from clinrank_service import request_schemas
from clinrank_service.auth import PUBLIC
from clinrank_service.problems import Problem
from clinrank_service.routes import api

DESCRIPTION = """\
Which columns of a table matter for an outcome, how sure that is, and how well a model does with
only those columns. Submit a job, then poll it or send `Prefer: wait=30`.
"""
_OF_A_LIST = ("type", "items", "minItems", "maxItems")


def document() -> dict[str, Any]:
    described = get_openapi(
        title="clinrank",
        version=version("clinrank"),
        description=DESCRIPTION,
        routes=api().routes,
        separate_input_output_schemas=False,
    )
    for path, operations in described["paths"].items():
        for operation in operations.values():
            operation.setdefault("security", [] if PUBLIC.fullmatch(path) else [{"key": []}])
            responses = operation["responses"]
            if "application/json" in responses.get("422", {}).get("content", {}):
                del responses["422"]  # FastAPI's own, on a route that cannot give it
            operation["responses"] = dict(sorted(responses.items()))

    models: list[type[BaseModel]] = [Problem, *map(request_schemas.json_model, KINDS)]
    _, requests = models_json_schema(
        [(model, "validation") for model in models], ref_template=request_schemas.REF
    )
    schemas = described["components"]["schemas"] | requests["$defs"] | request_schemas.forms()
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    # These are no enums, so that a generated client survives a code that is newer than it is.
    for name, known in {"Problem": ERRORS, "JobError": ERRORS, "Notice": WARNINGS}.items():
        schemas[name]["properties"]["code"]["x-codes"] = known
    schemas["TaskType"] = schemas.pop("Task") | {"title": "TaskType"}  # C# has its own Task
    _name_the_result(schemas)
    for name in map(str.title, KINDS):
        # This is true anyway, as JSON has no `file`. Unless a JSON body mentions the form, OpenAPI
        # Generator imports its class but does not write it.
        schemas[f"{name}Request"]["not"] = _ref(f"{name}Form")
    for schema in schemas.values():
        _simplify(schema)
    _name_the_enums(schemas)
    described["components"] = {
        "schemas": dict(sorted(schemas.items())),
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    }
    return json.loads(json.dumps(described).replace('/schemas/Task"', '/schemas/TaskType"'))


def _name_the_result(schemas: dict[str, Any]) -> None:
    """Give the union of results a schema of its own, with a `kind` that every result must have."""
    fields = schemas["Job"]["properties"]
    results, null = fields["result"]["anyOf"]
    schemas["JobResult"] = results | {
        "title": "JobResult",
        "oneOf": [*results["oneOf"], null],
        "properties": {"kind": _ref("JobKind")},
    }
    fields["result"] = _ref("JobResult")
    for kind in KINDS.values():
        result = schemas[kind.result.__name__]
        del result["properties"]["kind"]["default"]
        result["required"] = ["kind", *result["required"]]


def _name_the_enums(schemas: dict[str, Any]) -> None:
    """Give each field's choices a schema of their own. C# clients cannot send them otherwise."""

    def extract(field: dict[str, Any], name: str) -> None:
        if "enum" in field:
            assert name not in schemas
            schemas[name] = {"title": name, "type": field.pop("type"), "enum": field.pop("enum")}
            field.update(_ref(name))
        for choice in field.get("anyOf", ()):
            extract(choice, name)
        if "items" in field:
            extract(field["items"], f"{name}Item")
            if choices := schemas.get(f"{name}Item"):
                _name_choices_by_value(field, choices)

    for owner, schema in list(schemas.items()):
        for field_name, field in schema.get("properties", {}).items():
            extract(field, owner + field_name.title().replace("_", ""))


def _name_choices_by_value(field: dict[str, Any], choices: dict[str, Any]) -> None:
    """Name the choices of a list by their values, as a C# client sends the names.

    A Java client would then misspell the list's default, so null stands for that.
    """
    choices["x-enum-varnames"] = choices["enum"]
    if default := field.pop("default", None):
        constraints = {key: field.pop(key) for key in list(field) if key in _OF_A_LIST}
        field["anyOf"] = [constraints, {"type": "null"}]
        field["description"] = f"{field.get('description', '')} By default {json.dumps(default)}."


def _ref(name: str) -> dict[str, str]:
    return {"$ref": request_schemas.REF.format(model=name)}


def _simplify(schema: dict[str, Any]) -> None:
    """Fit a schema and those inside it to the types of Java and C#."""
    if sum(choice != {"type": "null"} for choice in schema.get("anyOf", ())) > 1:
        # A union becomes a plain object. The service still checks the field in full.
        del schema["anyOf"]
        schema.pop("default", None)
    if schema.get("type") == "number":
        schema["format"] = "double"  # or C# takes `decimal`, which cannot hold a small p-value
    items = [schema.get("items"), schema.get("additionalProperties")]
    for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items):
        if isinstance(inner, dict):
            _simplify(inner)


def as_yaml() -> str:
    return yaml.safe_dump(document(), sort_keys=False, width=100)


if __name__ == "__main__":
    Path("openapi.yaml").write_text(as_yaml())
