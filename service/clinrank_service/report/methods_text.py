"""The methods paragraph: what was done, in sentences that can go into a paper."""

from collections.abc import Iterator, Mapping
from typing import Any

from clinrank.core.facts import TableFacts
from clinrank.evaluation.result import EvaluateResult
from clinrank.methods import RANKERS
from clinrank.selection.cutoffs.registry import parse_cutoff
from clinrank.selection.result import RankResult
from clinrank_service.report import words
from clinrank_service.report.figures import clipped, counted, listed, percent, spoken

Fields = Mapping[str, Any]

_MISSING = {
    "drop_rows": "Rows with a missing value were dropped.",
    "mean": "Missing values were filled with the mean, or the commonest level.",
    "median": "Missing values were filled with the median, or the commonest level.",
}
_GAPS = {
    "available": "scored each feature on the rows that have it",
    "filled": "filled missing values with the mean",
    "modelled": "applied its own rule to missing values",
}


def paragraph(result: TableFacts, spec: Fields) -> str:
    sentences = list(_table(result, spec))
    if isinstance(result, RankResult):
        sentences += _ranking(result, spec)
    if isinstance(result, EvaluateResult):
        sentences += _evaluation(result, spec)
    return " ".join([*sentences, *_provenance(result, spec)])


def _table(result: TableFacts, spec: Fields) -> Iterator[str]:
    used = "all" if result.rows_used == result.rows else f"{result.rows_used:,}"
    yield f"We analysed {used} of the table's {counted(result.rows, 'row')}."
    if patients := result.row_flow.patients:
        yield f"They came from {counted(patients, 'patient')}, whose rows were kept together."
    if target := result.target:
        yield words.outcome(target)
        if spec["time"]:
            entry = f", with delayed entry at {clipped(target.entry)}" if target.entry else ""
            yield f"Follow-up time was taken from {clipped(spec['time'])}{entry}."
        if target.strata:
            yield f"Patients were compared only within each {clipped(target.strata)}."
    for table in result.events:
        yield (
            f"From {counted(table.used, 'earlier event')} in {table.name}, we made "
            f"{counted(table.features, 'column')}; later events ({table.later:,}) were left out."
        )
    if spec.get("features"):
        yield f"We considered only {listed(spec['features'])}."
    if spec["exclude"]:
        yield f"We excluded {listed(spec['exclude'])} beforehand."
    if result.set_aside:
        reasons = sorted({spoken(column.reason) for column in result.set_aside})
        yield f"Screening set aside {counted(len(result.set_aside), 'column')} ({listed(reasons)})."
    if spec["include"]:
        yield f"We exempted {listed(spec['include'])} from screening."
    if spec["missing"] in _MISSING:
        yield _MISSING[spec["missing"]]


def _selection(spec: Fields) -> Iterator[str]:
    for name in spec["methods"]:
        method, options = RANKERS[name], spec["options"].get(name, {})
        given = "".join(f"; {option}: {value}" for option, value in options.items())
        gaps = f", which {_GAPS[method.gaps]}" if spec["missing"] == "available" else ""
        yield f"We ranked by the method “{name}” ({_aside(method.summary)}{given}){gaps}."
    if spec["adjust_for"]:
        yield f"The ranking was adjusted for {listed(spec['adjust_for'])}."
    if spec["balance"] == "downsample":
        yield "The classes were downsampled to equal size for ranking."
    if spec["keep"]:
        yield f"We kept {listed(spec['keep'])} regardless of rank."


def _ranking(result: RankResult, spec: Fields) -> Iterator[str]:
    yield from _selection(spec)
    if len(result.methods) > 1:
        yield "The methods were combined by mean rank."
    chosen = f"{len(result.selected):,} of {counted(len(result.features), 'column')}"
    if words.shows_panel(result):
        yield (
            f"A panel of {chosen} was selected by a Bayesian search over additive models, with "
            "further columns added while they improved the score on held-out patients."
        )
    else:
        scores = result.features[0].scores.values()
        tested = result.cutoff == "auto" and all(score.q_value is not None for score in scores)
        rule = parse_cutoff("fdr" if tested else result.cutoff).rule
        yield f"The cut-off “{result.cutoff}” ({_aside(rule.summary)}) selected {chosen}."
    if result.stability:
        yield (
            f"Stability was measured by repeating the selection on {result.stability.samples} "
            "half-samples of the patients, and summarised by Nogueira's index."
        )
    if any(feature.effect for feature in result.features):
        beside = ", and again in the panel's model" if result.panel else ""
        yield (
            f"Effects were estimated for one column at a time{beside}, on the same rows; their 95% "
            "intervals do not allow for the selection."
        )


def _evaluation(result: EvaluateResult, spec: Fields) -> Iterator[str]:
    yield from _selection(spec)
    models = list(dict.fromkeys(variant.classifier for variant in result.variants))
    cutoffs = listed([f"“{text}”" for text in spec["cutoffs"]], 30)
    yield f"We fitted {listed(models, 30)} with the cut-offs {cutoffs}, and with all columns."
    yield f"The {counted(len(result.variants), 'variant')} were compared by {scheme(result)}."
    yield "Ranking, selection and fitting used the training rows alone."
    rule = f"a Borda count on {listed([words.metric(name) for name in result.vote_on])}"
    if result.prefer == "fewest_columns":
        rule = f"the fewest columns, and then by {rule}"
    yield (
        f"Among the variants that could not be told apart from the leader on "
        f"{words.metric(result.cluster_on)}, one was chosen by {rule}."
    )
    if threshold := result.best.risk_threshold:
        yield f"An event was predicted when its risk exceeded {percent(threshold)}."
    yield (
        "The chosen variant's estimates were corrected for its having been chosen among many, with "
        "95% intervals from resampling patients. Its columns come from a refit on all rows."
    )


def scheme(result: EvaluateResult) -> str:
    validation = result.validation
    column, share = clipped(validation.column or ""), percent(validation.test_size)
    repeats = f", repeated {validation.repeats} times" if validation.repeats > 1 else ""
    return {
        "kfold": f"stratified {validation.folds}-fold cross-validation{repeats}",
        "holdout": f"a stratified hold-out of {share} of the rows",
        "temporal": f"a test on the latest {share} of the rows, by {column}",
        "leave_out": f"leaving out each {column} in turn",
    }[validation.scheme]


def _provenance(result: TableFacts, spec: Fields) -> Iterator[str]:
    software = listed([" ".join(pair) for pair in result.provenance.versions.items()], 20)
    seed = f", and the random seed {spec['seed']}" if "seed" in spec else ""
    yield f"The analysis used {software}{seed}."
    if result.provenance.sha256:
        yield f"The SHA-256 of the data file is {result.provenance.sha256}."


def _aside(summary: str) -> str:
    """A registry's summary, for use in brackets. A name, as in "Wald's", keeps its capital."""
    first, space, rest = summary.partition(" ")
    first = first if "'" in first else first.lower()
    return f"{first}{space}{rest}".rstrip(".").replace("`", "")
