"""Lists every term that a table's columns offer, without looking at the outcome."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Table
from clinrank.selection.panel.shapes import bin_count, binned, shapes_of
from clinrank.selection.panel.terms import (
    Block,
    CurveBlock,
    Dictionary,
    Flag,
    Form,
    Heap,
    Levels,
    Line,
    MatrixBlock,
    Missing,
    Singles,
    scale_of,
)
from clinrank.stats.glm import dense

# Prior probabilities among one column's terms; shapes.py has those of the curves.
_LINE, _TREND, _MISSING, _HEAP = 0.43, 0.15, 0.2, 0.1
# A trend is a line that is flat beyond this many standard deviations.
_TREND_LIMIT = 3.0
_CHUNK_CELLS = 2**17
_KEY_ROWS = 512
# A dictionary with at most this many cells is quickest as one matrix.
_SMALL_CELLS = 600_000
# Above this many rows, the terms of a table with sparse flags are handed out as a sparse matrix.
_SPARSE_ROWS = 20_000


def dictionary_of(table: Table, outcome: Outcome) -> Dictionary:
    """Return the table's terms. The outcome only says which rows are one patient's."""
    patients = table.rows if outcome.groups is None else len(np.unique(outcome.groups))
    # Terms are numbered by their content. Rounding follows that numbering and can steer the
    # search, so the columns' names must not.
    numeric = np.flatnonzero(~table.categorical & ~table.sparse)
    heads = np.nan_to_num(table.dense[table.slots[numeric], :_KEY_ROWS], nan=np.pi)
    numeric = numeric[np.argsort((heads * _key(heads.shape[1])).sum(axis=1), kind="stable")]
    chunks = np.array_split(numeric, max(1, min(len(numeric), table.dense.size // _CHUNK_CELLS)))
    found = threads.each(lambda chunk: _numbers(table, chunk, bin_count(patients)), chunks)
    trends, lines, curves = ([part[kind] for part in found if part[kind]] for kind in range(3))
    marked = [mark for part in found for mark in part.marked] + _marked_levels(table)
    plain = [*_joined(trends), *_indicators(table, marked, outcome)]
    blocks: tuple[Block, ...] = (*plain, *_joined(lines), *_regrouped(curves))
    is_sparse = table.flags is not None and table.rows > _SPARSE_ROWS
    dictionary = Dictionary(blocks, table.width, table.rows, len(plain), is_sparse)
    if not blocks or len(dictionary.log_priors) * table.rows > _SMALL_CELLS:
        return dictionary
    matrix = np.concatenate(
        [b.whole() if isinstance(b, CurveBlock) else dense(b.matrix) for b in blocks]
    )
    priors = np.exp(dictionary.log_priors)
    return replace(dictionary, whole=MatrixBlock(dictionary.columns, priors, matrix, ()))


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
    curves: CurveBlock | None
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


def _curves(columns: Ints, values: Floats, ordered: Floats, count: int) -> CurveBlock:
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
    return CurveBlock(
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
    kept = kept[np.argsort((matrix @ _key(table.rows))[kept], kind="stable")]
    return [
        MatrixBlock(
            np.tile(np.array(positions)[kept], (2, 1)),
            np.array(priors)[kept],
            matrix[kept],
            [forms[term] for term in kept.tolist()],
        )
    ]


def _key(rows: int) -> Singles:
    """Return a fixed random vector, whose product with a column tells it from the others."""
    return np.random.default_rng(0).random(rows, np.float32)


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


def _regrouped(blocks: list[Any]) -> list[CurveBlock]:
    """Join the chunks into a few blocks: enough to share among threads, and each a quick pass."""
    groups = np.array_split(np.array(blocks, object), min(len(blocks), 4)) if blocks else []
    return [
        CurveBlock(
            np.concatenate([block.columns for block in group], axis=1),
            np.concatenate([block.priors for block in group]),
            np.concatenate([block.codes for block in group]),
            np.concatenate([block.shapes for block in group]),
        )
        for group in groups
    ]
