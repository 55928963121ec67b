"""`clinrank rank`, `profile` and `evaluate`."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest

import clinrank
from clinrank_service.cli import main
from tests.deployments import CLINRANK
from tests.report import pages
from tests.report.pages import READMISSIONS, Page
from tests.support import CASES

RANK = "rank", READMISSIONS, "--target", "readmit_30d"
QUICK = "--method", "anova_f", "--bootstraps", "0"


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs in this process, and gives the exit code and both outputs."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["clinrank", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def imported(*arguments):
    run = [sys.executable, "-X", "importtime", CLINRANK, *arguments]
    done = subprocess.run(run, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_json_is_the_result_of_the_python_api(command):
    flags = "-m", "anova_f,chi2", "-m", "pearson", "--exclude", "age", "--exclude", "sex"
    code, out, err = command(*RANK, *flags, "--cutoff", "2", "--positive", "No", "--json")
    fields = {"exclude": ["age", "sex"], "cutoff": "2", "positive": ["No"]}
    same = clinrank.rank(
        READMISSIONS, "readmit_30d", methods=["anova_f", "chi2", "pearson"], **fields
    )
    assert (code, err) == (0, "")
    assert json.loads(out) == json.loads(same.model_dump_json())


def test_the_table_has_the_answer_the_ranking_and_what_was_set_aside(command):
    code, out, err = command(*RANK, "--cutoff", "2", "--top", "5")
    assert (code, err) == (0, "")
    assert out.startswith("2 of 9 columns are selected for readmit_30d\n")
    rows = re.findall(r"^ +(\*?) (\d) +(\w+)", out, re.MULTILINE)
    assert rows[:2] == [("*", "1", "creatinine"), ("*", "2", "sodium")]
    assert [row[:2] for row in rows[2:]] == [("", "3"), ("", "4"), ("", "5")]
    assert "The first 5 of 9" in out and "Set aside\n- mrn: " in out


def test_warnings_are_printed(command):
    assert "Warnings\n- No feature passed" in command(*RANK, *QUICK, "--cutoff", ">=1e9")[1]


def test_flags_win_over_a_spec_in_text_or_in_a_file(command, tmp_path):
    spec = '{"target": "readmit_30d", "seed": 5, "cutoff": "1"}'
    (tmp_path / "spec.json").write_text(spec, encoding="utf-8-sig")
    for given in (spec, tmp_path / "spec.json"):
        _, out, _ = command("rank", READMISSIONS, *QUICK, "--spec", given, "--cutoff", 3, "--json")
        assert (json.loads(out)["seed"], len(json.loads(out)["selected"])) == (5, 3)


def test_evaluate_prints_its_variants_and_writes_a_report(command, tmp_path):
    flags = "--classifier", "logistic", "--cutoff", "2", "--cutoff", "4", "--folds", "3"
    spec = "--spec", '{"validation": {"repeats": 2}}'
    code, out, _ = command("evaluate", *RANK[1:], *flags, *spec, "--report", tmp_path / "r.html")
    found = Page((tmp_path / "r.html").read_text(encoding="utf-8")).sections
    assert code == 0
    assert sorted(re.findall(r"^Logistic regression on (?:the top )?(\w+)", out, re.MULTILINE)) == [
        "2",
        "4",
        "all",
    ]
    assert out.splitlines()[0] in found["answer"]
    assert "3-fold cross-validation, repeated 2 times" in found["methods"]


def test_profile_needs_no_target(command):
    code, out, _ = command("profile", READMISSIONS)
    assert code == 0
    assert re.search(r"^bmi +numeric +feature +8\.5%", out, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (RANK[:2], "--target"),
        ((*RANK[:3], "readmit"), "'readmit_30d'"),
        ((*RANK[:3], "a\x1b[2J"), r"a\x1b[2J"),
        ((*RANK, "-m", "anova"), "'anova_f'"),
        ((*RANK, "--task", "survive"), "'task'"),
        ((*RANK, "--spec", "{seed: 1}"), "not valid JSON"),
        ((*RANK, "--spec", "[]"), "JSON object"),
        ((*RANK, "--spec", "absent.json"), "No such file"),
        ((*RANK, "--spec", '{"sead": 1}'), "'seed'"),
        ((*RANK, "--report", "absent/report.html"), "folder is missing"),
        (("evaluate", *RANK[1:], "--folds", "3", "--spec", '{"validation": 1}'), "'validation'"),
        (("rank", sys.executable, "--target", "y"), "Error: "),
    ],
)
def test_a_mistake_is_one_line_and_exit_code_2(command, arguments, cause):
    code, out, err = command(*arguments)
    assert (code, out) == (2, "")
    assert cause in err and len(err.splitlines()) == 1


def test_a_missing_file_is_a_mistake(command):
    code, _, err = command("rank", "absent.csv", "--target", "y")
    assert code == 2 and "absent.csv" in err


def test_a_report_never_replaces_the_table(command, tmp_path):
    table = shutil.copy(READMISSIONS, tmp_path)
    (link := tmp_path / "link.html").symlink_to(table)
    assert command("rank", table, *RANK[2:], "--report", link)[0] == 2
    assert link.read_bytes() == READMISSIONS.read_bytes()


@pytest.mark.parametrize("kind", ["rank", "profile"])
def test_names_are_neither_markup_nor_escape_sequences(command, tmp_path, kind):
    pages.hostile_table().to_csv(table := tmp_path / "table.csv", index=False)
    arguments = kind, table, "--target", pages.HOSTILE_TARGET
    text, as_json = command(*arguments)[1], command(*arguments, "--json")[1]
    assert "[bold red]a[/] [/b] :smile:" in text and pages.CONTROLS_SPELLED in text
    assert not re.search("[\x1b\x9b\u202e]", text + as_json)


def test_a_terminal_gets_a_progress_bar_beside_clean_json():
    terminal, its_other_end = os.openpty()
    process = subprocess.Popen(
        [CLINRANK, *RANK, *QUICK, "--json"],
        stdout=subprocess.PIPE,
        stderr=its_other_end,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(its_other_end)
    shown = b""
    with suppress(OSError), os.fdopen(terminal, "rb", buffering=0) as screen:
        while chunk := screen.read(4096):
            shown += chunk
    assert json.loads(process.communicate()[0])["kind"] == "rank"
    assert b"starting" in shown and b"describing features" in shown


def test_help_loads_no_engine():
    assert not imported("rank", "--help") & {"numpy", "pydantic", "polars", "sqlalchemy"}


def test_a_ranking_loads_nothing_that_it_does_not_need():
    unneeded = {"fastapi", "starlette", "sqlalchemy", "celery", "pandas", "sklearn", "matplotlib"}
    loaded = imported(*RANK)
    assert "numba" in loaded and not loaded & unneeded


def test_a_saved_job_scores_and_reduces_a_new_file(command, tmp_path):
    model, page = tmp_path / "model.json", tmp_path / "validation.html"
    selected = json.loads(command(*RANK, "--save", model, "--json")[1])["selected"]
    new = READMISSIONS, "--model", model, "--passthrough", "mrn", "--output"

    code, out, _ = command("predict", *new, tmp_path / "risks.csv", "--report", page)
    assert code == 0 and "Validation\n" in out and "Calibration" in page.read_text()
    assert list(pd.read_csv(tmp_path / "risks.csv")) == ["mrn", "risk"]
    assert command("transform", *new, tmp_path / "reduced.parquet")[0] == 0
    assert list(pd.read_parquet(tmp_path / "reduced.parquet")) == ["mrn", *selected]

    before = model.read_bytes()
    assert command("predict", *new, model)[0] == 2 and model.read_bytes() == before


def test_two_saved_results_are_compared(command, tmp_path):
    for size in (2, 3):
        result = command(*RANK, *QUICK, "--cutoff", size, "--json")[1]
        (tmp_path / f"{size}.json").write_text(result)
    code, out, _ = command("compare", tmp_path / "3.json", tmp_path / "2.json")
    assert code == 0 and f"Entered\n- {json.loads(result)['selected'][2]}" in out
    assert "is not a result" in command("compare", READMISSIONS, tmp_path / "2.json")[2]


def test_reading_notes_that_changed_a_value_are_printed(command):
    file = CASES / "field" / "key_value_cells.csv"
    notes = clinrank.profile(file, "event").reading.notes
    out = " ".join(command("rank", file, "-t", "event", *QUICK)[1].split())
    assert notes and all(note.message[:60] in out for note in notes)
