"""The manual's examples run as written, and it keeps up with the registries."""

import json
import re
import shutil
import subprocess

import pytest

import clinrank
from clinrank.methods import RANKERS
from clinrank.selection.cutoffs import CUTOFFS
from tests.deployments import Deployment
from tests.support import ROOT, require

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A folder that looks like the repository's root, where examples may write."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run_and_print(page, checkout, capsys):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert capsys.readouterr().out


def test_curl_examples_run_and_the_readme_shows_the_real_answer(checkout):
    def curl(page):
        script = "\n".join(block for block in blocks(page, "sh") if "curl" in block)
        script = script.replace("localhost:8000", api.url).replace(
            "curl ", "curl --fail-with-body "
        )
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    require(shutil.which("curl") and shutil.which("jq"), "needs curl and jq")
    with Deployment(checkout, unruly=False, api_key=None, data_dir=".clinrank") as deployment:
        api = deployment.api()
        answer = json.loads(curl(PAGES[0]))
        curl(ROOT / "docs" / "api.md")
    [shown] = blocks(PAGES[0], "json")
    assert_excerpt(json.loads(shown), answer)
    assert (checkout / "reduced.parquet").read_bytes().startswith(b"PAR1")


def test_the_result_that_is_read_line_by_line_is_the_real_one():
    result = clinrank.rank(ROOT / "examples" / "readmissions.csv", "readmit_30d")
    excerpts = blocks(ROOT / "docs" / "first-result.md", "json")
    assert len(excerpts) == 4
    for shown in excerpts:
        assert_excerpt(json.loads(shown), result.model_dump(mode="json"))


def assert_excerpt(shown, whole):
    if isinstance(shown, dict):
        for key, part in shown.items():
            assert_excerpt(part, whole[key])
    elif isinstance(shown, list) and shown and isinstance(shown[0], dict):
        assert_excerpt(shown[0], whole[0])
    else:
        assert shown == (
            pytest.approx(whole, rel=0.05, abs=0) if isinstance(shown, float) else whole
        )


def test_every_method_and_cut_off_is_documented():
    headings = re.findall(r"^### .*", (ROOT / "docs" / "methods.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(headings))) == set(RANKERS) - {"auto"}
    ranking = (ROOT / "docs" / "ranking.md").read_text()
    assert [rule.name for rule in CUTOFFS.values() if f"`{rule.example}`" not in ranking] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
