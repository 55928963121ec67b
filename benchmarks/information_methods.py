"""The methods on binned columns against Weka, praznik and mrmrs.

Weka needs Java, and the rows for praznik need `Rscript` on the path, with that package.
"""

import logging
from functools import partial

import mrmrs
import numpy as np
import polars as pl
from weka.attribute_selection import ASEvaluation, ASSearch, AttributeSelection
from weka.core import jvm
from weka.core.dataset import create_instances_from_matrices
from weka.filters import Filter

from benchmarks import timing
from benchmarks.model_tables import (
    compare,
    frame_of,
    in_r,
    order,
    same_values,
    split,
)
from clinrank.core import threads

WEKA = {
    "info_gain": "InfoGainAttributeEval",
    "gain_ratio": "GainRatioAttributeEval",
    "symmetrical_uncertainty": "SymmetricalUncertAttributeEval",
}
PICKS = 50
# Only in the first of R's runs, of which the fastest counts.
AS_FACTORS = (
    "if (is.matrix(x)) { y <- factor(y); x <- list2DF(lapply(as.data.frame(x), function(v) "
    "structure(as.integer(v + 2), levels = letters[1:3], class = 'factor'))) }"
)


def same_head(ours, theirs):
    agree = np.array(order(ours)[: len(theirs)]) == theirs
    return f"same {len(theirs)} picks" if agree.all() else f"same first {agree.argmin()} picks"


def weka_table(frame):
    data = create_instances_from_matrices(frame.to_numpy(float))
    nominal = Filter("weka.filters.unsupervised.attribute.NumericToNominal", options=["-R", "last"])
    nominal.inputformat(data)
    data = nominal.filter(data)
    data.class_is_last()
    return data


def weka_scores(data, name):
    evaluator = ASEvaluation(f"weka.attributeSelection.{name}").jobject
    evaluator.buildEvaluator(data.jobject)
    return np.array([evaluator.evaluateAttribute(j) for j in range(data.num_attributes - 1)])


def weka_subset(data):
    cores, selection = str(threads.count()), AttributeSelection()
    options = ["-L", "-P", cores, "-E", cores]
    selection.evaluator(ASEvaluation("weka.attributeSelection.CfsSubsetEval", options=options))
    selection.search(ASSearch("weka.attributeSelection.GreedyStepwise"))
    selection.select_attributes(data)
    return {f"x{int(j):05}" for j in selection.selected_attributes[:-1]}


def against_weka(frame):
    data = weka_table(frame)
    for method, name in WEKA.items():
        compare(frame, method, "Weka", partial(weka_scores, data, name), 2, same_values)

    def agreement(ours, theirs):
        return "same subset" if {*ours.selected} == theirs else "**differs**"

    peer, options = partial(weka_subset, data), {"zero_is_redundant": True}
    compare(frame, "cfs", "Weka, subset only", peer, 2, agreement, alone=False, **options)


def against_mrmrs(frame):
    x, y = map(pl.from_pandas, split(frame))

    def peer():
        return [int(pick.name[1:]) for pick in mrmrs.mrmr(x, y, PICKS, "classification")]

    note = ", correlation form"
    compare(frame, "mrmr", "mrmrs", peer, 5, same_head, note, PICKS, measure="correlation")


def against_praznik(frame):
    """On numbers with three values, which both sides take as they are."""
    frame = np.sign(frame.round()).assign(y=frame["y"]).astype(float)
    for method in ("mrmr", "jmi", "cmim"):
        call = f"{{ {AS_FACTORS}; {method.upper()}(x, y, {PICKS})$selection - 1 }}"
        compare(frame, method, "praznik", in_r("praznik", call), 2, same_head, count=PICKS, bins=3)


def main():
    timing.comparison_header()
    for shape in ((100_000, 100), (1_000, 5_000), (200, 20_000)):
        against_mrmrs(frame_of(*shape))
    for shape in ((100_000, 100), (1_000, 5_000)):
        against_praznik(frame_of(*shape))
    jvm.start(max_heap_size="4g", logging_level=logging.ERROR)
    for shape in ((50_000, 50), (1_000, 30), (200, 2_000)):
        against_weka(frame_of(*shape))
    jvm.stop()


if __name__ == "__main__":
    main()
