"""Ranks, contingency tables and correlations agree with SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import mutual_info_score, roc_auc_score

from clinrank.stats.contingency import cross_counts, entropies
from clinrank.stats.correlation import associations, pearson
from clinrank.stats.ranks import auc, midranks


@pytest.fixture(params=[30, 40_000])
def sample(request):
    """Return two numbers with ties, a category of four levels, and two classes."""
    rng, rows = np.random.default_rng(0), request.param
    values = np.vstack([rng.normal(size=(2, rows)).round(1), np.arange(rows) % 4])
    y = (values[0] + values[2] + rng.logistic(size=rows) > 1).astype(int)
    values[1:][rng.random((2, rows)) < 0.1] = np.nan
    return values, y


def test_ranks_and_auc_use_the_rows_that_have_a_value(sample):
    values, y = sample
    assert_array_equal(midranks(values), stats.rankdata(values, axis=1, nan_policy="omit"))
    expected = [roc_auc_score(y[~np.isnan(x)], x[~np.isnan(x)]) for x in values]
    assert_allclose(auc(values, y), expected)
    assert auc(values[0], y == 1) == pytest.approx(expected[0])
    assert np.isnan(auc(values, 0 * y)).all()


def test_a_missing_code_is_counted_last(sample):
    values, y = sample
    counts, filled = cross_counts(values[2:], y, 5, 2), np.fmin(values[2], 4)
    assert_array_equal(counts[0], stats.contingency.crosstab(filled, y).count)
    assert entropies(counts).mutual[0] == pytest.approx(mutual_info_score(filled.astype(int), y))


def test_correlations_use_the_pairs_that_are_present(sample):
    values, y = sample
    assert_allclose(pearson(values + 1e6, values), pd.DataFrame(values.T).corr(), atol=1e-8)
    values, levels = np.vstack([values, y]), np.array([0, 0, 4, 2])
    found, present = associations(values, levels, values, levels), ~np.isnan(values[2])
    x, codes = values[0, present], values[2, present]
    means = pd.Series(x).groupby(codes).transform("mean")
    assert found[0, 2] == found[2, 0] == pytest.approx(means.std(ddof=0) / x.std())
    table = stats.contingency.crosstab(codes, y[present]).count
    assert found[2, 3] == pytest.approx(stats.contingency.association(table))
    assert_allclose(associations(values[3:], levels[3:], values, levels)[0], found[3])
