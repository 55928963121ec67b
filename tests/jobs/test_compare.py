"""What changed between two jobs."""

import itertools

import numpy as np
import pandas as pd
import pytest

import clinrank
from clinrank.selection.result import RankResult


def month(seed, rows=2000, age_effect=0.05, intercept=-1.5):
    """Correlated labs, rare flags, a category and missing values."""
    rng = np.random.default_rng(seed)
    illness = rng.normal(size=rows)
    table = pd.DataFrame({f"lab_{k}": (illness + rng.normal(size=rows)).round(2) for k in range(5)})
    table = table.assign(**{f"dx_{k}": (rng.random(rows) < 0.01 * k) * 1 for k in range(1, 6)})
    table["age"] = rng.normal(65, 12, rows).round()
    table["creatinine"] = rng.lognormal(0, 0.3, rows).round(2)
    table["ward"] = rng.choice(["east", "north", "west"], rows, p=[0.5, 0.3, 0.2])
    risk = intercept + age_effect * (table.age - 65) + 2 * np.log(table.creatinine)
    table["bmi"] = np.where(rng.random(rows) < 0.1, np.nan, rng.normal(27, 4, rows).round(1))
    return table.assign(died=(rng.logistic(size=rows) < risk) * 1)


def ranked(table, **spec):
    return clinrank.rank(table, "died", bootstraps=0, **spec)


def kinds(later, earlier):
    return {(change.column, change.kind) for change in clinrank.compare(later, earlier).changes}


def as_released(result):
    """The result without the fields that the first release did not store."""
    stored = result.model_dump(mode="json", exclude={"summaries", "panel"})
    for feature in stored["features"]:
        feature.update(role=None, stand_ins=None, adjusted_effect=None)
    return RankResult.model_validate(stored)


@pytest.fixture(scope="module")
def january():
    return ranked(month(0))


def test_two_samples_of_one_population_seldom_differ():
    results = [ranked(month(seed, rows=600)) for seed in range(100, 140)]
    changed = [kinds(*pair) for pair in itertools.pairwise(results)]
    assert sum(map(bool, changed)) <= 3


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda t: t.assign(creatinine=t.creatinine * 88.4), ("creatinine", "scale")),
        (lambda t: t.assign(ward=t.ward.replace("west", "south")), ("ward", "levels")),
        (lambda t: t.assign(bmi=t.bmi.mask(t.index % 3 == 0)), ("bmi", "missing")),
        (lambda t: t.drop(columns="bmi"), ("bmi", "schema")),
        (lambda t: t.assign(sodium=t.lab_0.to_numpy()[::-1]), ("sodium", "schema")),
        (lambda t: month(1, intercept=-0.8), ("died", "event_rate")),
        (lambda t: month(1, age_effect=-0.05), ("age", "effect")),
    ],
)
def test_each_kind_of_change_is_named(january, change, expected):
    february = ranked(change(month(1)))
    found = kinds(february, january)
    assert expected in found
    assert {column for column, _ in found} == {expected[0]}
    if expected[1] != "levels":
        assert expected in kinds(february, as_released(january))


def test_a_column_that_stops_mattering_leaves(january):
    comparison = clinrank.compare(ranked(month(1, age_effect=0)), january)
    assert (comparison.entered, comparison.left) == ([], ["age"])
    assert comparison.summary.startswith("1 column left the selection.")


def test_a_swap_between_stand_ins_is_no_news():
    def with_twin(seed):
        table = month(seed)
        twin = table.age + np.random.default_rng(seed).normal(0, 0.5, len(table))
        return table.assign(age_at_triage=twin.round(1))

    table = with_twin(2)
    exchanged = table.rename(columns={"age": "age_at_triage", "age_at_triage": "age"})
    comparison = clinrank.compare(ranked(exchanged), ranked(table))
    assert (comparison.entered, comparison.left) == ([], [])
    [swap] = comparison.swapped
    assert {swap.entered, swap.left} == {"age", "age_at_triage"}


def test_a_profile_cannot_be_compared(january):
    with pytest.raises(clinrank.InputError, match="rankings and evaluations"):
        clinrank.compare(clinrank.profile(month(1)), january)
