"""The information, neighbour and rank methods on tied, categorical, gappy and wide tables."""

from benchmarks import timing
from benchmarks.model_shapes import peak_memory, tables, time_of
from benchmarks.model_tables import frame_of, ranking

METHODS = [
    *("info_gain", "cfs", "mrmr", "jmi", "cmim"),
    *("mutual_info", "spacing_mutual_info", "relieff", "auc", "spearman"),
]


def main():
    frames, large = tables(), frame_of(50_000, 30)
    timing.header("Method", *frames, "Peak memory in tables, 50,000 x 30")
    for method in METHODS:
        times = [time_of(ranking(frame, method)) for frame in frames.values()]
        timing.row(f"`{method}`", *times, peak_memory(ranking(large, method), large))


if __name__ == "__main__":
    main()
