"""What holds for every method in the registry, on every kind of outcome that it declares."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import clinrank
from clinrank.core import threads
from clinrank.core.errors import LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Target
from clinrank.core.table import Column, Kind, Table
from clinrank.methods import RANKERS
from clinrank.methods.linear.predictors import targets
from testbed.samples import continuous_of, mixed_sample, outcome_from, table_of
from tests.methods.degenerate import degenerate
from tests.reference import values_of
from tests.support import CASES

SEEDS = [*range(48), 10067]


def methods_where(condition):
    return [name for name, method in sorted(RANKERS.items()) if condition(method)]


def forms_where(condition):
    return [(n, target) for n in methods_where(condition) for target in sorted(RANKERS[n].targets)]


every_method = pytest.mark.parametrize("name", sorted(RANKERS))
every_form = pytest.mark.parametrize(("name", "target"), forms_where(lambda method: True))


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


@pytest.mark.parametrize("name", methods_where(lambda m: not m.ensemble))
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


@pytest.mark.parametrize("name", methods_where(lambda m: not (m.follows_weka or m.ignores_outcome)))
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
    assert led >= 5


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_a_continuous_outcome_may_have_any_scale(factor):
    y = np.arange(9.0) ** 2
    assert_allclose(targets(continuous_of(y * factor)), targets(continuous_of(y)))


@every_form
def test_threads_and_repeat_runs_do_not_matter(name, target, monkeypatch):
    with threads.using(1):
        alone = RANKERS[name].score(*mixed_sample(target))
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 1)
    with threads.using(3):
        assert_same(RANKERS[name].score(*mixed_sample(target)), alone)


@every_form
def test_every_column_is_ordered_and_the_table_is_untouched(name, target):
    table, outcome = mixed_sample(target)
    before = table.values.copy()
    assert sorted(RANKERS[name].score(table, outcome).order) == list(range(table.width))
    assert_array_equal(table.values, before)


@pytest.mark.parametrize(("name", "target"), forms_where(lambda m: not m.ignores_outcome))
def test_the_strong_predictor_leads(name, target):
    assert RANKERS[name].score(*mixed_sample(target, rows=400)).order[0] == 0


@pytest.mark.parametrize(("name", "target"), forms_where(lambda m: m.ignores_outcome))
def test_a_method_that_ignores_the_outcome_leads_with_correlated_columns(name, target):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(400, 8))
    matrix[:, 5:] += 2 * rng.normal(size=(400, 1))
    scores = [
        RANKERS[name].score(table_of(matrix), outcome_from(3 * matrix[:, j], target, rng))
        for j in (0, 1)
    ]
    assert_same(*scores)
    assert set(scores[0].order[:3]) == {5, 6, 7}


def with_flags(table, flags):
    """Return the table with these 0/1 columns stored sparse."""
    stored = np.isin(np.arange(table.width), flags)
    return Table(table.columns, table.values[~stored], csr_array(table.values[stored]), stored)


@every_method
def test_storing_flags_sparse_changes_nothing(name, monkeypatch):
    monkeypatch.setattr("clinrank.core.table._BLOCK_CELLS", 1)
    table, outcome = mixed_sample(min(RANKERS[name].targets))
    matrix = table.values.T.copy()
    matrix[:, 7] = (matrix[:, 0] > 1.2) & (outcome.y == 1)
    matrix[60:, [0, 1, 2, 3, 5, 6]] = np.nan
    table = table_of(matrix, {2: 3, 3: 2})
    dense, sparse = (RANKERS[name].score(t, outcome) for t in (table, with_flags(table, [4, 7])))
    assert_same(sparse, dense)
    assert sparse.notes == dense.notes
    assert [set(w.columns) for w in sparse.warnings] == [set(w.columns) for w in dense.warnings]


@every_method
def test_flags_too_many_to_expand_are_worked_in_blocks_or_refused(name, monkeypatch):
    monkeypatch.setattr("clinrank.core.table._BLOCK_CELLS", 1)
    method, rng = RANKERS[name], np.random.default_rng(0)
    flags = rng.random((300, 6)) < 0.2
    outcome = outcome_from(4.0 * flags[:, 3], min(method.targets), rng)
    table = with_flags(table_of(flags), range(6))
    monkeypatch.setattr("clinrank.core.table._MOST_EXPANDED_BYTES", 8 * 300)
    if method.flags == "expanded":
        with pytest.raises(LimitError, match=f"{name!r} needs every cell as a number: .* GiB"):
            method.require_suitable(table, outcome, None, Limits())
    else:
        method.require_suitable(table, outcome, None, Limits())
        assert method.score(table, outcome).order[0] == 3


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
    assert scores.order[0] == RANKERS[name].score(table, outcome).order[0]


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
