"""Helpers for tests that need something a fresh clone lacks."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
CASES = ROOT / "tests" / "cases"


def require(available, reason):
    """Skip without it, except in CI, where every test must run."""
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def shared(relative):
    path = SHARED / relative
    require(path.exists(), f"needs ../shared/{relative}")
    return path


def reference(dataset):
    return json.loads(shared(f"reference/{dataset}.json").read_text())
