import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.feature_selection import f_classif, f_regression

import clinrank
from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from clinrank.methods.summaries import quantile_bins
from clinrank.methods.univariate.chi2 import Chi2Options
from clinrank.stats.significance import log_p_chi2, log_p_f
from testbed.samples import classes_of, continuous_of, mixed_sample, table_of
from tests.reference import DATASETS, entries, rank_entry, values_of

R_DATASETS = ["biopsy", "melanoma", "pima_te", "spam7"]
WEKA_DATASETS = [
    name for name in DATASETS if name not in ("biopsy", "melanoma", "spam7", "stroke", "framingham")
]


@pytest.mark.parametrize("dataset", R_DATASETS)
@pytest.mark.parametrize("method", ["anova_f", "fisher_score", "pearson"])
def test_matches_r(dataset, method):
    [entry] = entries(dataset, f"r.{method}")
    found = values_of(rank_entry(entry, methods=[method]), method)
    assert found == pytest.approx(entry["values"], rel=1e-9)


@pytest.mark.parametrize("dataset", ["framingham", "stroke"])
def test_anova_matches_scikit_learn_on_the_heart_data(dataset):
    [entry] = entries(dataset, "sklearn.anova_f")
    found = values_of(rank_entry(entry, methods=["anova_f"]), "anova_f")
    assert found == pytest.approx(entry["values"], rel=1e-9)


@pytest.mark.parametrize("dataset", WEKA_DATASETS)
def test_pearson_matches_weka_once_gaps_are_filled(dataset):
    found = entries(dataset, "weka.correlation")
    assert found
    for entry in found:
        values = values_of(rank_entry(entry, methods=["pearson"], missing="mean"), "pearson")
        sizes = {name: abs(value or 0) for name, value in values.items()}
        assert sizes == pytest.approx(entry["values"], abs=1e-9)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 4), offset=st.sampled_from([0, 1e10]))
def test_anova_equals_scikit_learn_at_any_offset(seed, classes, offset):
    rng = np.random.default_rng(seed)
    matrix, y = rng.integers(0, 90, (60, 4)).astype(float), np.arange(60) % classes
    scores = RANKERS["anova_f"].score(table_of(matrix + offset), classes_of(y))
    f, p = f_classif(matrix, y)
    assert_allclose(scores.value, f, rtol=1e-9, atol=1e-11)
    assert_allclose(np.exp(scores.log_p), p, rtol=1e-6)
    assert_allclose(scores.q_values, stats.false_discovery_control(p), rtol=1e-6)


def test_a_continuous_outcome_uses_each_column_s_own_rows():
    table, outcome = mixed_sample(Target.CONTINUOUS)
    f, r = (RANKERS[name].score(table, outcome).value for name in ("anova_f", "pearson"))
    present = ~np.isnan(table.values)
    x, y = table.values[1, present[1]], outcome.y[present[1]]
    assert f[1] == pytest.approx(f_regression(x[:, None], y)[0][0])
    assert r[1] == pytest.approx(stats.pearsonr(x, y).statistic)
    by_level = [outcome.y[table.values[2] == level] for level in range(3)]
    assert f[2] == pytest.approx(stats.f_oneway(*by_level).statistic)
    codes, y = table.values[2, present[2]], outcome.y[present[2]]
    sizes = [(codes == k).mean() * abs(stats.pearsonr(codes == k, y)[0]) for k in range(3)]
    assert r[2] == pytest.approx(sum(sizes))


def test_anova_on_a_category_is_pillai_s_test_of_its_indicators():
    from statsmodels.multivariate.manova import MANOVA

    rng = np.random.default_rng(0)
    codes, y = rng.integers(0, 4, 150), rng.integers(0, 3, 150)
    found = RANKERS["anova_f"].score(table_of(codes[:, None], {0: 4}), classes_of(y))
    frame = pd.DataFrame({f"level{k}": (codes == k) * 1.0 for k in range(3)}).assign(y=y)
    tests = MANOVA.from_formula("level0 + level1 + level2 ~ C(y)", frame).mv_test()
    expected = tests.results["C(y)"]["stat"].loc["Pillai's trace"]
    assert found.value[0] == pytest.approx(expected["F Value"])
    assert np.exp(found.log_p[0]) == pytest.approx(expected["Pr > F"])


@pytest.mark.parametrize("method", ["anova_f", "chi2", "fisher_score", "pearson", "risk_ratio"])
def test_the_spelling_of_levels_is_no_quantity(method):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, 300)
    outcome = classes_of(rng.random(300) < 0.2 + 0.4 * (codes == 1))
    matrix = np.column_stack([codes, np.array([2, 3, 0, 1])[codes]])
    first, second = RANKERS[method].score(table_of(matrix, {0: 4, 1: 4}), outcome).value
    assert first == pytest.approx(second)


def test_chi2_is_the_contingency_test_on_levels_and_on_quantile_bins():
    table, outcome = mixed_sample(Target.MULTICLASS)
    scores = RANKERS["chi2"].score(table, outcome, Chi2Options(bins=4))
    for position, codes in [(0, pd.qcut(table.values[0], 4)), (2, table.values[2])]:
        expected = stats.chi2_contingency(pd.crosstab(codes, outcome.y), correction=False)
        assert scores.value[position] == pytest.approx(expected.statistic)
        assert np.exp(scores.log_p[position]) == pytest.approx(expected.pvalue)


def test_tests_keep_their_order_where_p_underflows():
    rng = np.random.default_rng(0)
    y = rng.normal(size=20_000)
    matrix = y[:, None] + rng.normal(size=(20_000, 2)) * [1.0, 0.5]
    scores = RANKERS["anova_f"].score(table_of(matrix), continuous_of(y))
    assert not np.exp(scores.log_p).any()
    assert list(scores.order) == [1, 0]
    assert log_p_chi2(2500.0, 1)[0] == pytest.approx(np.log(2) + special.log_ndtr(-50))
    assert log_p_f(3000.0, 2, 1000)[0] == pytest.approx(-500 * np.log1p(6))


def test_perfect_separation_ranks_first_with_a_reason_and_no_invented_number():
    frame = pd.DataFrame({"copy": [0.1, 0.7] * 20, "other": np.arange(40) % 7, "y": [0, 1] * 20})
    result = clinrank.rank(frame, target="y", methods=["anova_f"], include=["copy"])
    best = result.features[0]
    assert (best.name, best.scores["anova_f"].value, best.selected) == ("copy", None, True)
    assert "infinite" in best.scores["anova_f"].note


@pytest.mark.parametrize("bins", [5, 40, 255])
def test_a_bin_is_the_number_of_cuts_below_the_value(bins):
    matrix = np.random.default_rng(0).normal(size=(3000, 3))
    matrix[:, 1:] = (matrix[:, 1:] * [1, 20]).round()  # with both signs of zero
    binned = quantile_bins(table_of(matrix), bins)
    for column, codes, cuts in zip(matrix.T, binned.codes, binned.cuts, strict=True):
        assert list(codes) == list(np.searchsorted(cuts, column))
    assert np.ptp(np.bincount(binned.codes[0])) <= 1
