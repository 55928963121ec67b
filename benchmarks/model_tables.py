"""Tables for timing the model-based methods, and the way to time a peer in another language."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import clinrank
from benchmarks import timing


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


def values(result):
    """In the frame's column order."""
    features = sorted(result.features, key=lambda feature: feature.name)
    return np.array([feature.scores[result.methods[0]].value for feature in features], float)


def order(result):
    return [int(feature.name[1:]) for feature in result.features]


def split(frame):
    return frame.drop(columns="y"), frame["y"]


def standardised(frame):
    x = frame.to_numpy()[:, :-1]
    return (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)


def largest_difference(ours, theirs):
    return f"within {np.abs(ours - theirs).max():.0e}"


def compare_outside(frame, method, peer_name, ours, command, *, target, agreement):
    """Like `timing.compare`, for a peer that runs in its own process and times itself.

    `command` is given a file of the frame's columns as doubles, and its number of rows. It prints
    a JSON list: the seconds that it took, and then its answer.
    """
    if command[0] is None:
        timing.row(title(method, frame), peer_name, "", "not installed", "", f"{target:g}x", "")
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "columns"
        frame.to_numpy(float).T.tofile(path)
        printed = subprocess.check_output([*command, path, str(len(frame))], text=True)
    peer_time, *answer = json.loads(printed)
    ours()
    our_time, result = timing.best_time(ours)
    ratio = peer_time / our_time
    timing.row(
        title(method, frame),
        peer_name,
        *(timing.seconds(our_time), timing.seconds(peer_time), f"{ratio:.1f}x"),
        f"{target:g}x" + ("" if ratio >= target else ", **missed**"),
        agreement(result, np.array(answer)),
    )
