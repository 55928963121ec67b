"""Fleuret's conditional mutual information maximisation."""

from itertools import islice

import numpy as np

from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table
from clinrank.methods.information.greedy import Search, in_picked_order
from clinrank.methods.information.joint import BinnedOptions, binned, search_cost
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores


@ranker(name="cmim", targets=CLASSES_OR_CONTINUOUS, cost=search_cost, gaps="modelled")
def cmim(table: Table, outcome: Outcome, options: BinnedOptions, wanted: int) -> Scores:
    """Picks the column whose information about the outcome no single earlier pick already holds.

    The value is the least of I(column; outcome) and each I(column; outcome | pick), in nats.
    """
    data, depth = binned(table, outcome, options.bins), options.depth(table, wanted)
    relevance = data.relevance
    search = Search(
        table.rows, relevance, data.gain, lambda gain, _: np.minimum(relevance, gain), np.minimum
    )
    return in_picked_order(list(islice(search.picks(depth), depth)), relevance)
