"""Every method honours covariates, strata and delayed entry, or refuses them."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.discrete.conditional_models import ConditionalLogit

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from testbed.samples import outcome_from, table_of
from tests.methods.linear_models import correlated

ADJUSTING = [
    (name, target)
    for name, method in sorted(RANKERS.items())
    for target in sorted(method.targets)
    if method.adjusts and name != "auto"
]


def many_sites(target, sites=150, size=30):
    """A drug that sicker sites use more but that does nothing, a cause, and a trait of the site."""
    rng = np.random.default_rng(0)
    site = np.arange(sites * size) % sites
    sickness = 1.5 * rng.normal(size=sites)[site]
    drug, cause = sickness + rng.logistic(size=len(site)) > 0, rng.normal(size=len(site))
    outcome = outcome_from(sickness + cause, target, rng)
    return table_of(np.c_[drug, cause, sickness]), outcome, site


def as_covariate(outcome, site):
    return replace(outcome, covariates=table_of(site[:, None], {0: site.max() + 1}))


@pytest.mark.parametrize(("name", "target"), ADJUSTING)
def test_a_drug_with_no_effect_within_sites_is_not_found(name, target):
    table, outcome, site = many_sites(target, sites=30 if target is Target.MULTICLASS else 150)
    designs = [as_covariate(outcome, site), replace(outcome, strata=site)]
    for design in designs[: 1 if target in RANKERS[name].cannot_stratify else 2]:
        scores = RANKERS[name].score(table, design)
        found = scores.q_values < 0.01 if scores.subset is None else scores.subset
        assert found.tolist() == [False, True, False]


def test_logistic_conditions_on_matched_sets():
    table, outcome, site = many_sites(Target.BINARY, sites=100, size=3)
    mixed = np.flatnonzero(np.bincount(site, outcome.y)[site] % 3)
    peer = ConditionalLogit(outcome.y[mixed], table.values[:2, mixed].T, groups=site[mixed])
    peer = peer.fit(method="newton", disp=0)
    scores = RANKERS["logistic"].score(table, as_covariate(outcome, site))
    assert_allclose(scores.value, [*np.abs(peer.tvalues), np.nan], rtol=1e-4)


def test_a_linear_model_within_strata_equals_a_dummy_for_each():
    table, outcome, site = many_sites(Target.CONTINUOUS, sites=100, size=2)
    peer = sm.OLS(outcome.y, np.c_[table.values[:2].T, np.eye(100)[site]]).fit()
    scores = RANKERS["logistic"].score(table, replace(outcome, strata=site))
    assert_allclose(np.exp(scores.log_p[:2]), peer.pvalues[:2], rtol=1e-6)
    found = scores.details(scores.order).coefficients[0]
    assert_allclose([found.estimate, found.standard_error], [peer.params[1], peer.bse[1]], 1e-6)


def test_cox_takes_strata_and_delayed_entry():
    table, outcome = correlated(Target.SURVIVAL)
    entry, strata = outcome.time * np.linspace(0.0001, 0.7001, 300), np.arange(300) % 3
    peer = sm.PHReg(outcome.time, table.values[:1].T, outcome.y, entry, strata, ties="efron").fit()
    scores = RANKERS["cox"].score(table, replace(outcome, entry=entry, strata=strata))
    assert scores.value[0] == pytest.approx(peer.tvalues[0], rel=1e-6)


@pytest.mark.parametrize(
    ("name", "target", "field"),
    [
        ("anova_f", Target.BINARY, "strata"),
        ("lasso", Target.MULTICLASS, "strata"),
        ("concordance", Target.SURVIVAL, "entry"),
    ],
)
def test_a_design_that_would_be_ignored_is_refused(name, target, field):
    table, outcome = correlated(target)
    outcome = replace(outcome, **{field: np.zeros(table.rows, int)})
    with pytest.raises(InputError, match=f"`{field}`.*These can: auto"):
        RANKERS[name].require_suitable(table, outcome, None, Limits())


def test_many_classes_are_not_given_a_dummy_for_each_small_site():
    table, outcome, site = many_sites(Target.MULTICLASS, sites=100, size=3)
    with pytest.raises(InputError, match="so many small groups"):
        RANKERS["logistic"].score(table, as_covariate(outcome, site))
