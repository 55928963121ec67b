"""The neighbour and spacing estimators against scikit-learn, their formulas and known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from clinrank.methods.information.mutual_info import MutualInfoOptions
from clinrank.methods.information.spacing_mutual_info import SpacingOptions
from testbed.samples import classes_of, continuous_of, mixed_sample, outcome_from, table_of

neighbours, spacing = RANKERS["mutual_info"].score, RANKERS["spacing_mutual_info"].score


@pytest.mark.parametrize("k", [1, 3, 7])
@pytest.mark.parametrize("target", [Target.BINARY, Target.MULTICLASS, Target.CONTINUOUS])
def test_without_ties_each_column_has_scikit_learns_value_on_its_own_rows(target, k):
    rng = np.random.default_rng(k)
    matrix = rng.normal(size=(400, 4))
    matrix[:, 3] = rng.integers(0, 4, 400)
    outcome = outcome_from(2 * matrix[:, :3].sum(axis=1) + 3 * (matrix[:, 3] == 1), target, rng)
    matrix[:, 1] = np.exp(matrix[:, 1])
    matrix[:60, 2] = matrix[30:70, 3] = np.nan
    peer = mutual_info_regression if target is Target.CONTINUOUS else mutual_info_classif
    expected = [
        peer(x[own, None], outcome.y[own], discrete_features=j == 3, n_neighbors=k, random_state=0)
        for j, (x, own) in enumerate(zip(matrix.T, ~np.isnan(matrix.T), strict=True))
    ]
    ours = neighbours(table_of(matrix, {3: 4}), outcome, MutualInfoOptions(neighbours=k))
    assert_allclose(ours.value, np.ravel(expected), atol=1e-9)


def test_a_row_alone_in_its_class_is_left_out():
    rng = np.random.default_rng(0)
    y = np.append(rng.integers(0, 2, 100), 2)
    x = (rng.normal(size=101) + 2 * y % 4)[:, None]
    assert_allclose(neighbours(table_of(x), classes_of(y)).value, mutual_info_classif(x, y))


@pytest.mark.parametrize("step", [0.03, 0.1, 1.0, 5.0])
def test_ties_come_close_to_the_mean_over_jitters(step):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 150)
    x = ((rng.normal(size=150) + 1.5 * y) / step).round()[:, None] * step
    jittered = neighbours(table_of(x + 1e-7 * rng.normal(size=(150, 1000))), classes_of(y)).value
    ours = neighbours(table_of(x), classes_of(y)).value[0]
    assert ours == pytest.approx(jittered.mean(), abs=0.002)


@pytest.mark.parametrize("x_step", [1e-9, 0.1, 0.5])
@pytest.mark.parametrize("y_step", [1e-9, 0.05, 0.5])
def test_rounded_numbers_keep_their_known_information(x_step, y_step):
    rng = np.random.default_rng(0)
    y = rng.normal(size=2000)
    x = (0.6 * y[:, None] + 0.8 * rng.normal(size=(2000, 10))) / x_step
    y = (y / y_step).round() * y_step
    # Rounding acts much like noise with a variance of step**2 / 12.
    known = -np.log(1 - 0.36 / (1 + x_step**2 / 12) / (1 + y_step**2 / 12)) / 2
    ours = neighbours(table_of(x.round()), continuous_of(y)).value
    assert ours.mean() == pytest.approx(known, abs=0.025)


@pytest.mark.parametrize("target", [Target.MULTICLASS, Target.CONTINUOUS])
def test_units_do_not_decide_which_distances_tie(target):
    table, outcome = mixed_sample(target)
    x = (table.values[0] * 10).round()
    value = neighbours(table_of(np.column_stack([x, x / 10, 7.1 + x / 100])), outcome).value
    assert_allclose(value, value[0], atol=1e-9)


def spacing_entropy(x):
    m = round(len(x) ** 0.5)
    ordered = np.sort(x)
    return np.log((len(x) + 1) * (ordered[m:] - ordered[:-m]) / m).mean()


@pytest.mark.parametrize(("scale", "on"), [("values", np.asarray), ("ranks", stats.rankdata)])
def test_spacings_follow_the_published_equations(scale, on):
    table, outcome = mixed_sample(Target.MULTICLASS)
    ours = spacing(table, outcome, SpacingOptions(scale=scale)).value
    for j in (0, 5):
        own = ~np.isnan(table.values[j])
        x, y = on(table.values[j, own]), outcome.y[own]
        within = sum(np.mean(y == label) * spacing_entropy(x[y == label]) for label in range(3))
        assert ours[j] == pytest.approx(spacing_entropy(x) - within, abs=1e-12)


@pytest.mark.parametrize("scale", ["values", "ranks"])
def test_spacings_of_tied_values_give_the_information_of_their_counts(scale):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 20_000)
    x = rng.binomial(4, 0.3 + 0.3 * y)
    table = table_of(np.column_stack([x, x]), {1: 5})
    as_number, as_category = spacing(table, classes_of(y), SpacingOptions(scale=scale)).value
    assert as_category == pytest.approx(
        mutual_info_classif(x[:, None], y, discrete_features=True)[0]
    )
    assert as_number == pytest.approx(as_category, abs=0.01)


def test_skew_earns_noise_nothing_by_default():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    plain, skewed = spacing(
        table_of(np.c_[x, np.exp(3 * x)]), classes_of(rng.random(300) < 0.3)
    ).value
    assert skewed == plain
