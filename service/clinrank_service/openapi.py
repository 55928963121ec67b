"""The API's description. `python -m clinrank_service.openapi` rewrites openapi.yaml."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from clinrank.jobs import KINDS
from clinrank_service import request_schemas
from clinrank_service.auth import PUBLIC
from clinrank_service.problems import Problem
from clinrank_service.routes import api

DESCRIPTION = """\
Which columns of a table matter for an outcome, how sure that is, and how well a model does with
only those columns. Submit a job, then poll it or send `Prefer: wait=30`.
"""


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
    described["components"] = {
        "schemas": dict(sorted(schemas.items())),
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    }
    return described


def as_yaml() -> str:
    # Through JSON, so that shared objects are written out and not as YAML aliases.
    return yaml.safe_dump(json.loads(json.dumps(document())), sort_keys=False, width=100)


if __name__ == "__main__":
    Path("openapi.yaml").write_text(as_yaml())
