from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import clinrank
from benchmarks import auto_calibration as nulls
from benchmarks.cohorts import cohort
from clinrank.methods.auto import auto
from clinrank.methods.auto.baseline import Response
from clinrank.methods.auto.tails import calibrated_z
from clinrank.tables.outcome import Target
from tests.samples import classes_of, mixed_sample, outcome_from, table_of
from tests.support import CASES

every_target = pytest.mark.parametrize("target", Target)


def selected(scores):
    return set(np.flatnonzero(scores.q <= 0.05))


def among_noise(columns, signal, target=Target.BINARY, width=30, **extra):
    rng = np.random.default_rng(1)
    matrix = np.column_stack([*columns, rng.normal(size=(len(signal), width))])
    return auto(table_of(matrix), replace(outcome_from(signal, target, rng), **extra))


def one_tail(term, y):
    (baseline,) = Response(classes_of(y)).fit(np.empty((0, len(y))))
    return stats.norm.sf(calibrated_z(lambda part: term[None], np.ones(1), baseline)[0])


@pytest.mark.parametrize(
    ("rows", "events", "carriers", "both"),
    [(300, 6, 10, 3), (2000, 20, 5, 2), (40, 20, 20, 17), (300, 3, 3, 3), (5000, 50, 500, 20)],
)
def test_a_flags_tail_is_close_to_fishers_exact_mid_p(rows, events, carriers, both):
    flag = np.roll(np.arange(rows) < carriers, events - both) * 1.0
    exact = stats.hypergeom(rows, events, carriers)
    mid_p = exact.sf(both) + exact.pmf(both) / 2
    assert 0.4 < one_tail(flag, np.arange(rows) < events) / mid_p < 1.6


def test_a_skewed_terms_tail_is_close_to_that_over_all_shuffles():
    term = np.exp(stats.norm.ppf((np.arange(100) + 0.5) / 100))
    y = np.isin(np.arange(100), [80, 97, 99])
    triples = term[:, None, None] + term[:, None] + term
    i, j, k = np.indices(triples.shape)
    exact = np.mean(triples[(i < j) & (j < k)] >= term[y].sum() - 1e-9)
    assert one_tail(term, y) == pytest.approx(exact, rel=0.4)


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


@every_target
@pytest.mark.parametrize("form", [np.sign, np.positive])
def test_a_pair_that_matters_only_together_is_found(form, target):
    scores = among_noise(Z[:2], 0.8 * form(Z[0] * Z[1]), target)
    assert set(scores.order[:2]) == {0, 1} <= selected(scores)
    assert scores.notes[0] == "only together with 'x00001'"


def test_a_category_can_be_half_of_a_pair():
    rng = np.random.default_rng(0)
    ward = rng.integers(0, 3, 1500)
    outcome = outcome_from(Z[0] * np.array([-1, 1, 0])[ward], Target.BINARY, rng)
    scores = auto(table_of(np.c_[ward, Z.T], {0: 3}), outcome)
    assert (scores.q[:2] < 1e-6).all()
    assert scores.notes[0] == "only together with 'x00001'"


def test_a_wide_table_is_scanned_for_the_partner_of_a_clear_effect():
    first, second = Z[:2, :400]
    scores = among_noise([first, second], 2 * first + 2 * first * second, width=3000)
    assert list(scores.order[:2]) == [0, 1]
    assert scores.q[1] < 0.05


def test_a_weak_effect_shows_once_a_strong_one_is_allowed_for():
    signal = 8 * Z[0] + 0.3 * Z[1]
    assert 1 in selected(among_noise(Z[:2], signal, Target.CONTINUOUS))
    assert 0 not in selected(among_noise([Z[1]], signal, Target.CONTINUOUS))


def test_a_proxy_is_selected_with_less_evidence_and_a_copy_with_the_same():
    proxy = Z[0] + Z[1]
    scores = among_noise([Z[0], proxy, 2 * Z[0] + 5], 1.5 * Z[0])
    assert selected(scores) >= {0, 1, 2}
    assert scores.value[2] == pytest.approx(scores.value[0])
    assert scores.value[1] < among_noise([proxy], 1.5 * Z[0]).value[0] / 2
    assert scores.notes[1] == "a trend, largely shared with other features"


def test_the_proxy_of_a_steep_effect_ranks_below_a_weaker_effect_that_adds_to_it():
    rng = np.random.default_rng(0)
    age, glucose = rng.uniform(0, 85, 40_000), rng.normal(size=40_000)
    married = age + rng.normal(0, 8, 40_000) > 28
    stroke = rng.logistic(size=40_000) + 0.08 * age + 0.3 * glucose > 8.5
    scores = auto(table_of(np.c_[age, married, glucose]), classes_of(stroke))
    assert list(scores.order) == [0, 2, 1]
    assert scores.notes[1].endswith("largely shared with other features")


def test_a_faint_marker_survives_a_strong_one():
    y = np.arange(1500) % 2
    matrix = np.random.default_rng(0).normal(size=(1500, 30))
    matrix[:, :2] += y[:, None] * [4, 0.22]
    assert selected(auto(table_of(matrix), classes_of(y))) >= {0, 1}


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


NULLS = {
    "rare outcome": partial(nulls.events_among, 5, 300, 40),
    "wide": partial(nulls.events_among, 10, 40, 300),
    "mostly zero": nulls.mostly_zero,
    "rare classes": nulls.rare_classes,
    "unequal follow-up": nulls.unequal_follow_up,
    "repeated patients": partial(nulls.repeated_patients, None, 40, 0.3),
    "drifting together": nulls.drifting_together,
    "confounded": partial(nulls.confounded, Target.BINARY, 400),
}


@pytest.mark.parametrize("name", NULLS)
def test_noise_is_seldom_selected(name):
    selects, below_one_percent, _ = nulls.run(NULLS[name], 200)
    assert selects <= 0.08
    assert below_one_percent < 0.013


def test_the_false_discovery_rate_holds_beside_true_predictors():
    false_shares, recalls = [], []
    for seed in range(150):
        sample = cohort(seed, most_cells=30_000)
        chosen = auto(sample.table, sample.outcome).q <= 0.05
        false_shares.append((chosen & ~sample.truth).sum() / max(chosen.sum(), 1))
        recalls.append(chosen[sample.truth].mean())
    assert np.mean(false_shares) < 0.05
    assert np.mean(recalls) > 0.6


@pytest.mark.parametrize("name", NULLS)
def test_row_order_does_not_matter_at_the_edges(name):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        table, outcome = NULLS[name](rng)
        rows = rng.permutation(table.rows)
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
            outcome = replace(outcome, covariates=table_of(matrix[:, 1:]))
        scores = auto(table_of(matrix), outcome)
        for column, value in enumerate(scores.value):
            assert 0 <= value < np.inf or scores.notes[column].startswith("not scored")


def test_integer_codes_are_seen_as_a_category():
    result = clinrank.rank(CASES / "coded_categories.csv", target="readmit_30d")
    assert result.features[0].name == "admission_source_code"


def test_pure_noise_selects_nothing():
    assert clinrank.rank(CASES / "wide_pure_noise.csv", target="responder").selected == []
