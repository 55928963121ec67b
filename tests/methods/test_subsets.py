from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from clinrank.core.errors import LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from testbed.samples import continuous_of, table_of
from tests.methods.linear_models import FORMS, adjusted_for_first, blocks_of, correlated
from tests.reference import rank_entry
from tests.support import reference

SEARCHES = {"best_subset": "exhaustive", "forward": "forward", "backward": "backward"}


def fitter(table, outcome, fixed=()):
    """From a subset to the share of variance that it leaves, and to its BIC over the rows."""
    blocks, y = blocks_of(table), outcome.y[:, None].astype(float)
    if outcome.classes:
        y = (y == np.arange(1, outcome.classes)).astype(float)
    y = np.linalg.qr(y - y.mean(axis=0))[0]

    def fit(subset):
        x = np.hstack([np.ones((table.rows, 1)), *fixed, *(blocks[j] for j in subset)])
        left = np.sum((y - x @ np.linalg.lstsq(x, y)[0]) ** 2) / y.shape[1]
        return left, np.log(left) + x.shape[1] * np.log(table.rows) / table.rows

    return fit


@pytest.mark.parametrize("dataset", ["pima_te", "biopsy", "melanoma", "spam7"])
@pytest.mark.parametrize("name", SEARCHES)
def test_the_path_is_that_of_regsubsets(name, dataset):
    entry = reference(dataset)[f"r.regsubsets_{SEARCHES[name]}"]
    result, members = rank_entry(entry, methods=[name]), set()
    for step, expected in zip(result.details[name].subsets, entry["values"], strict=True):
        members = (members | set(step.added)) - set(step.removed)
        assert members == set(expected["features"])
        assert [step.rss, step.bic, step.adjusted_r_squared, step.cp] == pytest.approx(
            [expected[key] for key in ("rss", "bic", "adjr2", "cp")], rel=1e-9
        )
    assert set(result.selected) == set(min(entry["values"], key=lambda s: s["bic"])["features"])
    three = rank_entry(entry, methods=[name], cutoff="3").selected
    assert set(three) == set(entry["values"][2]["features"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("target", FORMS)
def test_each_search_agrees_with_refitting(target, seed):
    table, outcome = correlated(target, 90, seed=seed, levels={1: 4, 5: 3, 6: 2}, gaps=0.05)
    fit, columns = fitter(table, outcome), set(range(table.width))
    best = RANKERS["best_subset"].score(table, outcome)
    added, kept, dropped = [], set(columns), []
    for size in range(1, table.width + 1):
        expected = min(combinations(columns, size), key=lambda subset: fit(subset)[1])
        assert set(best.subset_of_size(size)) == set(expected)
        added.append(min(columns - set(added), key=lambda j: fit([*added, j])[1]))
        dropped.append(min(kept, key=lambda j: fit(kept - {j})[1]))
        kept.remove(dropped[-1])
    for name, order in ("forward", added), ("backward", dropped[::-1]):
        scores = RANKERS[name].score(table, outcome)
        assert scores.order.tolist() == order
        left = [fit(order[:size])[0] for size in range(table.width + 1)]
        assert_allclose(scores.value[order], -np.diff(left), atol=1e-12)


def test_the_best_pair_need_not_hold_the_best_column():
    rng = np.random.default_rng(0)
    a, b, noise, other = rng.normal(size=(4, 200))
    table, outcome = table_of(np.c_[a, b, a + b + other / 2]), continuous_of(a + b + noise / 10)
    scores = RANKERS["best_subset"].score(table, outcome)
    assert scores.subset_of_size(1).tolist() == [2]
    assert scores.subset_of_size(2).tolist() == [0, 1]
    assert scores.details(scores.order).subsets[1].removed == ["x00002"]


@pytest.mark.parametrize("rows", [9, 120])
def test_best_subsets_stay_exact_among_collinear_columns(rows):
    table, outcome = correlated(Target.CONTINUOUS, rows, 6)
    x = table.values.T
    table = table_of(np.c_[x, x[:, 0], x[:, 1] - x[:, 2], 2 * x[:, 5]])
    fit, scores = fitter(table, outcome), RANKERS["best_subset"].score(table, outcome)
    for step in scores.details(scores.order).subsets:
        lowest = min(fit(subset)[0] for subset in combinations(range(9), step.size))
        assert 1 - step.r_squared == pytest.approx(lowest, abs=1e-9)


@pytest.mark.parametrize("name", SEARCHES)
def test_covariates_are_in_every_model(name):
    table, outcome = correlated(Target.CONTINUOUS, levels={0: 3})
    features, adjusted = adjusted_for_first(table, outcome)
    fit = fitter(features, outcome, blocks_of(table)[:1])
    scores = RANKERS[name].score(features, adjusted)
    first = scores.details(scores.order).subsets[0]
    assert 1 - first.r_squared == pytest.approx(fit([features.position[first.added[0]]])[0])


@pytest.mark.parametrize("name", ["forward", "backward"])
def test_a_wide_table_gives_its_true_columns_and_no_noise(name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 1500))
    outcome = continuous_of(x[:, 7] - x[:, 900] + rng.normal(size=100) / 2)
    scores = RANKERS[name].score(table_of(x), outcome)
    assert np.flatnonzero(scores.subset).tolist() == [7, 900]
    assert len(scores.warnings) == (name == "backward")


def test_forward_goes_as_far_as_is_wanted():
    table, outcome = correlated(Target.CONTINUOUS, 400, 150)
    scores = RANKERS["forward"].score(table, outcome, wanted=60)
    assert len(scores.details(scores.order).subsets) == 60


def test_a_hopeless_search_is_refused_with_an_alternative():
    with pytest.raises(LimitError, match="'forward'"):
        RANKERS["best_subset"].require_suitable(*correlated(width=300), None, Limits())
