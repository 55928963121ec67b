"""A stored model predicts as the fitted one does, and its equation can be rebuilt by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from clinrank import InputError
from clinrank.core.outcome import Target
from clinrank.core.table import Column, Kind, Table
from clinrank.ingest.preparation import Preparation
from clinrank.models import encoder as encoders
from clinrank.models.encoder import Encoder
from clinrank.models.fitted import FittedModel
from clinrank.models.stored import StoredModel
from clinrank.models.tasks import task_of
from testbed.samples import classes_of, mixed_sample, outcome_from, table_of

STORABLE = [
    (target, learner.name)
    for target in Target
    for learner in task_of(mixed_sample(target)[1]).learners.values()
    if learner.form
]


def fitted(table, outcome, name):
    task, encoder = task_of(outcome), Encoder.fit(table, outcome)
    return FittedModel.fit(task.learners[name], encoder, encoder.transform(table), task, seed=0)


def through_json(model):
    return StoredModel.model_validate_json(StoredModel.of(model).model_dump_json())


def by_hand(equations, table):
    predictors = []
    for equation in equations:
        total = np.full(table.rows, equation.intercept)
        for part in equation.columns:
            position = table.position[part.column]
            levels = table.columns[position].levels
            for row, x in enumerate(table.column(position)):
                if np.isnan(x):
                    total[row] += part.if_missing
                elif levels:
                    total[row] += part.levels.get(levels[int(x)], part.other_level)
                else:
                    total[row] += part.coefficient * x + part.square * x * x
        predictors.append(total)
    return equations[0].link.expected(np.array(predictors))


def coded(rows=600, seed=0):
    """A number, a category with missing values, and 60 rare flags, stored sparse and dense."""
    rng = np.random.default_rng(seed)
    values = np.vstack(
        [rng.normal(size=rows), rng.integers(0, 30, rows), rng.random((60, rows)) < 0.03]
    )
    values[:2, ::11] = np.nan
    whole = table_of(values.T, {1: 30})
    return Table(whole.columns, values[:2], csr_array(values[2:]), np.arange(62) > 1), whole


@pytest.mark.parametrize(("target", "name"), STORABLE)
def test_a_stored_model_and_its_equation_predict_as_the_fitted_one(target, name):
    model, (new, _) = fitted(*mixed_sample(target), name), mixed_sample(target, 50, seed=1)
    stored, expected = through_json(model), model.predict(model.encoder.transform(new)).expected
    assert_allclose(stored.predict(new), expected, atol=1e-6)
    if stored.form == "additive":
        assert_allclose(by_hand(stored.equations(Preparation()), new), expected, atol=1e-6)


@pytest.mark.parametrize("missing", ["available", "mean"])
def test_an_equation_includes_pooling_and_filling(missing):
    table = coded(300)[1].select([0, 1])
    preparation = Preparation.fit(table, missing)
    outcome = outcome_from(np.zeros(300), Target.BINARY, np.random.default_rng(0))
    stored = through_json(fitted(preparation.apply(table), outcome, "logistic"))
    [equation] = stored.equations(preparation)
    assert equation.columns[1].other_level
    assert_allclose(by_hand([equation], table), stored.predict(preparation.apply(table)))


def test_levels_are_matched_by_name_and_a_rare_one_is_never_stored():
    def wards(levels, codes):
        return Table([Column("ward", Kind.CATEGORICAL, levels)], np.array([codes], float))

    codes = np.repeat([0, 1, 2], [50, 50, 4])
    outcome = classes_of((codes > 0) ^ (np.arange(104) % 5 == 0))
    stored = through_json(fitted(wards(("east", "west", "secret"), codes), outcome, "logistic"))
    assert "secret" not in stored.model_dump_json()
    west, east = stored.predict(wards(("west", "east"), [0, 1]))[0]
    assert (west, east) == pytest.approx((0.8, 0.2), abs=0.02)


def test_a_forest_is_refused_with_the_learners_that_can_be_stored():
    table, outcome = mixed_sample()
    with pytest.raises(InputError, match=r"'extra_tree'.* logistic, .*lightgbm") as refusal:
        through_json(fitted(table, outcome, "extra_tree")).predict(table)
    assert refusal.value.code == "model_not_stored"


def test_a_small_matrix_does_not_depend_on_how_flags_are_stored():
    sparse, dense = coded()
    outcome = classes_of(np.arange(600) % 2)
    assert_allclose(*(Encoder.fit(table, outcome).transform(table) for table in (sparse, dense)))


@pytest.mark.parametrize(
    ("target", "name"),
    [(t, name) for t in Target for name in task_of(mixed_sample(t)[1]).default_learners],
)
def test_the_default_learners_take_flags_and_levels_without_expanding_them(
    target, name, monkeypatch
):
    monkeypatch.setattr(encoders, "_LARGEST_DENSE", 1000)
    monkeypatch.setattr(Table, "require_dense", lambda *_: pytest.fail("Flags were expanded."))
    sparse, dense = coded()
    signal = 3 * np.nan_to_num(dense.column(0))
    model = fitted(sparse, outcome_from(signal, target, np.random.default_rng(0)), name)
    matrix = model.encoder.transform(sparse)
    assert matrix.nnz < 5 * sparse.rows
    expected = model.predict(matrix).expected
    assert np.corrcoef(expected[-1], signal)[0, 1] > 0.2
    stored = through_json(model)
    assert_allclose(stored.predict(dense), expected, atol=1e-6)
    if stored.form == "additive":
        assert_allclose(by_hand(stored.equations(Preparation()), dense), expected, atol=1e-6)


def test_stored_trees_do_not_hold_a_columns_highest_value():
    table, outcome = mixed_sample()
    model = fitted(table, outcome, "lightgbm")
    highest = f"{model.encoder.transform(table)[:, 0].max():.17g}"[:12]
    assert highest in model.estimator.booster_.model_to_string()
    assert highest not in through_json(model).trees
