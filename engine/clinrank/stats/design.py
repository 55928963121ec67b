"""Builds the standardised design matrix of numeric and categorical columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.stats.blocks import sum_over_rows
from clinrank.stats.moments import column_moments

# The `level` of a numeric column's term.
NUMERIC = -1


@kernel
def _encode(
    values: Floats,
    first: int,
    source: Ints,
    level: Ints,
    center: Floats,
    scale: Floats,
    terms: Floats,
) -> None:
    for term in range(len(source)):
        column, encoded = values[source[term], first : first + terms.shape[1]], terms[term]
        code, mean, factor = level[term], center[term], 1.0 / scale[term]
        for i in range(len(column)):
            x = column[i] if code == NUMERIC else (1.0 if column[i] == code else 0.0)
            encoded[i] = (x - mean) * factor if column[i] == column[i] else 0.0


@dataclass(frozen=True, eq=False)
class Encoding:
    """One term for a numeric column and one for each level of a category, in column order.

    A missing value takes the term's mean. On the rows that it was fitted to, a term has mean 0 and
    sample variance 1. A column that is constant there has no term.
    """

    # Each term's column, and the code of its level.
    source: Ints
    level: Ints
    center: Floats
    scale: Floats

    @classmethod
    def fit(cls, values: Floats, level_counts: Ints, every_level: bool = False) -> "Encoding":
        """Learn the terms of (columns, rows) `values`, where a number's level count is 0.

        The commonest level has no term, unless `every_level` is set and there are more than two.
        """
        origin, count, mean, squares = column_moments(values)
        numeric = np.flatnonzero((level_counts == 0) & (squares > 0))
        parts = [
            (numeric, np.full(len(numeric), NUMERIC), (origin + mean)[numeric], squares[numeric])
        ]
        for j in np.flatnonzero((level_counts > 0) & (squares > 0)):
            sizes = np.bincount(values[j, ~np.isnan(values[j])].astype(np.int64))
            levels = np.flatnonzero(sizes)
            if len(levels) == 2 or not every_level:
                levels = levels[levels != sizes.argmax()]
            share = sizes[levels] / count[j]
            parts.append((np.full(len(levels), j), levels, share, sizes[levels] * (1 - share)))
        source, level, center, squares = (np.concatenate(part) for part in zip(*parts, strict=True))
        order = np.argsort(source, kind="stable")
        scale = np.sqrt(squares[order] / max(values.shape[1] - 1, 1))
        return cls(source[order], level[order], center[order], scale)

    def sizes(self, width: int) -> Ints:
        """Return how many terms each of the `width` columns has."""
        return np.bincount(self.source, minlength=width)

    def matrix(self, values: Floats) -> Floats:
        """Return the (terms, rows) matrix of values with the columns and codes of the fit."""
        terms = np.empty((len(self.source), values.shape[1]))
        self.fill(values, 0, terms)
        return terms

    def fill(self, values: Floats, first: int, terms: Floats) -> None:
        """Write as many rows of the matrix as fit in `terms`, starting from row `first`."""
        parts = (self.source, self.level, self.center, self.scale, terms)
        threads.blocks(
            lambda a, b: _encode(values, first, *(part[a:b] for part in parts)),
            len(terms),
            work=terms.size,
        )


def streamed_gram(
    fill: Callable[[int, Floats], None], terms: int, rows: int, order: Literal["C", "F"] = "C"
) -> Floats:
    """Return the Gram matrix of the terms that `fill(first row, out)` writes a block at a time."""

    def of_rows(some: slice) -> Floats:
        block = np.empty((terms, some.stop - some.start), order=order)
        fill(some.start, block)
        return block @ block.T

    return sum_over_rows(of_rows, rows, terms, work=rows * terms * (1 + terms / 60))
