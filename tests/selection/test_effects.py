from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special, stats
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.stats.contingency_tables import StratifiedTable

import clinrank
from clinrank.core.outcome import Target
from clinrank.core.table import Column, Table
from clinrank.methods.auto import auto
from clinrank.selection.effects.describing import describe
from testbed.samples import classes_of, outcome_from, survival_of, table_of
from tests.support import CASES

ROWS = 1500


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "age": rng.normal(65, 12, ROWS).round(),
            "haemoglobin": rng.normal(13, 2, ROWS).round(1),
            "sodium": rng.normal(139, 4, ROWS).round(),
            "smoker": rng.choice(["No", "Yes"], ROWS),
            "ward": rng.choice(["east", "north", "west"], ROWS),
            "noise": rng.normal(size=ROWS).round(2),
        }
    )
    frame["haematocrit"] = (3 * frame.haemoglobin + rng.normal(0, 3, ROWS)).round(1)
    risk = (
        0.05 * (frame.age - 65)
        - 0.4 * (frame.haemoglobin - 13)
        + 0.05 * (frame.sodium - 139) ** 2
        + 0.8 * (frame.smoker == "Yes")
        + 1.0 * (frame.ward == "north")
    )
    return frame, risk, (rng.random(ROWS) < special.expit(risk - 2.5)).astype(int)


def described(frame, **spec):
    spec = {"methods": ["anova_f"], "describe": 50, "bootstraps": 0} | spec
    return {f.name: f for f in clinrank.rank(frame, target="y", **spec).features}


def numbers(effect):
    return [effect.value, effect.ci_low, effect.ci_high]


def expected(fit, term, step):
    return np.array([fit.params[term], *fit.conf_int().loc[term]]) * step


def test_directions(cohort):
    frame, _, y = cohort
    found = {name: feature.direction for name, feature in described(frame.assign(y=y)).items()}
    assert found == {
        "age": "higher",
        "haemoglobin": "lower",
        "haematocrit": "lower",
        "sodium": "u_shaped",
        "smoker": "higher",
        "ward": "varies",
        "noise": "unclear",
    }


def test_a_measurement_gets_an_odds_ratio_and_a_flag_a_risk_ratio(cohort):
    frame = cohort[0].assign(y=cohort[2])
    features = described(frame)
    age = features["age"].effect
    assert (age.measure, age.step, age.contrast) == ("odds_ratio", 10, "per 10 higher")
    fit = smf.logit("y ~ age", frame).fit(disp=0)
    assert numbers(age) == pytest.approx(np.exp(expected(fit, "age", 10)), rel=1e-6)
    risk = frame.groupby("smoker").y.mean()
    assert features["smoker"].effect.value == pytest.approx(risk["Yes"] / risk["No"])
    assert features["ward"].effect.contrast == "north against the rest"


def test_effects_use_all_rows_when_down_sampling(cohort):
    frame = cohort[0].assign(y=cohort[2])
    assert (
        described(frame, balance="downsample")["smoker"].effect == described(frame)["smoker"].effect
    )


def test_effects_allow_for_covariates_and_repeated_patients(cohort):
    frame = cohort[0].assign(y=cohort[2], patient=np.arange(ROWS))
    frame = pd.concat([frame, frame[:700].assign(noise=0.0)], ignore_index=True)
    effect = described(frame, methods=["auto"], group="patient", adjust_for=["smoker"])[
        "age"
    ].effect
    clusters = {"groups": frame.patient, "use_correction": False}
    fit = smf.logit("y ~ age + smoker", frame).fit(disp=0, cov_type="cluster", cov_kwds=clusters)
    assert numbers(effect) == pytest.approx(np.exp(expected(fit, "age", 10)), rel=1e-6)


def test_a_continuous_outcome_gets_a_mean_difference(cohort):
    frame = cohort[0].assign(y=cohort[1] + np.random.default_rng(0).normal(size=ROWS))
    effect = described(frame)["age"].effect
    fit = smf.ols("y ~ age", frame).fit(cov_type="HC3")
    assert effect.measure == "mean_difference"
    assert numbers(effect) == pytest.approx(expected(fit, "age", 10))


def test_time_to_event_gets_a_hazard_ratio(cohort):
    frame, risk, _ = cohort
    rng = np.random.default_rng(0)
    event, censored = rng.exponential(np.exp(-risk)), rng.exponential(0.5, ROWS)
    frame = frame.assign(y=(event < censored).astype(int), days=np.minimum(event, censored))
    effect = described(frame, methods=["auto"], task="survival", time="days")["age"].effect
    fit = smf.phreg("days ~ age", frame, status=frame.y).fit()
    assert effect.measure == "hazard_ratio"
    assert numbers(effect) == pytest.approx(np.exp(10 * np.r_[fit.params, fit.conf_int()[0]]))


def test_many_classes_name_the_one_that_is_described(cohort):
    frame = cohort[0]
    y = np.where(
        frame.age + 8 * frame.noise > 78, "frail", np.array(["a", "b"])[np.arange(ROWS) % 2]
    )
    age = described(frame.assign(y=y))["age"]
    assert (age.outcome_class, age.direction) == ("frail", "higher")


def test_shape_is_the_rate_in_the_bins_that_it_names(cohort):
    frame = cohort[0].assign(y=cohort[2])
    frame.loc[:99, "age"] = np.nan
    shape = described(frame)["age"].shape
    assert sum(part.rows for part in shape) == ROWS
    lowest = frame.y[frame.age <= float(shape[0].label.removeprefix("up to "))]
    assert (shape[0].rows, shape[0].value) == (len(lowest), pytest.approx(lowest.mean()))
    assert (shape[-1].label, shape[-1].value) == ("missing", pytest.approx(frame.y[:100].mean()))


def test_groups_of_under_five_patients_are_neither_shown_nor_left_to_subtraction(cohort):
    frame = cohort[0].assign(y=cohort[2], patient=np.arange(ROWS), allele=0)
    frame.loc[:9, ["ward", "patient", "allele"]] = ["secure-unit", 3, 1]
    frame.loc[20:21, "age"] = np.nan
    spec = {"group": "patient", "describe": 50, "methods": ["anova_f", "risk_ratio"]}
    result = clinrank.rank(frame, target="y", **spec)
    assert "secure-unit" not in result.model_dump_json()
    features = {feature.name: feature for feature in result.features}
    assert features["allele"].shape is None
    assert features["allele"].effect is None
    for name in ("ward", "age"):
        assert sum(part.rows for part in features[name].shape) == ROWS
        assert min(part.rows for part in features[name].shape) > 10


def test_a_feature_names_the_higher_one_that_it_repeats(cohort):
    frame = cohort[0].assign(y=cohort[2])
    frame["wing"] = frame.ward.map({"east": "outer", "north": "inner", "west": "outer"})
    features = described(frame)
    repeats = {name: f.repeats.name for name, f in features.items() if f.repeats}
    assert repeats == {"haematocrit": "haemoglobin", "ward": "wing"}
    rho = stats.spearmanr(frame.haemoglobin, frame.haematocrit).statistic
    assert features["haematocrit"].repeats.correlation == pytest.approx(rho, abs=1e-6)
    assert features["ward"].repeats.correlation == pytest.approx(1)


def test_a_grade_that_separates_the_outcomes_still_has_a_direction():
    grade = np.repeat([0, 1, 2, 3, 5], [200, 30, 30, 30, 1])
    frame = pd.DataFrame({"grade": grade, "y": (grade > 0) | (np.arange(len(grade)) % 4 == 0)})
    feature = described(frame)["grade"]
    assert (feature.direction, feature.effect.contrast) == ("higher", "the higher values against 0")
    assert feature.effect.bound == "at_least"
    assert 2 < feature.effect.value < 4


def test_values_and_being_missing_each_get_their_effect(cohort):
    frame, _, y = cohort
    draw = np.random.default_rng(4).random(ROWS)
    telling, random = draw < np.where(y, 0.5, 0.05), draw > 0.8
    ratio = y[telling].mean() / y[~telling].mean()
    found = described(
        frame.assign(y=y, age=frame.age.mask(telling), noise=frame.noise.mask(telling))
    )
    age, noise = found["age"], found["noise"]
    assert (age.direction, age.effect.contrast) == ("higher", "per 10 higher")
    assert age.missing_effect.value == pytest.approx(ratio)
    assert (noise.direction, noise.effect.contrast) == ("varies", "missing against the rest")
    assert described(frame.assign(y=y, age=frame.age.mask(random)))["age"].missing_effect is None


def described_alone(values, outcome, heaps=()):
    table = Table([Column("x", heaps=heaps)], np.array([values], np.float64))
    return describe(table, outcome, auto(table, outcome).q)[0][0]


def case(name, target, **spec):
    result = clinrank.rank(CASES / name, target=target, bootstraps=0, cutoff="fdr", **spec)
    return {feature.name: feature for feature in result.features}


@pytest.mark.parametrize("spec", [{"adjust_for": ["hospital"]}, {"strata": "hospital"}])
def test_many_small_sites_give_the_conditional_odds_ratio(spec):
    drug = case("designs/numbered_hospitals.csv", "died", **spec)["drug"]
    frame = pd.read_csv(CASES / "designs/numbered_hospitals.csv")
    tables = np.bincount(
        4 * frame.hospital.factorize()[0] + 2 * frame.drug + frame.died,
        minlength=4 * frame.hospital.nunique(),
    )
    pooled = StratifiedTable(tables.reshape(-1, 2, 2).transpose(1, 2, 0))
    assert (drug.selected, drug.direction) == (False, "unclear")
    assert drug.effect.ci_low < 1 < drug.effect.ci_high
    assert drug.effect.value == pytest.approx(pooled.oddsratio_pooled, rel=0.02)


def test_matched_sets_match_conditional_logistic_regression():
    rng = np.random.default_rng(0)
    sets, (x, other) = np.arange(300) // 3, rng.integers(0, 3, (2, 300))
    pull = (x + other + rng.gumbel(size=300)).reshape(-1, 3)
    y = (pull == pull.max(axis=1, keepdims=True)).ravel()
    found = described_alone(x, classes_of(y, strata=sets, covariates=table_of(other[:, None])))
    fit = ConditionalLogit(y, np.c_[x, other], groups=sets).fit(method="newton", disp=0)
    assert found["effect"].contrast == "per 1 higher"
    limits = np.exp([fit.params[0], *fit.conf_int()[0]])
    assert numbers(found["effect"]) == pytest.approx(limits, rel=1e-4)


def test_two_covariates_of_many_levels_leave_no_false_effect():
    rng = np.random.default_rng(0)
    site, ward = np.arange(4500) // 30, rng.integers(0, 80, 4500)
    severity = rng.normal(size=150)[site] + rng.normal(size=80)[ward]
    drug, y = severity + rng.logistic(size=(2, 4500)) > 0
    covariates = table_of(np.c_[site, ward], {0: 150, 1: 80})
    effect = described_alone(drug, classes_of(y, covariates=covariates))["effect"]
    assert 0.7 < effect.ci_low < 1 < effect.ci_high < 1.4


def test_a_covariate_that_bends_is_adjusted_for_as_a_curve():
    rng = np.random.default_rng(0)
    age = rng.normal(size=3000)
    drug, y = age**2 + rng.logistic(size=(2, 3000)) > 1
    effect = described_alone(drug, classes_of(y, covariates=table_of(age[:, None])))["effect"]
    assert effect.ci_low < 1 < effect.ci_high


def test_delayed_entry_and_strata_match_cox_regression():
    rng = np.random.default_rng(0)
    x, site = rng.random(600) < 0.5, np.arange(600) % 3
    entry = rng.random(600) + x
    time, event = entry + rng.exponential(np.exp(site - 0.6 * x)), rng.random(600) < 0.7
    found = described_alone(x, survival_of(event, time, entry=entry, strata=site))
    fit = PHReg(time, x[:, None] * 1.0, event, entry=entry, strata=site).fit()
    assert numbers(found["effect"]) == pytest.approx(np.exp(np.r_[fit.params, fit.conf_int()[0]]))
    rate = event[x].sum() / (time - entry)[x].sum()
    assert found["shape"][1].value == pytest.approx(rate)
    assert found["shape"][1].relative_rate == pytest.approx(
        rate * (time - entry).sum() / event.sum()
    )


def test_a_count_follows_its_order():
    drug = case("designs/count_outcome.csv", "exacerbations")["drug"]
    means = pd.read_csv(CASES / "designs/count_outcome.csv").groupby("drug").exacerbations.mean()
    assert (drug.direction, drug.outcome_class) == ("lower", None)
    assert drug.effect.value == pytest.approx(means[1] - means[0], rel=0.02)


def test_repeated_rows_keep_the_risk_ratio_and_add_no_precision():
    rng = np.random.default_rng(0)
    flag = rng.random(1000) < 0.3
    outcome = classes_of(rng.random(1000) < 0.2 + 0.2 * flag)
    once = described_alone(flag, outcome)["effect"]
    for rows, tolerance in (np.arange(1004) % 1000, 0.02), (np.arange(3000) % 1000, 1e-6):
        again = described_alone(flag[rows], classes_of(outcome.y[rows], groups=rows))["effect"]
        assert again.measure == "risk_ratio"
        assert numbers(again) == pytest.approx(numbers(once), rel=tolerance)


@pytest.mark.parametrize(("count", "heaps"), [(2, ()), (150, ((300, 300),))])
def test_far_values_do_not_steer_an_effect(cohort, count, heaps):
    frame = cohort[0].assign(y=cohort[2])
    found = described_alone(frame.age.mask(frame.index < count, 300), classes_of(frame.y), heaps)
    fit = smf.logit("y ~ age", frame[count:]).fit(disp=0)
    assert numbers(found["effect"]) == pytest.approx(np.exp(expected(fit, "age", 10)), rel=1e-6)
    assert (found["shape"][-1].label == "300") == bool(heaps)


def test_a_large_tables_pooled_fit_is_the_exact_one():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.lognormal(size=30_000)})
    frame["y"] = (0.3 * frame.x + rng.logistic(size=30_000) > 2).astype(int)
    effect = described_alone(frame.x, classes_of(frame.y))["effect"]
    fit = smf.logit("y ~ x", frame).fit(disp=0)
    assert numbers(effect) == pytest.approx(np.exp(expected(fit, "x", effect.step)), rel=1e-4)


@pytest.mark.parametrize(("scale", "step"), [([0, 0, 0, 0, 0, 0, 0, 0.5, 1], 0.5), ([0, 3, 6], 3)])
def test_a_step_is_one_that_the_scale_can_take(cohort, scale, step):
    values = np.random.default_rng(0).choice(scale, ROWS)
    assert described_alone(values, classes_of(cohort[2]))["effect"].step == step


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", Target)
@pytest.mark.parametrize("adjusted", [False, True])
def test_the_q_value_the_effect_and_the_direction_agree(target, adjusted):
    rng = np.random.default_rng(0)
    z, age = rng.normal(size=(700, 40)), rng.normal(size=(700, 1))
    signal = z[:, 0] ** 2 + 2 * (z[:, 1] > 1.3) + np.sin(3 * z[:, 2]) + z[:, 3:12].sum(axis=1) / 3
    matrix = z + adjusted * age / 2
    matrix[:, 3::4] = np.exp(2 * matrix[:, 3::4])
    matrix[:, 4::4] = matrix[:, 4::4] > 1
    matrix[:, 5::4] = np.digitize(matrix[:, 5::4], [-1, 0, 1])
    matrix[:, 6::4][z[:, 6::4] > 1] = np.nan
    table, outcome = table_of(matrix, {5: 4, 17: 4}), outcome_from(signal + age[:, 0], target, rng)
    if adjusted:
        outcome = replace(outcome, covariates=table_of(age), groups=np.arange(700) // 2)
    q = auto(table, outcome).q
    assert (q < 0.001).any()
    for own, found in zip(q, describe(table, outcome, q)[0], strict=True):
        effect, direction = found["effect"], found["direction"]
        none = 0 if effect.measure == "mean_difference" else 1
        assert own <= 0.05 or direction == "unclear"
        assert own >= 0.01 or not effect.ci_low <= none <= effect.ci_high
        assert direction != "higher" or effect.ci_low > none
        assert direction != "lower" or effect.ci_high < none


def test_small_cells_are_given_as_bounds():
    shape = {part.label: part for part in case("designs/small_cells.csv", "event")["group"].shape}
    assert (shape["B"].value, shape["B"].bound) == (None, "under 5 of 24")
    assert (shape["C"].value, shape["C"].bound) == (None, "all but under 5 of 6")


@pytest.mark.parametrize("sizes", [(300, 60), (300, 60, 200)])
def test_nothing_shown_depends_on_what_a_small_cell_holds(sizes):
    level = np.repeat(np.arange(len(sizes)), sizes)
    table, place = table_of(level[:, None], {0: len(sizes)}), np.arange(len(level))
    shown = []
    for few in range(5):
        y = (place < 120 - few) | ((place >= 300) & (place < 300 + few)) | (place >= 480)
        shown.append(describe(table, classes_of(y))[0][0])
    assert shown[0]["effect"].bound == "at_most"
    assert all(one == shown[0] for one in shown)


def test_the_table_of_patients_by_outcome(cohort):
    frame = cohort[0].assign(y=cohort[2])
    frame.loc[:99, "sodium"] = np.nan
    features, events = described(frame), frame[frame.y == 1]
    everyone, _, of_events = features["sodium"].by_outcome
    assert (everyone.outcome, everyone.rows, of_events.rows) == (None, ROWS, len(events))
    figures = [getattr(of_events, name) for name in ("mean", "sd", "lower_quartile", "median")]
    assert figures == pytest.approx(
        events.sodium.describe()[["mean", "std", "25%", "50%"]], abs=0.01
    )
    assert [(one.label, one.rows) for one in of_events.levels] == [("missing", frame.y[:100].sum())]
    wards = {one.label: one.rows for one in features["ward"].by_outcome[2].levels}
    assert wards == events.ward.value_counts().to_dict()


def test_a_late_feature_is_compared_with_the_top_ones():
    matrix = np.random.default_rng(0).normal(size=(60, 450))
    matrix[:, 430] = -matrix[:, 3]
    found, _ = describe(table_of(matrix), classes_of(np.arange(60) % 2))
    assert (found[430]["repeats"].name, found[430]["repeats"].correlation) == ("x00003", -1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", Target)
def test_tiny_and_degenerate_tables_are_described_without_a_fault(target):
    rng = np.random.default_rng(0)
    for _ in range(40):
        rows = rng.integers(2, 70)
        matrix = rng.choice([0, 1, np.nan, 2, 50][: rng.integers(1, 6)], (rows, 3))
        outcome = outcome_from(50 * np.nan_to_num(matrix[:, 0]), target, rng)
        designs = {
            "groups": np.arange(rows) // 2,
            "covariates": table_of(np.nan_to_num(matrix[:, 1:])),
            "strata": np.arange(rows) // rng.integers(1, 9),
        }
        outcome = replace(outcome, **{k: v for k, v in designs.items() if rng.random() < 0.3})
        table = table_of(matrix)
        for found in describe(table, outcome, auto(table, outcome).q)[0]:
            assert all(part.rows >= 5 for part in found.get("shape", []))


def test_a_few_huge_costs_do_not_hide_the_direction_that_the_test_found():
    rng = np.random.default_rng(0)
    drug = np.arange(800) % 2
    cost = np.exp(rng.normal(size=800) - 0.7 * drug)
    cost[[1, 3]] = 900, 1_400
    [feature] = clinrank.rank(pd.DataFrame({"drug": drug, "y": cost}), "y", bootstraps=0).features
    assert feature.direction == "lower"
    assert feature.effect.ci_high < 0
    assert feature.effect.contrast == "1 against 0, with extreme outcomes capped"


def test_a_small_cells_complement_is_not_shown():
    result = clinrank.rank(CASES / "designs/small_cells.csv", "event", bootstraps=0)
    small = [
        (feature, part.label)
        for feature in result.features
        for part in feature.shape or []
        if part.bound
    ]
    assert small
    for feature, label in small:
        counts = [level for group in feature.by_outcome[1:] for level in group.levels]
        assert all(level.rows is None for level in counts if level.label == label)


def test_a_covariates_unit_changes_nothing(cohort):
    frame = cohort[0][["age", "sodium"]].assign(y=cohort[0].haemoglobin + cohort[0].sodium / 9)
    usual, tiny = (
        clinrank.rank(frame.assign(age=frame.age * unit), "y", adjust_for="age")
        for unit in (1.0001, 1e-200)
    )
    assert tiny.selected == usual.selected == ["sodium"]
