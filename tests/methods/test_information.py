"""The methods on binned columns against plain implementations, and what they share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.feature_selection import f_classif

from clinrank.methods import RANKERS
from clinrank.methods.information.cfs import CfsOptions
from clinrank.methods.information.info_gain import GainOptions
from clinrank.methods.information.joint import BinnedOptions
from clinrank.methods.information.mdl import mdl_codes
from clinrank.methods.information.mrmr import MrmrOptions
from testbed.samples import classes_of, mixed_sample, table_of

NAMES = [
    *("info_gain", "gain_ratio", "symmetrical_uncertainty", "cfs", "mrmr", "jmi", "cmim"),
    *("relieff", "mutual_info", "spacing_mutual_info", "auc", "spearman"),
]


def entropy(*columns):
    cells = sum(np.asarray(column, int) * 10_000**place for place, column in enumerate(columns))
    return stats.entropy(np.unique(cells, return_counts=True)[1])


def information(a, b):
    return entropy(a) + entropy(b) - entropy(a, b)


def conditional(a, b, given):
    return entropy(a, given) + entropy(b, given) - entropy(a, b, given) - entropy(given)


def mdl_cuts(x, y):
    candidates = np.unique(x)[:-1]
    if not len(candidates):
        return []
    left_over = [
        sum(side.mean() * entropy(y[side]) for side in (x <= c, x > c)) for c in candidates
    ]
    cut = candidates[np.argmin(np.round(left_over, 12))]
    whole, left, right = (len(set(part)) * entropy(part) for part in (y, y[x <= cut], y[x > cut]))
    model = np.log(len(candidates) * (3 ** len(set(y)) - 2)) - whole + left + right
    if entropy(y) - min(left_over) <= model / len(y):
        return []
    return [*mdl_cuts(x[x <= cut], y[x <= cut]), cut, *mdl_cuts(x[x > cut], y[x > cut])]


@pytest.mark.parametrize("seed", range(6))
def test_cuts_follow_fayyad_and_irani(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=200).round(1 + seed % 3)
    y = np.digitize(np.sin(2 * x) + 0.3 * rng.normal(size=200), np.linspace(-0.3, 0.6, 1 + seed))
    cuts = mdl_cuts(x, y)
    assert cuts
    assert list(mdl_codes(table_of(x[:, None]), classes_of(y)).codes[0]) == list(
        np.searchsorted(cuts, x)
    )


def test_cutting_stops_at_the_most_bins_that_a_code_holds():
    x = np.repeat(np.arange(400.0), 50)
    coded = mdl_codes(table_of(np.append(x, np.nan)[:, None]), classes_of(np.append(x // 1.5, 0)))
    assert coded.sizes[0] == coded.codes[0, -1] == 255
    assert (np.diff(coded.codes[0].astype(int)) >= 0).all()


def test_gaps_inform_only_as_a_level():
    y = np.arange(100) % 2
    table, score = table_of(np.where(y, np.nan, 1.0)[:, None]), RANKERS["info_gain"].score
    assert score(table, classes_of(y)).value[0] == 0
    assert score(table, classes_of(y), GainOptions(gaps="level")).value[0] == pytest.approx(1)


def test_cfs_keeps_two_independent_causes_and_not_a_copy():
    a, b = np.tile([0, 0, 1, 1], 50), np.tile([0, 1, 0, 1], 50)
    scores = RANKERS["cfs"].score(table_of(np.c_[a, a, b]), classes_of(a & b))
    assert list(scores.subset) == [True, False, True]
    as_weka = CfsOptions(zero_is_redundant=True)
    assert RANKERS["cfs"].score(table_of(np.c_[a, b]), classes_of(a & b), as_weka).subset.sum() == 1


def plain_search(relevance, criterion):
    picks, scores = [int(np.argmax(relevance))], [max(relevance)]
    while rest := [j for j in range(len(relevance)) if j not in picks]:
        found = [criterion(j, picks) for j in rest]
        picks.append(rest[np.argmax(np.round(found, 11))])
        scores.append(max(found))
    return picks, scores


@pytest.fixture(params=["eager", "lazy"])
def rounds(request, monkeypatch):
    if request.param == "lazy":
        monkeypatch.setattr("clinrank.methods.information.greedy._CELLS_IN_A_ROUND", 1)


@pytest.mark.parametrize("name", ["mrmr", "jmi", "cmim"])
@pytest.mark.parametrize(("rows", "counts"), [(150, [2, 3, 4, 15] * 3), (17_001, [2, 3, 9, 15])])
def test_greedy_criteria_on_categories_with_gaps(name, rounds, rows, counts):
    rng = np.random.default_rng(0)
    y, levels = rng.integers(0, 3, rows), dict(enumerate(counts))
    x = np.array(
        [np.where(rng.random(rows) < 0.3, y, rng.integers(0, 99, rows)) % n for n in counts]
    )
    x[1:][rng.random(x[1:].shape) < 0.1] = 99
    sizes = [len(set(column)) for column in x]
    chance = [(size - 1) / rows if size > 10 else 0 for size in sizes]
    relevance = [max(information(column, y) - c, 0) for column, c in zip(x, chance, strict=True)]

    def gain(j, s):
        return max(conditional(x[j], y, x[s]) - chance[j] * sizes[s], 0)

    criterion = {
        "mrmr": lambda j, picks: relevance[j] - np.mean([information(x[j], x[s]) for s in picks]),
        "jmi": lambda j, picks: sum(relevance[s] + gain(j, s) for s in picks),
        "cmim": lambda j, picks: min(relevance[j], *(gain(j, s) for s in picks)),
    }[name]
    picks, expected = plain_search(relevance, criterion)
    scores = RANKERS[name].score(table_of(np.where(x == 99, np.nan, x).T, levels), classes_of(y))
    assert list(scores.order) == picks
    assert_allclose(scores.value[picks], expected, atol=1e-12)
    assert (np.diff(scores.strengths[picks]) <= 0).all()


@pytest.mark.parametrize(("rows", "width"), [(200, 15), (30, 40)])
def test_the_correlation_form_of_mrmr(rounds, rows, width):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1))
    y = x[:, :5].sum(axis=1) > rng.normal(size=rows)
    x[:, 0] += 5 * y
    x[:, 7] -= np.polyval(np.polyfit(x[:, 0], x[:, 7], 1), x[:, 0])  # a correlation of 0
    f, r = f_classif(x, y)[0], np.maximum(abs(np.corrcoef(x.T)), 0.001)
    picks, expected = plain_search(f, lambda j, picks: f[j] / r[j, picks].mean())
    options = MrmrOptions(measure="correlation")
    scores = RANKERS["mrmr"].score(table_of(x), classes_of(y), options)
    assert list(scores.order) == picks
    assert_allclose(scores.value[picks], expected, rtol=1e-9)


def test_numbers_are_cut_at_their_quantiles():
    table, outcome = mixed_sample()
    quartile = (stats.rankdata(table.values[0]) - 1) // 50
    scores = RANKERS["cmim"].score(table, outcome, BinnedOptions(bins=4))
    assert scores.value[0] == pytest.approx(information(quartile, outcome.y))


@pytest.mark.parametrize("name", ["mrmr", "jmi", "cmim", "cfs"])
def test_a_short_search_reaches_what_is_wanted_and_places_the_rest(name):
    method = RANKERS[name]
    whole = method.score(*mixed_sample())
    short = method.score(*mixed_sample(), method.options(steps=2), wanted=5)
    assert list(short.order[:5]) == list(whole.order[:5])
    assert set(short.notes) == set(short.order[5:]) == set(np.flatnonzero(np.isnan(short.value)))


def test_cfs_completes_its_subset_however_few_steps_are_asked_for():
    x = np.random.default_rng(0).normal(size=(2000, 6))
    table, outcome = table_of(x), classes_of(x[:, :4].sum(axis=1) > 0)
    subset = RANKERS["cfs"].score(table, outcome, CfsOptions(steps=1)).subset
    assert list(np.flatnonzero(subset)) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [(name, target, None) for name in NAMES for target in sorted(RANKERS[name].targets)]
    + [
        ("mrmr", target, MrmrOptions(measure="correlation"))
        for target in sorted(RANKERS["mrmr"].targets)
    ],
)
def test_the_codes_of_a_category_do_not_matter(name, target, options):
    table, outcome = mixed_sample(target)
    recoded = table.values.copy()
    recoded[2], recoded[3] = (recoded[2] + 1) % 3, 1 - recoded[3]
    ours = RANKERS[name].score(table_of(recoded.T, {2: 3, 3: 2}), outcome, options)
    assert_allclose(ours.value, RANKERS[name].score(table, outcome, options).value, atol=1e-9)
