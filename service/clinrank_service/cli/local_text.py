"""A result on the terminal: the answer, its table, and what was set aside or warned of."""

import io
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from clinrank.evaluation.result import EvaluateResult
from clinrank.jobs.compare import Comparison
from clinrank.jobs.predict import PredictResult
from clinrank.loading.profile import ProfileResult
from clinrank.selection.result import RankResult
from clinrank_service.report import feature_words, words
from clinrank_service.report.figures import (
    clipped,
    fixed,
    interval,
    listed,
    number,
    percent,
    printable,
    probability,
    score,
    spoken,
)

AnyResult = RankResult | EvaluateResult | ProfileResult
# By heading, a function from a row's item to its cell.
Cells = Mapping[str, Callable[[Any], str]]

_PIPED_WIDTH = 140
_MOST_NOTICES = 20
_WORDY = {"Column", "Role", "The outcome is", "Effect (95% interval)", "Variant", "Read as", "Use"}


def show(result: Any, top: int) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
    answer = words.answer(result)
    console.print(_text(answer.headline, "bold"), soft_wrap=True)
    console.print(_text(" ".join(answer.sentences)))
    for title, point in answer.points:
        console.print(_text(f"{title}: {point}"))
    if isinstance(result, EvaluateResult) and result.best.selected:
        console.print(_text(f"Its columns: {listed(result.best.selected, top)}."))
    console.line()
    if isinstance(result, AnyResult):
        items, cells, strong = _contents(result, roomy=console.width >= 110)
        console.print(_table(items[:top], cells, strong))
        console.line()
        if len(items) > top:
            more = f"The first {top} of {len(items):,}. --top N or --json has more."
            console.print(_text(more), end="\n\n")
    for title, lines in _lists(result):
        _list(console, title, "bold yellow" if title == "Warnings" else "bold", lines)


def _lists(result: Any) -> Iterator[tuple[str, list[str]]]:
    """Yield the title and the lines of each list that follows the table."""
    if isinstance(result, Comparison):
        yield "Entered", result.entered
        yield "Left", result.left
        yield "Swapped for a stand-in", [f"{s.entered} for {s.left}" for s in result.swapped]
        yield "Changes", [f"{change.column} {change.detail}." for change in result.changes]
        return
    if isinstance(result, RankResult):
        yield (
            "Beside the others",
            [f"{f.name}: {f.reversal}" for f in result.features if f.reversal],
        )
    if isinstance(result, PredictResult):
        metrics = (result.metrics or {}).items()
        spans = {name: interval(found.ci_low, found.ci_high) for name, found in metrics}
        yield "Validation", [f"{words.metric(n)}: {score(m.mean)} ({spans[n]})" for n, m in metrics]
    if isinstance(result, EvaluateResult):
        name = words.main_metric(result.best.metrics)
        groups = [g for g in result.best.sites + result.best.subgroups if g.metrics]
        scores = [f"{g.column} {g.level}: {score(g.metrics[name].mean)}" for g in groups]
        yield f"{words.metric(name)} by group", scores
        yield "Not run", [f"{variant.label}: {variant.reason}" for variant in result.skipped]
    if isinstance(result, AnyResult):
        yield "Set aside", [f"{names}: {reason}" for names, reason in words.set_aside(result)]
        yield "Tidied", [note.message for note in result.reading.notes]
    yield "Events", [f"{t.name}: {t.used:,} used, {t.later:,} too late" for t in result.events]
    yield "Warnings", [notice.message for notice in words.cautions(result)]


def _contents(result: AnyResult, roomy: bool) -> tuple[Sequence[Any], Cells, Callable[[Any], bool]]:
    """The table's items, its cells, and which items stand out."""
    if isinstance(result, RankResult):
        return result.features, _ranking_cells(result, roomy), lambda feature: feature.selected
    if isinstance(result, EvaluateResult):
        return result.variants, _variant_cells(result, roomy), lambda v: v is result.variants[0]
    return result.columns, _COLUMN_CELLS, lambda column: column.role == "target"


def _ranking_cells(result: RankResult, roomy: bool) -> Cells:
    def score_by(method: str) -> Callable[[Any], str]:
        return lambda feature: number(feature.scores[method].value)

    alone = len(result.methods) == 1
    # The default method's score only repeats its q-value.
    scored = [] if result.panel else result.methods[: 4 if roomy else 2]
    cells: dict[str, Callable[[Any], str]] = {
        "Rank": lambda f: f"{'*' if f.selected else ''} {f.rank}",
        "Column": lambda f: clipped(f.name, 60),
        "Role": lambda f: spoken(f.role or ""),
        **{"Score" if alone else m: score_by(m) for m in scored},
        "q": lambda f: "" if (q := feature_words.q_value(f)) is None else probability(q),
        "Stable": lambda f: percent(f.stability.frequency) if f.stability else "",
        "Missing": lambda f: percent(f.missing) if f.missing else "",
        "The outcome is": lambda f: clipped(feature_words.pattern(f), 60),
    }
    if roomy and alone:
        cells["Effect (95% interval)"] = lambda f: (
            f"{feature_words.effect(f.effect)} {feature_words.contrast(f.effect, f)}"
            if f.effect
            else ""
        )
    return cells


def _variant_cells(result: EvaluateResult, roomy: bool) -> Cells:
    def mean_of(metric: str) -> Callable[[Any], str]:
        return lambda variant: score(variant.metrics[metric].mean)

    metrics = list(dict.fromkeys([result.cluster_on, *result.vote_on]))[: 4 if roomy else 2]
    return {
        "Variant": lambda v: v.label,
        "Columns": lambda v: f"{round(v.n_features, 1):g}",
        "Cluster": lambda v: str(v.cluster or ""),
        **{words.metric(name): mean_of(name) for name in metrics},
    }


_COLUMN_CELLS: Cells = {
    "Column": lambda c: clipped(c.name, 60),
    "Read as": lambda c: c.kind,
    "Use": lambda c: spoken(c.role) + (f": {spoken(c.reason)}" if c.reason else ""),
    "Missing": lambda c: percent(c.missing),
    "Distinct": lambda c: "" if c.distinct is None else f"{c.distinct:,}",
    "Outcome r": lambda c: "" if c.outcome_correlation is None else fixed(c.outcome_correlation),
    "For": lambda c: clipped(c.higher_level or "", 20) * (c.outcome_correlation is not None),
}


def _table(items: Sequence[Any], cells: Cells, strong: Callable[[Any], bool]) -> Table:
    """Without the columns that are empty throughout."""
    filled = {heading: [cell(item) for item in items] for heading, cell in cells.items()}
    filled = {heading: column for heading, column in filled.items() if any(column)}
    columns = [
        Column(heading, overflow="fold")
        if heading in _WORDY
        else Column(heading, justify="right", no_wrap=True)
        for heading in filled
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    if "Rank" in filled:
        table.caption, table.caption_justify = "* selected", "left"
    for item, row in zip(items, zip(*filled.values(), strict=True), strict=True):
        table.add_row(*map(_text, row), style="bold cyan" if strong(item) else None)
    return table


def _list(console: Console, title: str, style: str, lines: list[str]) -> None:
    if not lines:
        return
    console.print(_text(title, style))
    for line in lines[:_MOST_NOTICES]:
        console.print(_text(f"- {clipped(line, 1000)}"))
    if len(lines) > _MOST_NOTICES:
        console.print(_text(f"- and {len(lines) - _MOST_NOTICES:,} more, which --json has"))
    console.print()


def _text(text: str, style: str = "") -> Text:
    """Rich reads a plain string as markup, and passes escape sequences on."""
    return Text(printable(text), style)
