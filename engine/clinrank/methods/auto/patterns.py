"""The patterns that are tested in each column, each given as a score for each of its bins."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.table import Table
from clinrank.methods.summaries import quantile_bins
from clinrank.stats.glm import Matrix

BINS = 32


class Shape(NamedTuple):
    """A curve along which the outcome may follow a number."""

    words: str
    # The prior weight. It sets where the test's power goes, and no choice of it affects validity.
    weight: float
    # A function of a value's normal score, and of the share of rows below it.
    curve: Callable[[Floats, Floats], Floats]


def _step(bins_below: int, weight: float) -> Shape:
    return Shape("a step", weight, lambda z, u: np.where(u > bins_below / BINS, 1.0, 0.0))


SHAPES = (
    Shape("a trend", 0.34, lambda z, u: z),
    _step(16, 0.03),
    *(_step(bins_below, 0.022) for bins_below in (5, 9, 13, 19, 22, 25, 27, 29)),
    Shape("U-shaped", 0.07, lambda z, u: z**2),
    Shape("U-shaped", 0.07, lambda z, u: np.abs(u - 0.5)),
    Shape("mostly at high values", 0.09, lambda z, u: np.exp(z)),
    Shape("mostly at high values", 0.04, lambda z, u: np.abs(z + 0.5) ** 1.5),
    Shape("mostly at low values", 0.025, lambda z, u: np.abs(z - 0.5) ** 1.5),
    Shape("mostly at low values", 0.02, lambda z, u: np.exp(-z)),
    Shape("rises and falls", 0.018, lambda z, u: np.sin(2.4 * z)),
    Shape("rises and falls", 0.008, lambda z, u: np.exp(-60 * (u - 0.3) ** 2)),
    Shape("rises and falls", 0.008, lambda z, u: np.exp(-60 * (u - 0.7) ** 2)),
    Shape("rises and falls", 0.004, lambda z, u: np.cos(4 * np.pi * u)),
)
_SHAPE_WEIGHTS = np.array([shape.weight for shape in SHAPES])
# These prior weights stand beside the shapes' total of about 1.
_MISSING_WEIGHT = 0.3
# A number with few values may be a coded category, so its values are also tested as levels.
_CODES_WEIGHT = 0.6
_MOST_CODES = 12
_MANY_CODES_WEIGHT = 0.15
# This share of the levels' weight goes to single levels, and the rest to all of them together.
_SINGLE_LEVELS = 0.25
_CURVE_POINTS = 1024

# Columns are tested in blocks with similar numbers of bins, split at these numbers.
_BIN_CLASSES = (4, BINS + 8)
# A block holds at most about this many cells of the table, and this many scores.
_BLOCK_CELLS = 2**21
_BLOCK_SCORES = 2**19


@dataclass(frozen=True, eq=False)
class Patterns:
    """The tests of a block of columns. A column's are its shapes, then each bin against the rest.

    A row that is in none of a column's bins scores 0, so a sparse flag needs only one bin.
    """

    # The columns' positions in the table.
    positions: Ints
    # A sparse matrix of (columns * bins, rows), which holds 1 where a row is in a bin.
    indicators: Matrix
    # The shape is (columns, tests, bins).
    scores: Floats
    # The shape is (columns, tests + 1). The last is the test of all levels together. A column's
    # weights add up to 1, or to 0 if it is constant.
    weights: Floats
    # The bin of each column's missing values, after those of its values and before any heaps.
    missing_bin: Ints
    two_valued: Bools

    @property
    def bins(self) -> int:
        return self.scores.shape[2]

    @property
    def shapes(self) -> int:
        return self.scores.shape[1] - self.bins

    def sums(self, values: Floats) -> Floats:
        """Sum (rows, statistics) over each bin, giving (columns, bins, statistics)."""
        return (self.indicators @ values).reshape(len(self.positions), self.bins, -1)

    def terms(self, columns: Ints, tests: Ints) -> Floats:
        """Return each row's score in these tests, as (tests, rows)."""
        own = columns[:, None] * self.bins + np.arange(self.bins)
        edges = np.arange(len(tests) + 1) * self.bins
        shape = len(tests), self.indicators.shape[0]
        scores = sparse.csr_array((self.scores[columns, tests].ravel(), own.ravel(), edges), shape)
        return (scores.asformat(self.indicators.format) @ self.indicators).toarray()

    def words(self, column: int, test: int) -> str:
        """Return the name of the pattern that a test looks for."""
        past_values = test - self.shapes - self.missing_bin[column]
        if past_values >= 0 and test < self.scores.shape[1]:
            return "far values differ" if past_values else "informative gaps"
        if test >= self.shapes:
            return "differs between levels"
        return "differs between its two values" if self.two_valued[column] else SHAPES[test].words


def pattern_blocks(table: Table) -> Iterator[Callable[[], Patterns]]:
    """Yield a function that builds each block, so that only the blocks in work take memory."""
    if table.flags is not None:
        positions = np.flatnonzero(table.sparse)
        at_once = max(_BLOCK_CELLS * len(positions) // max(table.flags.nnz, 1), 1)
        for start in range(0, len(positions), at_once):
            yield partial(_of_flags, table, positions[start : start + at_once])
    positions, dense = np.flatnonzero(~table.sparse), table.dense_part()
    if not len(positions):
        return
    codes, sizes = _bin_codes(dense)
    last = np.maximum(sizes, codes.max(axis=1))
    classes = np.searchsorted(_BIN_CLASSES, last + 1)
    for columns in (np.flatnonzero(classes == each) for each in np.unique(classes)):
        bins = int(last[columns].max()) + 1
        at_once = min(_BLOCK_CELLS // table.rows, _BLOCK_SCORES // (bins * (bins + len(SHAPES))))
        for part in np.array_split(columns, -(-len(columns) // max(at_once, 1))):
            yield partial(_of_bins, positions, codes, sizes, dense.categorical, part)


def _bin_codes(table: Table) -> tuple[Ints, Ints]:
    """Return each row's bin, and each column's number of bins of ordinary values.

    After those come one bin for the missing values, and then one for each heap of far values.
    """
    codes, sizes, _ = quantile_bins(table, BINS)
    heaped = [table.position[name] for name in table.heaps if name in table.position]
    if heaped:
        codes, sizes = codes.copy(), sizes.copy()
    for position in heaped:
        column, values = table.columns[position], table.column(position)
        heaps = [(low <= values) & (values <= high) for low, high in column.heaps]
        body = np.where(np.any(heaps, axis=0), np.nan, values)
        (codes[position],), (sizes[position],), _ = quantile_bins(Table([column], body[None]), BINS)
        for place, rows in enumerate(heaps, 1):
            codes[position, rows] += place
    return codes, sizes


def _of_flags(table: Table, positions: Ints) -> Patterns:
    assert table.flags is not None
    flags = table.flags[table.slots[positions]]
    carriers, ones = np.diff(flags.indptr), np.ones(len(positions), np.int64)
    weights = np.zeros((len(positions), 3))
    weights[:, 0] = (carriers > 0) & (carriers < table.rows)
    return Patterns(positions, flags, np.ones((len(positions), 2, 1)), weights, ones, ones > 0)


def _of_bins(positions: Ints, codes: Ints, sizes: Ints, categorical: Bools, part: Ints) -> Patterns:
    codes, sizes, categorical = codes[part], sizes[part], categorical[part]
    (width, rows), bins = codes.shape, int(max(sizes.max(), codes.max())) + 1
    places = np.add(codes.T, bins * np.arange(width, dtype=np.int32), order="C").ravel()
    edges = np.arange(rows + 1, dtype=np.int32) * width
    indicators = sparse.csc_array((np.ones(len(places)), places, edges), (width * bins, rows))
    counts = (indicators @ np.ones(rows)).reshape(width, bins)
    of_values = counts * (np.arange(bins) < sizes[:, None])
    values = np.count_nonzero(of_values, axis=1)

    # Two values have one shape, whatever their order.
    measured = (values > 2) & ~categorical
    shapes = _shape_scores(of_values, len(SHAPES) if measured.any() else 1)
    shape_weights = measured[:, None] * _SHAPE_WEIGHTS[: shapes.shape[1]] * shapes.any(axis=2)
    shape_weights[values == 2, 0] = 1

    as_codes = np.where(values <= _MOST_CODES, _CODES_WEIGHT, _MANY_CODES_WEIGHT * (values < BINS))
    levels = np.where(measured, as_codes, values > 2)[:, None]
    bin_weights = (of_values > 0) * _SINGLE_LEVELS * levels / np.maximum(values, 1)[:, None]
    bin_weights += _MISSING_WEIGHT * ((counts > of_values) & (counts < rows))
    weights = np.hstack([shape_weights, bin_weights, (1 - _SINGLE_LEVELS) * levels])
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    scores = np.concatenate([shapes, np.broadcast_to(np.eye(bins), (width, bins, bins))], axis=1)
    return Patterns(positions[part], indicators, scores, weights, sizes, values == 2)


def _shape_scores(counts: Floats, shapes: int) -> Floats:
    """Average the first `shapes` curves over each bin's span of ranks, which allows for ties.

    The scores are (columns, shapes, bins), with mean 0 over the counted rows.
    """
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    places = shares.cumsum(axis=1) * _CURVE_POINTS
    points, integrals = places.astype(np.int64), _integrals()[:, :shapes]
    below = integrals[points]
    upto = below + (places - points)[..., None] * (integrals[points + 1] - below)
    scores = np.diff(upto, axis=1, prepend=0) / np.where(shares > 0, shares, np.inf)[..., None]
    scores[np.abs(scores) < 1e-7] = 0
    return scores.transpose(0, 2, 1)


@cache
def _integrals() -> Floats:
    """Return each centred curve's integral up to each share of the rows, as (shares, shapes)."""
    u = (np.arange(_CURVE_POINTS) + 0.5) / _CURVE_POINTS
    curves = np.column_stack([shape.curve(special.ndtri(u), u) for shape in SHAPES])
    curves -= curves.mean(axis=0)
    return np.pad(curves.cumsum(axis=0) / _CURVE_POINTS, ((1, 1), (0, 0)))
