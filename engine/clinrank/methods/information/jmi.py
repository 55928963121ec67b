"""Yang and Moody's joint mutual information."""

from itertools import islice

import numpy as np

from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table
from clinrank.methods.information.greedy import Search, in_picked_order
from clinrank.methods.information.joint import BinnedOptions, binned, search_cost
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores


@ranker(name="jmi", targets=CLASSES_OR_CONTINUOUS, cost=search_cost, gaps="modelled")
def jmi(table: Table, outcome: Outcome, options: BinnedOptions, wanted: int) -> Scores:
    """Picks the column that tells most about the outcome in pairs with those already picked.

    The value is the sum of I(column, pick; outcome) over the earlier picks, in nats. That sum grows
    with every step, so the strength is the column's own part: its mean gain over a pick alone.
    """
    data, depth = binned(table, outcome, options.bins), options.depth(table, wanted)
    relevance = data.relevance
    search = Search(table.rows, relevance, data.gain, lambda gain, picked: gain, lazy=False)
    picks, mean_gain, earlier = [], np.zeros(table.width), 0.0
    for step, (pick, gain) in enumerate(islice(search.picks(depth), depth)):
        picks.append((pick, earlier + gain))
        mean_gain[pick] = gain / max(step, 1)
        earlier += relevance[pick]
    return in_picked_order(picks, relevance, mean_gain)
