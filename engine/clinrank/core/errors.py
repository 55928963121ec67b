"""Errors that are the caller's to mend. They name columns and lines, never cell values."""

from collections.abc import Iterable
from difflib import get_close_matches

# Two typing errors in eight letters pass, and unrelated words of a like length do not.
_LEAST_SIMILARITY = 0.7
_MOST_NAMED = 50


class InputError(ValueError):
    """The table or the spec cannot be used. `code` is stable, and `detail` is safe to show."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class LimitError(InputError):
    """The job is past one of the limits in `clinrank.core.limits`."""


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` is likely a misspelling of, if there is one."""
    spelled = {candidate.casefold(): candidate for candidate in valid}
    near = get_close_matches(name[:200].casefold(), spelled, n=1, cutoff=_LEAST_SIMILARITY)
    return spelled[near[0]] if near else None


def unknown(what: str, names: str | Iterable[str], valid: Iterable[str]) -> InputError:
    """An `unknown_<what>` error that names all that are missing, and offers any near name."""
    missing, valid = [names] if isinstance(names, str) else list(names), list(valid)
    sentences = []
    for name in missing[:_MOST_NAMED]:
        sentences.append(f"There is no {what} {name[:200]!r}.")
        if near := nearest(name, valid):
            sentences.append(f"The nearest valid name is {near!r}.")
    if len(missing) > _MOST_NAMED:
        sentences.append(f"{len(missing) - _MOST_NAMED:,} more are missing.")
    return InputError(f"unknown_{what}", " ".join(sentences))
