"""Every variant's metrics on every fold, and how much its winner owes to luck.

The correction is that of Tsamardinos, Greasidou and Borboudakis, "Bootstrapping the out-of-sample
predictions for efficient and accurate cross-validation" (2018): resample the patients, choose a
winner again from their held-out predictions, and score it on the patients left out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.evaluation.choice import borda_order, scott_knott
from clinrank.evaluation.grid import Run
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.models.folds import Fold, patient_of_row
from clinrank.models.metrics import Metric, metrics_for
from clinrank.models.tally import Tally, tally
from clinrank.stats.significance import Z_95

_MOST_RESAMPLES = 200
_FEWEST_RESAMPLES = 50
_MOST_WEIGHTS = 10_000_000
# One fold's test rows train the others, so a cross-validated score has between once and twice the
# variance that resampling its predictions shows. Taking it as once leaves part of the luck in.
_NOISE_ACROSS_FOLDS = 1.5


class Standings(NamedTuple):
    # Best first. Empty with a single split.
    clusters: list[Ints]
    # The best cluster, or with a single split every variant, in the order of the vote.
    voted: Ints


class Corrected(NamedTuple):
    value: float
    # The estimate in each resample, NaN where there is none, about the same value.
    resampled: Floats

    @property
    def interval(self) -> tuple[float, float]:
        known = self.resampled[~np.isnan(self.resampled)]
        reach = Z_95 * known.std(ddof=1) if len(known) > 1 else np.nan
        return self.value - reach, self.value + reach

    def less(self, other: "Corrected") -> "Corrected":
        return Corrected(self.value - other.value, self.resampled - other.resampled)


class Scoreboard:
    def __init__(
        self, runs: list[Run], outcome: Outcome, folds: list[Fold], spec: EvaluateSpec
    ) -> None:
        self.criteria = spec.criteria(outcome.task)
        self.sizes = np.array([np.mean(run.sizes) for run in runs])
        self._repeats = spec.validation.repeats
        self._noise = _NOISE_ACROSS_FOLDS if len(folds) > 1 else 1.0
        metrics = metrics_for(outcome.task)
        observed, drawn = [], []
        left_out: Tally = {}
        for index, counts in enumerate(_resampled_counts(outcome, folds, spec.seed)):
            resamples = counts.shape[1]
            weights = np.hstack([np.ones((len(counts), 1)), counts, counts == 0])
            distinct = {id(run.predictions[index]): run.predictions[index] for run in runs}
            place = {key: number for number, key in enumerate(distinct)}
            of_run = [place[id(run.predictions[index])] for run in runs]
            sums = tally(list(distinct.values()), outcome, folds[index].test, weights)
            whole = {name: part[:, 0] for name, part in sums.items()}
            observed.append([metric.of(whole)[of_run] for metric in metrics])
            inside = {name: part[:, : 1 + resamples] for name, part in sums.items()}
            drawn.append([metric.sign * metric.of(inside)[of_run] for metric in self.criteria])
            for name, part in sums.items():
                left_out[name] = left_out.get(name, 0.0) + part[of_run, 1 + resamples :]
        # By name, as (variants, folds).
        self.by_fold = dict(
            zip((metric.name for metric in metrics), np.stack(observed, axis=-1), strict=True)
        )
        # (1 + resamples, criteria, variants, folds); the first has every patient once.
        self._drawn = np.array(drawn).transpose(3, 1, 2, 0)
        # Summed over the folds, since few of one fold's patients are left out of a resample.
        self._left_out = left_out
        self._winners: dict[bytes, Ints] = {}

    def standings(self) -> Standings:
        scores = _complete_folds(self._drawn[0])
        clusters = list(scott_knott(scores[0], scores.shape[2] / self._repeats))
        voted = borda_order(scores[1:].mean(axis=2), self.sizes, clusters[0])
        return Standings(clusters if self._drawn.shape[3] > 1 else [], voted)

    def winners(self, among: Ints) -> Ints:
        """The true winner, then each resample's."""
        key = among.tobytes()
        if key not in self._winners:
            picked = [self._winner(drawn[:, among], self.sizes[among]) for drawn in self._drawn]
            self._winners[key] = among[picked]
        return self._winners[key]

    def corrected(self, metric: Metric, among: Ints) -> Corrected:
        """What the winner `among` these can be expected to score on new patients.

        Its luck is how much worse the resamples' winners are, plus how far they fall back on the
        patients left out. Both are differences, which keeps a metric's small-sample bias out and
        leaves a lone variant's score as it is.
        """
        best, *rivals = self.winners(among)
        left_out = metric.of(self._left_out)
        resampled = left_out[rivals, np.arange(len(rivals))]
        typical = np.array([mean_of_known(scores) for scores in left_out])
        regret = mean_of_known(typical[best] - typical[rivals])
        relapse = mean_of_known(typical[rivals] - resampled)
        luck = max(metric.sign * (regret + self._noise * relapse), 0.0)
        value = mean_of_known(self.by_fold[metric.name][best]) - metric.sign * luck
        return Corrected(value, resampled)

    def _winner(self, drawn: Floats, sizes: Floats) -> int:
        scores = _complete_folds(drawn)
        best_cluster = next(scott_knott(scores[0], scores.shape[2] / self._repeats))
        return int(borda_order(scores[1:].mean(axis=2), sizes, best_cluster)[0])


def mean_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _complete_folds(scores: Floats) -> Floats:
    """A resample can leave a small fold without an event. With no fold left, all are tied."""
    complete = ~np.isnan(scores).any(axis=(0, 1))
    return scores[:, :, complete] if complete.any() else np.zeros((*scores.shape[:2], 1))


def _resampled_counts(
    outcome: Outcome, folds: list[Fold], seed: int
) -> Iterator[NDArray[np.uint8]]:
    """For each fold, how often each test row's patient is drawn, as (rows, resamples)."""
    patient = patient_of_row(outcome)
    tested = patient[np.concatenate([fold.test for fold in folds])]
    # Numbered in the folds' order, which follows the rows' content.
    patients, first = np.unique(tested, return_index=True)
    number = np.zeros(patient.max() + 1, np.int64)
    number[patients[np.argsort(first)]] = np.arange(len(patients))
    resamples = min(_MOST_RESAMPLES, max(_MOST_WEIGHTS // len(patient), _FEWEST_RESAMPLES))
    rng = np.random.default_rng(seed)
    counts = np.empty((len(patients), resamples), np.uint8)
    for resample in range(resamples):
        picks = rng.integers(len(patients), size=len(patients))
        counts[:, resample] = np.bincount(picks, minlength=len(patients))
    for fold in folds:
        yield counts[number[patient[fold.test]]]
