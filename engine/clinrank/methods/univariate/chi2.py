"""Pearson's chi-square test of each column."""

from typing import Annotated

import numpy as np
from pydantic import Field

from clinrank.core.outcome import CLASSES, Outcome
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.summaries import quantile_bins
from clinrank.stats.contingency import chi_square, present_counts
from clinrank.stats.significance import log_p_chi2

_MOST_BINS = 10
_EXPECTED_IN_A_CELL = 5


class Chi2Options(Spec):
    bins: Annotated[int, Field(ge=2, le=100)] | None = None
    """By default up to 10, and few enough that each expects 5 rows of the rarest class."""


@ranker(name="chi2", targets=CLASSES, cost=per_cell(10), flags="blocks")
def chi2(table: Table, outcome: Outcome, options: Chi2Options) -> Scores:
    """Pearson's test of the table of levels, or of quantile bins, against the classes."""
    rarest = outcome.class_sizes[outcome.class_sizes > 0].min()
    bins = options.bins or int(np.clip(rarest // _EXPECTED_IN_A_CELL, 2, _MOST_BINS))
    binned = quantile_bins(table, bins)
    counts = present_counts(binned.codes, binned.sizes, outcome.y, outcome.classes)
    statistic, levels, classes = chi_square(counts)
    statistic[(levels < 2) | (classes < 2)] = np.nan
    return Scores(statistic, log_p=log_p_chi2(statistic, (levels - 1) * (classes - 1)))
