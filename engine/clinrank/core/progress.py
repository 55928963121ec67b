"""Tells a listener how far the job has come. Without one, every call here does nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

Listener = Callable[[float, str], None]


class _Span(NamedTuple):
    listener: Listener
    start: float
    width: float
    stage: str


_span: ContextVar[_Span | None] = ContextVar("progress", default=None)


@contextmanager
def _within(span: _Span | None) -> Iterator[None]:
    token = _span.set(span)
    try:
        yield
    finally:
        _span.reset(token)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Call `listener(fraction, stage)` as the work inside advances; None silences it."""
    with _within(_Span(listener, 0.0, 1.0, "starting") if listener else None):
        yield


@contextmanager
def stage(name: str, start: float, end: float) -> Iterator[None]:
    """Name the work inside, which is the part from `start` to `end` of the enclosing stage."""
    span = _span.get()
    if span:
        span = _Span(
            span.listener, span.start + start * span.width, (end - start) * span.width, name
        )
    with _within(span):
        advance(0.0)
        yield


def advance(fraction: float) -> None:
    """Report how much of the current stage is done."""
    if span := _span.get():
        span.listener(span.start + min(fraction, 1.0) * span.width, span.stage)
