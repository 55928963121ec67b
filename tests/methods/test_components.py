import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, FactorAnalysis

from clinrank.core.outcome import Target
from clinrank.core.table import Column, Table
from clinrank.methods import RANKERS
from clinrank.methods.components.eigenvectors import ComponentOptions
from clinrank.methods.components.factor_analysis import FactorOptions
from testbed.samples import table_of
from tests.methods.linear_models import blocks_of, correlated, standardised
from tests.reference import rank_entry, values_of
from tests.support import reference

pca, factor_analysis = RANKERS["pca"].score, RANKERS["factor_analysis"].score


def assert_equal_up_to_sign(found, expected, atol):
    found, expected = np.array(found), np.array(expected)
    assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=atol)


@pytest.mark.parametrize("dataset", ["pima_te", "biopsy"])
def test_components_are_those_of_prcomp(dataset):
    entry = reference(dataset)["r.prcomp_scaled"]
    result, expected = rank_entry(entry, methods=["pca"], cutoff="all"), entry["values"]
    found = result.details["pca"].components
    assert_allclose(found.eigenvalues, expected["eigenvalues"], atol=1e-9)
    assert_allclose(found.explained, expected["explained"], atol=1e-9)
    vectors = np.array([expected["loadings"][loading.column] for loading in found.loadings])
    loadings = [loading.values for loading in found.loadings]
    assert_equal_up_to_sign(loadings, vectors * np.sqrt(expected["eigenvalues"]), 1e-9)
    weights = np.where(np.array(expected["eigenvalues"]) > 1, expected["explained"], 0)
    assert_allclose(list(values_of(result, "pca").values()), vectors**2 @ weights, atol=1e-9)
    assert "ignores_outcome" in [warning.code for warning in result.warnings]


@pytest.mark.parametrize(("factors", "rotation"), [(1, "none"), (2, "none"), (2, "varimax")])
def test_factors_are_those_of_factanal(factors, rotation):
    entry, name = reference("biopsy")[f"r.factanal_{factors}_{rotation}"], "factor_analysis"
    options = {name: {"components": factors, "rotation": rotation}}
    result, expected = rank_entry(entry, methods=[name], options=options), entry["values"]
    communalities = {column: 1 - own for column, own in expected["uniquenesses"].items()}
    assert values_of(result, name) == pytest.approx(communalities, abs=1e-3)
    loadings = result.details[name].components.loadings
    assert_equal_up_to_sign(
        [loading.values for loading in loadings],
        [np.atleast_1d(expected["loadings"][loading.column]) for loading in loadings],
        1e-3,
    )


@pytest.mark.parametrize(("rows", "width"), [(300, 10), (40, 120)])
def test_components_and_factors_agree_with_scikit_learn(rows, width):
    table, outcome = correlated(rows=rows, width=width, gaps=0.05)
    x = standardised(table)
    projected = pca(table, outcome).derive(np.arange(3)).apply(table)
    assert projected.names == ["pc_1", "pc_2", "pc_3"]
    assert_equal_up_to_sign(projected.values.T, PCA(3, svd_solver="full").fit_transform(x), 1e-9)

    x = x / x.std(axis=0)
    model = FactorAnalysis(2, tol=1e-11, max_iter=10_000, svd_method="lapack").fit(x)
    scores = factor_analysis(table, outcome, FactorOptions(components=2, rotation="none"))
    assert_allclose(scores.value, 1 - model.noise_variance_, atol=1e-4)
    factors = scores.derive(np.arange(5)).apply(table).values.T * np.sqrt(rows / (rows - 1))
    assert_equal_up_to_sign(factors, model.transform(x), 1e-3)


def test_a_category_counts_as_uncorrelated_variables():
    table, outcome = correlated(levels={1: 4, 5: 3, 6: 2}, gaps=0.05)
    blocks = [np.linalg.qr(block - block.mean(axis=0))[0] for block in blocks_of(table)]
    _, lengths, vectors = np.linalg.svd(np.hstack(blocks), full_matrices=False)
    owner = np.repeat(range(8), [block.shape[1] for block in blocks])
    shared = np.bincount(owner, lengths[:3] ** 2 @ vectors[:3] ** 2) / np.bincount(owner)
    scores = pca(table, outcome, ComponentOptions(components=3))
    assert_allclose(scores.value, shared / len(owner), atol=1e-12)
    variances = scores.derive(np.arange(1)).apply(table).values.var(axis=1, ddof=1)
    assert_allclose(variances, lengths[:3] ** 2)


def test_a_copy_takes_the_lowest_uniqueness():
    table, outcome = correlated()
    scores = factor_analysis(table_of(np.c_[table.values.T, table.values[3]]), outcome)
    assert_allclose(scores.value[[3, 8]], 0.997, atol=0.003)


@pytest.mark.parametrize("name", ["pca", "factor_analysis"])
def test_the_output_may_be_the_columns_themselves(name):
    options = RANKERS[name].options(output="columns")
    assert RANKERS[name].score(*correlated(), options).derive is None


def test_a_component_never_takes_the_name_of_a_column():
    table, outcome = correlated()
    table = Table((Column("pc_1"), *table.columns[1:]), table.values)
    assert pca(table, outcome).derive(np.arange(2)).names == ["pc_1_", "pc_2_"]


@pytest.mark.parametrize("name", ["cwcf", "fswcf"])
def test_the_compound_is_the_weighted_sum_of_the_uninformative_columns(name):
    table, outcome = correlated()
    scores, x = RANKERS[name].score(table, outcome), standardised(table)
    information = RANKERS["spacing_mutual_info"].score(table, outcome).value
    assert scores.subset.tolist() == (information > information.mean()).tolist()
    weights = np.corrcoef(outcome.y, x.T)[0, 1:]
    if name == "fswcf":
        weights = np.maximum(RANKERS["forest"].score(table, outcome).value, 0)
    weights[scores.subset] = 0
    selected = np.flatnonzero(scores.subset)
    assert_allclose(scores.derive(selected).apply(table).values[0], x @ weights, atol=1e-12)
    listed = {each.column: each.weight for each in scores.details(selected).compound.weights}
    assert listed == pytest.approx({table.names[j]: weights[j] for j in np.flatnonzero(weights)})
    assert scores.derive(np.arange(table.width)).names == []


def test_a_category_joins_the_compound_as_its_levels_outcome_rates():
    table, outcome = correlated(levels={0: 4})
    compound = RANKERS["cwcf"].score(table, outcome).derive(np.arange(1, 8)).apply(table)
    level = table.values[0].astype(int)
    rates = np.bincount(level, outcome.y) / np.bincount(level)
    assert_allclose(compound.values[0], (rates[level] - outcome.y.mean()) / outcome.y.std(ddof=1))


def test_a_compound_of_many_classes_follows_them():
    table, outcome = correlated(Target.MULTICLASS)
    compound = RANKERS["cwcf"].score(table, outcome).derive(np.arange(4, 8)).apply(table)
    assert np.corrcoef(compound.values[0], outcome.y)[0, 1] > 0.4


def test_components_of_equal_variance_do_not_depend_on_row_order():
    table, outcome = correlated(width=4, levels={0: 9})
    rows = np.random.default_rng(0).permutation(table.rows)
    first = pca(table, outcome).derive(np.arange(4))
    second = pca(table.take(rows), outcome.take(rows)).derive(np.arange(4))
    assert_allclose(first.apply(table).values, second.apply(table).values, atol=1e-9)
