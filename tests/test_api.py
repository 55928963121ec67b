"""The library's functions show their options, and leave their caller's process alone."""

import csv
import gc
import inspect
import pydoc
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import clinrank
from clinrank import api, jobs
from tests.support import ROOT

READMISSIONS = ROOT / "examples" / "readmissions.csv"
OPTIONS = {
    "rank": api.RankOptions,
    "evaluate": api.EvaluateOptions,
    "profile": api.TableOptions,
    "transform": api.ApplyOptions,
    "predict": api.ApplyOptions,
}


@pytest.mark.parametrize("kind", jobs.KINDS)
def test_every_field_of_a_spec_is_shown_to_an_editor_and_to_help(kind):
    # A function returns a data frame, so it has no file format to choose.
    fields = {n: f for n, f in jobs.KINDS[kind].spec.model_fields.items() if n != "format"}
    function = getattr(clinrank, kind)
    assert set(OPTIONS[kind].__annotations__) == set(fields) - {"target"}
    assert set(fields) <= set(inspect.signature(function).parameters)
    assert [name for name, field in fields.items() if not field.description] == []
    assert "labels: Short strings" in pydoc.render_doc(function)


def test_limits_are_passed_in_and_win_over_the_environment(monkeypatch):
    monkeypatch.setenv("CLINRANK_MAX_ROWS", "100")
    with pytest.raises(clinrank.InputError, match="100"):
        clinrank.profile(READMISSIONS)
    assert clinrank.profile(READMISSIONS, limits=clinrank.Limits(max_rows=600)).rows == 600


def test_concurrent_calls_leave_the_process_as_it_was():
    def state():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return gc.isenabled(), list(warnings.filters), blas

    def work(seed):
        spec = {"seed": seed, "limits": clinrank.Limits(threads=2)}
        clinrank.rank(READMISSIONS, "readmit_30d", **spec)
        clinrank.evaluate(READMISSIONS, "readmit_30d", validation={"folds": 2}, **spec)

    work(0)  # libraries add filters of their own when they are imported
    with threadpool_limits(2, "blas"):
        before = state()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(work, range(3)))
        assert state() == before


def test_reading_a_file_leaves_the_csv_modules_limit_alone():
    script = f"import clinrank, csv; clinrank.profile({str(READMISSIONS)!r}); "
    script += "print(csv.field_size_limit())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert int(done.stdout) == csv.field_size_limit() == 131072


@pytest.mark.parametrize("fit", [clinrank.rank, clinrank.evaluate])
def test_a_saved_job_reduces_and_scores_new_patients(fit, tmp_path):
    table, model = pd.read_csv(READMISSIONS), tmp_path / "model.json"
    result = fit(table[:450], "readmit_30d", save=model)
    selected = result.selected if fit is clinrank.rank else result.best.selected

    reduced = clinrank.transform(table[450:], model, passthrough="mrn").table
    assert list(reduced) == ["mrn", *selected] and len(reduced) == 150
    scored = clinrank.predict(table[450:], model)
    risks = scored.table.risk.groupby(table.readmit_30d[450:].to_numpy()).mean()
    assert risks["Yes"] > risks["No"] + 0.1
    assert scored.result.metrics["roc_auc"].ci_low > 0.6
