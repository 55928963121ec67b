"""The methods on tied, categorical, multiclass, gappy and wide tables."""

import tracemalloc

import numpy as np

from benchmarks import timing
from benchmarks.model_tables import frame_of, ranking
from clinrank.core.errors import LimitError

METHODS = {
    "info_gain": {},
    "cfs": {},
    "mrmr": {},
    "jmi": {},
    "cmim": {},
    "mutual_info": {},
    "spacing_mutual_info": {},
    "relieff": {},
    "auc": {},
    "spearman": {},
    "best_subset": {},
    "forward": {},
    "backward": {},
    "logistic": {},
    "lasso": {},
    "rfe": {},
    "forest": {"trees": 100},
    "boruta": {"trees": 20, "runs": 20},
    "pca": {},
    "factor_analysis": {},
    "cwcf": {},
    "fswcf": {"trees": 100},
}


def tables():
    plain = frame_of(20_000, 30)
    x, rng = plain.drop(columns="y"), np.random.default_rng(0)
    levels = x.iloc[:, ::2].round().clip(-2, 2).map(lambda value: f"level {value + 2:g}")
    return {
        "20,000 x 30": plain,
        "Tied": plain.round(),
        "Half categorical": plain.assign(**levels),
        "5 classes": frame_of(20_000, 30, 5),
        "10% missing": x.mask(rng.random(x.shape) < 0.1).assign(y=plain["y"]),
        "200 x 20,000": frame_of(200, 20_000),
    }


def time_of(work):
    try:
        work()
    except LimitError:
        return "refused"
    return timing.seconds(timing.best_time(work, 3, 1)[0])


def peak_memory(work, frame):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / frame.memory_usage().sum():.1f}"


def main():
    frames, large = tables(), frame_of(50_000, 30)
    timing.header("Method", *frames, "Peak memory in tables, 50,000 x 30")
    for method, options in METHODS.items():
        times = [time_of(ranking(frame, method, **options)) for frame in frames.values()]
        name = ", ".join([f"`{method}`", *(f"{count} {what}" for what, count in options.items())])
        few = dict.fromkeys(options, 10)
        timing.row(name, *times, peak_memory(ranking(large, method, **few), large))


if __name__ == "__main__":
    main()
