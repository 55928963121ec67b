"""Parses a block of delimited lines with polars, and checks the answer by counting.

polars pads a short row with nulls and reads `007` as 7, both silently. The block's tally shows
whether either happened.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.vocabulary import MISSING_CODES
from clinrank.ingest.codes import count_codes, encode_text
from clinrank.ingest.reading.blocks import Block
from clinrank.ingest.reading.cells import EXACT_INTEGERS
from clinrank.ingest.reading.content import decoded
from clinrank.ingest.reading.layout import Layout
from clinrank.ingest.reading.lines import Dialect
from clinrank.ingest.reading.strict_rows import read_rows

_DECIMAL_COMMA = r"^[-+]?(\d+,(\d\d?|\d{4,})|0,\d+|\d{1,3}(\.\d{3})+,\d+)$"
_POINT_OR_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
# Control characters that no table holds.
_ROW_MARK, _NO_SEPARATOR = "\x1e", "\x1d"
_LONGEST_JOINED_ROW = 2**16


class Plan(NamedTuple):
    """What is known of the file from the blocks parsed so far."""

    text: Bools
    decimal: str | None
    # The missing codes met among numbers. Where text must stay verbatim, polars is given none.
    nulls: tuple[str, ...] = ()
    # Whether the first block has had its say.
    settled: bool = False


class Parsed(NamedTuple):
    # For each text column, what its codes index.
    spellings: dict[int, pl.Series]
    lines: Ints
    blank: int
    plan: Plan


@dataclass
class BlockParser:
    """Writes each field's numbers or codes into the row of `room` that `slots` gives."""

    data: bytes
    block: Block
    layout: Layout
    room: Floats
    slots: Ints

    def __post_init__(self) -> None:
        self.tally, self.width = self.block.tally, len(self.slots)
        self.separator = self.layout.dialect.separator

    def run(self, plan: Plan) -> Parsed:
        """By the quickest route that gives a provably right answer."""
        usual = self.layout.dialect == Dialect(self.separator) and self.tally.quotes % 2 == 0
        if usual and plan.settled and (parsed := self._as_planned(plan)):
            return parsed
        cells, lines, blank = (usual and self._split_by_polars()) or self._split_strictly()
        values, plan = self._numbers_among(cells, plan)
        self.room[self.slots, : len(lines)] = values.T
        places = np.flatnonzero(plan.text)[:, None] + np.arange(len(lines)) * self.width
        return Parsed(self._encode(cells.gather(places.ravel()), plan), lines, blank, plan)

    def _as_planned(self, plan: Plan) -> Parsed | None:
        """Numbers straight from the bytes, if each line is a row that fits the plan."""
        rows, kinds = self.tally.lines, (pl.Float64(), pl.String())
        separators_in_cells = self.tally.separators - rows * (self.width - 1)
        if separators_in_cells < 0 or b"\n" not in self.data:
            return None
        columns = _read_columns(
            self.data,
            separator=self.separator,
            schema={str(place): kinds[text] for place, text in enumerate(plan.text.tolist())},
            null_values=list(plan.nulls) or None,
            decimal_comma=plan.decimal == ",",
        )
        if not columns or len(columns[0]) != rows:
            return None
        for place in np.flatnonzero(~plan.text).tolist():
            self.room[self.slots[place], :rows] = columns[place].to_numpy()
        text = [columns[place] for place in np.flatnonzero(plan.text).tolist()]
        spellings = self._encode(pl.concat(text, rechunk=True), plan) if text else {}

        def text_holds(expected: int, pattern: str) -> bool:
            for place, spelt in sorted(spellings.items(), key=lambda item: len(item[1])):
                if expected > 0:
                    sizes = count_codes(self.room[self.slots[place], :rows], len(spelt))
                    expected -= int(spelt.str.count_matches(pattern).to_numpy() @ sizes)
            return expected == 0

        mark = f"\\x{{{ord(self.separator):x}}}"
        if (
            text_holds(separators_in_cells, mark)
            and text_holds(self.tally.leading_zeros, f'(^|[{mark}" ])0[0-9]')
            and text_holds(self.data.count(b".") if self._doubts_points(plan) else 0, r"\.")
            and not any(map(self._has_padded_quotes, spellings.values()))
        ):
            return Parsed(spellings, self.block.first_line + np.arange(rows), 0, plan)
        return None

    def _split_by_polars(self) -> tuple[pl.Series, Ints, int] | None:
        """Every cell, row after row; each row's line; and how many lines were blank.

        polars' cost for each column would outweigh the parsing of a wide file. So it reads each
        cell as a line, and a mark between the rows shows that each is as wide as it should be.
        """
        if not (found := self._rows()):
            return None
        rows, lines, blank = found
        between = f"{self.separator}{_ROW_MARK}{self.separator}".encode()
        columns = _read_columns(
            between.join([b"", *rows, b""])[1:],
            separator=_NO_SEPARATOR,
            eol_char=self.separator,
            schema={"cell": pl.String()},
        )
        if not columns or self._has_padded_quotes(columns[0]):
            return None
        is_mark = columns[0].eq_missing(_ROW_MARK)
        places = np.arange(len(rows) + 1) * (self.width + 1)
        if not np.array_equal(np.flatnonzero(is_mark.to_numpy()), places):
            return None
        return columns[0].filter(~is_mark).rechunk(), np.array(lines, np.int64), blank

    def _rows(self) -> tuple[list[bytes], list[int], int] | None:
        """Lines, joined where a quote is open. None if a stray quote may be swallowing rows."""
        rows: list[bytes] = []
        lines, blank, is_open = [], 0, False
        for line, text in enumerate(self.data.splitlines(), self.block.first_line):
            if is_open:
                rows[-1] += b"\n" + text
                separators = rows[-1].count(self.separator.encode())
                if separators >= 2 * (self.width - 1) or len(rows[-1]) > _LONGEST_JOINED_ROW:
                    return None
            elif text or self.width == 1:
                rows.append(text)
                lines.append(line)
            else:
                blank += 1
            if self.tally.quotes and text.count(b'"') % 2:
                is_open = not is_open
        return rows, lines, blank

    def _split_strictly(self) -> tuple[pl.Series, Ints, int]:
        first = self.block.first_line
        rows, lines, blank = read_rows(decoded(self.data, first_line=first), first, self.layout)
        cells = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
        return cells, np.array(lines, np.int64), blank

    def _has_padded_quotes(self, cells: pl.Series) -> bool:
        """After a space, polars takes a quote for part of the value."""
        return bool(self.tally.quotes and self.tally.padding and cells.str.contains('^ +"').any())

    def _doubts_points(self, plan: Plan) -> bool:
        """Whether 1.234 may be a thousand, which is for typing to settle."""
        return plan.decimal == "," or (plan.decimal is None and self.separator == ";")

    def _encode(self, text: pl.Series, plan: Plan) -> dict[int, pl.Series]:
        """`text` has the plan's text columns end to end."""
        if not len(places := np.flatnonzero(plan.text)):
            return {}
        codes, spellings = encode_text(text, len(places))
        self.room[self.slots[places], : codes.shape[1]] = codes
        return dict(zip(places.tolist(), spellings, strict=True))

    def _numbers_among(self, cells: pl.Series, plan: Plan) -> tuple[Floats, Plan]:
        """The rows as numbers, and the plan with each column as text that has anything else."""
        if self.tally.padding:
            cells = cells.str.strip_chars()
        values = self._numbers(cells)
        if not (plan.decimal or plan.settled):
            plan = plan._replace(decimal=self._decimal_mark(cells, values, plan.text))
        if plan.decimal == ",":
            values = self._numbers(cells.str.replace_many([".", ","], ["?", "."]))
        text, nulls = plan.text.copy(), plan.nulls
        if len(unread := np.flatnonzero(np.isnan(values) & ~text)):
            words = cells.gather(unread)
            is_word = ~words.is_in(["", *MISSING_CODES, None], nulls_equal=True).to_numpy()
            text[unread[is_word] % self.width] = True
            nulls = tuple(filter(None, words.filter(~text[unread % self.width]).unique()))
        if self.tally.leading_zeros:
            text[cells.str.contains(r"^0[0-9]").arg_true().to_numpy() % self.width] = True
        if not plan.decimal and self._doubts_points(plan):
            text |= (values > np.floor(values)).any(axis=0)
        text |= np.fmax.reduce(values, axis=0, initial=0) >= EXACT_INTEGERS
        return values, plan._replace(text=text, nulls=nulls)

    def _numbers(self, cells: pl.Series) -> Floats:
        return cells.cast(pl.Float64, strict=False).to_numpy().reshape(-1, self.width)

    def _decimal_mark(self, cells: pl.Series, values: Floats, text: Bools) -> str | None:
        """The one that the cells prove; `text` marks columns that are known to hold no numbers."""
        points = np.flatnonzero((values > np.floor(values)) & ~text)
        if self.separator != "," or self.tally.quotes or self.layout.dialect.escape:
            unread = np.flatnonzero(np.isnan(values))
            commas = unread[cells.gather(unread).str.contains(_DECIMAL_COMMA).arg_true().to_numpy()]
            # In a comma-separated file, one column of `1,2` is more likely a list of ticked boxes.
            several = len(np.unique(commas % self.width)) > (self.separator == ",")
            if several and 2 * len(commas) > len(points):
                return ","
        some = cells.gather(points[:: len(points) // 500 + 1])
        return None if some.str.contains(_POINT_OR_THOUSANDS).all() else "."


def _read_columns(data: bytes, **options: Any) -> list[pl.Series]:
    """None at all, where polars refuses the bytes."""
    try:
        return pl.read_csv(data, has_header=False, **options).get_columns()
    except (pl.exceptions.PolarsError, OSError):  # the second, for bytes that look compressed
        return []
