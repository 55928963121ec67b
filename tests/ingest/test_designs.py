"""The spec's fields for a study's design, and the outcomes that they make."""

import numpy as np
import pandas as pd
import pytest

from clinrank.core.limits import Limits
from clinrank.ingest.spec import TableSpec
from clinrank.ingest.target import OutcomeRecipe
from clinrank.io.options import ReadOptions
from clinrank.loading.dataset import load
from clinrank.loading.new_table import load_as
from tests.ingest.helpers import cohort, loaded, refusal, said, warned


def with_target(labels, name="y", **spec):
    cells = list(labels) * 20
    return loaded(cohort(len(cells)).drop(columns="y").assign(**{name: cells}), name, **spec)


def followed(labels):
    return cohort(len(labels) * 30, days=lambda r, y: r.exponential(99, len(y))).assign(
        y=labels * 30
    )


def test_features_is_an_allow_list():
    noise = {name: lambda r, y: r.normal(size=len(y)) for name in ("dx_a", "dx[b]", "discharge")}
    dataset = loaded(cohort(**noise), "y", features=["marker", "dx*"])
    assert (dataset.table.names, dataset.report.set_aside) == (["dx[b]", "dx_a", "marker"], [])
    assert "lab*" in said(loaded(cohort(), "y", features=["marker", "lab*"]))


def test_every_missing_column_is_named():
    error = refusal(cohort(), "y", features=["sodium"], strata="site", exclude=["markr"])
    assert all(name in error.detail for name in ("'sodium'", "'site'", "'markr'", "'marker'"))


def test_strata_are_numbered_and_rows_without_one_are_dropped():
    dataset = loaded(cohort(site=[7, 999, None] * 100), "y", strata="site")
    assert dataset.outcome.strata[:4].tolist() == [0, 1, 0, 1]
    assert (dataset.table.names, dataset.report.row_flow.incomplete) == (["marker"], 100)
    assert refusal(cohort(site=range(300)), "y", strata="site").code == "invalid_spec"


def test_group_takes_several_columns():
    frame = cohort(240, centre=["a", "b"] * 120, id=np.arange(240) // 6)
    assert loaded(frame, "y", group=["centre", "id"]).report.row_flow.patients == 80


def test_a_few_large_groups_are_a_mistake_for_strata():
    dataset = loaded(cohort(site=["a", "b", "c"] * 100), "y", group="site")
    assert "`strata`" in said(dataset)
    assert (warned(dataset, "repeated_patients"), dataset.report.row_flow.patients) == (None, None)


def test_entry_and_impossible_times():
    frame = followed([0, 1]).assign(days=[5, 9] * 29 + [-1, 2], start=[1, 4] * 29 + [-3, 2])
    entered = loaded(frame, "y", time="days", entry="start")
    assert entered.outcome.entry.tolist() == [1, 4] * 29 + [-3]
    assert (entered.table.names, entered.report.target.entry) == (["marker"], "start")
    plain = loaded(frame.drop(columns="start"), "y", time="days")
    assert (plain.report.row_flow.no_outcome, warned(plain, "impossible_time")) == (1, ["days"])
    assert refusal(frame, "y", entry="start").code == "missing_field"


@pytest.mark.parametrize("spec", [{}, {"negative": "alive"}])
def test_competing_events_are_censored(spec):
    frame = followed(["alive", "relapse", "died", "Lost to follow-up"])
    dataset = loaded(frame, "y", time="days", positive="relapse", **spec)
    assert dataset.outcome.y.tolist() == [0, 1, 0, 0] * 30
    assert dataset.report.target.competing == ["died"]
    assert "cause-specific" in said(dataset)


def test_several_events_need_positive_and_can_be_one():
    assert "`positive`" in refusal(followed([0, 1, 2]), "y", time="days").detail
    either = loaded(followed([0, 1, 2]), "y", time="days", negative=0)
    assert (either.outcome.y[:3].tolist(), either.report.target.competing) == ([0, 1, 1], None)


def test_the_lost_are_censored_and_not_dropped():
    dataset = loaded(followed(["Alive", "Dead", "LTFU"]), "y", time="days")
    assert dataset.outcome.y.tolist() == [0, 1, 0] * 30


@pytest.mark.parametrize(
    "labels",
    [
        ["0", "1", "2", "3"],
        ["None", "Mild", "Moderate", "Severe"],
        ["low", "medium", "high"],
        ["Stage I", "Stage II", "Stage IIIa", "Stage IV"],
        ["mRS 0", "mRS 2", "mRS 10"],
        ["1 - poor", "2 - fair", "3 - very good"],
    ],
)
def test_ordered_classes_follow_their_order(labels):
    outcome = with_target(labels[::-1]).outcome
    assert (outcome.ordered, list(outcome.labels)) == (True, labels)


@pytest.mark.parametrize(
    ("name", "labels", "spec"),
    [
        ("y", ["home", "rehab", "hospice"], {}),
        ("y", ["1 - home", "2 - rehab", "3 - hospice"], {}),
        ("y", [1, 2, 3, 20, 62], {}),
        ("tumour_type", [1, 2, 3], {}),
        ("y", [1, 2, 3], {"task": "classification"}),
    ],
)
def test_other_classes_have_no_order(name, labels, spec):
    assert not with_target(labels, name, **spec).outcome.ordered


def test_the_spec_or_the_frame_can_declare_an_order():
    order = ["ward", "hdu", "icu"]
    declared = cohort(60).assign(y=pd.Categorical(order * 20, order, ordered=True))
    for dataset in (with_target(order, class_order=order), loaded(declared, "y")):
        assert (dataset.outcome.ordered, list(dataset.outcome.labels)) == (True, order)
    assert refusal(declared, "y", class_order=order[:2]).code == "unknown_label"


def test_a_count_that_thins_out_is_a_quantity():
    counts = [0] * 90 + [1] * 60 + [2] * 30 + [3] * 9 + [4, 4, 6]
    assert loaded(cohort(len(counts)).assign(y=counts), "y").outcome.task == "regression"


def test_carried_columns_come_back_on_the_rows_used():
    frame = cohort(site=["a", "b", "c"] * 100, day=pd.date_range("1970-01-01", periods=300))
    frame.loc[0, "y"] = None
    dataset = load(frame, TableSpec(target="y"), Limits(), apart=["day"], carry=["site"])
    assert dataset.table.names == ["marker", "site"]
    assert dataset.carried.values[:, :2].tolist() == [[1, 2], [1, 2]]


def test_loading_leaves_a_data_frame_as_it_was():
    frame = cohort(bmi=lambda r, y: np.append(r.normal(27, 4, 290), [999] * 10))
    before = frame.copy()
    assert warned(loaded(frame, "y"), "sentinel_values") == ["bmi"]
    pd.testing.assert_frame_equal(frame, before)


def test_a_new_tables_outcome_has_the_fitted_classes():
    frame = followed(["alive", "relapse", "died"])
    frame.loc[0, "y"] = "Zzcanary"
    stored = loaded(frame, "y", time="days", positive="relapse").outcome_recipe.model_dump_json()
    assert "Zz" not in stored
    recipe = OutcomeRecipe.model_validate_json(stored)
    new = b"y,days\nRELAPSE,3\nUnknown,4\ntransplant,5\nalive,6\n"
    found = load_as(new, {}, ReadOptions(), [], Limits(), outcome=recipe)
    assert (found.known.tolist(), found.outcome.y.tolist()) == ([0, 2, 3], [1, 0, 0])
    assert found.outcome.time.tolist() == [3, 5, 6]
    assert load_as(b"a,b\n1,2\n", {}, ReadOptions(), [], Limits(), outcome=recipe).outcome is None
