"""Paths of least-squares subsets, as R's `regsubsets` gives them, and their scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.details import MOST_LISTED, Details, SubsetStep
from clinrank.methods.linear.elimination import Elimination, independent_terms
from clinrank.methods.linear.predictors import LeastSquares, least_squares, outcome_variance
from clinrank.methods.terms import in_content_order
from clinrank.stats.glm import NEGLIGIBLE

# Makes collinear terms invertible. It only steers a search: sums of squares are then recomputed.
_SEARCH_RIDGE = 1e-8
_NEARLY_DEPENDENT = 1e-6
_TIE = 1e-10


class Growth:
    """A least-squares fit that starts with the fixed terms and adds one column at a time."""

    def __init__(self, model: LeastSquares) -> None:
        self.model, self._rows = model, model.rows
        self._elimination = Elimination(
            model.terms, model.targets, model.starts, NEGLIGIBLE * model.rows
        )
        self._total = (model.rows - 1) * model.responses
        self.order: list[int] = []
        # Before any column, and after each: the share of variance left, and the terms in use.
        self.unexplained = [1 - self._eliminate(slice(model.fixed), 1.0)]
        self.ranks = [self._elimination.rank]

    def add(self, column: int) -> None:
        left = self.unexplained[-1]
        self.unexplained.append(left - self._eliminate(self.model.span(column), left))
        self.ranks.append(self._elimination.rank)
        self.order.append(column)

    def candidates(self) -> tuple[Floats, Floats]:
        """Return the share of variance that each column would add, and the BIC per row with it."""
        gains, ranks = self._elimination.appraise()
        left = self.unexplained[-1]
        gains = gains / self._total if left > NEGLIGIBLE else np.zeros(len(gains))
        criterion = np.log(np.maximum(left - gains, NEGLIGIBLE)) + ranks * term_penalty(self._rows)
        criterion[self.order] = criterion[ranks == 0] = np.inf
        return gains, criterion

    def path(self) -> "Path":
        order = np.array(self.order, np.int64)
        return Path(
            self.model,
            lambda size: order[:size],
            np.array(self.unexplained),
            np.array(self.ranks),
        )

    def _eliminate(self, terms: slice, left: float) -> float:
        gain = self._elimination.eliminate(terms) / self._total
        return min(gain, left) if left > NEGLIGIBLE else 0.0


def grown(model: LeastSquares, order: Iterable[int]) -> Growth:
    growth = Growth(model)
    for column in order:
        growth.add(column)
    return growth


def fit_of(model: LeastSquares, subset: Ints) -> tuple[float, int]:
    """Return the share of variance that these columns leave unexplained, and the model's rank."""
    terms = model.terms[model.terms_of(np.isin(np.arange(len(model.sizes)), subset))]
    terms = terms[independent_terms(terms @ terms.T, NEGLIGIBLE * model.rows)]
    explained = model.targets @ np.linalg.qr(terms.T)[0]
    return max(1 - (explained**2).sum() / (model.targets**2).sum(), 0.0), len(terms)


def forward_search(model: LeastSquares, steps: int, most_terms: float = np.inf) -> Growth:
    """Add `steps` columns, and more for as long as that lowers the BIC."""
    growth = Growth(model)
    while True:
        criterion = growth.candidates()[1]
        if not np.isfinite(criterion).any():
            return growth
        column = _first_lowest(criterion, _TIE / max(growth.unexplained[-1], NEGLIGIBLE))
        if model.sizes[[*growth.order, column]].sum() > most_terms:
            return growth
        if len(growth.order) >= steps and growth.path().best_size < len(growth.order):
            return growth
        growth.add(column)
        progress.advance(len(growth.order) / max(steps, 1))


def steady_least_squares(table: Table, outcome: Outcome) -> LeastSquares:
    """Return `least_squares`, with the rows sorted if rounding could choose among subsets."""
    model = least_squares(table, outcome)
    terms, targets = model.terms, model.targets
    if len(terms) + len(targets) <= terms.shape[1]:
        vectors = np.vstack([terms, targets])
        if independent_terms(vectors @ vectors.T, _NEARLY_DEPENDENT * model.rows).all():
            return model
    return least_squares(*in_content_order(table, outcome))


def inverse_problem(model: LeastSquares) -> tuple[Floats, Floats, float]:
    """Return vectors and targets in which eliminating a term drops it from the full model.

    Their products are the inverse Gram matrix and the coefficients. The model's RSS comes third.
    """
    from scipy.linalg.lapack import dtrtri

    gram = model.terms @ model.terms.T
    if not independent_terms(gram, _SEARCH_RIDGE * model.rows).all():
        # The ridge rises with the position, so that of two equal columns the later one goes.
        gram += np.diag(_SEARCH_RIDGE * model.rows * np.linspace(1, 2, len(gram)))
    inverse_root = dtrtri(np.linalg.cholesky(gram), lower=True)[0]
    targets = model.targets @ model.terms.T @ inverse_root.T
    total = np.vdot(model.targets, model.targets)
    rss = max(total - np.vdot(targets, targets), _SEARCH_RIDGE * total)
    return np.ascontiguousarray(inverse_root.T), targets, float(rss)


def backward_order(model: LeastSquares) -> list[int]:
    """Return the columns in the reverse of the order in which backward selection drops them."""
    vectors, targets, rss = inverse_problem(model)
    elimination = Elimination(vectors, targets, model.starts, 0.0)
    saving = model.sizes * term_penalty(model.rows)
    present, dropped = model.sizes > 0, []
    while present.any():
        criterion = np.where(present, np.log(rss + elimination.appraise()[0]) - saving, np.inf)
        column = len(criterion) - 1 - _first_lowest(criterion[::-1])
        rss += elimination.eliminate(model.span(column))
        present[column] = False
        dropped.append(column)
        progress.advance(len(dropped) / len(present))
    return dropped[::-1]


def term_penalty(rows: int) -> float:
    """Return by how much a term must lower the log of the RSS to lower the BIC."""
    return float(np.log(rows) / rows)


def _first_lowest(values: Floats, tie: float = _TIE) -> int:
    """Return the position of the lowest value, or the first of those that differ by rounding."""
    return int(np.argmax(values <= values.min() + tie))


@dataclass(frozen=True, eq=False)
class Path:
    """One subset of each size from 0, with the share of variance that it leaves and its rank."""

    model: LeastSquares
    subset_of_size: Callable[[int], Ints]
    unexplained: Floats
    ranks: Ints

    @cached_property
    def deviance(self) -> Floats:
        return (
            self.model.rows
            * self.model.responses
            * np.log(np.maximum(self.unexplained, NEGLIGIBLE))
        )

    @cached_property
    def best_size(self) -> int:
        sizes, terms = np.arange(len(self.ranks)), self.ranks - self.ranks[0]
        return int(np.argmin(self.deviance + self.model.bic_penalty(sizes, terms)))

    @property
    def best(self) -> Bools:
        return np.isin(np.arange(len(self.model.sizes)), self.subset_of_size(self.best_size))

    def details(self, table: Table, outcome: Outcome) -> Details:
        rows, responses = self.model.rows, self.model.responses
        spread = responses if outcome.target is Target.MULTICLASS else outcome_variance(outcome)
        free = np.where(self.ranks < rows, rows - self.ranks, np.nan)
        variance = self.unexplained / free
        complete = len(self.ranks) > np.count_nonzero(self.model.sizes)
        error = variance[-1] if complete and self.unexplained[-1] > NEGLIGIBLE else np.nan
        numbers = {
            "rss": self.unexplained * (rows - 1) * spread,
            "r_squared": 1 - self.unexplained,
            "adjusted_r_squared": 1 - variance * (rows - 1),
            "bic": self.deviance + self.ranks * responses * np.log(rows),
            "cp": self.unexplained / error - rows + 2 * self.ranks,
        }
        steps = []
        for size in range(1, min(len(self.ranks), MOST_LISTED + 1)):
            before, now = (set(self.subset_of_size(s).tolist()) for s in (size - 1, size))
            step = {
                "size": size,
                "added": [table.names[column] for column in sorted(now - before)],
                "removed": [table.names[column] for column in sorted(before - now)],
            } | {name: None if np.isnan(of[size]) else of[size] for name, of in numbers.items()}
            steps.append(SubsetStep.model_validate(step))
        return Details(subsets=steps)
