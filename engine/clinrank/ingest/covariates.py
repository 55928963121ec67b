"""Builds the table of covariates, in which numbered sites are categories."""

from dataclasses import replace

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.table import Column, Kind, Table
from clinrank.core.vocabulary import number_label
from clinrank.core.warnings import Remarks, Topic, counted
from clinrank.ingest.names import is_measure, is_site
from clinrank.ingest.typed import Typed

# The chance of taking a measurement for a label, once by the outcome and once by the features.
_FALSE_ALARM = 0.005
# Up to this many values, an effect for each costs little, so any departure from a curve decides.
_FEW_VALUES = 20
# Values in no order have a roughness near 1. A curve with a step in it stays far below these.
_ROUGH_OUTCOME, _ROUGH_FEATURE = 0.1, 0.5
_MOST_FEATURES = 200

_SITES = Topic(
    "coded_categories",
    "A covariate's numbers were read as categories, as those of sites are",
    "List the column under `numeric` if it is a measurement.",
    warning=False,
)


def with_sites_as_categories(
    typed: Typed, names: list[str], features: list[str], outcome: Outcome, remarks: Remarks
) -> tuple[Typed, Table]:
    """Return `typed` with the recipes that new patients need, and the table of these covariates."""
    table, recipes = typed.table(set(names)), list(typed.recipes)
    columns, values = list(table.columns), table.values.copy()
    others = np.array([typed.position[x] for x in features if x in typed.position], np.int64)
    for at, name in enumerate(table.names):
        position = typed.position.get(name)
        if position is not None and _numbers_are_labels(typed, position, outcome, others):
            values[at], levels = _as_levels(values[at])
            columns[at] = Column(name, Kind.CATEGORICAL, levels)
            as_labels = {"kind": Kind.CATEGORICAL, "levels": levels, "match": "number", "heaps": ()}
            recipes[position] = recipes[position].but(**as_labels)
            remarks.about(name, _SITES, counted(len(levels), "level"))
    return replace(typed, recipes=recipes), Table(columns, values)


def _numbers_are_labels(typed: Typed, position: int, outcome: Outcome, features: Ints) -> bool:
    """Tell whether a covariate's whole numbers name sites, and do not measure anything.

    Patients of neighbouring ages are alike, but hospital 17 is no more like 18 than like 90. So
    the numbers are labels if the mean outcome, or a feature's mean, jumps between neighbours.
    """
    name, numbers = typed.names[position], typed.values[position]
    numeric = typed.recipes[position].kind is Kind.NUMERIC and position not in typed.dates
    if not numeric or position in typed.declared or not typed.summary.whole[position]:
        return False
    values, codes = np.unique(numbers, return_inverse=True, equal_nan=True)
    values = values[~np.isnan(values)]
    if not 2 < len(values) <= len(numbers) / 1.5 or is_measure(name):
        return False
    if is_site(name):
        return True
    # A patient's rows are alike at any value, so they count as one.
    units = None
    if outcome.groups is not None:
        units = np.unique(outcome.groups * (len(values) + 1) + codes, return_inverse=True)[1]

    def jumps(columns: list[Floats], least_roughness: float) -> bool:
        tests = (_lack_of_smoothness(values, codes, column, units) for column in columns)
        return any(p < _FALSE_ALARM / len(columns) and r >= least_roughness for p, r in tests)

    responses = [outcome.y.astype(np.float64), *([] if outcome.time is None else [outcome.time])]
    if jumps(responses, _ROUGH_OUTCOME if len(values) > _FEW_VALUES else 0):
        return True
    # The choice among very many features follows their content, so that names change nothing.
    summary = typed.summary
    chosen = features[np.lexsort((summary.high[features], -summary.present[features]))]
    columns = [typed.values[feature] for feature in chosen[:_MOST_FEATURES]]
    return len(values) > _FEW_VALUES / 2 and jumps(columns, _ROUGH_FEATURE)


def _lack_of_smoothness(
    values: Floats, codes: Ints, column: Floats, units: Ints | None
) -> tuple[float, float]:
    """Test whether the column's mean at each value lies off the line between its neighbours'.

    Return the p-value, and the roughness: the variance of those departures over that of the means.
    The departures are those of Gasser, Sroka and Jennen-Steinmetz, "Residual variance and residual
    pattern in nonlinear regression".
    """
    from scipy.special import fdtrc

    known = (codes < len(values)) & ~np.isnan(column)
    codes, column = codes[known], column[known]
    if units is not None:
        _, first, unit = np.unique(units[known], return_index=True, return_inverse=True)
        codes, column = codes[first], np.bincount(unit, column) / np.bincount(unit)
    sizes = np.bincount(codes, minlength=len(values))
    means = np.bincount(codes, column, len(values)) / np.maximum(sizes, 1)
    residuals = column - means[codes]
    # The thin ends of a measurement's range have a spread of their own, and are left out.
    used = sizes >= max(np.median(sizes) / 2, 1)
    x, means, sizes, residuals = values[used], means[used], sizes[used], residuals[used[codes]]
    freedom = len(residuals) - len(x)
    if len(x) < 3 or freedom < 1 or not np.ptp(means):
        return 1.0, 0.0
    left = (x[2:] - x[1:-1]) / (x[2:] - x[:-2])
    squares = (means[1:-1] - left * means[:-2] - (1 - left) * means[2:]) ** 2
    weights = 1 / sizes[1:-1] + left**2 / sizes[:-2] + (1 - left) ** 2 / sizes[2:]
    ratio = np.mean(squares / weights) / max(float(residuals @ residuals) / freedom, 1e-300)
    roughness = np.mean(squares / (1 + left**2 + (1 - left) ** 2)) / means.var(ddof=1)
    # Neighbouring departures overlap, which halves their degrees of freedom.
    return float(fdtrc(max(len(squares) / 2, 1), freedom, ratio)), float(roughness)


def _as_levels(numbers: Floats) -> tuple[Floats, tuple[str, ...]]:
    """Return each number's index into the sorted labels of the distinct numbers, and those."""
    known = ~np.isnan(numbers)
    values, index = np.unique(numbers[known], return_inverse=True)
    levels, places = np.unique(list(map(number_label, values.tolist())), return_inverse=True)
    codes = np.full(len(numbers), np.nan)
    codes[known] = places[index]
    return codes, tuple(levels.tolist())
