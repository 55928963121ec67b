"""The registry has exactly the codes that the source can give."""

import ast
import re

import yaml

from clinrank.core import codes
from tests.support import ROOT

ERROR_MAKERS = [
    "InputError",
    "LimitError",
    "StoreError",
    "Conflict",
    "Refusal",
    "Failed",
    "Failure",
    "__init__",
]
WARNING_MAKERS = ["Notice", "Topic", "warn", "warned", "note", "noted"]
# These build a code from a word.
PATTERNS = {
    "unknown": "unknown_{}",
    "_one_of": "unknown_{}",
    "NotFound": "{}_not_found",
    "Unavailable": "{}_unavailable",
    "too_large": "{}_too_large",
}
# A skipped variant's reason, and a name that only ever becomes an `invalid_parameter`.
NOT_CODES = {"failed", "unknown_parameter"}
FROM_THE_FRAMEWORK = {"not_found", "method_not_allowed"}

SOURCES = [
    ast.parse(path.read_text())
    for package in ("engine", "store", "workers", "service")
    for path in (ROOT / package).rglob("*.py")
]


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def codes_made_by(makers):
    found = set()
    for call in (node for tree in SOURCES for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func).rpartition(".")[2]
        arguments = call.args[:2] + [word.value for word in call.keywords if word.arg == "code"]
        for code in next(filter(None, map(literals, arguments)), []) if name in makers else []:
            if re.fullmatch(r"[a-zA-Z_]+", code):
                found.add(PATTERNS.get(name, "{}").format(code.lower()))
    return found - NOT_CODES


def test_every_code_in_the_source_is_registered():
    assert codes_made_by([*ERROR_MAKERS, *PATTERNS]) - set(codes.ERRORS) == set()
    assert codes_made_by(WARNING_MAKERS) - set(codes.WARNINGS) == set()


def test_every_registered_code_is_in_the_source():
    nodes = (node for tree in SOURCES for node in ast.walk(tree))
    written = {node.value for node in nodes if isinstance(node, ast.Constant)}
    made = written | codes_made_by(PATTERNS) | FROM_THE_FRAMEWORK
    assert {*codes.ERRORS, *codes.WARNINGS} - made == set()


def test_the_manual_and_openapi_have_the_registry():
    assert (ROOT / "docs" / "codes.md").read_text() == codes.manual_page(), "run `make openapi`"
    schemas = yaml.safe_load((ROOT / "openapi.yaml").read_text())["components"]["schemas"]
    for name in ("Problem", "JobError"):
        assert schemas[name]["properties"]["code"]["x-codes"] == codes.ERRORS
    assert schemas["Notice"]["properties"]["code"]["x-codes"] == codes.WARNINGS
