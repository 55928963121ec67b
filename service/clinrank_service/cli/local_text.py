"""A result on the terminal: the answer, its table, and what was set aside or warned of."""

import io
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from clinrank.evaluation.result import EvaluateResult
from clinrank.loading.profile import ProfileResult
from clinrank.selection.result import RankResult
from clinrank_service.report import feature_words, words
from clinrank_service.report.figures import (
    clipped,
    fixed,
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
_WORDY = {"Feature", "Pattern", "Effect (95% interval)", "Model", "Method", "Cut-off"}
_WORDY |= {"Column", "Read as", "Use"}


def show(result: AnyResult, top: int) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
    answer = words.answer(result)
    console.print(_text(answer.headline, "bold"), soft_wrap=True)
    console.print(_text(" ".join(answer.sentences)))
    for title, point in answer.points:
        console.print(_text(f"{title}: {point}"))
    if isinstance(result, EvaluateResult) and result.best.selected:
        console.print(_text(f"Its features: {listed(result.best.selected, top)}."))

    items, cells, strong = _contents(result, roomy=console.width >= 110)
    console.line()
    console.print(_table(items[:top], cells, strong))
    console.line()
    if len(items) > top:
        console.print(
            _text(f"The first {top} of {len(items):,}. --top N or --json has more."), end="\n\n"
        )

    set_aside = [f"{names}: {reason}" for names, reason in words.set_aside(result)]
    _list(console, "Set aside", "bold", set_aside)
    if isinstance(result, ProfileResult):
        _list(console, "Tidied", "bold", [note.message for note in result.reading.notes])
    if isinstance(result, EvaluateResult):
        _list(
            console, "Not run", "bold", [f"{words.variant(v)}: {v.reason}" for v in result.skipped]
        )
    _list(console, "Warnings", "bold yellow", [notice.message for notice in words.cautions(result)])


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
    cells: dict[str, Callable[[Any], str]] = {
        "Rank": lambda f: f"{'*' if f.selected else ''} {f.rank}",
        "Feature": lambda f: clipped(f.name, 60),
        **{"Score" if alone else m: score_by(m) for m in result.methods[: 4 if roomy else 2]},
        "q": lambda f: "" if (q := feature_words.q_value(f)) is None else probability(q),
        "Stable": lambda f: percent(f.stability.frequency) if f.stability else "",
        "Missing": lambda f: percent(f.missing) if f.missing else "",
        "Pattern": lambda f: clipped(feature_words.pattern(f), 60),
    }
    if roomy and alone:
        cells["Effect (95% interval)"] = lambda f: (
            f"{feature_words.effect(f.effect)} {clipped(f.effect.contrast, 60)}" if f.effect else ""
        )
    return cells


def _variant_cells(result: EvaluateResult, roomy: bool) -> Cells:
    def mean_of(metric: str) -> Callable[[Any], str]:
        return lambda variant: score(variant.metrics[metric].mean)

    metrics = list(dict.fromkeys([result.cluster_on, *result.vote_on]))[: 4 if roomy else 2]
    return {
        "Model": lambda v: v.classifier,
        "Method": lambda v: v.method or "none",
        "Cut-off": lambda v: v.cutoff,
        "Features": lambda v: f"{round(v.n_features, 1):g}",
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
