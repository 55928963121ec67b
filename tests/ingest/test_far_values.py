import numpy as np
import pytest

from tests.ingest.helpers import cohort, column, loaded, reasons, said, warned
from tests.support import CASES

ROWS = 400


def with_values(values, name="x", **spec):
    return loaded(cohort(len(values), **{name: values}), "y", **spec)


def overwritten(body, values):
    body = np.array(body, float)
    body[: len(values)] = values
    return body


@pytest.mark.parametrize(
    ("mean", "far", "heap"),
    [
        (65, [300] * 20, (300, 300)),
        (65, np.linspace(300.1, 310.6, 30), (300, 311)),
        (30, [990, 991, 992, 993, 998, 999] * 8, (990, 999)),
        (25, [95, 97, 98, 99] * 6, (95, 99)),
        (25, [1_000_000] * 30, (1e6, 1e6)),
        (25, [5555] * 12, (5555, 5555)),
        (55, [150] * 12, (150, 150)),
        (400, [0] * 12, (0, 0)),
    ],
)
def test_a_doubtful_heap_stays_and_is_marked(mean, far, heap):
    values = overwritten(np.random.default_rng(0).normal(mean, 8, ROWS).round().clip(1), far)
    dataset = with_values(values)
    assert dataset.table.heaps == {"x": (heap,)}
    assert column(dataset) == values.tolist()
    assert dataset.recipes["x"].heaps == (heap,)


def test_a_rare_heap_is_found_in_a_long_table_in_any_order():
    values = overwritten(np.random.default_rng(0).normal(60, 12, 30_000).round(), [300] * 200)
    assert with_values(values).table.heaps == with_values(values[::-1]).table.heaps != {}


def test_real_values_that_look_like_codes_are_not_erased():
    dataset = loaded(CASES / "designs/real_values_like_codes.csv", "died")
    assert not np.isnan(dataset.table.values).any()
    assert dataset.table.heaps["pra_pct"] == ((98, 99),)


@pytest.mark.parametrize("codes", [[-1, -3], [-1, -2, -8], [-7, -8, -9], [-2, -4]])
def test_small_negatives_that_do_not_continue_a_count_are_missing(codes):
    values = overwritten(np.random.default_rng(0).binomial(7, 0.4, ROWS), codes * 12)
    assert column(with_values(values)) == [None if value < 0 else value for value in values]


@pytest.mark.parametrize("scale", [range(-2, 3), range(-3, 4), range(-3, 11), [-3, -1, 1, 3, 5, 7]])
def test_a_signed_scale_is_whole(scale):
    assert None not in column(with_values(np.random.default_rng(0).choice(scale, ROWS)))


@pytest.mark.parametrize("share", [0.03, 0.3, 0.9])
@pytest.mark.parametrize("rows", [300, 20_000])
@pytest.mark.parametrize(
    ("median", "spread", "factor", "offset"),
    [(37, 0.02, 1.8, 32), (1.1, 0.35, 88.4, 0), (1.7, 0.06, 100, 0), (13, 0.13, 10, 0)],
)
def test_a_second_unit_is_set_aside(median, spread, factor, offset, rows, share):
    values = median * np.random.default_rng(1).lognormal(0, spread, rows)
    values = overwritten(values, values[: int(share * rows)] * factor + offset).round(2)
    dataset = with_values(values)
    assert (reasons(dataset), warned(dataset, "unusable_column")) == ({"x": "mixed_units"}, ["x"])


def test_include_keeps_a_second_unit_with_a_warning():
    dataset = loaded(CASES / "field/mixed_units.csv", "event", include="temperature")
    assert warned(dataset, "mixed_units") == ["temperature"]


@pytest.mark.parametrize("rows", [60, 500, 8_000])
def test_honest_shapes_raise_no_alarm(rows):
    rng = np.random.default_rng(rows)
    shapes = {
        "skewed": lambda: rng.lognormal(3, 1.2, rows).round(1),
        "count": lambda: rng.negative_binomial(0.4, 0.1, rows),
        "heavy": lambda: rng.standard_t(2, rows).round(2),
        "dose": lambda: rng.choice([0, 2.5, 5, 10, 20, 40, 80], rows),
        "mostly_zero": lambda: rng.gamma(2, 30, rows).round() * (rng.random(rows) < 0.2),
        "two_humps": lambda: rng.normal(rng.choice([50, 80], rows), 6).round(),
    }
    made = {f"{name}_{n}": make() for name, make in shapes.items() for n in range(10)}
    dataset = loaded(cohort(rows, **made), "y")
    assert dataset.table.heaps == {}
    assert "mixed_units" not in said(dataset)
    assert not np.isnan(dataset.table.values).any()


def test_the_zero_that_sas_writes_is_zero():
    assert set(column(with_values([5.397605346934028e-79, 1, -1] * 30))) == {-1, 0, 1}
    assert 1e-80 in column(with_values([1e-80, 0.5, 0.01] * 30))
