"""Tables for timing the methods, and the ways to time them beside a peer."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import clinrank
from benchmarks import timing
from clinrank.core.table import Table
from clinrank.methods import RANKERS
from clinrank.methods.scores import Scores
from testbed.samples import classes_of, continuous_of, table_of

R_SCRIPT = """
suppressMessages(library({package})); given <- commandArgs(TRUE)
x <- matrix(readBin(given[1], "double", file.size(given[1]) / 8), as.integer(given[2]))
y <- x[, ncol(x)]; x <- x[, -ncol(x)]; times <- c()
while (length(times) < 5 && sum(times) < 3) {{
  start <- Sys.time(); answer <- {call}
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
cat("[", paste(c(min(times), answer), collapse = ","), "]")
"""


def frame_of(rows, width, classes=2, seed=1):
    """Correlated columns, ten of which bear on `y`. With no classes, `y` is continuous."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 3)) @ rng.uniform(
        -0.8, 0.8, (3, width)
    )
    weights = np.linspace(1.2, 0.2, 10) * (-1) ** np.arange(10)
    y = x[:, :10] @ weights + rng.logistic(size=rows)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    return pd.DataFrame(x, columns=[f"x{j:05}" for j in range(width)]).assign(y=y)


def title(method, frame):
    kinds = frame["y"].nunique()
    outcome = "" if kinds == 2 else ", continuous" if kinds > 20 else f", {kinds} classes"
    return f"`{method}`, {len(frame):,} x {frame.shape[1] - 1:,}{outcome}"


def ranking(frame, method, cutoff="auto", **options):
    spec = {"options": {method: options}} if options else {}
    return lambda: clinrank.rank(frame, target="y", methods=[method], cutoff=cutoff, **spec)


def scoring(frame, method, wanted=0, **options):
    """Return a call that only scores, with no reading, screening, effects or stability."""
    (x, y), ranker = split(frame), RANKERS[method]
    table = table_of(x.to_numpy())
    outcome = classes_of(y) if y.nunique() <= 20 else continuous_of(y)
    chosen = ranker.options(**options) if options else None
    return lambda: ranker.score(Table(table.columns, table.values), outcome, chosen, 0, wanted)


def values(result):
    """Of a result or of scores, in the frame's column order."""
    if isinstance(result, Scores):
        return result.value
    features = sorted(result.features, key=lambda feature: feature.name)
    return np.array([feature.scores[result.methods[0]].value for feature in features], float)


def order(result):
    if isinstance(result, Scores):
        return list(result.order)
    return [int(feature.name[1:]) for feature in result.features]


def split(frame):
    return frame.drop(columns="y"), frame["y"]


def standardised(frame):
    x = frame.to_numpy()[:, :-1]
    return (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)


def largest_difference(ours, theirs):
    return f"within {np.abs(ours - theirs).max():.0e}"


class Outside(NamedTuple):
    """A peer that runs in its own process and times itself.

    `command` is given a file of the frame's columns as doubles, and its number of rows. It prints
    a JSON list: the seconds that it took, and then its answer.
    """

    command: list

    def time(self, frame):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "columns"
            frame.to_numpy(float).T.tofile(path)
            printed = subprocess.check_output([*self.command, path, str(len(frame))], text=True)
        seconds, *answer = json.loads(printed)
        return seconds, np.array(answer)


def in_r(package, call):
    script = R_SCRIPT.format(package=package, call=call).strip()
    lines = (part for line in script.split("\n") for part in ("-e", line))
    return Outside([shutil.which("Rscript"), *lines])


def compare(
    frame, method, peer_name, peer, target, agreement, note="", count=0, alone=True, **options
):
    """A row for the whole call and, if `alone`, one for its scoring, beside one timing of `peer`.

    `count` is the cut-off, if it is not `auto`.
    """
    work, outside = title(method, frame) + note, isinstance(peer, Outside)
    if outside and peer.command[0] is None:
        timing.row(work, peer_name, "", "not installed", "", f"{target:g}x", "")
        return
    sides = {work: ranking(frame, method, str(count or "auto"), **options)}
    if alone:
        sides[f"{work}, scoring alone"] = scoring(frame, method, count, **options)
    timed = {}
    for name, ours in sides.items():
        ours()  # it may compile
        timed[name] = timing.best_time(ours)
    peer_time, answer = peer.time(frame) if outside else timing.best_time(peer)
    for name, (our_time, result) in timed.items():
        ratio = peer_time / our_time
        timing.row(
            name,
            peer_name,
            *(timing.seconds(our_time), timing.seconds(peer_time), f"{ratio:.1f}x"),
            f"{target:g}x" + ("" if ratio >= target else ", **missed**"),
            agreement(result, answer),
        )


def same_values(ours, theirs):
    return largest_difference(values(ours), theirs)
