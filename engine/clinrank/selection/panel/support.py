"""Cross-validation of the panel: how many support columns it needs, and how well it predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints
from clinrank.core.table import Table
from clinrank.models.metrics import METRICS
from clinrank.models.splits import Fold, stratified_folds
from clinrank.models.tasks import task_of
from clinrank.selection.panel.likelihood import Likelihood
from clinrank.selection.panel.reference import (
    SETTINGS,
    Path,
    Reference,
    path_to,
    predictor_parts,
    references,
)
from clinrank.selection.panel.search import Sample, Search, search
from clinrank.selection.panel.terms import Dictionary
from clinrank.stats import glm

FOLDS = 5
_MOST_SUPPORT = 14
# Where no support is added, the curve still goes on for this many columns.
_FURTHER_SHOWN = 5
_FEWEST_PATIENTS = 2 * FOLDS
# Folds are held out until they have this many rows, and this many of the scarcest kind.
_ENOUGH_ROWS, _ENOUGH_SCARCE = 10_000, 500
# The core is searched for again in each fold of a table with at most this many rows or cells.
# The optimism of not doing so shrinks with the rows.
_SEARCHED_ROWS, _SEARCHED_CELLS = 5_000, 400_000
# Support stops once no more than this share of the variance of the model of all columns is left to
# reproduce. Set on the tuning suite of benchmarks/panel.py.
_UNEXPLAINED = 0.015
# There is no support unless it raises the held-out score by this much.
_LEAST_GAIN = 0.001
# All columns must beat the core on held-out patients by this many standard errors of the
# log-likelihood. More is asked where no column is sure, so that noise selects nothing.
_GAIN, _GAIN_WITHOUT_CORE = 1.2, 2.5


class _Trial(NamedTuple):
    """One fold: its search on the training rows, and its models of all columns."""

    search: Search
    test: Ints
    references: list[Reference]
    # For each of those models: how much better than the core's it fits the test rows, in
    # log-likelihood, and the variance of that gain.
    gains: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The core's search and the models of all columns, tried on held-out patients."""

    search: Search
    trials: list[_Trial]
    optimistic: bool

    @cached_property
    def _setting(self) -> int:
        return int(np.sum([trial.gains for trial in self.trials], axis=0).argmax())

    @cached_property
    def _paths(self) -> list[Path]:
        covariates = self.search.sample.likelihood.covariates
        most = _MOST_SUPPORT if self._all_columns_gain(_GAIN) else _FURTHER_SHOWN
        return [
            path_to(trial.references[self._setting], trial.search, covariates, trial.test, most)
            for trial in self.trials
        ]

    def _all_columns_gain(self, errors: float) -> bool:
        gain = sum(trial.gains[self._setting] for trial in self.trials)
        variance = sum(trial.variances[self._setting] for trial in self.trials)
        return gain > errors * np.sqrt(variance)

    @cached_property
    def _scores(self) -> dict[int | None, float]:
        """The held-out score by the number of columns, with None for all columns.

        Each fold has its own core, so a size is counted from the end of the core.
        """
        core, width = len(self.search.columns), self.search.dictionary.width
        extras = range(1, max(len(path.columns) - path.core_size for path in self._paths) + 1)
        sizes = [size for size in range(core) if size < 10 or size % 5 == 0] + [core]
        sizes += [core + k for k in extras if core + k <= width]
        scores = []
        for trial, path in zip(self.trials, self._paths, strict=True):
            own = [min(s, path.core_size) if s < core else path.core_size + s - core for s in sizes]
            grown = path.predictors[np.minimum(own, len(path.columns)) * (np.array(sizes) > 0)]
            whole = trial.references[self._setting].predictor[None, :, trial.test]
            likelihood, fitted = trial.search.sample.likelihood, trial.search.fitted
            scores.append(likelihood.to_scores(np.concatenate([grown, whole]), fitted))
        tested = [trial.test for trial in self.trials]
        task = task_of(self.search.sample.likelihood.outcome.take(np.concatenate(tested)), 1.0)
        folds = np.repeat(np.eye(len(tested)), [len(rows) for rows in tested], axis=0)
        sums = task.ordering_sums(np.concatenate(scores, axis=2).round(9), folds)
        found = METRICS[task.yardstick].of({name: part.sum(axis=1) for name, part in sums.items()})
        return dict(zip([*sizes, None], found.tolist(), strict=True))

    @property
    def curve(self) -> dict[int, float]:
        """The held-out score of the panel at each size."""
        return {size: score for size, score in self._scores.items() if size is not None}

    @property
    def score_of_all(self) -> float:
        return self._scores[None]

    def support(self, has_sure_core: bool) -> list[int]:
        """Return the columns beyond the core, for as long as held-out patients gain by them."""
        if not self._all_columns_gain(_GAIN if has_sure_core else _GAIN_WITHOUT_CORE):
            return []
        core, likelihood = len(self.search.columns), self.search.sample.likelihood
        grown = {size - core: score for size, score in self.curve.items() if size >= core}
        enough = min(max(grown.values()), self.score_of_all)
        if not enough > grown[0] + _LEAST_GAIN:
            return []
        if not (most := next((size for size, score in grown.items() if score >= enough), 0)):
            return []
        [reference] = references(self.search, likelihood.covariates, [SETTINGS[self._setting]])
        path = path_to(reference, self.search, likelihood.covariates, np.arange(0), most)
        worth = path.unexplained[core:-1] > _UNEXPLAINED
        return path.columns[core : core + int(worth.sum())]


def cross_validated(
    found: Search, dictionary: Dictionary, table: Table, seed: int
) -> CrossValidation | None:
    """Hold out fifths of the patients in turn. Return None if they are too few.

    `dictionary` is the one from before the search, which owes nothing to the outcome.
    """
    likelihood = found.sample.likelihood
    outcome = replace(likelihood.outcome, strata=likelihood.strata)
    scarcest = task_of(outcome, 1.0).scarcest()[0] if outcome.classes <= 2 else None
    if scarcest is None:  # One rare class among many must not stop the others being scored.
        scarcest = int(np.sort(outcome.class_sizes)[-2])
    if scarcest < _FEWEST_PATIENTS or not dictionary.blocks:
        return None
    needed = int(np.ceil(FOLDS * max(_ENOUGH_ROWS / table.rows, _ENOUGH_SCARCE / scarcest)))
    # The rows are already in the order of their content, so the folds need not read the columns.
    folds = stratified_folds(table.select([]), outcome, FOLDS, seed)[:needed]
    if not all(len(fold.test) and np.ptp(outcome.y[fold.train]) for fold in folds):
        return None
    again = table.rows <= _SEARCHED_ROWS or table.stored_cells <= _SEARCHED_CELLS

    def tried(fold: Fold) -> _Trial:
        train, test = np.sort(fold.train), np.sort(fold.test)
        sample = Sample(likelihood.take(train), train)
        own = (
            search(dictionary, sample, found.kept, thorough=False)
            if again
            else found.refitted(sample)
        )
        models = references(own, likelihood.covariates, SETTINGS)
        core = np.add(*predictor_parts(own, likelihood.covariates))[:, test]
        others = np.array([model.predictor[:, test] for model in models])
        gains = _gains(likelihood.take(test), core, others, own.fitted.dispersion)
        return _Trial(own, test, models, *gains)

    trials = threads.each(tried, folds, report=True, work=2 * table.stored_cells)
    return CrossValidation(found, trials, not again)


def _gains(
    held_out: Likelihood, core: Floats, others: Floats, dispersion: float
) -> tuple[Floats, Floats]:
    """Return how much better than the core's each other predictor fits, and the variance."""

    def at(predictor: Floats) -> glm.Derivatives:
        if held_out.centres:
            predictor = held_out.within(predictor) + predictor.mean(axis=1, keepdims=True)
        return held_out.family.at(predictor.reshape(*held_out.family.shape, -1))

    base = at(core)
    gains = np.array([at(other).log_likelihood for other in others]) - base.log_likelihood
    parts, patients = ((others - core) * base.gradient).sum(axis=1), held_out.outcome.groups
    parts = parts if patients is None else glm.group_sums(parts, patients)
    return gains / dispersion, (parts**2).sum(axis=1) / dispersion**2
