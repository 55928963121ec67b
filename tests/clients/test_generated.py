"""Clients that standard generators make from openapi.yaml, against a running service."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import clinrank
from clinrank_service import openapi
from tests.deployments import KEY
from tests.support import ROOT, require

HERE = Path(__file__).parent
SCHEMA = "./openapi.yaml"
TOOLS = ROOT / ".venv" / "clients"
TABLE, TARGET = ROOT / "examples" / "readmissions.csv", "readmit_30d"


JARS = [
    Path("/usr/share/java", f"{name}.jar")
    for name in ("httpmime", "httpcore", "jakarta-annotation-api")
]
DOTNET_SETTINGS = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}
QUICK_JVM = "-XX:TieredStopAtLevel=1"


@pytest.fixture(autouse=True)
def schema(tmp_path):
    (tmp_path / SCHEMA).write_text(openapi.as_yaml())


def run(folder, *command, warnings=False):
    """Return what the command prints. It must succeed, and by default without a warning."""
    path = os.pathsep.join([str(TOOLS / "python" / "bin"), os.environ["PATH"]])
    environment = {"PATH": path, "HOME": str(folder), **DOTNET_SETTINGS}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=400
    )
    said = done.stdout + done.stderr
    assert done.returncode == 0, said
    assert warnings or not (done.stderr or "warn" in said.lower()), said
    return done.stdout


@pytest.fixture(scope="module")
def expected():
    result = clinrank.rank(TABLE, TARGET, methods=["anova_f"])
    score = pytest.approx(result.features[0].scores["anova_f"].value)
    return {"selected": result.selected, "score": score, "refusal": "unknown_cutoff"}


def test_no_two_schemas_share_a_title():
    """Generators name classes by title, and drop those that clash."""
    schemas = openapi.document()["components"]["schemas"]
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


def generate(folder, *options):
    """Run OpenAPI Generator into `client`, and return its jar."""
    jars = list(TOOLS.glob("python/lib/*/site-packages/openapi_generator_cli/*.jar"))
    require(jars and shutil.which("javac"), "needs the tools that .ci/install-clients installs")
    no_extras = "apiTests=false,modelTests=false,apiDocs=false,modelDocs=false"
    command = ["java", QUICK_JVM, "-jar", jars[0], "generate", "-i", SCHEMA, "-o", "client"]
    run(folder, *command, "--global-property", no_extras, *options, warnings=True)
    return jars[0]


def test_java(request, tmp_path, expected):
    require(all(map(Path.exists, JARS)), "needs the libraries that .ci/install-clients installs")
    options = "--library", "native", "-p", "openApiNullable=false,useJakartaEe=true"
    # Debian lacks Jackson's module for dates, so Jackson comes from the generator's own jar.
    with_jackson = generate(tmp_path, "-g", "java", *options)
    libraries = "-cp", os.pathsep.join(map(str, ["built", with_jackson, *JARS]))
    sources = HERE / "java" / "Rank.java", *tmp_path.glob("client/src/main/java/**/*.java")
    compiler = "javac", f"-J{QUICK_JVM}", "-proc:none", "-encoding", "UTF-8", "-d", "built"
    run(tmp_path, *compiler, *libraries, *sources, warnings=True)

    url = request.getfixturevalue("api").url
    java = "java", QUICK_JVM, f"-Djava.io.tmpdir={tmp_path}", *libraries
    assert json.loads(run(tmp_path, *java, "Rank", url, KEY, TABLE, TARGET)) == expected


def test_csharp(request, tmp_path, expected):
    dotnet = shutil.which("dotnet", path="/opt/clinrank-dotnet/lib/dotnet")
    require(dotnet, "needs the .NET SDK that .ci/install-clients installs")
    generate(tmp_path, "-g", "csharp")
    shutil.copytree(HERE / "csharp", tmp_path, dirs_exist_ok=True)
    build = "build", "Rank.csproj", "-o", "built", "--disable-build-servers", "-clp:ErrorsOnly"
    run(tmp_path, dotnet, *build, warnings=True)

    url = request.getfixturevalue("api").url
    printed = run(tmp_path, dotnet, "built/Rank.dll", url, KEY, TABLE, TARGET)
    assert json.loads(printed) == expected
