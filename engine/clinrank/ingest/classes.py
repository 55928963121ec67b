"""Gathers a target's labels into classes, and names the classes without showing a rare label."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.vocabulary import clean, fold, number_label
from clinrank.core.warnings import Remarks, counted, listed
from clinrank.ingest import event_labels
from clinrank.ingest.event_labels import LOST, are_opposites, event_of
from clinrank.ingest.labels import YES, level_key
from clinrank.ingest.recipe import Match
from clinrank.ingest.spec import ReadingSpec

FEW_CLASSES = 20
_MOST_STRAYS = 0.05


@dataclass(frozen=True, eq=False)
class Labelled:
    """A target as labels."""

    name: str
    labels: list[str]
    # Each row's index into `labels`, or NaN.
    codes: Floats
    match: Match
    # What the file declares: the code under each label, and whether those are in order.
    declared: Mapping[str, float] = field(default_factory=dict)
    declared_ordered: bool = False
    time: Floats | None = None
    # Each row's patient, as far as that is known.
    groups: Ints | None = None

    @cached_property
    def sizes(self) -> dict[str, int]:
        known = self.codes[~np.isnan(self.codes)].astype(np.int64)
        sizes = np.bincount(known, minlength=len(self.labels))
        return dict(zip(self.labels, sizes.tolist(), strict=True))

    def common(self) -> list[str]:
        """Return the labels that enough patients share for them to be shown."""
        patients = list(self.sizes.values())
        if self.groups is not None:
            patients = patients_by_code(self.codes, len(self.labels), self).tolist()
        return [x for x, count in zip(self.labels, patients, strict=True) if count >= MIN_PATIENTS]


class Classes(NamedTuple):
    # The labels of each class. The second of two classes is the event.
    members: tuple[list[str], ...]
    ordered: bool = False
    # The labels that the spec lists, and the class that takes any label which it does not.
    given: frozenset[str] = frozenset()
    rest: int | None = None
    # Why the event is a guess, if it is one.
    guess: str = ""
    # The labels of other events, which count as censored.
    competing: tuple[str, ...] = ()


def gather_classes(target: Labelled, spec: ReadingSpec, remarks: Remarks) -> Classes:
    """Return the classes. A label that is in none of them means no outcome."""
    positive, negative, order = (
        _own_labels(target, option, getattr(spec, option), remarks)
        for option in ("positive", "negative", "class_order")
    )
    if set(positive) & set(negative):
        raise InputError("invalid_spec", "`positive` and `negative` name the same label.")
    given = frozenset(positive + negative + order)
    lost = [x for x in target.labels if spec.time and fold(x) in LOST and x not in positive]
    labels = _answers(target, [x for x in target.labels if x not in lost], given, spec, remarks)
    guess, rest = "", (None if bool(positive) == bool(negative) else int(not positive))
    if order:
        if unlisted := len(set(labels) - given):
            detail = f"`class_order` leaves out {counted(unlisted, 'label')} of {target.name!r}."
            raise InputError("unknown_label", detail + _known_labels(target))
        return Classes(tuple([label] for label in order), len(order) > 2, given)
    if not given:
        if spec.task is None and not spec.time:
            labels = _without_strays(target, labels, remarks)
        if len(labels) > 2 and spec.time:
            detail = (
                f"{target.name!r} has {len(labels)} labels. Give the event of interest as "
                "`positive`; other events then count as censored."
            )
            raise InputError("unsuitable_target", detail + _known_labels(target))
        if len(labels) == 1 and lost:
            positive = labels
        elif len(labels) == 2:
            event, guess = _event(target, *labels)
            positive = [event]
        else:
            return _several_classes(target, labels, spec, remarks)
    others = [label for label in labels if label not in (*positive, *negative)]
    positive, negative = positive or others, negative or (others if positive else [])
    if not spec.time:
        return Classes((negative, positive), given=given, rest=rest, guess=guess)
    # To drop the patients who had another event would bias the hazard of this one.
    censored = [label for label in labels if label not in positive]
    plain = negative if len(negative) == 1 else [x for x in censored if are_opposites(x, "1")]
    competing = tuple(x for x in censored if x not in plain) if len(censored) > 1 else ()
    members = (censored + lost, positive)
    return Classes(members, False, given, 0 if given and rest is None else rest, guess, competing)


def _several_classes(
    target: Labelled, labels: list[str], spec: ReadingSpec, remarks: Remarks
) -> Classes:
    order = None
    if len(labels) > 2 and target.declared_ordered:
        order = sorted(labels, key=lambda label: target.declared.get(label, np.inf))
    elif len(labels) > 2 and spec.task is None and target.match != "number":
        order = event_labels.order_of_words(labels)
    elif len(labels) > 2 and spec.task is None:
        order = event_labels.order_of_numbers(target.name, {x: target.sizes[x] for x in labels})
        how = "ordered" if order else "unordered"
        message = (
            f"The {len(labels)} values of {target.name!r} were taken as {how} classes. "
            + ("If they have no order, set `task` to `classification`. " if order else "")
            + ("" if order else "If they have an order, give it as `class_order`. ")
            + "For a quantity set `task` to `regression`; for two classes give `positive`."
        )
        remarks.warn("numbers_as_classes", message, [target.name])
    return Classes(tuple([label] for label in order or labels), ordered=order is not None)


def _own_labels(target: Labelled, option: str, given: list[str], remarks: Remarks) -> list[str]:
    """Return the target's own labels for those that the spec lists, which may be their codes."""
    key = level_key(target.match)
    if target.match == "number":
        given = [{"true": "1", "false": "0"}.get(fold(label), label) for label in given]
    own = {
        key(number_label(float(target.declared[x]))): x
        for x in target.labels
        if x in target.declared
    }
    own |= {key(label): label for label in target.labels}
    wanted = {key(clean(label)): label for label in given}
    absent = [label for found, label in wanted.items() if found not in own]
    for label in absent:
        misspelt = target.match != "number" and get_close_matches(key(label), own, cutoff=0.8)
        if len(absent) == len(wanted) or (misspelt and misspelt[0] not in wanted):
            detail = f"`{option}` lists {label[:200]!r}, which {target.name!r} never holds."
            raise InputError("unknown_label", detail + _known_labels(target))
    if absent:
        message = (
            f"`{option}` lists {listed(map(repr, absent))}, which {target.name!r} never holds."
        )
        remarks.warn("unused_label", message, [target.name])
    found = dict.fromkeys(own[label] for label in wanted if label in own)
    return list(found) if option == "class_order" else [x for x in target.labels if x in found]


def _known_labels(target: Labelled) -> str:
    common = target.common() if len(target.labels) <= FEW_CLASSES else []
    return f" Its common labels are {listed(map(repr, common))}." if common else ""


def _answers(
    target: Labelled, labels: list[str], given: frozenset[str], spec: ReadingSpec, remarks: Remarks
) -> list[str]:
    """Return the labels without those that give no answer."""
    own_codes = isinstance(spec.missing_values, dict) and target.name in spec.missing_values
    unknown = [label for label in event_labels.non_answers(labels) if label not in given]
    if not unknown or len(labels) - len(unknown) < 2 or own_codes:
        return labels
    rows = counted(sum(target.sizes[label] for label in unknown), "row")
    message = f"In {target.name!r}, {rows} gave no answer, as `Unknown` or a code such as 9 does."
    remarks.warn("unknown_outcome", message, [target.name])
    return [label for label in labels if label not in unknown]


def _without_strays(target: Labelled, labels: list[str], remarks: Remarks) -> list[str]:
    """Return the labels without a slip such as `Yse`, which must not become a third class."""
    pair = sorted(labels, key=lambda label: -target.sizes[label])[:2]
    strays = {label: target.sizes[label] for label in labels if label not in pair}
    rows = sum(strays.values())
    counts = target.match == "number" and any(abs(float(label)) < MIN_PATIENTS for label in strays)
    few = (
        0 < rows <= _MOST_STRAYS * sum(target.sizes.values())
        and max(strays.values()) < MIN_PATIENTS
    )
    if not few or counts or not are_opposites(*pair):
        return labels
    message = (
        f"In {target.name!r}, {counted(rows, 'row')} held neither {pair[0]!r} nor {pair[1]!r}, "
        "which was taken to mean no outcome. Set `task` to keep such labels as classes."
    )
    remarks.warn("stray_outcome", message, [target.name])
    return [label for label in labels if label in pair]


def _event(target: Labelled, first: str, second: str) -> tuple[str, str]:
    """Return which of two labels is the event, and the reason if that is a guess."""
    event, time = event_of(first, second), target.time
    by_code = {target.declared.get(label): label for label in (first, second)}
    # The codes 0 and 1 settle it, unless the labels are as plain as `Dead` and `Alive`, or the
    # codes only number a data frame's ordered levels.
    plain = event is not None and (are_opposites(first, second) or target.declared_ordered)
    if by_code.keys() == {0, 1} and not plain:
        event = by_code[1]
    if event is None:
        if time is not None and {first, second} == {"1", "2"}:
            return "2", "1 is usually censored"
        return min((second, first), key=target.sizes.__getitem__), "it is the rarer label"
    meaning = event_labels.meaning_of_yes(target.name)
    if time is None or fold(event) not in YES or meaning == "event":
        return event, ""
    other = second if event == first else first
    if meaning == "censored":
        return other, "its name says that the other label is censored"
    if meaning == "usually_event":
        # Those who have the event leave follow-up sooner than those who last until its end.
        ones, zeros = (time[target.codes == target.labels.index(x)] for x in (event, other))
        error = np.nanstd(time) * np.sqrt(1 / len(ones) + 1 / len(zeros))
        if np.nanmean(zeros) - np.nanmean(ones) > 2 * error:
            return event, "that is usual under this name, and those rows have the shorter times"
    detail = (
        f"The name {target.name!r} does not tell whether {event!r} means that the event happened "
        "or that it did not. Give the event's label as `positive`."
    )
    raise InputError("ambiguous_event", detail)


def public_labels(target: Labelled, classes: Classes, rows: Ints, groups: Ints | None) -> set[str]:
    """Return the labels that may be shown, once the rows used and their patients are known.

    A label that fewer than 5 patients share may be a note about one of them.
    """
    used = target if len(rows) == len(target.codes) else replace(target, codes=target.codes[rows])
    if used.groups is not groups:
        used = replace(used, groups=groups)
    shown = {*used.common(), *classes.given}
    if len(classes.members) == 2 and all(classes.members):
        # Each of `No` and `Yes` implies the other.
        pair = [max(labels, key=target.sizes.__getitem__) for labels in classes.members]
        shown |= set(pair) if are_opposites(*pair) else set()
    return shown


def class_names(members: list[list[str]], shown: set[str]) -> list[list[str]]:
    """Return each class's labels as a result may give them."""
    public, hidden = [], 0
    for labels in members:
        kept = [label for label in labels if label in shown]
        hidden += not kept
        rare = ["(rare labels)"] if kept else [f"(rare class {hidden})"]
        public.append(kept if len(kept) == len(labels) else kept + rare)
    for side in (0, 1) if len(members) == 2 else ():
        # A measurement's many values would make too long a name.
        if len(members[side]) > FEW_CLASSES >= len(members[1 - side]):
            public[side] = [f"not {', '.join(public[1 - side])}"]
    return public
