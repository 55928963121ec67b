"""The dictionary of terms from which the search builds a model.

A term is one function of one column (a line, a curve, a step, a level, being missing), or the
product of two. A large table has far too many to hold as a matrix of terms by rows, so each kind
is stored in its own compact way, and the search mostly asks only for sums over the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.stats.glm import Matrix, dense

# Terms are stored in single precision, which halves the time of a pass over them.
Singles = NDArray[np.float32]

# A term is scaled to a standard deviation of 1, but to no wider a range than this, so that the
# prior does not expect an enormous effect of a rare flag.
_WIDEST_RANGE = 5.0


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


@dataclass(frozen=True, eq=False)
class MatrixBlock:
    """Terms that are held as they are, in a dense or a sparse matrix."""

    # Each term's column, twice, or a product's two columns, as (2, terms).
    columns: Ints
    # Each term's prior probability, which is 0 for a term that must not be used.
    priors: Floats
    matrix: Matrix
    forms: Sequence[Form]

    @cached_property
    def _squares(self) -> Singles:
        return self.matrix**2

    def sums(self, vectors: Singles) -> Singles:
        """Return `terms @ vectors` for (rows, k) vectors, and then `terms**2 @ vectors[:, 0]`."""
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
class CurveBlock:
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
        places = np.add(self.codes.T, np.arange(0, width * bins, bins, dtype=np.int32), order="C")
        starts = np.arange(0, places.size + 1, width, dtype=np.int32)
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


Block = MatrixBlock | CurveBlock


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
    def is_curve(self) -> Bools:
        return np.repeat([isinstance(b, CurveBlock) for b in self.blocks], np.diff(self._starts))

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
        """Return what function of its column a term is."""
        block = int(self._starts.searchsorted(term, "right")) - 1
        return self.blocks[block].form(term - self._starts[block])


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
