"""The package works from outside the checkout, with only its runtime dependencies."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deployments import Deployment, scores
from tests.support import ROOT, require

UV = Path(sys.executable).with_name("uv")


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_service_migrates_and_ranks(source, tmp_path, monkeypatch):
    require(os.environ.get("CI") and UV.exists(), "downloads packages, so it runs only in CI")
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "-c", ROOT / "constraints.txt", source(tmp_path))
    monkeypatch.setattr("tests.deployments.CLINRANK", str(venv / "bin" / "clinrank"))
    with Deployment(tmp_path / "elsewhere", unruly=False) as deployment:
        client = deployment.api().client
        job = client.run()
        assert next(iter(scores(job))) == "creatinine"
        assert "creatinine" in client.get(f"/jobs/{job['id']}/report").text


def test_the_lowest_declared_versions_rank_the_example(tmp_path, monkeypatch):
    require(os.environ.get("CI") and UV.exists(), "downloads packages, so it runs only in CI")
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--resolution", "lowest-direct", "-e", ROOT)
    table = ROOT / "examples" / "readmissions.csv"
    monkeypatch.setattr("tests.deployments.CLINRANK", str(venv / "bin" / "clinrank"))
    with Deployment(tmp_path / "lowest", unruly=False) as lowest:
        client = lowest.api().client
        job = client.run("rank", table.read_bytes(), methods=["auto"])
        assert job["result"]["selected"][0] == "creatinine"
        assert "creatinine" in client.get(f"/jobs/{job['id']}/report").text
