"""How sure each column of the best model is, and which other columns could stand in for it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from clinrank.core.arrays import Floats
from clinrank.selection.panel.posterior import GREATEST_ODDS, Posterior, Visit, first_best
from clinrank.selection.panel.search import Search

# The steps of the walk. A tiny table, whose answer should come at once, gets fewer.
_WALK = 400
_SHORT_WALK = 150
_SHORT_WALK_CELLS = 10_000
# A core column and its stand-ins are the fewest columns that hold this much of the probability
# of taking its place. As in SuSiE ("A Simple New Approach to Variable Selection in Regression,
# with Application to Genetic Fine Mapping"), a stand-in must also be correlated with it.
_COVERAGE = 0.99
_PURITY = 0.5
# A column is taken into the core if it has this probability, and the model stays within this many
# log odds of the best. Set on the tuning suite.
_WORTH_INCLUDING, _LIKELY = 0.3, 4.0
# It stays there only if it or one of its stand-ins has this probability of adding.
_SURE_ENOUGH = 0.6
# Columns can matter together though none does alone, but then the model needs these log odds.
_SURE_WITHOUT_ASSOCIATION = 4.0


class CoreColumn(NamedTuple):
    position: int
    probability: float
    # The probability that it or one of its stand-ins adds.
    group_probability: float
    stand_ins: list[int]


class Core(NamedTuple):
    # The search at the core's model, and at the most probable one, where the walk began.
    search: Search
    explored: Search
    # The strongest first, each given those before it.
    columns: list[CoreColumn]
    # For each column of the table, the probability that it adds beyond the others.
    probabilities: Floats


def core_of(search: Search, seed: int, any_associated: bool) -> Core:
    """Return the core near the search's model, with its probabilities and stand-ins."""
    probabilities = np.zeros(search.dictionary.width)
    if not search.dictionary.blocks:
        return Core(search, search, [], probabilities)
    search, visits = _explored(search, seed)
    posterior, positions = search.surroundings
    incidence = np.zeros((len(posterior.information), len(positions)))
    incidence[np.arange(len(incidence)), posterior.prior.columns] = 1
    weights = np.array([visit.weight for visit in visits])
    weights /= weights.sum()
    counts = np.array([incidence[visit.model].sum(axis=0) for visit in visits])
    expected, present = np.array([_inclusion(visit, incidence) for visit in visits]), counts > 0
    # For a column that never left, all that is left to estimate is its small chance of leaving.
    expected = np.where(present.all(axis=0), np.where(counts > 1, 1, expected.clip(0, 1)), expected)
    inclusion = (weights @ expected).clip(0, 1)

    model = _likely_model(posterior, inclusion, incidence, len(search.terms))
    # Where the outcomes are all but separated, the approximation makes every column seem spare.
    if search.gain_of(chosen := search.at(model)) < -_LIKELY:
        model, chosen = list(range(len(search.terms))), search

    if not any_associated:
        only_kept = [term for term in model if incidence[term] @ posterior.prior.kept]
        if search.gain_of(bare := search.at(only_kept)) > -_SURE_WITHOUT_ASSOCIATION:
            model, chosen = only_kept, bare

    def judged(column: int) -> CoreColumn:
        if posterior.prior.kept[column]:
            inclusion[column] = _probability_of_kept(posterior, model, column, incidence)
        stand_ins = _stand_ins(posterior, model, column, incidence)
        own, group = inclusion[column], weights @ present[:, [column, *stand_ins]].any(axis=1)
        group = min(max(group, own), own + inclusion[stand_ins].sum(), 1.0)
        return CoreColumn(int(positions[column]), own, group, positions[stand_ins].tolist())

    kept, needed = posterior.prior.kept, set()
    while True:
        found = {column: judged(column) for column in strongest_first(posterior, model)}
        chances = {column: own.group_probability for column, own in found.items()}
        doubtful = [c for c in found if chances[c] < _SURE_ENOUGH and c not in needed]
        if not (free := [column for column in doubtful if not kept[column]]):
            break
        weakest = min(free, key=chances.__getitem__)
        rest = [term for term in model if not incidence[term, weakest]]
        # Several unsure columns may do one job, and one of them must stay to do it.
        if search.gain_of(smaller := search.at(rest)) < -_LIKELY:
            needed.add(weakest)
        else:
            model, chosen = rest, smaller
    probabilities[positions] = inclusion
    columns = [own for column, own in found.items() if column not in doubtful]
    return Core(chosen, search, columns, probabilities)


def _explored(search: Search, seed: int) -> tuple[Search, list[Visit]]:
    """Walk around the best model, and move on if the walk finds a better one."""
    cells = search.dictionary.rows * search.dictionary.width
    length = _SHORT_WALK if cells <= _SHORT_WALK_CELLS else _WALK
    for last in (False, False, True):
        posterior = search.surroundings[0]
        visits = posterior.walk(list(range(len(search.terms))), length, seed)
        best = max(visits, key=lambda visit: visit.height)
        if last or best.height < 1:
            break
        if (better := search.moved_to(posterior.climb(best.model))) is None:
            break
        search = better.converged()
    return search, visits


def _likely_model(
    posterior: Posterior, inclusion: Floats, incidence: Floats, size: int
) -> list[int]:
    """Return the model that is reached from the most probable one by taking in likely columns,
    leaving out unlikely ones, and putting likelier columns in the place of others.

    A column's probability sums over its shapes and over the choice of the other columns, so it is
    a better guide than the single best model.
    """
    model, worth = list(range(size)), inclusion - _WORTH_INCLUDING
    # A stand-in is likely only in its column's place, and must not come in beside it.
    grouped, height = incidence[model].sum(axis=0) > 0, 0.0
    if (worth[~grouped] > 0).any():
        for column in np.flatnonzero(grouped).tolist():
            grouped[_stand_ins(posterior, model, column, incidence)] = True
    while model:
        gains, absent = posterior.steps(model), posterior.prior.absent(model)
        lost = absent @ worth - absent[-1] @ worth
        merits = (absent * worth) @ incidence.T - lost[:, None]
        merits[np.arange(len(model)), model] = -lost[:-1]
        gains[-1, (incidence @ grouped > 0) & (gains[-1] < -1)] = -np.inf
        merits = np.where(height + gains > -_LIKELY, merits + gains / 20, -np.inf).ravel()
        if not merits.max() > 1e-4:
            break
        step = first_best(merits)
        model, height = posterior.after(model, step), height + gains.ravel()[step]
    return model


def _probability_of_kept(
    posterior: Posterior, model: list[int], column: int, incidence: Floats
) -> float:
    """Return the probability that a kept column adds to the others, as if it had not been kept."""
    rest = [term for term in model if not incidence[term, column]]
    factors = posterior.quadratic.log_bayes_factors(rest, posterior.information[rest])[-1]
    own = incidence[:, column] > 0
    return float(
        expit(logsumexp(factors[own] + posterior.prior.log_priors[own]) + np.log(GREATEST_ODDS))
    )


def _inclusion(visit: Visit, incidence: Floats) -> Floats:
    """Return each column's expected presence if each term in turn were drawn again.

    On average that equals its presence in the model, but it varies far less.
    """
    if not visit.model:
        return np.zeros(incidence.shape[1])
    chances = np.exp(visit.odds - visit.odds.max(axis=1, keepdims=True))
    chances = chances @ incidence / chances.sum(axis=1, keepdims=True)
    own = incidence[visit.model]
    return (chances / (own.sum(axis=0) - own + 1)).sum(axis=0)


def strongest_first(posterior: Posterior, model: list[int]) -> list[int]:
    """Return the model's columns in the order of what each adds to those before it."""
    ordered: list[int] = []
    while len(ordered) < len(model):
        gains = posterior.quadratic.log_bayes_factors(ordered, posterior.information[ordered])[-1]
        ordered.append(max((t for t in model if t not in ordered), key=lambda t: gains[t].round(6)))
    return list(dict.fromkeys(posterior.prior.columns[:, ordered].T.ravel().tolist()))


def _stand_ins(posterior: Posterior, model: list[int], column: int, incidence: Floats) -> list[int]:
    """Return the columns that could take this one's place in the model, the likeliest first."""
    odds = posterior.odds([term for term in model if not incidence[term, column]])[-1]
    information, (first, second) = posterior.information, posterior.prior.columns
    own = (incidence[:, column] > 0) & ((first == second) | np.isin(np.arange(len(odds)), model))
    deviations = np.sqrt(information.diagonal().clip(0) + 0.01)
    correlations = np.abs(information[own] / deviations / deviations[own, None]).max(axis=0)
    # Two columns are alike if any of their terms are, since their curves are less so than they.
    alike = (correlations >= _PURITY) @ incidence > 0
    alike &= ~incidence[model].any(axis=0)
    alike[column] = True
    odds[incidence @ alike == 0] = -np.inf
    masses = np.exp(odds - odds.max()) @ incidence * alike
    total, masses[column] = masses.sum(), 0
    order = np.argsort(-masses.round(9), kind="stable")
    left_out = masses.sum() - masses[order].cumsum() + masses[order]
    return order[left_out > (1 - _COVERAGE) * total].tolist()
