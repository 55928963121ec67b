import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from statsmodels.duration.survfunc import survdiff

import clinrank
from clinrank.core.outcome import Target
from clinrank.core.table import Column, Table
from clinrank.methods.auto import auto
from clinrank.stats.adjustment import adjustment
from clinrank.stats.tails import cauchy_combination
from testbed.samples import (
    classes_of,
    continuous_of,
    mixed_sample,
    outcome_from,
    survival_of,
    table_of,
)
from tests.support import CASES

every_target = pytest.mark.parametrize("target", Target)


def selected(scores):
    return set(np.flatnonzero(scores.q <= 0.05))


def among_noise(columns, signal, target=Target.BINARY, width=30, **extra):
    rng = np.random.default_rng(1)
    matrix = np.column_stack([*columns, rng.normal(size=(len(signal), width))])
    return auto(table_of(matrix), replace(outcome_from(signal, target, rng), **extra))


def p_value(column, outcome, levels=None):
    return np.exp(auto(table_of(column[:, None], levels), outcome).log_p[0])


@pytest.mark.parametrize(
    ("rows", "events", "carriers", "both"),
    [
        (300, 6, 10, 3),
        (2000, 20, 5, 2),
        (40, 20, 20, 17),
        (300, 3, 3, 3),
        (5000, 50, 500, 20),
        (50_000, 1000, 1, 1),
        (50_000, 1000, 250, 18),
    ],
)
def test_a_flags_tail_is_close_to_fishers_exact_mid_p(rows, events, carriers, both):
    flag = np.roll(np.arange(rows) < carriers, events - both) * 1.0
    exact = stats.hypergeom(rows, events, carriers)
    mid_p = 2 * exact.sf(both) + exact.pmf(both)
    assert 0.4 < p_value(flag, classes_of(np.arange(rows) < events)) / mid_p < 2.2


def test_a_flag_that_nearly_repeats_a_covariate_has_only_its_few_rows_of_evidence():
    sex, y = np.arange(5000) % 2, np.arange(5000) % 100 < 2
    flag = sex.copy()
    flag[[0, 100, 2, 4, 6]] = 1  # Two of the five rows that differ have the event.
    found = p_value(flag, classes_of(y, covariates=table_of(sex[:, None], {0: 2})))
    exact = stats.hypergeom(2500, 50, 5)
    assert 0.4 < found / (2 * exact.sf(2) + exact.pmf(2)) < 2.5


def test_a_flag_within_strata_matches_the_mantel_haenszel_test():
    rng = np.random.default_rng(0)
    site = np.arange(3000) // 6
    severity = rng.normal(size=500)[site]
    flag = severity + rng.logistic(size=3000) > 0
    y = severity + 0.25 * flag + rng.logistic(size=3000) > 0
    tables = np.bincount(4 * site + 2 * flag + y).reshape(-1, 2, 2).transpose(1, 2, 0)
    expected = sm.stats.StratifiedTable(tables).test_null_odds().pvalue
    assert expected < 0.05
    assert p_value(flag, classes_of(y, strata=site)) == pytest.approx(expected, rel=0.1)


def test_delayed_entry_matches_the_log_rank_test():
    rng = np.random.default_rng(0)
    flag = rng.random(1500) < 0.5
    entry = rng.uniform(0, 1, 1500) + 0.2 * flag
    time, event = entry + rng.exponential(np.exp(-0.2 * flag)), rng.random(1500) < 0.7
    expected = survdiff(time, event, flag, entry=entry)[1]
    found = p_value(flag, survival_of(event, time, entry=entry))
    assert np.log(found) == pytest.approx(np.log(expected), rel=0.1)


def test_combined_p_values_are_uniform_and_one_test_keeps_its_own():
    p = np.random.default_rng(0).random((100_000, 4))
    combined = np.exp(cauchy_combination(np.log(p), np.array([0.7, 0.1, 0.1, 0.1])))
    assert np.mean(combined < 0.01) == pytest.approx(0.01, rel=0.1)
    own = np.array([[-0.5, -3], [-40, -900], [-2000, -1]])
    assert_allclose(cauchy_combination(own, np.array([1.0, 0])), own[:, 0])


Z = np.random.default_rng(0).normal(size=(3, 1500))
CODES = np.digitize(Z[0], [-1.2, -0.6, -0.2, 0.2, 0.6, 1.2])
PATTERNS = {
    "a trend": (Z[0], 0.8 * Z[0]),
    "U-shaped": (Z[0], 0.6 * Z[0] ** 2),
    "a step": (Z[0], 1.5 * (Z[0] > 0.5)),
    "mostly at low values": (-np.exp(Z[0]), 0.3 * np.exp(Z[0])),
    "rises and falls": (Z[0], 1.5 * np.exp(-10 * (Z[0] - 0.5) ** 2)),
    "differs between its two values": (Z[0] > 2, 4.0 * (Z[0] > 2)),
    "differs between levels": (CODES, 1.2 * (CODES % 2)),
    "informative gaps": (np.where(Z[1] > 0.5, np.nan, Z[0]), 1.2 * (Z[1] > 0.5)),
}


@every_target
@pytest.mark.parametrize("words", PATTERNS)
def test_each_pattern_is_found(words, target):
    column, signal = PATTERNS[words]
    scores = among_noise([column], signal, target)
    assert scores.order[0] == 0
    assert scores.q[0] < 1e-3
    if target is Target.CONTINUOUS:
        assert scores.notes[0] == words


def test_a_columns_evidence_does_not_depend_on_the_other_columns():
    table, outcome = mixed_sample()
    alone = [auto(table.select([position]), outcome).value[0] for position in range(table.width)]
    assert_allclose(auto(table, outcome).value, alone, atol=1e-4)


def test_ordered_classes_are_tested_along_their_order():
    y = np.digitize(0.25 * Z[0] + Z[1], np.linspace(-1.5, 1.5, 9))
    ordered = p_value(Z[0] > 0, classes_of(y, ordered=True))
    assert ordered < p_value(Z[0] > 0, classes_of(y)) / 100


def test_a_heap_of_far_values_is_a_level_beside_the_trend():
    y = classes_of(Z[0] + Z[1] > 0)
    values = np.where(Z[0] < -0.8, 999, Z[0])[None]
    heaped = auto(Table([Column("size", heaps=((999, 999),))], values), y)
    as_missing = auto(table_of(np.where(values == 999, np.nan, values).T), y)
    assert heaped.value == pytest.approx(as_missing.value)


def designs(rows, rng):
    site, age = np.arange(rows) // 8, rng.normal(size=(rows, 1))
    return {
        "plain": {},
        "covariates": {"covariates": table_of(age)},
        "strata": {"strata": site},
        "patients": {"groups": np.arange(rows) // 2, "covariates": table_of(age)},
    }


@every_target
def test_sparse_flags_score_as_dense_ones(target):
    rng = np.random.default_rng(0)
    flags = (rng.random((20, 800)) < np.linspace(0, 0.1, 20)[:, None]) * 1.0
    dense = table_of(np.vstack([flags, rng.normal(size=800)]).T)
    stored = Table(dense.columns, dense.dense[20:], sparse.csr_array(flags), np.arange(21) < 20)
    for design in designs(800, rng).values():
        outcome = replace(outcome_from(2 * flags[5] + flags[15], target, rng), **design)
        assert_allclose(auto(stored, outcome).value, auto(dense, outcome).value, atol=0.02)


@every_target
def test_adjusting_drops_what_only_follows_a_curved_covariate(target):
    age = Z[0]
    columns, signal = [age**2 + 0.3 * Z[1], Z[2] + age, age], age**2 + 0.7 * Z[2]
    assert selected(among_noise(columns, signal, target, width=0)) >= {0, 1}
    adjusted = among_noise(columns, signal, target, width=0, covariates=table_of(age[:, None]))
    assert selected(adjusted) == {1}


@every_target
def test_copies_of_a_patients_row_add_no_evidence(target):
    table, outcome = mixed_sample(target)
    table, groups = table.select([1, 2, 6]), np.repeat(np.arange(200), np.arange(200) % 7 + 1)
    copied = auto(table.take(groups), replace(outcome.take(groups), groups=groups))
    assert_allclose(copied.value, auto(table, outcome).value, atol=0.5)


@pytest.fixture
def fresh_rng():
    """A seed that changes with the method's code, so that the code cannot be tuned to it."""
    folder = Path(auto.__code__.co_filename).parent
    source = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return np.random.default_rng(zlib.crc32(source))


def assert_uniform_tail(log_p):
    """The margin is wide, since the columns of one table share its outcome."""
    p = np.exp(log_p[~np.isnan(log_p)])
    for level in (1e-2, 1e-3, 1e-5):
        assert np.sum(p < level) <= stats.binom.isf(1e-5, len(p), 2 * level)


@pytest.mark.parametrize("classes", [2, 20])
def test_sparse_noise_holds_its_level(classes, fresh_rng):
    rows = 8000 // (1 + classes // 10)
    y = fresh_rng.random(rows) < 0.02 if classes == 2 else fresh_rng.integers(0, classes, rows)
    flags = fresh_rng.random((rows, 1000)) < 0.005
    assert_uniform_tail(auto(table_of(flags), classes_of(y)).log_p)


@every_target
@pytest.mark.parametrize("wards", [1, 60])
def test_noise_that_follows_many_small_sites_holds_its_level(target, wards, fresh_rng):
    rng = fresh_rng
    site, ward = np.arange(1800) // 12, rng.integers(0, wards, 1800)
    severity = rng.normal(size=150)[site] + rng.normal(size=wards)[ward]
    matrix = severity[:, None] + rng.normal(size=(1800, 300))
    matrix[:, 100:] = matrix[:, 100:] > severity.mean() + rng.uniform(0, 4, 200)
    covariates = table_of(np.c_[site, ward], {0: 150, 1: wards})
    outcome = outcome_from(severity, target, rng)
    if target is Target.MULTICLASS:
        outcome = classes_of(
            (severity[:, None] * [0, 1, 0.5] + rng.gumbel(size=(1800, 3))).argmax(1)
        )
    outcome = replace(outcome, covariates=covariates)
    assert_uniform_tail(auto(table_of(matrix), outcome).log_p)


@pytest.mark.parametrize(("rows", "sites"), [(6000, 30), (450, 150)])
def test_a_count_that_multiplies_site_and_age_holds_its_level(rows, sites, fresh_rng):
    rng = fresh_rng
    site, age = np.arange(rows) % sites, rng.normal(size=rows)
    cause = rng.normal(size=sites)[site] + age
    matrix = 0.3 * cause[:, None] + rng.normal(size=(rows, 400)) > rng.uniform(1, 3, 400)
    count = rng.poisson(0.1 * np.exp(0.7 * cause))
    outcome = continuous_of(count, strata=site, covariates=table_of(age[:, None]))
    assert_uniform_tail(auto(table_of(matrix), outcome).log_p)


@every_target
def test_noise_in_repeated_patients_holds_its_level(target, fresh_rng):
    rng = fresh_rng
    patient = np.repeat(np.arange(100), rng.integers(1, 9, 100))
    matrix = rng.normal(size=(100, 600))[patient]
    matrix += rng.normal(size=matrix.shape) * rng.uniform(0, 1, 600)
    matrix[:, 300:] = matrix[:, 300:] > 1.5
    outcome = outcome_from(3 * rng.normal(size=100)[patient], target, rng)
    assert_uniform_tail(auto(table_of(matrix), replace(outcome, groups=patient)).log_p)


def test_many_levels_are_conditioned_on_and_a_second_such_category_is_not_wasted():
    rng = np.random.default_rng(0)
    site, ward, sex = np.arange(3000) // 20, rng.integers(0, 60, 3000), np.arange(3000) % 2

    def adjusted(*columns):
        found = adjustment(np.array(columns, float), np.ones(len(columns), bool), None, 3000)
        return len(found.terms), found.strata.max() + 1

    assert adjusted(site, sex) == (1, 150)
    assert adjusted(site, site // 5) == (0, 150)
    assert adjusted(site, ward) == (59, 150)


@every_target
def test_row_order_does_not_matter(target):
    rng = np.random.default_rng(0)
    table, outcome = mixed_sample(target)
    for design in designs(200, rng).values():
        outcome, rows = replace(outcome, **design), rng.permutation(200)
        first, second = auto(table, outcome), auto(table.take(rows), outcome.take(rows))
        assert_allclose(first.value, second.value, rtol=1e-9, atol=1e-9)
        assert_array_equal(first.order, second.order)


@pytest.mark.filterwarnings("error")
@every_target
def test_tiny_and_degenerate_tables_are_scored_or_explained(target):
    rng = np.random.default_rng(0)
    for _ in range(60):
        rows = rng.integers(2, 30)
        matrix = rng.choice([0, 1, 2, np.nan][: rng.integers(1, 5)], (rows, 3))
        outcome = outcome_from(50 * np.nan_to_num(matrix[:, 0]), target, rng)
        if rng.random() < 0.3:
            outcome = replace(outcome, groups=np.arange(rows) // 3)
        if rng.random() < 0.3:
            outcome = replace(outcome, covariates=table_of(np.nan_to_num(matrix[:, 1:])))
        if rng.random() < 0.3:
            outcome = replace(outcome, strata=np.arange(rows) // rng.integers(1, 5))
        scores = auto(table_of(matrix), outcome)
        for column, value in enumerate(scores.value):
            assert 0 <= value < np.inf or scores.notes[column].startswith("not scored")


def test_integer_codes_are_seen_as_a_category():
    result = clinrank.rank(CASES / "coded_categories.csv", target="readmit_30d")
    assert result.features[0].name == "admission_source_code"


def test_pure_noise_selects_nothing():
    assert clinrank.rank(CASES / "wide_pure_noise.csv", target="responder").selected == []
