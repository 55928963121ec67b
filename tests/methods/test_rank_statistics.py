"""Ranks, the AUC and Spearman's rho against SciPy and scikit-learn."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from clinrank.methods.information.sorting import order_of
from clinrank.stats.ranks import midranks
from testbed.samples import classes_of, mixed_sample, table_of

auc, spearman = RANKERS["auc"].score, RANKERS["spearman"].score


def own_rows(table, outcome, positions):
    for j in positions:
        own = ~np.isnan(table.values[j])
        yield j, table.values[j, own], outcome.y[own]


NUMERIC = (0, 1, 4, 5, 6, 7)


@pytest.mark.parametrize("rows", [1, 2, 64, 3000])
def test_ranks_and_order_hold_for_values_that_differ_only_in_their_last_bits(rows):
    x = np.random.default_rng(0).normal(size=rows)
    columns = [x, x.round(), 1e12 + x, 1 + 1e-9 * x, -1 + 1e-15 * x, 0.0 * x, 1e-320 * x]
    matrix = np.column_stack([*columns, np.where(x > 0, -np.nan, x), np.nan * x])
    expected = stats.rankdata(matrix, axis=0, nan_policy="omit")
    assert_array_equal(midranks(matrix.T), expected.T)
    order = order_of(np.ascontiguousarray(matrix.T))
    assert_array_equal(np.take_along_axis(matrix.T, order, axis=1), np.sort(matrix.T))


def test_auc_with_its_test_and_delongs_interval():
    table, outcome = mixed_sample()
    scores = auc(table, outcome)
    for j, x, y in own_rows(table, outcome, NUMERIC):
        test = stats.mannwhitneyu(x[y == 1], x[y == 0], use_continuity=False, method="asymptotic")
        wins = (np.sign(x[y == 1, None] - x[y == 0]) + 1) / 2
        margin = 1.959963985 * np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
        area = roc_auc_score(y, x)
        assert (scores.value[j], scores.log_p[j]) == approx((area, np.log(test.pvalue)))
        assert (scores.ci_low[j], scores.ci_high[j]) == approx((area - margin, area + margin))


def test_a_protective_column_ranks_with_an_equally_harmful_one():
    table, outcome = mixed_sample()
    mirrored = table_of(np.column_stack([table.values[1], -table.values[0], table.values[0]]))
    for scores in (auc(mirrored, outcome), spearman(mirrored, outcome)):
        assert list(scores.tiers) == [1, 0, 0]
        assert scores.value[1] < scores.value[0] < scores.value[2]


def test_many_classes():
    table, outcome = mixed_sample(Target.MULTICLASS)
    areas, rhos = auc(table, outcome), spearman(table, outcome)
    for j, x, y in own_rows(table, outcome, NUMERIC):
        pairs = [(a, np.isin(y, (a, b))) for a, b in combinations(range(3), 2)]
        each = np.array([roc_auc_score(y[rows] == a, x[rows]) for a, rows in pairs])
        kruskal = stats.kruskal(*(x[y == label] for label in range(3)))
        on_ranks = stats.f_oneway(*(stats.rankdata(x)[y == label] for label in range(3)))
        assert areas.value[j] == approx(np.maximum(each, 1 - each).mean())
        assert areas.log_p[j] == approx(np.log(kruskal.pvalue))
        assert rhos.value[j] ** 2 == approx(kruskal.statistic / (len(x) - 1))
        assert rhos.log_p[j] == approx(np.log(on_ranks.pvalue))


def test_a_categorys_auc_leaves_out_the_pair_that_it_compares():
    rng = np.random.default_rng(0)
    x = np.append(rng.integers(0, 6, 59), 6)
    y = rng.random(60) < np.array([0.5, 0.1, 0.9, 0.4, 0.6, 0.2, 0.5])[x]
    wins = []
    for pair in product(np.flatnonzero(y), np.flatnonzero(~y)):
        rest, known = np.delete(x, pair), np.delete(y, pair)
        rates = [known[rest == x[i]].mean() if x[i] in rest else known.mean() for i in pair]
        wins.append((np.sign(rates[0] - rates[1]) + 1) / 2)
    assert auc(table_of(x[:, None], {0: 7}), classes_of(y)).value[0] == approx(np.mean(wins))


def test_noise_with_many_levels_has_no_high_auc():
    rng = np.random.default_rng(0)
    table = table_of(rng.integers(0, 20, (200, 100)), dict.fromkeys(range(100), 20))
    scores = auc(table, classes_of(rng.integers(0, 2, 200)))
    assert scores.value.mean() < 0.54
    assert np.exp(scores.log_p).mean() == approx(0.5, abs=0.1)


@pytest.mark.parametrize("target", [Target.BINARY, Target.CONTINUOUS])
def test_spearman_ranks_the_outcome_anew_on_each_columns_own_rows(target):
    table, outcome = mixed_sample(target)
    scores = spearman(table, outcome)
    for j, x, y in own_rows(table, outcome, NUMERIC):
        rho, p = stats.spearmanr(x, y)
        assert (scores.value[j], scores.log_p[j]) == approx((rho, np.log(p)))
        if target is Target.CONTINUOUS:
            margin = 1.959963985 * np.sqrt((1 + rho**2 / 2) / (len(x) - 3))
            assert np.arctanh(scores.ci_high[j]) == approx(np.arctanh(rho) + margin)


def test_spearman_of_a_category():
    table, outcome = mixed_sample(Target.CONTINUOUS)
    ((_, x, y),) = own_rows(table, outcome, [2])
    kruskal = stats.kruskal(*(y[x == level] for level in range(3))).statistic
    assert spearman(table, outcome).value[2] ** 2 == approx(kruskal / (len(x) - 1))
    table, outcome = mixed_sample(Target.MULTICLASS)
    ((_, x, y),) = own_rows(table, outcome, [2])
    counts, scores = stats.contingency.crosstab(x, y).count, spearman(table, outcome)
    assert scores.value[2] == approx(stats.contingency.association(counts))
    assert scores.log_p[2] == approx(np.log(stats.chi2_contingency(counts).pvalue))


def test_spearman_follows_ordered_classes():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    stage = np.digitize(rng.normal(size=200) - x, [-1, 0, 1])
    scores = RANKERS["spearman"].score(table_of(x[:, None]), classes_of(stage, ordered=True))
    assert scores.value[0] == approx(stats.spearmanr(x, stage).statistic)
