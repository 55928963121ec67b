"""What must hold for any table, tried on seeded mixtures of awkward columns."""

import numpy as np
import pandas as pd
import pytest

from clinrank.core.limits import Limits
from clinrank.io.options import ReadOptions
from clinrank.loading.new_table import load_as
from tests.ingest.helpers import cohort, loaded, reasons


def awkward(seed, rows=240):
    rng = np.random.default_rng(seed)

    def sometimes(usual, *odd):
        return np.where(rng.random(rows) < 0.1, rng.choice(odd, rows), np.array(usual, str))

    numbers = rng.normal(50, 9, (5, rows)).round(1)
    return cohort(
        rows,
        seed,
        lab=sometimes(numbers[0], "<20", "not done", "", "61.5 H"),
        coded=sometimes(numbers[1], "999", "-9"),
        heaped=sometimes(numbers[2], "400"),
        keyed=[f"level: {number}" for number in numbers[3]],
        ward=sometimes(rng.choice(["East", "West"], rows), "east ", "[Not Available]", "NA"),
        tick=rng.choice(["X", ""], rows),
        only_no=rng.choice(["No", ""], rows),
        dx=["|".join(rng.choice([*"ABCDEF"], rng.integers(4), False)) for _ in range(rows)],
    )


def as_file(frame):
    return frame.to_csv(index=False).encode()


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_and_columns_and_the_format_change_nothing(seed):
    frame = awkward(seed)
    first = loaded(as_file(frame), "y")
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    for other in (loaded(as_file(shuffled), "y"), loaded(shuffled, "y")):
        assert (list(other.table.columns), reasons(other)) == (list(first.table.columns), {})
        np.testing.assert_allclose(other.table.values, first.table.values[:, shuffled.index])


@pytest.mark.parametrize("seed", range(5))
def test_stored_recipes_give_any_batch_the_fitted_values(seed):
    frame = awkward(seed)
    fitted = loaded(as_file(frame), "y")
    recipes = {name: fitted.recipes[name] for name in fitted.table.names}
    recipes = {x: type(r).model_validate_json(r.model_dump_json()) for x, r in recipes.items()}
    for rows in ([seed], [3, 50, 51], list(range(len(frame)))):
        new = load_as(as_file(pd.DataFrame(frame.iloc[rows])), recipes, ReadOptions(), [], Limits())
        assert list(new.table.columns) == list(fitted.table.columns)
        np.testing.assert_array_equal(new.table.values, fitted.table.values[:, rows])
