"""A table answers alike however its flags are stored, and its row order follows its content."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Task
from clinrank.core.sampling import content_order, row_hashes
from clinrank.core.table import Column, Table


def dense_and_sparse(seed, rows=200, width=30):
    rng = np.random.default_rng(seed)
    in_flags = rng.random(width) < 0.8
    values = np.where(in_flags[:, None], rng.random((width, rows)) < 0.05, 0.0)
    measured = rng.integers(0, 3, ((~in_flags).sum(), rows))
    values[~in_flags] = np.where(rng.random(measured.shape) < 0.1, np.nan, measured)
    columns = [Column(f"x{position:02}") for position in range(width)]
    sparse = Table(columns, values[~in_flags], csr_array(values[in_flags]), in_flags)
    outcome = Outcome("y", Task.CLASSIFICATION, rng.integers(0, 2, rows), ("0", "1"))
    return Table(columns, values), sparse, outcome


@pytest.mark.parametrize("seed", range(5))
def test_storage_changes_no_answer(seed):
    dense, sparse, outcome = dense_and_sparse(seed)
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(0, dense.rows, 50), rng.permutation(dense.width)[:12]
    part = sparse.take(rows).select(columns)
    np.testing.assert_array_equal(part.values, dense.values[columns][:, rows])
    np.testing.assert_array_equal([sparse.column(j) for j in range(dense.width)], dense.values)
    gathered = np.full_like(dense.values, -1)
    for positions, block in sparse.blocks():
        gathered[positions] = block.values
    np.testing.assert_array_equal(gathered, dense.values)
    np.testing.assert_array_equal(row_hashes(sparse), row_hashes(dense))
    np.testing.assert_array_equal(content_order(sparse, outcome), content_order(dense, outcome))


@pytest.mark.parametrize("seed", range(5))
def test_content_order_ignores_the_order_of_rows_and_columns(seed):
    table, _, outcome = dense_and_sparse(seed)
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(table.rows), rng.permutation(table.width)
    moved = table.take(rows).select(columns)
    np.testing.assert_array_equal(
        table.take(rows[content_order(moved, outcome.take(rows))]).values,
        table.take(content_order(table, outcome)).values,
    )


def test_too_many_flags_are_refused_with_an_estimate_and_not_expanded():
    rows, width = 1_000_000, 1_000
    columns = [Column(f"dx{position}") for position in range(width)]
    table = Table(columns, np.empty((0, rows)), csr_array((width, rows)), np.ones(width, bool))
    with pytest.raises(InputError, match=r"7\.5 GiB"):
        _ = table.values
