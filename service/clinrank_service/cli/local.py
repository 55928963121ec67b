"""The commands that run the engine on files, with no service.

A flag that is left out is None, so that `--spec` or the engine's default decides.
"""

from pathlib import Path
from typing import Annotated, Any

import typer

from clinrank_service.cli.local_run import run, run_comparison

app = typer.Typer()

_OUTCOME, _COLUMNS, _RANKING = "The outcome", "The columns", "The ranking"
_MODELS, _OUTPUT = "The models", "The output"


def _flag(panel: str, metavar: str | None, help: str, *names: str, **checks: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **checks)


File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="The table: delimited text, Excel, Parquet (or a folder of its parts) and more.",
        exists=True,
    ),
]
Spec = Annotated[
    str | None,
    typer.Option(
        metavar="JSON|FILE",
        help="Any fields of the API's spec, as JSON text or a file of it. Flags win over it.",
    ),
]
Target = Annotated[str | None, _flag(_OUTCOME, "COLUMN", "The outcome column.", "--target", "-t")]
Positive = Annotated[
    list[str] | None, _flag(_OUTCOME, "LABEL", "A label that counts as the event. Repeatable.")
]
Negative = Annotated[
    list[str] | None, _flag(_OUTCOME, "LABEL", "A label that counts as no event. Repeatable.")
]
Task = Annotated[
    str | None,
    _flag(_OUTCOME, "NAME", "classification, regression or survival. Inferred by default."),
]
Time = Annotated[str | None, _flag(_OUTCOME, "COLUMN", "The follow-up time, for survival.")]
Entry = Annotated[str | None, _flag(_OUTCOME, "COLUMN", "When each row comes under observation.")]
Horizon = Annotated[float | None, _flag(_OUTCOME, "TIME", "When risk is judged and predicted.")]
Features = Annotated[
    list[str] | None, _flag(_COLUMNS, "COLUMN", "Use only these; * is a wildcard. Repeatable.")
]
Strata = Annotated[
    str | None, _flag(_COLUMNS, "COLUMN", "Compare patients only within a site or matched set.")
]
Exclude = Annotated[list[str] | None, _flag(_COLUMNS, "COLUMN", "Leave it out. Repeatable.")]
Include = Annotated[
    list[str] | None, _flag(_COLUMNS, "COLUMN", "Use it although it is set aside. Repeatable.")
]
Categorical = Annotated[
    list[str] | None, _flag(_COLUMNS, "COLUMN", "Read its numbers as categories. Repeatable.")
]
Group = Annotated[
    list[str] | None,
    _flag(_COLUMNS, "COLUMN", "The patient, if some have several rows. Repeatable."),
]
Missing = Annotated[
    str | None, _flag(_COLUMNS, "RULE", "available (the default), drop_rows, mean or median.")
]
Methods = Annotated[
    list[str] | None,
    _flag(
        _RANKING,
        "NAME",
        "auto (the default), anova_f, chi2, risk_ratio, lasso, forest and more. Repeatable.",
        "--method",
        "-m",
    ),
]
_CUTOFFS = "auto, core, all, 5, 40%, log2, '>=0.2', mean, elbow, plateau, fdr or firefly"
Cutoff = Annotated[str | None, _flag(_RANKING, "RULE", f"How many to select: {_CUTOFFS}.")]
Cutoffs = Annotated[
    list[str] | None, _flag(_RANKING, "RULE", f"{_CUTOFFS}. Repeatable.", "--cutoff")
]
Keep = Annotated[
    list[str] | None, _flag(_RANKING, "COLUMN", "Select it whatever its rank. Repeatable.")
]
AdjustFor = Annotated[
    list[str] | None, _flag(_RANKING, "COLUMN", "Rank by what is added beyond it. Repeatable.")
]
Bootstraps = Annotated[int | None, _flag(_RANKING, "N", "Resamples for stability; 0 for none.")]
Seed = Annotated[int | None, _flag(_RANKING, "N", "For anything random; 0 by default.")]
Classifiers = Annotated[
    list[str] | None,
    _flag(
        _MODELS,
        "NAME",
        "auto (a few quick ones), all, logistic, random_forest, lightgbm and more. Repeatable.",
        "--classifier",
    ),
]
Folds = Annotated[int | None, _flag(_MODELS, "N", "Of the cross-validation; 10 by default.")]
Repeats = Annotated[int | None, _flag(_MODELS, "N", "How often the folds are drawn.")]
LeaveOut = Annotated[str | None, _flag(_MODELS, "COLUMN", "Test on each of its sites in turn.")]
Subgroups = Annotated[
    list[str] | None, _flag(_MODELS, "COLUMN", "Also give the score in each level. Repeatable.")
]
RiskThreshold = Annotated[float | None, _flag(_MODELS, "RISK", "Flag patients above this risk.")]
Model = Annotated[
    Path, _flag(_MODELS, "FILE", "A file that --save wrote.", exists=True, dir_okay=False)
]
OnDrift = Annotated[
    str | None, _flag(_COLUMNS, "RULE", "If a column has changed: fail (the default) or warn.")
]
Passthrough = Annotated[
    list[str] | None, _flag(_COLUMNS, "COLUMN", "A key to copy into the output. Repeatable.")
]
Output = Annotated[
    Path,
    _flag(
        _OUTPUT, "FILE", "The table to write: .csv or .parquet.", "--output", "-o", dir_okay=False
    ),
]
Save = Annotated[
    Path | None,
    _flag(_OUTPUT, "FILE", "Save the fitted job, for predict and transform.", dir_okay=False),
]
Saved = Annotated[
    Path,
    typer.Argument(
        help="A result that --json printed, or a job from the API.", exists=True, dir_okay=False
    ),
]
AsJson = Annotated[bool, _flag(_OUTPUT, None, "Print the whole result as JSON.", "--json")]
Report = Annotated[
    Path | None, _flag(_OUTPUT, "FILE", "Also write an HTML report.", dir_okay=False)
]
Top = Annotated[int, _flag(_OUTPUT, "N", "The most rows that the table shows.", min=1)]


@app.command(epilog="Example: clinrank rank visits.csv --target readmitted --report ranking.html")
def rank(
    file: File,
    target: Target = None,
    positive: Positive = None,
    negative: Negative = None,
    task: Task = None,
    time: Time = None,
    entry: Entry = None,
    horizon: Horizon = None,
    features: Features = None,
    exclude: Exclude = None,
    include: Include = None,
    categorical: Categorical = None,
    group: Group = None,
    strata: Strata = None,
    missing: Missing = None,
    methods: Methods = None,
    cutoff: Cutoff = None,
    keep: Keep = None,
    adjust_for: AdjustFor = None,
    bootstraps: Bootstraps = None,
    seed: Seed = None,
    spec: Spec = None,
    as_json: AsJson = False,
    report: Report = None,
    save: Save = None,
    top: Top = 25,
) -> None:
    """Find which columns of a file matter for an outcome."""
    run("rank", **locals())


@app.command(epilog="Example: clinrank evaluate visits.csv -t readmitted --cutoff 5 --cutoff 10")
def evaluate(
    file: File,
    target: Target = None,
    positive: Positive = None,
    negative: Negative = None,
    task: Task = None,
    time: Time = None,
    entry: Entry = None,
    horizon: Horizon = None,
    features: Features = None,
    exclude: Exclude = None,
    include: Include = None,
    categorical: Categorical = None,
    group: Group = None,
    strata: Strata = None,
    missing: Missing = None,
    methods: Methods = None,
    cutoffs: Cutoffs = None,
    keep: Keep = None,
    seed: Seed = None,
    classifiers: Classifiers = None,
    folds: Folds = None,
    repeats: Repeats = None,
    leave_out: LeaveOut = None,
    subgroups: Subgroups = None,
    risk_threshold: RiskThreshold = None,
    spec: Spec = None,
    as_json: AsJson = False,
    report: Report = None,
    save: Save = None,
    top: Top = 25,
) -> None:
    """Measure how well models predict the outcome from only the selected columns."""
    run("evaluate", **locals())


@app.command(epilog="Example: clinrank profile visits.csv --target readmitted")
def profile(
    file: File,
    target: Target = None,
    positive: Positive = None,
    negative: Negative = None,
    task: Task = None,
    time: Time = None,
    entry: Entry = None,
    horizon: Horizon = None,
    features: Features = None,
    exclude: Exclude = None,
    include: Include = None,
    categorical: Categorical = None,
    group: Group = None,
    strata: Strata = None,
    missing: Missing = None,
    spec: Spec = None,
    as_json: AsJson = False,
    report: Report = None,
    top: Top = 100,
) -> None:
    """Show how a file is read, and which columns would be set aside. It needs no outcome."""
    run("profile", **locals())


def _add_applying(kind: str, help: str) -> None:
    example = f"Example: clinrank {kind} new.csv --model model.json --passthrough mrn -o out.csv"

    @app.command(kind, help=help, epilog=example)
    def apply(
        file: File,
        model: Model,
        output: Output,
        passthrough: Passthrough = None,
        on_drift: OnDrift = None,
        spec: Spec = None,
        as_json: AsJson = False,
        report: Report = None,
    ) -> None:
        flags: dict[str, Any] = {"passthrough": passthrough, "on_drift": on_drift}
        run(kind, file, spec, as_json, report, model=model, output=output, **flags)


_add_applying("predict", "Score new patients. If they have the outcome, validate the model too.")
_add_applying("transform", "Reduce a new table to the columns that a saved job selected.")


@app.command(epilog="Example: clinrank compare february.json january.json")
def compare(later: Saved, earlier: Saved, as_json: AsJson = False, report: Report = None) -> None:
    """Show what changed from an earlier ranking or evaluation to a later one."""
    run_comparison(later, earlier, as_json, report)
