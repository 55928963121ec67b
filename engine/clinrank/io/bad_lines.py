"""Says what is wrong with a line of delimited text that is not one whole row."""

import csv

from clinrank.core.errors import InputError
from clinrank.core.warnings import counted
from clinrank.io.layout import Layout
from clinrank.io.lines import is_blank_or_rule, split_lines, split_rows


def mended_row(
    text: str, line: int, separator: str, layout: Layout, last_has_gaps: bool
) -> list[str] | None:
    """Return an uneven row's cells if only spare separators are wrong, or None if it is no row.

    Where the last column has empty cells, an extra empty field may be one pushed to the right.
    """
    cells, width = split_rows([text], separator)[0].cells, len(layout.names)
    if len(cells) == width:
        return cells
    if is_blank_or_rule(cells):
        return None
    named = max((place + 1 for place, name in enumerate(layout.names) if name), default=width)
    ends_well = len(cells) >= named and cells[named - 1].strip()
    if (
        ends_well
        and not "".join(cells[named:]).strip()
        and (len(cells) < width or not last_has_gaps)
    ):
        return cells[:named] + [""] * (width - named)
    require_closed_quotes(text, line, separator, layout)
    raise ragged(line, len(cells), layout)


def ragged(line: int, fields: int, layout: Layout) -> InputError:
    names = layout.names[: len(layout.names) - layout.spare]
    if fields < len(names):
        column = repr(names[fields]) if names[fields] else str(fields + 1)
        problem = f"it ends before column {column}. The line may be cut short or broken in two."
    else:
        column = repr(names[-1]) if names[-1] else str(len(names))
        problem = (
            f"it runs past the last column, {column}. A separator may be doubled, or stand in a "
            "value that lacks quotes; or the header may lack a name, as above R's row names."
        )
    detail = (
        f"Line {line} has {counted(fields, 'field')} where {len(names)} are expected: {problem}"
    )
    return InputError("ragged_row", detail)


def require_closed_quotes(text: str, line: int, separator: str, layout: Layout) -> None:
    """Refuse a row in which a stray quote has swallowed the rows up to the next quote."""
    lines, separators = split_lines(text.rstrip()), len(layout.names) - 1
    # A note may have as many commas as a row by chance, but with spaces after them.
    spaced = {2 * part.count(f"{separator} ") > separators for part in lines}
    like_rows = len(spaced) == 1 and all(part.count(separator) == separators for part in lines)
    swallowed = like_rows and len(lines) > 1 and separators > 2
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        swallowed = True
    if swallowed:
        detail = f"A quote that opens a value on line {line} is not closed there."
        raise InputError("unclosed_quote", detail)
