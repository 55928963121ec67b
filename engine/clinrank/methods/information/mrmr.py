"""Minimum redundancy, maximum relevance: Peng's information form and Ding's correlation form."""

from functools import partial
from itertools import islice
from typing import Literal

import numpy as np

from clinrank.core.arrays import Floats, Ints, summing_kernel
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table
from clinrank.methods.information.greedy import Search, in_picked_order
from clinrank.methods.information.joint import BinnedOptions, binned, search_cost
from clinrank.methods.registry import RANKERS, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.summaries import as_classes, level_counts_by_class
from clinrank.stats.design import NUMERIC, Encoding, streamed_gram
from clinrank.stats.moments import column_moments

# The customary floor: a correlation that is near 0 by chance must not become a divisor.
_LEAST_CORRELATION = 0.001
# Up to this many columns for each step, one matrix product beats the pairs that a search needs.
_ALL_PAIRS_PER_STEP = 8


class MrmrOptions(BinnedOptions):
    measure: Literal["information", "correlation"] = "information"
    """Mutual information less its mean with the picks, or F over the mean size of r with them."""


@ranker(name="mrmr", targets=CLASSES_OR_CONTINUOUS, cost=search_cost, gaps="modelled")
def mrmr(table: Table, outcome: Outcome, options: MrmrOptions, wanted: int) -> Scores:
    """Picks the column most related to the outcome and least to those already picked."""
    depth = options.depth(table, wanted)
    if options.measure == "information":
        search, worth = _by_information(table, outcome, options.bins), None
    else:
        search = _by_correlation(table, outcome, depth)
        worth = search.relevance  # a quotient leaps wherever a correlation is near 0 by chance
    return in_picked_order(list(islice(search.picks(depth), depth)), search.relevance, worth)


def _by_information(table: Table, outcome: Outcome, bins: int | None) -> Search:
    data = binned(table, outcome, bins)
    relevance = data.relevance

    def difference(redundancy: Floats, picked: Ints) -> Floats:
        return relevance - redundancy / len(picked)

    return Search(table.rows, relevance, data.redundancy, difference)


def _by_correlation(table: Table, outcome: Outcome, depth: int) -> Search:
    relevance = RANKERS["anova_f"].score(table, outcome).value
    numbers = _with_indicators(table, as_classes(table, outcome))
    origin, _, mean, squares = column_moments(numbers.values)

    def quotient(redundancy: Floats, picked: Ints) -> Floats:
        return relevance / np.maximum(redundancy / len(picked), _LEAST_CORRELATION)

    relate, sizes = partial(_correlations, numbers.values, origin + mean, squares), None
    if table.width <= min(_ALL_PAIRS_PER_STEP * depth, table.rows):
        length = np.sqrt(np.where(squares > 0, squares, np.inf))
        unit = Encoding(
            np.arange(table.width), np.full(table.width, NUMERIC), origin + mean, length
        )
        r = streamed_gram(partial(unit.fill, numbers.values), table.width, table.rows)
        sizes = np.maximum(np.abs(r), _LEAST_CORRELATION)
    return Search(table.rows, relevance, relate, quotient, every_pair=sizes)


def _with_indicators(table: Table, outcome: Outcome) -> Table:
    """Replace each category by the indicator of its level that is most related to the outcome."""
    if not table.categorical.any():
        return table
    counts = level_counts_by_class(table, outcome)
    by_class = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    share = counts.sum(axis=2) / np.maximum(counts.sum(axis=(1, 2)), 1)[:, None]
    excess = ((counts - share[:, :, None] * by_class) ** 2 / by_class).sum(axis=2)
    statistic = excess / np.where((share > 0) & (share < 1), share * (1 - share), np.inf)
    best = np.argmax(statistic >= statistic.max(axis=1, keepdims=True) * (1 - 1e-11), axis=1)
    values, codes = table.values.copy(), table.values[table.categorical]
    values[table.categorical] = np.where(np.isnan(codes), np.nan, codes == best[:, None])
    return Table(table.columns, values)


@summing_kernel
def _correlations(
    values: Floats, mean: Floats, squares: Floats, columns: Ints, others: Ints, found: Floats
) -> None:
    """Fill `found` with the size of r for each pair, taking a missing value as the mean."""
    for pair in range(len(columns)):
        a, b = columns[pair], others[pair]
        first, second, first_mean, second_mean = values[a], values[b], mean[a], mean[b]
        total = 0.0
        for i in range(len(first)):
            product = (first[i] - first_mean) * (second[i] - second_mean)
            total += product if product == product else 0.0
        spread = np.sqrt(squares[a]) * np.sqrt(squares[b])
        found[pair] = max(abs(total) / spread if spread > 0 else 0.0, _LEAST_CORRELATION)
