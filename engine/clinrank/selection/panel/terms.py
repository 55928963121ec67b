"""The dictionary of terms from which the search builds a model.

A term is one function of one column (a line, a curve, a step, a level, being missing), or the
product of two. A large table has far too many to hold as a matrix of terms by rows, so each kind
is stored in its own compact way, and offers the same three sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Table
from clinrank.selection.panel.shapes import bin_count, binned, shapes_of
from clinrank.stats.glm import Matrix, dense

# Terms are stored in single precision, which halves the time of a pass over them.
Singles = NDArray[np.float32]

# Prior probabilities among one column's terms; shapes.py has those of the curves.
_LINE, _TREND, _MISSING, _HEAP = 0.43, 0.15, 0.2, 0.1
# A trend is a line that is flat beyond this many standard deviations.
_TREND_LIMIT = 3.0
# A term is scaled to a standard deviation of 1, but to no wider a range than this, so that the
# prior does not expect an enormous effect of a rare flag.
_WIDEST_RANGE = 5.0
_CHUNK_CELLS = 2**17
# A dictionary with at most this many cells is quickest as one matrix.
_SMALL_CELLS = 600_000
# Above this many rows, the terms of a table with sparse flags are handed out as a sparse matrix.
_SPARSE_ROWS = 20_000


class Line(NamedTuple):
    """The number itself, flat outside `low` and `high`."""

    low: float = -np.inf
    high: float = np.inf


class Flag(NamedTuple):
    """1 for the rarer of a number's two values, which keeps the term sparse."""

    common: float
    rare: float


class Curve(NamedTuple):
    """A value for each bin of the number."""

    codes: NDArray[np.uint8]
    values: Singles
    is_step: bool


class Levels(NamedTuple):
    """1 for these levels of a category, and 0 for the others."""

    codes: tuple[int, ...]


class Heap(NamedTuple):
    """1 for the numbers in this range."""

    low: float
    high: float


class Missing(NamedTuple):
    """1 for a missing value."""


class Product(NamedTuple):
    """The product of two other terms of the dictionary, each less its mean."""

    first: int
    second: int


Form = Line | Flag | Curve | Levels | Heap | Missing | Product


class Block(Protocol):
    """Terms that are stored alike."""

    # Each term's column, twice, or a product's two columns, as (2, terms).
    columns: Ints
    # Each term's prior probability, which is 0 for a term that must not be used.
    priors: Floats

    def sums(self, vectors: Singles) -> Singles:
        """Return `terms @ vectors` for (rows, k) vectors, and then `terms**2 @ vectors[:, 0]`."""

    def values(self, terms: Ints) -> Matrix:
        """Return these terms as (terms, rows)."""

    def form(self, term: int) -> Form:
        """Return what function of its column a term is."""


@dataclass(frozen=True, eq=False)
class MatrixBlock:
    """Terms that are held as they are, in a dense or a sparse matrix."""

    columns: Ints
    priors: Floats
    matrix: Matrix
    forms: Sequence[Form]

    @cached_property
    def _squares(self) -> Singles:
        return self.matrix**2

    def sums(self, vectors: Singles) -> Singles:
        weights = np.ascontiguousarray(vectors[:, 0])
        if isinstance(self.matrix, np.ndarray):
            return np.column_stack([self.matrix @ vectors, self._squares @ weights])
        sums = self.matrix @ vectors
        # An indicator has one value other than 0, so its square is a multiple of itself.
        return np.column_stack([sums, sums[:, 0] * self.matrix.data[self.matrix.indptr[:-1]]])

    def values(self, terms: Ints) -> Matrix:
        return self.matrix[terms]

    def form(self, term: int) -> Form:
        return self.forms[term]


@dataclass(frozen=True, eq=False)
class _CurveBlock:
    """The curves and steps of some numbers. Their sums follow from the sums within each bin."""

    columns: Ints
    priors: Floats
    codes: NDArray[np.uint8]
    # The shape is (columns, shapes, bins), with a last bin for missing values.
    shapes: Singles

    @cached_property
    def _membership(self) -> Matrix:
        """The sparse (columns * bins, rows) matrix that has a 1 for each cell's bin."""
        (width, rows), bins = self.codes.shape, self.shapes.shape[2]
        places = np.add(self.codes.T, np.arange(0, width * bins, bins, np.int32), order="C")
        starts = np.arange(0, places.size + 1, width, np.int32)
        ones = np.ones(places.size, np.float32)
        return sparse.csc_array((ones, places.ravel(), starts), (width * bins, rows))

    def sums(self, vectors: Singles) -> Singles:
        by_bin = (self._membership @ vectors).reshape(len(self.codes), -1, vectors.shape[1])
        sums = [self.shapes @ by_bin, self.shapes**2 @ by_bin[:, :, :1]]
        return np.concatenate(sums, axis=2).reshape(len(self.priors), -1)

    def values(self, terms: Ints) -> Singles:
        values = np.empty((len(terms), self.codes.shape[1]), np.float32)
        for out, column, shape in zip(values, *np.divmod(terms, self.shapes.shape[1]), strict=True):
            self.shapes[column, shape].take(self.codes[column], out=out, mode="clip")
        return values

    def form(self, term: int) -> Curve:
        _, shapes, bins = self.shapes.shape
        column, shape = divmod(term, shapes)
        return Curve(self.codes[column], self.shapes[column, shape], shape >= shapes - (bins - 2))

    def whole(self) -> Singles:
        """Return all terms as one matrix."""
        in_bin = self.codes[:, None] == np.arange(self.shapes.shape[2], dtype=np.uint8)[:, None]
        return (self.shapes @ in_bin.astype(np.float32)).reshape(len(self.priors), -1)


@dataclass(frozen=True, eq=False)
class Dictionary:
    """All terms of a table, numbered through its blocks."""

    blocks: tuple[Block, ...]
    width: int
    rows: int
    # The first this many blocks hold the plain terms: a trend for each number, and indicators.
    plain_blocks: int
    prefers_sparse: bool
    # On a small table, the terms of the first blocks as one matrix.
    whole: MatrixBlock | None = None
    # The form and columns of each term that was added later.
    proposed: frozenset[tuple[Form, tuple[int, ...]]] = frozenset()
    _plain: "Dictionary | None" = None

    @cached_property
    def columns(self) -> Ints:
        return np.hstack([np.empty((2, 0), np.int64), *(block.columns for block in self.blocks)])

    @cached_property
    def log_priors(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(np.concatenate([block.priors for block in self.blocks]))

    @cached_property
    def plain(self) -> "Dictionary":
        """The plain terms alone, with the numbers that they have here."""
        if self._plain is not None:
            return self._plain
        blocks, whole = self.blocks[: self.plain_blocks], self.whole
        if whole is not None:
            size = sum(len(block.priors) for block in blocks)
            whole = replace(whole, priors=whole.priors[:size], matrix=whole.matrix[:size])
        return replace(self, blocks=blocks, whole=whole)

    @cached_property
    def variance(self) -> float:
        """The sum of the terms' variances."""
        means, squares = self.sums(np.full((1, self.rows), 1 / self.rows))
        return float((squares - means**2).sum())

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(len(block.priors) for block in self.blocks)])

    @cached_property
    def _stores(self) -> list[tuple[int, Any]]:
        """Each block that is read, with the number of its first term."""
        stores = list(zip(self._starts.tolist(), self.blocks, strict=False))
        if self.whole is None:
            return stores
        return [(0, self.whole), *(one for one in stores if one[0] >= len(self.whole.priors))]

    def extended(self, block: MatrixBlock) -> "Dictionary":
        """Return the dictionary with these proposed terms at its end."""
        proposed = self.proposed.union(zip(block.forms, map(tuple, block.columns.T), strict=True))
        return replace(self, blocks=(*self.blocks, block), proposed=proposed, _plain=self.plain)

    def sums(self, vectors: Floats) -> Floats:
        """Return each term's products with the (k, rows) `vectors`, and then its square's
        product with the first of them, as (k + 1, terms)."""
        columns = np.ascontiguousarray(vectors.T, np.float32)
        work = vectors.size * self.width / len(self._stores)
        sums = threads.each(lambda store: store[1].sums(columns), self._stores, work=work / 4)
        return np.ascontiguousarray(np.concatenate(sums).T, np.float64)

    def project(self, vectors: Singles) -> Singles:
        """Return `terms @ vectors` for (rows, k) vectors. Only for the plain terms."""
        return np.concatenate([block.matrix @ vectors for _, block in self._stores])

    def combine(self, coefficients: Singles) -> Singles:
        """Return `terms.T @ coefficients`, as (rows, k). Only for the plain terms."""
        first, *others = (
            block.matrix.T @ coefficients[start : start + len(block.priors)]
            for start, block in self._stores
        )
        return sum(others, first)

    def values(self, terms: Sequence[int] | Ints) -> Matrix:
        """Return these terms as (terms, rows), sparse if the table is large and sparse."""
        terms = np.asarray(terms, np.int64)
        if self.whole is not None and terms.max(initial=0) < len(self.whole.priors):
            return self.whole.matrix[terms]
        parts = []
        for start, block in self._stores:
            own = np.flatnonzero((terms >= start) & (terms < start + len(block.priors)))
            if len(own):
                parts.append((own, block.values(terms[own] - start)))
        if self.prefers_sparse and any(sparse.issparse(part) for _, part in parts):
            stacked = sparse.vstack([as_sparse(part) for _, part in parts], format="csr")
            return stacked[np.concatenate([own for own, _ in parts]).argsort()]
        values = np.empty((len(terms), self.rows), np.float32)
        for own, part in parts:
            values[own] = dense(part)
        return values

    def form(self, term: int) -> Form:
        block = int(self._starts.searchsorted(term, "right")) - 1
        return self.blocks[block].form(term - self._starts[block])


def dictionary_of(table: Table, outcome: Outcome) -> Dictionary:
    """Return the table's terms. The outcome only says which rows are one patient's."""
    patients = table.rows if outcome.groups is None else len(np.unique(outcome.groups))
    numeric = np.flatnonzero(~table.categorical & ~table.sparse)
    chunks = np.array_split(numeric, max(1, min(len(numeric), table.dense.size // _CHUNK_CELLS)))
    found = threads.each(lambda chunk: _numbers(table, chunk, bin_count(patients)), chunks)
    trends, lines, curves = ([part[kind] for part in found if part[kind]] for kind in range(3))
    marked = [mark for part in found for mark in part.marked] + _marked_levels(table)
    plain = [*_joined(trends), *_indicators(table, marked, outcome)]
    blocks = (*plain, *_joined(lines), *_regrouped(curves))
    is_sparse = table.flags is not None and table.rows > _SPARSE_ROWS
    dictionary = Dictionary(blocks, table.width, table.rows, len(plain), is_sparse)
    if not blocks or len(dictionary.log_priors) * table.rows > _SMALL_CELLS:
        return dictionary
    matrix = np.concatenate(
        [b.whole() if isinstance(b, _CurveBlock) else dense(b.matrix) for b in blocks]
    )
    priors = np.exp(dictionary.log_priors)
    return replace(dictionary, whole=MatrixBlock(dictionary.columns, priors, matrix, ()))


def as_sparse(matrix: Matrix) -> Matrix:
    """Return a matrix as a sparse one, several times as quickly as SciPy's own conversion."""
    if not isinstance(matrix, np.ndarray):
        return matrix
    stored = matrix != 0
    rows = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.int32), matrix.shape)[stored]
    starts = np.cumsum([0, *np.count_nonzero(stored, axis=1)], dtype=np.int32)
    return sparse.csr_array((matrix[stored], rows, starts), matrix.shape)


def stacked(first: Floats, second: Matrix) -> Matrix:
    """Return dense terms above others, in double precision, and sparse if those others are."""
    if isinstance(second, np.ndarray):
        return np.concatenate([first, second], dtype=np.float64)
    return sparse.vstack([as_sparse(first), second], "csr", np.float64)


def scale_of(deviation: Floats, span: Floats | float) -> Floats:
    """Return what a term with this standard deviation and range is divided by."""
    return np.maximum(np.maximum(deviation, span / _WIDEST_RANGE), 1e-30)


def without_heaps(table: Table, positions: Ints) -> Floats:
    """Return these numeric columns, with NaN for the values that are a level beside the trend."""
    values = table.dense[table.slots[positions]]
    for column, position in zip(values, positions.tolist(), strict=True) if table.heaps else ():
        for low, high in table.heaps.get(table.names[position], ()):
            column[(column >= low) & (column <= high)] = np.nan
    return values


class _Marked(NamedTuple):
    """An indicator: its column, its form, its prior probability and its rows."""

    position: int
    form: Form
    prior: float
    rows: Bools


class _Numbers(NamedTuple):
    trends: MatrixBlock | None
    lines: MatrixBlock | None
    curves: _CurveBlock | None
    marked: list[_Marked]


def _numbers(table: Table, positions: Ints, bins: int) -> _Numbers:
    """Return the terms of some numeric columns."""
    values = without_heaps(table, positions)
    ordered = np.sort(values, axis=1)
    present = table.rows - np.isnan(ordered).sum(axis=1)
    # These are the least value, the fifth least, the fifth greatest and the greatest.
    inner = np.full(len(values), MIN_PATIENTS - 1)
    places = np.array([0 * inner, inner, present - 1 - inner, present - 1]).clip(0, table.rows - 1)
    least, low, high, greatest = np.take_along_axis(ordered, places.T, axis=1).T
    varies = low < high
    many = ((ordered > least[:, None]) & (ordered < greatest[:, None])).any(axis=1)

    marked = []
    for at in np.flatnonzero(varies & ~many).tolist():
        is_low, is_high = values[at] == low[at], values[at] == high[at]
        if is_high.sum() <= is_low.sum():
            marked.append(_Marked(positions[at], Flag(low[at], high[at]), 1, is_high))
        else:
            marked.append(_Marked(positions[at], Flag(high[at], low[at]), 1, is_low))
    for position in positions[present < table.rows].tolist():
        column = table.column(position)
        marked.append(_Marked(position, Missing(), _MISSING, np.isnan(column)))
        for ends in table.heaps.get(table.names[position], ()):
            inside = (column >= ends[0]) & (column <= ends[1])
            marked.append(_Marked(position, Heap(*ends), _HEAP, inside))
    if not (wanted := varies & many).any():
        return _Numbers(None, None, None, marked)

    values, ordered, columns = values[wanted], ordered[wanted], np.tile(positions[wanted], (2, 1))
    lines, mean, deviation = _standardised(values)
    low = np.maximum(low[wanted], np.minimum(mean - _TREND_LIMIT * deviation, high[wanted]))
    high = np.minimum(high[wanted], np.maximum(mean + _TREND_LIMIT * deviation, low))
    trends = _standardised(values.clip(low[:, None], high[:, None]))[0]
    limits = list(map(Line, low.tolist(), high.tolist()))
    return _Numbers(
        MatrixBlock(columns, np.full(len(values), _TREND), trends, limits),
        MatrixBlock(columns, np.full(len(values), _LINE), lines, [Line()] * len(values)),
        _curves(columns, values, ordered, bins),
        marked,
    )


def _standardised(values: Floats) -> tuple[Singles, Floats, Floats]:
    """Return standard scores, which are 0 where a value is missing, and the means and scales."""
    known = ~np.isnan(values)
    counts, centred = known.sum(axis=1), np.where(known, values, 0.0)
    mean = centred.sum(axis=1) / counts
    centred -= mean[:, None]
    centred *= known
    deviation = np.maximum(np.sqrt(np.einsum("ij,ij->i", centred, centred) / counts), 1e-300)
    centred /= deviation[:, None]
    return centred.astype(np.float32), mean, deviation


def _curves(columns: Ints, values: Floats, ordered: Floats, count: int) -> _CurveBlock:
    bins = binned(values, ordered, count)
    shapes, priors = shapes_of(bins)
    shares = (bins.sizes / bins.sizes.sum(axis=1, keepdims=True)).astype(np.float32)[:, :, None]
    shapes -= shapes @ shares
    deviation = np.sqrt(shapes**2 @ shares)
    # A shape is of no use if it is flat, or if it is a step with too few rows on one side.
    usable = deviation[:, :, 0] > 1e-3
    below = bins.sizes.cumsum(axis=1)
    usable[:, 1 - count :] &= np.minimum(below, below[:, -1:] - below)[:, :-1] >= MIN_PATIENTS
    shapes *= shares.transpose(0, 2, 1) > 0
    padded = np.zeros((*shapes.shape[:2], count + 1), np.float32)
    spans = np.ptp(shapes, axis=2, keepdims=True)
    padded[:, :, :-1] = shapes * usable[:, :, None] / scale_of(deviation, spans)
    return _CurveBlock(
        columns.repeat(len(priors), axis=1), (usable * priors).ravel(), bins.codes, padded
    )


def _marked_levels(table: Table) -> list[_Marked]:
    marked = []
    for position in np.flatnonzero(table.categorical).tolist():
        codes = table.column(position)
        missing = np.isnan(codes)
        sizes = np.bincount(codes[~missing].astype(np.int64))
        levels = np.flatnonzero(sizes)
        if len(levels) <= 2:  # The rarer of two levels says all, and a single level nothing.
            levels = levels[np.argsort(sizes[levels], kind="stable")[:-1]]
        for level in levels.tolist():
            marked.append(_Marked(position, Levels((level,)), 1 / len(levels), codes == level))
        if missing.any():
            marked.append(_Marked(position, Missing(), _MISSING, missing))
    return marked


def _indicators(table: Table, marked: list[_Marked], outcome: Outcome) -> list[MatrixBlock]:
    """Return the indicators that enough patients have and lack, as one sparse block."""
    rows = [np.flatnonzero(mark.rows) for mark in marked]
    positions, priors = [mark.position for mark in marked], [mark.prior for mark in marked]
    forms, sizes = [mark.form for mark in marked], [len(part) for part in rows]
    if table.flags is not None:
        rows.append(table.flags.indices)
        sizes += np.diff(table.flags.indptr).tolist()
        positions += np.flatnonzero(table.sparse).tolist()
        priors += [1.0] * table.flags.shape[0]
        forms += [Flag(0.0, 1.0)] * table.flags.shape[0]
    if not sizes:
        return []
    counts = np.array(sizes)
    shares = counts / table.rows
    heights = (1 / scale_of(np.sqrt(shares * (1 - shares)), 1.0)).astype(np.float32)
    places = np.concatenate(rows, dtype=np.int32), np.cumsum([0, *sizes], dtype=np.int32)
    matrix = sparse.csr_array((heights.repeat(counts), *places), (len(sizes), table.rows))
    enough = np.minimum(counts, table.rows - counts) >= MIN_PATIENTS
    if outcome.groups is not None:
        by_patient = sparse.csr_array(
            (np.ones(table.rows, np.float32), outcome.groups, np.arange(table.rows + 1))
        )
        enough &= np.diff((matrix @ by_patient).indptr) >= MIN_PATIENTS
    if not len(kept := np.flatnonzero(enough)):
        return []
    return [
        MatrixBlock(
            np.tile(np.array(positions)[kept], (2, 1)),
            np.array(priors)[kept],
            matrix if enough.all() else matrix[kept],
            [forms[term] for term in kept.tolist()],
        )
    ]


def _joined(blocks: list[Any]) -> list[MatrixBlock]:
    if len(blocks) < 2:
        return blocks
    return [
        MatrixBlock(
            np.concatenate([block.columns for block in blocks], axis=1),
            np.concatenate([block.priors for block in blocks]),
            np.concatenate([block.matrix for block in blocks]),
            [form for block in blocks for form in block.forms],
        )
    ]


def _regrouped(blocks: list[Any]) -> list[_CurveBlock]:
    """Join the chunks into a few blocks: enough to share among threads, and each a quick pass."""
    groups = np.array_split(np.array(blocks, object), min(len(blocks), 4)) if blocks else []
    return [
        _CurveBlock(
            np.concatenate([block.columns for block in group], axis=1),
            np.concatenate([block.priors for block in group]),
            np.concatenate([block.codes for block in group]),
            np.concatenate([block.shapes for block in group]),
        )
        for group in groups
    ]
