import subprocess
import sys
from pathlib import Path

from clinrank_service import openapi
from clinrank_store import keys
from tests.deployments import Client
from tests.support import ROOT

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "use_after_free",
    "ensure_resource_availability",
]


def test_openapi_yaml_is_current():
    current = (ROOT / "openapi.yaml").read_text() == openapi.as_yaml()
    assert current, "run `make openapi`"


def test_operation_ids_are_short_and_distinct():
    paths = openapi.document()["paths"].values()
    names = [operation["operationId"] for path in paths for operation in path.values()]
    assert {"rank", "get_job", "create_dataset"} < set(names)
    assert len(set(names)) == len(names) and max(map(len, names)) <= 20


def test_schemathesis_finds_no_500_and_no_answer_outside_the_schema(api, store, tmp_path):
    key = keys.create(store, "test", "generated-requests")
    client = Client(api.url, key)
    # Real ids, so that the answers checked are not all 404s.
    job_id = client.run("transform", job_id=client.run()["id"])["id"]
    ids = {"job_id": [job_id, client.run()["id"]], "dataset_id": [client.upload()["id"]]}
    ids["other_id"] = ids["job_id"]
    lines = [f"[dictionaries.{name}]\nvalues = {values}" for name, values in ids.items()]
    lines += ["[parameters]"]
    lines += [f'"path.{name}" = {{ dictionary = "{name}", probability = 0.5 }}' for name in ids]
    (tmp_path / "schemathesis.toml").write_text("\n".join(lines))
    (tmp_path / "openapi.yaml").write_text(openapi.as_yaml())

    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.yaml"]
    command += ["--url", api.url, "--header", f"Authorization: Bearer {key}"]
    command += ["--checks", ",".join(CHECKS), "--phases", "examples,coverage,fuzzing"]
    command += ["--max-examples", "15", "--seed", "0", "--suppress-health-check", "all"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
    assert not api.events("request error")


def test_each_errors_example_is_of_its_own_status():
    examples = [
        (int(status), answer["content"]["application/problem+json"]["example"]["status"])
        for operations in openapi.document()["paths"].values()
        for operation in operations.values()
        for status, answer in operation["responses"].items()
        if int(status) >= 400
    ]
    assert examples and all(status == shown for status, shown in examples)
