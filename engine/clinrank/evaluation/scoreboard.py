"""Every variant's metrics on every fold, the choice among them, and the optimism of that choice.

The correction is that of Tsamardinos, Greasidou and Borboudakis, "Bootstrapping the out-of-sample
predictions for efficient and accurate cross-validation" (2018): resample the patients, choose a
winner again from their held-out predictions, and score it on the patients left out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.evaluation.choice import borda_order, scott_knott
from clinrank.evaluation.planning import Plan
from clinrank.evaluation.resampling import deviation, draw_patients, interval, rarest_rows
from clinrank.evaluation.result import Interval
from clinrank.evaluation.running import Trial
from clinrank.models.metrics import Metric, Sums, mean_of_known, metrics_for
from clinrank.stats.significance import Z_95

# One fold's test rows train the others, so a cross-validated score has between once and twice the
# variance that resampling its predictions shows. Taking it as once leaves some optimism in.
_NOISE_ACROSS_FOLDS = 1.5
# A score this near to the best, or a loss within this share of it, is as good in practice,
# although a large table can tell the two apart.
NEGLIGIBLE = 0.005


class Corrected(NamedTuple):
    """What the winner of some variants can be expected to score on new patients."""

    value: float
    # The estimate in each resample, or NaN where there is none, and the winner's in each fold.
    resampled: Floats
    by_fold: Floats

    def less(self, other: "Corrected") -> "Corrected":
        value, resampled, by_fold = other
        return Corrected(self.value - value, self.resampled - resampled, self.by_fold - by_fold)


class Scoreboard:
    def __init__(self, plan: Plan, trials: list[list[Trial]]) -> None:
        """Score `trials`, which holds for each variant its trial in each fold."""
        task, folds, spec = plan.task, plan.folds, plan.spec
        self.criteria, self._spec = spec.criteria(task), spec
        self.sizes = np.array([np.mean([trial.size for trial in run]) for run in trials])
        tested = np.concatenate([fold.test for fold in folds])
        self._fewest = rarest_rows(task.take(np.unique(tested)))
        largest = max(len(fold.test) for fold in folds)
        counts, patient = draw_patients(task.patients[tested], largest, spec.seed)
        resamples, metrics = counts.shape[1], metrics_for(task.outcome.task)
        observed, drawn, start = [], [], 0
        left_out: Sums = {}
        for index, fold in enumerate(folds):
            own, start = counts[patient[start : start + len(fold.test)]], start + len(fold.test)
            distinct = {id(run[index]): run[index].prediction for run in trials}
            place = {key: number for number, key in enumerate(distinct)}
            of_variant = [place[id(run[index])] for run in trials]
            weights = np.hstack([np.ones((len(own), 1)), own, own == 0])
            sums = task.take(fold.test).sums(list(distinct.values()), weights)
            whole = {name: part[:, 0] for name, part in sums.items()}
            observed.append([metric.of(whole)[of_variant] for metric in metrics])
            inside = {name: part[:, : 1 + resamples] for name, part in sums.items()}
            drawn.append([metric.sign * metric.of(inside)[of_variant] for metric in self.criteria])
            for name, part in sums.items():
                left_out[name] = left_out.get(name, 0.0) + part[of_variant, 1 + resamples :]
        names = [metric.name for metric in metrics]
        # Each metric as (variants, folds).
        self.by_fold = dict(zip(names, np.stack(observed, axis=-1), strict=True))
        # Each metric as (variants, resamples), on the patients that a resample leaves out. Few of
        # one fold's are, so the folds are added up.
        self._left_out = {metric.name: metric.of(left_out) for metric in metrics}
        # The shape is (1 + resamples, criteria, variants, folds). The first has every patient once.
        scores = np.array(drawn).transpose(3, 1, 2, 0)
        self._single_split = len(folds) == 1
        if self._single_split:
            gaps = scores[1:, 0, :, 0] - scores[1:, 0, [np.nan_to_num(scores[0, 0]).argmax()], 0]
            self._reach = Z_95 * np.nan_to_num([deviation(gap) for gap in gaps.T])
        ranked = [self._rank(each) for each in scores]
        # For the data and then for each resample, the variants from the winner down.
        self._orders = np.array([order for order, _ in ranked])
        self.order, self.contenders = ranked[0]
        self._scores = _complete_folds(scores[0, 0])

    def clusters(self) -> list[int | None]:
        """Return each variant's cluster, where the contenders are 1, or None for a single split."""
        numbers = np.zeros(len(self.sizes), np.int64)
        for number, members in enumerate(self._clusters(self._scores)):
            numbers[members] = number
        numbers[self.order[: self.contenders]] = 0
        numbered = np.unique(numbers, return_inverse=True)[1] + 1
        return [None if self._single_split else number for number in numbered.tolist()]

    def winners(self, among: Bools | None = None) -> Ints:
        """Return the leader `among` some variants: first the true one, then each resample's."""
        if among is None:
            return self._orders[:, 0]
        return self._orders[np.arange(len(self._orders)), among[self._orders].argmax(axis=1)]

    def summary(self, metric: Metric, variant: int) -> Interval:
        """Return one variant's score and interval, with no correction for any choice."""
        by_fold = self.by_fold[metric.name][variant]
        resampled = self._left_out[metric.name][variant]
        return self.interval(metric, Corrected(float(mean_of_known(by_fold)), resampled, by_fold))

    def corrected(self, metric: Metric, among: Bools | None = None) -> Corrected:
        """Return the winner's score less its optimism.

        That is how much worse the resamples' winners are, plus how far they fall back on the
        patients left out. Both are differences, which keeps a metric's small-sample bias out and
        leaves a lone variant's score as it is.
        """
        winners, left_out = self.winners(among), self._left_out[metric.name]
        best, rivals = winners[0], winners[1:]
        resampled, typical = left_out[rivals, np.arange(len(rivals))], mean_of_known(left_out)
        regret = mean_of_known(typical[best] - typical[rivals])
        relapse = mean_of_known(typical[rivals] - resampled)
        noise = 1.0 if self._single_split else _NOISE_ACROSS_FOLDS
        optimism = np.fmax(metric.sign * (regret + noise * relapse), 0.0) if metric.criterion else 0
        by_fold = self.by_fold[metric.name][best]
        return Corrected(float(mean_of_known(by_fold) - metric.sign * optimism), resampled, by_fold)

    def standard_error(self, score: Corrected) -> float:
        """Return the error from sampling patients, or from sampling sites if that is larger."""
        error = deviation(score.resampled)
        if self._spec.validation.scheme == "leave_out":
            return float(np.fmax(error, deviation(score.by_fold) / np.sqrt(len(score.by_fold))))
        return error

    def interval(self, metric: Metric, score: Corrected) -> Interval:
        return interval(metric, score.value, self.standard_error(score), self._fewest)

    def _clusters(self, scores: Floats) -> Iterator[Ints]:
        return scott_knott(scores, scores.shape[1] / self._spec.validation.repeats)

    def _rank(self, scores: Floats) -> tuple[Ints, int]:
        """Return the variants from the winner down, and how many of them are contenders."""
        leading = _complete_folds(scores[0])
        means = leading.mean(axis=1)
        contends = np.zeros(len(means), bool)
        contends[next(self._clusters(leading))] = True
        small_wins = self._spec.prefer == "fewest_columns"
        if small_wins:
            if self._single_split:
                contends = means >= means.max() - self._reach
            unit = 1.0 if self.criteria[0].higher_is_better else abs(means.max())
            contends |= means >= means.max() - NEGLIGIBLE * unit
        votes = np.array([_complete_folds(each).mean(axis=1) for each in scores[1:]])
        voted = borda_order(votes, self.sizes, np.flatnonzero(contends))
        if small_wins:
            voted = voted[np.argsort(self.sizes[voted], kind="stable")]
        by_score = np.argsort(-means, kind="stable")
        return np.concatenate([voted, by_score[~contends[by_score]]]), len(voted)


def _complete_folds(scores: Floats) -> Floats:
    """Return (variants, folds) scores without the folds that have none, as for lack of an event."""
    complete = ~np.isnan(scores).any(axis=0)
    return scores[:, complete] if complete.any() else np.zeros((len(scores), 1))
