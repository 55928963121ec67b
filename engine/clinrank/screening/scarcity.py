"""Says when there are too few events to rank so many features."""

from clinrank.core.outcome import Outcome, Task
from clinrank.core.warnings import Remarks, counted, listed

_FEWEST_EVENTS = 10
_EVENTS_PER_FEATURE = 5
_SMALLEST_CLASS = 5


def warn_of_scarcity(outcome: Outcome, features: int, remarks: Remarks) -> None:
    rows = len(outcome.y)
    events, have = rows, counted(rows, "row")
    if outcome.task is not Task.REGRESSION:
        sizes = outcome.class_sizes
        eventful = outcome.task is Task.SURVIVAL or (len(sizes) == 2 and sizes[1] <= sizes[0])
        events = int(sizes[1] if eventful else rows - sizes.max())
        have = f"{counted(events, 'event')} in {have}"
        if not eventful:
            have = f"{counted(events, 'row')} outside the largest class"
        small = [
            label for label, n in zip(outcome.labels, sizes, strict=True) if n < _SMALLEST_CLASS
        ]
        if small and len(sizes) > 2:
            message = (
                f"Under {_SMALLEST_CLASS} rows have the class {listed(map(repr, small))}. Mend it "
                "if it is a slip, or merge classes with `positive` or `negative`."
            )
            remarks.warn("rare_classes", message, [outcome.name])
    if events < _FEWEST_EVENTS:
        message = f"{have} cannot support a ranking of {counted(features, 'feature')}."
        remarks.warn("too_few_events", f"{message} The order is mostly chance.")
    elif events < _EVENTS_PER_FEATURE * features:
        message = f"{have} are few for {counted(features, 'feature')}."
        remarks.warn("too_few_events", f"{message} Trust only the clearest ranks.")
