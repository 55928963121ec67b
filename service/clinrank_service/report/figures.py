"""How numbers and users' text are written, in the page and on the terminal."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime

NO_VALUE = "\N{EN DASH}"

# Controls, which a terminal obeys, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """With each control character spelled out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped(text: str, most: int = 200) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    if len(text) <= most:
        return text
    tail = most // 3
    return f"{text[: most - tail - 1]}…{text[-tail:]}"


def number(value: float | None) -> str:
    """To three significant digits, or to the unit."""
    if value is None or not math.isfinite(value):
        return NO_VALUE
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:.2e}"
    exponent = int(f"{value:.2e}".partition("e")[2])
    return f"{value:,.{max(0, 2 - exponent)}f}"


def score(value: float | None) -> str:
    """A metric, which is never rounded up to a perfect 1."""
    if value is None or not 0.9995 <= value <= 1:
        return number(value)
    return "1.000" if value == 1 else ">0.999"


def fixed(value: float | None) -> str:
    """To two decimals, for a number whose scale is known."""
    return NO_VALUE if value is None else f"{value:z.2f}"


def ratio(value: float) -> str:
    return fixed(value) if 0.1 <= value < 10 else number(value)


def percent(share: float | None) -> str:
    """Never 0% or 100% for a share that is not exactly that."""
    if share is None or not math.isfinite(share):
        return NO_VALUE
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{round(100 * share, 1 if share < 0.1 or share > 0.99 else 0):g}%"


def probability(value: float | None) -> str:
    if value is None:
        return NO_VALUE
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def interval(low: float | None, high: float | None) -> str:
    return "" if low is None and high is None else f"{score(low)} to {score(high)}"


def counted(count: float, noun: str) -> str:
    return f"{round(count, 1):,.10g} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 8, last: str = "and") -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    shown = [clipped(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return (
        f" {last} ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)
    )


def spoken(code: str) -> str:
    return code.replace("_", " ")


def moment(time: datetime) -> str:
    """As in "4 Jan 2027, 17:30 UTC"."""
    time = time.astimezone(UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"
