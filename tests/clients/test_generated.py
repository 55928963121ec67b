"""Clients that standard generators make from openapi.yaml, against a running service."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import clinrank
from tests.deployments import KEY
from tests.support import ROOT, require

HERE = Path(__file__).parent
SCHEMA = ROOT / "openapi.yaml"
TOOLS = ROOT / ".venv" / "clients"
TABLE, TARGET = ROOT / "examples" / "readmissions.csv", "readmit_30d"


def run(folder, *command):
    """What the command prints. It must succeed without a warning."""
    path = os.pathsep.join([str(TOOLS / "python" / "bin"), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env={"PATH": path}, capture_output=True, text=True, timeout=300
    )
    said = done.stdout + done.stderr
    assert (done.returncode, done.stderr) == (0, ""), said
    assert "warn" not in said.lower(), said
    return done.stdout


@pytest.fixture(scope="module")
def expected():
    result = clinrank.rank(TABLE, TARGET, methods=["anova_f"])
    score = pytest.approx(result.features[0].scores["anova_f"].value)
    return {"selected": result.selected, "score": score, "refusal": "unknown_cutoff"}


def test_no_two_schemas_share_a_title():
    """Generators name classes by title, and drop those that clash."""
    schemas = yaml.safe_load(SCHEMA.read_text())["components"]["schemas"]
    assert [name for name, schema in schemas.items() if name != schema["title"]] == []


def test_python(request, tmp_path, expected):
    generator = TOOLS / "python" / "bin" / "openapi-python-client"
    require(generator.exists(), "needs the generators that .ci/install-clients installs")
    output = "--meta", "none", "--output-path", "clinrank_client"
    run(tmp_path, generator, "generate", "--path", SCHEMA, *output, "--fail-on-warning")
    shutil.copy(HERE / "python" / "rank.py", tmp_path)

    url = request.getfixturevalue("api").url
    printed = run(tmp_path, generator.with_name("python"), "rank.py", url, KEY, TABLE, TARGET)
    assert json.loads(printed) == expected


def test_typescript(request, tmp_path, expected):
    modules = TOOLS / "typescript" / "node_modules"
    require(shutil.which("node"), "needs Node.js")
    require(modules.exists(), "needs the generators that .ci/install-clients installs")
    shutil.copytree(HERE / "typescript", tmp_path, dirs_exist_ok=True)
    (tmp_path / "node_modules").symlink_to(modules)
    run(tmp_path, modules / ".bin" / "openapi-ts", "--input", SCHEMA, "--output", "client")
    run(tmp_path, modules / ".bin" / "tsc")

    url = request.getfixturevalue("api").url
    printed = run(tmp_path, "node", "built/rank.js", url, KEY, TABLE, TARGET)
    assert json.loads(printed) == expected
