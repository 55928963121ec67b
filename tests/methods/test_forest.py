from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from clinrank.core import progress
from clinrank.methods import RANKERS
from clinrank.methods.forest.forest import ForestOptions
from testbed.samples import classes_of, outcome_from, table_of
from tests.methods.linear_models import FORMS, correlated
from tests.reference import rank_entry, values_of
from tests.support import reference

forest, boruta = RANKERS["forest"].score, RANKERS["boruta"].score


@pytest.mark.parametrize("dataset", ["pima_te", "biopsy", "melanoma", "spam7"])
def test_importance_lies_within_the_spread_of_random_forest(dataset):
    entry = reference(dataset)["r.random_forest_mda"]
    found = values_of(rank_entry(entry, methods=["forest"]), "forest")
    for name, expected in entry["values"]["raw"].items():
        assert found[name] == pytest.approx(expected["mean"], abs=4 * expected["sd"], rel=0.08)


@pytest.mark.parametrize("target", FORMS)
def test_importance_agrees_with_permuting_for_the_trees_of_scikit_learn(target):
    table, outcome = correlated(target, 500, 6, gaps=0.1)
    x, y, rng = table.values.T.astype(np.float32), outcome.y, np.random.default_rng(0)
    kind = RandomForestClassifier if outcome.classes else RandomForestRegressor
    model = kind(600, max_features=2, min_samples_split=2 if outcome.classes else 4, random_state=0)
    expected = np.zeros(6)
    for tree, drawn in zip(model.fit(x, y).estimators_, model.estimators_samples_, strict=True):
        out = np.setdiff1d(np.arange(500), drawn)
        copies = np.repeat(x[None, out], 7, axis=0)
        for j in range(6):
            rng.shuffle(copies[j, :, j])
        errors = (tree.predict(copies.reshape(-1, 6)).reshape(7, -1) - y[out]) ** 2
        errors = (np.minimum(errors, 1) if outcome.classes else errors).mean(axis=1)
        expected += (errors[:6] - errors[6]) / 600
    found = forest(table, outcome, ForestOptions(trees=2000)).value
    assert_allclose(found, expected, atol=0.08 * expected.max())


@pytest.mark.parametrize("classes", [2, 4])
def test_a_category_that_is_the_outcome_loses_all_but_chance(classes):
    rng = np.random.default_rng(0)
    level = rng.integers(0, 80, 4000)
    table = table_of(np.c_[level, rng.normal(size=4000)], {0: 80})
    scores = forest(table, classes_of(level % classes), ForestOptions(trees=50, tries=2))
    assert_allclose(scores.value, [1 - 1 / classes, 0], atol=0.01)


def test_an_informative_gap_counts():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(600, 4)), rng.integers(0, 2, 600)
    x[y == 1, 2] = np.nan
    assert forest(table_of(x), classes_of(y)).value[2] > 0.3


def test_a_patient_is_never_both_in_and_out_of_bag():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 6)
    table = table_of(rng.normal(size=(100, 4))[patient])
    outcome = classes_of(rng.integers(0, 2, 100)[patient])
    assert forest(table, outcome).value.min() > 0.1
    assert forest(table, replace(outcome, groups=patient)).value.max() < 0.04


@pytest.mark.parametrize("target", FORMS)
def test_boruta_confirms_copies_and_interactions_and_rejects_noise(target):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 12))
    x[:, 1] = x[:, 0]
    outcome = outcome_from(2 * x[:, 0] + 3 * np.sign(x[:, 2] * x[:, 3]), target, rng)
    heard = []
    with progress.listening(lambda fraction, stage: heard.append(fraction)):
        scores = boruta(table_of(x), outcome)
    assert np.flatnonzero(scores.subset).tolist() == [0, 1, 2, 3]
    assert len(scores.details(scores.order).verdicts.confirmed) == 4
    assert len(heard) > 5 and heard == sorted(heard)


def test_with_a_rare_outcome_the_cause_beats_its_correlates():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 6))
    x[:, 1] = x[:, 0] + x[:, 1] / 2 > 0
    x[:, 2] += 2 * x[:, 1]
    table, outcome = table_of(x), classes_of(1.2 * x[:, 0] + rng.logistic(size=4000) > 3.8)
    weighted, plain = (forest(table, outcome, ForestOptions(majority=m)).value for m in (0.7, 1))
    assert weighted[0] > 1.5 * weighted[1:].max()
    assert plain[0] / plain[1:].max() < weighted[0] / weighted[1:].max()
