"""What holds for every method in the registry, on every kind of outcome that it declares."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clinrank
from clinrank.core.outcome import Target
from clinrank.core.table import Column, Kind, Table
from clinrank.methods import RANKERS
from clinrank.methods.linear.predictors import targets
from tests.methods.degenerate import degenerate
from tests.reference import values_of
from tests.samples import continuous_of, mixed_sample, outcome_from, table_of
from tests.support import CASES

SEEDS = [*range(48), 10067]
AS_IN_WEKA = {"info_gain", "gain_ratio", "symmetrical_uncertainty", "cfs", "relieff"}

every_method = pytest.mark.parametrize("name", sorted(RANKERS))
every_form = pytest.mark.parametrize(
    ("name", "target"),
    [(name, target) for name in sorted(RANKERS) for target in sorted(RANKERS[name].targets)],
)


def assert_same(first, second):
    assert_allclose(first.value, second.value, rtol=1e-9, atol=1e-9)
    assert_array_equal(first.order, second.order)
    assert_array_equal(first.subset, second.subset)
    if first.log_p is not None:
        assert_allclose(first.log_p, second.log_p, rtol=1e-8, atol=1e-9)


@every_form
def test_row_order_does_not_matter(name, target):
    table, outcome = mixed_sample(target)
    rows = np.random.default_rng(1).permutation(table.rows)
    score = RANKERS[name].score
    assert_same(score(table.take(rows), outcome.take(rows)), score(table, outcome))


@pytest.mark.parametrize("name", sorted(RANKERS.keys() - {"boruta", "forest"}))
def test_row_order_does_not_matter_where_no_fit_is_unique(name):
    method = RANKERS[name]
    for seed in SEEDS:
        target = sorted(method.targets)[seed % len(method.targets)]
        table, outcome = degenerate(target, seed, rows=5000 if seed % 4 == 0 else None)
        if not method.adjusts:
            outcome = replace(outcome, covariates=None)
        if np.ptp(outcome.y) and (name != "best_subset" or table.width < 16):
            rows = np.random.default_rng(seed).permutation(table.rows)
            shuffled = method.score(table.take(rows), outcome.take(rows))
            assert_same(shuffled, method.score(table, outcome))


@pytest.mark.parametrize("name", sorted(RANKERS.keys() - AS_IN_WEKA - {"boruta"}))
def test_noise_with_many_levels_or_few_rows_does_not_lead(name):
    method, led = RANKERS[name], 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        matrix = rng.normal(size=(400, 12))
        matrix[:, 1:4] = rng.integers(0, 20, (400, 3))
        matrix[8:, 4:] = np.nan
        target = sorted(method.targets)[-1]
        outcome = outcome_from(0.75 * matrix[:, 0], target, rng)
        scores = method.score(table_of(matrix, dict.fromkeys([1, 2, 3], 20)), outcome)
        led += scores.order[0] == 0
    assert method.ignores_outcome or led >= 5


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_a_continuous_outcome_may_have_any_scale(factor):
    y = np.arange(9.0) ** 2
    assert_allclose(targets(continuous_of(y * factor)), targets(continuous_of(y)))


@every_form
def test_threads_and_repeat_runs_do_not_matter(name, target, monkeypatch):
    monkeypatch.setenv("CLINRANK_THREADS", "1")
    alone = RANKERS[name].score(*mixed_sample(target))
    monkeypatch.setenv("CLINRANK_THREADS", "3")
    monkeypatch.setattr("clinrank.core.threads._WORTH_A_THREAD", 1)
    assert_same(RANKERS[name].score(*mixed_sample(target)), alone)


@every_form
def test_the_strong_predictor_leads_and_the_table_is_untouched(name, target):
    table, outcome = mixed_sample(target, rows=400)
    before = table.values.copy()
    scores = RANKERS[name].score(table, outcome)
    assert_array_equal(table.values, before)
    assert sorted(scores.order) == list(range(table.width))
    assert RANKERS[name].ignores_outcome or scores.order[0] == 0


@every_form
def test_constant_and_empty_columns_earn_nothing(name, target):
    table, outcome = mixed_sample(target)
    useless = (Column("y_constant"), Column("y_empty"), Column("y_level", Kind.CATEGORICAL, ("a",)))
    filler = np.repeat([[0.1], [np.nan], [0.0]], table.rows, axis=1)
    padded = Table(table.columns + useless, np.concatenate([table.values, filler]))
    scores = RANKERS[name].score(padded, outcome)
    assert scores.order[0] < table.width
    assert not np.isinf(scores.value[table.width :]).any()
    assert scores.subset is None or not scores.subset[table.width :].any()
    assert scores.q_values is None or not (scores.q_values[table.width :] < 0.5).any()


@pytest.mark.parametrize(
    "name", [name for name in sorted(RANKERS) if Target.MULTICLASS in RANKERS[name].targets]
)
def test_a_class_may_be_absent_from_a_fold(name):
    table, outcome = mixed_sample(Target.MULTICLASS, rows=400)
    scores = RANKERS[name].score(table, replace(outcome, labels=(*outcome.labels, "absent")))
    assert RANKERS[name].ignores_outcome or scores.order[0] == 0


@every_method
def test_saved_order_of_rows_and_columns_does_not_matter(name):
    spec = {"target": "readmit_30d", "methods": [name], "bootstraps": 0}
    if Target.BINARY not in RANKERS[name].targets:
        spec |= {"task": "survival", "time": "age"}
    base = clinrank.rank(CASES / "base.csv", **spec)
    for file in ("columns_reordered.csv", "rows_shuffled.csv"):
        other = clinrank.rank(CASES / file, **spec)
        assert other.selected == base.selected
        assert list(values_of(other, name)) == list(values_of(base, name))
        assert values_of(other, name) == pytest.approx(values_of(base, name), rel=1e-9, abs=1e-9)
