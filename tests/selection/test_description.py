import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special, stats

import clinrank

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
    assert feature.effect.value == pytest.approx(4)


def test_gaps_are_the_effect_only_where_they_say_more_than_the_values(cohort):
    frame, _, y = cohort
    draw = np.random.default_rng(4).random(ROWS)
    telling, random = draw < np.where(y, 0.5, 0.05), draw > 0.8
    age = described(frame.assign(y=y, age=frame.age.mask(telling)))["age"]
    assert (age.direction, age.effect.contrast) == ("varies", "missing against the rest")
    assert age.effect.value == pytest.approx(y[telling].mean() / y[~telling].mean())
    assert described(frame.assign(y=y, age=frame.age.mask(random)))["age"].direction == "higher"
