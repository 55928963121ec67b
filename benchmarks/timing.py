"""Times clinrank beside a peer in one run, and prints the rows of a Markdown table."""

import time
from collections.abc import Callable
from typing import Any


def best_time(work: Callable[[], Any], repeats: int = 5, budget: float = 3.0) -> tuple[float, Any]:
    """The fastest of up to `repeats` runs, stopping once `budget` seconds are spent.

    Unless it is very long, work is run twice: the first touch of fresh memory can be slow.
    """
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget * (5 if len(times) < 2 else 1):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def comparison_header() -> None:
    header("Work", "Peer", "clinrank", "Peer's time", "Ratio", "Target", "Agreement")


def compare(
    work: str,
    peer_name: str,
    ours: Callable[[], Any],
    peer: Callable[[], Any],
    *,
    target: float,
    agreement: Callable[[Any, Any], str],
) -> None:
    """One row under `comparison_header`. Our first run, which may compile, is not counted."""
    ours()
    our_time, our_answer = best_time(ours)
    peer_time, peer_answer = best_time(peer)
    ratio = peer_time / our_time
    verdict = f"{target:g}x" + ("" if ratio >= target else ", **missed**")
    timings = seconds(our_time), seconds(peer_time), f"{ratio:.1f}x"
    row(work, peer_name, *timings, verdict, agreement(our_answer, peer_answer))
